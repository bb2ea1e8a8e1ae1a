package function

import (
	"math"
	"math/big"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

// softplus is log1p(exp(x)). It has no name in an expression.
const softplus formula.Op = "softplus"

// Stable returns a formula with the real value of n. That is n itself unless its last
// steps are an idiom that estimates cannot follow: 1 + erf(x) cancels, and the
// exp in log1p(exp(x)) leaves their range. The slow path would get many of their inputs.
func Stable(n *formula.Node) *formula.Node {
	if !n.IsCall() || !n.Type.IsFloat() {
		return n
	}
	a, b := n.Args[0].WithoutCasts(), n.Args[len(n.Args)-1].WithoutCasts()
	apply := func(op formula.Op, x *formula.Node) *formula.Node { return formula.Cast(n.Type, formula.Apply(op, x)) }
	switch {
	case n.Op == "log1p" && a.Op == formula.Exp:
		return apply(softplus, a.Args[0])
	case n.Op == formula.Sub && isOne(a) && b.Op == "erf":
		return apply("erfc", b.Args[0])
	case n.Op == formula.Add && isOne(a) && b.Op == "erf":
		return apply("erfc", formula.Apply(formula.Neg, b.Args[0]))
	case n.Op == formula.Add && isOne(b) && a.Op == "erf":
		return apply("erfc", formula.Apply(formula.Neg, a.Args[0]))
	}
	return n
}

func isOne(n *formula.Node) bool {
	if n.Op == formula.Convert { // from an integer
		n = n.Args[0]
	}
	return n.Op == formula.Literal && n.Value.Cmp(big.NewRat(1, 1)) == 0
}

func init() {
	encloseLog1p, estimateLog1p := log1p.wholeEnclosure(), log1p.wholeEstimate()
	define(Function{
		Op: softplus, Arity: 1, Operator: true,
		Special: func(x float64) float64 { return math.Log1p(math.Exp(x)) },
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return encloseLog1p(p, []precise.Quantity{p.Exponential(x[0], false)})
		},
		Estimate: func(a, b ball.Ball) ball.Ball {
			if a.Hi > 0 && a.Huge(10) { // the sum keeps only the sign of so small a term
				return a.Add(a.Neg().Exponential(false))
			}
			return estimateLog1p(a.Exponential(false), b)
		},
		Model: func(c *taylor.Call) taylor.Model {
			switch m := c.Args[0]; {
			case m.Least() > 40 && m.Sign > 0:
				return m.Add(taylor.Tiny(1, 0x1p-57))
			case m.Least() > 40: // it is exp(m) less 2^-58 of that
				return c.Exponential(m, false).Mul(taylor.Constant(1))
			}
			return c.Integral(softplus, func(x taylor.Model) taylor.Model {
				return taylor.Reciprocal(taylor.One.Add(c.Exponential(x.Neg(), false)))
			})
		},
	})
}

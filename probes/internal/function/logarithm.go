package function

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

func init() {
	define(Function{
		Op: formula.Log, Arity: 1, Types: wideFloats, About: "natural logarithm",
		Special:  math.Log,
		Domain:   between(0, math.Inf(1)),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Logarithm(x[0], false) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Logarithm(false) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Logarithm(c.Args[0], false) },
		Inputs:   Inputs{Families: logarithms},
	})
	define(Function{
		Op: formula.Log2, Arity: 1, Types: wideFloats, About: "base-2 logarithm",
		Special:  math.Log2,
		Domain:   between(0, math.Inf(1)),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Logarithm(x[0], true) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Logarithm(true) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Logarithm(c.Args[0], true) },
		Inputs:   Inputs{Families: logarithms},
	})
	log10e := ball.One.Div(ball.Ln10)
	define(Function{
		Op: "log10", Arity: 1, Types: wideFloats, About: "base-10 logarithm",
		Special:  math.Log10,
		Domain:   between(0, math.Inf(1)),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Log10(x[0]) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Logarithm(false).Mul(log10e) },
		Model: func(c *taylor.Call) taylor.Model {
			return c.Logarithm(c.Args[0], false).Mul(taylor.Constant(math.Log10E))
		},
		Inputs: Inputs{Families: logarithms, Landmarks: powersOfTen},
	})
	define(log1p)
}

// log1p also serves acosh.
var log1p = Function{
	Op: "log1p", Arity: 1, Types: wideFloats, About: "logarithm of one plus x",
	Special:  math.Log1p,
	Domain:   between(-1, math.Inf(1)),
	NearZero: ball.NewSeries(precise.Maclaurin{Step: 1, Alternating: true, Ratio: func(k int64) (int64, int64) { return k, k + 1 }}),
	Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
		return p.Logarithm(p.Add(x[0], one), false)
	},
	Estimate: func(a, _ ball.Ball) ball.Ball { return a.Add(ball.One).Logarithm(false) },
	Model: func(c *taylor.Call) taylor.Model {
		return c.Integral("log1p", func(x taylor.Model) taylor.Model { return taylor.Reciprocal(x.Add(taylor.One)) })
	},
	Inputs: Inputs{Families: []draw.Family{anyPositive, evenly(-1, 1), small, small, large, near(1, math.Sqrt2-1, 1-math.Sqrt2/2)}},
}

func powersOfTen(t number.Type) (args []draw.Args) {
	for _, n := range decades(t) {
		power := t.Round(math.Pow10(n))
		args = append(args, draw.One(power), draw.One(t.FromRank(t.Rank(power)-1)), draw.One(t.FromRank(t.Rank(power)+1)))
	}
	return args
}

var logarithms = []draw.Family{anyPositive, anyPositive, evenly(0.5, 2), nearOne}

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
		Op: formula.Exp, Arity: 1, Types: wideFloats, About: "exponential",
		Special:  math.Exp,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Exponential(x[0], false) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Exponential(false) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Exponential(c.Args[0], false) },
		Inputs: Inputs{
			Families:  exponentials(math.Ln2),
			Landmarks: func(t number.Type) []draw.Args { return rangeEnds(t, math.Ln2) },
		},
	})
	define(Function{
		Op: formula.Exp2, Arity: 1, Types: wideFloats, About: "base-2 exponential",
		Special:  math.Exp2,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Exponential(x[0], true) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Exponential(true) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Exponential(c.Args[0], true) },
		Inputs: Inputs{
			Families:  exponentials(1),
			Landmarks: func(t number.Type) []draw.Args { return append(rangeEnds(t, 1), smallWholes(t)...) },
		},
	})
	define(Function{
		Op: "exp10", Arity: 1, Types: wideFloats, About: "base-10 exponential",
		Special: func(x float64) float64 { return math.Pow(10, x) },
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return p.Pow(precise.FromFloat(10), x[0])
		},
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Mul(ball.Ln10).Exponential(false) },
		Model: func(c *taylor.Call) taylor.Model {
			return c.Exponential(c.Args[0].Mul(taylor.Constant(math.Ln10)), false)
		},
		Inputs: Inputs{
			Families: exponentials(math.Ln2 / math.Ln10),
			Landmarks: func(t number.Type) []draw.Args {
				args := rangeEnds(t, math.Ln2/math.Ln10)
				for _, n := range decades(t) {
					args = append(args, draw.One(t.Round(float64(n))))
				}
				return args
			},
		},
	})
	define(Function{
		Op: "expm1", Arity: 1, Types: wideFloats, About: "exponential less one",
		Special:  math.Expm1,
		NearZero: ball.NewSeries(precise.Maclaurin{Step: 1, Ratio: func(k int64) (int64, int64) { return 1, k + 1 }}),
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return p.Add(p.Exponential(x[0], false), one.Neg())
		},
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Exponential(false).Add(minusOne) },
		Model: func(c *taylor.Call) taylor.Model {
			if m := c.Args[0]; m.Least() > 1 {
				return c.Exponential(m, false).Add(taylor.One.Neg())
			}
			return c.Integral("expm1", func(x taylor.Model) taylor.Model { return c.Exponential(x, false) })
		},
		Inputs: Inputs{
			Families:  append(exponentials(math.Ln2), small, oneMatters, oneMatters),
			Landmarks: func(t number.Type) []draw.Args { return rangeEnds(t, math.Ln2) },
		},
	})
}

// exponentials are the families of a function that doubles when its argument grows by unit.
func exponentials(unit float64) []draw.Family {
	finite := func(s *draw.Source) draw.Args {
		return draw.One(s.Uniform(float64(draw.LeastExp(s.Type)-2)*unit, float64(s.MaxExp+2)*unit))
	}
	extreme := func(s *draw.Source) draw.Args {
		return draw.One(s.Nudge(s.Type.Round(resultEdges(s.Type)[s.Between(0, 3)]*unit), s.Precision/2))
	}
	// Argument reduction changes its mind at the halves.
	nearHalves := func(s *draw.Source) draw.Args {
		return draw.One(s.Nudge(s.Type.Round(float64(2*s.Exponent()+s.Between(0, 1))*unit/2), s.Precision/2))
	}
	return []draw.Family{finite, finite, evenly(-1, 1), small, extreme, nearHalves}
}

// rangeEnds are the arguments at which such a function overflows and underflows.
func rangeEnds(t number.Type, unit float64) (args []draw.Args) {
	for _, e := range resultEdges(t) {
		args = append(args, around(t, e*unit)...)
	}
	return args
}

// oneMatters draws an x at which neither of exp(x) and 1 is lost beside the other, or only just.
func oneMatters(s *draw.Source) draw.Args {
	return draw.One(s.Signed(s.Uniform(0, float64(s.Precision+4)*math.Ln2)))
}

// decades are the exponents of the powers of ten within t's range, and one more at each end.
func decades(t number.Type) (exponents []int) {
	for n := draw.LeastExp(t)*30103/100000 - 1; n <= t.MaxExp()*30103/100000+1; n++ {
		exponents = append(exponents, n)
	}
	return exponents
}

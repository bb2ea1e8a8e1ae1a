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
		Op: "sinh", Arity: 1, Types: wideFloats, About: "hyperbolic sine",
		Special: math.Sinh, Odd: true,
		NearZero: ball.NewSeries(precise.Maclaurin{Step: 2, Ratio: func(k int64) (int64, int64) { return 1, 2 * k * (2*k + 1) }}),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return encloseMean(p, x[0], -1) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return estimateMean(a, minusOne) },
		Model: func(c *taylor.Call) taylor.Model {
			if m := c.Args[0]; m.Least() > 1 {
				return modelMean(c, m, -1)
			}
			return c.Integral("sinh", func(x taylor.Model) taylor.Model { return modelMean(c, x, 1) })
		},
		Inputs: hyperbolas,
	})
	define(Function{
		Op: "cosh", Arity: 1, Types: wideFloats, About: "hyperbolic cosine",
		Special:  math.Cosh,
		NearZero: ball.NewSeries(precise.Maclaurin{Step: 2, Even: true, Ratio: func(k int64) (int64, int64) { return 1, (2*k - 1) * 2 * k }}),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return encloseMean(p, x[0].Abs(), 1) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return estimateMean(a, ball.One) },
		Model:    func(c *taylor.Call) taylor.Model { return modelMean(c, c.Args[0], 1) },
		Inputs:   hyperbolas,
	})
	define(Function{
		Op: "asinh", Arity: 1, Types: wideFloats, About: "inverse hyperbolic sine",
		Special: math.Asinh, Odd: true,
		NearZero: ball.NewSeries(precise.Maclaurin{Step: 2, Alternating: true, Ratio: asinRatio}),
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return p.Logarithm(p.Add(x[0], p.Root(p.Add(p.Mul(x[0], x[0]), one), 2)), false)
		},
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Add(a.Mul(a).Add(ball.One).Sqrt()).Logarithm(false) },
		Model: func(c *taylor.Call) taylor.Model {
			return c.Integral("asinh", func(x taylor.Model) taylor.Model { return c.Root(formula.Rsqrt, x.Mul(x).Add(taylor.One), -0.5) })
		},
		Inputs: Inputs{Families: []draw.Family{evenly(-1, 1), evenly(-20, 20), small, large, nearSeams, squareOverflows}},
	})
	encloseLog1p, estimateLog1p := log1p.wholeEnclosure(), log1p.wholeEstimate()
	define(Function{
		Op: "acosh", Arity: 1, Types: wideFloats, About: "inverse hyperbolic cosine",
		Special: math.Acosh,
		Domain:  between(1, math.Inf(1)),
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			above := p.Add(x[0], one.Neg())
			return encloseLog1p(p, []precise.Quantity{p.Add(above, p.Root(p.Mul(above, p.Add(x[0], one)), 2))})
		},
		Estimate: func(a, b ball.Ball) ball.Ball {
			above := a.Add(minusOne)
			return estimateLog1p(above.Add(above.Mul(a.Add(ball.One)).Sqrt()), b)
		},
		Model: func(c *taylor.Call) taylor.Model {
			return c.Integral("acosh", func(x taylor.Model) taylor.Model { return c.Root(formula.Rsqrt, oneLessSquare(x).Neg(), -0.5) })
		},
		Inputs: Inputs{Families: []draw.Family{evenly(1, 1.125), evenly(1, 20), nearOne, anyPositive, large, squareOverflows}},
	})
	define(Function{
		Op: "atanh", Arity: 1, Types: wideFloats, About: "inverse hyperbolic tangent",
		Special:  math.Atanh,
		Domain:   between(-1, 1),
		NearZero: ball.NewSeries(precise.Maclaurin{Step: 2, Ratio: precise.AtanSeries.Ratio}),
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return p.Mul(p.Logarithm(p.Div(p.Add(one, x[0]), p.Add(one, x[0].Neg())), false), half)
		},
		Estimate: func(a, _ ball.Ball) ball.Ball {
			return ball.One.Add(a).Div(ball.One.Add(a.Neg())).Logarithm(false).Ldexp(-1)
		},
		Model: func(c *taylor.Call) taylor.Model {
			return c.Integral("atanh", func(x taylor.Model) taylor.Model { return taylor.Reciprocal(oneLessSquare(x)) })
		},
		Inputs: Inputs{Families: sines},
	})
}

// encloseMean, estimateMean and modelMean are (exp(x) + sign*exp(-x)) / 2.
func encloseMean(p *precise.Pass, x precise.Quantity, sign float64) precise.Quantity {
	e := p.Exponential(x, false)
	if e.Kind == precise.Vast {
		return e
	}
	return p.Mul(p.Add(e, p.Div(precise.FromFloat(sign), e)), half)
}

func estimateMean(a, sign ball.Ball) ball.Ball {
	e := a.Exponential(false)
	return e.Add(sign.Div(e)).Ldexp(-1)
}

func modelMean(c *taylor.Call, m taylor.Model, sign float64) taylor.Model {
	return c.Exponential(m, false).Add(c.Exponential(m.Neg(), false).Mul(taylor.Constant(sign))).Mul(taylor.Constant(0.5))
}

// hyperbolas include the last binade of results, where exp(x) itself has overflowed.
var hyperbolas = Inputs{
	Families: []draw.Family{
		evenly(-1, 1), small, oneMatters, nearSeams,
		func(s *draw.Source) draw.Args { return draw.One(s.Signed(s.Uniform(0, float64(s.MaxExp+3)*math.Ln2))) },
		func(s *draw.Source) draw.Args {
			return draw.One(s.Signed(s.Uniform(float64(s.MaxExp)*math.Ln2, float64(s.MaxExp+3)*math.Ln2)))
		},
	},
	Landmarks: func(t number.Type) []draw.Args {
		early, late := float64(t.MaxExp()+1)*math.Ln2, float64(t.MaxExp()+2)*math.Ln2
		return around(t, early, late, -early, -late)
	},
}

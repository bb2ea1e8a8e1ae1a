package function

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

func init() {
	define(Function{
		Op: "asin", Arity: 1, Types: wideFloats, About: "inverse sine",
		Special:  math.Asin,
		Domain:   between(-1, 1),
		NearZero: asinSeries,
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return p.Angle(x[0], encloseLeg(p, x[0]))
		},
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Angle(estimateLeg(a)) },
		Model: func(c *taylor.Call) taylor.Model {
			return c.Integral("asin", func(x taylor.Model) taylor.Model { return c.Root(formula.Rsqrt, oneLessSquare(x), -0.5) })
		},
		Inputs: Inputs{Families: sines},
	})
	define(Function{
		Op: "acos", Arity: 1, Types: wideFloats, About: "inverse cosine",
		Special: math.Acos,
		Domain:  between(-1, 1),
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return p.Angle(encloseLeg(p, x[0]), x[0])
		},
		Estimate: func(a, _ ball.Ball) ball.Ball {
			if asinSeries.Covers(a) {
				return ball.HalfPi.Add(asinSeries.Sum(a).Neg())
			}
			return estimateLeg(a).Angle(a)
		},
		Model: func(c *taylor.Call) taylor.Model {
			return c.Integral("acos", func(x taylor.Model) taylor.Model { return c.Root(formula.Rsqrt, oneLessSquare(x), -0.5).Neg() })
		},
		Inputs: Inputs{Families: sines},
	})
	define(Function{
		Op: "atan", Arity: 1, Types: wideFloats, About: "inverse tangent",
		Special:  math.Atan,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Arctangent(x[0]) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Angle(ball.One) },
		Model: func(c *taylor.Call) taylor.Model {
			return c.Integral("atan", func(x taylor.Model) taylor.Model { return taylor.Reciprocal(x.Mul(x).Add(taylor.One)) })
		},
		Inputs: Inputs{Families: []draw.Family{evenly(-1, 1), evenly(-20, 20), small, large, nearSeams, near(1, math.Sqrt2-1, math.Sqrt2+1)}},
	})
	define(Function{
		Op: "atan2", Arity: 2, Types: wideFloats, About: "angle of the point (y, x)",
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Angle(x[0], x[1]) },
		Estimate: ball.Ball.Angle,
		Inputs:   Inputs{Families: []draw.Family{sameSize, sameSize, withinPrecision, withinPrecision, neighbours, extremeQuotient}},
	})
}

func asinRatio(k int64) (num, den int64) { return (2*k - 1) * (2*k - 1), 2 * k * (2*k + 1) }

var asinSeries = ball.NewSeries(precise.Maclaurin{Step: 2, Ratio: asinRatio})

var sines = []draw.Family{evenly(-1, 1), evenly(-1, 1), evenly(0.9, 1), small, near(1), near(0.5, math.Sqrt2/2)}

// encloseLeg and estimateLeg are sqrt(1 - x^2), in the form that does not cancel.
func encloseLeg(p *precise.Pass, x precise.Quantity) precise.Quantity {
	return p.Root(p.Mul(p.Add(one, x.Neg()), p.Add(one, x)), 2)
}

func estimateLeg(a ball.Ball) ball.Ball { return ball.One.Add(a.Neg()).Mul(ball.One.Add(a)).Sqrt() }

func oneLessSquare(x taylor.Model) taylor.Model {
	return taylor.One.Add(x.Neg()).Mul(taylor.One.Add(x))
}

package function

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

func init() {
	define(Function{
		Op: "erf", Arity: 1, Types: wideFloats, About: "error function",
		Special:  math.Erf,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return encloseErf(p, x[0]) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return estimateErf(a) },
		Model: func(c *taylor.Call) taylor.Model {
			if m := c.Args[0]; m.Least() > 6 { // erfc(6) is below 2^-55
				return taylor.Constant(m.Sign)
			}
			return c.Integral("erf", func(x taylor.Model) taylor.Model { return bell(c, x) })
		},
		Inputs: Inputs{Families: []draw.Family{evenly(-1, 1), evenly(-2, 2), evenly(-6.5, 6.5), small, nearSeams}},
	})
	define(Function{
		Op: "erfc", Arity: 1, Types: wideFloats, About: "complementary error function",
		Special: math.Erfc,
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			if a := x[0].Argument(p.Prec); a.AtLeast(-4) {
				return precise.FromInterval(a.Erfc(p.Prec))
			}
			return p.Add(one, encloseErf(p, x[0]).Neg())
		},
		Estimate: func(a, _ ball.Ball) ball.Ball {
			if a.Hi > 0 && !erfSeries.Covers(a) {
				return a.Erfc()
			}
			return ball.One.Add(estimateErf(a).Neg())
		},
		Model: func(c *taylor.Call) taylor.Model {
			switch m := c.Args[0]; {
			case m.Least() > 6 && m.Sign < 0:
				return taylor.Constant(2)
			case m.Least() > 24:
				return taylor.Tiny(1, 0x1p-830)
			}
			return c.Integral("erfc", func(x taylor.Model) taylor.Model { return bell(c, x).Neg() })
		},
		Inputs: Inputs{
			Families: []draw.Family{
				evenly(-1, 1), evenly(-6.5, 6.5), small, nearSeams,
				func(s *draw.Source) draw.Args { return draw.One(s.Uniform(0, erfcReaches(draw.LeastExp(s.Type)-2))) },
				func(s *draw.Source) draw.Args {
					return draw.One(s.Uniform(erfcReaches(s.MinExp+2), erfcReaches(draw.LeastExp(s.Type)-2)))
				},
			},
			Landmarks: func(t number.Type) []draw.Args {
				return around(t, erfcReaches(t.MinExp()), erfcReaches(draw.LeastExp(t)-1))
			},
		},
	})
}

// erfSeries is that of erf over its slope at zero.
var erfSeries = ball.NewSeries(precise.Maclaurin{
	Step: 2, Alternating: true, Ratio: func(k int64) (int64, int64) { return 2*k - 1, k * (2*k + 1) },
})

func encloseErf(p *precise.Pass, x precise.Quantity) precise.Quantity {
	if sum, ok := erfSeries.Exact.Sum(x, p.Prec); ok {
		return p.Mul(sum, precise.FromInterval(precise.ErfSlope.To(p.Prec), true))
	}
	a := x.Interval(p.Prec)
	if a.Sign() < 0 {
		return encloseErf(p, x.Neg()).Neg()
	}
	rest, ok := a.ErfcBound(p.Prec)
	if !ok {
		rest, ok = a.Erfc(p.Prec)
	}
	return p.Add(one, precise.FromInterval(rest, ok).Neg())
}

func estimateErf(a ball.Ball) ball.Ball {
	if erfSeries.Covers(a) {
		return erfSeries.Sum(a).Mul(ball.ErfSlope)
	}
	return ball.One.Add(a.Abs().Erfc().Neg()).WithSign(a.Hi)
}

// bell is the derivative of erf.
func bell(c *taylor.Call, x taylor.Model) taylor.Model {
	return c.Exponential(x.Mul(x).Neg(), false).Mul(taylor.Constant(2 / math.SqrtPi))
}

// erfcReaches is about the x at which erfc is 2^exponent, from its asymptotic series.
func erfcReaches(exponent int) float64 {
	square := float64(-float64(exponent) * math.Ln2)
	x := math.Sqrt(square)
	for range 3 {
		x = math.Sqrt(square - math.Log(math.SqrtPi*(x+0.5/x)))
	}
	return float64(float32(x)) // so that no platform's last bits change the inputs
}

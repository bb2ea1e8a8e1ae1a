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
		Op: formula.Tanh, Arity: 1, Types: wideFloats, About: "hyperbolic tangent",
		Special: math.Tanh,
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return precise.FromInterval(encloseTanh(x[0].Interval(p.Prec), p.Prec))
		},
		Estimate: estimateTanh,
		Model:    modelTanh,
		Inputs:   Inputs{Families: []draw.Family{evenly(-1, 1), evenly(-20, 20), small}},
	})
}

func encloseTanh(a precise.Interval, prec int) (precise.Interval, bool) {
	switch {
	case a.Top() <= -2:
		m, _ := a.Ldexp(1).Expm1(prec)
		return m.Div(m.Add(precise.Int(2), prec), prec), true
	case a.Sign() < 0:
		t, ok := encloseTanh(a.Neg(), prec)
		if !ok {
			return precise.Interval{}, false
		}
		return t.Neg(), true
	}
	u, ok := a.Ldexp(1).Neg().Exponential(false, prec)
	if !ok || u.Lo.Sign() < 0 || u.Top() > 2 {
		return precise.Interval{}, false
	}
	return precise.Int(1).Add(u.Ldexp(1).Div(u.Add(precise.Int(1), prec), prec).Neg(), prec), true
}

func estimateTanh(a, _ ball.Ball) ball.Ball {
	switch {
	case a.Tiny(-31):
		return a.WithTail(-1. / 3)
	case a.Huge(5): // 2*exp(-64) is below 2^-91
		return ball.Ball{Hi: math.Copysign(1, a.Hi), Err: 0x1p-91, Place: ball.Place{Side: -ball.SignOf(a.Hi)}}
	case a.Reach != 0:
		return ball.Failed
	case a.Tiny(-10):
		// Three roundings in a term of 2*x^4/15 come to 2^-94.
		x, radius := a.Unscaled()
		z := x.Mul(x)
		p := x.Mul(ball.Unity.AddProduct(z, ball.Third.Neg().AddSmall(float64(z.Hi*(2./15+z.Hi*(-17./315+z.Hi*(62./2835)))))))
		return ball.New(p, math.Abs(p.Hi)*0x1p-92+radius, 0)
	}
	twice := a.Abs()
	twice.Exp++
	e := twice.Exponential(false)
	if e.Failed() {
		return ball.Failed
	}
	t := ball.One.Add(ball.Ball{Hi: -1, Place: ball.Place{Exp: 1}}.Div(e.Add(ball.One)))
	if a.Hi < 0 {
		return t.Neg()
	}
	return t
}

func modelTanh(c *taylor.Call) taylor.Model {
	m := c.Args[0]
	switch {
	case m.Kind == taylor.Unknown || m.Kind == taylor.NaN:
		return m
	case m.Least() > 20: // 1 - tanh(20) is below 2^-56
		return taylor.Constant(m.Sign)
	case m.Kind == taylor.Huge || m.Swing() > 1:
		return taylor.Model{}
	}
	t := c.At(formula.Tanh, m.C[0], 0)
	s := 1 - t*t
	a := taylor.Polynomial{t, s, -t * s, s * (3*t*t - 1) / 3, t * s * (2 - 3*t*t) / 3}
	// The fifth derivative is at most 16. The coefficients after the first come
	// from differences, so their errors are absolute.
	return taylor.Series(m.Offset(), a, 16.0/120).Add(taylor.Tiny(0, 4*taylor.Slack*m.Swing()))
}

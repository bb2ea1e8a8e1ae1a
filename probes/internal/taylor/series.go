package taylor

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
)

// Call is a function applied to models. Each function is its Taylor series about
// the constant term of its argument, with Lagrange's remainder.
type Call struct {
	Args [formula.MaxArgs]Model
	// Constants are the arguments that are one exact float64 throughout. The others are NaN.
	Constants [formula.MaxArgs]float64
	// At is op(x), or op(x, y), correctly rounded. It comes from the exact
	// reference, so no bound rests on a math library. If it is undecided it is
	// infinite, which makes a model unknown.
	At func(op formula.Op, x, y float64) float64
}

// nanOrUnknown is the result of a function of a model that is not finite.
func nanOrUnknown(m Model) Model {
	if m.Kind == NaN {
		return m
	}
	return Model{}
}

// ratio is m over its constant term, less one. It is unknown unless it is smaller than limit.
func ratio(m Model, limit float64) Model {
	if m.Kind != Finite || !(m.Swing() < limit*math.Abs(m.C[0])) {
		return Model{}
	}
	return m.Offset().Mul(Constant(1 / m.C[0]))
}

// Power is m^exponent by the binomial series, given value, that of the constant term.
func Power(m Model, exponent, value float64) Model {
	if !(math.Abs(value) > 1/Far) {
		return Model{}
	}
	a, term := Polynomial{}, value
	for k := range a {
		a[k] = term
		term *= (exponent - float64(k)) / float64(k+1)
	}
	// Within this limit the remainder's factor (1+u)^(exponent-5) is below 2.
	return Series(ratio(m, 1/(4*(math.Abs(exponent)+5))), a, 2*math.Abs(term))
}

// Reciprocal is 1/m.
func Reciprocal(m Model) Model {
	switch m.Kind {
	case Huge:
		return Tiny(m.Sign, (1+Slack)/m.floor)
	case Finite:
		return Power(m, -1, 1/m.C[0])
	case Unknown, NaN:
	}
	return m
}

// Root is m^exponent, which op computes.
func (c *Call) Root(op formula.Op, m Model, exponent float64) Model {
	if m.Kind != Finite {
		return nanOrUnknown(m)
	}
	return Power(m, exponent, c.At(op, m.C[0], 0))
}

// Pow is unknown for a NaN, since pow(NaN, 0) and pow(1, NaN) are numbers.
func (c *Call) Pow() Model {
	base, m, exponent := c.Args[0], c.Args[1], c.Constants[1]
	isConstant := !math.IsNaN(exponent)
	switch {
	case base.Kind != Finite || m.Kind != Finite:
	case isConstant && base.Sign < 0 && exponent != math.Floor(exponent):
		return Model{Kind: NaN}
	case isConstant:
		return Power(base, exponent, c.At(formula.Pow, base.C[0], exponent))
	case base.Sign > 0:
		return c.Exponential(m.Mul(c.Logarithm(base, false)), false)
	}
	return Model{}
}

// Exponential is exp(m), or 2^m if binary.
func (c *Call) Exponential(m Model, binary bool) Model {
	const beyond = 600 // e^600 is above 2^865
	op, rate := formula.Exp, 1.0
	if binary {
		op, rate = formula.Exp2, math.Ln2
	}
	switch {
	case m.Kind == Unknown || m.Kind == NaN:
		return m
	case m.Least()*rate > beyond && m.Sign > 0:
		return huge(1, 0x1p865)
	case m.Least()*rate > beyond:
		return Tiny(1, 0x1p-865)
	case m.Kind == Huge || m.Swing() > 0.5:
		return Model{}
	}
	a, term := Polynomial{}, c.At(op, m.C[0], 0)
	for k := range a {
		a[k] = term
		term *= rate / float64(k+1)
	}
	return Series(m.Offset(), a, 2*term) // e^0.5 is below 2
}

// Logarithm is log(m), or log2(m) if binary.
func (c *Call) Logarithm(m Model, binary bool) Model {
	if m.Kind != Finite {
		return nanOrUnknown(m)
	}
	op, unit := formula.Log, 1.0
	if binary {
		op, unit = formula.Log2, math.Log2E
	}
	// The remainder's factor (1+u)^-5 is below 2 for |u| up to 1/8.
	a := Polynomial{c.At(op, m.C[0], 0), unit, -unit / 2, unit / 3, -unit / 4}
	return Series(ratio(m, 0.125), a, 2*unit/5)
}

// Sine is sin(m), or cos(m) if cosine.
func (c *Call) Sine(m Model, cosine bool) Model {
	if m.Kind != Finite || m.Swing() > 1 {
		return nanOrUnknown(m)
	}
	value, slope := c.At(formula.Sin, m.C[0], 0), c.At(formula.Cos, m.C[0], 0)
	if cosine {
		value, slope = slope, -value
	}
	return Series(m.Offset(), Polynomial{value, slope, -value / 2, -slope / 6, value / 24}, 1.0/120)
}

// Integral is op of the first argument, given its derivative as a function of a model.
// That must be unknown for a model that holds a pole, or an end of the domain.
func (c *Call) Integral(op formula.Op, derivative func(x Model) Model) Model {
	m := c.Args[0]
	if m.Kind != Finite {
		return nanOrUnknown(m)
	}
	reach := m.Swing()
	slope := derivative(New(Polynomial{m.C[0], reach}, 0))
	if slope.Kind != Finite {
		return Model{}
	}
	a := Polynomial{c.At(op, m.C[0], 0)}
	for k := 1; k < len(a); k++ {
		a[k] = reach * slope.C[k-1] / float64(k)
	}
	rest := reach * (math.Abs(slope.C[len(a)-1])/float64(len(a)) + slope.Radius) * (1 + Slack)
	return Series(m.Offset().Mul(Constant(1/reach)), a, 0).Add(Tiny(0, rest))
}

package precise

import (
	"math"
	"math/big"
)

// FirstPrecision is the least precision of a Pass, in bits.
const FirstPrecision = 128

// Pass is one evaluation of a formula, at one precision. Its methods take
// quantities of every kind, and treat special values as IEEE 754 does.
type Pass struct {
	Prec int
	// degree bounds that of the field which holds all algebraic quantities so far.
	degree int
}

// NewPass starts an evaluation with intervals of prec bits.
func NewPass(prec int) *Pass { return &Pass{Prec: prec, degree: 1} }

// Settle finds out whether an algebraic number is zero, or a number so short
// that it may be a result, a tie or a 64-bit integer. No interval could.
func (p *Pass) Settle(q Quantity) Quantity {
	const shortBits = 66
	switch {
	case q.Kind == Rational && q.Rat.Num().BitLen()+q.Rat.Denom().BitLen() > maxRational:
		return Quantity{Kind: enclosed, span: q.Interval(p.Prec), height: q.height}
	case q.Kind != enclosed:
		return q
	case q.span.isZero() || q.height.vanishes(q.span, p.degree):
		return FromFloat(0)
	case q.span.Top() > maxRational/2 || q.span.Top() < -maxRational/2:
		return q
	case q.span.IsPoint():
		return FromRat(dyadic(q.span.Lo, Clamped(q.span.Exp)))
	case q.height == nil || q.span.Sign() == 0:
		return q
	}
	unit := q.span.Top() - shortBits
	n := q.span.Ldexp(-unit).Nearest()
	candidate, gap := dyadic(n, unit), q.span.Add(point(negated(n)).Ldexp(unit), p.Prec)
	if gap.Sign() == 0 && q.height.add(ratHeight(candidate)).vanishes(gap, p.degree) {
		return FromRat(candidate)
	}
	return q
}

// dyadic is n*2^exp.
func dyadic(n *big.Int, exp int) *big.Rat {
	return new(big.Rat).SetFrac(ShiftDown(n, max(exp, 0)), ShiftDown(BigOne, max(-exp, 0)))
}

// bySigns is the result of an operation of which an argument is special.
func bySigns(a, b Quantity, operation func(x, y float64) float64) Quantity {
	if a.Kind == Unknown {
		return a
	}
	if a.IsNaN() || b.IsNaN() {
		return FromFloat(math.NaN())
	}
	x, ok := a.Representative()
	y, also := b.Representative()
	if !ok || !also {
		return Quantity{}
	}
	return FromFloat(operation(x, y))
}

func (p *Pass) Add(a, b Quantity) Quantity {
	switch {
	case a.Kind == Special && b.Kind == Special:
		return FromFloat(a.Float + b.Float)
	case a.Kind == Unknown || b.Kind == Unknown:
		return Quantity{}
	case a.isZero():
		return b
	case b.isZero() || a.Kind == Special:
		return a
	case b.Kind == Special:
		return b
	case a.Kind == Rational && b.Kind == Rational:
		return FromRat(new(big.Rat).Add(a.Rat, b.Rat))
	case !a.HasInterval() || !b.HasInterval():
		return Quantity{}
	}
	return Quantity{Kind: enclosed, span: a.Interval(p.Prec).Add(b.Interval(p.Prec), p.Prec), height: a.height.add(b.height)}
}

func (p *Pass) Mul(a, b Quantity) Quantity {
	switch {
	case a.Kind == Special || b.Kind == Special:
		return bySigns(a, b, func(x, y float64) float64 { return x * y })
	case a.Kind == Rational && b.Kind == Rational:
		return FromRat(new(big.Rat).Mul(a.Rat, b.Rat))
	case !a.HasInterval() || !b.HasInterval():
		return Quantity{}
	}
	return Quantity{Kind: enclosed, span: a.Interval(p.Prec).Mul(b.Interval(p.Prec), p.Prec), height: a.height.mul(b.height)}
}

func (p *Pass) Div(a, b Quantity) Quantity {
	switch {
	case a.Kind == Special || b.Kind == Special:
		return bySigns(a, b, func(x, y float64) float64 { return x / y })
	case a.Kind == Rational && b.Kind == Rational:
		return FromRat(new(big.Rat).Quo(a.Rat, b.Rat))
	case !a.HasInterval() || !b.HasInterval() || !b.Interval(p.Prec).ExcludesZero():
		return Quantity{}
	}
	span := a.Interval(p.Prec).Div(b.Interval(p.Prec), p.Prec)
	return Quantity{Kind: enclosed, span: span, height: a.height.mul(b.height.pow(-1))}
}

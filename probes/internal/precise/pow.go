package precise

import (
	"math"
	"math/big"
)

// Pow follows Annex F of the C standard.
func (p *Pass) Pow(a, b Quantity) Quantity {
	if a.isOne() || b.isZero() {
		return FromFloat(1)
	}
	x, ok := a.Representative()
	y, signed := b.Representative()
	switch {
	case !ok || !signed && (a.Kind == Special || !b.HasInterval()):
		return Quantity{}
	case a.IsNaN() || b.IsNaN():
		return FromFloat(math.NaN())
	case b.Kind == Special:
		return p.powInfinite(a.Abs(), y)
	}
	odd := false
	if math.Signbit(x) {
		var whole bool
		if whole, odd, ok = parity(b); !ok {
			return Quantity{}
		}
		if !whole && a.Kind != Special {
			return FromFloat(math.NaN())
		}
	}
	var q Quantity
	if a.Kind == Special {
		q = FromFloat(math.Pow(math.Abs(x), y))
	} else {
		q = p.powPositive(a.Abs(), b)
	}
	if odd {
		return q.Neg()
	}
	return q
}

// powInfinite is a^y for an infinite y, which depends only on a's side of 1.
func (p *Pass) powInfinite(a Quantity, y float64) Quantity {
	side, ok := p.Add(a, FromFloat(-1)).Representative()
	if !ok {
		return Quantity{}
	}
	return FromFloat(math.Pow(1+side/2, y))
}

// parity says whether a finite number is whole, and odd.
func parity(q Quantity) (whole, odd, known bool) {
	switch q.Kind {
	case Rational:
		return q.Rat.IsInt(), q.Rat.IsInt() && q.Rat.Num().Bit(0) == 1, true
	case enclosed:
		_, between := q.span.floor()
		return false, false, between && !q.span.IsPoint()
	case Unknown, Undefined, Special, Vast:
	}
	return false, false, false
}

func (p *Pass) powPositive(a, b Quantity) Quantity {
	switch {
	case a.isOne():
		return a
	case !a.HasInterval() || !b.HasInterval():
		return Quantity{}
	}
	if k, ok := a.log2(); ok {
		return p.Exponential(p.Mul(FromFloat(float64(k)), b), true)
	}
	if r, ok := rationalPower(a, b); ok {
		return FromRat(r)
	}
	q := p.Exponential(p.Mul(p.Logarithm(a, false), b), false)
	if q.Kind == enclosed && b.Kind == Rational {
		q.height = p.powerHeight(a, b.Rat)
	}
	return q
}

// smallFraction returns the terms of r, if they are small enough for a power
// with that exponent to be a rational of a size that is kept.
func smallFraction(r *big.Rat) (num, den int, ok bool) {
	return Clamped(r.Num()), Clamped(r.Denom()), r.Num().BitLen() <= 14 && r.Denom().BitLen() <= 12
}

// rationalPower returns a^b if that is rational, and not very long.
func rationalPower(a, b Quantity) (*big.Rat, bool) {
	if b.Kind != Rational {
		return nil, false
	}
	n, k, ok := smallFraction(b.Rat)
	if !ok {
		return nil, false
	}
	r, ok := rationalRoot(a, k)
	if !ok || max(n, -n)*(r.Num().BitLen()+r.Denom().BitLen()) > maxRational {
		return nil, false
	}
	if n < 0 {
		r, n = r.Inv(r), -n
	}
	exponent := big.NewInt(int64(n))
	return r.SetFrac(new(big.Int).Exp(r.Num(), exponent, nil), new(big.Int).Exp(r.Denom(), exponent, nil)), true
}

// powerHeight is the height of a^r. A root of a high degree gets none, since it
// would spoil the bound for the rest of the formula.
func (p *Pass) powerHeight(a Quantity, r *big.Rat) *height {
	const maxDegree = 16
	n, k, ok := smallFraction(r)
	if !ok || k > maxDegree {
		return nil
	}
	p.extend(k)
	return a.height.root(k).pow(n)
}

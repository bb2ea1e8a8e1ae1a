package exact

import (
	"math"
	"math/big"
)

// pow follows Annex F of the C standard.
func (p *pass) pow(a, b quantity) quantity {
	if a.isOne() || b.isZero() {
		return fromFloat(1)
	}
	x, ok := a.standIn()
	y, signed := b.standIn()
	switch {
	case !ok || !signed && (a.kind == special || !b.measured()):
		return quantity{}
	case a.isNaN() || b.isNaN():
		return fromFloat(math.NaN())
	case b.kind == special:
		return p.powInfinite(a.abs(), y)
	}
	odd := false
	if math.Signbit(x) {
		var whole bool
		if whole, odd, ok = parity(b); !ok {
			return quantity{}
		}
		if !whole && a.kind != special {
			return fromFloat(math.NaN())
		}
	}
	var q quantity
	if a.kind == special {
		q = fromFloat(math.Pow(math.Abs(x), y))
	} else {
		q = p.powPositive(a.abs(), b)
	}
	if odd {
		return q.neg()
	}
	return q
}

// powInfinite is a^y for an infinite y, which depends only on a's side of 1.
func (p *pass) powInfinite(a quantity, y float64) quantity {
	side, ok := p.add(a, fromFloat(-1)).standIn()
	if !ok {
		return quantity{}
	}
	return fromFloat(math.Pow(1+side/2, y))
}

// parity says whether a finite number is whole, and odd.
func parity(q quantity) (whole, odd, known bool) {
	switch q.kind {
	case rational:
		return q.rat.IsInt(), q.rat.IsInt() && q.rat.Num().Bit(0) == 1, true
	case enclosed:
		_, between := q.span.floor()
		return false, false, between && !q.span.isPoint()
	}
	return false, false, false
}

func (p *pass) powPositive(a, b quantity) quantity {
	switch {
	case a.isOne():
		return a
	case !a.measured() || !b.measured():
		return quantity{}
	}
	if k, ok := a.log2(); ok {
		return p.exponential(p.mul(fromFloat(float64(k)), b), true)
	}
	if r, ok := rationalPower(a, b); ok {
		return fromRat(r)
	}
	log := p.logarithm(a, false)
	if log.kind == unknown {
		return log
	}
	q := p.exponential(p.mul(log, b), false)
	if q.kind == enclosed && b.kind == rational {
		q.height = p.powerHeight(a, b.rat)
	}
	return q
}

// smallFraction returns the terms of r, if they are small enough for a power
// with that exponent to be a rational of a size that is kept.
func smallFraction(r *big.Rat) (num, den int, ok bool) {
	return clamped(r.Num()), clamped(r.Denom()), r.Num().BitLen() <= 14 && r.Denom().BitLen() <= 12
}

// rationalPower returns a^b if that is rational, and not very long.
func rationalPower(a, b quantity) (*big.Rat, bool) {
	if b.kind != rational {
		return nil, false
	}
	n, k, ok := smallFraction(b.rat)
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
func (p *pass) powerHeight(a quantity, r *big.Rat) *height {
	const maxDegree = 16
	n, k, ok := smallFraction(r)
	if !ok || k > maxDegree {
		return nil
	}
	p.extend(k)
	return a.height.root(k).pow(n)
}

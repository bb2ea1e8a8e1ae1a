package precise

import (
	"math/big"
	"math/bits"
	"sync"
)

// maxMagnitude is the most bits before the point that an argument of exp, sin,
// cos or floor may have. The product of four float64s is within it.
const maxMagnitude = 4200

// Series encloses 1 + c1*x + c2*x^2 + ..., where coefficient k is the one before
// times num/den, a factor of at most 1. It fails unless |x| <= 3/4.
func Series(x Interval, prec int, factor func(k int64) (num, den int64)) (Interval, bool) {
	if x.Top() > 1 {
		return Interval{}, false
	}
	prec += 24
	x = x.Fixed(prec)
	limit := ShiftDown(big.NewInt(3), prec-2)
	if x.Lo.CmpAbs(limit) > 0 || x.Hi.CmpAbs(limit) > 0 {
		return Interval{}, false
	}
	term, total := ShiftDown(BigOne, prec), ShiftDown(BigOne, prec)
	var wide, word, rest big.Int
	k := int64(0)
	for term.BitLen() > 3 {
		k++
		num, den := factor(k)
		term.Rsh(wide.Mul(term, x.Lo), uint(prec))
		wide.Mul(term, word.SetInt64(num))
		term.QuoRem(&wide, word.SetInt64(den), &rest)
		total.Add(total, term)
	}
	// A term is off by less than 8 units: two truncations, and 3/4 of the error
	// before. The terms left out add up to less than 64, and the slope is at most 16.
	slack := plus(ShiftDown(Difference(x.Hi, x.Lo), 4), int(8*k+64))
	return Interval{Difference(total, slack), Sum(total, slack), x.Exp}, true
}

// arctangent encloses atan(z), or atanh(z) if hyperbolic, for a small z.
func arctangent(z Interval, hyperbolic bool, prec int) (Interval, bool) {
	square := z.Mul(z, prec)
	if !hyperbolic {
		square = square.Neg()
	}
	s, ok := Series(square, prec, AtanSeries.Ratio)
	if !ok {
		return Interval{}, false
	}
	return z.Mul(s, prec), true
}

// constant keeps a number at precisions that are powers of two, so that what it
// returns does not depend on earlier calls.
type constant struct {
	compute func(prec int) Interval
	levels  [32]struct {
		once  sync.Once
		value Interval
	}
}

func (c *constant) To(prec int) Interval {
	level := bits.Len(uint(prec + 16))
	kept := &c.levels[level]
	kept.once.Do(func() { kept.value = c.compute(1 << level) })
	return kept.value.trim(prec)
}

func arctangentOfInverse(n int64, hyperbolic bool, prec int) Interval {
	a, _ := arctangent(RatInterval(big.NewRat(1, n), prec), hyperbolic, prec)
	return a
}

var (
	Ln2 = constant{compute: func(prec int) Interval { return arctangentOfInverse(3, true, prec).Ldexp(1) }}
	// Ln10 is 3*log(2) + log(5/4).
	Ln10 = constant{compute: func(prec int) Interval {
		return Ln2.To(prec).Mul(Int(3), prec).Add(arctangentOfInverse(9, true, prec).Ldexp(1), prec)
	}}
	// HalfPi comes from Machin's formula.
	HalfPi = constant{compute: func(prec int) Interval {
		a, b := arctangentOfInverse(5, false, prec), arctangentOfInverse(239, false, prec)
		return a.Ldexp(3).Add(b.Ldexp(1).Neg(), prec)
	}}
)

// reduce returns k and a - k*period, for the k that makes this about least.
func (a Interval) reduce(period *constant, prec int) (*big.Int, Interval) {
	if a.Top() < 0 {
		return bigZero, a
	}
	prec += a.Top()
	p := period.To(prec)
	k := a.Div(p, a.Top()+16).Nearest()
	return k, a.Add(p.Mul(point(k), prec).Neg(), prec)
}

// Expm1 encloses exp(a) - 1 for a small a.
func (a Interval) Expm1(prec int) (Interval, bool) {
	s, ok := Series(a, prec, func(k int64) (int64, int64) { return 1, k + 1 })
	if !ok {
		return Interval{}, false
	}
	return a.Mul(s, prec), true
}

// farExponent is where exp(a) and 2^a are far outside every format: |a| >= 2^20.
const farExponent = 20

// Exponential encloses exp(a), or 2^a if binary.
func (a Interval) Exponential(binary bool, prec int) (Interval, bool) {
	if a.Top() <= maxMagnitude {
		if a.Top() > farExponent {
			// Such a result comes back into range only through a logarithm or a
			// quotient, and the precision is then rarely rising for its sake.
			prec = FirstPrecision + prec/8
		}
		var k *big.Int
		var r Interval
		if binary {
			k = a.Nearest()
			r = a.Add(point(negated(k)), prec+k.BitLen()).Mul(Ln2.To(prec), prec)
		} else {
			k, r = a.reduce(&Ln2, prec)
		}
		if m, ok := r.Expm1(prec); ok {
			return Int(1).Add(m, prec).scaled(k), true
		}
	}
	return Interval{bigZero, BigOne, big.NewInt(-1 << farExponent)}, a.Neg().AtLeast(farExponent)
}

// Logarithm encloses log(a), or log2(a) if binary, for a positive a.
func (a Interval) Logarithm(binary bool, prec int) (Interval, bool) {
	if !a.ExcludesZero() {
		return Interval{}, false
	}
	k := plus(a.Exp, product(a.Hi, big.NewInt(3)).BitLen()-2)
	m := a.scaled(negated(k)) // from 2/3 to 4/3
	z := m.Add(Int(-1), prec).Div(m.Add(Int(1), prec), prec)
	half, ok := arctangent(z, true, prec)
	switch {
	case !ok:
		return Interval{}, false
	case binary:
		return half.Ldexp(1).Div(Ln2.To(prec), prec).Add(point(k), prec), true
	}
	return half.Ldexp(1).Add(Ln2.To(prec).Mul(point(k), prec), prec), true
}

// Sine encloses sin(a + quarters*pi/2).
func (a Interval) Sine(quarters, prec int) (Interval, bool) {
	if a.Top() > maxMagnitude {
		return Interval{}, false
	}
	k, r := a.reduce(&HalfPi, prec)
	k = plus(k, quarters)
	// The leading term is added last, which keeps sin(r) below r and cos(r) below 1.
	lead, n := r, int64(2)
	if k.Bit(0) == 1 {
		lead, n = Int(1), 1
	}
	x := r.Mul(r, prec).Neg()
	s, ok := Series(x, prec, func(k int64) (int64, int64) { return 1, (2*k + n) * (2*k + n + 1) })
	if !ok {
		return Interval{}, false
	}
	s = lead.Add(lead.Mul(x, prec).Mul(s, prec).Div(Int(int(n*(n+1))), prec), prec)
	if k.Bit(1) == 1 {
		s = s.Neg()
	}
	return s, true
}

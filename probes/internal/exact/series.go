package exact

import (
	"math/big"
	"math/bits"
	"sync"
)

// maxMagnitude is the most bits before the point that an argument of exp, sin,
// cos or floor may have. The product of four float64s is within it.
const maxMagnitude = 4200

// series encloses 1 + c1*x + c2*x^2 + ..., where coefficient k is the one before
// times num/den, a factor of at most 1. It fails unless |x| <= 3/4.
func series(x interval, prec int, factor func(k int64) (num, den int64)) (interval, bool) {
	if x.top() > 1 {
		return interval{}, false
	}
	prec += 24
	x = x.fixed(prec)
	limit := shiftDown(big.NewInt(3), prec-2)
	if x.lo.CmpAbs(limit) > 0 || x.hi.CmpAbs(limit) > 0 {
		return interval{}, false
	}
	term, total := shiftDown(bigOne, prec), shiftDown(bigOne, prec)
	var wide, word, rest big.Int
	k := int64(0)
	for term.BitLen() > 3 {
		k++
		num, den := factor(k)
		term.Rsh(wide.Mul(term, x.lo), uint(prec))
		wide.Mul(term, word.SetInt64(num))
		term.QuoRem(&wide, word.SetInt64(den), &rest)
		total.Add(total, term)
	}
	// A term is off by less than 8 units: two truncations, and 3/4 of the error
	// before. The terms left out add up to less than 64, and the slope is at most 16.
	slack := plus(shiftDown(difference(x.hi, x.lo), 4), int(8*k+64))
	return interval{difference(total, slack), sum(total, slack), x.exp}, true
}

// arctangent encloses atan(z), or atanh(z) if hyperbolic.
func arctangent(z interval, hyperbolic bool, prec int) (interval, bool) {
	square := z.mul(z, prec)
	if !hyperbolic {
		square = square.neg()
	}
	s, ok := series(square, prec, func(k int64) (int64, int64) { return 2*k - 1, 2*k + 1 })
	if !ok {
		return interval{}, false
	}
	return z.mul(s, prec), true
}

// constant keeps a number at precisions that are powers of two, so that what it
// returns does not depend on earlier calls.
type constant struct {
	compute func(prec int) interval
	levels  [32]struct {
		once  sync.Once
		value interval
	}
}

func (c *constant) to(prec int) interval {
	level := bits.Len(uint(prec + 16))
	kept := &c.levels[level]
	kept.once.Do(func() { kept.value = c.compute(1 << level) })
	return kept.value.trim(prec)
}

func arctangentOfInverse(n int64, hyperbolic bool, prec int) interval {
	a, _ := arctangent(ratInterval(big.NewRat(1, n), prec), hyperbolic, prec)
	return a
}

var (
	ln2 = constant{compute: func(prec int) interval { return arctangentOfInverse(3, true, prec).doubled(1) }}
	// halfPi comes from Machin's formula.
	halfPi = constant{compute: func(prec int) interval {
		a, b := arctangentOfInverse(5, false, prec), arctangentOfInverse(239, false, prec)
		return a.doubled(3).add(b.doubled(1).neg(), prec)
	}}
)

// reduce returns k and a - k*period, for the k that makes this about least.
func (a interval) reduce(period *constant, prec int) (*big.Int, interval) {
	if a.top() < 0 {
		return bigZero, a
	}
	prec += a.top()
	p := period.to(prec)
	k := a.div(p, a.top()+16).nearest()
	return k, a.add(p.mul(point(k), prec).neg(), prec)
}

// expm1 encloses exp(a) - 1 for a small a.
func (a interval) expm1(prec int) (interval, bool) {
	s, ok := series(a, prec, func(k int64) (int64, int64) { return 1, k + 1 })
	if !ok {
		return interval{}, false
	}
	return a.mul(s, prec), true
}

// farExponent is where exp(a) and 2^a are far outside every format: |a| >= 2^20.
const farExponent = 20

// exponential encloses exp(a), or 2^a if binary.
func (a interval) exponential(binary bool, prec int) (interval, bool) {
	if a.top() <= maxMagnitude {
		if a.top() > farExponent {
			// Such a result comes back into range only through a logarithm or a
			// quotient, and the precision is then rarely rising for its sake.
			prec = firstPrecision + prec/8
		}
		var k *big.Int
		var r interval
		if binary {
			k = a.nearest()
			r = a.add(point(negated(k)), prec+k.BitLen()).mul(ln2.to(prec), prec)
		} else {
			k, r = a.reduce(&ln2, prec)
		}
		if m, ok := r.expm1(prec); ok {
			return small(1).add(m, prec).scaled(k), true
		}
	}
	return interval{bigZero, bigOne, big.NewInt(-1 << farExponent)}, a.neg().atLeast(farExponent)
}

// logarithm encloses log(a), or log2(a) if binary, for a positive a.
func (a interval) logarithm(binary bool, prec int) (interval, bool) {
	if !a.divisor() {
		return interval{}, false
	}
	k := plus(a.exp, product(a.hi, big.NewInt(3)).BitLen()-2)
	m := a.scaled(negated(k)) // from 2/3 to 4/3
	z := m.add(small(-1), prec).div(m.add(small(1), prec), prec)
	half, ok := arctangent(z, true, prec)
	switch {
	case !ok:
		return interval{}, false
	case binary:
		return half.doubled(1).div(ln2.to(prec), prec).add(point(k), prec), true
	}
	return half.doubled(1).add(ln2.to(prec).mul(point(k), prec), prec), true
}

// sine encloses sin(a + quarters*pi/2).
func (a interval) sine(quarters, prec int) (interval, bool) {
	if a.top() > maxMagnitude {
		return interval{}, false
	}
	k, r := a.reduce(&halfPi, prec)
	k = plus(k, quarters)
	// The leading term is added last, which keeps sin(r) below r and cos(r) below 1.
	lead, n := r, int64(2)
	if k.Bit(0) == 1 {
		lead, n = small(1), 1
	}
	x := r.mul(r, prec).neg()
	s, ok := series(x, prec, func(k int64) (int64, int64) { return 1, (2*k + n) * (2*k + n + 1) })
	if !ok {
		return interval{}, false
	}
	s = lead.add(lead.mul(x, prec).mul(s, prec).div(small(int(n*(n+1))), prec), prec)
	if k.Bit(1) == 1 {
		s = s.neg()
	}
	return s, true
}

func (a interval) tanh(prec int) (interval, bool) {
	switch {
	case a.top() <= -2:
		m, _ := a.doubled(1).expm1(prec)
		return m.div(m.add(small(2), prec), prec), true
	case a.sign() < 0:
		t, ok := a.neg().tanh(prec)
		if !ok {
			return interval{}, false
		}
		return t.neg(), true
	}
	u, ok := a.doubled(1).neg().exponential(false, prec)
	if !ok || u.lo.Sign() < 0 || u.top() > 2 {
		return interval{}, false
	}
	return small(1).add(u.doubled(1).div(u.add(small(1), prec), prec).neg(), prec), true
}

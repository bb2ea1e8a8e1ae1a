package exact

import (
	"math"
	"math/big"
)

// interval holds a number strictly between lo*2^exp and hi*2^exp, or equal to
// both. That its ends are open is what puts 1 + exp(-1e300) above 1 at any
// precision, and that its exponent is unbounded is what makes exp(1e300) cheap.
// Its fields are never changed.
type interval struct{ lo, hi, exp *big.Int }

var (
	bigZero = big.NewInt(0)
	bigOne  = big.NewInt(1)
)

func sum(a, b *big.Int) *big.Int        { return new(big.Int).Add(a, b) }
func difference(a, b *big.Int) *big.Int { return new(big.Int).Sub(a, b) }
func product(a, b *big.Int) *big.Int    { return new(big.Int).Mul(a, b) }
func negated(a *big.Int) *big.Int       { return new(big.Int).Neg(a) }
func plus(a *big.Int, n int) *big.Int   { return sum(a, big.NewInt(int64(n))) }

// clamped is a, or a number of its sign that is beyond every format.
func clamped(a *big.Int) int {
	if a.BitLen() > 30 {
		return a.Sign() << 30
	}
	return int(a.Int64())
}

// shiftDown is the floor of a*2^n.
func shiftDown(a *big.Int, n int) *big.Int {
	if n >= 0 {
		return new(big.Int).Lsh(a, uint(n))
	}
	return new(big.Int).Rsh(a, uint(-n))
}

// shiftUp is the ceiling of a*2^n.
func shiftUp(a *big.Int, n int) *big.Int {
	z := shiftDown(a, n)
	if a.Sign() != 0 && int(a.TrailingZeroBits()) < -n {
		z.Add(z, bigOne)
	}
	return z
}

// quotients returns the floor and the ceiling of a/b, for a positive b.
func quotients(a, b *big.Int) (floor, ceiling *big.Int) {
	floor, rest := new(big.Int).DivMod(a, b, new(big.Int))
	return floor, plus(floor, rest.Sign())
}

// wholeRoot returns the floor of the kth root of a, and whether it is the root.
func wholeRoot(a *big.Int, k int) (*big.Int, bool) {
	if a.Sign() == 0 || k == 1 {
		return a, true
	}
	var x *big.Int
	if half := a.BitLen() / k / 2; half > 24 {
		x, _ = wholeRoot(shiftDown(a, -half*k), k)
		x = shiftDown(x, half)
	} else {
		log := float64(a.BitLen()) + math.Log2(ratio(a, -a.BitLen()))
		x = big.NewInt(int64(math.Exp2(log/float64(k))) + 1)
	}
	// From any start, Newton's first step lands on or above the floor, and the
	// others fall to it.
	degree, less := big.NewInt(int64(k)), big.NewInt(int64(k-1))
	power, next, rest := new(big.Int), new(big.Int), new(big.Int)
	for first := true; ; first = false {
		next.QuoRem(a, power.Exp(x, less, nil), rest)
		if next.Cmp(x) == 0 || next.Cmp(x) > 0 && !first {
			return x, next.Cmp(x) == 0 && rest.Sign() == 0
		}
		x.Quo(next.Add(next, power.Mul(x, less)), degree)
	}
}

func point(n *big.Int) interval { return interval{n, n, bigZero} }
func small(n int) interval      { return point(big.NewInt(int64(n))) }

// ratInterval encloses r to prec bits.
func ratInterval(r *big.Rat, prec int) interval {
	num, den := r.Num(), r.Denom()
	if twos, ok := log2Whole(den); ok {
		return interval{num, num, big.NewInt(int64(-twos))}.trim(prec)
	}
	shift := max(prec+den.BitLen()-num.BitLen(), 0)
	lo, hi := quotients(shiftDown(num, shift), den)
	return interval{lo, hi, big.NewInt(int64(-shift))}.trim(prec)
}

// log2Whole returns k if |a| is 2^k.
func log2Whole(a *big.Int) (int, bool) {
	return a.BitLen() - 1, int(a.TrailingZeroBits()) == a.BitLen()-1
}

func (a interval) isPoint() bool { return a.lo.Cmp(a.hi) == 0 }
func (a interval) isZero() bool  { return a.lo.Sign() == 0 && a.hi.Sign() == 0 }
func (a interval) bits() int     { return max(a.lo.BitLen(), a.hi.BitLen()) }

// top is a k for which the magnitude is below 2^k.
func (a interval) top() int { return clamped(a.exp) + a.bits() }

// atLeast reports whether a positive number is certainly 2^k or more.
func (a interval) atLeast(k int) bool { return a.lo.Sign() > 0 && clamped(a.exp)+a.lo.BitLen() > k }

// sign is 0 if the number may be zero.
func (a interval) sign() int {
	switch {
	case a.lo.Sign() >= 0:
		return a.hi.Sign()
	case a.hi.Sign() <= 0:
		return -1
	}
	return 0
}

// at widens a to multiples of 2^exp, which must not be far below its top.
func (a interval) at(exp *big.Int) interval {
	n := clamped(difference(a.exp, exp))
	return interval{shiftDown(a.lo, n), shiftUp(a.hi, n), exp}
}

// fixed widens a to multiples of 2^-fraction.
func (a interval) fixed(fraction int) interval { return a.at(big.NewInt(int64(-fraction))) }

func (a interval) trim(prec int) interval {
	if extra := a.bits() - prec; extra > 0 {
		return a.at(plus(a.exp, extra))
	}
	return a
}

func (a interval) scaled(n *big.Int) interval { return interval{a.lo, a.hi, sum(a.exp, n)} }
func (a interval) doubled(n int) interval     { return a.scaled(big.NewInt(int64(n))) }
func (a interval) neg() interval              { return interval{negated(a.hi), negated(a.lo), a.exp} }

// abs keeps a lower end below zero if the number may be zero, since ends are open.
func (a interval) abs() interval {
	switch sign := a.sign(); {
	case sign < 0:
		return a.neg()
	case sign == 0 && a.lo.CmpAbs(a.hi) > 0:
		return a.neg()
	}
	return a
}

func (a interval) add(b interval, prec int) interval {
	switch {
	case a.isZero():
		return b
	case b.isZero():
		return a
	}
	top := plus(a.exp, a.bits())
	if other := plus(b.exp, b.bits()); other.Cmp(top) > 0 {
		top = other
	}
	exp := plus(top, -prec)
	a, b = a.at(exp), b.at(exp)
	return interval{sum(a.lo, b.lo), sum(a.hi, b.hi), exp}
}

func (a interval) mul(b interval, prec int) interval {
	lo, hi := product(a.lo, b.lo), product(a.hi, b.hi)
	if a.lo.Sign() < 0 || b.lo.Sign() < 0 {
		for _, p := range []*big.Int{lo, hi, product(a.lo, b.hi), product(a.hi, b.lo)} {
			if p.Cmp(lo) < 0 {
				lo = p
			}
			if p.Cmp(hi) > 0 {
				hi = p
			}
		}
	}
	return interval{lo, hi, sum(a.exp, b.exp)}.trim(prec)
}

// divisor reports whether both ends are on one side of zero.
func (a interval) divisor() bool { return a.lo.Sign()*a.hi.Sign() > 0 }

// div needs b to be a divisor.
func (a interval) div(b interval, prec int) interval {
	if b.sign() < 0 {
		a, b = a.neg(), b.neg()
	}
	forLo, forHi := b.hi, b.lo
	if a.lo.Sign() < 0 {
		forLo = b.lo
	}
	if a.hi.Sign() < 0 {
		forHi = b.hi
	}
	shift := max(prec+b.bits()-a.bits(), 0)
	lo, _ := quotients(shiftDown(a.lo, shift), forLo)
	_, hi := quotients(shiftDown(a.hi, shift), forHi)
	return interval{lo, hi, plus(difference(a.exp, b.exp), -shift)}
}

// root is the kth root of a positive number.
func (a interval) root(k, prec int) interval {
	degree := big.NewInt(int64(k))
	exp, _ := quotients(plus(a.exp, a.bits()-k*prec), degree)
	a = a.at(product(exp, degree))
	lo, whole := wholeRoot(a.lo, k)
	hi := lo
	if !a.isPoint() {
		hi, whole = wholeRoot(a.hi, k)
	}
	if !whole {
		hi = plus(hi, 1)
	}
	return interval{lo, hi, exp}
}

// floor returns the floor, if that is the same throughout.
func (a interval) floor() (*big.Int, bool) {
	if a.top() > maxMagnitude {
		return nil, false
	}
	a = a.fixed(0)
	return a.lo, difference(a.hi, a.lo).Cmp(bigOne) <= 0
}

// nearest is a whole number close to the lower end.
func (a interval) nearest() *big.Int { return shiftDown(plus(a.fixed(1).lo, 1), -1) }

// ratio is a*2^exp as a float64, for an a of any length.
func ratio(a *big.Int, exp int) float64 {
	extra := max(a.BitLen()-128, 0)
	f, _ := shiftDown(a, -extra).Float64()
	return math.Ldexp(f, exp+extra)
}

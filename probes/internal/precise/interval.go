package precise

import (
	"math"
	"math/big"
)

// Interval holds a number strictly between Lo*2^Exp and Hi*2^Exp, or equal to
// both. That its ends are open is what puts 1 + exp(-1e300) above 1 at any
// precision, and that its exponent is unbounded is what makes exp(1e300) cheap.
// Its fields are never changed.
type Interval struct{ Lo, Hi, Exp *big.Int }

var (
	bigZero = big.NewInt(0)
	BigOne  = big.NewInt(1)

	plusOrMinusOne = Interval{big.NewInt(-1), BigOne, bigZero}
)

func Sum(a, b *big.Int) *big.Int        { return new(big.Int).Add(a, b) }
func Difference(a, b *big.Int) *big.Int { return new(big.Int).Sub(a, b) }
func product(a, b *big.Int) *big.Int    { return new(big.Int).Mul(a, b) }
func negated(a *big.Int) *big.Int       { return new(big.Int).Neg(a) }
func plus(a *big.Int, n int) *big.Int   { return Sum(a, big.NewInt(int64(n))) }

// Clamped is a, or a number of its sign that is beyond every format.
func Clamped(a *big.Int) int {
	if a.BitLen() > 30 {
		return a.Sign() << 30
	}
	return int(a.Int64())
}

// ShiftDown is the floor of a*2^n.
func ShiftDown(a *big.Int, n int) *big.Int {
	if n >= 0 {
		return new(big.Int).Lsh(a, uint(n))
	}
	return new(big.Int).Rsh(a, uint(-n))
}

// shiftUp is the ceiling of a*2^n.
func shiftUp(a *big.Int, n int) *big.Int {
	z := ShiftDown(a, n)
	if a.Sign() != 0 && int(a.TrailingZeroBits()) < -n {
		z.Add(z, BigOne)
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
		x, _ = wholeRoot(ShiftDown(a, -half*k), k)
		x = ShiftDown(x, half)
	} else {
		log := float64(a.BitLen()) + math.Log2(Ratio(a, -a.BitLen()))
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

func point(n *big.Int) Interval { return Interval{n, n, bigZero} }
func Int(n int) Interval        { return point(big.NewInt(int64(n))) }

// RatInterval encloses r to prec bits.
func RatInterval(r *big.Rat, prec int) Interval {
	num, den := r.Num(), r.Denom()
	if twos, ok := log2Whole(den); ok {
		return Interval{num, num, big.NewInt(int64(-twos))}.trim(prec)
	}
	shift := max(prec+den.BitLen()-num.BitLen(), 0)
	lo, hi := quotients(ShiftDown(num, shift), den)
	return Interval{lo, hi, big.NewInt(int64(-shift))}.trim(prec)
}

// log2Whole returns k if |a| is 2^k.
func log2Whole(a *big.Int) (int, bool) {
	return a.BitLen() - 1, int(a.TrailingZeroBits()) == a.BitLen()-1
}

func (a Interval) IsPoint() bool { return a.Lo.Cmp(a.Hi) == 0 }
func (a Interval) isZero() bool  { return a.Lo.Sign() == 0 && a.Hi.Sign() == 0 }
func (a Interval) Bits() int     { return max(a.Lo.BitLen(), a.Hi.BitLen()) }

// Top is a k for which the magnitude is below 2^k.
func (a Interval) Top() int { return Clamped(a.Exp) + a.Bits() }

// AtLeast reports whether a positive number is certainly 2^k or more.
func (a Interval) AtLeast(k int) bool { return a.Lo.Sign() > 0 && Clamped(a.Exp)+a.Lo.BitLen() > k }

// Sign is 0 if the number may be zero.
func (a Interval) Sign() int {
	switch {
	case a.Lo.Sign() >= 0:
		return a.Hi.Sign()
	case a.Hi.Sign() <= 0:
		return -1
	}
	return 0
}

// at widens a to multiples of 2^exp, which must not be far below its top.
func (a Interval) at(exp *big.Int) Interval {
	n := Clamped(Difference(a.Exp, exp))
	return Interval{ShiftDown(a.Lo, n), shiftUp(a.Hi, n), exp}
}

// Fixed widens a to multiples of 2^-fraction.
func (a Interval) Fixed(fraction int) Interval { return a.at(big.NewInt(int64(-fraction))) }

func (a Interval) trim(prec int) Interval {
	if extra := a.Bits() - prec; extra > 0 {
		return a.at(plus(a.Exp, extra))
	}
	return a
}

func (a Interval) scaled(n *big.Int) Interval { return Interval{a.Lo, a.Hi, Sum(a.Exp, n)} }

// Ldexp is a*2^n.
func (a Interval) Ldexp(n int) Interval { return a.scaled(big.NewInt(int64(n))) }

func (a Interval) Neg() Interval { return Interval{negated(a.Hi), negated(a.Lo), a.Exp} }

// Abs keeps a lower end below zero if the number may be zero, since ends are open.
func (a Interval) Abs() Interval {
	switch sign := a.Sign(); {
	case sign < 0:
		return a.Neg()
	case sign == 0 && a.Lo.CmpAbs(a.Hi) > 0:
		return a.Neg()
	}
	return a
}

func (a Interval) Add(b Interval, prec int) Interval {
	switch {
	case a.isZero():
		return b
	case b.isZero():
		return a
	}
	top := plus(a.Exp, a.Bits())
	if other := plus(b.Exp, b.Bits()); other.Cmp(top) > 0 {
		top = other
	}
	exp := plus(top, -prec)
	a, b = a.at(exp), b.at(exp)
	return Interval{Sum(a.Lo, b.Lo), Sum(a.Hi, b.Hi), exp}
}

func (a Interval) Mul(b Interval, prec int) Interval {
	lo, hi := product(a.Lo, b.Lo), product(a.Hi, b.Hi)
	if a.Lo.Sign() < 0 || b.Lo.Sign() < 0 {
		for _, p := range []*big.Int{lo, hi, product(a.Lo, b.Hi), product(a.Hi, b.Lo)} {
			if p.Cmp(lo) < 0 {
				lo = p
			}
			if p.Cmp(hi) > 0 {
				hi = p
			}
		}
	}
	return Interval{lo, hi, Sum(a.Exp, b.Exp)}.trim(prec)
}

// hull holds a, b and all between. It has the coarser unit of the two, or that of the one which is no point.
func (a Interval) hull(b Interval) Interval {
	if a.IsPoint() || !b.IsPoint() && a.Exp.Cmp(b.Exp) < 0 {
		a, b = b, a
	}
	a, b = a.opened(), b.at(a.Exp).opened()
	if b.Lo.Cmp(a.Lo) < 0 {
		a.Lo = b.Lo
	}
	if b.Hi.Cmp(a.Hi) > 0 {
		a.Hi = b.Hi
	}
	return a
}

// opened widens a point, which could not be the end of a longer interval.
func (a Interval) opened() Interval {
	if a.IsPoint() {
		return Interval{plus(a.Lo, -1), plus(a.Hi, 1), a.Exp}
	}
	return a
}

// ExcludesZero reports whether both ends are on one side of zero.
func (a Interval) ExcludesZero() bool { return a.Lo.Sign()*a.Hi.Sign() > 0 }

// Div needs both ends of b on one side of zero.
func (a Interval) Div(b Interval, prec int) Interval {
	if b.Sign() < 0 {
		a, b = a.Neg(), b.Neg()
	}
	forLo, forHi := b.Hi, b.Lo
	if a.Lo.Sign() < 0 {
		forLo = b.Lo
	}
	if a.Hi.Sign() < 0 {
		forHi = b.Hi
	}
	shift := max(prec+b.Bits()-a.Bits(), 0)
	lo, _ := quotients(ShiftDown(a.Lo, shift), forLo)
	_, hi := quotients(ShiftDown(a.Hi, shift), forHi)
	return Interval{lo, hi, plus(Difference(a.Exp, b.Exp), -shift)}
}

// Root is the kth root of a positive number.
func (a Interval) Root(k, prec int) Interval {
	degree := big.NewInt(int64(k))
	exp, _ := quotients(plus(a.Exp, a.Bits()-k*prec), degree)
	a = a.at(product(exp, degree))
	lo, whole := wholeRoot(a.Lo, k)
	hi := lo
	if !a.IsPoint() {
		hi, whole = wholeRoot(a.Hi, k)
	}
	if !whole {
		hi = plus(hi, 1)
	}
	return Interval{lo, hi, exp}
}

// floor returns the floor, if that is the same throughout.
func (a Interval) floor() (*big.Int, bool) {
	if a.Top() > maxMagnitude {
		return nil, false
	}
	a = a.Fixed(0)
	return a.Lo, Difference(a.Hi, a.Lo).Cmp(BigOne) <= 0
}

// Nearest is a whole number close to the lower end.
func (a Interval) Nearest() *big.Int { return ShiftDown(plus(a.Fixed(1).Lo, 1), -1) }

// Ratio is a*2^exp as a float64, for an a of any length.
func Ratio(a *big.Int, exp int) float64 {
	extra := max(a.BitLen()-128, 0)
	f, _ := ShiftDown(a, -extra).Float64()
	return math.Ldexp(f, exp+extra)
}

package precise

import "math/big"

// ErfSlope is 2/sqrt(pi), the slope of erf at zero.
var ErfSlope = constant{compute: func(prec int) Interval {
	return Int(2).Div(HalfPi.To(prec), prec).Root(2, prec)
}}

// Erfc encloses erfc(a), for a positive a. It works at the two ends, since the
// sum for a moderate argument cancels, and would magnify a's width.
func (a Interval) Erfc(prec int) (Interval, bool) {
	if !a.ExcludesZero() {
		return Interval{}, false
	}
	high, ok := erfcOfPoint(Interval{a.Lo, a.Lo, a.Exp}, prec)
	if !ok || a.IsPoint() {
		return high, ok
	}
	low, ok := erfcOfPoint(Interval{a.Hi, a.Hi, a.Exp}, prec)
	if !ok {
		return Interval{}, false
	}
	return low.hull(high), true
}

// ErfcBound is an interval from zero that holds erfc(a), if a is so large that
// this is below 2^-prec. It costs next to nothing.
func (a Interval) ErfcBound(prec int) (Interval, bool) {
	beyond := a.Sign() > 0 && a.Mul(a, prec).Add(Int(-prec), prec).Sign() > 0 // and erfc(a) < exp(-a^2)
	return Interval{bigZero, BigOne, big.NewInt(int64(-prec))}, beyond
}

func erfcOfPoint(x Interval, prec int) (Interval, bool) {
	square := x.Mul(x, 2*x.Bits())
	// exp(-x^2) is about 2^-lost: the first sum cancels that much, and the second gets no closer.
	lost := min(Ratio(square.Lo, Clamped(square.Exp))*1.4427, 1<<30)
	prec += 16
	asymptotic := int(lost) > prec+8
	if !asymptotic {
		prec += int(lost)
	}
	bell, ok := square.Neg().Exponential(false, prec)
	if !ok {
		return Interval{}, false
	}
	bell = bell.Mul(ErfSlope.To(prec), prec)
	if asymptotic {
		return bell.Mul(erfcTail(square, prec), prec).Div(x.Ldexp(1), prec), true
	}
	return Int(1).Add(bell.Mul(x, prec).Mul(erfSum(square, prec), prec).Neg(), prec), true
}

// erfSum encloses the sum of (2s)^k / (1*3*...*(2k+1)), for a positive s that is a point.
func erfSum(s Interval, prec int) Interval {
	prec += 16
	twice := s.Ldexp(1).Fixed(prec)
	term, total := ShiftDown(BigOne, prec), ShiftDown(BigOne, prec)
	var wide, word, rest big.Int
	k := int64(0)
	for term.Sign() > 0 {
		k++
		wide.Rsh(wide.Mul(term, twice.Lo), uint(prec))
		term.QuoRem(&wide, word.SetInt64(2*k+1), &rest)
		total.Add(total, term)
	}
	// Every rounding is down and loses under 2 units, and later terms, even those
	// left out, multiply a lost unit by no more than the whole sum.
	slack := product(plus(ShiftDown(total, -prec), 1), big.NewInt(8*k+8))
	return Interval{plus(total, -1), Sum(total, slack), twice.Exp}
}

// erfcTail encloses 1 - 1/(2s) + 1*3/(2s)^2 - ..., whose terms must fall below
// 2^-prec before they grow. A partial sum is off by less than the next term.
func erfcTail(s Interval, prec int) Interval {
	ratio := Int(-1).Div(s.Ldexp(1), prec)
	term, total := Int(1), Int(0)
	for k := 1; term.Top() > -prec; k++ {
		total = total.Add(term, prec)
		term = term.Mul(ratio, prec).Mul(Int(2*k-1), prec)
	}
	return total.Add(plusOrMinusOne.Ldexp(-prec), prec)
}

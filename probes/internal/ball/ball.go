// Package ball is the arithmetic of the reference's fast path: double-double
// numbers with a wide exponent, each with a bound on its error.
package ball

import (
	"math"
	"math/big"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

// Ball is the fast path's estimate: a number within Err*2^Exp of (Hi+Lo)*2^Exp.
//
// Hi is a zero, an infinity or NaN, and then the number itself, or else from 1 to
// 2 in magnitude. Lo and Err are zero or at least MinPart, so nothing here
// underflows. Err is at most MaxErr, so the sign is certain, or else the
// estimate has failed. Arithmetic passes a failure on.
type Ball struct {
	Hi, Lo, Err float64
	Place
}

// Place is apart from Ball because Go keeps at most four fields in registers.
type Place struct {
	Exp int32
	// Side is the sign of the number less Hi*2^Exp, if Lo is too small to hold it.
	Side int8
	// Reach is 1 if all that is known is the sign and that the magnitude is above
	// 2^Exp, and -1 if it is below that.
	Reach int8
}

const (
	MinPart = 0x1p-300
	MaxErr  = 0x1p-24
	maxExp  = 1 << 24
	// maxShift is the gap in exponents beyond which a term only adds to the error.
	maxShift = 200
)

var (
	Failed = Ball{Hi: 1, Err: 1}
	One    = Ball{Hi: 1}
)

func (a Ball) Failed() bool  { return a.Err > MaxErr }
func (a Ball) Special() bool { return precise.IsSpecial(a.Hi) }
func (a Ball) exact() bool   { return a.Err == 0 && a.Reach == 0 }

// plain reports whether the number is Hi*2^Exp.
func (a Ball) plain() bool { return a.exact() && a.Lo == 0 }

// Unscaled is the midpoint and the radius, for an exponent within about 700 of zero.
func (a Ball) Unscaled() (Pair, float64) {
	f := number.Pow2(int(a.Exp))
	return Pair{a.Hi, a.Lo}.times(f), a.Err * f
}

func SignOf(f float64) int8 { return 1 - 2*int8(math.Float64bits(f)>>63) }

func FromFloat(f float64) Ball {
	const exponentField, unitExponent = 0x7ff << 52, 1023 << 52
	bits, bias := math.Float64bits(f), int32(1023)
	if precise.IsSpecial(f) {
		return Ball{Hi: f}
	}
	if bits&exponentField == 0 {
		// Through an integer, since arithmetic on subnormals is slow on some processors.
		bits, bias = math.Float64bits(math.Copysign(float64(bits<<1>>1), f)), bias+1074
	}
	return Ball{Hi: math.Float64frombits(bits&^exponentField | unitExponent), Place: Place{Exp: int32(bits>>52&0x7ff) - bias}}
}

func FromInt(n int64) Ball {
	const low = 1<<32 - 1
	if n > -1<<53 && n < 1<<53 {
		return FromFloat(float64(n))
	}
	return New(OrderedSum(float64(n&^low), float64(n&low)), 0, 0)
}

func FromRat(r *big.Rat) Ball {
	if r.Sign() == 0 {
		return Ball{}
	}
	span := precise.RatInterval(r, tablePrecision)
	exp := span.Top()
	p, err := lowerEnd(span.Ldexp(-exp)), 0.0
	if !span.IsPoint() || span.Bits()-int(span.Lo.TrailingZeroBits()) > 100 {
		err = 0x1p-104
	}
	return New(p, err, int32(exp))
}

func FromBits(t number.Type, bits uint64) Ball {
	if t.IsFloat() {
		return FromFloat(t.Float64(bits))
	}
	return FromInt(t.Int(bits))
}

// New holds what is within err*2^exp of p*2^exp. It widens err enough for the
// roundings in computing it, and for products of errors that callers leave out.
func New(p Pair, err float64, exp int32) Ball {
	if p.Hi == 0 {
		if err != 0 {
			return Failed
		}
		return Ball{}
	}
	binade := int(math.Float64bits(p.Hi)>>52&0x7ff) - 1023
	f := number.Pow2(-binade)
	b := Ball{p.Hi * f, p.Lo * f, err * f * (1 + 0x1p-20), Place{Exp: exp + int32(binade)}}
	if b.Lo != 0 && math.Abs(b.Lo) < MinPart {
		b.Lo, b.Err = 0, b.Err+MinPart
	}
	if b.Err != 0 && b.Err < MinPart {
		b.Err = MinPart
	}
	if b.Exp > maxExp || b.Exp < -maxExp {
		return Failed
	}
	return b
}

// Far is a number of which only a bound is known. The bound is 2^exp, less
// a margin for the significands that the caller left out.
func Far(sign float64, exp int32, reach int8) Ball {
	if exp > maxExp || exp < -maxExp {
		return Failed
	}
	return Ball{Hi: math.Copysign(1, sign), Place: Place{Exp: exp - 2*int32(reach), Reach: reach}}
}

func (a Ball) Neg() Ball { return Ball{-a.Hi, -a.Lo, a.Err, Place{a.Exp, -a.Side, a.Reach}} }

// Ldexp is a*2^n, for a small n.
func (a Ball) Ldexp(n int32) Ball {
	if !a.Special() {
		a.Exp += n
	}
	return a
}

// WithSign is a, negated if sign is negative. It does not branch, since signs are random.
func (a Ball) WithSign(sign float64) Ball {
	unit := math.Copysign(1, sign)
	return Ball{a.Hi * unit, a.Lo * unit, a.Err, Place{a.Exp, a.Side * SignOf(sign), a.Reach}}
}

// Abs does not branch either.
func (a Ball) Abs() Ball {
	sign := math.Copysign(1, a.Hi)
	return Ball{math.Abs(a.Hi), a.Lo * sign, a.Err, Place{a.Exp, a.Side * SignOf(a.Hi), a.Reach}}
}

func (a Ball) Add(b Ball) Ball {
	if a.Failed() || b.Failed() {
		return Failed
	}
	if a.Special() || b.Special() {
		switch {
		case a.Hi == 0 && !b.Special():
			return b
		case b.Hi == 0 && !a.Special():
			return a
		}
		return Ball{Hi: a.Hi + b.Hi}
	}
	if a.Exp < b.Exp {
		a, b = b, a
	}
	shift := int(a.Exp - b.Exp)
	switch {
	case shift > maxShift && a.Reach == 0 && b.Reach <= 0:
		a.Side = 0
		if a.plain() {
			a.Side = SignOf(b.Hi)
		}
		a.Err = a.Err*(1+0x1p-20) + 4*number.Pow2(-maxShift)
		return a
	case shift > maxShift && a.Reach > 0 && b.Reach <= 0, a.Reach == b.Reach && a.Reach != 0 && a.Hi == b.Hi:
		return Far(a.Hi, a.Exp, a.Reach)
	case a.Reach != 0 || b.Reach != 0:
		return Failed
	}
	f := number.Pow2(-shift)
	high, err := TwoSum(a.Hi, float64(b.Hi*f)), a.Err+b.Err*f
	if a.Lo == 0 && b.Lo == 0 {
		return New(high, err, a.Exp)
	}
	low := TwoSum(a.Lo, float64(b.Lo*f))
	middle := TwoSum(high.Lo, low.Hi)
	return New(TwoSum(high.Hi, middle.Hi), err+math.Abs(middle.Lo)+math.Abs(low.Lo), a.Exp)
}

func (a Ball) Mul(b Ball) Ball {
	switch {
	case a.Failed() || b.Failed():
		return Failed
	case a.Special() || b.Special():
		return Ball{Hi: a.Hi * b.Hi}
	case a.Reach*b.Reach < 0:
		return Failed
	case a.Reach != 0 || b.Reach != 0:
		return Far(a.Hi*b.Hi, a.Exp+b.Exp, a.Reach|b.Reach)
	}
	err := math.Abs(a.Hi)*b.Err + math.Abs(b.Hi)*a.Err
	if a.Lo == 0 && b.Lo == 0 {
		return New(TwoProduct(a.Hi, b.Hi), err, a.Exp+b.Exp)
	}
	return New(Pair{a.Hi, a.Lo}.Mul(Pair{b.Hi, b.Lo}), err+0x1p-100, a.Exp+b.Exp)
}

func (a Ball) Div(b Ball) Ball {
	switch {
	case a.Failed() || b.Failed():
		return Failed
	case a.Special() || b.Special():
		return Ball{Hi: a.Hi / b.Hi}
	case a.Reach*b.Reach > 0:
		return Failed
	case a.Reach != 0 || b.Reach != 0:
		return Far(a.Hi*b.Hi, a.Exp-b.Exp, a.Reach|-b.Reach)
	}
	q := a.Hi / b.Hi
	rest, err := math.FMA(-q, b.Hi, a.Hi), a.Err+math.Abs(q)*b.Err
	if a.Lo != 0 || b.Lo != 0 {
		// The bound below would hide that one 64-bit integer divides another.
		x, whole := a.Whole()
		if y, also := b.Whole(); whole && also && x%y == 0 {
			return FromInt(x / y)
		}
		rest, err = rest+(a.Lo-q*b.Lo), err+0x1p-98
	}
	lo := rest / b.Hi
	return New(OrderedSum(q, lo), err+math.Abs(lo)*0x1p-52, a.Exp-b.Exp)
}

// Sqrt takes a number that is not negative.
func (a Ball) Sqrt() Ball {
	switch {
	case a.Reach != 0 || a.Failed():
		return Failed
	case a.Special():
		return a
	}
	f := float64(1 + a.Exp&1)
	x := Pair{a.Hi, a.Lo}.times(f)
	s := math.Sqrt(x.Hi)
	lo := (math.FMA(-s, s, x.Hi) + x.Lo) / (2 * s)
	return New(OrderedSum(s, lo), a.Err+math.Abs(lo)*0x1p-50, a.Exp>>1)
}

// Cbrt corrects the library's root by a Newton step, whose error is below the
// square of the correction. So the bound does not rely on the library.
func (a Ball) Cbrt() Ball {
	if a.Reach != 0 {
		return Failed
	}
	rest := (a.Exp%3 + 3) % 3
	x := Pair{a.Hi, a.Lo}.times(number.Pow2(int(rest)))
	y := math.Cbrt(x.Hi)
	square := TwoProduct(y, y)
	cube := TwoProduct(square.Hi, y)
	lo, err := ((x.Hi-cube.Hi)+(x.Lo-cube.Lo-square.Lo*y))/(3*square.Hi), a.Err
	if square.Lo != 0 || cube != x {
		err += 0x1p-99 + math.Abs(lo)*(0x1p-50+2*math.Abs(lo))
	}
	return New(OrderedSum(y, lo), err, (a.Exp-rest)/3)
}

// maxFraction is the exponent from which a ball has no certain fraction.
const maxFraction = 100

func (a Ball) Floor() Ball {
	switch {
	case a.Failed():
		return Failed
	case a.Exp < -1 && a.Reach <= 0:
		return Ball{Hi: min(float64(SignOf(a.Hi)), 0)}
	case a.Reach != 0:
		return Failed
	case a.Exp >= maxFraction && !a.plain():
		a.Side, a.Err = 0, a.Err*(1+0x1p-20)+number.Pow2(-maxFraction)
		return a
	case a.Exp >= maxFraction:
		return a
	}
	x, radius := a.Unscaled()
	floor := Pair{Hi: math.Floor(x.Hi)}
	if floor.Hi == x.Hi {
		floor.Lo = math.Floor(x.Lo)
	}
	below := (x.Hi - floor.Hi) + (x.Lo - floor.Lo)
	above := (floor.Hi - x.Hi) + (floor.Lo + 1) - x.Lo
	if radius != 0 && min(below, above) <= 2*radius {
		return Failed
	}
	return New(TwoSum(floor.Hi, floor.Lo), 0, 0)
}

// Whole returns the number, if it is an integer of a magnitude below 2^63 - 2^9.
func (a Ball) Whole() (int64, bool) {
	if !a.exact() || a.Special() || a.Exp < 0 || a.Exp > 62 {
		return 0, false
	}
	x, _ := a.Unscaled()
	hi, lo := int64(x.Hi), int64(x.Lo)
	return hi + lo, float64(hi) == x.Hi && float64(lo) == x.Lo
}

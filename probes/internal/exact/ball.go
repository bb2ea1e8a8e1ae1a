package exact

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// ball is the fast path's estimate: a number within err*2^exp of (hi+lo)*2^exp.
//
// hi is a zero, an infinity or NaN, and then the number itself, or else from 1 to
// 2 in magnitude. lo and err are zero or at least minPart, so nothing here
// underflows. err is at most maxErr, so the sign is certain, or else the
// estimate has failed.
type ball struct {
	hi, lo, err float64
	place
}

// place is apart from ball because Go keeps at most four fields in registers.
type place struct {
	exp int32
	// side is the sign of the number less hi*2^exp, if lo is too small to hold it.
	side int8
	// reach is 1 if all that is known is the sign and that the magnitude is above
	// 2^exp, and -1 if it is below that.
	reach int8
}

const (
	minPart = 0x1p-300
	maxErr  = 0x1p-24
	maxExp  = 1 << 24
	// maxShift is the gap in exponents beyond which a term only adds to the error.
	maxShift = 200
)

var (
	failed = ball{hi: 1, err: 1}
	one    = ball{hi: 1}
)

func (a ball) failed() bool  { return a.err > maxErr }
func (a ball) special() bool { return isSpecial(a.hi) }
func (a ball) exact() bool   { return a.err == 0 && a.reach == 0 }

// plain reports whether the number is hi*2^exp.
func (a ball) plain() bool { return a.exact() && a.lo == 0 }

// unscaled is the midpoint and the radius, for an exponent within about 700 of zero.
func (a ball) unscaled() (pair, float64) {
	f := pow2(int(a.exp))
	return pair{a.hi, a.lo}.times(f), a.err * f
}

func signOf(f float64) int8 { return 1 - 2*int8(math.Float64bits(f)>>63) }

func floatBall(f float64) ball {
	const exponentField, unitExponent = 0x7ff << 52, 1023 << 52
	bits, bias := math.Float64bits(f), int32(1023)
	if isSpecial(f) {
		return ball{hi: f}
	}
	if bits&exponentField == 0 {
		// Through an integer, since arithmetic on subnormals is slow on some processors.
		bits, bias = math.Float64bits(math.Copysign(float64(bits<<1>>1), f)), bias+1074
	}
	return ball{hi: math.Float64frombits(bits&^exponentField | unitExponent), place: place{exp: int32(bits>>52&0x7ff) - bias}}
}

func wholeBall(n int64) ball {
	const low = 1<<32 - 1
	if n > -1<<53 && n < 1<<53 {
		return floatBall(float64(n))
	}
	return newBall(orderedSum(float64(n&^low), float64(n&low)), 0, 0)
}

func bitsBall(t number.Type, bits uint64) ball {
	if t.IsFloat() {
		return floatBall(t.Float64(bits))
	}
	return wholeBall(t.Int(bits))
}

// newBall holds what is within err*2^exp of p*2^exp. It widens err enough for the
// roundings in computing it, and for products of errors that callers leave out.
func newBall(p pair, err float64, exp int32) ball {
	if p.hi == 0 {
		if err != 0 {
			return failed
		}
		return ball{}
	}
	binade := int(math.Float64bits(p.hi)>>52&0x7ff) - 1023
	f := pow2(-binade)
	b := ball{p.hi * f, p.lo * f, err * f * (1 + 0x1p-20), place{exp: exp + int32(binade)}}
	if b.lo != 0 && math.Abs(b.lo) < minPart {
		b.lo, b.err = 0, b.err+minPart
	}
	if b.err != 0 && b.err < minPart {
		b.err = minPart
	}
	if b.exp > maxExp || b.exp < -maxExp {
		return failed
	}
	return b
}

// farBall is a number of which only a bound is known. The bound is 2^exp, less
// a margin for the significands that the caller left out.
func farBall(sign float64, exp int32, reach int8) ball {
	if exp > maxExp || exp < -maxExp {
		return failed
	}
	return ball{hi: math.Copysign(1, sign), place: place{exp: exp - 2*int32(reach), reach: reach}}
}

func (a ball) neg() ball { return ball{-a.hi, -a.lo, a.err, place{a.exp, -a.side, a.reach}} }

// abs does not branch, since signs are random.
func (a ball) abs() ball {
	sign := math.Copysign(1, a.hi)
	return ball{math.Abs(a.hi), a.lo * sign, a.err, place{a.exp, a.side * signOf(a.hi), a.reach}}
}

func (a ball) add(b ball) ball {
	if a.special() || b.special() {
		switch {
		case a.hi == 0 && !b.special():
			return b
		case b.hi == 0 && !a.special():
			return a
		}
		return ball{hi: a.hi + b.hi}
	}
	if a.exp < b.exp {
		a, b = b, a
	}
	shift := int(a.exp - b.exp)
	switch {
	case shift > maxShift && a.reach == 0 && b.reach <= 0:
		if a.side = 0; a.plain() {
			a.side = signOf(b.hi)
		}
		a.err = a.err*(1+0x1p-20) + 4*pow2(-maxShift)
		return a
	case shift > maxShift && a.reach > 0 && b.reach <= 0, a.reach == b.reach && a.reach != 0 && a.hi == b.hi:
		return farBall(a.hi, a.exp, a.reach)
	case a.reach != 0 || b.reach != 0:
		return failed
	}
	f := pow2(-shift)
	high, err := twoSum(a.hi, float64(b.hi*f)), a.err+b.err*f
	if a.lo == 0 && b.lo == 0 {
		return newBall(high, err, a.exp)
	}
	low := twoSum(a.lo, float64(b.lo*f))
	middle := twoSum(high.lo, low.hi)
	return newBall(twoSum(high.hi, middle.hi), err+math.Abs(middle.lo)+math.Abs(low.lo), a.exp)
}

func (a ball) mul(b ball) ball {
	switch {
	case a.special() || b.special():
		return ball{hi: a.hi * b.hi}
	case a.reach*b.reach < 0:
		return failed
	case a.reach != 0 || b.reach != 0:
		return farBall(a.hi*b.hi, a.exp+b.exp, a.reach|b.reach)
	}
	err := math.Abs(a.hi)*b.err + math.Abs(b.hi)*a.err
	if a.lo == 0 && b.lo == 0 {
		return newBall(twoProduct(a.hi, b.hi), err, a.exp+b.exp)
	}
	return newBall(pair{a.hi, a.lo}.mul(pair{b.hi, b.lo}), err+0x1p-100, a.exp+b.exp)
}

func (a ball) div(b ball) ball {
	switch {
	case a.special() || b.special():
		return ball{hi: a.hi / b.hi}
	case a.reach*b.reach > 0:
		return failed
	case a.reach != 0 || b.reach != 0:
		return farBall(a.hi*b.hi, a.exp-b.exp, a.reach|-b.reach)
	}
	q := a.hi / b.hi
	rest, err := math.FMA(-q, b.hi, a.hi), a.err+math.Abs(q)*b.err
	if a.lo != 0 || b.lo != 0 {
		// The bound below would hide that one 64-bit integer divides another.
		x, whole := a.whole()
		if y, also := b.whole(); whole && also && x%y == 0 {
			return wholeBall(x / y)
		}
		rest, err = rest+(a.lo-q*b.lo), err+0x1p-98
	}
	lo := rest / b.hi
	return newBall(orderedSum(q, lo), err+math.Abs(lo)*0x1p-52, a.exp-b.exp)
}

// sqrt takes a positive number.
func (a ball) sqrt() ball {
	f := float64(1 + a.exp&1)
	x := pair{a.hi, a.lo}.times(f)
	s := math.Sqrt(x.hi)
	lo := (math.FMA(-s, s, x.hi) + x.lo) / (2 * s)
	return newBall(orderedSum(s, lo), a.err+math.Abs(lo)*0x1p-50, a.exp>>1)
}

// cbrt corrects the library's root by a Newton step, whose error is below the
// square of the correction. So the bound does not rely on the library.
func (a ball) cbrt() ball {
	rest := (a.exp%3 + 3) % 3
	x := pair{a.hi, a.lo}.times(pow2(int(rest)))
	y := math.Cbrt(x.hi)
	square := twoProduct(y, y)
	cube := twoProduct(square.hi, y)
	lo, err := ((x.hi-cube.hi)+(x.lo-cube.lo-square.lo*y))/(3*square.hi), a.err
	if square.lo != 0 || cube != x {
		err += 0x1p-99 + math.Abs(lo)*(0x1p-50+2*math.Abs(lo))
	}
	return newBall(orderedSum(y, lo), err, (a.exp-rest)/3)
}

// maxFraction is the exponent from which a ball has no certain fraction.
const maxFraction = 100

func (a ball) floor() ball {
	switch {
	case a.exp < -1 && a.reach <= 0:
		return ball{hi: min(float64(signOf(a.hi)), 0)}
	case a.reach != 0:
		return failed
	case a.exp >= maxFraction && !a.plain():
		a.side, a.err = 0, a.err*(1+0x1p-20)+pow2(-maxFraction)
		return a
	case a.exp >= maxFraction:
		return a
	}
	x, radius := a.unscaled()
	floor := pair{hi: math.Floor(x.hi)}
	if floor.hi == x.hi {
		floor.lo = math.Floor(x.lo)
	}
	below := (x.hi - floor.hi) + (x.lo - floor.lo)
	above := (floor.hi - x.hi) + (floor.lo + 1) - x.lo
	if radius != 0 && min(below, above) <= 2*radius {
		return failed
	}
	return newBall(twoSum(floor.hi, floor.lo), 0, 0)
}

// whole returns the number, if it is an integer of a magnitude below 2^63 - 2^9.
func (a ball) whole() (int64, bool) {
	if !a.exact() || a.special() || a.exp < 0 || a.exp > 62 {
		return 0, false
	}
	x, _ := a.unscaled()
	hi, lo := int64(x.hi), int64(x.lo)
	return hi + lo, float64(hi) == x.hi && float64(lo) == x.lo
}

// truncate converts to an integer type, as C does. It is Undecided if the
// estimate is not good enough.
func (a ball) truncate(t number.Type) (int64, State) {
	top := int32(t.Bits() - 1)
	switch {
	case a.hi == 0:
		return 0, Decided
	case a.special(), a.reach >= 0 && (a.exp > top || a.exp == top && math.Abs(a.hi) > 1+2*maxErr):
		return 0, Outside
	}
	if n, ok := a.whole(); ok && a.exp < top {
		return n, Decided
	}
	floor := a.abs().floor()
	if floor.failed() {
		return 0, Undecided
	}
	x, _ := floor.unscaled()
	n, limit := uint64(x.hi)+uint64(int64(x.lo)), t.Sign()
	if a.hi < 0 && n <= limit {
		return int64(-n), Decided
	}
	if n >= limit {
		return 0, Outside
	}
	return int64(n), Decided
}

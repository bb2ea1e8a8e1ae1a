package fpu

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// To nearest, each operation first tries the host's arithmetic. binary64 has more
// than twice the precision of the narrower types, so rounding its sum, product,
// quotient or root a second time gives their correctly rounded result.

// Add is a + b.
func Add(t number.Type, m Mode, a, b uint64) uint64 {
	if m.direction() == Nearest {
		r := unsettled
		switch t {
		case number.F32:
			r = bits32(float(a) + float(b))
		case number.F64:
			r = bits64(double(a) + double(b))
		case number.F16, number.BF16:
			r = t.Round(t.Float64(a) + t.Float64(b))
		case number.I32, number.I64:
		}
		if settled(t, m, r) {
			return r
		}
	}
	return softFMA(t, m, a, One(t), b, 0)
}

// Sub is a - b.
func Sub(t number.Type, m Mode, a, b uint64) uint64 {
	if !t.IsNaN(b) {
		b ^= t.Sign()
	}
	return Add(t, m, a, b)
}

// Mul is a * b.
func Mul(t number.Type, m Mode, a, b uint64) uint64 {
	if m.direction() == Nearest {
		r := unsettled
		switch t {
		case number.F32:
			r = bits32(float(a) * float(b))
		case number.F64:
			r = bits64(double(a) * double(b))
		case number.F16, number.BF16:
			r = t.Round(t.Float64(a) * t.Float64(b))
		case number.I32, number.I64:
		}
		if settled(t, m, r) {
			return r
		}
	}
	// Adding a zero of the product's own sign changes nothing, in any mode.
	return softFMA(t, m, a, b, (a^b)&t.Sign(), 0)
}

// Div is a / b.
func Div(t number.Type, m Mode, a, b uint64) uint64 {
	if m.direction() == Nearest {
		if r := t.Round(t.Float64(a) / t.Float64(b)); settled(t, m, r) {
			return r
		}
	}
	return softDiv(t, m, a, b)
}

// Sqrt is the square root of a.
func Sqrt(t number.Type, m Mode, a uint64) uint64 {
	if m.direction() == Nearest {
		if r := t.Round(math.Sqrt(t.Float64(a))); settled(t, m, r) {
			return r
		}
	}
	return softSqrt(t, m, a)
}

// FMA is a*b + c, rounded once.
func FMA(t number.Type, m Mode, a, b, c uint64) uint64 {
	switch {
	case m.direction() != Nearest:
	case t == number.F64:
		if r := bits64(math.FMA(double(a), double(b), double(c))); settled(t, m, r) {
			return r
		}
	case t == number.F32:
		// The product is exact. A second rounding of the sum errs only if the first
		// lands on a tie: an inexact binary32 that ends in 28 zeros.
		sum := float64(float(a))*float64(float(b)) + float64(float(c))
		rounded := float32(sum)
		if r := bits32(rounded); (bits64(sum)<<(64-28) != 0 || float64(rounded) == sum) && settled(t, m, r) {
			return r
		}
	}
	return softFMA(t, m, a, b, c, 0)
}

// ScaledFMA is (a*b + c) × 2^n, rounded once.
func ScaledFMA(t number.Type, m Mode, a, b, c uint64, n int) uint64 {
	return softFMA(t, m, a, b, c, limitScale(n))
}

// Ldexp is a × 2^n.
func Ldexp(t number.Type, m Mode, a uint64, n int) uint64 {
	switch {
	case t.IsNaN(a):
		return nan(t, a)
	case t.IsZero(a) || t.IsInf(a):
		return a
	}
	x := unpack(t, a)
	x.exp += limitScale(n)
	return x.round(t, m)
}

// limitScale keeps exponents from wrapping, far outside every type's range.
func limitScale(n int) int { return min(max(n, -1<<14), 1<<14) }

// Saturate clamps a to [+0, 1]. NaN gives +0.
func Saturate(t number.Type, a uint64) uint64 {
	if a > t.Inf() {
		return 0
	}
	return min(a, One(t))
}

// Min is the lesser of a and b, with -0 below +0. It ignores a single NaN.
func Min(t number.Type, a, b uint64) uint64 { return choose(t, a, b, t.Rank(a) < t.Rank(b)) }

// Max is the greater of a and b, with -0 below +0. It ignores a single NaN.
func Max(t number.Type, a, b uint64) uint64 { return choose(t, a, b, t.Rank(a) > t.Rank(b)) }

func choose(t number.Type, a, b uint64, first bool) uint64 {
	switch {
	case t.IsNaN(a) && t.IsNaN(b):
		return nan(t, a)
	case t.IsNaN(b) || first && !t.IsNaN(a):
		return a
	}
	return b
}

func float(a uint64) float32  { return math.Float32frombits(uint32(a)) }
func double(a uint64) float64 { return math.Float64frombits(a) }
func bits32(f float32) uint64 { return uint64(math.Float32bits(f)) }
func bits64(f float64) uint64 { return math.Float64bits(f) }

// limits holds patterns that settled would otherwise work out on every call.
var limits = func() (table [number.BF16 + 1]struct{ magnitude, infinity, minNormal uint64 }) {
	for _, t := range []number.Type{number.F16, number.F32, number.F64, number.BF16} {
		table[t].magnitude, table[t].infinity, table[t].minNormal = t.Sign()-1, t.Inf(), t.MinNormal()
	}
	return table
}()

// unsettled is a NaN in every type.
const unsettled uint64 = math.MaxUint64

// settled reports whether the host's result r stands. A NaN does not, as its
// bits vary with the host, and nor does a result that FlushTiny might change.
func settled(t number.Type, m Mode, r uint64) bool {
	l := &limits[t]
	r &= l.magnitude
	return r <= l.infinity && (m == Nearest || r-1 >= l.minNormal)
}

package fpu

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Convert rounds a, a float of type from, to the float type to. A NaN keeps its
// sign and as much of its payload as fits.
func Convert(to, from number.Type, m Mode, a uint64) uint64 {
	sign := signBit(to, isNegative(from, a))
	switch {
	case from.IsNaN(a):
		payload := a << (65 - from.Precision()) >> (65 - to.Precision())
		return sign | to.NaN() | payload
	case from.IsInf(a):
		return sign | to.Inf()
	case from.IsZero(a):
		return sign
	case m == Nearest:
		return to.Round(from.Float64(a))
	}
	return unpack(from, a).round(to, m)
}

// FromInteger rounds a 64-bit integer to t.
func FromInteger(t number.Type, m Mode, n uint64, signed bool) uint64 {
	switch {
	case n == 0:
		return 0
	case signed && int64(n) < 0:
		return finite{negative: true, sig: -n}.round(t, m)
	}
	return finite{sig: n}.round(t, m)
}

// RoundToIntegral rounds a to a whole number of the same type and sign.
func RoundToIntegral(t number.Type, m Mode, a uint64) uint64 {
	if t.IsNaN(a) {
		return nan(t, a)
	}
	return t.Round(integral(m, t.Float64(a)))
}

// ToInteger rounds a to an integer of the given width, clamps it to that integer's
// range, and extends it to 64 bits. NaN gives 0.
func ToInteger(t number.Type, m Mode, a uint64, width int, signed bool) uint64 {
	least, most := int64(0), uint64(math.MaxUint64)>>(64-width)
	if signed {
		least, most = -1<<(width-1), most>>1
	}
	switch f := integral(m, t.Float64(a)); {
	case math.IsNaN(f):
		return 0
	case f >= float64(most):
		return most
	case f <= float64(least):
		return uint64(least)
	case signed:
		return uint64(int64(f))
	default:
		return uint64(f)
	}
}

var toWhole = [...]func(float64) float64{Nearest: math.RoundToEven, Zero: math.Trunc, Down: math.Floor, Up: math.Ceil}

func integral(m Mode, f float64) float64 { return toWhole[m.direction()](f) }

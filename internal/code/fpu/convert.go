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

// FromInt rounds a signed integer to t.
func FromInt(t number.Type, m Mode, n int64) uint64 {
	if n < 0 {
		return finite{negative: true, sig: -uint64(n)}.round(t, m)
	}
	return FromUint(t, m, uint64(n))
}

// FromUint rounds an unsigned integer to t.
func FromUint(t number.Type, m Mode, n uint64) uint64 {
	if n == 0 {
		return 0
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

// ToInt rounds a to a signed integer of the given width, and clamps it to that
// integer's range. NaN gives 0.
func ToInt(t number.Type, m Mode, a uint64, width int) int64 {
	f, limit := integral(m, t.Float64(a)), uint64(1)<<(width-1)
	switch {
	case math.IsNaN(f):
		return 0
	case f >= float64(limit):
		return int64(limit - 1)
	case f <= -float64(limit):
		return int64(-limit)
	}
	return int64(f)
}

// ToUint is ToInt for an unsigned integer.
func ToUint(t number.Type, m Mode, a uint64, width int) uint64 {
	f := integral(m, t.Float64(a))
	switch {
	case math.IsNaN(f) || f <= 0:
		return 0
	case f >= 2*float64(uint64(1)<<(width-1)):
		return math.MaxUint64 >> (64 - width)
	}
	return uint64(f)
}

var toWhole = [...]func(float64) float64{Nearest: math.RoundToEven, Zero: math.Trunc, Down: math.Floor, Up: math.Ceil}

func integral(m Mode, f float64) float64 { return toWhole[m.direction()](f) }

package fpu

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// To nearest, each operation first tries the host's binary64. For the narrower
// types that has more than twice the precision, so rounding its sum, product,
// quotient or root a second time gives the correctly rounded result.

// Add is a + b.
func Add(t number.Type, m Mode, a, b uint64) uint64 {
	if m.direction() == Nearest {
		if r, ok := settle(t, m, value(t, a)+value(t, b)); ok {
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
		if r, ok := settle(t, m, value(t, a)*value(t, b)); ok {
			return r
		}
	}
	return softMul(t, m, a, b)
}

// Div is a / b.
func Div(t number.Type, m Mode, a, b uint64) uint64 {
	if m.direction() == Nearest {
		if r, ok := settle(t, m, value(t, a)/value(t, b)); ok {
			return r
		}
	}
	return softDiv(t, m, a, b)
}

// Sqrt is the square root of a.
func Sqrt(t number.Type, m Mode, a uint64) uint64 {
	if m.direction() == Nearest {
		if r, ok := settle(t, m, math.Sqrt(value(t, a))); ok {
			return r
		}
	}
	return softSqrt(t, m, a)
}

// FMA is a*b + c, rounded once.
func FMA(t number.Type, m Mode, a, b, c uint64) uint64 {
	if m.direction() == Nearest {
		sum := math.FMA(value(t, a), value(t, b), value(t, c))
		// A second rounding errs only if the first lands on a tie of the narrower
		// type, and every such tie ends in 28 zeros.
		if t == number.F64 || math.Float64bits(sum)<<(64-28) != 0 || isExact(t, sum) {
			if r, ok := settle(t, m, sum); ok {
				return r
			}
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

// value is number.Type.Float64, with the commonest type inlined.
func value(t number.Type, a uint64) float64 {
	if t == number.F64 {
		return math.Float64frombits(a)
	}
	return t.Float64(a)
}

func isExact(t number.Type, f float64) bool { return t.Float64(t.Round(f)) == f }

// settle rounds the host's result to t. It declines NaN, whose bits vary with
// the host, and results that FlushTiny might change.
func settle(t number.Type, m Mode, f float64) (uint64, bool) {
	r := math.Float64bits(f)
	if t != number.F64 {
		r = t.Round(f)
	}
	return r, !math.IsNaN(f) && (m == Nearest || t.Abs(r) > t.MinNormal() || t.IsZero(r))
}

package ball

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Round rounds a to a whole number as round does, which may change its value
// only at the multiples of one half.
func (a Ball) Round(round func(float64) float64) Ball {
	switch {
	case a.Tiny(-2):
		return FromFloat(round(a.Hi / 8))
	case a.plain() && a.Exp < 52:
		return FromFloat(round(a.Hi * number.Pow2(int(a.Exp))))
	case a.plain() || a.Exp >= maxFraction:
		return a.Floor() // a itself, or as near to it as any rounding is
	case a.Exp >= 50:
		return Failed
	}
	halves := a.Ldexp(1).Floor()
	if halves.Failed() {
		return Failed
	}
	below, _ := halves.Unscaled()
	return FromFloat(round(below.Hi/2 + 0.25))
}

// Remainder is C's fmod: a less a whole multiple of b, with the sign of a.
func (a Ball) Remainder(b Ball) Ball {
	const widestGap = 1 << 12 // in exponents
	switch {
	case math.IsInf(b.Hi, 0) && !a.Special():
		return a
	case a.Special() || b.Special():
		return Ball{Hi: math.Mod(a.Hi, b.Hi)}
	case !a.plain() || !b.plain() || a.Exp-b.Exp > widestGap:
		x, y := a.Abs(), b.Abs()
		return x.Add(x.Div(y).Floor().Mul(y).Neg()).WithSign(a.Hi)
	case a.Exp < b.Exp:
		return a
	}
	significand := func(f float64) uint64 { return uint64(int64(math.Abs(f) * 0x1p52)) }
	divisor := significand(b.Hi)
	rest := significand(a.Hi) % divisor
	for gap := a.Exp - b.Exp; gap > 0; gap -= 63 {
		high, low := bits.Mul64(rest, 1<<min(gap, 63))
		_, rest = bits.Div64(high, low, divisor)
	}
	return New(Pair{Hi: float64(int64(rest))}, 0, b.Exp-52).WithSign(a.Hi)
}

// Greater is C's fmax. It fails for zeros of opposite signs, of which C allows either.
func (a Ball) Greater(b Ball) Ball {
	switch gap := a.Add(b.Neg()); {
	case math.IsNaN(a.Hi):
		return b
	case gap.Failed() || a.Hi == 0 && b.Hi == 0 && SignOf(a.Hi) != SignOf(b.Hi):
		return Failed
	case gap.Hi < 0:
		return b
	}
	return a
}

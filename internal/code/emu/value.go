package emu

import "math"

// Value estimates the true value of an approximate instruction.
//
// For a binary16 or binary32 result, Value{Near: f} with f good to a few binary64
// ULP is enough, provided that f is exact where the true value is a float of that
// type. For a binary64 result, Near must be correctly rounded and Rest set.
type Value struct {
	Near float64
	// Rest has the sign of the true value less Near, and is 0 if Near is exact.
	Rest float64
}

func (v Value) special() bool {
	return math.Float64bits(math.Abs(v.Near))-1 >= math.Float64bits(math.MaxFloat64)
}

// Reciprocal is 1/x.
func Reciprocal(x float64) Value {
	r := 1 / x
	return Value{r, math.FMA(-r, x, 1) * math.Copysign(1, x)}
}

// Root is the square root of x.
func Root(x float64) Value {
	if x < 0x1p-500 {
		// Scaled, so that the residual does not underflow.
		r := math.Sqrt(x * 0x1p600)
		return Value{r * 0x1p-300, math.FMA(-r, r, x*0x1p600)}
	}
	r := math.Sqrt(x)
	return Value{r, math.FMA(-r, r, x)}
}

// InverseRoot is 1/sqrt(x).
func InverseRoot(x float64) Value {
	if v := (Value{Near: 1 / math.Sqrt(x)}); v.special() {
		return v
	}
	scale := 1.0
	if x < 0x1p-500 {
		x, scale = x*0x1p600, 0x1p300
	} else if x > 0x1p500 {
		x, scale = x*0x1p-600, 0x1p-300
	}
	// One step of third order, with the residual 1 - x·r² in double-double.
	r := 1 / math.Sqrt(x)
	square := float64(r * r)
	residual := math.FMA(-x, math.FMA(r, r, -square), math.FMA(-x, square, 1))
	correction := float64(r * math.FMA(0.375*residual, residual, 0.5*residual))
	near := r + correction
	return Value{near * scale, (r - near) + correction}
}

// Exp2 is 2^x, for a binary16 or binary32 result. For a finite x it is finite
// and not zero, however far outside those types' range.
func Exp2(x float64) Value {
	if !math.IsInf(x, 0) {
		x = min(max(x, -1000), 1000)
	}
	return Value{Near: math.Exp2(x)}
}

// Log2 is the binary logarithm, for a binary16 or binary32 operand.
func Log2(x float64) Value {
	if x > 0.5 && x < 2 {
		// math.Log2 cancels just above 1.
		return Value{Near: math.Log1p(x-1) * math.Log2E}
	}
	return Value{Near: math.Log2(x)}
}

// Package simd applies one operation to every lane of a register, with AVX2. An
// emulator's own lane-by-lane code is the portable path, and says what is right.
package simd

//go:generate go run -C generate . -out ../simd_amd64.s -stubs ../stubs_amd64.go -pkg simd

import (
	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
)

// Available reports whether this processor can run what is here.
func Available() bool { return hasAVX2 }

// Func sets each lane of d from that lane of up to three sources, which d may be
// among. A source holds nothing above its width.
type Func func(d, a, b, c *emu.Register)

// Then applies g to the result of f.
func (f Func) Then(g Func) Func {
	return func(d, a, b, c *emu.Register) {
		f(d, a, b, c)
		g(d, d, b, c)
	}
}

// WithSecond is f with a fixed second source.
func (f Func) WithSecond(value uint64) Func {
	b := filled(value)
	return func(d, a, _, c *emu.Register) { f(d, a, b, c) }
}

// WithFirst is f of a fixed value and the first source.
func (f Func) WithFirst(value uint64) Func {
	first := filled(value)
	return func(d, a, _, c *emu.Register) { f(d, first, a, c) }
}

func filled(value uint64) *emu.Register {
	var r emu.Register
	Fill(&r, value)
	return &r
}

type (
	words = [emu.Lanes]uint64
	// routine is a Func in assembly, with two parameters.
	routine = func(d, a, b, c *words, j, k uint64)
)

func bind(r routine, j, k uint64) Func {
	return func(d, a, b, c *emu.Register) { r((*words)(d), (*words)(a), (*words)(b), (*words)(c), j, k) }
}

// Float32 is binary32 arithmetic. Under fpu.FlushTiny it flushes operands too.
type Float32 struct {
	Mode fpu.Mode
	NaN  uint64 // stands for every NaN result
}

// control is the MXCSR for the mode. x86 finds a result tiny after rounding it to full precision, as FlushTiny does.
func (f Float32) control() uint64 {
	const noTraps, flushOperands, flushResults = 0x1f80, 1 << 6, 1 << 15
	control := noTraps | [...]uint64{fpu.Nearest: 0, fpu.Down: 1, fpu.Up: 2, fpu.Zero: 3}[f.Mode&^fpu.FlushTiny]<<13
	if f.Mode&fpu.FlushTiny != 0 {
		control |= flushOperands | flushResults
	}
	return control
}

func (f Float32) rounded(r routine) Func { return bind(r, f.NaN, f.control()) }

// Add is a + b.
func (f Float32) Add() Func { return f.rounded(add32AVX2) }

// Sub is a - b.
func (f Float32) Sub() Func { return f.rounded(sub32AVX2) }

// Mul is a * b.
func (f Float32) Mul() Func { return f.rounded(mul32AVX2) }

// Div is a / b.
func (f Float32) Div() Func { return f.rounded(div32AVX2) }

// FMA is a*b + c, rounded once.
func (f Float32) FMA() Func { return f.rounded(fma32AVX2) }

// Sqrt is the square root of a.
func (f Float32) Sqrt() Func { return f.rounded(sqrt32AVX2) }

// Integral rounds a to a whole number.
func (f Float32) Integral() Func { return f.rounded(integral32AVX2) }

// FromInt32 converts a signed integer.
func (f Float32) FromInt32() Func { return f.rounded(fromInt32AVX2) }

// ToInt32 converts to a signed integer, and clamps. NaN gives 0.
func (f Float32) ToInt32() Func { return bind(toInt32AVX2, 0, f.control()) }

// Compare is 1 where r holds between a and b, and else 0.
func (f Float32) Compare(r flow.Relations) Func { return bind(compare32AVX2, uint64(r), f.control()) }

// Saturate32 is fpu.Saturate of a binary32.
func Saturate32() Func { return bind(saturate32AVX2, 0, 0) }

// Flush32 makes a subnormal binary32 a zero.
func Flush32() Func { return bind(flush32AVX2, 0, 0) }

// Integer is arithmetic whose results are cut to the bits that are set in it.
type Integer uint64

func (mask Integer) cut(r routine) Func { return bind(r, uint64(mask), 0) }

// Add is a + b.
func (mask Integer) Add() Func { return mask.cut(addAVX2) }

// Sub is a - b.
func (mask Integer) Sub() Func { return mask.cut(subAVX2) }

// And is a & b.
func (mask Integer) And() Func { return mask.cut(andAVX2) }

// Or is a | b.
func (mask Integer) Or() Func { return mask.cut(orAVX2) }

// Xor is a ^ b.
func (mask Integer) Xor() Func { return mask.cut(xorAVX2) }

// ShiftLeft is a << b.
func (mask Integer) ShiftLeft() Func { return mask.cut(shiftLeftAVX2) }

// ShiftRight is a >> b.
func (mask Integer) ShiftRight() Func { return mask.cut(shiftRightAVX2) }

// ShiftSigned32 is int32(a) >> b.
func (mask Integer) ShiftSigned32() Func { return mask.cut(shiftSigned32AVX2) }

// MulAdd32 is a*b + c, for factors of 32 bits.
func (mask Integer) MulAdd32(signed bool) Func {
	if signed {
		return mask.cut(mulAddSigned32AVX2)
	}
	return mask.cut(mulAddUnsigned32AVX2)
}

// Compare is 1 where r holds between a^bias and b^bias, as unsigned numbers, and else 0.
func Compare(r flow.Relations, bias uint64) Func { return bind(compareAVX2, uint64(r), bias^1<<63) }

// Select is a where c equals when, and else b.
func Select(when uint64) Func { return bind(selectAVX2, when, 0) }

// Merge takes the bits of mask from a, and the rest from b.
func Merge(mask uint64) Func { return bind(mergeAVX2, mask, 0) }

// Field sets d to the width bits of a from a position up.
func Field(d, a *emu.Register, position, width uint64) {
	fieldAVX2((*words)(d), (*words)(a), nil, nil, 1<<width-1, position)
}

// SetField puts the low width bits of a into d, from a position up.
func SetField(d, a *emu.Register, position, width uint64) {
	setFieldAVX2((*words)(d), (*words)(a), (*words)(d), nil, (1<<width-1)<<position, position)
}

// Fill sets every lane of d, on any processor.
func Fill(d *emu.Register, value uint64) {
	if hasAVX2 {
		fillAVX2((*words)(d), nil, nil, nil, value, 0)
		return
	}
	for lane := range d {
		d[lane] = value
	}
}

// Progression reports whether each lane of a holds step more than the one before.
func Progression(a *emu.Register, step uint64) bool {
	return progressionAVX2((*words)(a), &[4]uint64{a[0], a[0] + step, a[0] + 2*step, a[0] + 3*step}, 4*step)
}

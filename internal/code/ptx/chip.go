package ptx

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
)

// Chip is the model of a GPU that has this special-function unit: each approximate
// instruction is the sequence that ptxas makes of it. It does not know those whose
// table is nil.
func Chip(u *sfu.Unit) emu.Model {
	return func(in emu.Instruction) emu.Estimate {
		run := expansion(u, in)
		if run == nil {
			return nil
		}
		return func(a, b uint64) emu.Set { return emu.Only(in.Type, run(a, b)) }
	}
}

func isDivision(in emu.Instruction) bool { return in.Name == "div.approx" || in.Name == "div.full" }

// isFolded reports whether ptxas does the unit's part of an instruction itself.
func isFolded(in emu.Instruction) bool { return isFoldable(in) && in.Constant[emu.Bit(isDivision(in))] }

// The binary32 constants of the sequences.
const (
	smallestNormal = 0x00800000
	twoTo126       = 0x7e800000 // the reciprocal of anything greater is subnormal
	twoTo24        = 0x4b800000
	twoTo12        = 0x45800000
	twoToMinus12   = 0x39800000
	oneHalf        = 0x3f000000
	oneQuarter     = 0x3e800000
	unity          = 0x3f800000
	minus24        = 0xc1c00000
	turnsPerRadian = sfu.TurnsPerRadian
)

// expansion computes what the SASS of one instruction does, or is nil.
func expansion(u *sfu.Unit, in emu.Instruction) func(a, b uint64) uint64 {
	if in.Type == bf16 { // no GPU's results for these are published
		return nil
	}
	name := in.Name
	if isDivision(in) {
		name = "rcp.approx"
	}
	table, mufu := special(u, name)
	if isFolded(in) {
		mufu = folded(name)
	} else if table == nil {
		return nil
	}
	unit := func(a, _ uint64) uint64 { return uint64(mufu(uint32(a))) }
	switch {
	case isDivision(in):
		return chipQuotient(in, mufu)
	case in.Type == f32 && (in.Flush || in.Name == "tanh.approx"):
		return unit
	case in.Type == f32:
		return keepingSubnormals(in, mufu)
	case in.Type == f16:
		return func(a, _ uint64) uint64 { return onHalf(mufu, a) }
	case in.Name == "rcp.approx":
		return func(a, _ uint64) uint64 { return upperReciprocal(u, a) }
	case in.Flush:
		return func(a, _ uint64) uint64 { return upperInverseRoot(u, a) }
	}
	return func(a, _ uint64) uint64 { return doubleInverseRoot(u, a) }
}

// special is the table that serves an instruction, and its binary32 form with .ftz.
func special(u *sfu.Unit, name string) (sfu.Table, func(uint32) uint32) {
	turns := func(x uint32) uint32 { return uint32(fpu.Mul(f32, fpu.Zero, uint64(x), turnsPerRadian)) }
	switch name {
	case "rcp.approx":
		return u.RCP, u.Rcp
	case "sqrt.approx":
		return u.SQRT, u.Sqrt
	case "rsqrt.approx":
		return u.RSQ, u.Rsq
	case "ex2.approx":
		return u.EX2, u.Ex2
	case "lg2.approx":
		return u.LG2, u.Lg2
	case "sin.approx":
		return u.SIN, func(x uint32) uint32 { return u.Sin(turns(x)) }
	case "cos.approx":
		return u.SIN, func(x uint32) uint32 { return u.Cos(turns(x)) }
	case "tanh.approx":
		return u.TANH, u.Tanh
	}
	return nil, nil
}

// trueValues are the functions that ptxas folds.
var trueValues = map[string]func(float64) float64{
	"rcp.approx":   func(x float64) float64 { return 1 / x },
	"sqrt.approx":  math.Sqrt,
	"rsqrt.approx": func(x float64) float64 { return 1 / math.Sqrt(x) },
	"ex2.approx":   func(x float64) float64 { return emu.Exp2(x).Near },
	"lg2.approx":   func(x float64) float64 { return emu.Log2(x).Near },
	"sin.approx":   math.Sin,
	"cos.approx":   math.Cos,
}

// folded is what ptxas puts in the unit's place for a constant: it rounds correctly, but flushes alike.
func folded(name string) func(uint32) uint32 {
	value := trueValues[name]
	return func(x uint32) uint32 { return uint32(f32.Flush(f32.Round(value(single(f32.Flush(uint64(x))))))) }
}

// onHalf is the unit's binary16 form of an instruction.
func onHalf(mufu func(uint32) uint32, a uint64) uint64 {
	if r := uint64(mufu(uint32(fpu.Convert(f32, f16, fpu.Nearest, a)))); !f32.IsNaN(r) {
		return halfOf(r)
	}
	return f16.Sign() - 1
}

// halfOf rounds toward zero, but overflows to infinity.
func halfOf(r uint64) uint64 {
	if single(r) >= 0x1p16 {
		return f16.Inf()
	}
	return fpu.Convert(f16, f32, fpu.Zero, r)
}

func times(a, b uint64) uint64 { return fpu.Mul(f32, fpu.Nearest, a, b) }

// keepingSubnormals scales a subnormal operand or result into the unit's range, and back.
func keepingSubnormals(in emu.Instruction, mufu func(uint32) uint32) func(a, _ uint64) uint64 {
	unit := func(a uint64) uint64 { return uint64(mufu(uint32(a))) }
	raising := func(back func(r uint64) uint64) func(a, _ uint64) uint64 {
		return func(a, _ uint64) uint64 {
			if f32.Abs(a) < smallestNormal {
				return back(unit(times(a, twoTo24)))
			}
			return unit(a)
		}
	}
	switch in.Name {
	case "sqrt.approx":
		return raising(func(r uint64) uint64 { return times(r, twoToMinus12) })
	case "rsqrt.approx":
		return raising(func(r uint64) uint64 { return times(r, twoTo12) })
	case "lg2.approx":
		return raising(func(r uint64) uint64 { return fpu.Add(f32, fpu.Nearest, r, minus24) })
	case "rcp.approx":
		quotient := chipQuotient(in, mufu)
		return func(a, _ uint64) uint64 { return quotient(unity, a) }
	case "ex2.approx":
		return func(a, _ uint64) uint64 {
			if single(a) < -126 {
				root := unit(times(a, oneHalf))
				return times(root, root)
			}
			return unit(a)
		}
	}
	return func(a, _ uint64) uint64 { return unit(a) } // the sine and the cosine are not scaled
}

// productMode is that of the multiplications in an instruction's sequence.
func productMode(in emu.Instruction) fpu.Mode {
	if in.Flush {
		return fpu.Nearest | fpu.FlushTiny
	}
	return fpu.Nearest
}

// scaled multiplies a division's operands alike, to keep the divisor and its reciprocal normal.
// div.approx lets the reciprocal underflow.
func scaled(in emu.Instruction, a, b uint64) (dividend, divisor uint64) {
	switch size := f32.Abs(b); {
	case size < smallestNormal && !in.Flush:
		return times(a, twoTo24), times(b, twoTo24)
	case size > twoTo126 && in.Name != "div.approx":
		return fpu.Mul(f32, productMode(in), a, oneQuarter), times(b, oneQuarter)
	}
	return a, b
}

func chipQuotient(in emu.Instruction, reciprocal func(uint32) uint32) func(a, b uint64) uint64 {
	mode := productMode(in)
	return func(a, b uint64) uint64 {
		a, b = scaled(in, a, b)
		return fpu.Mul(f32, mode, a, uint64(reciprocal(uint32(b))))
	}
}

// upperNaN is what the instructions on an upper word give for any NaN.
const upperNaN = 0x7fffffff_00000000

// onUpper runs the unit on the 20 fraction bits of a normal binary64's upper word, put into a
// binary32 with this exponent, and scales the result's first 20 by 2^n.
func onUpper(mufu func(uint32) uint32, a uint64, exponent, n int) uint64 {
	r := mufu(uint32(unity+exponent<<23) | uint32(a>>32&0xfffff)<<3)
	return fpu.Ldexp(f64, fpu.FlushTiny, math.Float64bits(single(uint64(r&^7))), n)
}

func doubleExponent(a uint64) int { return int(a>>52&0x7ff) - 1023 }

// upperReciprocal is MUFU.RCP64H.
func upperReciprocal(u *sfu.Unit, a uint64) uint64 {
	switch sign, size := a&f64.Sign(), f64.Abs(a)>>32<<32; {
	case size > f64.Inf():
		return upperNaN
	case size == f64.Inf():
		return sign
	case size < f64.MinNormal():
		return sign | f64.Inf()
	default:
		return sign | onUpper(u.Rcp, a, 0, -doubleExponent(a))
	}
}

// upperInverseRoot is MUFU.RSQ64H.
func upperInverseRoot(u *sfu.Unit, a uint64) uint64 {
	switch upper := a >> 32 << 32; {
	case f64.Abs(a) < f64.MinNormal():
		return a&f64.Sign() | f64.Inf()
	case upper > f64.Inf():
		return upperNaN
	case upper == f64.Inf():
		return 0
	}
	return onUpper(u.Rsq, a, doubleExponent(a)&1, -(doubleExponent(a) >> 1))
}

// doubleInverseRoot refines MUFU.RSQ64H with one step of third order.
func doubleInverseRoot(u *sfu.Unit, a uint64) uint64 {
	x, scale := math.Float64frombits(a), 1.0
	switch {
	case x == 0:
		return a | f64.Inf()
	case f64.IsNaN(a):
		return fpu.Add(f64, fpu.Nearest, a, a)
	case x < 0:
		return 0xfff80000_00000000
	case a == f64.Inf():
		return 0
	case a < f64.MinNormal():
		x, scale = x*0x1p54, 0x1p27
	}
	r := math.Float64frombits(upperInverseRoot(u, math.Float64bits(x)))
	residual := math.FMA(x, -float64(r*r), 1)
	return math.Float64bits(scale * math.FMA(math.FMA(residual, 0.375, 0.5), float64(r*residual), r))
}

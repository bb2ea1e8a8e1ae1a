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
	turnsPerRadian = 0x3e22f983
)

// expansion computes what the SASS of one instruction does, or is nil.
func expansion(u *sfu.Unit, in emu.Instruction) func(a, b uint64) uint64 {
	if in.Name == "div.approx" || in.Name == "div.full" {
		return chipQuotient(u, in)
	}
	table, mufu := special(u, in.Name)
	if table == nil {
		return nil
	}
	unit := func(a, _ uint64) uint64 { return uint64(mufu(uint32(a))) }
	switch {
	case in.Type == f32 && (in.Flush || in.Name == "tanh.approx"):
		return unit
	case in.Type == f32:
		return keepingSubnormals(in.Name, mufu)
	case in.Type == f16:
		return func(a, _ uint64) uint64 {
			return fpu.Convert(f16, f32, fpu.Zero, unit(fpu.Convert(f32, f16, fpu.Nearest, a), 0))
		}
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

func times(a, b uint64) uint64 { return fpu.Mul(f32, fpu.Nearest, a, b) }

// keepingSubnormals scales a subnormal operand or result into the unit's range, and back.
func keepingSubnormals(name string, mufu func(uint32) uint32) func(a, _ uint64) uint64 {
	unit := func(a uint64) uint64 { return uint64(mufu(uint32(a))) }
	raising := func(back func(r uint64) uint64) func(a, _ uint64) uint64 {
		return func(a, _ uint64) uint64 {
			if f32.Abs(a) < smallestNormal {
				return back(unit(times(a, twoTo24)))
			}
			return unit(a)
		}
	}
	switch name {
	case "sqrt.approx":
		return raising(func(r uint64) uint64 { return times(r, twoToMinus12) })
	case "rsqrt.approx":
		return raising(func(r uint64) uint64 { return times(r, twoTo12) })
	case "lg2.approx":
		return raising(func(r uint64) uint64 { return fpu.Add(f32, fpu.Nearest, r, minus24) })
	case "rcp.approx":
		return func(a, _ uint64) uint64 {
			scale := divisorScale("div.full", a)
			return times(scale, unit(times(a, scale)))
		}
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

// divisorScale is what both operands of a division are multiplied by, to keep the reciprocal normal.
func divisorScale(name string, divisor uint64) uint64 {
	switch size := f32.Abs(divisor); {
	case size < smallestNormal:
		return twoTo24
	case size > twoTo126 && name == "div.full":
		return oneQuarter
	}
	return unity
}

func chipQuotient(u *sfu.Unit, in emu.Instruction) func(a, b uint64) uint64 {
	if u.RCP == nil {
		return nil
	}
	mode := fpu.Nearest
	if in.Flush {
		mode |= fpu.FlushTiny
	}
	return func(a, b uint64) uint64 {
		if scale := divisorScale(in.Name, b); scale == oneQuarter || scale != unity && !in.Flush {
			a, b = fpu.Mul(f32, mode, a, scale), times(b, scale)
		}
		if in.Constant[1] {
			return fpu.Mul(f32, mode, a, fpu.Div(f32, fpu.FlushTiny, unity, b))
		}
		return fpu.Mul(f32, mode, a, uint64(u.Rcp(uint32(b))))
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

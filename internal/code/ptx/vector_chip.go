package ptx

import (
	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/emu/simd"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
)

// chipVector is the vector form of a binary32 instruction that Chip(u) knows, or
// nil. It is the bare sequence, after which the lanes that ptxas's scaling may
// touch are done again one by one. Its result must not be one of its sources.
func chipVector(u *sfu.Unit, in *instruction, asked emu.Instruction) simd.Func {
	run := expansion(u, asked)
	if run == nil || in.typ.Number != f32 || asked.Constant[0] {
		return nil
	}
	f := in.format(in.typ)
	if in.Name == "div" {
		reciprocal, product := unitVector(u.Rcp), in.float32().Mul()
		if asked.Constant[1] {
			reciprocal = simd.Float32{Mode: fpu.FlushTiny, NaN: in.float32().NaN}.Div().WithFirst(unity)
		}
		return func(d, a, b, c *emu.Register) {
			reciprocal(d, b, c, c)
			product(d, a, d, c)
			for lane, divisor := range b {
				if uint32(divisor)&^(1<<31)-smallestNormal > twoTo126-smallestNormal {
					d[lane] = f.output(run(f.input(a[lane]), f.input(divisor)))
				}
			}
		}
	}
	toTurns := simd.Float32{Mode: in.float32().Mode | fpu.Zero, NaN: in.float32().NaN}.Mul().WithSecond(turnsPerRadian)
	switch in.Name {
	case "sin":
		return toTurns.Then(unitVector(u.Sin))
	case "cos":
		return toTurns.Then(unitVector(u.Cos))
	}
	_, mufu := special(u, asked.Name)
	bare := unitVector(mufu)
	if in.Name == "ex2" {
		batch := u.Ex2Batch()
		bare = func(d, a, _, _ *emu.Register) { batch(d[:], a[:]) }
	}
	if in.flush || in.Name == "tanh" {
		return bare
	}
	return func(d, a, b, c *emu.Register) {
		bare(d, a, b, c)
		for lane, operand := range a {
			if operand&f.infinity == 0 || d[lane]&f.infinity == 0 {
				d[lane] = f.output(run(operand, 0))
			}
		}
	}
}

// unitVector applies one of the unit's instructions. In a sweep, neighbours often give it the same operand.
func unitVector(mufu func(uint32) uint32) simd.Func {
	return func(d, a, _, _ *emu.Register) {
		operand := uint32(a[0])
		result := mufu(operand)
		for lane := range a {
			if next := uint32(a[lane]); next != operand {
				operand, result = next, mufu(next)
			}
			d[lane] = uint64(result)
		}
	}
}

// Command generate writes package simd's assembly. It is a module of its own, so
// that flagmatrix does not depend on avo.
//
// A lane has 64 bits. An instruction on 32-bit elements also works on a lane's
// empty upper half, so its result is masked.
package main

import (
	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/build" // instructions read best unqualified
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorSize   = 32      // bytes
	registerSize = 256 * 8 // of an emu.Register

	lowHalf  = 1<<32 - 1
	sign     = 1 << 31
	infinity = 0x7f800000
	one      = 0x3f800000
)

// Predicates of VCMPPS.
const (
	unordered  = operand.U8(0x03)
	atLeast    = operand.U8(0x1d)
	notAtMost  = operand.U8(0x16)
	notAtLeast = operand.U8(0x19)
)

type (
	vector = reg.VecVirtual
	// binary is an instruction of two sources and a result. avo gives those one of two types.
	binary any
)

func main() {
	ConstraintExpr("amd64")
	arithmetic()
	conversions()
	comparisons()
	integers()
	fields()
	progression()
	Generate()
}

func begin(name, signature string) {
	TEXT(name+"AVX2", attr.NOSPLIT, signature)
	Pragma("noescape")
}

func end() {
	VZEROUPPER()
	RET()
}

func broadcast(from reg.Register) vector {
	v := YMM()
	VMOVQ(from, v.AsX())
	VPBROADCASTQ(v.AsX(), v)
	return v
}

func constant(bits uint64) vector {
	r := GP64()
	MOVQ(operand.U64(bits), r)
	return broadcast(r)
}

func parameter(name string) vector { return broadcast(Load(Param(name), GP64())) }

// apply returns a new vector that holds x op y.
func apply(op binary, x, y vector) vector {
	v := YMM()
	if variadic, ok := op.(func(...operand.Op)); ok {
		variadic(y, x, v)
	} else {
		op.(func(y, x, to operand.Op))(y, x, v)
	}
	return v
}

func compare(predicate operand.U8, x, y vector) vector {
	v := YMM()
	VCMPPS(predicate, y, x, v)
	return v
}

// eachVector runs body along the named registers. It gets the place in each.
func eachVector(names []string, body func(at []operand.Mem)) {
	offset := GP64()
	var at []operand.Mem
	for _, name := range names {
		at = append(at, operand.Mem{Base: Load(Param(name), GP64()), Index: offset, Scale: 1, Disp: registerSize})
	}
	MOVQ(operand.I32(-registerSize), offset)
	Label("loop")
	body(at)
	ADDQ(operand.U8(vectorSize), offset)
	JL(operand.LabelRef("loop"))
}

// lanewise sets d to f of the first n of a, b and c.
func lanewise(n int, f func(x []vector) vector) {
	eachVector([]string{"d", "a", "b", "c"}[:1+n], func(at []operand.Mem) {
		x := make([]vector, n)
		for i := range x {
			x[i] = YMM()
			VMOVDQU(at[1+i], x[i])
		}
		VMOVDQU(f(x), at[0])
	})
}

func routine(name string, body func()) {
	begin(name, "func(d, a, b, c *[256]uint64, j, k uint64)")
	body()
	end()
}

// floatRoutine runs body with k in MXCSR. Go does not preempt assembly, so no other code meets that mode.
func floatRoutine(name string, body func()) {
	routine(name, func() {
		saved, wanted := AllocLocal(4), AllocLocal(4)
		MOVL(Load(Param("k"), GP64()).(reg.GPVirtual).As32(), wanted)
		VSTMXCSR(saved)
		VLDMXCSR(wanted)
		body()
		VLDMXCSR(saved)
	})
}

// rounded is a routine with a binary32 result, whose every NaN becomes j.
func rounded(name string, n int, f func(x []vector) vector) {
	floatRoutine(name, func() {
		nan, mask := parameter("j"), constant(lowHalf)
		lanewise(n, func(x []vector) vector {
			v := f(x)
			VBLENDVPS(compare(unordered, v, v), nan, v, v)
			return apply(VPAND, v, mask)
		})
	})
}

func arithmetic() {
	of := func(op binary) func([]vector) vector {
		return func(x []vector) vector { return apply(op, x[0], x[1]) }
	}
	rounded("add32", 2, of(VADDPS))
	rounded("sub32", 2, of(VSUBPS))
	rounded("mul32", 2, of(VMULPS))
	rounded("div32", 2, of(VDIVPS))
	rounded("fma32", 3, func(x []vector) vector { VFMADD213PS(x[2], x[1], x[0]); return x[0] })
	rounded("sqrt32", 1, func(x []vector) vector { VSQRTPS(x[0], x[0]); return x[0] })
}

func conversions() {
	const byMXCSR = operand.U8(4)
	rounded("integral32", 1, func(x []vector) vector { VROUNDPS(byMXCSR, x[0], x[0]); return x[0] })
	rounded("fromInt32", 1, func(x []vector) vector { VCVTDQ2PS(x[0], x[0]); return x[0] })
	floatRoutine("toInt32", func() {
		top := constant(0x4f000000<<32 | 0x4f000000) // 2^31
		lanewise(1, func(x []vector) vector {
			v := YMM()
			VCVTPS2DQ(x[0], v) // the least integer for all that is out of range
			return apply(VPANDN, compare(unordered, x[0], x[0]), apply(VPXOR, v, compare(atLeast, x[0], top)))
		})
	})
	routine("saturate32", func() {
		inf, most := constant(infinity), constant(one)
		lanewise(1, func(x []vector) vector {
			return apply(VPANDN, apply(VPCMPGTQ, x[0], inf), apply(VPMINUD, x[0], most))
		})
	})
	routine("flush32", func() {
		inf, magnitude, zero := constant(infinity), constant(sign-1), constant(0)
		lanewise(1, func(x []vector) vector {
			tiny := apply(VPCMPEQQ, apply(VPAND, x[0], inf), zero)
			return apply(VPANDN, apply(VPAND, tiny, magnitude), x[0])
		})
	})
}

// holds is emu.Holds for the relations in j.
func holds(order func(a, b vector) (less, greater vector)) {
	relations, bit0, bit1 := parameter("j"), constant(1), constant(2)
	lanewise(2, func(x []vector) vector {
		less, greater := order(x[0], x[1])
		outcome := apply(VPOR, apply(VPAND, greater, bit1), apply(VPANDN, apply(VPXOR, less, greater), bit0))
		return apply(VPAND, apply(VPSRLVQ, relations, outcome), bit0)
	})
}

func comparisons() {
	floatRoutine("compare32", func() {
		holds(func(a, b vector) (vector, vector) { return compare(notAtLeast, a, b), compare(notAtMost, a, b) })
	})
	routine("compare", func() {
		bias := parameter("k")
		holds(func(a, b vector) (vector, vector) {
			a, b = apply(VPXOR, a, bias), apply(VPXOR, b, bias)
			return apply(VPCMPGTQ, b, a), apply(VPCMPGTQ, a, b)
		})
	})
	routine("select", func() {
		when := parameter("j")
		lanewise(3, func(x []vector) vector {
			VBLENDVPD(apply(VPCMPEQQ, x[2], when), x[0], x[1], x[0])
			return x[0]
		})
	})
}

// masked is a routine whose result is cut to the bits of j.
func masked(name string, n int, f func(x []vector) vector) {
	routine(name, func() {
		mask := parameter("j")
		lanewise(n, func(x []vector) vector { return apply(VPAND, f(x), mask) })
	})
}

func integers() {
	for _, row := range []struct {
		name string
		op   binary
	}{
		{"add", VPADDQ}, {"sub", VPSUBQ}, {"and", VPAND}, {"or", VPOR}, {"xor", VPXOR},
		{"shiftLeft", VPSLLVQ}, {"shiftRight", VPSRLVQ}, {"shiftSigned32", VPSRAVD},
	} {
		masked(row.name, 2, func(x []vector) vector { return apply(row.op, x[0], x[1]) })
	}
	masked("mulAddUnsigned32", 3, func(x []vector) vector { return apply(VPADDQ, apply(VPMULUDQ, x[0], x[1]), x[2]) })
	masked("mulAddSigned32", 3, func(x []vector) vector { return apply(VPADDQ, apply(VPMULDQ, x[0], x[1]), x[2]) })
}

func merge(mask, x, y vector) vector {
	return apply(VPOR, apply(VPAND, mask, x), apply(VPANDN, mask, y))
}

func fields() {
	routine("merge", func() {
		mask := parameter("j")
		lanewise(2, func(x []vector) vector { return merge(mask, x[0], x[1]) })
	})
	routine("field", func() {
		mask, position := parameter("j"), parameter("k")
		lanewise(1, func(x []vector) vector { return apply(VPAND, apply(VPSRLVQ, x[0], position), mask) })
	})
	routine("setField", func() {
		mask, position := parameter("j"), parameter("k")
		lanewise(2, func(x []vector) vector { return merge(mask, apply(VPSLLVQ, x[0], position), x[1]) })
	})
	routine("fill", func() {
		value := parameter("j")
		lanewise(0, func([]vector) vector { return value })
	})
}

func progression() {
	begin("progression", "func(a *[256]uint64, first *[4]uint64, step uint64) bool")
	step, want, differing := parameter("step"), YMM(), constant(0)
	VMOVDQU(operand.Mem{Base: Load(Param("first"), GP64())}, want)
	eachVector([]string{"a"}, func(at []operand.Mem) {
		v := YMM()
		VPXOR(at[0], want, v)
		VPOR(v, differing, differing)
		VPADDQ(step, want, want)
	})
	same := GP8()
	VPTEST(differing, differing)
	SETEQ(same)
	Store(same, ReturnIndex(0))
	end()
}

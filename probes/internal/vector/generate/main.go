// Command generate writes package vector's assembly. It is a module of its own,
// so that flagmatrix does not depend on avo. Each routine mirrors the Go loop
// that follows its call.
package main

import (
	"github.com/mmcloughlin/avo/attr"
	. "github.com/mmcloughlin/avo/build" // instructions read best unqualified
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const register = 32 // bytes

func main() {
	ConstraintExpr("amd64")
	ramp()
	within("within16AVX2", VPSUBW, VPMAXUW)
	within("within32AVX2", VPSUBD, VPMAXUD)
	polynomial()
	combine()
	screen16()
	screen32()
	stray()
	Generate()
}

func begin(name, signature, doc string) {
	TEXT(name, attr.NOSPLIT, signature)
	Pragma("noescape")
	Doc(name + " " + doc)
}

func end() {
	VZEROUPPER()
	RET()
}

func word(name string) reg.Register { return Load(Param(name), GP64()) }

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func advance(pointer reg.Register, bytes int) { ADDQ(operand.U32(bytes), pointer) }

func broadcast(from reg.Register) reg.VecVirtual {
	v := YMM()
	VMOVQ(from, v.AsX())
	VPBROADCASTQ(v.AsX(), v)
	return v
}

// floats does not use Load, whose SSE instruction is slow among AVX ones.
func floats(name string) reg.VecVirtual {
	param, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	v := YMM()
	VBROADCASTSD(param.Addr, v)
	return v
}

func constant(bits uint64) reg.VecVirtual {
	r := GP64()
	MOVQ(operand.U64(bits), r)
	return broadcast(r)
}

// loop runs body until count, a positive multiple of step, is used up.
func loop(count reg.Register, step int, body func()) {
	Label("loop")
	body()
	SUBQ(operand.U8(step), count)
	JG(operand.LabelRef("loop"))
}

func ramp() {
	begin("rampAVX2", "func(to *byte, registers int, step uint64)",
		"continues the first register's worth, adding step to each word. registers is a multiple of 4.")
	to, n, step, v := word("to"), word("registers"), broadcast(word("step")), YMM()
	VMOVDQU(at(to, 0), v)
	loop(n, 4, func() {
		for i := range 4 {
			VMOVDQU(v, at(to, i*register))
			VPADDQ(step, v, v)
		}
		advance(to, 4*register)
	})
	end()
}

func within(name string, subtract, maximum func(...operand.Op)) {
	begin(name, "func(words *byte, registers int, mask, low, span uint64) bool",
		"reports whether each word&mask - low is at most span. registers is even.")
	words, n := word("words"), word("registers")
	mask, low, span := broadcast(word("mask")), broadcast(word("low")), broadcast(word("span"))
	greatest := YMM()
	VMOVDQA(span, greatest)
	loop(n, 2, func() {
		for i := range 2 {
			v := YMM()
			VPAND(at(words, i*register), mask, v)
			subtract(low, v, v)
			maximum(v, greatest, greatest)
		}
		advance(words, 2*register)
	})
	all := GP8()
	VPXOR(span, greatest, greatest)
	VPTEST(greatest, greatest)
	SETEQ(all)
	Store(all, ReturnIndex(0))
	end()
}

func polynomial() {
	begin("polynomialAVX2", "func(values *float64, n int, c *[5]float64, t *[4]float64, step float64)",
		"starts at t, and adds step for each four values. n is a multiple of 16.")
	step, values, n, from := floats("step"), word("values"), word("n"), word("c")
	var c [5]reg.VecVirtual
	for k := range c {
		c[k] = YMM()
		VBROADCASTSD(at(from, 8*k), c[k])
	}
	// Four registers of t keep the additions from waiting for each other.
	t := [4]reg.VecVirtual{YMM(), YMM(), YMM(), YMM()}
	VMOVUPD(at(word("t"), 0), t[0])
	for i := range 3 {
		VADDPD(step, t[i], t[i+1])
	}
	VADDPD(step, step, step)
	VADDPD(step, step, step)
	loop(n, 16, func() {
		for i, t := range t {
			v := YMM()
			VMOVAPD(c[4], v)
			for k := 3; k >= 0; k-- {
				VFMADD213PD(c[k], t, v)
			}
			VMOVUPD(v, at(values, i*register))
			VADDPD(step, t, t)
		}
		advance(values, 4*register)
	})
	end()
}

func combine() {
	begin("combineAVX2", "func(values *float64, n int, a float64, as *float64, b float64, bs *float64)",
		"takes a multiple of 8.")
	a, b := floats("a"), floats("b")
	values, n, as, bs := word("values"), word("n"), word("as"), word("bs")
	loop(n, 8, func() {
		for i := range 2 {
			v := YMM()
			VMULPD(at(as, i*register), a, v)
			VFMADD231PD(at(bs, i*register), b, v)
			VMOVUPD(v, at(values, i*register))
		}
		for _, pointer := range []reg.Register{values, as, bs} {
			advance(pointer, 2*register)
		}
	})
	end()
}

func screen16() {
	begin("screen16AVX2", "func(flags *uint64, results *uint16, values *float64, n int, radius, allowance, least, top, rounder float64)",
		"takes a multiple of 8.")
	screen(2, floats("rounder"), func(from operand.Mem, to reg.VecVirtual) {
		VCVTPH2PS(from, to.AsX())
		VCVTPS2PD(to.AsX(), to)
	})
}

func screen32() {
	begin("screen32AVX2", "func(flags *uint64, results *uint32, values *float64, n int, radius, allowance, least, top float64)",
		"takes a multiple of 8.")
	screen(4, nil, func(from operand.Mem, to reg.VecVirtual) { VCVTPS2PD(from, to) })
}

// screen is window.passes for results of the given size, which widen loads. With
// a rounder, a result must also equal the rounded value.
func screen(size int, rounder reg.VecVirtual, widen func(from operand.Mem, to reg.VecVirtual)) {
	const notEqual, notAtMost = operand.U8(0x04), operand.U8(0x16) // both hold for NaN
	radius, allowance, least, top := floats("radius"), floats("allowance"), floats("least"), floats("top")
	signBit, exponentField := constant(1<<63), constant(0x7ff<<52)
	flags, results, values, n := word("flags"), word("results"), word("values"), word("n")

	four := func(half int) reg.GPVirtual {
		magnitude, sign, got := YMM(), YMM(), YMM()
		VMOVUPD(at(values, half*register), magnitude)
		VANDPD(signBit, magnitude, sign)
		VXORPD(sign, magnitude, magnitude)
		VMINPD(top, magnitude, magnitude)
		widen(at(results, half*4*size), got)
		VXORPD(sign, got, got)
		VMINPD(got, top, got) // in this order a NaN stays

		// An element is flagged by a sign bit in failed.
		low, failed, binade := YMM(), YMM(), YMM()
		VSUBPD(radius, magnitude, low)
		VORPD(low, got, failed)
		VANDPD(exponentField, low, binade)
		VMAXPD(least, binade, binade)
		if rounder != nil {
			rounded := YMM()
			VMOVAPD(magnitude, rounded)
			VFMADD231PD(rounder, binade, rounded)
			VFNMADD231PD(rounder, binade, rounded)
			VCMPPD(notEqual, got, rounded, rounded)
			VORPD(rounded, failed, failed)
		}
		distance, room, bits := got, binade, GP32()
		VSUBPD(magnitude, got, distance)
		VANDNPD(distance, signBit, distance)
		VFMSUB213PD(radius, allowance, room)
		VCMPPD(notAtMost, room, distance, distance)
		VORPD(distance, failed, failed)
		VMOVMSKPD(failed, bits)
		return bits
	}
	loop(n, 8, func() {
		low, high := four(0), four(1)
		SHLL(operand.U8(4), high)
		ORL(high, low)
		MOVB(low.As8(), at(flags, 0))
		advance(flags, 1)
		advance(results, 8*size)
		advance(values, 2*register)
	})
	end()
}

func stray() {
	begin("strayAVX2", "func(results *uint32, n int, j int32, whole, stride uint32, rest *[3]float32) float32",
		"starts at j, where the track's whole part is given. n is a multiple of 16.")
	spread := func(from reg.Register) reg.VecVirtual {
		v := YMM()
		VMOVD(from, v.AsX())
		VPBROADCASTD(v.AsX(), v)
		return v
	}
	words := func(name string) reg.VecVirtual { return spread(Load(Param(name), GP32())) }
	constant := func(bits uint32) reg.VecVirtual {
		r := GP32()
		MOVL(operand.U32(bits), r)
		return spread(r)
	}
	results, n, from := word("results"), word("n"), word("rest")
	var rest [3]reg.VecVirtual
	for k := range rest {
		rest[k] = YMM()
		VBROADCASTSS(at(from, 4*k), rest[k])
	}
	lanes, offsets := constantLanes(), YMM()
	j, whole, stride := words("j"), words("whole"), words("stride")
	VPMULLD(lanes, stride, offsets)
	VPADDD(offsets, whole, whole)
	VPSLLD(operand.U8(3), stride, stride)
	VPADDD(lanes, j, j)
	eight, magnitude, greatest := constant(8), constant(1<<31-1), YMM()
	VPXOR(greatest, greatest, greatest)
	loop(n, 16, func() {
		for i := range 2 {
			t, fraction, distance := YMM(), YMM(), YMM()
			VCVTDQ2PS(j, t)
			VMOVAPS(rest[2], fraction)
			VFMADD213PS(rest[1], t, fraction)
			VFMADD213PS(rest[0], t, fraction)
			VPSUBD(at(results, i*register), whole, distance)
			VCVTDQ2PS(distance, distance)
			VADDPS(fraction, distance, distance)
			VPAND(magnitude, distance, distance)
			VPMAXUD(distance, greatest, greatest)
			VPADDD(stride, whole, whole)
			VPADDD(eight, j, j)
		}
		advance(results, 2*register)
	})
	other, bits := XMM(), GP32()
	VEXTRACTI128(operand.U8(1), greatest, other)
	for _, order := range []operand.U8{0b01001110, 0b10110001} {
		VPMAXUD(other, greatest.AsX(), greatest.AsX())
		VPSHUFD(order, greatest.AsX(), other)
	}
	VPMAXUD(other, greatest.AsX(), greatest.AsX())
	VMOVD(greatest.AsX(), bits)
	result, err := ReturnIndex(0).Resolve()
	if err != nil {
		panic(err)
	}
	MOVL(bits, result.Addr)
	end()
}

// constantLanes holds the 32-bit numbers from 0 to 7.
func constantLanes() reg.VecVirtual {
	bytes, v := GP64(), YMM()
	MOVQ(operand.U64(0x0706050403020100), bytes)
	VMOVQ(bytes, v.AsX())
	VPMOVZXBD(v.AsX(), v)
	return v
}

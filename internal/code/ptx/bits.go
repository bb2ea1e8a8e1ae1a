package ptx

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

var logic = map[string]function{
	"and": func(a, b, _ uint64) uint64 { return a & b },
	"or":  func(a, b, _ uint64) uint64 { return a | b },
	"xor": func(a, b, _ uint64) uint64 { return a ^ b },
}

func decodeLogic(in *instruction) operation {
	return in.compute(in.takeType(syntax.Bits, syntax.Predicate), 2, logic[in.Name()])
}

// decodeNot handles not and cnot.
func decodeNot(in *instruction) operation {
	t := in.takeType(syntax.Bits, syntax.Predicate)
	if in.Name() == "cnot" {
		return in.compute(t, 1, func(a, _, _ uint64) uint64 { return bit(a == 0) })
	}
	mask := t.Mask()
	return in.compute(t, 1, func(a, _, _ uint64) uint64 { return a ^ mask })
}

// decodeLookup handles lop3, whose last operand is a truth table.
func decodeLookup(in *instruction) operation {
	t, table := in.takeType(syntax.Bits), in.operand(4)
	in.require(table.Kind == syntax.Integer)
	return in.compute(t, 3, func(a, b, c uint64) uint64 {
		var r uint64
		for row := range uint64(8) {
			// A term is inverted where the row has a 0 for it.
			r |= -(table.Value >> row & 1) & (a ^ (row>>2&1 - 1)) & (b ^ (row>>1&1 - 1)) & (c ^ (row&1 - 1))
		}
		return r & t.Mask()
	})
}

// decodeShift handles shl and shr. As in Go, a count beyond the width shifts everything out.
func decodeShift(in *instruction) operation {
	t := in.takeType(syntax.Bits, syntax.Unsigned, syntax.Signed)
	mask := t.Mask()
	f := func(a, n, _ uint64) uint64 { return a >> n }
	if in.Name() == "shl" {
		f = func(a, n, _ uint64) uint64 { return a << n & mask }
	} else if t.Class == syntax.Signed {
		f = func(a, n, _ uint64) uint64 { return uint64(int64(extend(t, a))>>n) & mask }
	}
	return apply(f, in.result(t), in.source(1, t), in.source(2, u32Type))
}

func decodeFunnelShift(in *instruction) operation {
	t, direction, mode := in.takeType(syntax.Bits), in.takeOne("l", "r"), in.takeOne("clamp", "wrap")
	in.require(t.Width == 32 && direction != "" && mode != "")
	left, wrap := direction == "l", mode == "wrap"
	return in.compute(t, 3, func(low, high, n uint64) uint64 {
		if wrap {
			n %= 32
		}
		if n = min(n, 32); left {
			n = 32 - n
		}
		return (high<<32 | low) >> n & math.MaxUint32
	})
}

// decodePermute handles the generic form of prmt.
func decodePermute(in *instruction) operation {
	t := in.takeType(syntax.Bits)
	in.require(t.Width == 32)
	return in.compute(t, 3, func(low, high, control uint64) uint64 {
		var r uint64
		for i := range 4 {
			selector := control >> (4 * i)
			b := uint8((high<<32 | low) >> (selector & 7 * 8))
			if selector&8 != 0 {
				b = uint8(int8(b) >> 7)
			}
			r |= uint64(b) << (8 * i)
		}
		return r
	})
}

// decodeCount handles popc, clz and bfind.
func decodeCount(in *instruction) operation {
	t := in.takeType(syntax.Bits, syntax.Unsigned, syntax.Signed)
	var count func(a uint64) int
	switch in.Name() {
	case "popc":
		count = bits.OnesCount64
	case "clz":
		count = func(a uint64) int { return t.Width - bits.Len64(a) }
	default:
		fromTop := in.take("shiftamt")
		count = func(a uint64) int {
			if a&orderBias(t) != 0 {
				a ^= t.Mask()
			}
			if fromTop && a != 0 {
				return t.Width - bits.Len64(a)
			}
			return bits.Len64(a) - 1
		}
	}
	return apply(func(a, _, _ uint64) uint64 { return uint64(uint32(count(a))) }, in.result(u32Type), in.source(1, t))
}

func decodeReverse(in *instruction) operation {
	t := in.takeType(syntax.Bits)
	return in.compute(t, 1, func(a, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - t.Width) })
}

func decodeExtract(in *instruction) operation {
	t := in.takeIntegerType()
	f := func(a, position, length uint64) uint64 {
		position, length = position&0xff, min(length&0xff, 64)
		switch {
		case length == 0:
			return 0
		case t.Class == syntax.Signed:
			a = uint64(int64(extend(t, a)) >> position)
		default:
			a >>= position
		}
		return extend(syntax.Type{Class: t.Class, Width: int(length)}, a) & t.Mask()
	}
	return apply(f, in.result(t), in.source(1, t), in.source(2, u32Type), in.source(3, u32Type))
}

func decodeInsert(in *instruction) operation {
	t, field := in.takeType(syntax.Bits), in.newRegister()
	describe := func(position, length, _ uint64) uint64 { return length&0xff<<8 | position&0xff }
	insert := func(a, b, field uint64) uint64 {
		position, length := field&0xff, field>>8
		return b ^ (b^a<<position)&((1<<length-1)<<position)&t.Mask()
	}
	return sequence(
		apply(describe, field, in.source(3, u32Type), in.source(4, u32Type)),
		apply(insert, in.result(t), in.source(1, t), in.source(2, t), field))
}

package ptx

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

var logic = map[string]function{
	"and": func(a, b, _ uint64) uint64 { return a & b },
	"or":  func(a, b, _ uint64) uint64 { return a | b },
	"xor": func(a, b, _ uint64) uint64 { return a ^ b },
}

func decodeLogic(d *decoder) function {
	return d.compute(d.takeType(syntax.Bits, syntax.Predicate), 2, logic[d.Name])
}

// decodeNot handles not and cnot.
func decodeNot(d *decoder) function {
	t := d.takeType(syntax.Bits, syntax.Predicate)
	if d.Name == "cnot" {
		return d.compute(t, 1, func(a, _, _ uint64) uint64 { return emu.Bit(a == 0) })
	}
	mask := t.Mask()
	return d.compute(t, 1, func(a, _, _ uint64) uint64 { return a ^ mask })
}

// decodeLookup handles lop3, whose last operand is a truth table.
func decodeLookup(d *decoder) function {
	t, table := d.takeType(syntax.Bits), d.operand(4)
	d.require(table.Kind == syntax.Integer)
	return d.compute(t, 3, func(a, b, c uint64) uint64 {
		var r uint64
		for row := range uint64(8) {
			// A term is inverted where the row has a 0 for it.
			r |= -(table.Value >> row & 1) & (a ^ (row>>2&1 - 1)) & (b ^ (row>>1&1 - 1)) & (c ^ (row&1 - 1))
		}
		return r & t.Mask()
	})
}

// decodeShift handles shl and shr. As in Go, a count beyond the width shifts everything out.
func decodeShift(d *decoder) function {
	t := d.takeType(syntax.Bits, syntax.Unsigned, syntax.Signed)
	mask := t.Mask()
	f := func(a, n, _ uint64) uint64 { return a >> n }
	if d.Name == "shl" {
		f = func(a, n, _ uint64) uint64 { return a << n & mask }
	} else if t.Class == syntax.Signed {
		f = func(a, n, _ uint64) uint64 { return uint64(int64(extend(t, a))>>n) & mask }
	}
	d.signature(t, t, u32Type)
	return f
}

func decodeFunnelShift(d *decoder) function {
	t, direction, mode := d.takeType(syntax.Bits), d.takeOne("l", "r"), d.takeOne("clamp", "wrap")
	d.require(t.Width == 32 && direction != "" && mode != "")
	left, wrap := direction == "l", mode == "wrap"
	return d.compute(t, 3, func(low, high, n uint64) uint64 {
		if wrap {
			n %= 32
		}
		n = min(n, 32)
		if left {
			n = 32 - n
		}
		return (high<<32 | low) >> n & math.MaxUint32
	})
}

// decodePermute handles the generic form of prmt.
func decodePermute(d *decoder) function {
	t := d.takeType(syntax.Bits)
	d.require(t.Width == 32)
	return d.compute(t, 3, func(low, high, control uint64) uint64 {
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
func decodeCount(d *decoder) function {
	t := d.takeType(syntax.Bits, syntax.Unsigned, syntax.Signed)
	var count func(a uint64) int
	switch d.Name {
	case "popc":
		count = bits.OnesCount64
	case "clz":
		count = func(a uint64) int { return t.Width - bits.Len64(a) }
	case "bfind":
		fromTop := d.take("shiftamt")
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
	d.signature(u32Type, t)
	return func(a, _, _ uint64) uint64 { return uint64(uint32(count(a))) }
}

func decodeReverse(d *decoder) function {
	t := d.takeType(syntax.Bits)
	return d.compute(t, 1, func(a, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - t.Width) })
}

func decodeExtract(d *decoder) function {
	t := d.takeIntegerType()
	d.signature(t, t, u32Type, u32Type)
	return func(a, position, length uint64) uint64 {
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
}

func decodeInsert(d *decoder) function {
	t := d.takeType(syntax.Bits)
	d.signature(t, t, t, u32Type, u32Type)
	d.evalLong = func(a, b, position, length uint64) (uint64, uint64) {
		position, length = position&0xff, length&0xff
		return b ^ (b^a<<position)&((1<<length-1)<<position)&t.Mask(), 0
	}
	return nil
}

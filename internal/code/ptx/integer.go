package ptx

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

func (in *instruction) takeIntegerType() syntax.Type {
	return in.takeType(syntax.Signed, syntax.Unsigned)
}

// decodeIntegerAdd handles add, sub, addc and subc.
func decodeIntegerAdd(in *instruction) operation {
	t, name := in.takeIntegerType(), in.Name()
	subtract, carryIn, carryOut := name[0] == 's', name[len(name)-1] == 'c', in.take("cc")
	if carryIn || carryOut {
		return in.carryChain(t, in.source(1, t), in.source(2, t), subtract, carryIn, carryOut)
	}
	mask, sign := t.Mask(), uint64(1)
	if subtract {
		sign = math.MaxUint64
	}
	if t == (syntax.Type{Class: syntax.Signed, Width: 32}) && in.take("sat") {
		return in.compute(t, 2, func(a, b, _ uint64) uint64 {
			return uint64(min(max(int64(extend(t, a)+sign*extend(t, b)), math.MinInt32), math.MaxInt32)) & mask
		})
	}
	return in.compute(t, 2, func(a, b, _ uint64) uint64 { return (a + sign*b) & mask })
}

// carryChain adds or subtracts with the carry flag, which after a subtraction is the borrow.
func (in *instruction) carryChain(t syntax.Type, first, second register, subtract, carryIn, carryOut bool) operation {
	dst, from, to, mask := in.result(t), in.constant(0), in.discard, t.Mask()
	if carryIn {
		from = in.carry
	}
	if carryOut {
		to = in.carry
	}
	combine := bits.Add64
	if subtract {
		combine = bits.Sub64
	}
	return func(m *machine, lanes []emu.Lane) {
		d, a, b := &m.registers[dst], &m.registers[first], &m.registers[second]
		for _, lane := range lanes {
			sum, carry := combine(a[lane], b[lane], m.registers[from][lane])
			d[lane], m.registers[to][lane] = sum&mask, carry|sum>>t.Width&1
		}
	}
}

// decodeIntegerMul handles mul, mad and madc.
func decodeIntegerMul(in *instruction) operation {
	t, half := in.takeIntegerType(), in.takeOne("lo", "hi", "wide")
	in.require(half != "" && (half != "wide" || t.Width < 64))
	result := t
	if half == "wide" {
		result.Width *= 2
	}
	mask := result.Mask()
	multiplyAdd := func(a, b, c uint64) uint64 { return (extend(t, a)*extend(t, b) + c) & mask }
	if half == "hi" {
		multiplyAdd = func(a, b, c uint64) uint64 { return (highProduct(t, a, b) + c) & mask }
	}
	a, b, zero := in.source(1, t), in.source(2, t), in.constant(0)
	if in.Name() == "mul" {
		return apply(multiplyAdd, in.result(result), a, b, zero)
	}
	c, carryIn, carryOut := in.source(3, result), in.Name() == "madc", in.take("cc")
	if !carryIn && !carryOut {
		return apply(multiplyAdd, in.result(result), a, b, c)
	}
	product := in.newRegister()
	return sequence(apply(multiplyAdd, product, a, b, zero), in.carryChain(result, product, c, false, carryIn, carryOut))
}

func highProduct(t syntax.Type, a, b uint64) uint64 {
	if t.Width < 64 {
		return extend(t, a) * extend(t, b) >> t.Width
	}
	high, _ := bits.Mul64(a, b)
	if t.Class == syntax.Signed {
		high -= a>>63*b + b>>63*a
	}
	return high
}

// decodeMul24 handles mul24 and mad24.
func decodeMul24(in *instruction) operation {
	t, half := in.takeIntegerType(), in.takeOne("lo", "hi")
	in.require(half != "" && t.Width == 32)
	narrow, shift, addend := syntax.Type{Class: t.Class, Width: 24}, 16*bit(half == "hi"), in.constant(0)
	if in.Name() == "mad24" {
		addend = in.source(3, t)
	}
	f := func(a, b, c uint64) uint64 { return (extend(narrow, a)*extend(narrow, b)>>shift + c) & t.Mask() }
	return apply(f, in.result(t), in.source(1, t), in.source(2, t), addend)
}

// decodeIntegerDiv handles div and rem, which truncate as C does.
func decodeIntegerDiv(in *instruction) operation {
	t, remainder := in.takeIntegerType(), in.Name() == "rem"
	dst, dividend, divisor, kind := in.result(t), in.source(1, t), in.source(2, t), kindOf(in.Opcode)
	// The guide leaves the result of a division by zero to the machine.
	anything := emu.Set{Type: number.I64, Low: math.MaxUint64, Near: math.MaxUint64, High: 1, Unbounded: true}
	return func(m *machine, lanes []emu.Lane) {
		for _, lane := range lanes {
			a, b := extend(t, m.registers[dividend][lane]), extend(t, m.registers[divisor][lane])
			var r uint64
			switch {
			case b == 0:
				r = m.batch.Pick(lane, emu.NewKey(kind, a, b), anything)
			case t.Class == syntax.Signed && remainder:
				r = uint64(int64(a) % int64(b))
			case t.Class == syntax.Signed:
				r = uint64(int64(a) / int64(b))
			case remainder:
				r = a % b
			default:
				r = a / b
			}
			m.registers[dst][lane] = r & t.Mask()
		}
	}
}

// decodeIntegerSign handles abs and neg.
func decodeIntegerSign(in *instruction) operation {
	t, always := in.takeType(syntax.Signed), in.Name() == "neg"
	return in.compute(t, 1, func(a, _, _ uint64) uint64 {
		if always || int64(extend(t, a)) < 0 {
			return -a & t.Mask()
		}
		return a
	})
}

// orderBias turns the order of t's values into that of unsigned ones, by exclusive or.
func orderBias(t syntax.Type) uint64 { return bit(t.Class == syntax.Signed) << (t.Width - 1) }

func decodeIntegerExtreme(in *instruction) operation {
	t := in.takeIntegerType()
	bias := orderBias(t)
	if in.Name() == "min" {
		return in.compute(t, 2, func(a, b, _ uint64) uint64 { return min(a^bias, b^bias) ^ bias })
	}
	return in.compute(t, 2, func(a, b, _ uint64) uint64 { return max(a^bias, b^bias) ^ bias })
}

func decodeAbsoluteDifference(in *instruction) operation {
	t := in.takeIntegerType()
	bias := orderBias(t)
	return in.compute(t, 3, func(a, b, c uint64) uint64 { return (c + max(a^bias, b^bias) - min(a^bias, b^bias)) & t.Mask() })
}

package ptx

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

func (d *decoder) takeIntegerType() syntax.Type {
	return d.takeType(syntax.Signed, syntax.Unsigned)
}

// decodeIntegerAdd handles add, sub, addc and subc.
func decodeIntegerAdd(d *decoder) function {
	t, subtract := d.takeIntegerType(), d.Name == "sub" || d.Name == "subc"
	d.signature(t, t, t)
	if d.takeCarry() {
		combine := bits.Add64
		if subtract {
			combine = bits.Sub64
		}
		d.evalLong = func(a, b, carry, _ uint64) (uint64, uint64) {
			sum, carry := combine(a, b, carry)
			return sum & t.Mask(), carry | sum>>t.Width&1
		}
		return nil
	}
	mask, sign := t.Mask(), uint64(1)
	if subtract {
		sign = math.MaxUint64
	}
	d.saturate = t.Number == number.I32 && d.take("sat")
	if d.saturate {
		return func(a, b, _ uint64) uint64 {
			return uint64(min(max(int64(extend(t, a)+sign*extend(t, b)), math.MinInt32), math.MaxInt32)) & mask
		}
	}
	return func(a, b, _ uint64) uint64 { return (a + sign*b) & mask }
}

// takeCarry reports whether the instruction uses the carry flag, which after a
// subtraction is the borrow. If so, the flag is its last source and second result.
func (d *decoder) takeCarry() bool {
	d.carryIn, d.carryOut = d.Name == "addc" || d.Name == "subc" || d.Name == "madc", d.take("cc")
	if d.carryIn {
		d.read(carryFlag, predicateType)
	} else if d.carryOut {
		d.read(zero, predicateType)
	}
	if d.carryOut {
		d.write(carryFlag, predicateType)
	}
	return d.carryIn || d.carryOut
}

// decodeIntegerMul handles mul, mad and madc.
func decodeIntegerMul(d *decoder) function {
	t, half := d.takeIntegerType(), d.takeOne("lo", "hi", "wide")
	d.require(half != "" && (half != "wide" || t.Width < 64))
	d.variant = half
	result := syntax.Type{Class: t.Class, Width: t.Width << emu.Bit(half == "wide")}
	mask := result.Mask()
	multiplyAdd := func(a, b, c uint64) uint64 { return (extend(t, a)*extend(t, b) + c) & mask }
	if half == "hi" {
		multiplyAdd = func(a, b, c uint64) uint64 { return (highProduct(t, a, b) + c) & mask }
	}
	d.signature(result, t, t)
	if d.Name == "mul" {
		d.read(zero, result)
		return multiplyAdd
	}
	d.read(d.operand(3), result)
	if !d.takeCarry() {
		return multiplyAdd
	}
	d.evalLong = func(a, b, c, carry uint64) (uint64, uint64) {
		sum, carry := bits.Add64(multiplyAdd(a, b, 0), c, carry)
		return sum & mask, carry | sum>>result.Width&1
	}
	return nil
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
func decodeMul24(d *decoder) function {
	t, half := d.takeIntegerType(), d.takeOne("lo", "hi")
	d.require(half != "" && t.Width == 32)
	narrow, shift, addend := syntax.Type{Class: t.Class, Width: 24}, 16*emu.Bit(half == "hi"), zero
	if d.Name == "mad24" {
		addend = d.operand(3)
	}
	d.signature(t, t, t)
	d.read(addend, t)
	return func(a, b, c uint64) uint64 { return (extend(narrow, a)*extend(narrow, b)>>shift + c) & t.Mask() }
}

// decodeIntegerDiv handles div and rem, which truncate as C does.
func decodeIntegerDiv(d *decoder) function {
	t, remainder := d.takeIntegerType(), d.Name == "rem"
	return d.compute(t, 2, func(a, b, _ uint64) uint64 {
		quotient := a / b
		if t.Class == syntax.Signed {
			quotient = uint64(int64(extend(t, a)) / int64(extend(t, b)))
		}
		if remainder {
			return (a - quotient*b) & t.Mask()
		}
		return quotient & t.Mask()
	})
}

// decodeIntegerSign handles abs and neg.
func decodeIntegerSign(d *decoder) function {
	t, always := d.takeType(syntax.Signed), d.Name == "neg"
	return d.compute(t, 1, func(a, _, _ uint64) uint64 {
		if always || int64(extend(t, a)) < 0 {
			return -a & t.Mask()
		}
		return a
	})
}

// orderBias turns the order of t's values into that of unsigned ones, by exclusive or.
func orderBias(t syntax.Type) uint64 { return emu.Bit(t.Class == syntax.Signed) << (t.Width - 1) }

func decodeIntegerExtreme(d *decoder) function {
	t := d.takeIntegerType()
	bias := orderBias(t)
	if d.Name == "min" {
		return d.compute(t, 2, func(a, b, _ uint64) uint64 { return min(a^bias, b^bias) ^ bias })
	}
	return d.compute(t, 2, func(a, b, _ uint64) uint64 { return max(a^bias, b^bias) ^ bias })
}

func decodeAbsoluteDifference(d *decoder) function {
	t := d.takeIntegerType()
	bias := orderBias(t)
	return d.compute(t, 3, func(a, b, c uint64) uint64 { return (c + max(a^bias, b^bias) - min(a^bias, b^bias)) & t.Mask() })
}

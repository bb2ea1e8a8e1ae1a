package exact

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// basic is a formula that is one basic operation on floats, as half of the
// catalogue is. The hardware and an error-free remainder settle most of its
// inputs in a third of the time that balls take.
type basic struct {
	op  op // opOperand if the formula is not basic
	typ number.Type
	// values are x, y, z and the literals, and args says which are used.
	values [6]float64
	args   [3]int
	arity  int
}

func newBasic(steps []step) basic {
	root := steps[len(steps)-1]
	b, first, second := basic{op: root.op, typ: root.typ}, steps[root.args[0]], steps[root.args[1]]
	leaves := []step{first, second}
	switch {
	case root.op == opSqrt:
		leaves = leaves[:1]
	case root.op == opAdd && first.op == opMul:
		b.op, leaves = opFMA, []step{steps[first.args[0]], steps[first.args[1]], second}
	case root.op == opDiv && second.op == opSqrt && first.op == opLiteral && literalBall(first).isOne():
		b.op, leaves = opRsqrt, []step{steps[second.args[0]]}
	case root.op != opAdd && root.op != opSub && root.op != opMul && root.op != opDiv:
		return basic{}
	}
	for i, leaf := range leaves {
		switch {
		case leaf.typ != b.typ || !b.typ.IsFloat():
			return basic{}
		case leaf.op == opOperand:
			b.args[i], b.arity = leaf.index, max(b.arity, leaf.index+1)
		case leaf.op == opLiteral:
			f, exact := leaf.node.Value.Float64()
			if !exact || b.typ.Float64(b.typ.Round(f)) != f {
				return basic{}
			}
			b.args[i], b.values[3+i] = 3+i, f
		default:
			return basic{}
		}
	}
	return b
}

// minBasic keeps remainders clear of underflow.
const minBasic = 0x1p-900

// compute returns the result rounded to float64 (for rsqrt, but next to a tie),
// and the remainder to 2^-100 of the result, or NaN if it cannot.
func (b *basic) compute(in *[3]uint64) pair {
	for i := range b.arity {
		b.values[i] = b.typ.Float64(in[i])
	}
	x, y := b.values[b.args[0]], b.values[b.args[1]]
	var r pair
	switch b.op {
	case opAdd:
		return twoSum(x, y)
	case opSub:
		return twoSum(x, -y)
	case opMul:
		return twoProduct(x, y)
	case opFMA:
		z := b.values[b.args[2]]
		p := twoProduct(x, y)
		s, result := twoSum(p.hi, z), math.FMA(x, y, z)
		return pair{result, (s.hi - result) + s.lo + p.lo}
	case opDiv:
		q := x / y
		r = pair{q, math.FMA(-q, y, x) / y}
	case opSqrt:
		s := math.Sqrt(x)
		r = pair{s, math.FMA(-s, s, x) / (2 * s)}
	default:
		s := math.Sqrt(x)
		q := 1 / s
		if isSpecial(q) {
			return pair{hi: q}
		}
		r = orderedSum(q, float64(q*(math.FMA(-q, s, 1)-math.FMA(-s, s, x)*q*q/2)))
	}
	if math.Abs(x) < minBasic {
		r.lo = math.NaN()
	}
	return r
}

// eval leaves ties, powers of two and the ends of the range to the balls.
func (b *basic) eval(in *[3]uint64) (Value, bool) {
	t, r := b.typ, b.compute(in)
	v := represented(t, t.Round(r.hi))
	if math.Abs(r.hi) < minBasic {
		return v, t != number.F64 // a narrow type gets here only with a zero
	}
	if isSpecial(r.hi) {
		return v, true
	}
	magnitude := t.Abs(v.Bits)
	if magnitude == t.Inf() {
		return v, math.Abs(r.hi) >= pow2(t.MaxExp()+1)
	}
	v.offset = ((r.hi - t.Float64(v.Bits)) + r.lo) * math.Copysign(pow2(-int(v.unit)), r.hi)
	return v, math.Abs(v.offset) < 0.5-0x1p-40 && (magnitude&(t.MinNormal()-1) != 0 || magnitude == 0)
}

// breakTie settles a nearTie in float64, since the inputs are rich in them. A
// true tie never gets here, as its ball is exact.
func (b *basic) breakTie(v Value, in *[3]uint64) (Value, bool) {
	if b.op == opOperand || b.typ != number.F64 {
		return v, false
	}
	nearest := math.Float64bits(b.compute(in).hi)
	if b.op == opRsqrt {
		nearest = nearestRsqrt(b.values[b.args[0]], v)
	}
	if nearest != v.Bits {
		v.Bits, v.offset = nearest, v.offset-math.Copysign(1, v.offset)
	}
	v.offset = min(max(v.offset, -maxOffset), maxOffset)
	return v, true
}

// nearestRsqrt rounds 1/sqrt(x), given a nearTie. It is above the tie m if
// m*m*x is below 1. Of the significands, that product is so near a high power
// of two that its low 128 bits, as a signed number, are the difference.
func nearestRsqrt(x float64, v Value) uint64 {
	lower := v.Bits
	if v.offset < 0 {
		lower--
	}
	hidden := number.F64.MinNormal()
	tie, significand := (lower&(hidden-1)|hidden)<<1|1, uint64(floatBall(x).hi*0x1p52)
	high, low := bits.Mul64(tie, tie)
	carry, _ := bits.Mul64(low, significand)
	return lower + (high*significand+carry)>>63
}

package exact

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

// basicOp is an operation that hardware does, or nearly.
type basicOp uint8

const (
	notBasic basicOp = iota
	opAdd
	opSub
	opMul
	opDiv
	opSqrt
	opFMA   // only as a sum with a product in it
	opRsqrt // only as 1 over a root
)

var basicOps = map[formula.Op]basicOp{formula.Add: opAdd, formula.Sub: opSub, formula.Mul: opMul, formula.Div: opDiv, formula.Sqrt: opSqrt}

// basic is a formula that is one basic operation on floats, as half of the
// catalogue is. The hardware and an error-free remainder settle most of its
// inputs in a third of the time that balls take.
type basic struct {
	op  basicOp
	typ number.Type
	// values are the operands and the literals, and args says which are used.
	values [len(formula.OperandNames) + formula.MaxArgs]float64
	args   [formula.MaxArgs]int
	arity  int
}

func newBasic(steps []step) basic {
	root := steps[len(steps)-1]
	b, first, second := basic{op: root.basic, typ: root.typ}, steps[root.args[0]], steps[root.args[1]]
	leaves := []step{first, second}
	switch {
	case root.basic == opSqrt:
		leaves = leaves[:1]
	case root.basic == opAdd && first.basic == opMul:
		b.op, leaves = opFMA, []step{steps[first.args[0]], steps[first.args[1]], second}
	case root.basic == opDiv && second.basic == opSqrt && first.role == literal && ball.FromRat(first.node.Value).IsOne():
		b.op, leaves = opRsqrt, []step{steps[second.args[0]]}
	case root.basic == notBasic:
		return basic{}
	}
	for i, leaf := range leaves {
		switch {
		case leaf.typ != b.typ || !b.typ.IsFloat():
			return basic{}
		case leaf.role == operand:
			b.args[i], b.arity = leaf.index, max(b.arity, leaf.index+1)
		case leaf.role == literal:
			f, exact := leaf.node.Value.Float64()
			if !exact || b.typ.Float64(b.typ.Round(f)) != f {
				return basic{}
			}
			b.args[i] = len(formula.OperandNames) + i
			b.values[b.args[i]] = f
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
func (b *basic) compute(in *formula.Operands) ball.Pair {
	for i := range b.arity {
		b.values[i] = b.typ.Float64(in[i])
	}
	x, y := b.values[b.args[0]], b.values[b.args[1]]
	var r ball.Pair
	switch b.op {
	case opAdd:
		return ball.TwoSum(x, y)
	case opSub:
		return ball.TwoSum(x, -y)
	case opMul:
		return ball.TwoProduct(x, y)
	case opFMA:
		z := b.values[b.args[2]]
		p := ball.TwoProduct(x, y)
		s, result := ball.TwoSum(p.Hi, z), math.FMA(x, y, z)
		return ball.Pair{Hi: result, Lo: (s.Hi - result) + s.Lo + p.Lo}
	case opDiv:
		q := x / y
		r = ball.Pair{Hi: q, Lo: math.FMA(-q, y, x) / y}
	case opSqrt:
		s := math.Sqrt(x)
		r = ball.Pair{Hi: s, Lo: math.FMA(-s, s, x) / (2 * s)}
	case notBasic:
		panic("exact: not a basic operation")
	case opRsqrt:
		s := math.Sqrt(x)
		q := 1 / s
		if precise.IsSpecial(q) {
			return ball.Pair{Hi: q}
		}
		r = ball.OrderedSum(q, float64(q*(math.FMA(-q, s, 1)-math.FMA(-s, s, x)*q*q/2)))
	}
	if math.Abs(x) < minBasic {
		r.Lo = math.NaN()
	}
	return r
}

// eval leaves ties, powers of two and the ends of the range to the balls.
func (b *basic) eval(in *formula.Operands) (Value, bool) {
	t, r := b.typ, b.compute(in)
	v := represented(t, t.Round(r.Hi))
	if math.Abs(r.Hi) < minBasic {
		return v, t != number.F64 // a narrow type gets here only with a zero
	}
	if precise.IsSpecial(r.Hi) {
		return v, true
	}
	magnitude := t.Abs(v.Bits)
	if magnitude == t.Inf() {
		return v, math.Abs(r.Hi) >= number.Pow2(t.MaxExp()+1)
	}
	v.offset = ((r.Hi - t.Float64(v.Bits)) + r.Lo) * math.Copysign(number.Pow2(-int(v.unit)), r.Hi)
	return v, math.Abs(v.offset) < 0.5-0x1p-40 && (magnitude&(t.MinNormal()-1) != 0 || magnitude == 0)
}

// breakTie settles a nearTie in float64, since the inputs are rich in them. A
// true tie never gets here, as its ball is exact.
func (b *basic) breakTie(v Value, in *formula.Operands) (Value, bool) {
	if b.op == notBasic || b.typ != number.F64 {
		return v, false
	}
	nearest := math.Float64bits(b.compute(in).Hi)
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
	tie, significand := (lower&(hidden-1)|hidden)<<1|1, uint64(ball.FromFloat(x).Hi*0x1p52)
	high, low := bits.Mul64(tie, tie)
	carry, _ := bits.Mul64(low, significand)
	return lower + (high*significand+carry)>>63
}

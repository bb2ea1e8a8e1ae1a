package ptx

import (
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// relation is a set of the ways in which two values can compare.
type relation uint64

const (
	equal relation = 1 << iota
	less
	greater
	unordered
)

var relations = map[string]relation{
	"eq": equal, "ne": less | greater, "lt": less, "le": less | equal, "gt": greater, "ge": greater | equal,
	"lo": less, "ls": less | equal, "hi": greater, "hs": greater | equal,
	"equ": equal | unordered, "neu": less | greater | unordered, "ltu": less | unordered, "leu": less | equal | unordered,
	"gtu": greater | unordered, "geu": greater | equal | unordered, "num": less | equal | greater, "nan": unordered,
}

// holds is 1 if r includes the outcome. Values that are unordered count as both less and greater.
func (r relation) holds(isLess, isGreater bool) uint64 {
	return uint64(r) >> (bit(isLess) | bit(isGreater)<<1) & 1
}

// takeComparison takes the relation and the type of the sources. The function
// gives 1 or 0, in each half for a pair.
func (in *instruction) takeComparison() (syntax.Type, function) {
	var r relation
	if in.require(len(in.modifiers) > 0 && relations[in.modifiers[0]] != 0) {
		r = relations[in.takeOne(in.modifiers[0])]
	}
	if !isFloat(lastType(in.Instruction)) {
		t := in.takeType(syntax.Bits, syntax.Signed, syntax.Unsigned)
		bias := orderBias(t)
		return t, func(a, b, _ uint64) uint64 { return r.holds(a^bias < b^bias, a^bias > b^bias) }
	}
	f := in.takeFormat()
	return f.typ, f.spread(func(a, b, _ uint64) uint64 {
		x, y := f.scalar.Float64(f.input(a)), f.scalar.Float64(f.input(b))
		return r.holds(!(x >= y), !(x <= y))
	})
}

// takeCombination takes the optional Boolean operator of set and setp. The
// function combines an outcome with the register, which holds the last operand.
func (in *instruction) takeCombination() (func(outcome, c uint64) uint64, register) {
	operator := logic[in.takeOne("and", "or", "xor")]
	if operator == nil {
		return func(outcome, _ uint64) uint64 { return outcome }, in.constant(0)
	}
	c, when := in.condition(in.operand(3))
	return func(outcome, c uint64) uint64 { return operator(outcome, bit(c == when), 0) }, c
}

func decodeSetPredicate(in *instruction) operation {
	t, compare := in.takeComparison()
	dst := in.operand(0)
	if dst.Kind != syntax.Pair && len(in.Operands) == 3 && t.Class != syntax.HalfPair {
		return apply(compare, in.result(predicateType), in.sources(2, t)...)
	}
	combine, c := in.takeCombination()
	first, second := dst, syntax.Operand{Kind: syntax.Name, Name: "_"}
	if dst.Kind == syntax.Pair {
		first, second = dst.Parts[0], dst.Parts[1]
	}
	// The second predicate is the opposite outcome, or that of a pair's upper half.
	other := func(outcome uint64) uint64 { return outcome ^ 1 }
	if t.Class == syntax.HalfPair {
		other = func(outcome uint64) uint64 { return outcome >> 16 }
	}
	outcome, saved := in.newRegister(), in.newRegister()
	return sequence(
		apply(compare, outcome, in.sources(2, t)...),
		move(saved, c),
		apply(func(a, c, _ uint64) uint64 { return combine(a&1, c) }, in.write(first, predicateType), outcome, saved),
		apply(func(a, c, _ uint64) uint64 { return combine(other(a), c) }, in.write(second, predicateType), outcome, saved))
}

func decodeSet(in *instruction) operation {
	result := in.takeType(syntax.Signed, syntax.Unsigned, syntax.Float, syntax.HalfPair)
	t, compare := in.takeComparison()
	combine, c := in.takeCombination()
	pair := t.Class == syntax.HalfPair
	in.require(pair && result.Width == 32 && result.Class != syntax.Float || !pair && result.Class != syntax.HalfPair)
	yes := result.Mask() >> (16 * bit(pair))
	if isFloat(result) {
		yes = fpu.One(scalarOf(result))
	}
	f := func(a, b, c uint64) uint64 {
		outcome := compare(a, b, 0)
		return yes*combine(outcome&1, c) | bit(pair)*yes*combine(outcome>>16, c)<<16
	}
	return apply(f, in.result(result), in.source(1, t), in.source(2, t), c)
}

func decodeSelect(in *instruction) operation {
	t := in.takeType()
	c, when := in.condition(in.operand(3))
	f := func(a, b, c uint64) uint64 { return a ^ (a^b)&-(c^when) }
	return apply(f, in.result(t), in.source(1, t), in.source(2, t), c)
}

// decodeSelectBySign handles slct.
func decodeSelectBySign(in *instruction) operation {
	t, by := in.takeType(), in.takeType(syntax.Signed, syntax.Float)
	in.require(by.Width == 32)
	selector, value := convertedFormat(by, by.Class == syntax.Float && in.take("ftz")), number.I32.Float64
	if by.Class == syntax.Float {
		value = f32.Float64
	}
	f := func(a, b, c uint64) uint64 {
		if value(selector.input(c)) >= 0 {
			return a
		}
		return b
	}
	return apply(f, in.result(t), in.source(1, t), in.source(2, t), in.source(3, by))
}

var properties = map[string]func(number.Type, uint64) bool{
	"finite":     func(t number.Type, a uint64) bool { return t.Abs(a) < t.Inf() },
	"infinite":   number.Type.IsInf,
	"number":     func(t number.Type, a uint64) bool { return !t.IsNaN(a) },
	"notanumber": number.Type.IsNaN,
	// The guide counts the zeros as normal.
	"normal":    func(t number.Type, a uint64) bool { return t.Abs(a) < t.Inf() && !t.IsSubnormal(a) },
	"subnormal": number.Type.IsSubnormal,
}

func decodeTest(in *instruction) operation {
	t := in.takeType(syntax.Float)
	scalar, has := scalarOf(t), properties[in.takeOne("finite", "infinite", "number", "notanumber", "normal", "subnormal")]
	in.require(has != nil)
	return apply(func(a, _, _ uint64) uint64 { return bit(has(scalar, a)) }, in.result(predicateType), in.source(1, t))
}

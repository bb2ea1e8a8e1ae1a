package ptx

import (
	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

var relations = map[string]flow.Relations{
	"eq": flow.Equal, "equ": flow.Equal | flow.Unordered,
	"ne": flow.Less | flow.Greater, "neu": flow.Less | flow.Greater | flow.Unordered,
	"lt": flow.Less, "lo": flow.Less, "ltu": flow.Less | flow.Unordered,
	"le": flow.Less | flow.Equal, "ls": flow.Less | flow.Equal, "leu": flow.Less | flow.Equal | flow.Unordered,
	"gt": flow.Greater, "hi": flow.Greater, "gtu": flow.Greater | flow.Unordered,
	"ge": flow.Greater | flow.Equal, "hs": flow.Greater | flow.Equal, "geu": flow.Greater | flow.Equal | flow.Unordered,
	"num": flow.Ordered, "nan": flow.Unordered,
}

// takeComparison takes the relation and the type of the sources. The function
// gives 1 or 0, in each half for a pair.
func (d *decoder) takeComparison() (syntax.Type, function) {
	var r flow.Relations
	if d.require(len(d.modifiers) > 0 && relations[d.modifiers[0]] != 0) {
		r = relations[d.takeOne(d.modifiers[0])]
	}
	d.relation = r
	if !isFloat(d.typ) {
		t := d.takeType(syntax.Bits, syntax.Signed, syntax.Unsigned)
		bias := orderBias(t)
		return t, func(a, b, _ uint64) uint64 { return emu.Holds(r, a^bias < b^bias, a^bias > b^bias) }
	}
	f := d.takeFormat()
	return f.typ, f.spread(func(a, b, _ uint64) uint64 {
		x, y := f.scalar.Float64(f.input(a)), f.scalar.Float64(f.input(b))
		return emu.Holds(r, !(x >= y), !(x <= y))
	})
}

// takeCombination takes the optional Boolean operator of set and setp, and its
// operand. The function combines an outcome with that operand.
func (d *decoder) takeCombination() func(outcome, c uint64) uint64 {
	operator := logic[d.takeOne("and", "or", "xor")]
	if operator == nil {
		return func(outcome, _ uint64) uint64 { return outcome }
	}
	d.kind = opaqueKind
	when := d.readCondition(d.operand(3))
	return func(outcome, c uint64) uint64 { return operator(outcome, emu.Bit(c == when), 0) }
}

func decodeSetPredicate(d *decoder) function {
	t, compare := d.takeComparison()
	d.to = predicateType
	dst, pair := d.operand(0), t.Class == syntax.HalfPair
	if dst.Kind != syntax.Pair && len(d.Operands) == 3 && !pair {
		d.signature(d.to, t, t)
		return compare
	}
	first, second := dst, sink
	if dst.Kind == syntax.Pair {
		first, second = dst.Parts[0], dst.Parts[1]
	}
	d.write(first, d.to)
	d.write(second, d.to)
	d.read(d.operand(1), t)
	d.read(d.operand(2), t)
	combine := d.takeCombination()
	d.kind = opaqueKind
	// The second predicate is the opposite outcome, or that of a pair's upper half.
	d.evalLong = func(a, b, c, _ uint64) (uint64, uint64) {
		outcome := compare(a, b, 0)
		if pair {
			return combine(outcome&1, c), combine(outcome>>16, c)
		}
		return combine(outcome, c), combine(outcome^1, c)
	}
	return nil
}

func decodeSet(d *decoder) function {
	d.to = d.takeType(syntax.Signed, syntax.Unsigned, syntax.Float, syntax.HalfPair)
	t, compare := d.takeComparison()
	d.signature(d.to, t, t)
	combine, pair := d.takeCombination(), t.Class == syntax.HalfPair
	d.require(pair && d.to.Width == 32 && d.to.Class != syntax.Float || !pair && d.to.Class != syntax.HalfPair)
	if pair {
		d.kind = opaqueKind
	}
	yes := d.to.Mask() >> (16 * emu.Bit(pair))
	if isFloat(d.to) {
		yes = fpu.One(d.to.Number)
	}
	return func(a, b, c uint64) uint64 {
		outcome := compare(a, b, 0)
		return yes*combine(outcome&1, c) | emu.Bit(pair)*yes*combine(outcome>>16, c)<<16
	}
}

func decodeSelect(d *decoder) function {
	t := d.takeType()
	d.signature(t, t, t)
	when := d.readCondition(d.operand(3))
	return func(a, b, c uint64) uint64 { return a ^ (a^b)&-(c^when) }
}

// decodeSelectBySign handles slct.
func decodeSelectBySign(d *decoder) function {
	t, by := d.takeType(), d.takeType(syntax.Signed, syntax.Float)
	d.require(by.Width == 32)
	d.signature(t, t, t, by)
	flush := by.Class == syntax.Float && d.take("ftz")
	return func(a, b, c uint64) uint64 {
		if flush {
			c = by.Number.Flush(c)
		}
		if by.Number.Float64(c) >= 0 {
			return a
		}
		return b
	}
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

func decodeTest(d *decoder) function {
	t := d.takeType(syntax.Float)
	d.variant = d.takeOne("finite", "infinite", "number", "notanumber", "normal", "subnormal")
	has := properties[d.variant]
	d.require(has != nil)
	d.signature(predicateType, t)
	return func(a, _, _ uint64) uint64 { return emu.Bit(has(t.Number, a)) }
}

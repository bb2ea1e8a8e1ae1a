package exact

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// State says whether a Value can be used.
type State uint8

const (
	// Decided is a value whose rounding is certain.
	Decided State = iota
	// Undecided is a value that the highest precision could not round.
	Undecided
	// Outside is an input for which C defines no result: an integer that does
	// not fit, an integer division by zero, or a signalling NaN that pow ignores.
	Outside
)

// Value is the reference's answer for one input. Its Bits and its methods mean
// something only if it is Decided.
type Value struct {
	// Bits is the correctly rounded result. Any NaN stands for all of them.
	Bits  uint64
	State State

	// Go keeps a struct in registers only if it has at most four fields and words.
	grid
	position
}

// grid is the numbers that a result is chosen from.
type grid struct {
	typ   number.Type
	power bool // the exact value is a power of two, with a smaller gap below it
	zero  zeroKind
	unit  int16 // the binade that holds the exact value has a spacing of 2^unit
}

// zeroKind says what a zero in Bits stands for, if it has no offset.
type zeroKind uint8

const (
	plainZero  zeroKind = iota
	nearZero            // a value that is too near zero for an offset
	eitherZero          // C allows a zero of either sign
)

// position is where the exact value lies.
type position struct {
	// offset is the exact magnitude less that of Bits, in units of 2^unit.
	offset float64
	edge   *edge
}

// edge is an input whose exact value is so near a power of two that its
// binade is hard to tell. That matters only to a wrong result, so it is worked
// out no sooner.
type edge struct {
	evaluator *Evaluator
	in        formula.Operands
	settled   *Value
}

// settle returns a Value whose binade is known.
func (v Value) settle() Value {
	if v.edge == nil {
		return v
	}
	if v.edge.settled == nil {
		slow := v.edge.evaluator.Precise(v.edge.in)
		if slow.State != Decided {
			slow = represented(v.typ, v.Bits)
		}
		v.edge.settled = &slow
	}
	return *v.edge.settled
}

// maxOffset is the largest offset of a value that is no tie. It keeps the error
// of the other neighbour above one half.
const maxOffset = 0.5 - 0x1p-53

// represented is the Value of a number that needs no rounding.
func represented(t number.Type, bits uint64) Value {
	v := Value{Bits: bits, grid: grid{typ: t}}
	if t.IsFloat() {
		field := int(t.Abs(bits) >> (t.Precision() - 1))
		v.unit = int16(max(field, 1) - t.MaxExp() - t.Precision() + 1)
		v.power = field > 1 && bits&(t.MinNormal()-1) == 0
	}
	return v
}

// rounded is the Value of (count+offset) * 2^unit, for the given binade, which
// is at least the type's lowest.
func rounded(t number.Type, negative bool, binade int, count uint64, offset float64) Value {
	p := t.Precision()
	v := Value{grid: grid{typ: t, unit: int16(binade - p + 1)}, position: position{offset: offset}}
	v.Bits = min(uint64(binade-t.MinExp())<<(p-1)+count, t.Inf())
	v.power = offset == 0 && count == t.MinNormal() && binade > t.MinExp()
	var sign uint64
	if negative {
		sign = 1
	}
	v.Bits |= sign << (t.Bits() - 1)
	return v
}

func overflowed(t number.Type, negative bool) Value {
	return rounded(t, negative, t.MaxExp()+1, t.MinNormal(), 0)
}

func underflowed(t number.Type, negative bool) Value {
	v := rounded(t, negative, t.MinExp(), 0, 0)
	v.zero = nearZero
	return v
}

func same(t number.Type, a, b uint64) bool {
	return a == b || t.IsFloat() && t.IsNaN(a) && t.IsNaN(b)
}

// Matches reports whether got is the correctly rounded result.
func (v Value) Matches(got uint64) bool {
	return same(v.typ, v.Bits, got) || v.zero == eitherZero && v.typ.IsZero(got)
}

// ULP is |got - exact| over the spacing of the binade that holds the exact
// value, and for integers the plain difference. It is within 2^-22 of the truth,
// and always on the right side of one half. If got or Bits is not finite, it is
// 0 where they match and else +Inf; otherwise it is finite.
func (v Value) ULP(got uint64) float64 {
	t := v.typ
	switch {
	case !t.IsFloat():
		a, b := t.Int(got), t.Int(v.Bits)
		return float64(uint64(max(a, b)) - uint64(min(a, b)))
	case t.Abs(got) >= t.Inf() || t.Abs(v.Bits) >= t.Inf():
		if v.Matches(got) {
			return 0
		}
		return math.Inf(1)
	case got == v.Bits:
		return math.Abs(v.offset)
	}
	if v.edge != nil {
		return v.settle().ULP(got)
	}
	sign := v.Bits & t.Sign()
	steps := scale(t.Float64(got^sign), -int(v.unit)) - scale(t.Float64(v.Bits^sign), -int(v.unit))
	return min(math.Abs(steps-v.offset), math.MaxFloat64)
}

// ULPLow is ULP as OpenCL defines it: where the exact value is a power of two,
// the unit is the smaller gap, below it.
func (v Value) ULPLow(got uint64) float64 {
	if v.edge != nil && got != v.Bits {
		v = v.settle()
	}
	ulp := v.ULP(got)
	if v.power && ulp <= math.MaxFloat64 {
		return min(2*ulp, math.MaxFloat64)
	}
	return ulp
}

// Error is the distance of a result from the exact value, in three measures.
// One that a float64 cannot hold is math.MaxFloat64, and so is the relative error
// of a number in place of zero, or of less than 2^-60 of the smallest subnormal.
type Error struct{ ULP, Abs, Rel float64 }

// Error measures got, where both it and Bits are finite, or they match.
func (v Value) Error(got uint64) Error {
	if got == v.Bits && v.offset == 0 && v.zero != nearZero {
		return Error{}
	}
	t := v.typ
	if got == v.Bits && v.offset != 0 && t.Abs(got)-1 < t.Inf()-1 { // the commonest case, quickly
		ulp := math.Abs(v.offset)
		return Error{ULP: ulp, Abs: scale(ulp, int(v.unit)), Rel: ulp / v.units()}
	}
	if v.edge != nil && got != v.Bits {
		v = v.settle()
	}
	e := Error{ULP: v.ULP(got)}
	switch {
	case e.ULP == 0 && v.zero != nearZero:
		return e
	case !t.IsFloat():
		e.Abs, e.Rel = e.ULP, e.ULP/math.Abs(t.Float64(v.Bits))
	case e.ULP == math.MaxFloat64:
		want := t.Float64(v.Bits)
		e.Abs = min(math.Abs(t.Float64(got)-want), math.MaxFloat64)
		e.Rel = e.Abs / math.Abs(want)
	default:
		e.Abs, e.Rel = min(scale(e.ULP, int(v.unit)), math.MaxFloat64), 1
		if !t.IsZero(got) || !t.IsZero(v.Bits) {
			e.Rel = e.ULP / v.units()
		}
	}
	e.Rel = min(e.Rel, math.MaxFloat64)
	return e
}

// units is the exact magnitude over the spacing, or zero if that is below 2^-60.
func (v Value) units() float64 {
	t := v.typ
	p := t.Precision()
	below := uint64(int(v.unit)+p-1-t.MinExp()) << (p - 1) // the patterns of the binades below
	if units := float64(int64(t.Abs(v.Bits)-below)) + v.offset; units >= 0x1p-60 {
		return units
	}
	return 0
}

// IsPower reports whether the exact value is a power of two, where ULPLow is more than ULP.
func (v Value) IsPower() bool { return v.settle().power }

// isZero reports whether the exact value of a result that rounds to zero is zero itself.
func (v Value) isZero() bool {
	v = v.settle()
	return v.offset == 0 && v.zero != nearZero
}

// belowNormal reports whether the exact magnitude is below the smallest normal.
func (v Value) belowNormal() bool {
	t := v.typ
	if !t.IsFloat() {
		return false
	}
	return t.Abs(v.Bits) < t.MinNormal() || t.Abs(v.Bits) == t.MinNormal() && v.settle().offset < 0
}

// scale is f * 2^n, for n of magnitude up to 2044.
func scale(f float64, n int) float64 { return float64(f * number.Pow2(n/2) * number.Pow2(n-n/2)) }

package isa

import (
	"fmt"

	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// outcomes is the set of ways that two operands may relate for a comparison to hold.
type outcomes uint8

const (
	less outcomes = 1 << iota
	equal
	greater
	unordered
)

var integerRelations = []struct {
	name     string
	outcomes outcomes
}{{"lt", less}, {"eq", equal}, {"le", less | equal}, {"gt", greater}, {"ne", less | greater}, {"ge", equal | greater}}

// FloatRelations names each comparison of floats, at the index whose bits are the
// outcomes that it accepts: less, equal, greater and unordered, from bit 0.
var FloatRelations = [16]string{"f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"}

func defineComparisons() {
	for _, t := range []Type{B16, B32, B64} {
		for _, relation := range integerRelations {
			for _, signedness := range []string{"i", "u"} {
				define(Op{Result: Mask, Sources: repeat(t, 2), Eval: compareIntegers(relation.outcomes, t, signedness == "i")},
					fmt.Sprint("v_cmp_", relation.name, "_", signedness, t.Bits()))
			}
		}
	}
	for _, t := range floatTypes {
		f := t.Float()
		for accepted, name := range FloatRelations {
			float("cmp_"+name, t, 2, func(_ fpu.Mode, a, b, _ uint64) uint64 {
				return bit(relate(f, a, b)&outcomes(accepted) != 0)
			}).Result = Mask
		}
		define(Op{Name: "cmp_class", Result: Mask, Sources: []Type{t, B32}, Denormals: KeepInputs, Eval: func(_ fpu.Mode, a, classes, _ uint64) uint64 {
			return classes >> class(f, a) & 1
		}}, "v_cmp_class"+suffixOf(t))
	}
}

func relate(f number.Type, a, b uint64) outcomes {
	switch x, y := f.Float64(a), f.Float64(b); {
	case x < y:
		return less
	case x == y:
		return equal
	case x > y:
		return greater
	}
	return unordered
}

// class is the bit for a in the operand of v_cmp_class: signalling NaN, quiet
// NaN, and then the eight classes from minus to plus infinity.
func class(f number.Type, a uint64) uint64 {
	var size uint64
	switch {
	case f.IsNaN(a):
		return bit(!isSignalling(f, a))
	case f.IsInf(a):
		size = 3
	case f.IsSubnormal(a):
		size = 1
	case !f.IsZero(a):
		size = 2
	}
	return pick(a&f.Sign(), 6+size, 5-size)
}

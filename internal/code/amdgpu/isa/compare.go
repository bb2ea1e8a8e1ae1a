package isa

import (
	"fmt"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

var integerRelations = map[string]flow.Relations{
	"lt": flow.Less, "eq": flow.Equal, "gt": flow.Greater,
	"le": flow.Less | flow.Equal, "ne": flow.Less | flow.Greater, "ge": flow.Equal | flow.Greater,
}

// FloatRelations names each comparison of floats, at the index that is its flow.Relations.
var FloatRelations = [16]string{"f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"}

func defineComparisons() {
	for _, t := range []Type{B16, B32, B64} {
		for name, relation := range integerRelations {
			for _, signedness := range []string{"i", "u"} {
				define(Op{Result: Mask, Sources: repeat(t, 2), Eval: compareIntegers(relation, t, signedness == "i")},
					fmt.Sprint("v_cmp_", name, "_", signedness, t.Bits()))
			}
		}
	}
	for _, t := range floatTypes {
		f := t.Float()
		for accepted, name := range FloatRelations {
			float("cmp_"+name, t, 2, func(_ fpu.Mode, a, b, _ uint64) uint64 {
				x, y := f.Float64(a), f.Float64(b)
				return emu.Holds(flow.Relations(accepted), !(x >= y), !(x <= y))
			}).Result = Mask
		}
		define(Op{Name: "cmp_class", Result: Mask, Sources: []Type{t, B32}, Denormals: KeepInputs, Eval: func(_ fpu.Mode, a, classes, _ uint64) uint64 {
			return classes >> class(f, a) & 1
		}}, "v_cmp_class"+suffixOf(t))
	}
}

// orderBias turns the order of a type's integers into that of unsigned ones, by exclusive or.
func orderBias(t Type, isSigned bool) uint64 { return emu.Bit(isSigned) << (t.Bits() - 1) }

func compareIntegers(accepted flow.Relations, t Type, isSigned bool) function {
	bias := orderBias(t, isSigned)
	return func(_ fpu.Mode, a, b, _ uint64) uint64 { return emu.Holds(accepted, a^bias < b^bias, a^bias > b^bias) }
}

// class is the bit for a in the operand of v_cmp_class: signalling NaN, quiet
// NaN, and then the eight classes from minus to plus infinity.
func class(f number.Type, a uint64) uint64 {
	var size uint64
	switch {
	case f.IsNaN(a):
		return emu.Bit(!isSignalling(f, a))
	case f.IsInf(a):
		size = 3
	case f.IsSubnormal(a):
		size = 1
	case !f.IsZero(a):
		size = 2
	}
	return pick(a&f.Sign(), 6+size, 5-size)
}

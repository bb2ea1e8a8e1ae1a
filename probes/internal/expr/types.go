package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

// operandIndex reports whether name is an operand, and which.
func operandIndex(name string) (int, bool) {
	index := strings.Index(formula.OperandNames, name)
	return index, len(name) == 1 && index >= 0
}

const longDouble = "long double"

var (
	typeKeywords = []string{"signed", "unsigned", "char", "short", "int", "long", "double", "bool"}
	types        = map[string]number.Type{
		"half": number.F16, "__half": number.F16, "_Float16": number.F16, "float16_t": number.F16,
		"bfloat16": number.BF16, "__bf16": number.BF16, "bfloat16_t": number.BF16,
		"__nv_bfloat16": number.BF16, "nv_bfloat16": number.BF16, "__hip_bfloat16": number.BF16, "hip_bfloat16": number.BF16,
		"float": number.F32, "_Float32": number.F32, "float32_t": number.F32,
		"double": number.F64, "_Float64": number.F64, "float64_t": number.F64, longDouble: number.F64,
		"int": number.I32, "signed": number.I32, "signed int": number.I32, "int32_t": number.I32,
		"long": number.I64, "long int": number.I64, "long long": number.I64, "long long int": number.I64, "int64_t": number.I64,
	}

	errLongDouble = errors.New("a stepwise reference cannot round to long double, whose format differs between targets")
)

// isType is also true of the built-in types that typeOf refuses.
func (p *parser) isType(name string) bool {
	first, _, _ := strings.Cut(name, " ")
	return name == "T" || types[unqualified(name)] != 0 || slices.Contains(typeKeywords, first)
}

func (p *parser) typeOf(name string) (number.Type, error) {
	t := types[unqualified(name)]
	switch {
	case name == "T":
		return p.Type, nil
	case name == longDouble && p.Stepwise:
		return 0, errLongDouble
	case t == 0:
		return 0, fmt.Errorf("a reference has no type %.40q, only T, half, bfloat16, float, double, int and long", name)
	}
	return t, nil
}

// common is C's usual arithmetic conversions.
func common(a, b number.Type) number.Type {
	// An integer has no precision, so any float outranks it.
	if cmp.Or(cmp.Compare(a.Precision(), b.Precision()), cmp.Compare(a.Bits(), b.Bits())) < 0 {
		return b
	}
	return a
}

// constant returns the value of a literal, with or without a minus sign.
func constant(n *formula.Node) (*big.Rat, bool) {
	switch {
	case n.Op == formula.Literal:
		return n.Value, true
	case n.Op == formula.Neg && n.Args[0].Op == formula.Literal && n.Args[0].Value.Sign() != 0:
		return new(big.Rat).Neg(n.Args[0].Value), true
	}
	return nil, false
}

func constantNode(t number.Type, value *big.Rat) *formula.Node {
	n := &formula.Node{Op: formula.Literal, Type: t, Value: new(big.Rat).Abs(value)}
	if value.Sign() < 0 {
		return formula.Apply(formula.Neg, n)
	}
	return n
}

// truncates reports whether a/b is a division of integer literals with a remainder.
func truncates(a, b *formula.Node) bool {
	x, ok := constant(a)
	y, also := constant(b)
	return ok && also && !common(a.Type, b.Type).IsFloat() && y.Sign() != 0 && !new(big.Rat).Quo(x, y).IsInt()
}

// roundTo returns the float of type t nearest to value, unless that is infinite.
func roundTo(t number.Type, value *big.Rat) (*big.Rat, bool) {
	v := exact.New(formula.Reference{Root: constantNode(t, value)}).Eval(formula.Operands{})
	rounded := new(big.Rat).SetFloat64(t.Float64(v.Bits))
	return rounded, rounded != nil
}

// cast is a conversion that the text asks for. That of a literal is part of the
// literal, so that T(0.1) is the same number as the kernel's.
func cast(t number.Type, n *formula.Node) *formula.Node {
	if value, ok := constant(n); ok && t.IsFloat() {
		if rounded, finite := roundTo(t, value); finite && rounded.Sign() == value.Sign() {
			return constantNode(t, rounded)
		}
	}
	return formula.Cast(t, n)
}

// convert is a conversion that C implies.
func (p *parser) convert(t number.Type, n *formula.Node) *formula.Node {
	if value, ok := constant(n); ok && !p.Stepwise && t.IsFloat() {
		return constantNode(t, value)
	}
	return cast(t, n)
}

package flow

import (
	"math"
	"math/big"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// computed describes the stored values in the terms of the source, so that the two can be compared.
func (c *comparer) computed() verdict.Computed {
	t := c.signature.Type
	var out verdict.Computed
	nodes := translator{}
	for _, v := range c.stored {
		out.Results = append(out.Results, nodes.translate(c.done[v], t))
		a := decidingApproximation(v, t.Precision())
		out.Estimate = out.Estimate || a != nil && a.Kind == Approximate
	}
	values := reachable(c.stored, meaningfulArgs)
	has := func(kind Kind) bool {
		return slices.ContainsFunc(values, func(v *Value) bool { return v.Kind == kind })
	}
	out.Corrected = has(Sequence) && !has(Approximate)
	// The context marks every operation, and is only the driver's word.
	out.Flushes = !c.context.FlushF32 && !c.context.FlushF64 && slices.ContainsFunc(values, func(v *Value) bool { return v.Mode.Flush })
	return out
}

// translator turns values into formulas. A constant has no type but that of its use.
type translator map[use]*formula.Node

type use struct {
	value *Value
	as    number.Type
}

func (done translator) translate(v *Value, as number.Type) *formula.Node {
	if n := done[use{v, as}]; n != nil {
		return n
	}
	n, argType := &formula.Node{Op: verdict.Unread, Type: as}, as
	switch {
	case v.equivalent() != nil:
		return done.translate(v.equivalent(), as)
	case v.Kind == Operand:
		n.Op, n.Index = formula.Operand, int(v.Const)
	case v.Kind == Constant && as.IsFloat() && as.Bits() == v.Bits && as.Abs(v.Const) < as.Inf():
		f := as.Float64(v.Const)
		n.Op, n.Value = formula.Literal, new(big.Rat).SetFloat64(math.Abs(f))
		if f < 0 {
			n = formula.Apply(formula.Neg, n)
		}
	case v.Kind == IEEE && v.Type == 0: // a change of sign
		n.Op = v.Op
	case v.Kind == IEEE:
		n.Op, n.Type, argType = v.Op, v.Type, v.Type
	case v.Kind == Convert:
		n.Op, n.Type, argType = formula.Convert, v.Type, v.From
	case v.Kind == Call:
		if function, known := LibraryFunction(v.Name); known && function.Arity == len(v.Args) {
			n.Op, n.Type, argType = formula.Op(function.Stem), function.Type, function.Type
		}
	default:
		argType = 0
	}
	for _, arg := range v.Args {
		n.Args = append(n.Args, done.translate(arg, argType))
	}
	done[use{v, as}] = n
	return n
}

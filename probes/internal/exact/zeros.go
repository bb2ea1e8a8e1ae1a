package exact

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
)

// C lets fmin and fmax return either of two zeros of opposite signs. Where every choice leads to one
// result, or to a zero, that is right. Where more follows from the sign, as in 1/fmax(x, 0), the input is Outside.

// mostChoices limits the calls whose choices are followed up, since each doubles the work.
const mostChoices = 4

// choosing is n with each such call made to choose between equal arguments: the second if its bit of choice is set.
func choosing(n *formula.Node, choice uint, calls *int) *formula.Node {
	made := *n
	made.Args = slices.Clone(n.Args)
	for i, arg := range n.Args {
		made.Args[i] = choosing(arg, choice, calls)
	}
	if !n.IsCall() || !function.Of(n.Op).EitherZero || *calls == mostChoices {
		return &made
	}
	*calls++
	return formula.Choose(formula.Apply(formula.Equal, made.Args...), made.Args[choice>>(*calls-1)&1], &made)
}

// byEveryChoice is the value that all the choices agree on, but for the sign of a zero.
func (e *Evaluator) byEveryChoice(in *formula.Operands) Value {
	for choice, calls := uint(len(e.choices)), 0; choice == 0 || choice < 1<<calls; choice++ {
		calls = 0
		e.choices = append(e.choices, New(formula.Reference{Root: choosing(e.reference.Root, choice, &calls), Stepwise: e.reference.Stepwise}))
	}
	agreed := e.choices[0].value(in)
	for _, other := range e.choices[1:] {
		switch v := other.value(in); {
		case v.State != Decided || agreed.State != Decided:
			return Value{State: Outside}
		case same(e.typ, v.Bits, agreed.Bits):
		case e.typ.IsFloat() && e.typ.IsZero(v.Bits) && e.typ.IsZero(agreed.Bits):
			agreed = represented(e.typ, 0)
			agreed.zero = eitherZero
		default:
			return Value{State: Outside}
		}
	}
	return agreed
}

// allowing applies to v what C leaves open.
func (e *Evaluator) allowing(in *formula.Operands, v Value) Value {
	if v.State == Outside && e.freesZero {
		v = e.byEveryChoice(in)
	}
	if e.hidesSignal(in, v) {
		v.State = Outside
	}
	return v
}

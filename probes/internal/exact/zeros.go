package exact

import (
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
)

// C lets fmin and fmax return either of two zeros of opposite signs. Where that
// is a formula's last step, both results are right. Where it is an earlier one,
// anything may follow from the sign, as in 1/fmax(x, 0), so the input is Outside.

// choosesBetweenZeros reports whether the last step may return either argument, and both are zeros.
func (e *Evaluator) choosesBetweenZeros(in *formula.Operands) bool {
	last := e.reference.Root
	for last.Op == formula.Convert && last.Type.IsFloat() {
		last = last.Args[0]
	}
	if !last.IsCall() || !function.Of(last.Op).EitherZero {
		return false
	}
	if e.choices == nil {
		for _, arg := range last.Args {
			e.choices = append(e.choices, New(formula.Reference{Root: arg, Stepwise: e.reference.Stepwise}))
		}
	}
	for _, arg := range e.choices {
		if v := arg.Eval(*in); v.State != Decided || !arg.typ.IsZero(v.Bits) {
			return false
		}
	}
	return true
}

// allowing applies to v what C leaves open.
func (e *Evaluator) allowing(in *formula.Operands, v Value) Value {
	if v.State == Outside && e.freesZero && e.choosesBetweenZeros(in) {
		v = represented(e.typ, 0)
		v.zero = eitherZero
	}
	if e.hidesSignal(in, v) {
		v.State = Outside
	}
	return v
}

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
	for last.Type.IsFloat() && (last.Op == formula.Convert || last.Op == formula.Select) {
		next := 0
		if last.Op == formula.Select {
			v := e.part(last.Args[0]).value(in)
			if v.State != Decided {
				return false
			}
			next = chosen(isTrue(last.Args[0].Type, v.Bits))
		}
		last = last.Args[next]
	}
	if !last.IsCall() || !function.Of(last.Op).EitherZero {
		return false
	}
	for _, arg := range last.Args {
		if v := e.part(arg).Eval(*in); v.State != Decided || !arg.Type.IsZero(v.Bits) {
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

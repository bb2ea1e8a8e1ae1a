// Package exact computes what a probe should return: the real value of a
// formula, rounded once, or the result of rounding each of its steps.
//
// A fast path estimates the value in double-double arithmetic and carries a
// bound on its error. Where that bound leaves the rounding in doubt, a slow path
// encloses the value in intervals of rising precision. What neither can decide
// is reported as such. What is particular to a function is in its row, in package
// function.
package exact

import (
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Evaluator evaluates one reference. It is for one goroutine, and so are the
// Values that it returns.
type Evaluator struct {
	typ        number.Type
	operands   [len(formula.OperandNames)]number.Type // zero for an operand that the formula does not use
	ignoresNaN int                                    // how many functions in it may
	freesZero  bool                                   // some function in it may
	reference  formula.Reference
	branches   bool
	parts      map[*formula.Node]*Evaluator // see part
	flushing   *Evaluator                   // of comparingFlushed, once it is needed
	choices    []*Evaluator                 // of byEveryChoice, likewise

	// An exact reference has the first two, and a stepwise one the others.
	basic    basic
	fast     estimator
	stepwise *stepwise
	whole    *Evaluator // see unstepped
}

// New prepares a reference for evaluation.
func New(ref formula.Reference) *Evaluator {
	e := &Evaluator{typ: ref.Root.Type, reference: ref, branches: ref.Root.Branches()}
	steps := flatten(ref)
	for _, s := range steps {
		if s.role == operand {
			e.operands[s.index] = s.typ
		}
		if s.role == call && s.function.IgnoresNaN {
			e.ignoresNaN++
		}
		e.freesZero = e.freesZero || s.role == call && s.function.EitherZero
	}
	if ref.Stepwise {
		e.stepwise = newStepwise(steps, e)
	} else {
		e.basic, e.fast = newBasic(steps), newEstimator(steps)
	}
	return e
}

// Eval returns the reference's value for the bit patterns of the operands.
// Operands that the formula does not use are ignored.
func (e *Evaluator) Eval(in formula.Operands) Value {
	v, ok := e.quick(&in)
	if !ok {
		v = e.slow(&in)
	}
	if e.ignoresNaN > 0 {
		return e.allowing(&in, v)
	}
	return v
}

// value is Eval without what C leaves open.
func (e *Evaluator) value(in *formula.Operands) Value {
	if v, ok := e.quick(in); ok {
		return v
	}
	return e.slow(in)
}

func (e *Evaluator) slow(in *formula.Operands) Value {
	v := enclose(e.fast.steps, *in, true)
	if v.State == Decided && v.offset == 0 && (v.power || e.typ.IsFloat() && e.typ.Abs(v.Bits) == e.typ.MinNormal()) {
		v.edge = &edge{evaluator: e, in: *in}
	}
	return v
}

// quick is the fast path.
func (e *Evaluator) quick(in *formula.Operands) (Value, bool) {
	if e.stepwise != nil {
		return e.stepwise.eval(in), true
	}
	if e.basic.op != notBasic {
		if v, ok := e.basic.eval(in); ok {
			return v, true
		}
	}
	estimate, state := e.fast.estimate(in)
	if state != Decided {
		return Value{State: state}, state == Outside
	}
	v, outcome := roundBall(estimate, e.typ)
	switch outcome {
	case atEdge:
		v.edge = &edge{evaluator: e, in: *in}
	case nearTie:
		return e.basic.breakTie(v, in)
	case unsettled:
		return v, false
	case settled:
	}
	return v, true
}

// Precise is Eval without the fast path. It takes microseconds, and gives the
// same Bits, but errors that are within 2^-50 ULP of the truth.
func (e *Evaluator) Precise(in formula.Operands) Value {
	var v Value
	if e.stepwise != nil {
		v = e.stepwise.eval(&in)
	} else {
		v = enclose(e.fast.steps, in, false)
	}
	if e.ignoresNaN > 0 {
		return e.allowing(&in, v)
	}
	return v
}

// hidesSignal reports whether a signalling NaN gave a number, as in pow(NaN, 0).
// C leaves that open and IEEE 754 asks for a NaN, so neither answer is wrong.
func (e *Evaluator) hidesSignal(in *formula.Operands, v Value) bool {
	for i, t := range &e.operands {
		switch {
		case !isSignal(t, in[i]):
		case v.State != Decided:
			return false
		case !e.branches && !e.typ.IsNaN(v.Bits):
			return true
		default:
			// Where the other answer's NaN can be ignored in turn, even a NaN is not the only result.
			return (e.branches || e.ignoresNaN > 1) && e.passesSignal(e.reference.Root, in)
		}
	}
	return false
}

func isSignal(t number.Type, bits uint64) bool {
	return t.IsFloat() && t.IsNaN(bits) && bits&t.NaN() != t.NaN()
}

// Flushing says which subnormals become zeros.
type Flushing struct{ Operands, Results bool }

// FlushingBoth is all the flushing that there is.
var FlushingBoth = Flushing{Operands: true, Results: true}

// Flushed reports whether flushing subnormals to zero explains got, a result
// that is not the reference's: it is the reference with some subnormal operands
// replaced by zeros of their signs, or it is the zero of the exact value's sign
// and that value is below the smallest normal number. Hardware may do both at
// once. For a stepwise reference the rule applies at each step, and either kind
// of flushing stands for both, since one step's result is another's operand.
func (e *Evaluator) Flushed(in formula.Operands, got uint64, how Flushing) bool {
	if how == (Flushing{}) {
		return false
	}
	if e.stepwise != nil {
		return e.stepwise.reaches(in, got)
	}
	if !e.typ.IsFloat() || !e.typ.IsZero(got) && e.subnormals(in) == 0 {
		return false
	}
	if e.flushesTo(in, got, how) {
		return true
	}
	if !e.branches || !how.Operands || e.subnormals(in) == 0 {
		return false
	}
	if e.flushing == nil {
		e.flushing = New(formula.Reference{Root: comparingFlushed(e.reference.Root, false)})
	}
	return e.flushing.flushesTo(in, got, how)
}

func (e *Evaluator) flushesTo(in formula.Operands, got uint64, how Flushing) bool {
	var buffer [maxFlushings]uint64
	for _, result := range e.flushings(buffer[:0], in, how) {
		if same(e.typ, result, got) {
			return true
		}
	}
	return false
}

// subnormals has bit i set if operand i is subnormal.
func (e *Evaluator) subnormals(in formula.Operands) (set uint) {
	for i, t := range &e.operands {
		if t.IsFloat() && t.IsSubnormal(in[i]) {
			set |= 1 << i
		}
	}
	return set
}

// maxFlushings is two results for each subset of the operands.
const maxFlushings = 2 << len(formula.OperandNames)

// flushings appends every result that an exact reference can have when it may
// flush in the given ways.
func (e *Evaluator) flushings(results []uint64, in formula.Operands, how Flushing) []uint64 {
	var subnormals uint
	if how.Operands {
		subnormals = e.subnormals(in)
	}
	for subset := range subnormals + 1 {
		if subset&^subnormals != 0 {
			continue
		}
		flushed := in
		for i, t := range &e.operands {
			if subset>>i&1 != 0 {
				flushed[i] = t.Flush(in[i])
			}
		}
		v := e.Eval(flushed)
		if e.freesZero && (v.zero == eitherZero || v.State == Outside) {
			results = append(results, 0, e.typ.Sign())
			continue
		}
		if v.State != Decided {
			continue
		}
		results = append(results, v.Bits)
		if how.Results && v.belowNormal() {
			results = append(results, v.Bits&e.typ.Sign())
		}
	}
	return results
}

package exact

import (
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
)

// stepwise evaluates a formula in which each step is an exact reference of its
// own, on the rounded results of the steps before.
type stepwise struct {
	steps   []step
	single  []*Evaluator // each step alone; nil for one that computes nothing
	results []uint64
	sets    [][]uint64 // the results that flushing can give each step
	state   State      // not Decided if a literal does not fit its type
	// zeros are the edges of a result of +0 and of -0. They lead to the formula's real value.
	zeros [2]edge
}

// maxSet limits how many results of one step are followed up.
const maxSet = 64

func newStepwise(steps []step, owner *Evaluator) *stepwise {
	n := len(steps)
	w := &stepwise{steps: steps, single: make([]*Evaluator, n), results: make([]uint64, n), sets: make([][]uint64, n)}
	for i, bits := range []uint64{0, owner.typ.Sign()} {
		w.zeros[i] = edge{evaluator: owner, settled: new(represented(owner.typ, bits))}
	}
	for i, s := range steps {
		switch s.role {
		case operand, guard, choice:
		case literal:
			v := New(formula.Reference{Root: s.node}).Eval(formula.Operands{})
			w.results[i], w.state = v.Bits, max(w.state, v.State)
		case conversion, call, selfDifference:
			alone := &formula.Node{Op: s.node.Op, Type: s.typ}
			for j, arg := range s.node.Args {
				alone.Args = append(alone.Args, formula.Var(arg.Type, j))
			}
			w.single[i] = New(formula.Reference{Root: alone})
		}
	}
	return w
}

func (w *stepwise) eval(in *formula.Operands) Value {
	if w.state != Decided {
		return Value{State: w.state}
	}
	for i := 0; i < len(w.steps); i++ {
		s := &w.steps[i]
		switch s.role {
		case guard:
			if chosen(isTrue(s.typ, w.results[s.args[0]])) != s.index {
				i += s.skip
			}
		case choice:
			w.results[i] = w.results[s.args[chosen(isTrue(w.steps[s.args[0]].typ, w.results[s.args[0]]))]]
		case operand:
			w.results[i] = in[s.index]
		case literal:
		case conversion, call, selfDifference:
			a, b := w.results[s.args[0]], w.results[s.args[1]]
			result, ok := native(s, a, b)
			if !ok {
				v := w.single[i].Eval(formula.Operands{a, b, w.results[s.args[2]]})
				if v.State != Decided {
					return Value{State: v.State}
				}
				if v.zero == eitherZero {
					return Value{State: Outside}
				}
				result = v.Bits
			}
			w.results[i] = result
		}
	}
	root := len(w.steps) - 1
	v := represented(w.steps[root].typ, w.results[root])
	if v.typ.IsFloat() && v.typ.IsZero(v.Bits) {
		v.edge = &w.zeros[min(v.Bits, 1)]
	}
	return v
}

// unstepped is the real value of a stepwise reference's formula. A zero that
// comes of the steps' rounding, as (x+y)-x does for a small y, says nothing of that.
func (e *Evaluator) unstepped(operands []uint64) Value {
	if e.whole == nil {
		e.whole = New(formula.Reference{Root: e.reference.Root})
	}
	var in formula.Operands
	copy(in[:], operands)
	return e.whole.Eval(in)
}

// native does a basic operation in hardware. Rounding its float64 result again
// to a format of less than half that precision is known to be harmless.
func native(s *step, a, b uint64) (uint64, bool) {
	t := s.typ
	if !t.IsFloat() {
		return 0, false
	}
	switch s.basic {
	case opAdd:
		return t.Round(t.Float64(a) + t.Float64(b)), true
	case opSub:
		return t.Round(t.Float64(a) - t.Float64(b)), true
	case opMul:
		return t.Round(t.Float64(a) * t.Float64(b)), true
	case opDiv:
		return t.Round(t.Float64(a) / t.Float64(b)), true
	case opSqrt:
		return t.Round(math.Sqrt(t.Float64(a))), true
	case notBasic, opFMA, opRsqrt:
	}
	return 0, false
}

// reaches reports whether some choice of flushing, at each step, ends in got.
func (w *stepwise) reaches(in formula.Operands, got uint64) bool {
	for i := range w.steps {
		s := &w.steps[i]
		switch s.role {
		case guard: // flushing may change a condition, so both branches are followed
		case choice:
			w.sets[i] = w.sets[i][:0]
			for _, condition := range w.sets[s.args[0]] {
				for _, result := range w.sets[s.args[chosen(isTrue(w.steps[s.args[0]].typ, condition))]] {
					w.include(i, result)
				}
			}
		case operand:
			w.sets[i] = append(w.sets[i][:0], in[s.index])
		case literal:
			w.sets[i] = append(w.sets[i][:0], w.results[i])
		case conversion, call, selfDifference:
			w.spread(i, 0, formula.Operands{})
		}
	}
	root := len(w.steps) - 1
	t := w.steps[root].typ
	return slices.ContainsFunc(w.sets[root], func(result uint64) bool {
		return same(t, result, got) || t.IsFloat() && t.Flush(result) == got
	})
}

// spread fills step i's set from every choice of its arguments from arg on.
func (w *stepwise) spread(i, arg int, in formula.Operands) {
	s := &w.steps[i]
	if arg == 0 {
		w.sets[i] = w.sets[i][:0]
	}
	if arg < len(s.node.Args) {
		for _, in[arg] = range w.sets[s.args[arg]] {
			w.spread(i, arg+1, in)
		}
		return
	}
	if len(w.sets[i]) >= maxSet {
		return
	}
	var buffer [maxFlushings]uint64
	for _, result := range w.single[i].flushings(buffer[:0], in, FlushingBoth) {
		w.include(i, result)
	}
}

func (w *stepwise) include(i int, result uint64) {
	if !slices.Contains(w.sets[i], result) {
		w.sets[i] = append(w.sets[i], result)
	}
}

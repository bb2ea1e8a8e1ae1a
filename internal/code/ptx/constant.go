package ptx

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

// ptxas folds an approximate instruction whose operand it knows, and gets other
// bits than the GPU would. So it matters what it can know of a function's registers.

// facts are what a function's text shows of its registers.
type facts struct {
	// writer is the one instruction that writes a register, or nil if there are more or it is guarded.
	writer map[*syntax.Variable]*instruction
	// constant marks those that ptxas is known to compute itself.
	constant map[*syntax.Variable]bool
	// varying marks those that may depend on the kernel's data. Any other, such as a loop's counter, ptxas may compute.
	varying map[*syntax.Variable]bool
	// values has the bits of those that follow from literals alone.
	values map[*syntax.Variable]uint64
}

func factsOf(body []instruction) *facts {
	f := &facts{map[*syntax.Variable]*instruction{}, map[*syntax.Variable]bool{}, map[*syntax.Variable]bool{}, map[*syntax.Variable]uint64{}}
	for i := range body {
		in := &body[i]
		for _, result := range in.results {
			v := result.Variable
			if _, written := f.writer[v]; written || in.Guard != nil {
				f.writer[v] = nil
			} else {
				f.writer[v] = in
			}
		}
	}
	for i := range body {
		in := &body[i]
		if len(in.results) != 1 || f.writer[in.results[0].Variable] != in {
			continue
		}
		f.compute(in)
		if in.folds() {
			f.constant[in.results[0].Variable] = !slices.ContainsFunc(in.sources, func(o operand) bool { return !f.isConstant(o) })
		}
	}
	f.varying = f.fedByData(body)
	return f
}

// fedByData marks the registers that a load or a special register may reach.
func (f *facts) fedByData(body []instruction) map[*syntax.Variable]bool {
	var loaded []*syntax.Variable
	feeds := map[*syntax.Variable][]*syntax.Variable{}
	for i := range body {
		in := &body[i]
		for _, result := range in.results {
			if in.kind == loadKind || slices.ContainsFunc(in.sources, func(o operand) bool { return o.Kind == syntax.Name }) {
				loaded = append(loaded, result.Variable)
			}
			for _, o := range in.sources {
				if o.Kind == syntax.Register && !f.ignores(in, o.Variable) {
					feeds[o.Variable] = append(feeds[o.Variable], result.Variable)
				}
			}
		}
	}
	return reach(loaded, feeds)
}

// compute records the value that in writes, if those of its sources are known.
func (f *facts) compute(in *instruction) {
	var sources [3]uint64
	eval := in.eval
	if in.kind == moveKind && len(in.sources) == 1 {
		eval = func(a, _, _ uint64) uint64 { return a }
	}
	if eval == nil || in.kind == divisionKind || len(in.sources) > len(sources) {
		return
	}
	for i, o := range in.sources {
		var known bool
		if sources[i], known = f.value(o); !known {
			return
		}
	}
	f.values[in.results[0].Variable] = eval(sources[0], sources[1], sources[2])
}

func (f *facts) value(o operand) (bits uint64, known bool) {
	if o.Kind != syntax.Register {
		return o.Constant(o.typ)
	}
	bits, known = f.values[o.Variable]
	return bits, known
}

// folds reports whether ptxas is known to compute in, given constant operands.
func (in *instruction) folds() bool {
	if in.kind == floatKind {
		return in.typ.Number == f32 && in.rounding == fpu.Nearest && !in.saturate &&
			slices.Contains([]string{"add", "sub", "mul", "fma", "neg", "abs"}, in.Name)
	}
	return in.kind == moveKind && len(in.sources) == 1 || in.kind == approximateKind && isFoldable(in.modelled())
}

// isFoldable reports whether ptxas computes an approximate instruction of a constant.
func isFoldable(in emu.Instruction) bool { return in.Type == f32 && in.Name != "tanh.approx" }

func (f *facts) isConstant(o operand) bool {
	_, literal := o.Constant(o.typ)
	return literal || o.Kind == syntax.Register && f.constant[o.Variable]
}

// argument is the operand that goes to the special-function unit.
func (in *instruction) argument() operand { return in.sources[len(in.sources)-1] }

// mayFold reports whether in is an approximate instruction that ptxas may or may not compute itself.
func (f *facts) mayFold(in *instruction) bool {
	return in.kind == approximateKind && isFoldable(in.modelled()) && !f.isConstant(in.argument()) && !f.varying[in.argument().Variable]
}

// origin is the instruction that computes an operand, through copies, or nil if there is not just one.
// If signed is set, all that copies accepts counts as a copy, and else only a mov.
func (f *facts) origin(o operand, signed bool) *instruction {
	for range len(f.writer) { // copies may form a circle
		in := f.writer[o.Variable]
		if in == nil {
			return nil
		}
		c, copies := f.copies(in, o.Variable)
		if !copies || !signed && in.kind != moveKind {
			return in
		}
		o = c.from
	}
	return nil
}

// asked is an approximate instruction as a model sees it.
func (f *facts) asked(in *instruction) emu.Instruction {
	asked := in.modelled()
	for i, o := range in.sources {
		asked.Constant[i] = f.isConstant(o)
	}
	return asked
}

// estimate is what the model gives for an instruction: both of its results, where ptxas may or may not fold it.
func (t *translator) estimate(in *instruction) emu.Estimate {
	asked := t.facts.asked(in)
	run := t.model(asked)
	if !t.facts.mayFold(in) {
		return run
	}
	asked.Constant[len(in.sources)-1] = true
	folded := t.model(asked)
	if t.module.fates[in] == rewritten {
		return folded
	}
	return func(a, b uint64) emu.Set {
		s, other := run(a, b), folded(a, b)
		if other.Low != other.High {
			return other
		}
		if s.Low == s.High && s.Near != other.Near {
			s.Low, s.High, s.Sparse = min(s.Near, other.Near), max(s.Near, other.Near), true
		}
		return s
	}
}

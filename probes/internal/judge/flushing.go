package judge

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// A result can equal the flushed one by chance: a second rounding loses a tiny
// addend, and x*x underflows. What sets flushing apart is its edge: the smallest
// normal numbers count, and the largest subnormals do not. So the kernel is run on
// witnesses on both sides of that edge. They depend only on the reference, and are
// not counted among the inputs. This sees flushing whatever sets it up.

// straddle is a witness that has a subnormal operand or result, and its neighbours.
type straddle struct {
	subnormal, normal inputs.Point
	zero              inputs.Point // with the operand flushed
}

// evaluator is a reference that gives one value at a time.
type evaluator interface {
	Eval(formula.Operands) exact.Value
}

// witnesses are the inputs that show whether a kernel flushes.
type witnesses struct {
	t         number.Type
	reference evaluator
	operands  [][]straddle // for each operand
	results   []straddle
	spread    []inputs.Point // over all magnitudes
}

const (
	// otherValues is how many values the other operands take while one is varied.
	otherValues = 48
	// spreadSize is about how many witnesses are spread over all magnitudes.
	spreadSize = 3000
)

// observeFlushing runs the witnesses on a worker of their own.
func observeFlushing(ctx context.Context, task *Task) (shown exact.Flushing, err error) {
	if _, witnessed := task.Runner.(kernel.Witnessed); !witnessed {
		return exact.FlushingBoth, nil
	}
	if !task.Type.IsFloat() {
		return shown, nil
	}
	s, err := witnessesOf(ctx, task)
	if err != nil {
		return shown, err
	}
	w, err := task.Runner.Open(ctx)
	if err != nil {
		return shown, err
	}
	defer func() { _ = w.Close() }() // the results are in
	points := s.points()
	for _, mode := range task.Runner.Modes() {
		for i, in := range points {
			for operand := range task.Arity {
				w.Block().Set(s.t, operand, i, in[operand])
			}
		}
		// An open input has the result of the nearest choices.
		if _, err := w.Run(ctx, len(points), mode); err != nil {
			return shown, err
		}
		got := make(map[inputs.Point]uint64, len(points))
		for i, in := range points {
			got[in] = w.Block().Get(s.t, kernel.ResultPlane, i)
		}
		shown.Operands = shown.Operands || s.showOperands(got)
		shown.Results = shown.Results || s.showResults(got) || task.Reference.Stepwise && s.showSteps(got, exact.New(task.Reference))
	}
	return shown, nil
}

func witnessesOf(ctx context.Context, task *Task) (*witnesses, error) {
	if task.Baseline == nil {
		return findWitnesses(ctx, task.Signature, exact.New(task.Reference))
	}
	b, err := openBaseline(ctx, task)
	if err != nil {
		return nil, err
	}
	reference := b.oneByOne(ctx)
	s, err := findWitnesses(ctx, task.Signature, reference)
	return s, cmp.Or(err, reference.err, b.close())
}

func findWitnesses(ctx context.Context, sig kernel.Signature, reference evaluator) (*witnesses, error) {
	t, random := sig.Type, rand.New(rand.NewPCG(1, 2))
	s := &witnesses{t: t, reference: reference, operands: make([][]straddle, sig.Arity)}
	bases := make([]inputs.Point, 1+min(sig.Arity-1, 1)*(otherValues-1))
	for i := range bases {
		for operand := range sig.Arity {
			bases[i][operand] = s.otherValue(random)
		}
	}
	rungs := spreadSize / (2 * len(bases) * sig.Arity)
	for _, base := range bases {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for operand := range sig.Arity {
			for _, sign := range []uint64{0, t.Sign()} {
				at := func(magnitude uint64) inputs.Point {
					in := base
					in[operand] = sign | magnitude
					return in
				}
				s.addOperand(operand, straddle{subnormal: at(t.MinNormal() / 4 * 3), normal: at(t.MinNormal() / 2 * 3), zero: at(0)})
				s.climb(at, rungs)
			}
		}
	}
	return s, nil
}

// otherValue is zero, a number near 1, one of the smallest normal numbers, or any.
func (s *witnesses) otherValue(random *rand.Rand) uint64 {
	t := s.t
	binade, sign := t.MinNormal(), random.Uint64()&t.Sign()
	switch random.IntN(6) {
	case 0:
		return 0
	case 1, 2:
		return sign | (t.Round(0.25) + random.Uint64N(4*binade))
	case 3:
		return sign | (binade + random.Uint64N(4*binade))
	}
	return sign | (binade + random.Uint64N(t.Inf()-binade))
}

// addOperand keeps a straddle if flushing its operand would change the reference.
func (s *witnesses) addOperand(operand int, w straddle) {
	kept, flushed := s.reference.Eval(w.subnormal), s.reference.Eval(w.zero)
	if kept.State == exact.Decided && flushed.State == exact.Decided && !kept.Matches(flushed.Bits) {
		s.operands[operand] = append(s.operands[operand], w)
	}
}

// size is the magnitude of the reference's result, as a pattern.
func (s *witnesses) size(in inputs.Point) uint64 {
	if v := s.reference.Eval(in); v.State == exact.Decided {
		return s.t.Abs(v.Bits)
	}
	return s.t.Inf()
}

// climb takes one operand through all magnitudes, and straddles the first few
// places where the result passes between normal and subnormal.
func (s *witnesses) climb(at func(magnitude uint64) inputs.Point, rungs int) {
	const mostCrossings = 4
	edge, crossings := s.t.MinNormal(), 0
	// bisect narrows a range across which the result passes a size.
	bisect := func(small, large, size uint64) (below, above inputs.Point) {
		for max(small, large)-min(small, large) > 1 {
			if middle := (small + large) / 2; s.size(at(middle)) < size {
				small = middle
			} else {
				large = middle
			}
		}
		return at(small), at(large)
	}
	last, lastSize := uint64(0), s.size(at(0))
	for rung := 1; rung <= rungs && crossings < mostCrossings; rung++ {
		next := (s.t.Inf() - 1) / uint64(rungs) * uint64(rung)
		size := s.size(at(next))
		s.spread = append(s.spread, at(next))
		if size >= edge/4*3 && size < edge/2*3 {
			continue // a rung must lie clear of both witnesses
		}
		if small, large := last, next; (size < edge) != (lastSize < edge) {
			if size < edge {
				small, large = next, last
			}
			var w straddle
			w.subnormal, _ = bisect(small, large, edge/4*3)
			_, w.normal = bisect(small, large, edge/2*3)
			if s.size(w.subnormal) >= edge/8 && s.size(w.normal) <= 4*edge {
				s.results = append(s.results, w)
			}
			crossings++
		}
		last, lastSize = next, size
	}
}

func (s *witnesses) points() []inputs.Point {
	points := slices.Clone(s.spread)
	for _, w := range slices.Concat(s.operands...) {
		points = append(points, w.subnormal, w.normal, w.zero)
	}
	for _, w := range s.results {
		points = append(points, w.subnormal, w.normal)
	}
	return points
}

// mostlyLost reports whether the subnormal side is lost in at least half of the
// straddles whose normal side is not.
func mostlyLost(straddles []straddle, lost func(w *straddle, side inputs.Point) bool) bool {
	var telling, flushed int
	for i := range straddles {
		if w := &straddles[i]; !lost(w, w.normal) {
			if telling++; lost(w, w.subnormal) {
				flushed++
			}
		}
	}
	return flushed > 0 && 2*flushed >= telling
}

func (s *witnesses) showOperands(got map[inputs.Point]uint64) bool {
	return slices.ContainsFunc(s.operands, func(straddles []straddle) bool {
		return mostlyLost(straddles, func(w *straddle, side inputs.Point) bool {
			return got[side] == got[w.zero] || s.t.IsNaN(got[side]) && s.t.IsNaN(got[w.zero])
		})
	})
}

func (s *witnesses) showResults(got map[inputs.Point]uint64) bool {
	return mostlyLost(s.results, func(_ *straddle, side inputs.Point) bool { return s.t.IsZero(got[side]) })
}

// showSteps is for flushing that only meets values between the steps of a stepwise
// reference. It is shown if it explains nearly all wrong results, and more than a few.
func (s *witnesses) showSteps(got map[inputs.Point]uint64, reference *exact.Evaluator) bool {
	var wrong, flushed int
	for _, in := range s.spread {
		if v := reference.Eval(in); v.State == exact.Decided && !v.Matches(got[in]) {
			if wrong++; reference.Flushed(in, got[in], exact.FlushingBoth) {
				flushed++
			}
		}
	}
	return flushed >= 4 && flushed >= wrong-wrong/10
}

// flushed reports whether flushing explains got, and the build is shown to flush
// in that way. The witnesses run only once a result could be a flushed one.
func (w *worker) flushed(in inputs.Point, v exact.Value, got uint64) bool {
	if w.flushing == nil {
		if !w.explainsByFlushing(in, v, got, exact.FlushingBoth) {
			return false
		}
		w.flushing = new(w.task.flushing())
	}
	return w.explainsByFlushing(in, v, got, *w.flushing)
}

func (w *worker) explainsByFlushing(in inputs.Point, v exact.Value, got uint64, how exact.Flushing) bool {
	if w.baseline != nil {
		return w.baseline.explainsByFlushing(in, v, got, how)
	}
	return w.reference.Flushed(in, got, how)
}

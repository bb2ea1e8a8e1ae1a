package judge

import (
	"context"
	"errors"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
	"github.com/flagmatrix/flagmatrix/probes/internal/sweep"
	"github.com/flagmatrix/flagmatrix/probes/internal/vector"
)

// poisons fill the result plane before a run, so that an element that the kernel
// skips cannot pass on an earlier result. They are no NaN, which would pass for any other.
var poisons = [...]uint64{0xdaa5daa5daa5daa5, 0x5aa35aa35aa35aa3}

var errNoStore = errors.New("the kernel stored no result: the compiler may have removed the operation as undefined")

// worker judges blocks on one goroutine.
type worker struct {
	task      *Task
	t         number.Type
	runner    kernel.Worker
	block     kernel.Block
	batch     inputs.Batch
	reference *exact.Evaluator
	explainer *explainer       // or nil
	estimator *sweep.Estimator // or nil

	singles []uint64 // the batch's results one at a time, or empty
	open    []kernel.Outcome

	tally   *tally
	remarks remarks
	patches []patch
}

func openWorker(ctx context.Context, task *Task) (*worker, error) {
	runner, err := task.Runner.Open(ctx)
	if err != nil {
		return nil, err
	}
	w := &worker{
		task: task, t: task.Type, runner: runner, block: runner.Block(),
		reference: exact.New(task.Reference), explainer: newExplainer(task), tally: newTally(task.Type),
	}
	if task.Set.Exhaustive && !task.noEstimates {
		w.estimator = sweep.New(task.Signature, task.path)
	}
	return w, nil
}

func (w *worker) input(i int) (in inputs.Point) {
	for operand := range w.task.Arity {
		in[operand] = w.block.Get(w.t, operand, i)
	}
	return in
}

func (w *worker) result(i int) uint64 { return w.block.Get(w.t, kernel.ResultPlane, i) }

// run runs the batch in one mode. Results that are all the poison are run again
// over another, since that may be what the kernel computes.
func (w *worker) run(ctx context.Context, mode kernel.Mode) (err error) {
	for _, poison := range poisons {
		poison &= w.t.Mask()
		vector.Ramp(w.block, w.t, kernel.ResultPlane, 0, w.batch.Len, poison, 0)
		if w.open, err = w.runner.Run(ctx, w.batch.Len, mode); err != nil || len(w.open) > 0 {
			return err
		}
		for i := range w.batch.Len {
			if w.result(i) != poison {
				return nil
			}
		}
	}
	return errNoStore
}

// runBoth leaves the loop's results in the block, and any others in w.singles.
func (w *worker) runBoth(ctx context.Context) error {
	w.singles = w.singles[:0]
	if hasSingle(w.task.Runner) && w.batch.First < inputs.Standard {
		if err := w.run(ctx, kernel.Single); err != nil {
			return err
		}
		for i := range w.batch.Len {
			w.singles = append(w.singles, w.result(i))
		}
		for _, o := range w.open {
			w.singles[o.Index] = o.Low
		}
		w.remarks.compared += uint64(w.batch.Len)
	}
	return w.run(ctx, kernel.Loop)
}

// modesDiffer reports whether element i has another result one at a time.
func (w *worker) modesDiffer(i int) bool {
	if len(w.singles) == 0 {
		return false
	}
	loop, single := w.result(i), w.singles[i]
	return loop != single && !(w.t.IsFloat() && w.t.IsNaN(loop) && w.t.IsNaN(single))
}

// examine judges element i by its worse result, and gathers what the notes need.
func (w *worker) examine(i int, in inputs.Point, v exact.Value) finding {
	f := classify(w.t, w.reference, in, v, w.result(i))
	if w.modesDiffer(i) {
		r := &w.remarks
		if r.differing++; r.differing == 1 || in.Compare(r.example.in) < 0 {
			r.example = difference{in: in, loop: f.got, single: w.singles[i]}
		}
		switch single := classify(w.t, w.reference, in, v, w.singles[i]); {
		case single.worse(&f):
			r.singleWorse++
			f = single
		case f.worse(&single):
			r.loopWorse++
		}
	}
	if w.explainer != nil && f.class <= misrounded {
		w.remarks.explain(w.explainer, in, f.got)
	}
	return f
}

// eachClosed calls visit for the batch's elements that are not open, in order.
func (w *worker) eachClosed(ctx context.Context, visit func(i int)) error {
	open := w.open
	for i := range w.batch.Len {
		// A hard formula can take a millisecond an input.
		if i%1024 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if len(open) > 0 && open[0].Index == i {
			open = open[1:]
			continue
		}
		visit(i)
	}
	return nil
}

// judgeClosely counts a batch, in every mode and with explanations.
func (w *worker) judgeClosely(ctx context.Context) error {
	if err := w.runBoth(ctx); err != nil {
		return err
	}
	w.countOpen()
	return w.eachClosed(ctx, func(i int) {
		in := w.input(i)
		if v := w.reference.Eval(in); w.decided(v) {
			f := w.examine(i, in, v)
			w.tally.add(&f, v)
		}
	})
}

// survey is judgeClosely without the counting, which it leaves to the sweep.
func (w *worker) survey(ctx context.Context) error {
	if err := w.runBoth(ctx); err != nil {
		return err
	}
	return w.eachClosed(ctx, func(i int) {
		if w.explainer == nil && !w.modesDiffer(i) {
			return
		}
		in := w.input(i)
		if v := w.reference.Eval(in); v.State == exact.Decided {
			if f := w.examine(i, in, v); f.got != w.result(i) {
				w.patches = append(w.patches, patch{index: w.task.Set.Index(in), got: f.got})
			}
		}
	})
}

// count judges the loop's result for element i by the exact reference.
func (w *worker) count(i int) {
	in := w.input(i)
	if v := w.reference.Eval(in); w.decided(v) {
		f := classify(w.t, w.reference, in, v, w.result(i))
		w.tally.add(&f, v)
	}
}

// decided counts v if it is undecided.
func (w *worker) decided(v exact.Value) bool {
	if v.State == exact.Undecided {
		w.tally.undecided++
	}
	return v.State == exact.Decided
}

// countOpen counts the batch's open inputs, and the errors that they allow.
func (w *worker) countOpen() {
	for _, o := range w.open {
		in := w.input(o.Index)
		v := w.reference.Eval(in)
		if v.State == exact.Outside {
			continue
		}
		w.tally.open++
		switch {
		case o.Unbounded || o.NaN:
			w.tally.bound.unbounded = true
		case v.State == exact.Decided:
			w.tally.bound.merge(w.allowed(in, v, o.Low))
			w.tally.bound.merge(w.allowed(in, v, o.High))
		}
	}
}

// allowed is the error of one result that an open input may have. As with real
// bits, flushing is not an error in ULP.
func (w *worker) allowed(in inputs.Point, v exact.Value, got uint64) bound {
	t := w.t
	steps := stepsBetween(t, got, v.Bits)
	switch classify(t, w.reference, in, v, got).class {
	case flushed:
		return bound{}
	case correct:
		steps = 0
	case special:
		if t.IsZero(got) && t.IsZero(v.Bits) {
			break
		}
		// An error of a few steps may cross the edge of overflow, where infinity is the next step.
		if t.IsNaN(got) || t.IsNaN(v.Bits) || steps >= t.MinNormal() {
			return bound{unbounded: true}
		}
		ulp := float64(steps)
		if t.IsInf(got) {
			ulp += v.ULP(v.Bits)
		}
		return bound{measured: true, ulp: ulp, ulpLow: ulp, steps: steps}
	}
	return bound{measured: true, ulp: v.ULP(got), ulpLow: v.ULPLow(got), steps: steps}
}

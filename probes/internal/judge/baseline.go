package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// Baseline is a second build, whose results are the reference.
type Baseline struct {
	Runner kernel.Runner
	// Type is that of Runner's kernel: the task's own, or f64 for a reference that may be wider.
	Type number.Type
	// Rest, if not nil, gives what f64 drops of a still wider reference, as exact.GivenPair takes it.
	Rest kernel.Runner
	// OtherCode is set if it is built from other code, which may convert an operand and so quiet a NaN.
	OtherCode bool
	// SameInstructions is set if both builds have the same code for the GPU. Whatever the hardware
	// chooses for an open input, it then chooses for both.
	SameInstructions bool
}

// baselineWorker runs a Baseline for one goroutine.
type baselineWorker struct {
	*Baseline
	t            number.Type // the task's
	arity        int
	runner, rest kernel.Worker

	// values is the reference for each element of the batch, and open has those that are only one choice of many.
	values []exact.Value
	open   []kernel.Outcome
	// alone has the batch's results one at a time, or is empty.
	alone []uint64
	// flushed is the reference at the batch's inputs once their subnormal operands are zeros.
	flushed map[inputs.Point]exact.Value
	merged  []kernel.Outcome
	sawOpen bool
}

func openBaseline(ctx context.Context, task *Task) (b *baselineWorker, err error) {
	b = &baselineWorker{Baseline: task.Baseline, t: task.Type, arity: task.Arity, flushed: map[inputs.Point]exact.Value{}}
	if b.runner, err = b.Runner.Open(ctx); err != nil {
		return nil, ofBaseline(err)
	}
	if b.Rest != nil {
		if b.rest, err = b.Rest.Open(ctx); err != nil {
			return nil, errors.Join(ofBaseline(err), b.runner.Close())
		}
	}
	return b, nil
}

func (b *baselineWorker) close() error {
	if b == nil {
		return nil
	}
	err := b.runner.Close()
	if b.rest != nil {
		err = cmp.Or(err, b.rest.Close())
	}
	return ofBaseline(err)
}

// ofBaseline keeps an error from being taken for one of the build under test.
func ofBaseline(err error) error {
	var limit *kernel.NotEmulatedError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &limit):
		return &kernel.NotEmulatedError{Reason: "in the baseline, " + limit.Reason}
	}
	return fmt.Errorf("in the baseline: %w", err)
}

// operands gives one operand of element i.
type operands func(operand, i int) uint64

func (b *baselineWorker) run(ctx context.Context, on kernel.Worker, n int, from operands, mode kernel.Mode) ([]kernel.Outcome, error) {
	block := on.Block()
	for operand := range b.arity {
		for i := range n {
			bits := from(operand, i)
			if b.Type != b.t {
				bits = math.Float64bits(b.t.Float64(bits))
			}
			block.Set(b.Type, operand, i, bits)
		}
	}
	open, err := runStoring(ctx, on, b.Type, n, mode)
	return open, ofBaseline(err)
}

// value takes a result of the baseline's kernel for the real one.
func (b *baselineWorker) value(bits uint64) exact.Value {
	if b.Type != b.t {
		return exact.GivenDouble(b.t, math.Float64frombits(bits))
	}
	return exact.Given(b.t, bits)
}

// compute appends the reference at n inputs to values. For an open input, it is the result of the nearest choices.
func (b *baselineWorker) compute(ctx context.Context, values []exact.Value, n int, from operands) ([]exact.Value, []kernel.Outcome, error) {
	open, err := b.run(ctx, b.runner, n, from, kernel.Loop)
	if err == nil && b.rest != nil {
		_, err = b.run(ctx, b.rest, n, from, kernel.Loop)
	}
	if err != nil {
		return nil, nil, err
	}
	block := b.runner.Block()
	for i := range n {
		bits := block.Get(b.Type, kernel.ResultPlane, i)
		v := b.value(bits)
		if b.rest != nil {
			v = exact.GivenPair(math.Float64frombits(bits), math.Float64frombits(b.rest.Block().Get(b.Type, kernel.ResultPlane, i)))
		}
		if b.OtherCode && b.hidesSignal(from, i, v) {
			v.State = exact.Outside
		}
		values = append(values, v)
	}
	return values, open, nil
}

// hidesSignal reports whether a signalling NaN gave a number. With a conversion less, it might not have.
func (b *baselineWorker) hidesSignal(from operands, i int, v exact.Value) bool {
	t := b.t
	for operand := 0; operand < b.arity && t.IsFloat(); operand++ {
		if bits := from(operand, i); t.IsNaN(bits) && bits&t.NaN() != t.NaN() {
			return !t.IsNaN(v.Bits)
		}
	}
	return false
}

// at appends the reference at some inputs to values.
func (b *baselineWorker) at(ctx context.Context, values []exact.Value, points []inputs.Point) ([]exact.Value, []kernel.Outcome, error) {
	return b.compute(ctx, values, len(points), func(operand, i int) uint64 { return points[i][operand] })
}

func (w *worker) operand(operand, i int) uint64 { return w.block.Get(w.t, operand, i) }

// consultAlone runs the batch one element at a time. The baseline's vector body may differ from its tail too.
func (w *worker) consultAlone(ctx context.Context) error {
	b := w.baseline
	if _, err := b.run(ctx, b.runner, w.batch.Len, w.operand, kernel.Single); err != nil {
		return err
	}
	b.alone = b.alone[:0]
	for i := range w.batch.Len {
		b.alone = append(b.alone, b.value(b.runner.Block().Get(b.Type, kernel.ResultPlane, i)).Bits)
	}
	return nil
}

// agreesAlone reports whether element i's result one at a time is the baseline's, called in that way.
func (w *worker) agreesAlone(i int, got uint64) bool {
	return w.baseline != nil && exact.Given(w.t, w.baseline.alone[i]).Matches(got)
}

// consult takes the reference for a batch that has run in the loop. An input is open if either build leaves it so.
func (w *worker) consult(ctx context.Context) (err error) {
	b := w.baseline
	if err := w.consultFlushed(ctx); err != nil {
		return err
	}
	var open []kernel.Outcome
	if b.values, open, err = b.compute(ctx, b.values[:0], w.batch.Len, w.operand); err != nil {
		return err
	}
	own := w.open
	b.open, b.merged = b.open[:0], b.merged[:0]
	for _, o := range open {
		if b.closeEnough(&o) {
			continue
		}
		for len(own) > 0 && own[0].Index < o.Index {
			b.merged, own = append(b.merged, own[0]), own[1:]
		}
		got := w.result(o.Index)
		both := kernel.Outcome{Index: o.Index, Low: got, High: got, OnlyFusing: true}
		if len(own) > 0 && own[0].Index == o.Index {
			both, own = own[0], own[1:]
		}
		if b.SameInstructions && both == o && b.values[o.Index].Matches(got) {
			b.sawOpen = true
			continue
		}
		both.Unbounded = both.Unbounded || o.Unbounded || o.NaN
		both.Fusing, both.OnlyFusing = both.Fusing || o.Fusing, both.OnlyFusing && o.OnlyFusing
		b.open, b.merged, b.sawOpen = append(b.open, o), append(b.merged, both), true
	}
	b.merged = append(b.merged, own...)
	w.open = b.merged
	return nil
}

// closeEnough reports whether a wider baseline's range is too narrow to show in any figure.
func (b *baselineWorker) closeEnough(o *kernel.Outcome) bool {
	const steps = 1 << 7 // 2^-22 ULP of f32, as an estimate of the exact value may be off
	return b.Type != b.t && !o.NaN && !o.Unbounded && b.value(o.Low).Bits == b.value(o.High).Bits && stepsBetween(b.Type, o.Low, o.High) <= steps
}

func (w *worker) consultFlushed(ctx context.Context) error {
	b := w.baseline
	clear(b.flushed)
	var points []inputs.Point
	for i := 0; i < w.batch.Len && w.t.IsFloat(); i++ {
		in := w.input(i)
		if zeros := b.flush(in); zeros != in {
			if _, listed := b.flushed[zeros]; !listed {
				points, b.flushed[zeros] = append(points, zeros), exact.Value{}
			}
		}
	}
	if len(points) == 0 {
		return nil
	}
	values, _, err := b.at(ctx, nil, points)
	for i, v := range values {
		b.flushed[points[i]] = v
	}
	return err
}

func (b *baselineWorker) flush(in inputs.Point) inputs.Point {
	for i := range b.arity {
		in[i] = b.t.Flush(in[i])
	}
	return in
}

// explainsByFlushing is exact.Evaluator.Flushed for an input of the batch, whose reference is v.
func (b *baselineWorker) explainsByFlushing(in inputs.Point, v exact.Value, got uint64, how exact.Flushing) bool {
	if !b.t.IsFloat() {
		return false
	}
	if zeros := b.flush(in); how.Operands && zeros != in {
		if f, known := b.flushed[zeros]; known && f.State == exact.Decided && (f.Matches(got) || how.Results && f.FlushesTo(got)) {
			return true
		}
	}
	return how.Results && v.FlushesTo(got)
}

// references appends what the reference of element i, which is v or near it, may be
// at its farthest from any result. Zero is among them, since its ULP is the least.
func (w *worker) references(values []exact.Value, i int, v exact.Value) []exact.Value {
	b := w.baseline
	if b == nil {
		return append(values, v)
	}
	at, isOpen := slices.BinarySearchFunc(b.open, i, func(o kernel.Outcome, i int) int { return o.Index - i })
	if !isOpen {
		return append(values, v)
	}
	low, high := b.value(b.open[at].Low), b.value(b.open[at].High)
	if t := b.t; t.IsFloat() && (low.Bits^high.Bits)&t.Sign() != 0 && !t.IsZero(low.Bits) && !t.IsZero(high.Bits) {
		values = append(values, exact.Given(t, 0))
	}
	return append(values, low, high)
}

// oneByOne is a baseline for searches that need one input after another. It keeps its first error.
type oneByOne struct {
	eval func(inputs.Point) ([]exact.Value, error)
	err  error
}

func (b *baselineWorker) oneByOne(ctx context.Context) *oneByOne {
	return &oneByOne{eval: func(in inputs.Point) ([]exact.Value, error) {
		values, _, err := b.at(ctx, nil, []inputs.Point{in})
		return values, err
	}}
}

func (o *oneByOne) Eval(in formula.Operands) exact.Value {
	if o.err == nil {
		var values []exact.Value
		if values, o.err = o.eval(in); o.err == nil {
			return values[0]
		}
	}
	return exact.Value{State: exact.Undecided}
}

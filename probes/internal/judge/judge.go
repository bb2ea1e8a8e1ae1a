// Package judge runs a kernel on a set of inputs and compares every result with
// the reference: an exact one, or a second build.
package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/sourcegraph/conc"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
	"github.com/flagmatrix/flagmatrix/probes/internal/vector"
)

// ErrNoInputs is the error for a set in which no input has a defined result.
var ErrNoInputs = errors.New(verdict.NoDefinedResult + ": an integer result must fit its type, a divisor must not be zero, pow, hypot, fmin and fmax must not get a signalling NaN, and nothing may hang on which of two opposite zeros fmin or fmax returns")

// Task is one kernel to judge.
type Task struct {
	kernel.Signature
	// Written is the kernel's code as a formula, or nil if that is not known. It
	// serves only to explain wrong results.
	Written *formula.Node
	// Promoted, if not nil, is that code as C reads it, where sqrt(x) works in double.
	Promoted *formula.Node
	Set      *inputs.Set
	Runner   kernel.Runner
	// Baseline, if not nil, is the reference, and the Signature has none.
	Baseline *kernel.Baseline
	// Regions are those to try, or none for all. Other inputs are skipped, as those outside the domain are.
	Regions []verdict.Region
	Budgets []verdict.Budget
	Typical bool // try that sample too
	// HandOver, if not nil, is asked when an input first turns out to be open. If it returns true, the result has no Precision.
	HandOver func() bool
	// Jobs is the most workers to open. Zero means one for each processor.
	Jobs int
	// Progress, if not nil, is called after each block, never by two goroutines at once.
	Progress func(done, total uint64)

	flushing  func() exact.Flushing // observes it on the first call
	handsOver func() bool           // only for when an input is open

	// For tests, which compare the ways to a result.
	path        vector.Path
	noEstimates bool // every input goes to the exact reference
	alwaysSweep bool // even a small exhaustive set
}

// swept reports whether the set is too large to look at each input closely.
func (t *Task) swept() bool {
	return t.Set.Exhaustive && (t.Set.Len > inputs.Standard || t.alwaysSweep)
}

// emptyRegions is ErrNoInputs where only some regions were tried.
type emptyRegions []verdict.Region

func (e emptyRegions) Error() string {
	return "none of the inputs is in the region " + words.Join(e, "or")
}

func (emptyRegions) Is(target error) bool { return target == ErrNoInputs }

func (t *Task) noInputs() error {
	if len(t.Regions) > 0 {
		return emptyRegions(t.Regions)
	}
	return ErrNoInputs
}

// Run judges a kernel. Its result does not depend on Jobs.
func Run(ctx context.Context, task Task) (*verdict.Tally, error) {
	if task.Jobs <= 0 {
		task.Jobs = runtime.GOMAXPROCS(0)
	}
	var unobserved error
	task.flushing = sync.OnceValue(func() (shown exact.Flushing) {
		shown, unobserved = observeFlushing(ctx, &task)
		return shown
	})
	task.handsOver = sync.OnceValue(func() bool { return task.HandOver != nil && task.HandOver() })
	p := &pool{task: &task}
	err := p.judge(ctx)
	var rates *typical
	if err == nil && task.Typical && !p.handedOver() {
		rates, err = p.typical(ctx)
	}
	caveats := p.caveats() // before inputs that are not counted add any
	var described description
	if err == nil && !p.handedOver() {
		described, err = p.describe(ctx)
	}
	if closed := p.close(); err == nil {
		err = closed
	}
	// An emulator's limit is met again on every try. Any other failure may not be, and leaves the cause in doubt.
	if err == nil && unobserved != nil && !errors.As(unobserved, new(*kernel.NotEmulatedError)) {
		err = fmt.Errorf("while testing whether the build flushes: %w", unobserved)
	}
	if err != nil {
		return nil, err
	}

	total, precision, observed, openBaseline := newTally(task.Type), newPrecision(&task), &remarks{}, false
	for _, w := range p.idle {
		openBaseline = openBaseline || w.baseline != nil && w.baseline.sawOpen
		total.merge(w.tally)
		precision.merge(w.precision)
		observed.merge(&w.remarks)
	}
	result := total.result(task.Signature)
	if result.Inputs == 0 {
		return nil, task.noInputs()
	}
	if !p.handedOver() {
		result.Precision = precision.result(task.Signature)
		result.Precision.Edges, result.Conduct = described.edges, described.conduct
		result.Precision.FormulaULP = formulaULP(&task, &precision.regions[exact.Ordinary].unflushedMaxima.ulp)
		result.Precision.Modes = modesOf(task.Set, observed, rates)
	}
	result.Exhaustive = task.Set.Exhaustive
	result.Notes = observed.notes(task.Signature, task.swept())
	result.Caveats = caveats
	result.Notes = append(result.Notes, result.Caveats...)
	if result.Undecided > 0 {
		result.Notes = append(result.Notes,
			fmt.Sprintf("the reference could not decide the rounding of %d of the %d inputs", result.Undecided, result.Inputs))
	}
	if unobserved != nil {
		result.Notes = append(result.Notes, fmt.Sprintf("flushing could explain some results, but the test for it failed: %v", unobserved))
	}
	if task.Set.Note != "" {
		result.Notes = append(result.Notes, task.Set.Note)
	}
	rates.addTo(result)
	if openBaseline {
		if err := addBaselineRanges(ctx, &task, result); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// pool is the workers of one Task.
type pool struct {
	task *Task

	mu   sync.Mutex
	idle []*worker
	done uint64
}

// handedOver reports whether the caller wants no precision. The workers must be idle.
func (p *pool) handedOver() bool {
	return slices.ContainsFunc(p.idle, func(w *worker) bool { return w.tally.open > 0 }) && p.task.handsOver()
}

func (p *pool) judge(ctx context.Context) error {
	set := p.task.Set
	if !p.task.swept() {
		return p.pass(ctx, set, func(ctx context.Context, w *worker) error {
			defer p.advance(w.batch.Len)
			return w.judgeInFull(ctx)
		})
	}

	// A sample gives the notes, and the inputs that fare worse one at a time.
	// The sweep then counts those by that result.
	if p.task.surveyed() {
		if err := p.pass(ctx, set.Sample(), func(ctx context.Context, w *worker) error { return w.survey(ctx) }); err != nil {
			return err
		}
	}
	var patches []patch
	for _, w := range p.idle {
		patches, w.patches = append(patches, w.patches...), nil
	}
	slices.SortFunc(patches, func(a, b patch) int { return cmp.Compare(a.index, b.index) })
	return p.pass(ctx, set, func(ctx context.Context, w *worker) error {
		n, err := w.sweepOneOrTwo(ctx, patches)
		p.advance(n)
		return err
	})
}

// surveyed reports whether a sweep needs a sample first.
func (t *Task) surveyed() bool { return hasSingle(t.Runner) || newExplainer(t) != nil }

func hasSingle(r kernel.Runner) bool { return slices.Contains(r.Modes(), kernel.Single) }

// pass calls handle for each batch of a set. Opening a worker may cost a process
// and a run-time compile, so a worker calls for two more only when it has done a
// block and enough are left.
func (p *pool) pass(ctx context.Context, set *inputs.Set, handle func(context.Context, *worker) error) error {
	var (
		stream  = set.Stream()
		group   conc.WaitGroup
		started int // guarded by p.mu, as is failure
		failure error
		start   func()
	)
	// Workers outlive a pass, so they are opened under ctx and only run under this.
	running, stop := context.WithCancel(ctx)
	defer stop()
	work := func() error {
		w, err := p.acquire(ctx)
		if err != nil {
			return err
		}
		defer p.release(w)
		w.stream = stream
		for first := true; running.Err() == nil && stream.Next(w.block, &w.batch); first = false {
			if err := handle(running, w); err != nil {
				return err
			}
			if first {
				start()
				start()
			}
		}
		return nil
	}
	start = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if started == p.task.Jobs || stream.Left() < 2*uint64(started) {
			return
		}
		started++
		group.Go(func() {
			if err := work(); err != nil {
				p.mu.Lock()
				defer p.mu.Unlock()
				failure = cmp.Or(failure, err)
				stop()
			}
		})
	}
	start()
	group.Wait()
	return cmp.Or(ctx.Err(), failure)
}

// acquire returns an idle worker, or opens one.
func (p *pool) acquire(ctx context.Context) (*worker, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		w := p.idle[last]
		p.idle = p.idle[:last]
		return w, nil
	}
	p.mu.Unlock()
	return openWorker(ctx, p.task)
}

func (p *pool) release(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
}

func (p *pool) advance(n int) {
	if p.task.Progress == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += uint64(n)
	p.task.Progress(p.done, p.task.Set.Len)
}

func (p *pool) caveats() (caveats []string) {
	for _, w := range p.idle {
		if q, ok := w.runner.(kernel.Qualified); ok {
			caveats = append(caveats, q.Caveats()...)
		}
		if w.baseline == nil {
			continue
		}
		if q, ok := w.baseline.runner.(kernel.Qualified); ok {
			caveats = append(caveats, q.Caveats()...)
		}
	}
	slices.Sort(caveats)
	return slices.Compact(caveats)
}

func (p *pool) close() (err error) {
	for _, w := range p.idle {
		err = cmp.Or(err, w.runner.Close(), w.baseline.close())
	}
	return err
}

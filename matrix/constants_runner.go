package matrix

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes"
)

// newVisibleRunner runs each input on the one of p's Visible kernels that has it. Any other input,
// which the judge tries only to explain a result, goes to p's own kernel.
func newVisibleRunner(p probes.Probe, visible []probes.Probe, runnerOf func(probes.Probe) (kernel.Runner, error)) (kernel.Runner, error) {
	own, err := runnerOf(p)
	if err != nil || len(visible) == 0 {
		return own, err
	}
	r := &visibleRunner{Runner: own, t: p.Type, arity: p.Arity, kernels: map[formula.Operands]kernel.Runner{}}
	for _, k := range visible {
		var operands formula.Operands
		for i, text := range k.Operands() {
			operands[i], _ = number.Parse(k.Type, text) // it was written from bits
		}
		if r.kernels[operands], err = runnerOf(k); err != nil {
			return nil, err
		}
	}
	return r, nil
}

type visibleRunner struct {
	kernel.Runner
	t       number.Type
	arity   int
	kernels map[formula.Operands]kernel.Runner
}

func (r *visibleRunner) Open(context.Context) (kernel.Worker, error) {
	return &visibleWorker{visibleRunner: r, lent: borrowBlock()}, nil
}

// spareBlocks serve the workers for visible operands. Each runs a few inputs, and to clear a new block would take longer.
var spareBlocks = sync.Pool{New: func() any { return new(kernel.NewBlock()) }}

// lent is one of spareBlocks, until it is closed.
type lent struct{ block *kernel.Block }

func borrowBlock() lent { return lent{spareBlocks.Get().(*kernel.Block)} }

func (l *lent) Block() kernel.Block { return *l.block }

func (l *lent) Close() error {
	if l.block != nil {
		spareBlocks.Put(l.block)
	}
	l.block = nil
	return nil
}

type visibleWorker struct {
	*visibleRunner
	lent
	caveats []string
}

func (w *visibleWorker) Caveats() []string { return w.caveats }

func (w *visibleWorker) Run(ctx context.Context, n int, mode kernel.Mode) ([]kernel.Outcome, error) {
	var open []kernel.Outcome
	var others []int
	for i := range n {
		var operands formula.Operands
		for plane := range w.arity {
			operands[plane] = w.block.Get(w.t, plane, i)
		}
		runner := w.kernels[operands]
		if runner == nil {
			others = append(others, i)
			continue
		}
		outcomes, err := w.runOn(ctx, runner, []int{i}, mode)
		if err != nil {
			return nil, err
		}
		open = append(open, outcomes...)
	}
	outcomes, err := w.runOn(ctx, w.Runner, others, mode)
	open = append(open, outcomes...)
	slices.SortFunc(open, func(a, b kernel.Outcome) int { return a.Index - b.Index })
	return open, err
}

// runOn has a runner compute some of the block's elements.
func (w *visibleWorker) runOn(ctx context.Context, runner kernel.Runner, elements []int, mode kernel.Mode) (open []kernel.Outcome, err error) {
	if len(elements) == 0 {
		return nil, nil
	}
	worker, err := runner.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, worker.Close()) }()
	for i, element := range elements {
		for plane := range w.arity {
			worker.Block().Set(w.t, plane, i, w.block.Get(w.t, plane, element))
		}
	}
	outcomes, err := worker.Run(ctx, len(elements), mode)
	if err != nil {
		return nil, err
	}
	for i, element := range elements {
		w.block.Set(w.t, kernel.ResultPlane, element, worker.Block().Get(w.t, kernel.ResultPlane, i))
	}
	for _, o := range outcomes {
		o.Index = elements[o.Index]
		open = append(open, o)
	}
	if qualified, ok := worker.(kernel.Qualified); ok {
		w.caveats = slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.caveats, qualified.Caveats()))))
	}
	return open, nil
}

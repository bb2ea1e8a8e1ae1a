package probes

import (
	"context"
	"errors"
	"fmt"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/expr"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
	"github.com/flagmatrix/flagmatrix/probes/internal/judge"
)

// ErrNoInputs is wrapped by Judge's error when no input has a defined result,
// such as ipow at 10, 100. It is a mistake in the Inputs, not in the kernel.
var ErrNoInputs = judge.ErrNoInputs

// JudgeOptions change how Judge works and what it adds, never which inputs it starts with.
type JudgeOptions struct {
	// Jobs is the most workers that run at once. Zero means one for each processor.
	Jobs int
	// Progress, if not nil, is told how many inputs are done. Calls never overlap.
	Progress func(done, total uint64)
	// Budgets each get an outcome in the tally's Precision.
	Budgets []verdict.Budget
	// Typical adds the typical sample to the tally's Precision.
	Typical bool
	// HandOver, if not nil, is asked once, when some input turns out to be open. If it returns
	// true, the caller will take the precision from another runner, and the tally has none.
	HandOver func() bool
	// KeepInputs spares the later calls of a run the drawing of the same inputs, in bounded memory.
	KeepInputs bool
	// Baseline is the reference of a probe that is judged AgainstBuild.
	Baseline *kernel.Baseline
}

// Judge runs p's kernel on the inputs and compares each result with the
// reference. An error of the runner, or of ctx, is returned as it is.
func Judge(ctx context.Context, p Probe, in Inputs, runner kernel.Runner, options JudgeOptions) (*verdict.Tally, error) {
	if p.AgainstBuild && options.Baseline == nil {
		return nil, fmt.Errorf("%s is compared with a second build, and there is none", p.Name)
	}
	set, err := in.set(p)
	if err != nil {
		return nil, err
	}
	if options.KeepInputs {
		keep.Zero[inputs.Store](ctx).Share(fmt.Sprintf("%q %q %q %q %v %v %t %#v", p.Name, p.Code, p.Exact, p.Domain, p.syntax, p.kinds, p.plainC, in), set)
	}
	tally, err := judge.Run(ctx, judge.Task{
		Signature: p.Signature, Written: p.written(), Promoted: p.promoted(), Set: set, Regions: set.Regions(), Runner: runner,
		Baseline: options.Baseline,
		Jobs:     options.Jobs, Progress: options.Progress, Budgets: options.Budgets, Typical: options.Typical, HandOver: options.HandOver,
	})
	if errors.Is(err, ErrNoInputs) {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	if err != nil {
		return nil, err
	}
	if note := set.Shortfall(tally.Inputs); note != "" {
		tally.Notes = append(tally.Notes, note)
	}
	return tally, nil
}

// written is the kernel's code as a formula, or nil if it cannot be read as one.
func (p Probe) written() *formula.Node {
	if p.Code == "" || p.isOwnReference() {
		return p.Reference.Root
	}
	reading, err := expr.Parse(p.Code, expr.Options{Type: p.Type, Stepwise: true, Syntax: p.syntax, Kinds: p.kinds})
	if err != nil {
		return nil
	}
	return reading.Root
}

// promoted is a user's code as C reads it, or nil.
func (p Probe) promoted() *formula.Node {
	reading, err := expr.Parse(p.Code, expr.Options{Type: p.Type, Stepwise: true, PlainC: true, Syntax: p.syntax})
	if err != nil {
		return nil
	}
	return reading.Root
}

package verdict

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
)

// FlushesSubnormals is the text of the edge of flushed results.
const FlushesSubnormals = "flushes subnormals"

// Conduct is how a kernel's results compare with IEEE arithmetic on its source.
type Conduct struct {
	// Written is the source as a formula, or nil if it cannot be read as one.
	Written *formula.Node
	// Liberties are those that a rewritten source must take to give the kernel's results.
	Liberties []Liberty
	// Inexact is set if the source divides or takes a root, has no operation that IEEE 754
	// lets be misrounded, and gives the kernel's results in none of its rewritten forms.
	Inexact bool
	// SeemsToFlush is set if the rewritten source gives the results that count as flushed, with no flushing.
	SeemsToFlush bool
}

// Computed is the arithmetic of emitted code.
type Computed struct {
	// Results has a formula for each value that may be stored. They share their nodes.
	Results []*formula.Node
	// Estimate is set if the error of an approximate instruction reaches a result.
	Estimate bool
	// Corrected is set if each approximate instruction is part of a vendor's correctly rounded sequence.
	Corrected bool
	// Flushes is set if an instruction on the way is marked as flushing.
	Flushes bool
}

// Unread stands in Computed for a step that is no arithmetic: a selection, an estimate, a shift.
const Unread formula.Op = "unread"

// liberties combines what the run and the code show. The driver has no say.
func (e Evidence) liberties() []Liberty {
	run, seen := e.Run, e.Run.Conduct.Liberties
	flushes := (run.Flushed > 0 || run.Precision != nil && run.Precision.All.Flushed > 0) && !run.Conduct.SeemsToFlush
	if code := e.Code; code != nil {
		flushes = flushes || code.Flow == FlowFlushes && code.Computed.Flushes
		if run.Conduct.Written != nil {
			seen = slices.Concat(seen, rewrites(run.Conduct.Written, code.Computed.Results))
		}
	}
	shown := map[Liberty]bool{Approximates: e.approximates(), FlushesToZero: flushes}
	return slices.DeleteFunc(slices.Clone(Liberties), func(l Liberty) bool { return !shown[l] && !slices.Contains(seen, l) })
}

// approximates reports whether an estimate's error reaches the result. A correctly
// rounded sequence may start from one, and a library's polynomial is none.
func (e Evidence) approximates() bool {
	run, code := e.Run, e.Code
	switch {
	case run.Precision != nil && run.Precision.All.harmless(), code != nil && code.Computed.Corrected && code.Flow != FlowApproximate:
		return false
	case run.Open > 0 && run.OpenTo != FusingAlone && !e.AgainstBuild: // or it may be the baseline that is open
		return true
	case code == nil:
		return run.Conduct.Inexact
	case code.Flow == FlowApproximate:
		// IR only allows an approximation. It takes the results to show one.
		return code.Computed.Estimate || run.Conduct.Inexact
	}
	return false
}

// harmless reports whether a whole sample, and not just a few given inputs, is right but for flushing.
func (e *Errors) harmless() bool {
	const sample = 1 << 14
	return e.Inputs >= sample && e.Open == 0 && e.Wrong == e.Flushed
}

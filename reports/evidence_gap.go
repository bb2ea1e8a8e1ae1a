package reports

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// The same GPU code has other figures if a device ran it, if the model is not confirmed for its
// ptxas, or if no disassembler showed what ptxas fused. None of that is a change of the compiler's.

// evidenceGap is a clause that says how r is known otherwise than an earlier result. It is empty if they are known alike.
func (r *Result) evidenceGap(earlier *Result) string {
	switch doubts := r.figures().OpenTo + earlier.figures().OpenTo; {
	case r.Basis == "" || earlier.Basis == "":
	case r.Basis != earlier.Basis:
		return "the basis went from " + string(earlier.Basis) + " to " + string(r.Basis)
	case r.Basis != verdict.Emulated:
	case doubts != "" && (r.SASS == nil) != (earlier.SASS == nil):
		return "a disassembler showed what ptxas fused in only one"
	case r.modelGaps() != earlier.modelGaps() || r.modelled() != earlier.modelled() && r.figures().Open+earlier.figures().Open > 0:
		return modelGap
	case r.figures().OpenTo != earlier.figures().OpenTo && r.sameGPUCode(earlier):
		return "the machine code settles what ptxas fused in only one"
	}
	return ""
}

const modelGap = "the model of the GPU covers more of one"

// doubtSince is the gap in the evidence that may be all of a change. No gap explains other
// instructions, and the model does not explain another envelope.
func (r *Result) doubtSince(earlier *Result) string {
	gap := r.evidenceGap(earlier)
	if r.Basis == earlier.Basis && !sameSet(r.Instructions, earlier.Instructions) || gap == modelGap && !r.modelled() && !earlier.modelled() {
		return ""
	}
	return gap
}

func (r *Result) modelGaps() string { return strings.Join(cmp.Or(r.Model, &Model{}).Gaps, "\n") }

// sameGPUCode includes the options of ptxas. A CPU's code says too little: its link may flush, or bring other functions.
func (r *Result) sameGPUCode(other *Result) bool {
	return target.IsArchitecture(r.Target) && r.Target == other.Target && r.sameCode(other) && slices.Equal(r.Driver, other.Driver)
}

func (r *Result) sameCode(other *Result) bool {
	return r.Code != nil && other.Code != nil && r.Code.Digest != "" && r.Code.Digest == other.Code.Digest
}

// sameButForEvidence reports whether two results are known in different ways, and show no difference beyond that.
func (r *Result) sameButForEvidence(other *Result) bool {
	p, q := r.Precision, other.Precision
	switch {
	case p == nil || q == nil || !r.decided() || !other.decided() || r.evidenceGap(other) == "":
		return false
	case r.sameGPUCode(other):
		return !r.belies(other) && !other.belies(r)
	case r.Promise != other.Promise:
		return false
	case p.All.Open+q.All.Open == 0: // the verdicts may differ, since one is the envelope's
		return r.sameFigures(other)
	}
	return r.Basis == other.Basis && r.Verdict == other.Verdict && reflect.DeepEqual(r.Measured, other.Measured)
}

// belies reports whether a device did worse than the emulation of its code allows, as after a fault of ptxas.
func (r *Result) belies(emulated *Result) bool {
	return r.Basis == verdict.Device &&
		slices.ContainsFunc(verdict.Rank(emulated.Precision, r.Precision).Differences, func(d verdict.Difference) bool { return d.Worse })
}

func (r *Result) sameFigures(other *Result) bool {
	p, q := r.Precision, other.Precision
	return verdict.Figures(p) == verdict.Figures(q) && reflect.DeepEqual(p.Modes, q.Modes) && reflect.DeepEqual(p.Edges, q.Edges)
}

// unevenBounds reports whether two precisions are both bounds, of which the model narrowed one further than it can the other.
func unevenBounds(a, b *Result) bool {
	narrowed := func(r *Result) bool { return r.Precision.All.Open < r.figures().Open }
	return a.Precision != nil && b.Precision != nil && a.Precision.All.Open > 0 && b.Precision.All.Open > 0 &&
		a.modelGaps() != b.modelGaps() && narrowed(a) != narrowed(b)
}

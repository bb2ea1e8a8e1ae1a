package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const notPromised = "correct here, not promised"

// Sentence answers "is it correctly rounded?" for one result. It starts with
// Yes, No or Unknown, and says what the answer rests on and what limits it.
// The answer to --observed, if there is one, comes on a line before it.
func Sentence(r Result) string {
	if r.Status != verdict.OK {
		first, _, _ := strings.Cut(strings.TrimSpace(r.Message), "\n")
		return fullStop(fmt.Sprintf("Unknown: %s has no verdict, as %s%s", r.Probe, r.statusClause(), labelled(": ", shorten(first, 300))))
	}
	answer := "Unknown: the evidence does not show whether " + r.Probe + " is " + r.rightWord()
	switch r.Verdict {
	case verdict.Correct:
		answer = "Yes: " + r.Probe + r.correctClause()
	case verdict.Misrounds:
		answer = "No: " + r.Probe + r.misroundsClause()
	case verdict.Approximate:
		answer = "No: " + r.Probe + r.approximateClause()
	case verdict.Flushes:
		answer = "No: " + r.Probe + r.flushesClause()
	case verdict.Unknown:
	}
	limits := strings.Join(slices.Concat(r.modelLimits(), r.Caveats), "; and ")
	answer = fullStop(answer + labelled(", ", r.basisClause()) + labelled(": ", r.reason()) + labelled("; but ", limits))
	return joinPresent("\n", r.observedSentence(), joinPresent(" ", answer, r.modelAdvice()))
}

func (r *Result) statusClause() string {
	switch r.Status {
	case verdict.Rejected:
		return "the compiler rejected the flags"
	case verdict.Unsupported:
		return "it is unsupported"
	case verdict.Missing:
		return "something that the build needs is missing"
	case verdict.Failed:
		return "the build or run failed"
	case verdict.OK:
	}
	return "its status is " + strconv.Quote(string(r.Status))
}

// figures is never nil: where nothing ran, all its counts are zero.
func (r *Result) figures() *Measured {
	if r.Measured == nil {
		return &Measured{}
	}
	return r.Measured
}

// ran reports whether the verdict rests on a run.
func (r *Result) ran() bool {
	return r.Basis != verdict.Code && r.Basis != verdict.Driver && r.figures().Inputs > 0
}

func (r *Result) unpromised() bool {
	return r.Status == verdict.OK && r.Verdict == verdict.Correct && r.Promise == verdict.Approximate
}

// discrete reports whether a probe's answers are just right or wrong, so that an
// error in ULP says nothing.
func (r *Result) discrete() bool {
	operation, t := splitProbe(r.Probe)
	return t != 0 && !t.IsFloat() || operation == "isnan"
}

func (r *Result) unit() string {
	if r.discrete() {
		return ""
	}
	return " ULP"
}

func (r *Result) rightWord() string {
	if r.discrete() {
		return "exact"
	}
	return "correctly rounded"
}

// tried says how many inputs there were, and whether they were sampled or all.
func (m *Measured) tried() string {
	switch {
	case m.Inputs == 1:
		return "the 1 input tried"
	case m.Exhaustive && (m.Inputs == 1<<16 || m.Inputs == 1<<32):
		return "all " + count(m.Inputs, "input")
	case m.Exhaustive:
		return "all " + count(m.Inputs, "input") + " of the domain given"
	}
	return count(m.Inputs, "sampled input")
}

// share says on how many of the inputs something happened.
func (m *Measured) share(n uint64) string {
	if m.Inputs == 1 && n == 1 {
		return m.tried()
	}
	return thousands(n) + " of " + m.tried()
}

func (r *Result) correctClause() string {
	on := ""
	if r.ran() {
		on = " on " + r.tried()
	}
	if r.unpromised() {
		return " is " + notPromised + ": it is " + r.rightWord() + on
	}
	return " is " + r.rightWord() + on
}

func (r *Result) misroundsClause() string {
	m := r.figures()
	clause := " is not " + r.rightWord()
	// The largest error leaves special inputs out, so alone it would mislead.
	if m.MaxULP != nil && !r.discrete() && (m.Misrounded > 0 || m.Special == 0) {
		clause += " (max " + ulp(*m.MaxULP) + " ULP)"
	}
	if wrong := m.Misrounded + m.Special; wrong > 0 && m.Inputs > 0 {
		clause += " on " + m.share(wrong)
	}
	if m.Special > 0 {
		clause += ","
		if m.Misrounded > 0 {
			clause += " " + thousands(m.Special) + " of them"
		}
		clause += " with the wrong NaN, infinity or sign of zero"
	}
	if m.Worst != nil && (r.discrete() || m.Special > 0 || m.Inputs == 1) {
		operands := make([]string, len(m.Worst.Inputs))
		for i, operand := range m.Worst.Inputs {
			operands[i] = r.decimal(operand)
		}
		clause += fmt.Sprintf(" (at %s it gives %s for %s)", strings.Join(operands, ", "), r.decimal(m.Worst.Got), r.decimal(m.Worst.Want))
	}
	// The figures so far leave out the open inputs, which may be most.
	if m.Open > 0 {
		clause += ", and may be wrong on " + thousands(m.Open) + " more that are open"
		if m.OpenTo != "" {
			clause += " to " + m.doubt()
		}
		if m.Unbounded {
			clause += " (unbounded)"
		} else if m.BoundULP != nil {
			clause += " (by up to " + ulp(*m.BoundULP) + r.unit() + ")"
		}
	}
	return clause
}

func (r *Result) approximateClause() string {
	m := r.figures()
	clause := " is approximate"
	switch fusing := verdict.Doubt(m.OpenTo) == verdict.FusingAlone; {
	case fusing && m.BoundULP != nil:
		clause = " depends on " + m.doubt() + " (which allows an error of " + ulp(*m.BoundULP) + r.unit() + " on " + m.tried() + ")"
	case fusing:
		clause = " depends on " + m.doubt()
	case m.Unbounded:
		clause += " (unbounded: the documented bounds allow any error)"
	case m.BoundULP != nil:
		clause += " (the documented bounds allow an error of " + ulp(*m.BoundULP) + r.unit() + " on " + m.tried() + ")"
	}
	if m.Flushed > 0 {
		clause += " and flushes subnormals"
	}
	return clause
}

func (r *Result) flushesClause() string {
	if m := r.figures(); r.ran() && m.Flushed > 0 {
		clause := " flushes subnormals to zero on " + m.share(m.Flushed)
		if m.Flushed < m.Inputs && m.Open+m.Undecided == 0 {
			clause += " and is correctly rounded on the rest"
		}
		return clause
	}
	return " flushes subnormals to zero"
}

func (r *Result) basisClause() string {
	switch r.Basis {
	case verdict.Device:
		return "as run on the device"
	case verdict.Emulated:
		if r.modelled() && r.Verdict != verdict.Approximate { // that verdict rests on what the model left to the envelope
			return "with the emitted code emulated on " + r.Model.name()
		}
		return "with the emitted code emulated in software"
	case verdict.Code:
		return "as read from the emitted code"
	case verdict.Driver:
		return "going only by the driver's output"
	}
	return ""
}

// reason says what in the driver's output or in the code explains the verdict.
// It is empty if they point to another verdict: the evidence shows that apart.
func (r *Result) reason() string {
	l := cmp.Or(r.Layers, &Layers{})
	explains := func(v Verdict) bool {
		return v == r.Verdict || v == verdict.Approximate && (r.Verdict == verdict.Misrounds || r.unpromised())
	}
	switch {
	case r.Verdict == verdict.Unknown && (r.ran() || l.CodeReason == ""):
		if m := r.figures(); m.Undecided > 0 {
			return "the reference could not decide " + m.share(m.Undecided)
		}
		return strings.Join(r.Notes[:min(1, len(r.Notes))], "")
	case r.Verdict == verdict.Approximate && verdict.Doubt(r.figures().OpenTo) == verdict.FusingAlone:
		return "the PTX leaves that to ptxas, and no SASS settles it"
	case r.unpromised() && l.Code != verdict.Approximate:
		if l.Driver == verdict.Approximate {
			return labelled("the driver passes ", l.DriverReason)
		}
	case r.Basis == verdict.Driver:
		return labelled("it passes ", l.DriverReason)
	case explains(l.Code), l.Code == "" && !r.ran():
		return l.CodeReason
	}
	return ""
}

// word is the verdict, or the status where there is none.
func (r *Result) word() string {
	if r.Status != verdict.OK {
		return string(r.Status)
	}
	return string(r.Verdict)
}

// errorWords are the figures that a table's cell has room for.
func (r *Result) errorWords() []string {
	if r.Status != verdict.OK {
		return nil
	}
	m, unit := r.figures(), r.unit()
	var words []string
	switch {
	case r.discrete() && m.Misrounded > 0:
		words = append(words, thousands(m.Misrounded)+" wrong")
	case r.discrete() || m.MaxULP == nil:
	case r.Verdict == verdict.Misrounds && (m.Misrounded > 0 || m.Special == 0), r.Verdict == verdict.Correct && r.ran():
		words = append(words, ulp(*m.MaxULP)+unit)
	}
	if m.Special > 0 {
		words = append(words, thousands(m.Special)+" special")
	}
	if r.Verdict == verdict.Flushes && m.Flushed > 0 {
		words = append(words, count(m.Flushed, "input"))
	}
	switch {
	case r.Verdict == verdict.Correct || r.Verdict == verdict.Flushes:
	case m.Unbounded:
		words = append(words, "unbounded")
	case m.BoundULP != nil && (r.Verdict != verdict.Misrounds || m.MaxULP == nil || *m.BoundULP > *m.MaxULP):
		words = append(words, "bound "+ulp(*m.BoundULP)+unit)
	}
	if r.Observation != nil {
		words = append(words, "observed: "+cmp.Or(string(r.Observed), "unknown"))
	}
	return words
}

// brief is verdict, error and basis in a few words.
func (r *Result) brief() string {
	if r.Status != verdict.OK {
		return r.word()
	}
	return joinPresent(", ", r.headline(), r.mark(), strings.Join(r.errorWords(), ", "), string(r.Basis))
}

func (r *Result) headline() string {
	if r.unpromised() {
		return notPromised
	}
	return r.word()
}

package reports

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
)

// What kind of result one is, and the few words for it that every format shares.

const notPromised = "correct here, not promised"

// called names the probe in a sentence. A file has no code of the user's, so the formula stands for it.
func (r *Result) called() string {
	if r.File != nil || r.Table != nil {
		return words.Subject(r.Probe, strings.TrimSuffix(r.Reference, verdict.StepwiseSuffix))
	}
	return words.Subject(r.Probe, r.Expression)
}

const doesNotBuild = "does not build"

var diagnostic = regexp.MustCompile(`(?i)\berror( #\d+)?:|undefined (reference|symbol)`)

// failsToBuild reports whether a compiler found fault with the user's own code, which is likelier a mistake than a gap in its support.
func (r *Result) failsToBuild() bool {
	return r.Status == verdict.Unsupported && r.Own && diagnostic.MatchString(r.Message)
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
	return r.Discrete || t != 0 && !t.IsFloat() || operation == "isnan"
}

func (r *Result) unit() string {
	if r.discrete() {
		return ""
	}
	return " ULP"
}

func (r *Result) rightWord() string {
	if r.asWritten() {
		return "computed as written"
	}
	if r.discrete() && r.Baseline == nil {
		return "exact"
	}
	return r.says("correctly rounded")
}

// word is the verdict, or the status where there is none.
func (r *Result) word() string {
	if r.Status != verdict.OK {
		return string(r.Status)
	}
	return string(r.Verdict)
}

// brief is verdict, error and basis in a few words.
func (r *Result) brief() string {
	figure, rate, _ := r.PrecisionWords()
	if r.Status != verdict.OK {
		return figure
	}
	return joinPresent(", ", append(slices.Compact([]string{r.headline(), figure}), rate, r.budgetWords(), r.observedWords(), r.mark(), r.source())...)
}

func (r *Result) headline() string {
	if r.failsToBuild() {
		return doesNotBuild
	}
	if r.Baseline != nil && r.Status == verdict.OK {
		return r.baselineWord()
	}
	if r.unpromised() {
		return notPromised
	}
	if r.Status == verdict.OK && r.Verdict == verdict.Correct && r.asWritten() {
		return "as written"
	}
	return r.word()
}

package reports

import (
	"cmp"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

// Baseline is a second build, which a result is compared with in place of exact arithmetic.
type Baseline struct {
	Flags []string `json:"flags"`
	// Code is what it computes, if that is not the result's own expression.
	Code string `json:"code,omitempty"`
	// Liberties are those that it was seen to take with the catalogue's basic probes.
	Liberties []verdict.Liberty `json:"liberties,omitempty"`
	Commands  []string          `json:"commands,omitempty"`
}

// String describes the build for people, as in "the same code built with `-O2`".
func (b *Baseline) String() string { return b.describe(func(text string) string { return text }) }

func (b *Baseline) describe(cut func(string) string) string {
	code, flags := "the same code", "no flags"
	if b.Code != "" {
		code = "`" + cut(b.Code) + "`"
	}
	if len(b.Flags) > 0 {
		flags = "`" + cut(shellwords.Quote(b.Flags)) + "`"
	}
	return code + " built with " + flags
}

// Name is String cut to fit a sentence, as in "its baseline (the same code built with `-O2`)".
func (b *Baseline) Name() string {
	return "its baseline (" + b.describe(func(text string) string { return shorten(plain.OneLine(text), 80) }) + ")"
}

// says rewords a phrase of ours if the result is compared with a baseline.
func (r *Result) says(phrase string) string {
	if r.Baseline == nil {
		return phrase
	}
	return words.AgainstBuild(phrase)
}

func (r *Result) mayMatchBaseline() bool {
	return r.Baseline != nil && verdict.OnlyOpen(r.Verdict, r.precision())
}

// baselineWord stands for the verdict, whose own words are about rounding.
func (r *Result) baselineWord() string {
	switch {
	case r.Verdict == verdict.Correct:
		return "same bits"
	case r.mayMatchBaseline():
		return "may differ"
	case r.Verdict == verdict.Misrounds || r.Verdict == verdict.Approximate:
		return "differs"
	}
	return r.word()
}

// comparison is the predicate of a result that has a baseline.
func (a answer) comparison() string {
	baseline := a.Baseline.Name()
	if a.terse || a.Budget != nil { // it is named before
		baseline = "its baseline"
	}
	switch {
	case a.Verdict == verdict.Correct:
		return " gives the same bits as " + baseline + a.on()
	case a.Verdict == verdict.Flushes:
		return " differs from " + baseline + " only in flushing subnormals to zero" + labelled(",", a.on())
	case a.Verdict == verdict.Unknown || !a.ran():
		return " is not shown to match " + baseline + ", nor to differ from it"
	case a.mayMatchBaseline() && a.precision().All.Open == 0:
		return " gives the same bits as " + baseline + a.on() + " (on other hardware it may not)"
	}
	e, ordinary := a.lead()
	inputs := a.tried()
	if ordinary {
		inputs = "ordinary inputs"
	}
	amount := a.distance(e)
	switch {
	case a.mayMatchBaseline() && e.Open == 0:
		return " gives the same bits as " + baseline + " on ordinary inputs, and may differ on others"
	case a.mayMatchBaseline():
		return " may differ from " + baseline + " on " + inputs + labelled(", ", amount)
	case e.Wrong == 0 && e.Disjoint != nil && ordinary:
		return " differs from " + baseline + " on some ordinary inputs" + labelled(", ", amount)
	case e.Wrong == 0 && e.Disjoint != nil:
		return " differs from " + baseline + " on " + a.atLeast(e.Disjoint.Inputs, e) + labelled(", ", amount)
	case e.Wrong == 0 && e.Open > 0:
		return " differs from " + baseline + " on some inputs, and may on ordinary ones" + labelled(", ", amount)
	case e.Wrong == 0:
		return " differs from " + baseline + " on some inputs, though on no ordinary one" + a.zeroAside()
	}
	clause := " differs from " + baseline + " "
	if ordinary {
		clause += a.often(inputs)
	} else {
		clause += "on " + a.atLeast(e.Wrong+cmp.Or(e.Disjoint, &verdict.Disjoint{}).Inputs, e)
	}
	clause += labelled(", ", amount) + a.modeClause()
	if !ordinary || amount == "" {
		clause += a.instance()
	}
	return clause + labelled("; it ", join(a.liberties(verdict.FlushesToZero), "and"))
}

// atLeast is the share of inputs that are sure to differ, to which open ones may add.
func (a answer) atLeast(sure uint64, e Errors) string {
	if sure < e.Wrong+e.Open {
		return "at least " + a.share(sure)
	}
	return a.share(sure)
}

// distance says how far the results are from the baseline's, or by a bound may be.
func (a answer) distance(e Errors) string {
	least := cmp.Or(e.Disjoint, &verdict.Disjoint{}).AtLeast.MaxULP
	switch {
	case least != nil && (e.Unbounded || e.IsBound(e.Worst) && ulp(*least) == ulp(value(e.MaxULP))):
		return "by at least " + ulp(*least) + " ULP at its worst"
	case least != nil && e.IsBound(e.Worst) && a.hasFigure(e):
		return "by between " + ulp(*least) + " and " + ulp(*e.MaxULP) + " ULP at its worst (bounds, not a measurement)"
	case e.Unbounded:
		return "by an amount that has no known bound"
	case !a.hasFigure(e):
		return ""
	case e.Open > 0:
		return "by up to " + ulp(*e.MaxULP) + " ULP (a bound, not a measurement)"
	case e.Inputs == 1:
		return "by " + ulp(*e.MaxULP) + " ULP"
	}
	text := "by up to " + ulp(*e.MaxULP) + " ULP"
	if e.NonFinite > 0 {
		text += " where both are finite"
	}
	return text + a.mostWithin(e)
}

// wanted is an example's reference, which is a range where a baseline is open.
func (r *Result) wanted(e *Example) string {
	switch {
	case e.WantUnbounded:
		return "what the hardware makes of the baseline"
	case e.WantLow != e.WantHigh:
		return "the baseline's " + r.decimal(e.WantLow) + " to " + r.decimal(e.WantHigh)
	}
	return r.decimal(e.Want)
}

// references says what the results are judged against, in a sentence without its end.
func (l *layout) references() (clause string, anyExact bool) {
	var baselines, stepwise, others groups[string, bool]
	for i := range l.results {
		if r := &l.results[i]; r.Baseline != nil {
			baselines.add(r.Baseline.Name())
		} else if r.Status == verdict.OK {
			anyExact = true
			if r.asWritten() {
				stepwise.add(r.Probe)
			} else {
				others.add(r.Probe)
			}
		}
	}
	const asWritten = "the expression as written, with each step rounded"
	against := "Each result is judged against exact arithmetic"
	if len(others.keys) == 0 && anyExact {
		against = "Each result is judged against " + asWritten
	} else if len(stepwise.keys) > 0 {
		against += " (" + joinSome(stepwise.keys, "and", 4) + " against " + asWritten + ")"
	}
	baseline := "its baseline (a second build by the same toolchain)"
	if len(baselines.keys) == 1 {
		baseline = baselines.keys[0]
	}
	switch {
	case len(baselines.keys) == 0:
		return against, true
	case anyExact:
		return against + " or, where it says so, compared with " + baseline, true
	}
	return "Each result is compared with " + baseline, false
}

// says is Result.says for a phrase about all the results.
func (l *layout) says(phrase string) string {
	if _, anyExact := l.references(); anyExact {
		return phrase
	}
	return words.AgainstBuild(phrase)
}

func hasBaseline(r Result) bool { return r.Baseline != nil }

package triage

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/reports"
)

func sentences(report *reports.Report) string { return sentencesAfter(report) }

// sentencesAfter leaves out the caveats of said, which the sentence before has given.
// A yes keeps them, since it may be quoted alone.
func sentencesAfter(report *reports.Report, said ...reports.Result) string {
	lines := make([]string, len(report.Results))
	for i, r := range report.Results {
		if !meets(r) {
			r.Caveats = slices.DeleteFunc(slices.Clone(r.Caveats), func(caveat string) bool {
				return slices.ContainsFunc(said, func(s reports.Result) bool { return slices.Contains(s.Caveats, caveat) })
			})
		}
		lines[i] = report.Sentence(r)
	}
	return strings.Join(lines, "\n")
}

// aim completes "the line is".
func (b *builder) aim() string {
	aim := cmp.Or(b.options.Budget.String(), "correct")
	switch {
	case b.baseline == nil:
		return aim
	case b.options.Budget != nil:
		return words.AgainstBuild(aim) + ", compared with " + b.baseline.Name()
	case b.anyExact:
		return "correct, or the same as " + b.baseline.Name()
	}
	return "the same as " + b.baseline.Name()
}

// mostEdges keeps a first sentence short. The result's own sentence has the rest.
const mostEdges = 2

// figure is a result's error. Beside another, it has the details that tell the two apart.
func figure(r reports.Result, other *reports.Result) string {
	text, rate, edges := r.PrecisionWords()
	var details []string
	if other == nil {
		details = []string{rate}
	} else if otherText, otherRate, otherEdges := other.PrecisionWords(); other.Verdict != verdict.Correct || !strings.HasSuffix(text, " ULP") {
		details = slices.DeleteFunc(slices.Clone(edges), func(edge string) bool { return slices.Contains(otherEdges, edge) })
		details = details[:min(len(details), mostEdges)]
		switch {
		case text != otherText || len(details) > 0:
		case len(otherEdges) > len(edges):
			details = []string{"fewer edge cases"}
		case slices.Equal(edges, otherEdges) && rate != otherRate:
			details = []string{rate}
		}
	}
	if bound, is := strings.CutPrefix(text, "bound "); is {
		text = "a bound of " + bound
	} else if !strings.HasSuffix(text, " ULP") {
		text = strconv.Quote(text)
	}
	if joined := strings.Join(details, "; "); joined != "" {
		text += " (" + joined + ")"
	}
	return text
}

// inBudgetUnit is figure, in the unit of a budget that has another than ULP. It is empty for any other.
func (t trial) inBudgetUnit(r reports.Result) string {
	text := words.BudgetFigure(cmp.Or(t.Budget, &reports.Budget{}).Budget, r.Precision, r.Baseline != nil)
	if text != "" && !meets(r) && r.Precision.All.NonFinite > 0 {
		text += " (and a wrong NaN or infinity)"
	}
	return text
}

// scope says which inputs a figure is for, where those are not all.
func (t trial) scope(r reports.Result, figures string) string {
	if len(t.At) > 0 {
		return " on the operands given"
	}
	if p := r.Precision; p != nil && p.Typical != nil && p.Ordinary != nil && strings.Contains(figures, " ULP") {
		return " on " + string(verdict.Ordinary) + " inputs"
	}
	return ""
}

// subject names a result among those of a trial.
func (t trial) subject(r reports.Result) string {
	name := words.Subject(r.Probe, r.Expression)
	if t.Results[0].Target != t.Results[len(t.Results)-1].Target {
		return name + " for " + r.Target
	}
	return name
}

// figures writes "exp.f32 at 0.501 ULP", for each result that misses the aim.
func figures(t trial) string {
	var clauses []string
	for _, r := range t.Results {
		if text := t.inBudgetUnit(r); text != "" && !meets(r) {
			clauses = append(clauses, t.subject(r)+" at "+text+t.scope(r, ""))
		} else if text := figure(r, nil); !meets(r) {
			clauses = append(clauses, t.subject(r)+" at "+text+t.scope(r, text))
		}
	}
	return words.Join(clauses, "and")
}

// changes writes "exp.f32 from 0.501 ULP to 2.4 ULP", for each result that differs.
func changes(before, after trial) string {
	var clauses, unchanged []string
	for i, r := range after.Results {
		old := before.Results[i]
		if from, to := before.inBudgetUnit(old), after.inBudgetUnit(r); from != "" && to != "" && from != to {
			clauses = append(clauses, after.subject(r)+after.scope(r, "")+" from "+from+" to "+to)
			continue
		}
		switch from, to := figure(old, &r), figure(r, &old); {
		case from != to:
			clauses = append(clauses, after.subject(r)+after.scope(r, from+to)+" from "+from+" to "+to)
		case old.Verdict != r.Verdict:
			clauses = append(clauses, after.subject(r)+after.scope(r, "")+" from "+strconv.Quote(string(old.Verdict))+" to "+strconv.Quote(string(r.Verdict)))
		default:
			unchanged = append(unchanged, after.subject(r))
		}
	}
	if len(clauses) == 0 {
		return words.Join(unchanged, "and") + " to other results, with the same leading figure"
	}
	return strings.Join(clauses, ", and ")
}

// quoted names flags in a sentence.
func quoted(flags []string) string { return "`" + shellwords.Quote(flags) + "`" }

// limited ends a first sentence with the caveats of the results that it rests on, less a variable that it has named.
func limited(sentence string, results ...reports.Result) string {
	var caveats []string
	for _, r := range results {
		for _, caveat := range r.Caveats {
			setting, inherited := strings.CutPrefix(caveat, verdict.NoteEnvironment)
			if !slices.Contains(caveats, caveat) && (!inherited || !strings.Contains(sentence, setting)) {
				caveats = append(caveats, caveat)
			}
		}
	}
	return words.Limited(sentence, caveats...) + "."
}

// capitalised starts a sentence with a phrase of ours.
func capitalised(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] }

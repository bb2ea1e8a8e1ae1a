package reports

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
)

// PrecisionWords gives a result's precision as a table's cell has it. The figure is
// the error on ordinary inputs: "2.9 ULP", "bound 2 ULP", "fuses" or "correct". The rate
// is how often that occurs, as "31% wrong", and may be empty. The edges are clauses.
// The words are for people, and may change.
func (r *Result) PrecisionWords() (figure, rate string, edges []string) {
	if r.Status != verdict.OK {
		return r.headline(), "", nil
	}
	if r.Verdict == verdict.Correct || !r.ran() {
		return r.headline(), "", nil
	}
	rate = r.rate()
	if lead, _, differ := r.modes(); differ {
		rate = joinPresent(" ", rate, lead.mode.Words())
	}
	return r.says(r.figure()), rate, r.edges()
}

// precision is never nil. A report from before it was measured has counts and
// maxima, which stand for all inputs.
func (r *Result) precision() *Precision {
	if r.Precision != nil {
		return r.Precision
	}
	m := r.figures()
	all := Errors{
		Inputs: m.Inputs, Wrong: m.Misrounded + m.Flushed + m.Special, NonFinite: m.Special, Flushed: m.Flushed,
		Open: m.Open, Undecided: m.Undecided, Unbounded: m.Unbounded, Maxima: verdict.Maxima{MaxULP: m.MaxULP, Worst: m.Worst},
	}
	if value(m.BoundULP) > value(m.MaxULP) {
		all.MaxULP = m.BoundULP
	}
	return &Precision{All: all}
}

// lead returns the figures that come first: those of the ordinary inputs. Where the
// operands were given, or none is ordinary, it is all of them, with flushing set apart.
func (r *Result) lead() (e Errors, ordinary bool) {
	p := r.precision()
	if p.Typical != nil && p.Ordinary != nil && p.All.Inputs > 1 {
		return *p.Ordinary, true
	}
	e = p.All
	e.Maxima = *cmp.Or(e.Unflushed, &e.Maxima)
	return e, false
}

// sized reports whether some result is, or may be, a wrong number: one that is off by so many ULP.
func sized(e Errors) bool {
	return e.MaxULP != nil && (e.Wrong+e.FlushedNonFinite > e.NonFinite+e.Flushed || e.Open > 0)
}

// stepwise reports whether the reference rounds after each step. An error against that can be
// of any size and says little, since the build's result may be the nearer to the truth.
func (r *Result) stepwise() bool { return strings.HasSuffix(r.Reference, verdict.StepwiseSuffix) }

// asWritten reports whether a right result is the source's own, and need not be the correctly rounded one.
func (r *Result) asWritten() bool { return r.stepwise() && (r.Own || !r.discrete()) }

const flushesSubnormals = verdict.FlushesSubnormals

// liberties says in verbs what the build was seen to do, but for those left out.
func (r *Result) liberties(but ...verdict.Liberty) []string {
	return words.Liberties(r.precision().Liberties, but...)
}

// rewrites says what the build does to a stepwise probe in place of its steps.
func (r *Result) rewrites() string {
	if !r.stepwise() || r.Verdict != verdict.Misrounds {
		return ""
	}
	return join(r.liberties(verdict.FlushesToZero), "and")
}

func (r *Result) leftToFusing() bool {
	return r.Verdict == verdict.Approximate && verdict.Doubt(r.figures().OpenTo) == verdict.FusingAlone
}

// Against a stepwise reference, an error above this is cancellation, and is not shown.
const mostStepwiseULP = 1000

// hasFigure reports whether an error in ULP describes the leading inputs.
func (r *Result) hasFigure(e Errors) bool {
	return sized(e) && !r.discrete() && (!r.stepwise() || *e.MaxULP <= mostStepwiseULP)
}

func (r *Result) figure() string {
	e, ordinary := r.lead()
	switch {
	case r.Verdict == verdict.Flushes || r.Verdict == verdict.Unknown:
		return r.word()
	case r.rewrites() != "":
		return r.rewrites()
	case r.leftToFusing():
		return "may fuse"
	case e.Unbounded:
		return "unbounded"
	case r.hasFigure(e) && e.Open > 0:
		return "bound " + ulp(*e.MaxULP) + " ULP"
	case r.hasFigure(e):
		return ulp(*e.MaxULP) + " ULP"
	case e.Wrong == 0 && e.Open > 0 && e.Disjoint == nil:
		return "may be wrong"
	case r.precision().All.Wrong+r.precision().All.Open == 0 && r.Baseline != nil:
		return "same here, may differ"
	case r.precision().All.Wrong+r.precision().All.Open == 0:
		return notPromised
	case e.Wrong+e.Open == 0 && ordinary:
		return "correct but for edges"
	case r.Baseline != nil:
		return "differs"
	case r.stepwise():
		return "not as written"
	}
	return "not " + r.rightWord()
}

// rate comes from the typical sample. The main one seeks faults, so it gives only a count.
func (r *Result) rate() string {
	e, ordinary := r.lead()
	wrong := r.wrongWord()
	switch t := r.typical(); {
	case e.Wrong == e.Flushed && e.Disjoint != nil && e.Inputs > 1:
		return "some " + wrong
	case e.Wrong == e.Flushed || e.Inputs == 1:
		return ""
	case !ordinary:
		return thousands(e.Wrong) + " of " + thousands(e.Inputs) + " " + wrong
	case t.Wrong == 0 && t.Open > 0:
		return ""
	case t.Wrong == 0:
		return "rarely " + wrong
	case t.Open > 0:
		return "at least " + percent(t.Wrong, t.Inputs) + " " + wrong
	default:
		return percent(t.Wrong, t.Inputs) + " " + wrong
	}
}

func (r *Result) wrongWord() string {
	if r.asWritten() || r.Baseline != nil {
		return "differ"
	}
	return "wrong"
}

// percent keeps two digits of the share or of the rest, so that it is 0% or 100% only if it is.
func percent(n, of uint64) string {
	share := 100 * float64(n) / float64(max(of, 1))
	decimals := 0
	if least := min(share, 100-share); least > 0 {
		decimals = max(0, -int(math.Floor(math.Log10(least))))
		if share < 10 {
			decimals++
		}
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(share, 'f', decimals, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}

// edges says what the leading figure leaves out. Where the run found no words for
// that, the regions' figures stand in.
func (r *Result) edges() []string {
	p := r.precision()
	var clauses []string
	for _, edge := range p.Edges {
		// Every wrong result of a discrete probe is gross, so only a condition is news.
		if !r.discrete() || !strings.HasSuffix(edge.Text, " for some inputs") && !strings.Contains(edge.Text, " ULP") {
			clauses = append(clauses, edgeWords(edge))
		}
	}
	if !slices.ContainsFunc(p.Edges, func(e verdict.Edge) bool { return e.Text != flushesSubnormals }) && r.Verdict != verdict.Flushes {
		clauses = append(r.beyondLead(), clauses...)
	}
	if p.All.Flushed > 0 && len(p.Edges) == 0 && (r.rewrites() == "" || slices.Contains(p.Liberties, verdict.FlushesToZero)) {
		clauses = append(clauses, flushesSubnormals)
	}
	if r.Verdict == verdict.Flushes { // the figure says so
		return slices.DeleteFunc(clauses, func(s string) bool { return s == flushesSubnormals })
	}
	return clauses
}

// someEdges joins the weightiest edges, and counts the others.
func someEdges(edges []string) string {
	told, more := splitEdges(edges)
	if len(more) > 0 {
		told = append(told, "and "+thousands(len(more))+" more")
	}
	return strings.Join(told, "; ")
}

// splitEdges sets the weightiest apart. Flushing is short, and always told.
func splitEdges(edges []string) (told, more []string) {
	const most = 2
	others := slices.DeleteFunc(slices.Clone(edges), func(s string) bool { return s == flushesSubnormals })
	if len(others) <= most+1 {
		return edges, nil
	}
	told = others[:most:most]
	if len(others) < len(edges) {
		told = append(told, flushesSubnormals)
	}
	return told, others[most:]
}

func (r *Result) beyondLead() []string {
	p := r.precision()
	lead, ordinary := r.lead()
	var clauses []string
	if ordinary && !lead.Unbounded && r.rewrites() == "" {
		var worse groups[string, string]
		for _, region := range verdict.Regions[1:] {
			if e := p.In(region); e != nil {
				worse.add(r.worseThan(*e, lead), string(region))
			}
		}
		for how, regions := range worse.all {
			if how != "" {
				clauses = append(clauses, r.says(how)+" on "+join(regions, "and")+" inputs")
			}
		}
	}
	if p.All.NonFinite > p.All.FlushedNonFinite && !r.discrete() && r.rewrites() == "" {
		clauses = append(clauses, r.says("a wrong NaN, infinity or zero on ")+count(p.All.NonFinite-p.All.FlushedNonFinite, "input"))
	}
	return clauses
}

// worseThan describes a region whose errors, flushing aside, are well above the leading ones.
func (r *Result) worseThan(e, lead Errors) string {
	e.Maxima = *cmp.Or(e.Unflushed, &e.Maxima)
	switch {
	case e.Unbounded:
		return "unbounded"
	case !sized(e) || lead.Wrong+lead.Open > 0 && *e.MaxULP <= 1.25*value(lead.MaxULP):
		return ""
	case !r.hasFigure(e) || *e.MaxULP <= 0.5 && e.Open == 0:
		return "wrong"
	case e.Open > 0:
		return "a bound of " + ulp(*e.MaxULP) + " ULP"
	}
	return "up to " + ulp(*e.MaxULP) + " ULP off"
}

// errorWords are the words of a cell that has room for all: figure, rate and edges.
func (r *Result) errorWords() []string {
	if r.Status != verdict.OK {
		return nil
	}
	figure, rate, edges := r.PrecisionWords()
	words := slices.Concat([]string{figure, rate}, edges, []string{r.budgetWords(), r.observedWords()})
	return slices.DeleteFunc(words, func(s string) bool { return s == "" || s == r.headline() })
}

func (r *Result) budgetWords() string {
	switch {
	case r.Budget == nil || r.Budget.Met:
		return ""
	case r.Budget.Unsettled:
		return "may miss the budget"
	}
	return "misses the budget"
}

func (r *Result) observedWords() string {
	if r.Observation == nil {
		return ""
	}
	return "observed: " + cmp.Or(string(r.Observed), "unknown")
}

// source names in one word what a result's figures rest on.
func (r *Result) source() string {
	if r.Basis == verdict.Emulated && (r.modelled() || r.precision().Source == verdict.FromModel) {
		return "model"
	}
	return string(r.Basis)
}

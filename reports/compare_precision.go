package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// ranked lists the differences of a ranking, and then the edges and liberties that came and went with them.
// It returns the ranking without those that are tolerated, so that they hide no other.
func (d *differences) ranked(a, b *Result, ranking verdict.Ranking) verdict.Ranking {
	if len(ranking.Differences) == 0 {
		return ranking
	}
	p, q := a.Precision, b.Precision
	rest := verdict.Ranking{Standing: ranking.Standing}
	for _, found := range ranking.Differences {
		e, f := p.In(found.Region), q.In(found.Region)
		kind, inputs := worseIf(found.Worse), string(found.Region)+" inputs"
		aspect := found.Aspect
		// Where steps are rearranged or results are integers, an error in ULP says nothing.
		if aspect == verdict.LargestError && (b.discrete() || b.stepwise()) && min(e.Wrong, f.Wrong)+e.Open+f.Open == 0 {
			aspect = verdict.WrongCount
		}
		ofSize := found.Aspect != verdict.NonFiniteCount && found.Aspect != verdict.FlushedCount && !b.discrete() && sized(*f)
		if found.Worse && ofSize && d.tolerates(e.Largest(), f.Largest()) {
			kind = OtherChange
		} else {
			rest.Differences = append(rest.Differences, found)
		}
		switch aspect {
		case verdict.LargestError:
			d.add(kind, b.says("error on ")+inputs, largestText(e), largestText(f))
		case verdict.NonFiniteCount:
			d.add(kind, inputs+b.says(" with a wrong NaN or infinity"), thousands(e.NonFinite), thousands(f.NonFinite))
		case verdict.FlushedCount:
			d.add(kind, inputs+" that are flushed", thousands(e.Flushed), thousands(f.Flushed))
		case verdict.WrongCount:
			d.add(kind, inputs+b.says(" with a wrong result"), thousands(e.Wrong), thousands(f.Wrong))
		case verdict.TypicalRate:
			d.add(kind, b.says("typical inputs with a wrong result"), percent(p.Typical.Wrong, p.Typical.Inputs), percent(q.Typical.Wrong, q.Typical.Inputs))
		}
	}
	d.cameAndWent("edges", edgeTexts(p), edgeTexts(q))
	d.cameAndWent("liberties", asStrings(p.Liberties), asStrings(q.Liberties))
	return rest
}

func largestText(e *Errors) string {
	text := errorText(e.Largest())
	switch {
	case e.Wrong+e.Open == 0:
		return "none"
	case e.LargestIsBound() && !e.Unbounded:
		return "a bound of " + text
	}
	return text
}

func edgeTexts(p *Precision) []string {
	var texts []string
	for _, edge := range p.Edges {
		texts = append(texts, edge.Text)
	}
	return texts
}

func (d *differences) cameAndWent(what string, old, now []string) {
	var clauses []string
	for _, text := range absent(now, old) {
		clauses = append(clauses, "now "+text)
	}
	for _, text := range absent(old, now) {
		clauses = append(clauses, "no longer "+text)
	}
	if len(clauses) > 0 {
		d.list = append(d.list, difference{OtherChange, what + ": " + strings.Join(clauses, "; ")})
	}
}

// unranked lists what is too small for a ranking, which allows for the luck of a sample. Here the
// inputs are the same, so a small change is real. It counts unless the ranking found one that outweighs it.
func (d *differences) unranked(a, b *Result, ranking verdict.Ranking) {
	p, q := a.Precision, b.Precision
	real, ranked := p.All.Open+q.All.Open == 0, len(ranking.Differences) > 0
	// Of the other cases, the ranking or the largest error of all tells.
	if e, f := p.Ordinary, q.Ordinary; real && e != nil && f != nil && e.Wrong > 0 && f.Wrong > 0 &&
		(!ranked || ranking.Differences[0].Region != verdict.Ordinary) &&
		(ranked || e.Largest() != p.All.Largest() || f.Largest() != q.All.Largest() || a.Open+b.Open > 0) {
		d.error("error on ordinary inputs", e.Largest(), f.Largest())
	}
	if ranked {
		if ranking.Standing == verdict.Incomparable {
			d.bounds(a, b, value(a.MaxULP))
		}
		d.undecided(a.Measured, b.Measured)
		return
	}
	if a.Open+b.Open == 0 {
		d.errors(a, b)
		d.counts(a.Measured, b.Measured)
		return
	}
	// The older figures leave out the open inputs, so of those only the bound compares.
	if real && p.All.NonFinite != q.All.NonFinite {
		d.add(worseIf(q.All.NonFinite > p.All.NonFinite), b.says("inputs with a wrong NaN or infinity"), thousands(p.All.NonFinite), thousands(q.All.NonFinite))
	}
	if real && p.All.Flushed != q.All.Flushed {
		d.add(worseIf(q.All.Flushed > p.All.Flushed), "flushed inputs", thousands(p.All.Flushed), thousands(q.All.Flushed))
	}
	if !real || a.bound() > 0 {
		d.bounds(a, b, value(a.MaxULP))
	}
	d.undecided(a.Measured, b.Measured)
}

// modes lists what changed for a loop alone, or for a single call. The other figures take each input's
// worse result, and so hide it. Where they are ranked, that tells.
func (d *differences) modes(a, b *Result, ranking verdict.Ranking) {
	p, q := a.Precision, b.Precision
	if len(ranking.Differences) > 0 || p.All.Open+q.All.Open > 0 {
		return
	}
	for _, mode := range []verdict.Mode{verdict.InLoop, verdict.OneAtATime} {
		if old, now := wrongIn(p, mode), wrongIn(q, mode); (old == 0) != (now == 0) && cmp.Or(p.Modes, q.Modes) != nil {
			d.add(worseIf(old == 0), b.says("inputs with a wrong result ")+mode.Words(), thousands(old), thousands(now))
			return
		}
	}
	for _, now := range q.Edges {
		for _, old := range p.Edges {
			switch was, is := confinedTo(old), confinedTo(now); {
			case old.Text != now.Text || was == is:
			case was == "":
				d.list = append(d.list, difference{Improvement, `"` + now.Text + `" now holds ` + is})
			default:
				d.list = append(d.list, difference{Regression, `"` + now.Text + `" held ` + was + ", and now holds " + cmp.Or(is, "in a loop and one at a time")})
			}
		}
	}
}

// wrongIn counts a mode's wrong results, but for the flushed ones.
func wrongIn(p *Precision, mode verdict.Mode) uint64 {
	switch {
	case p.Modes == nil:
		return p.All.Wrong - p.All.Flushed
	case mode == verdict.InLoop:
		return p.Modes.Loop.All.Wrong
	}
	return p.Modes.Single.All.Wrong
}

// confinedTo is empty for an edge that both modes have, be it in part.
func confinedTo(e verdict.Edge) string {
	if e.Partly {
		return ""
	}
	return labelled("only ", e.Only.Words())
}

// precisionNotes say where two precisions are not quite alike.
func precisionNotes(a, b *Result, where string) []string {
	p, q := a.Precision, b.Precision
	if p == nil || q == nil {
		return nil
	}
	var notes []string
	if (p.Source == verdict.FromBound) != (q.Source == verdict.FromBound) && verdict.Rank(p, q).Standing == verdict.Incomparable {
		notes = append(notes, fmt.Sprintf("For %s, one report has real results where the other has only a bound. Results within a bound are not called better than it.", where))
	}
	if s, t := p.Typical, q.Typical; s != nil && t != nil && s.Distribution != t.Distribution {
		notes = append(notes, fmt.Sprintf("The typical inputs were %s and are now %s, so their rates are not compared.", s.Distribution, t.Distribution))
	}
	return notes
}

// alike gives copies of two reports without what would differ by their settings alone, and says what it left out.
func alike(older, newer *Report) (a, b *Report, notes []string) {
	a, b = new(*older), new(*newer)
	a.Results, b.Results = slices.Clone(a.Results), slices.Clone(b.Results)
	each := func(change func(*Result)) {
		for _, results := range [][]Result{a.Results, b.Results} {
			for i := range results {
				change(&results[i])
			}
		}
	}
	if a.Budget.String() != b.Budget.String() {
		each(func(r *Result) { r.Budget = nil })
	}
	fromModel := func(r Result) bool { return r.Precision != nil && r.Measured != nil && r.Precision.All.Open < r.Open }
	if !slices.ContainsFunc(a.Results, fromModel) && !slices.ContainsFunc(b.Results, fromModel) {
		return a, b, nil
	}
	if (a.Model == "off") != (b.Model == "off") {
		each(func(r *Result) {
			if r.figures().Open > 0 {
				r.Precision, r.Budget = nil, nil
			}
		})
		notes = append(notes, "One report was made with --model off, so GPU code is compared by its bounds alone.")
	} else if cmp.Or(a.Profile, &Profile{}).Checksum != cmp.Or(b.Profile, &Profile{}).Checksum {
		notes = append(notes, "The reports have different profiles of the GPU. Changes may come from those, not from the toolchain.")
	}
	return a, b, notes
}

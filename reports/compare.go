package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// difference is one way in which a result changed.
type difference struct {
	kind   ChangeKind
	reason string
}

// differences gathers them. An error that grows by no more than tolerance, in ULP, is no regression.
type differences struct {
	list      []difference
	tolerance float64
}

func (d *differences) tolerates(old, now float64) bool {
	return d.tolerance > 0 && now <= old+d.tolerance && !math.IsInf(now, 0)
}

func (d *differences) add(kind ChangeKind, what, old, now string) {
	d.list = append(d.list, difference{kind, fmt.Sprintf("%s: %s -> %s", what, old, now)})
}

// rank is a value's place in a list that goes from best to worst. One that is
// not there is worst.
func rank[T comparable](order []T, v T) int {
	if i := slices.Index(order, v); i >= 0 {
		return i
	}
	return len(order)
}

func worseIf(worse bool) ChangeKind {
	if worse {
		return Regression
	}
	return Improvement
}

// compare lists how b differs from a.
func compare(a, b *Result, tolerance float64) []difference {
	d := differences{tolerance: tolerance}
	switch {
	case a.Status == b.Status && a.Status != verdict.OK:
		return nil
	case a.Status == verdict.OK && b.Status == verdict.OK:
	case a.Status == verdict.OK || b.Status == verdict.OK:
		d.add(worseIf(a.Status == verdict.OK), "status", string(a.Status), string(b.Status))
		return d.list
	default:
		// A refusal is at least the compiler's word. A crash or an absence is not.
		kind := OtherChange
		if broke := []Status{verdict.Missing, verdict.Failed}; slices.Contains(broke, b.Status) && !slices.Contains(broke, a.Status) {
			kind = Regression
		}
		d.add(kind, "status", string(a.Status), string(b.Status))
		return d.list
	}

	if unlikeReferences(a, b) {
		d.add(OtherChange, "reference, so the two are not ranked", a.Reference, b.Reference)
		return d.list
	}
	if b.sameButForEvidence(a) {
		d.budget(a.Budget, b.Budget)
		d.basis(a, b)
		if len(d.list) == 0 && a.versionWords() != b.versionWords() {
			d.add(OtherChange, "figures, only because "+b.evidenceGap(a), a.versionWords(), b.versionWords())
		}
		d.instructions(a, b)
		return d.list
	}
	if unevenBounds(a, b) { // the envelopes are alike
		a, b = new(*a), new(*b)
		a.Precision, b.Precision = nil, nil
	}
	ranking := verdict.Rank(a.Precision, b.Precision)
	// Both words say only that it is not correctly rounded. The precision says how far.
	byPrecision := a.Precision != nil && b.Precision != nil && a.inexact() && b.inexact()
	if a.Verdict != b.Verdict {
		// A fault that has come to light is no improvement on not knowing.
		kind := worseIf(rank(verdict.Verdicts, b.Verdict) > rank(verdict.Verdicts, a.Verdict) || a.Verdict == verdict.Unknown && b.Verdict != verdict.Correct)
		if byPrecision {
			kind = OtherChange
		}
		d.add(kind, "verdict", string(a.Verdict), string(b.Verdict))
	}
	ranking = d.ranked(a, b, ranking)
	d.budget(a.Budget, b.Budget)
	if old, now := cmp.Or(a.Promise, verdict.Unknown), cmp.Or(b.Promise, verdict.Unknown); old != now {
		kind := worseIf(rank(verdict.Promises, now) > rank(verdict.Promises, old))
		if old == verdict.Unknown && now == verdict.Approximate || old == verdict.Approximate && now == verdict.Unknown && ranking.Standing == verdict.Better {
			kind = OtherChange
		}
		d.add(kind, "promise", string(old), string(now))
	}
	d.basis(a, b)
	switch {
	case a.Measured != nil && b.Measured != nil && a.Precision != nil && b.Precision != nil:
		d.unranked(a, b, ranking)
		d.modes(a, b, ranking)
	case reclassed(a, b):
	case a.Measured != nil && b.Measured != nil:
		d.errors(a, b)
		d.counts(a.Measured, b.Measured)
	case a.Measured != nil && a.Basis == b.Basis && a.ran():
		d.add(Regression, "figures", "measured", "not measured")
	}
	if a.Reference != b.Reference && a.Reference != "" && b.Reference != "" {
		d.add(OtherChange, "reference", a.Reference, b.Reference)
	}
	d.instructions(a, b)
	return d.list
}

func (d *differences) instructions(a, b *Result) {
	if gone, come := absent(a.Instructions, b.Instructions), absent(b.Instructions, a.Instructions); len(gone)+len(come) > 0 {
		d.list = append(d.list, difference{OtherChange, "instructions: " + joinPresent("; ",
			labelled("now ", joinSome(come, "and", 8)), labelled("no longer ", joinSome(gone, "and", 8)))})
	}
}

const basisReason = "basis"

func (d *differences) basis(a, b *Result) {
	if a.Basis != b.Basis {
		d.add(worseIf(rank(verdict.Bases, b.Basis) > rank(verdict.Bases, a.Basis)), basisReason, cmp.Or(string(a.Basis), "none"), cmp.Or(string(b.Basis), "none"))
	}
}

// reclassed reports whether the same code has as many wrong results as in a report from before
// precision was measured, which took some for flushed that are not.
func reclassed(a, b *Result) bool {
	m, n := a.figures(), b.figures()
	return (a.Precision == nil) != (b.Precision == nil) && a.sameCode(b) && m.Flushed != n.Flushed && m.Open+n.Open == 0 && m.Undecided == n.Undecided &&
		m.Misrounded+m.Flushed+m.Special == n.Misrounded+n.Flushed+n.Special
}

func (r *Result) inexact() bool {
	return r.Verdict == verdict.Approximate || r.Verdict == verdict.Misrounds
}

// unlikeReferences reports whether two precisions are distances from different things.
func unlikeReferences(a, b *Result) bool {
	bare := func(r *Result) string { return strings.Join(strings.Fields(r.Reference), "") }
	return a.Precision != nil && b.Precision != nil && bare(a) != "" && bare(b) != "" && bare(a) != bare(b)
}

func (d *differences) budget(old, now *BudgetAnswer) {
	if old != nil && now != nil && old.Met != now.Met {
		word := map[bool]string{true: "met", false: "not met"}
		d.add(worseIf(old.Met), "budget", word[old.Met], word[now.Met])
	}
}

func (d *differences) errors(a, b *Result) {
	m, n := a.Measured, b.Measured
	// Right results have errors up to half an ULP, and which of them is largest
	// depends only on which inputs count.
	bothRight := m.Misrounded+n.Misrounded == 0 && max(value(m.MaxULP), value(n.MaxULP)) <= 0.5
	sameInputs := m.Inputs == n.Inputs && m.Flushed == n.Flushed && m.Special == n.Special && m.Open == n.Open && a.Verdict == b.Verdict
	switch {
	case bothRight && !sameInputs:
	case m.MaxULP != nil && n.MaxULP != nil:
		d.error("max error", *m.MaxULP, *n.MaxULP)
	case m.MaxULP != nil && sameInputs:
		d.add(Regression, "max error", errorText(*m.MaxULP), "not measured")
	case n.MaxULP != nil && n.Misrounded > 0:
		d.add(Regression, "max error", "not measured", errorText(*n.MaxULP))
	}
	d.bounds(a, b, value(m.MaxULP))
}

// bounds compares what the open inputs allow. A new bound counts only above the error that was measured.
func (d *differences) bounds(a, b *Result, measured float64) {
	switch old, now := a.bound(), b.bound(); {
	case old > 0 && now > 0:
		d.error("error bound", old, now)
	case now > measured && d.tolerates(measured, now):
		d.add(OtherChange, "error bound", "none", errorText(now))
	case now > measured:
		d.add(Regression, "error bound", "none", errorText(now))
	case old > 0 && b.Open > 0 && b.Verdict == verdict.Approximate:
		d.add(Regression, "error bound", errorText(old), "not measured")
	}
}

func value(v *float64) float64 {
	if v == nil {
		return 0
	}
	return *v
}

// bound is 0 where there is none, or where the verdict overrules it.
func (r *Result) bound() float64 {
	switch {
	case r.Verdict == verdict.Correct || r.Verdict == verdict.Flushes:
		return 0
	case r.Unbounded:
		return math.Inf(1)
	}
	return value(r.BoundULP)
}

func errorText(v float64) string {
	if v >= math.MaxFloat64 {
		return "unbounded"
	}
	return ulp(v) + " ULP"
}

func (d *differences) error(what string, old, now float64) {
	if old == now {
		return
	}
	from, to := errorText(old), errorText(now)
	if from == to {
		from, to = strconv.FormatFloat(old, 'g', -1, 64)+" ULP", strconv.FormatFloat(now, 'g', -1, 64)+" ULP"
	}
	kind := worseIf(now > old)
	if kind == Regression && d.tolerates(old, now) {
		kind = OtherChange
	}
	d.add(kind, what, from, to)
}

func (d *differences) counts(m, n *Measured) {
	if m.Special != n.Special {
		d.add(worseIf(n.Special > m.Special), "special inputs", thousands(m.Special), thousands(n.Special))
	}
	if m.Flushed != n.Flushed {
		d.add(worseIf(n.Flushed > m.Flushed), "flushed inputs", thousands(m.Flushed), thousands(n.Flushed))
	}
	d.undecided(m, n)
	if m.Misrounded != n.Misrounded {
		d.add(OtherChange, "misrounded inputs", thousands(m.Misrounded), thousands(n.Misrounded))
	}
}

func (d *differences) undecided(m, n *Measured) {
	if n.Undecided > m.Undecided {
		d.add(Regression, "undecided inputs", thousands(m.Undecided), thousands(n.Undecided))
	}
}

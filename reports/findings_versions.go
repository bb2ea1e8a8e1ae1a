package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// versionChanges names both sides of each change. The versions between them may not have been run.
func (s *study) versionChanges() []string {
	type finding struct{ earlier, later, how, by, doubt string }
	var same groups[finding, int]
	for _, series := range allSeries(s.results) {
		for _, line := range series.lines {
			for older, newer := range line.steps(s.results) {
				a, b := &s.results[older], &s.results[newer]
				if !b.isNewsAfter(a) {
					continue
				}
				was, is := a.answerBeside(b), b.answerBeside(a)
				how := "from " + was + " to " + is
				if was == is {
					how = "where it stays " + is + ", but " + b.detailSince(a)
				}
				k := finding{a.Toolchain, b.Toolchain, how, morePrecise[b.standing(a)], b.doubtSince(a)}
				if k.doubt != "" {
					k.by = ""
				}
				same.add(k, newer)
			}
		}
	}
	var messages []string
	for k, results := range same.all {
		messages = append(messages, fmt.Sprintf("The answer changes between %s and %s, %s%s%s: %s.", k.earlier, k.later, k.how,
			labelled(", and so becomes ", k.by), labelled(", which may be only because ", k.doubt), s.scope(results, 20)))
	}
	return messages
}

// isNewsAfter leaves out trivia: a change in a count or an error that is too small to rank the two.
func (r *Result) isNewsAfter(earlier *Result) bool {
	if r.Precision != nil && r.repeats(earlier) {
		return false
	}
	if r.word() != earlier.word() || r.Promise != earlier.Promise || r.budgetWords() != earlier.budgetWords() {
		return true
	}
	if p, q := earlier.Precision, r.Precision; p != nil && q != nil {
		var d differences
		ranking := verdict.Rank(p, q)
		d.modes(earlier, r, ranking)
		return len(ranking.Differences)+len(d.list) > 0 || !slices.Equal(p.Liberties, q.Liberties)
	}
	if !r.ran() || !earlier.ran() {
		return !r.repeats(earlier)
	}
	e, f := earlier.precision().All, r.precision().All
	return r.Basis == earlier.Basis && verdict.Exceeds(max(e.Largest(), f.Largest()), min(e.Largest(), f.Largest()))
}

// answerBeside gives a result's verdict, and adds its promise or its figures if the verdict alone
// does not tell it from other. Of its edges it has only flushing, since the tables have the rest.
func (r *Result) answerBeside(other *Result) string {
	var detail string
	_, _, edges := r.PrecisionWords()
	_, _, others := other.PrecisionWords()
	edges = slices.DeleteFunc(edges, func(edge string) bool {
		return strings.HasPrefix(edge, flushesSubnormals) && !slices.Contains(others, edge)
	})
	switch figures := strings.Join(absent(r.errorWords(), edges), ", "); {
	case r.Status != verdict.OK:
	case r.word() != other.word(): // approximate may be better or worse than misrounds
		detail = figures
	case r.Promise != other.Promise && slices.Equal(r.errorWords(), other.errorWords()):
		detail = labelled("promise ", string(r.Promise))
	case r.Promise != other.Promise:
		detail = joinPresent(", ", figures, labelled("promise ", string(r.Promise)))
	case r.Verdict != verdict.Correct && r.Basis == other.Basis:
		detail = figures
	}
	if detail != "" {
		return `"` + r.word() + `" (` + detail + ")"
	}
	return `"` + r.word() + `"`
}

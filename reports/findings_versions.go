package reports

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// splitVersion takes NAME@VERSION apart.
func splitVersion(toolchain string) (name, version string) {
	name, version, _ = strings.Cut(toolchain, "@")
	return name, version
}

// versionChanges names each version at which an answer differs from the one before.
func (s *study) versionChanges() []string {
	var histories groups[identity, int]
	for i := range s.results {
		r := &s.results[i]
		// A toolchain that is missing or crashed gave no answer.
		if _, version := splitVersion(r.Toolchain); version != "" && r.Status != verdict.Missing && r.Status != verdict.Failed {
			histories.add(r.question().anyVersion(), i)
		}
	}
	type finding struct{ changes, earlier, later, was, is, by string }
	var same groups[finding, int]
	for _, history := range histories.all {
		slices.SortStableFunc(history, func(i, j int) int {
			return strings.Compare(versionOrder(s.results[i].Toolchain), versionOrder(s.results[j].Toolchain))
		})
		changes := "first changes"
		for n := 1; n < len(history); n++ {
			a, b := &s.results[history[n-1]], &s.results[history[n]]
			if was, is := a.answerBeside(b), b.answerBeside(a); was != is && a.Toolchain != b.Toolchain {
				same.add(finding{changes, a.Toolchain, b.Toolchain, was, is, morePrecise[b.standing(a)]}, history[n])
				changes = "changes again"
			}
		}
	}
	var messages []string
	for k, results := range same.all {
		messages = append(messages, fmt.Sprintf("The answer %s at %s, to %s from %s at %s%s: %s.",
			k.changes, k.later, k.is, k.was, k.earlier, labelled(", and so becomes ", k.by), s.scope(results, 20)))
	}
	return messages
}

// answerBeside gives a result's verdict, and adds its promise or its figures if
// the verdict alone does not tell it from other.
func (r *Result) answerBeside(other *Result) string {
	var detail string
	switch figures := strings.Join(r.errorWords(), ", "); {
	case r.Status != verdict.OK:
	case r.word() != other.word(): // approximate may be better or worse than misrounds
		detail = figures
	case r.Promise != other.Promise:
		detail = labelled("promise ", string(r.Promise))
	case r.Verdict != verdict.Correct && r.Basis == other.Basis:
		detail = figures
	}
	if detail != "" {
		return `"` + r.word() + `" (` + detail + ")"
	}
	return `"` + r.word() + `"`
}

var digitRuns = regexp.MustCompile(`[0-9]+`)

// versionOrder pads numbers, so that 9 sorts before 10 and "trunk" after both.
func versionOrder(toolchain string) string {
	return digitRuns.ReplaceAllStringFunc(toolchain, func(digits string) string {
		return strings.Repeat("0", max(20-len(digits), 0)) + digits
	})
}

package matrix

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

// selects reports whether an expectation applies to a result. A build that broke before
// its target was settled may have been for any, so naming its toolchain is enough.
func selects(s reports.Selector, r *reports.Result) bool {
	if len(s.Toolchain) > 0 && r.Status != verdict.OK && (r.Target == "default" || r.Target == "gpu" && !slices.Equal(s.Target, []string{"cpu"})) {
		s.Target = nil
	}
	return selectsCell(s, r) && matchesAny(s.Probe, r.Probe)
}

// unselected fails an expectation for each member of its lists that selects nothing.
func unselected(e *reports.Expectation, results []reports.Result) []reports.Failure {
	if len(e.Selected) == 0 {
		return []reports.Failure{{Message: "it selects no result"}}
	}
	var failures []reports.Failure
	need := func(key, member string, matches func(*reports.Result) bool) {
		if !slices.ContainsFunc(e.Selected, func(i int) bool { return matches(&results[i]) }) {
			failures = append(failures, reports.Failure{Message: fmt.Sprintf("its %s %q selects no result", key, member)})
		}
	}
	for _, glob := range e.Toolchain {
		need("toolchain", glob, func(r *reports.Result) bool { return matchesToolchain([]string{glob}, r.Toolchain) })
	}
	for _, glob := range e.Target {
		need("target", glob, func(r *reports.Result) bool {
			return selects(reports.Selector{Toolchain: e.Toolchain, Target: []string{glob}}, r)
		})
	}
	for _, pattern := range slices.Sorted(maps.Keys(e.ProbePatterns)) {
		need("probe", pattern, func(r *reports.Result) bool { return matchesAny(e.ProbePatterns[pattern], r.Probe) })
	}
	return failures
}

// withPatterns copies expectations. In one that no file gave, each probe is a pattern of its own.
func withPatterns(expectations []reports.Expectation) []reports.Expectation {
	expectations = slices.Clone(expectations)
	for i := range expectations {
		if e := &expectations[i]; e.ProbePatterns == nil && len(e.Probe) > 0 {
			e.ProbePatterns = map[string][]string{}
			for _, name := range e.Probe {
				e.ProbePatterns[name] = []string{name}
			}
		}
	}
	return expectations
}

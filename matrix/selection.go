package matrix

import (
	"fmt"
	"maps"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

// selectsBuild reports whether an expectation applies to a result's build. One that broke before
// its target was settled may have been for any, so naming its toolchain is enough.
func selectsBuild(s reports.Selector, r *reports.Result) bool {
	if len(s.Toolchain) > 0 && r.Status != verdict.OK && (r.Target == "default" || r.Target == "gpu" && !slices.Equal(s.Target, []string{"cpu"})) {
		s.Target = nil
	}
	return selectsCell(s, r)
}

// probeIndex lists each probe's results, so that a plain name costs no search.
type probeIndex map[string][]int

func indexProbes(results []reports.Result) probeIndex {
	index := probeIndex{}
	for i := range results {
		index[results[i].Probe] = append(index[results[i].Probe], i)
	}
	return index
}

// matching lists, in order, the results of these names or globs. With none, it lists all.
func (x probeIndex) matching(patterns []string) []int {
	var found []int
	if len(patterns) > 0 && !slices.ContainsFunc(patterns, isGlob) {
		for _, name := range patterns {
			found = append(found, x[name]...)
		}
	} else {
		matches := probeMatcher(patterns)
		for name, results := range x {
			if matches(name) {
				found = append(found, results...)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// unselected fails an expectation for each member of its lists that selects nothing.
func unselected(e *reports.Expectation, results []reports.Result) []reports.Failure {
	if len(e.Selected) == 0 {
		return []reports.Failure{{Message: "it selects no result"}}
	}
	var failures []reports.Failure
	fail := func(key, member string) {
		failures = append(failures, reports.Failure{Message: fmt.Sprintf("its %s %q selects no result", key, member)})
	}
	need := func(key, member string, matches func(*reports.Result) bool) {
		if !slices.ContainsFunc(e.Selected, func(i int) bool { return matches(&results[i]) }) {
			fail(key, member)
		}
	}
	for _, glob := range e.Toolchain {
		need("toolchain", glob, func(r *reports.Result) bool { return matchesToolchain([]string{glob}, r.Toolchain) })
	}
	for _, glob := range e.Target {
		need("target", glob, func(r *reports.Result) bool {
			return selectsBuild(reports.Selector{Toolchain: e.Toolchain, Target: []string{glob}}, r)
		})
	}
	selected := probeIndex{}
	for _, i := range e.Selected {
		selected[results[i].Probe] = []int{i}
	}
	for _, pattern := range slices.Sorted(maps.Keys(e.ProbePatterns)) {
		if len(selected.matching(e.ProbePatterns[pattern])) == 0 {
			fail("probe", pattern)
		}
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

package reports

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/release"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Boundary is a change that history found between two versions.
type Boundary struct {
	Probe string `json:"probe"`
	// Last is the newest version with the old result, and First the oldest with the new, as --versions names them.
	Last  string `json:"last"`
	First string `json:"first"`
	// LastVersion and FirstVersion are what those compilers call themselves.
	LastVersion  string `json:"last_version"`
	FirstVersion string `json:"first_version"`
	// Between has the versions between the two, none of which gave an answer.
	Between []string `json:"between,omitempty"`
	// Change is for people.
	Change string `json:"change"`
}

// splitVersion takes NAME@VERSION apart.
func splitVersion(toolchain string) (name, version string) {
	name, version, _ = strings.Cut(toolchain, "@")
	return name, version
}

// series is the results of one toolchain's versions, for one target.
type series struct {
	name     string
	versions []string // oldest first
	lines    []timeline
}

// timeline is one probe under one flag set: an index into the results for each version, or -1.
type timeline struct {
	flags, probe string
	results      []int
}

// allSeries has a series for each toolchain and target with two versions or more.
func allSeries(results []Result) []series { return seriesBy(results, release.Compare) }

func seriesBy(results []Result, order func(a, b string) int) []series {
	// A default target differs between versions, and is not known for one that is missing.
	targetOf, severalTargets := map[string]string{}, map[string]bool{}
	for i := range results {
		r := &results[i]
		if target, seen := targetOf[r.Toolchain]; seen && target != r.Target {
			name, _ := splitVersion(r.Toolchain)
			severalTargets[name] = true
		}
		targetOf[r.Toolchain] = r.Target
	}
	var members groups[[2]string, int]
	for i := range results {
		if name, version := splitVersion(results[i].Toolchain); version != "" && severalTargets[name] {
			members.add([2]string{name, results[i].Target}, i)
		} else if version != "" {
			members.add([2]string{name}, i)
		}
	}
	var all []series
	for key, indexes := range members.all {
		if s := newSeries(key[0], results, indexes, order); len(s.versions) > 1 {
			all = append(all, s)
		}
	}
	return all
}

func newSeries(name string, results []Result, indexes []int, order func(a, b string) int) series {
	var versions groups[string, int]
	holder, shared := map[string]string{}, map[string]bool{}
	for _, i := range indexes {
		_, version := splitVersion(results[i].Toolchain)
		versions.add(version, i)
		flags := results[i].question().flags
		shared[flags] = shared[flags] || cmp.Or(holder[flags], version) != version
		holder[flags] = version
	}
	s := series{name: name, versions: slices.SortedStableFunc(slices.Values(versions.keys), order)}
	place := map[[2]string]int{}
	for column, version := range s.versions {
		for _, i := range versions.values[version] {
			flags := results[i].question().flags
			if !shared[flags] {
				flags = withPlaceholder(flags, version, holder)
			}
			key := [2]string{flags, results[i].Probe}
			if _, known := place[key]; !known {
				place[key] = len(s.lines)
				s.lines = append(s.lines, timeline{cmp.Or(flags, noFlags), key[1], slices.Repeat([]int{-1}, len(s.versions))})
			}
			s.lines[place[key]].results[column] = i
		}
	}
	return s
}

// withPlaceholder undoes the filling of flags such as -std=c++{version}: it replaces the
// version in each word that is not in the flags of another version, which holder gives.
func withPlaceholder(flags, version string, holder map[string]string) string {
	words := strings.Split(flags, " ")
	for n, word := range words {
		own := strings.Contains(word, version)
		for others, of := range holder {
			if !own {
				break
			}
			own = of == version || !slices.Contains(strings.Split(others, " "), word)
		}
		if own {
			words[n] = strings.ReplaceAll(word, version, release.Placeholder)
		}
	}
	return strings.Join(words, " ")
}

// steps yields each result that has an answer, after the nearest earlier one that has.
func (t timeline) steps(results []Result) iter.Seq2[int, int] {
	return func(yield func(older, newer int) bool) {
		older := -1
		for _, i := range t.results {
			if i < 0 || !results[i].speaksForVersion() {
				continue
			}
			if older >= 0 && !yield(older, i) {
				return
			}
			older = i
		}
	}
}

// Previous maps the index of a result to that of the same question under the version before, where there is one.
func (r *Report) Previous() map[int]int {
	previous := map[int]int{}
	for _, s := range allSeries(r.Results) {
		for _, line := range s.lines {
			present := slices.DeleteFunc(line.results, func(i int) bool { return i < 0 })
			for n, i := range present[1:] {
				previous[i] = present[n]
			}
		}
	}
	return previous
}

// speaksForVersion reports whether a result shows what its compiler does. A refusal does; an absence or a crash does not.
func (r *Result) speaksForVersion() bool {
	return r.Status == verdict.Rejected || r.Status == verdict.Unsupported && r.Version != "" || // with no version, it is no compiler
		r.decided() || r.Status == verdict.OK && r.Precision != nil
}

// ChangeSince says, in words for people, how r differs from an earlier version's result: in status, verdict,
// promise or any figure. It is empty if they are the same, and ok is false if either gives nothing to compare.
func (r *Result) ChangeSince(earlier *Result) (change string, ok bool) {
	if !r.speaksForVersion() || !earlier.speaksForVersion() {
		return "", false
	}
	if r.repeats(earlier) {
		return "", true
	}
	was, is := earlier.versionWords(), r.versionWords()
	if change = "from " + was + " to " + is; was == is {
		change = "it stays " + is + ", but " + r.detailSince(earlier)
	}
	return change + labelled(", which may be only because ", r.doubtSince(earlier)), true
}

// repeats reports whether r is the same answer as another version's.
func (r *Result) repeats(other *Result) bool {
	switch {
	case r.sameButForEvidence(other):
		return true
	case r.word() != other.word() || r.Promise != other.Promise:
		return false
	case r.Precision == nil || other.Precision == nil: // with no figures, other instructions may mean other errors
		return r.Status != verdict.OK || r.settled() || sameSet(r.Instructions, other.Instructions)
	}
	return r.sameFigures(other)
}

// versionWords is one side of a change.
func (r *Result) versionWords() string {
	figure, rate, _ := r.PrecisionWords()
	if _, ordinary := r.lead(); ordinary && strings.HasSuffix(figure, " ULP") {
		figure += " on ordinary inputs"
	}
	words := slices.Compact([]string{r.headline(), figure})
	if words[0] == string(verdict.Flushes) {
		words[0] = flushesSubnormals
	}
	return `"` + joinPresent(", ", append(words, rate, r.budgetWords())...) + `"`
}

// detailSince tells apart two results whose cells read the same.
func (r *Result) detailSince(earlier *Result) string {
	for _, d := range compare(earlier, r, 0) {
		switch what, values, found := strings.Cut(d.reason, ": "); {
		case !found:
			return d.reason
		case strings.Contains(values, " -> "):
			return "with a change in " + what + ", from " + strings.Replace(values, " -> ", " to ", 1)
		case what == "instructions" && (r.Precision == nil || earlier.Precision == nil):
			return "with other instructions: " + values
		}
	}
	return "some results differ"
}

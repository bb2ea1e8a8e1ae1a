// Package release orders the versions of a toolchain, and reads ranges of them.
package release

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Placeholder stands for the version in a command, a package or a matrix's string.
const Placeholder = "{version}"

var (
	dotted    = regexp.MustCompile(`^[0-9]+(\.[0-9]+)*$`)
	numbered  = regexp.MustCompile(`^v?[0-9]+([-._+]|$)`)
	candidate = regexp.MustCompile(`(?i)[-._]?(alpha|beta|dev|pre|rc)`)
	rangeLike = regexp.MustCompile(`^[0-9. ]*[0-9] *\.\.[0-9. ]*$|^ *\.\.[0-9. ]*[0-9]$`)
	digitRuns = regexp.MustCompile(`[0-9]+`)
)

// Numbered tells a version such as 12.4 or 19-rc1 from a name such as trunk.
func Numbered(version string) bool { return numbered.MatchString(version) }

// Compare puts 9 before 10, 19-rc1 before 19, and names after numbers. Names are equal, so a stable sort keeps their order.
func Compare(a, b string) int {
	order := func(version string) string {
		if !Numbered(version) {
			return "~"
		}
		version = candidate.ReplaceAllString(version, "!$1") + "#" // both come before any other sign
		return digitRuns.ReplaceAllStringFunc(version, func(digits string) string {
			return strings.Repeat("0", max(20-len(digits), 0)) + digits
		})
	}
	return cmp.Compare(order(a), order(b))
}

// Within reports whether a version is series, or one of its releases, as 12.4.1 is of 12.
func Within(version, series string) bool { return strings.HasPrefix(version+".", series+".") }

// Depth is the number of a version's parts: 1 for a major release.
func Depth(version string) int { return strings.Count(version, ".") + 1 }

// Cut keeps the first parts of a version.
func Cut(version string, depth int) string {
	parts := strings.Split(version, ".")
	return strings.Join(parts[:min(depth, len(parts))], ".")
}

// Range is the versions between two ends, as finely as the finer end is written.
type Range struct{ From, To string }

// ParseRange reads 11..15. Anything else, such as the path ../old, is no range.
func ParseRange(text string) (r Range, ok bool) {
	r.From, r.To, _ = strings.Cut(text, "..")
	return r, dotted.MatchString(r.From) && dotted.MatchString(r.To)
}

// Misspelt refuses what is no range but is meant for one, such as 9.. or 9...15.
func Misspelt(text string) error {
	if _, ok := ParseRange(text); !ok && rangeLike.MatchString(text) {
		return fmt.Errorf("%q is no range: write both its ends with two dots between, as in 9..15 or 12.0..13.2", text)
	}
	return nil
}

func (r Range) String() string { return r.From + ".." + r.To }

// Check refuses a range that runs backwards.
func (r Range) Check() error {
	if Compare(Cut(r.From, Depth(r.To)), r.To) > 0 {
		return fmt.Errorf("the range %s runs backwards: write %s", r, Range{r.To, r.From})
	}
	return nil
}

// Of gives the range's versions among these releases, oldest first. It leaves out candidates, such as 19.1.0.rc1.
func (r Range) Of(releases []string) []string {
	depth := max(Depth(r.From), Depth(r.To))
	var versions []string
	for _, v := range releases {
		if dotted.MatchString(v) && Depth(v) >= depth && Compare(v, r.From) >= 0 && Compare(Cut(v, Depth(r.To)), r.To) <= 0 {
			versions = append(versions, Cut(v, depth))
		}
	}
	slices.SortFunc(versions, Compare)
	return slices.Compact(versions)
}

// Fill puts a version in place of each Placeholder.
func Fill(words []string, version string) []string {
	filled := slices.Clone(words)
	for i, word := range filled {
		filled[i] = strings.ReplaceAll(word, Placeholder, version)
	}
	return filled
}

// Mentioned reports whether some word has the Placeholder.
func Mentioned(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, Placeholder) })
}

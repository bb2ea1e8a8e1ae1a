package reports

import (
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/words"
)

func ulp(v float64) string                                 { return words.ULP(v) }
func thousands[T int | uint64](n T) string                 { return words.Thousands(n) }
func count[T int | uint64](n T, noun string) string        { return words.Count(n, noun) }
func shorten(s string, most int) string                    { return words.Shorten(s, most) }
func asStrings[T ~string](values []T) []string             { return words.Strings(values) }
func join[S ~string](items []S, conjunction string) string { return words.Join(items, conjunction) }

func agree[T int | uint64](n T, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// joinSome is join, with a count in place of the items after the first few.
func joinSome(items []string, conjunction string, most int) string {
	return join(firstFew(items, most, func(rest int) string { return thousands(rest) + " more" }), conjunction)
}

// firstFew replaces the items after the first most by a count of them. A single
// item stays, since its count would take as much room.
func firstFew(items []string, most int, more func(rest int) string) []string {
	if len(items) <= most+1 {
		return items
	}
	return append(items[:most:most], more(len(items)-most))
}

func moreLines(rest int) string { return "(and " + count(rest, "more line") + ")" }

// joinPresent joins the parts that are not empty.
func joinPresent(separator string, parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}

// labelled is label followed by value, or nothing if there is no value.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

// fullStop ends s as a sentence.
func fullStop(s string) string {
	s = strings.TrimSpace(s)
	if s == "" || strings.ContainsAny(s[len(s)-1:], ".?!") {
		return s
	}
	return s + "."
}

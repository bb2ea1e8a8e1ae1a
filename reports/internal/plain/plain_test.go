package plain

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
)

func TestClean(t *testing.T) {
	if got, want := Clean("é\t\x1b[0m\r\n\u202e\u009b\xff"), "é \\x1b[0m\n\\u202e\\u009b\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWrapLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("aaaaaaaaé宽 \n"))).Draw(t, "text")
		lines := Wrap(text, 7)
		if slices.ContainsFunc(lines, func(line string) bool { return Width(line) > 7 }) ||
			strings.Join(strings.Fields(strings.Join(lines, "")), "") != strings.Join(strings.Fields(text), "") {
			t.Fatalf("got %q", lines)
		}
	})
}

func TestWrappedCommandMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune(`aaaaaaaaaa-/ '"$\`)), 1, 70, -1), 1, 6).Draw(t, "words")
		var quoted []string
		for _, word := range words {
			q, err := syntax.Quote(word, syntax.LangPOSIX)
			if err != nil {
				t.Fatal(err)
			}
			quoted = append(quoted, q)
		}
		lines := WrapCommand(strings.Join(quoted, " "), "    ", 30)
		out, err := exec.Command("sh", "-c", `printf '%s\n' `+strings.Join(lines, "\n")).Output()
		got := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
		if err != nil || !slices.Equal(got, words) || slices.ContainsFunc(lines, func(line string) bool { return Width(line) > 30 }) {
			t.Fatalf("got %q, %v from:\n%s", got, err, strings.Join(lines, "\n"))
		}
	})
}

package reports

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

func TestACaveatShowsBesideItsVerdict(t *testing.T) {
	r := of(made("cc", "cpu", "-O2", "div.f32", verdict.Correct, "a"), made("cc", "cpu", "-O3", "div.f32", verdict.Correct, "a"))
	r.Results[1].Caveats = []string{"the header was left out"}
	r.Expectations = []Expectation{{Verdict: []Verdict{verdict.Correct}, Selected: []int{0, 1}}}
	const line, tally = "the header was left out.", "2 correct; 1 with a caveat"
	wantAll(t, render(t, r, Text), "with a caveat", "Caveat for div.f32 under cc on cpu with -O3: "+line, tally, "(2 results, 1 with a caveat)")
	wantAll(t, render(t, r, Markdown), "| correct, with a caveat |", "> **Caveat for", tally)
	wantAll(t, render(t, r, HTML), "<b>correct, with a caveat</b>", "<b>correct</b>", `<p class="caveat">Caveat for`)
	wantAll(t, render(t, r, JUnit), `-O3, with a caveat"`, `-O2"`)
	wantAll(t, render(t, r, CSV), ",the header was left out")
}

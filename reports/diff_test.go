package reports

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

func renderDiff(t *testing.T, c *Changes, format Format) string {
	t.Helper()
	var out bytes.Buffer
	if err := WriteDiff(&out, c, format, Style{}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// diffed gives each change's kind and reasons, or the error.
func diffed(older, newer *Report) string {
	c, err := Diff(older, newer)
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, change := range c.Changes {
		lines = append(lines, string(change.Kind)+": "+strings.Join(change.Reasons, "; "))
	}
	if c.Regressed() != strings.Contains(strings.Join(lines, ""), "regression: ") {
		return "Regressed is wrong"
	}
	return strings.Join(lines, "\n")
}

func of(results ...Result) *Report { return &Report{Results: results} }

func TestKindsOfChange(t *testing.T) {
	const correct, flushes, approximate, misrounds = verdict.Correct, verdict.Flushes, verdict.Approximate, verdict.Misrounds
	for _, c := range []struct {
		from          Verdict
		change        func(*Result)
		want, reverse string // reverse is the kind of the opposite change
	}{
		{misrounds, func(r *Result) { r.Version, r.Notes, r.Code = "2", []string{"a"}, nil }, "", ""},
		{correct, func(r *Result) { r.Verdict = flushes }, "regression: verdict: correct -> flushes", "improvement"},
		{flushes, func(r *Result) { r.Verdict = approximate }, "regression: verdict: flushes -> approximate", "improvement"},
		{approximate, func(r *Result) { r.Verdict = misrounds }, "regression: verdict: approximate -> misrounds", "improvement"},
		{correct, func(r *Result) { r.Verdict = verdict.Unknown }, "regression: verdict: correct -> unknown", "improvement"},
		{misrounds, func(r *Result) { r.Verdict = verdict.Unknown }, "regression: verdict: misrounds -> unknown", "regression"},
		{correct, func(r *Result) { r.Promise = approximate }, "regression: promise: correct -> approximate", "improvement"},
		{misrounds, func(r *Result) { r.Promise = verdict.Unknown }, "regression: promise: approximate -> unknown", "other"},
		{correct, func(r *Result) { r.Basis = verdict.Emulated }, "regression: basis: device -> emulated", "improvement"},
		{correct, func(r *Result) { r.Basis, r.Measured = verdict.Code, nil }, "regression: basis: device -> code", "improvement"},
		{misrounds, func(r *Result) { r.MaxULP = new(2.0) }, "regression: max error: 1.491 ULP -> 2 ULP", "improvement"},
		{misrounds, func(r *Result) { r.MaxULP = new(1.4904) }, "regression: max error: 1.490349 ULP -> 1.4904 ULP", "improvement"},
		{correct, func(r *Result) { r.Measured = nil }, "regression: figures: measured -> not measured", ""},
		{approximate, func(r *Result) { r.BoundULP = new(3.0) }, "regression: error bound: 2.001 ULP -> 3 ULP", "improvement"},
		{approximate, func(r *Result) { r.BoundULP, r.Unbounded = nil, true }, "regression: error bound: 2.001 ULP -> unbounded", "improvement"},
		{misrounds, func(r *Result) { r.Special = 1 }, "regression: special inputs: 0 -> 1", "improvement"},
		{flushes, func(r *Result) { r.Flushed, r.MaxULP = 121, new(0.4) }, "regression: flushed inputs: 120 -> 121", "improvement"},
		{misrounds, func(r *Result) { r.MaxULP, r.Special = new(1.0), 1 }, "regression: special inputs: 0 -> 1; max error: 1.491 ULP -> 1 ULP", "regression"},
		{misrounds, func(r *Result) { r.Misrounded++ }, "other: misrounded inputs: 4,260 -> 4,261", "other"},
		{correct, func(r *Result) { r.Instructions = []string{"b"} }, "other: instructions: now b; no longer a", "other"},
		{misrounds, func(r *Result) { *r = notOK("cc", "", "-O2", "div.f32", verdict.Missing, "gone") }, "regression: status: ok -> missing", "error"},
		{correct, func(r *Result) { *r = notOK("cc", "default", "-O2", "div.f32", verdict.Missing, "gone") }, "regression: status: ok -> missing", "improvement"},
		{misrounds, func(r *Result) { r.Undecided = 1 }, "regression: undecided inputs: 0 -> 1", ""},
		{correct, func(r *Result) { r.Flags = []string{"-O3"} }, "regression: the result is gone\nother: the result is new", "regression"},
		{correct, func(r *Result) { r.Env, r.Verdict = map[string]string{"A": "1"}, flushes }, "regression: verdict: correct -> flushes", "improvement"},
	} {
		a, b := made("cc", "cpu", "-O2", "div.f32", c.from, "a"), made("cc", "cpu", "-O2", "div.f32", c.from, "a")
		c.change(&b)
		if got := diffed(of(a), of(b)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
		if got, _, _ := strings.Cut(diffed(of(b), of(a)), ":"); got != c.reverse {
			t.Errorf("the reverse of %q is %q, want %q", c.want, got, c.reverse)
		}
	}
}

func TestMatching(t *testing.T) {
	good := func(name string) Result { return made(name, "cpu", "", "div.f32", verdict.Correct, "a") }
	bad := func(name string) Result {
		r := good(name)
		r.Verdict = verdict.Flushes
		return r
	}
	compiled := func(flag string) Result {
		r := good("cc")
		r.CompileFlags = []string{flag}
		return r
	}
	const worse = "regression: verdict: correct -> flushes"
	for name, c := range map[string]struct {
		older, newer *Report
		want         string
	}{
		"a new version":      {of(good("cc@1")), of(bad("cc@2")), worse},
		"no version before":  {of(good("cc")), of(bad("cc@2")), worse},
		"exact names first":  {of(good("cc@1"), bad("cc@2")), of(bad("cc@2"), good("cc@1")), ""},
		"a version moves on": {of(good("cc@1"), good("cc@2")), of(good("cc@2"), bad("cc@3")), worse},
		"a version dropped":  {of(good("cc@1"), good("cc@2")), of(good("cc@2")), "regression: the result is gone"},
		"two candidates":     {of(good("cc@1")), of(good("cc@2"), bad("cc@3")), "error: cannot tell which"},
		"a harmless repeat":  {of(good("cc"), good("cc")), of(bad("cc"), bad("cc")), worse},
		"a repeat at odds":   {of(good("cc")), of(good("cc"), bad("cc")), "error: cannot tell which"},
		"compile flags":      {of(compiled("-O2")), of(compiled("-O3")), "regression: the result is gone\nother: the result is new"},
		"nothing left":       {of(good("cc")), of(), "regression: the result is gone"},
	} {
		if got := diffed(c.older, c.newer); got != c.want && (!strings.HasPrefix(c.want, "error") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestDiffRefuses(t *testing.T) {
	for want, change := range map[string]func(*Report){
		"report is partial":   func(r *Report) { r.Partial = true },
		"only shard 1 of 2":   func(r *Report) { r.Shard = &Shard{Index: 1, Count: 2} },
		"--seed is":           func(r *Report) { r.Seed++ },
		"--at is":             func(r *Report) { r.At = []string{"1"} },
		"--domain is":         func(r *Report) { r.Domain = "x=1:2" },
		"inputs, and now has": func(r *Report) { r.Results[3].Inputs *= 64 },
	} {
		r := sample()
		change(r)
		wantAll(t, diffed(sample(), r), "error: ", want)
		wantAll(t, diffed(r, sample()), "error: ", want)
	}
	wantAll(t, diffed(of(), sample()), "error: the old report has no results")
}

func TestDiffGolden(t *testing.T) {
	newer := sample()
	newer.Results[0] = made("icpx", "sm_80", "", "sqrt.f32", verdict.Correct, "sqrt.rn")
	newer.Results[2].Instructions = []string{"div.full"}
	newer.Results[24] = notOK("gcc", "cpu", "-O2", "inv_sqrt.f32", verdict.Failed, "the compiler crashed")
	newer.Results[25] = made("gcc", "cpu", "-O2", "div.f32", verdict.Misrounds, "rcpss mulss")
	newer.Results[25].Version, newer.Results[25].Device = "2.0", "Another CPU"
	newer.Results = newer.Results[:30]
	c, err := Diff(sample(), newer)
	if err != nil {
		t.Fatal(err)
	}
	golden(t, "diff.txt", renderDiff(t, c, Text))
	golden(t, "diff.md", renderDiff(t, c, Markdown))

	var saved struct {
		Changes []struct {
			Kind     string
			Old, New *Result
		}
	}
	if err := json.Unmarshal([]byte(renderDiff(t, c, JSON)), &saved); err != nil || len(saved.Changes) != 5 {
		t.Fatalf("got %+v, %v", saved, err)
	}
	if c := saved.Changes[1]; c.Kind != "regression" || c.Old.Verdict != verdict.Correct || c.New.Verdict != verdict.Misrounds {
		t.Errorf("got %+v", c)
	}
	wantAll(t, renderDiff(t, &Changes{}, JSON), `"changes": []`)
	if WriteDiff(io.Discard, c, CSV, Style{}) == nil {
		t.Error("a diff has no CSV form")
	}
}

func TestLargeDiffFitsAComment(t *testing.T) {
	c, err := Diff(large(100, 10), of())
	if err != nil {
		t.Fatal(err)
	}
	out := renderDiff(t, c, Markdown)
	if len(out) > 65536 {
		t.Errorf("%d bytes", len(out))
	}
	wantAll(t, out, "2,000 regressions", "Left out")
}

func TestARefusalThatBecomesACrashIsARegression(t *testing.T) {
	good := made("cc", "cpu", "", "div.f32", verdict.Correct, "a")
	rejected, failed := notOK("cc", "cpu", "-x", "div.f32", verdict.Rejected, ""), notOK("cc", "cpu", "-x", "div.f32", verdict.Failed, "")
	wantAll(t, diffed(of(good, rejected), of(good, failed)), "regression: status: rejected -> failed")
	wantAll(t, diffed(of(good, failed), of(good, rejected)), "other: status: failed -> rejected")
	unknown := made("cc", "cpu", "", "div.f32", verdict.Unknown, "a")
	wantAll(t, diffed(of(unknown), of(unknown)), "error: there is nothing to compare")
}

func TestAFileThatGainsACaveatIsNamed(t *testing.T) {
	plain := made("cc", "cpu", "", "div.f32", verdict.Correct, "a")
	both, doubted := plain, plain
	both.Files, plain.Files = []string{"a.c", "b.c"}, []string{"a.c"}
	doubted.Toolchain, doubted.Files, doubted.Caveats = "cc (2)", []string{"b.c"}, []string{"the source has a pragma"}
	changes, err := Diff(of(both), of(plain, doubted))
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, strings.Join(changes.Notes, "\n"), "There is a new caveat for b.c: the source has a pragma.")
}

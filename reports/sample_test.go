package reports

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("%s differs (go test -update rewrites it); got:\n%s", path, got)
	}
}

func render(tb testing.TB, r *Report, format Format) string {
	tb.Helper()
	var out bytes.Buffer
	if err := Write(&out, r, format, Style{}); err != nil {
		tb.Fatal(err)
	}
	return out.String()
}

// made is a made-up result whose figures suit its verdict.
func made(toolchain, target, flags, probe string, v Verdict, instructions string) Result {
	r := Result{
		Toolchain: toolchain, Version: "1.2", Target: target, Flags: strings.Fields(flags), Probe: probe,
		Status: verdict.OK, Verdict: v, Basis: verdict.Emulated, Promise: verdict.Approximate,
		Instructions: strings.Fields(instructions), Layers: &Layers{Code: v, CodeReason: instructions + " decides the result"},
		Code:     &Listing{Format: "ptx", Count: 3, Digest: instructions, Lines: []Line{{Text: "ld"}, {Text: instructions, Deciding: true}, {Text: "st"}}},
		Commands: []string{toolchain + " " + flags + " probe.c -o probe"},
		Measured: &Measured{Inputs: 16384, MaxULP: new(0.49999), Worst: &Example{Inputs: []string{"0x40000000"}, Got: "0x3fb504f3", Want: "0x3fb504f3"}},
	}
	if target == "cpu" {
		r.Basis, r.Device = verdict.Device, "A CPU"
	}
	switch v {
	case verdict.Correct:
		r.Promise = verdict.Correct
	case verdict.Flushes:
		r.Flushed, r.Worst = 120, &Example{Inputs: []string{"0x00000001"}, Got: "0x00000000", Want: "0x1a3504f3"}
	case verdict.Approximate:
		r.Open, r.BoundULP = 16000, new(2.0000001)
	case verdict.Misrounds:
		r.Misrounded, r.MaxULP, r.Worst.Got = 4260, new(1.490349), "0x3fb504f2"
		r.Histogram = []Bucket{{UpTo: 0.5, Count: 12124}, {UpTo: 1, Count: 4000}, {UpTo: 1.490349, Count: 260}}
		r.Binades = []Binade{{Exponent: -1, MaxULP: 0.5}, {Exponent: 0, MaxULP: 1.2}, {Exponent: 1, MaxULP: 1.490349}}
	case verdict.Unknown:
		r.Measured, r.Basis, r.Promise = nil, verdict.Code, verdict.Unknown
	}
	return r
}

func notOK(toolchain, target, flags, probe string, status Status, message string) Result {
	return Result{Toolchain: toolchain, Target: target, Flags: strings.Fields(flags), Probe: probe, Status: status, Message: message}
}

// syclResults has the shape of icpx's answers on two GPUs.
func syclResults() []Result {
	const approximate, flushes, correct = verdict.Approximate, verdict.Flushes, verdict.Correct
	var results []Result
	for _, target := range []string{"sm_80", "gfx906"} {
		add := func(flags, probe string, v Verdict, instructions string) {
			results = append(results, made("icpx", target, flags, probe, v, instructions))
		}
		for _, row := range []struct {
			flags        string
			root         Verdict
			instructions string
		}{
			{"", approximate, "sqrt.approx"},
			{"-fno-fast-math", approximate, "sqrt.approx"},
			{"-fsycl-fp32-prec-sqrt", flushes, "sqrt.rn.ftz"},
			{"-fno-fast-math -fsycl-fp32-prec-sqrt", correct, "sqrt.rn"},
		} {
			add(row.flags, "sqrt.f32", row.root, row.instructions)
			if target == "gfx906" && row.root == flushes {
				add(row.flags, "std_sqrt.f32", approximate, "sqrt.approx")
				results[len(results)-1].Layers.Disagreement = "The driver and the code disagree."
			} else {
				add(row.flags, "std_sqrt.f32", row.root, row.instructions)
			}
			add(row.flags, "div.f32", approximate, "div.approx")
		}
	}
	return results
}

// sample has one of everything.
func sample() *Report {
	results := append(syclResults(),
		made("gcc", "cpu", "-O2", "inv_sqrt.f32", verdict.Misrounds, "sqrtss divss"),
		made("gcc", "cpu", "-O2", "div.f32", verdict.Correct, "divss"),
		made("gcc", "cpu", "-O2 -ffast-math", "inv_sqrt.f32", verdict.Misrounds, "rsqrtss mulss"),
		made("gcc", "cpu", "-O2 -ffast-math", "div.f32", verdict.Correct, "rcpss mulss"),
		notOK("gcc", "cpu", "-O2 -fbogus", "inv_sqrt.f32", verdict.Rejected, "gcc: error: unrecognized option '-fbogus'"),
		notOK("gcc", "cpu", "-O2 -fbogus", "div.f32", verdict.Rejected, "gcc: error: unrecognized option '-fbogus'"),
		notOK("nvcc", "sm_90", "", "div.f32", verdict.Missing, "nvcc is not on PATH"))
	results[24].Notes = []string{"IEEE arithmetic on the expression as written gives the same"}
	results[25].Cost, results[27].Cost = &Cost{Nanoseconds: 1.2}, &Cost{Nanoseconds: 0.3}
	results[27].Promise = verdict.Approximate
	return &Report{
		Schema: Schema, Flagmatrix: "v1.0.0", Seed: 1, Inputs: "quick", Results: results, Findings: Findings(results),
		Expectations: []Expectation{
			{Line: 12, Selector: Selector{Probe: []string{"sqrt.f32"}, With: []string{"-fno-fast-math"}, Target: []string{"sm_80"}},
				Verdict: []Verdict{verdict.Correct}, Selected: []int{3, 9}, Failures: []Failure{{new(3), "the verdict is approximate, not correct"}}},
			{Line: 18, Selector: Selector{With: []string{"-fbogus"}}, Status: []Status{verdict.Rejected}, Selected: []int{28, 29}},
		},
	}
}

// large has so many flag sets by so many probes, on each of two targets.
func large(flagSets, probes int) *Report {
	r := &Report{Schema: Schema}
	for _, target := range []string{"cpu", "sm_90"} {
		for set := range flagSets {
			flags := "-O2"
			for bit := 0; set>>bit > 0; bit++ {
				if set>>bit&1 == 1 {
					flags += fmt.Sprintf(" -fsome-option-%d", bit)
				}
			}
			for p := range probes {
				v := verdict.Verdicts[(set*7+p*3+set/3)%len(verdict.Verdicts)]
				r.Results = append(r.Results, made("cc", target, flags, fmt.Sprintf("op%d.f32", p), v, "op."+string(v)))
			}
		}
	}
	r.Findings = Findings(r.Results)
	return r
}

const markup = "</script><img src=x onerror=alert(1)> `a`|[b](http://c) @d #1 **e** &lt; ]]> \x1b[31m\x00\u202e\xff\n```\n# f"

// hostile has markup of every kind wherever a report has text from outside.
func hostile() *Report {
	r := made(markup, markup, "", markup+".f32", verdict.Misrounds, markup)
	r.Flags, r.Files, r.Notes, r.Driver = []string{"=1+1", markup}, []string{markup}, []string{markup}, []string{markup}
	r.Version, r.Device, r.Expression, r.Env = markup, markup, markup, map[string]string{markup: markup}
	r.Warnings, r.Cost, r.Layers.Disagreement = []string{markup}, &Cost{Instructions: 1, CountedIn: markup}, markup
	results := []Result{r, notOK("@cc", "cpu", "-a;=2", "+a.f32", verdict.Failed, " ="+markup)}
	return &Report{
		Flagmatrix: markup, Domain: markup, Notes: []string{markup}, Results: results, Findings: Findings(results),
		Expectations: []Expectation{{Spec: markup, Selected: []int{0}, Failures: []Failure{{new(0), markup}}}},
	}
}

func asked(r *Report) *Report {
	r.Summary = Sentence(r.Results[0])
	return r
}

func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(got), " ")
	for _, want := range wants {
		if !strings.Contains(flat, want) {
			t.Errorf("no %q in:\n%s", want, shorten(got, 4000))
		}
	}
}

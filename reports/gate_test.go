package reports

import (
	"io"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// withError is a made-up result that is this far off on ordinary inputs.
func withError(v Verdict, maxULP float64) Result {
	r := made("cc", "cpu", "-O2", "div.f32", verdict.Misrounds, "a")
	e := Errors{Inputs: r.Inputs, Wrong: r.Misrounded, Maxima: verdict.Maxima{MaxULP: &maxULP, Worst: r.Worst}}
	r.Verdict, r.MaxULP = v, &maxULP
	r.Precision = &Precision{
		Source: verdict.FromDevice, All: e, Ordinary: &e, Typical: &verdict.Typical{Distribution: "uniform", Inputs: 64, Wrong: 3},
		Histogram: []verdict.Bar{{UpTo: 0.5, Right: 12124}, {UpTo: 64, Wrong: 4260}},
		Map:       &verdict.ErrorMap{X: []int{0, 1, 2}, Y: []int{0, 4}, MaxULP: []float64{-1, maxULP}, NonFinite: []int{0}},
	}
	return r
}

func TestDiffRanksByPrecision(t *testing.T) {
	const approximate, misrounds = verdict.Approximate, verdict.Misrounds
	flushing, released, missed, met := withError(misrounds, 2), withError(approximate, 17), withError(misrounds, 0.502), withError(misrounds, 0.501)
	flushing.Precision.Subnormal = &Errors{Inputs: 9, Wrong: 9, Flushed: 9}
	flushing.Precision.Edges = []verdict.Edge{{Text: "flushes subnormals"}}
	far := withError(misrounds, 17)
	far.Precision.Subnormal = &Errors{Inputs: 9}
	unflushed, bounded := withError(misrounds, 2.05), withError(approximate, 900)
	unflushed.Precision.Subnormal, bounded.Precision.Subnormal = far.Precision.Subnormal, far.Precision.Subnormal
	bounded.Misrounded, bounded.Open, bounded.MaxULP, bounded.BoundULP = 0, 900, nil, bounded.MaxULP
	bounded.Precision.All.Open, bounded.Precision.Ordinary = 900, &Errors{Inputs: 1000, Open: 900, Maxima: verdict.Maxima{MaxULP: bounded.BoundULP}}
	const gain = "subnormal inputs that are flushed: 9 -> 0; "
	released.Precision, missed.Budget, met.Budget = nil, &BudgetAnswer{}, &BudgetAnswer{Met: true}

	for _, c := range []struct {
		old, now Result
		want     string
	}{
		{withError(approximate, 17), withError(misrounds, 3.5), "improvement: error on ordinary inputs: 17 ULP -> 3.5 ULP; verdict: approximate -> misrounds"},
		{withError(misrounds, 3.5), withError(approximate, 17), "regression: error on ordinary inputs: 3.5 ULP -> 17 ULP; verdict: misrounds -> approximate"},
		{withError(approximate, 2), withError(misrounds, 2), "other: verdict: approximate -> misrounds"},
		{withError(misrounds, 0.501), withError(misrounds, 0.502), "regression: max error: 0.501 ULP -> 0.502 ULP"},
		{withError(misrounds, 2.45), withError(misrounds, 2.55), "regression: max error: 2.45 ULP -> 2.55 ULP"},
		{far, flushing, "regression: subnormal inputs that are flushed: 0 -> 9; error on ordinary inputs: 17 ULP -> 2 ULP; edges: now flushes subnormals"},
		{flushing, unflushed, "regression: error on ordinary inputs: 2 ULP -> 2.05 ULP; " + gain + "edges: no longer flushes subnormals"},
		{flushing, bounded, "regression: error bound: none -> 900 ULP; " + gain + "verdict: misrounds -> approximate; edges: no longer flushes subnormals"},
		{met, missed, "regression: budget: met -> not met; max error: 0.501 ULP -> 0.502 ULP"},
		{released, withError(approximate, 17), ""},
		{released, withError(misrounds, 3.5), "regression: verdict: approximate -> misrounds; max error: 17 ULP -> 3.5 ULP"},
	} {
		if got := diffed(of(c.old), of(c.now)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestACellWhoseFlagsChangedIsGoneButRanked(t *testing.T) {
	near := withError(verdict.Misrounds, 2)
	near.Flags = nil
	c, err := Diff(of(withError(verdict.Misrounds, 17)), of(near))
	if err != nil || !c.Regressed() {
		t.Fatalf("got %+v, %v", c, err)
	}
	wantAll(t, strings.Join(c.Notes, "\n"), "is better: error on ordinary inputs: 17 ULP -> 2 ULP")
}

func TestReadRefusesADamagedPrecision(t *testing.T) {
	for want, damage := range map[string]func(*Precision){
		"":                                      func(*Precision) {},
		`unknown source "rumour"`:               func(p *Precision) { p.Source = "rumour" },
		"precision.source lacks a name":         func(p *Precision) { p.Source = "" },
		`unknown liberties "guesses"`:           func(p *Precision) { p.Liberties = []verdict.Liberty{"guesses"} },
		"precision.ordinary.inputs must be":     func(p *Precision) { p.Ordinary = &Errors{} },
		"precision.all.wrong is 99999":          func(p *Precision) { p.All.Wrong = 99999 },
		"precision.all.flushed_non_finite is 1": func(p *Precision) { p.All.FlushedNonFinite = 1 },
		"unflushed.max_abs is negative":         func(p *Precision) { p.All.Unflushed = &verdict.Maxima{MaxAbs: new(-1.0)} },
		"precision.typical.inputs must be":      func(p *Precision) { p.Typical.Inputs = 0 },
		"histogram must rise":                   func(p *Precision) { p.Histogram[1].UpTo = 0.25 },
		"map.x needs two or more":               func(p *Precision) { p.Map.X = nil },
		"map.y needs two or more":               func(p *Precision) { p.Map.Y = []int{4, 4} },
		"has 1 tile, but its bands make 2":      func(p *Precision) { p.Map.MaxULP = []float64{1} },
		"map.max_ulp has a negative error":      func(p *Precision) { p.Map.MaxULP[0] = -2 },
		"index outside the map's 2 tiles":       func(p *Precision) { p.Map.NonFinite = []int{2} },
		"budgets.0.over is 2":                   func(p *Precision) { p.Budgets = []verdict.Outcome{{Inputs: 1, Over: 2}} },
	} {
		r := withError(verdict.Misrounds, 2)
		damage(r.Precision)
		_, err := Read(strings.NewReader(render(t, of(r), JSON)))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Read leaves figures and examples optional, so each renderer must do without them.
func TestASparsePrecisionRenders(t *testing.T) {
	for _, example := range []*Example{nil, {}, {Inputs: strings.Fields("1 2 3 4 5 6"), Got: "?", Low: "?"}} {
		for _, figure := range []*float64{nil, new(3.0)} {
			for _, e := range []Errors{
				{Inputs: 1}, {Inputs: 1, Wrong: 1}, {Inputs: 9, Wrong: 9}, {Inputs: 9, Open: 9}, {Inputs: 9, Unbounded: true},
				{Inputs: 9, Wrong: 2, NonFinite: 1, Flushed: 1, Unflushed: &verdict.Maxima{}}, {Inputs: 9, Wrong: 1, NonFinite: 1},
			} {
				e.MaxULP, e.Worst, e.WorstNonFinite = figure, example, example
				for _, p := range []Precision{{}, {Ordinary: &e}, {Special: &e, Edges: []verdict.Edge{{Example: example}}}} {
					p.Source, p.All = verdict.FromModel, e
					ran, bare := withError(verdict.Misrounds, 2), withError(verdict.Approximate, 2)
					ran.Precision, bare.Precision, bare.Measured, bare.Flags, bare.Budget = &p, &p, nil, nil, &BudgetAnswer{}
					report := mustRead(t, render(t, of(ran, bare), JSON))
					for _, format := range Formats() {
						if err := Write(io.Discard, report, format, Style{}); err != nil {
							t.Fatal(err)
						}
					}
					if _, err := Diff(of(withError(verdict.Misrounds, 2)), report); err != nil {
						t.Fatal(err)
					}
				}
			}
		}
	}
}

func TestCheapest(t *testing.T) {
	timed := func(ns float64) Cost { return Cost{Nanoseconds: ns} }
	counted := func(n int, in string) Cost { return Cost{Instructions: n, CountedIn: in} }
	for _, c := range []struct {
		costs [3]Cost // of -a -b, -c and -d
		fail  []int
		want  string
	}{
		{[3]Cost{timed(1), timed(2), timed(0.1)}, []int{2}, "is -a -b, at 1 ns/element; the next, -c, costs 2.00x."},
		{[3]Cost{timed(1), timed(1.05), timed(3)}, nil, "is -c, at 1.05 ns/element; it ties with -a -b, within timing noise; the next, -d, costs 2.86x."},
		{[3]Cost{counted(20, "sass"), counted(21, "sass"), counted(9, "sass")}, []int{2}, "is -a -b, at 20 sass instructions (a count, not a time)"},
		{[3]Cost{counted(20, "ptx"), counted(21, "ptx"), counted(9, "ptx")}, nil, "3 flag sets pass for div.f32 under cc on cpu, but nothing shows"},
		{[3]Cost{timed(1), counted(21, "sass"), timed(2)}, nil, "nothing shows"},
		{[3]Cost{timed(1), timed(2), timed(3)}, []int{0, 1}, "The only flag set that passes for div.f32 under cc on cpu, and so the cheapest, is -d."},
		{[3]Cost{timed(1), timed(2), timed(3)}, []int{0, 1, 2}, "No flag set passes"},
	} {
		report := &Report{Expectations: []Expectation{{Selected: []int{0, 1, 2}}}}
		// Nothing judges the last, so it is no candidate, however cheap.
		for i, flags := range []string{"-a -b", "-c", "-d", "-e"} {
			r := made("cc", "cpu", flags, "div.f32", verdict.Correct, flags)
			r.Cost = &append(c.costs[:], timed(0.001))[i]
			report.Results = append(report.Results, r)
		}
		for _, i := range c.fail {
			report.Expectations[0].Failures = append(report.Expectations[0].Failures, Failure{Result: &i})
		}
		report.FindCheapest()
		if report.FindCheapest(); len(report.Findings) != 1 {
			t.Fatalf("got %v", report.Findings)
		}
		wantAll(t, report.Findings[0].Message, c.want)
	}
}

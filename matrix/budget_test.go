package matrix

import (
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

// A second limit of zero changes no answer, but makes the judge count input by input.
func TestTheMaximaAgreeWithTheCounts(t *testing.T) {
	m := &Matrix{Inputs: "quick", Probes: []string{"div.f32", "recip.f32", "div_const.f32", "exp.f32"}, Toolchains: []Toolchain{onPath(t, "gcc", "-O3 -ffast-math")}}
	zero := new(0.0)
	for _, region := range [][]reports.Region{nil, {verdict.Ordinary}, {verdict.Subnormal}, {verdict.Extreme, verdict.Special}} {
		for _, flush := range []bool{false, true} {
			for _, limit := range []float64{1e-20, 2e-7, 1e-6, 1e30} {
				m.Expectations = append(m.Expectations,
					reports.Expectation{Region: region, AllowFlush: flush, MaxRel: &limit},
					reports.Expectation{Region: region, AllowFlush: flush, MaxRel: &limit, MaxAbs: zero},
					reports.Expectation{Region: region, AllowFlush: flush, MaxAbs: &limit},
					reports.Expectation{Region: region, AllowFlush: flush, MaxAbs: &limit, MaxRel: zero})
			}
		}
	}
	report := runMatrix(t, m, Options{})
	answers := map[bool]int{}
	for i := 0; i < len(report.Expectations); i += 2 {
		for j := range report.Results {
			r := &report.Results[j]
			byMaxima, byCounts := holds(&report.Expectations[i], r), holds(&report.Expectations[i+1], r)
			if answers[byMaxima == nil]++; (byMaxima == nil) != (byCounts == nil) {
				t.Errorf("%s, %s: the maxima say %v, and the counts %v", r.Probe, &reports.Budget{Budget: budgetOf(&report.Expectations[i])}, byMaxima, byCounts)
			}
		}
	}
	if answers[true] < 20 || answers[false] < 20 {
		t.Errorf("the limits hardly tell the builds apart: %v", answers)
	}
}

func TestVeryTightLimits(t *testing.T) {
	for _, c := range []struct {
		probe          string
		at             []string
		limit          float64
		met, unsettled bool
	}{
		{"exp.f32", []string{"1e-37"}, 1.01e-37, true, false}, // the error is about x
		{"exp.f32", []string{"1e-37"}, 0.99e-37, false, false},
		{"exp.f32", []string{"-200"}, 1.39e-87, true, false},
		{"exp.f32", []string{"-200"}, 1.38e-87, false, false},
		{"sin.f32", []string{"-1e-30"}, 1.7e-91, true, false}, // x^3/6
		{"sin.f32", []string{"-1e-30"}, 1.6e-91, false, false},
		{"mul.f64", []string{"1e-160,1e-160"}, 0, false, false},
		{"mul.f64", []string{"3,5", "2,7"}, 0, true, false},
		{"exp.f32", []string{"1e-37", "1e-36"}, 1e-30, false, true},
		{"exp.f32", []string{"1e-37", "1e-36"}, 1e-12, true, false},
	} {
		m := &Matrix{Probes: []string{c.probe}, Toolchains: []Toolchain{onPath(t, "gcc", "-O2")}}
		r := runMatrix(t, m, Options{At: c.at, Budget: &reports.Budget{Budget: verdict.Budget{MaxAbs: &c.limit}}}).Results[0]
		if b := r.Budget; b.Met != c.met || b.Unsettled != c.unsettled {
			t.Errorf("%s at %s, within %g: got %+v", c.probe, c.at, c.limit, b)
		}
	}
}

// Their extreme and subnormal inputs have only very small errors.
func TestUnrankedErrorsMeetAUsualLimit(t *testing.T) {
	m := &Matrix{Inputs: "quick", Probes: []string{"sin.f32", "sin.f64", "cos.f32", "exp.f32", "exp.f64", "atan.f32", "atan.f64"}, Toolchains: []Toolchain{onPath(t, "gcc", "-O2")}}
	m.Expectations = []reports.Expectation{{MaxAbs: new(1e-3)}, {MaxULP: new(4.0)}, {MaxRel: new(1e-3), Region: []reports.Region{verdict.Extreme}}}
	report := runMatrix(t, m, Options{Domain: "x=-1:1"})
	for _, e := range report.Expectations {
		for j := range report.Results {
			if r := &report.Results[j]; holds(&e, r) != nil {
				t.Errorf("%s: %v", r.Probe, holds(&e, r))
			}
		}
	}
}

func TestBudgetsNeedEvidence(t *testing.T) {
	within := func(ulp float64) reports.Budget { return reports.Budget{Budget: verdict.Budget{MaxULP: &ulp}} }
	ran := func(change func(*reports.Result, *reports.Errors)) reports.Result {
		e := &reports.Errors{Inputs: 100, Wrong: 9, Maxima: verdict.Maxima{
			MaxULP: new(1.5), MaxULPLow: new(1.5), MaxSteps: new(uint64(2)), Worst: &reports.Example{Inputs: []string{"0x40000000", "0x3f000000"}, Got: "1"},
		}}
		r := reports.Result{Probe: "div.f32", Status: verdict.OK, Verdict: verdict.Misrounds, Measured: &reports.Measured{}}
		change(&r, e)
		r.Precision = &reports.Precision{All: *e, Extreme: e}
		return r
	}
	plain := ran(func(*reports.Result, *reports.Errors) {})
	bounded := func(r *reports.Result, e *reports.Errors) { e.Open, e.Worst.Low = 50, "0x00000000" }
	wrongZero := ran(func(r *reports.Result, _ *reports.Errors) { r.Special = 1 })
	overflows := ran(func(_ *reports.Result, e *reports.Errors) { e.NonFinite, e.OverflowULP = 1, new(2.0) })
	read := func(v reports.Verdict) reports.Result {
		return reports.Result{Probe: "div.f32", Status: verdict.OK, Verdict: v}
	}

	for _, c := range []struct {
		budget reports.Budget
		result reports.Result
		want   string
	}{
		{within(1.5), plain, "met"},
		{within(1), plain, "missed: the error is 1.5 ULP, above 1, at the extreme input x = 2, y = 0.5"},
		{within(1), ran(bounded), "unsettled: the error is only bounded"},
		{within(1), ran(func(r *reports.Result, e *reports.Errors) { bounded(r, e); r.MaxULP = new(1.2) }), "missed: the error is at least 1.2 ULP"},
		{within(2), ran(bounded), "met"},
		{within(2), ran(func(_ *reports.Result, e *reports.Errors) { e.Undecided = 1 }), "unsettled: the reference could not decide 1 extreme input"},
		{within(2), ran(func(_ *reports.Result, e *reports.Errors) { e.Open, e.Unbounded = 1, true }), "unsettled: the code allows any error"},
		{within(2), overflows, "missed: there is a wrong NaN or infinity on 1 extreme input"},
		{reports.Budget{Spec: "opencl"}, overflows, "met"},
		{reports.Budget{Spec: "cuda-fast"}, overflows, "missed: by the spec cuda-fast, there is a wrong NaN"},
		{reports.Budget{Spec: "cuda-fast"}, plain, "met"},
		{reports.Budget{Spec: "cuda"}, plain, "missed: by the spec cuda, it is not correctly rounded on 9 extreme inputs, such as x = 2"},
		{within(2), wrongZero, "met"},
		{reports.Budget{Spec: "opencl"}, wrongZero, "missed: by the spec opencl, some special inputs give a zero of the wrong sign"},
		{reports.Budget{Budget: verdict.Budget{MaxAbs: new(1.0)}}, plain, "unsettled: the error was not measured"},
		{reports.Budget{Budget: verdict.Budget{MaxAbs: new(1.0), MaxULP: new(1.0)}}, plain, "unsettled: the inputs were not counted"},
		{within(0.5), read(verdict.Correct), "met"},
		{within(0.4), read(verdict.Correct), "unsettled: nothing ran"},
		{within(9), read(verdict.Flushes), "unsettled: nothing ran"},
		{within(9), read(verdict.Unknown), "unsettled: nothing ran"},
	} {
		report := &reports.Report{Budget: &c.budget, Results: []reports.Result{c.result}}
		Check(report)
		answer, got := report.Results[0].Budget, "met"
		if !answer.Met {
			got = map[bool]string{true: "unsettled: ", false: "missed: "}[answer.Unsettled] + answer.Reason
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", &c.budget, got, c.want)
		}
	}
}

func TestOnlySeveralLimitsReachTheCacheKey(t *testing.T) {
	one, two := reports.Expectation{MaxULP: new(1.0), AllowFlush: true}, reports.Expectation{MaxULP: new(1.0), MaxAbs: new(2.0)}
	if got := countedBudgets(&reports.Budget{Budget: budgetOf(&one), Spec: "cuda"}, []reports.Expectation{one}); got != nil {
		t.Errorf("one limit is counted: %+v", got)
	}
	if got := countedBudgets(&reports.Budget{Budget: budgetOf(&two)}, []reports.Expectation{one, two}); len(got) != 1 {
		t.Errorf("got %+v, want the one budget with two limits", got)
	}
}

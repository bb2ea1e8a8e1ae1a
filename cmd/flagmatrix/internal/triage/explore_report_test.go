package triage

import (
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/menu"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// ranWith is a build of one probe whose ordinary inputs are so many ULP off.
func ranWith(ulp float64, liberties ...verdict.Liberty) trial {
	v, errors := verdict.Correct, verdict.Errors{Inputs: 1000}
	if errors.MaxULP = &ulp; ulp > 0.5 {
		v, errors.Wrong = verdict.Misrounds, 400
	}
	return trial{&reports.Report{Results: []reports.Result{{
		Toolchain: "cc", Target: "cpu", Probe: "div.f32", Status: verdict.OK, Verdict: v, Measured: &reports.Measured{Inputs: 1000},
		Precision: &verdict.Precision{All: errors, Ordinary: &errors, Liberties: liberties},
	}}}}
}

func (t trial) edited(edit func(*reports.Result)) trial {
	edit(&t.Results[0])
	return t
}

func TestADirectionNeedsGrounds(t *testing.T) {
	againstBuild := func(r *reports.Result) { r.Baseline = &reports.Baseline{} }
	stepwise := func(r *reports.Result) { r.Reference = "x*y+z" + verdict.StepwiseSuffix }
	bound := func(r *reports.Result) { r.Precision.Ordinary.Open = 1000 }
	read := func(v verdict.Verdict) trial {
		return trial{&reports.Report{Results: []reports.Result{{Status: verdict.OK, Verdict: v}}}}
	}
	for name, c := range map[string]struct {
		line, with trial
		want       string
	}{
		"a larger error":                     {ranWith(0.5), ranWith(60), worse},
		"away from a second build":           {ranWith(0).edited(againstBuild), ranWith(60).edited(againstBuild), mixed},
		"not as written":                     {ranWith(0).edited(stepwise), ranWith(60).edited(stepwise), mixed},
		"reassociated":                       {ranWith(0).edited(stepwise), ranWith(60, verdict.Reassociates).edited(stepwise), worse},
		"a loss, and an error below a bound": {ranWith(0.5).beside(ranWith(3).edited(bound)), ranWith(60).beside(ranWith(1.5)), mixed},
		"code that was unknown":              {read(verdict.Unknown), read(verdict.Correct), mixed},
		"code that becomes unknown":          {read(verdict.Correct), read(verdict.Unknown), mixed},
		"code that now approximates":         {read(verdict.Correct), read(verdict.Approximate), worse},
	} {
		if got := newEffect(c.line, c.with).Precision; got != c.want {
			t.Errorf("%s is called %s, not %s", name, got, c.want)
		}
	}
}

func TestALibertyThatWasHiddenIsNotNew(t *testing.T) {
	gross, slight := ranWith(1e6, verdict.Reassociates), ranWith(0.5, verdict.FlushesToZero)
	gross.Results[0].Precision.All.Flushed = 9
	only := []verdict.Liberty{verdict.Reassociates}
	if gained, lost := libertyChanges(gross, slight); len(gained) > 0 || !slices.Equal(lost, only) {
		t.Errorf("without reassociation: gained %v, lost %v", gained, lost)
	}
	if gained, lost := libertyChanges(slight, gross); len(lost) > 0 || !slices.Equal(gained, only) {
		t.Errorf("with it: gained %v, lost %v", gained, lost)
	}
	if gained, _ := libertyChanges(ranWith(2, verdict.Approximates), slight); len(gained) != 1 {
		t.Errorf("flushing where nothing was flushed: gained %v", gained)
	}
}

// beside is a build of t's probe and of another, which has the result of other's.
func (t trial) beside(other trial) trial {
	other.Results[0].Probe = "sqrt.f32"
	return trial{&reports.Report{Results: slices.Concat(t.Results, other.Results)}}
}

func TestALibertyThatStaysElsewhereNamesItsProbes(t *testing.T) {
	e := &exploration{start: ranWith(2, verdict.Approximates).beside(ranWith(2, verdict.Approximates))}
	e.start.Results[0].Precision.Edges = []verdict.Edge{{Text: "NaN where y is zero, subnormal or infinite"}}
	found := newEffect(e.start, ranWith(0.75).beside(ranWith(2, verdict.Approximates)))
	if got, want := e.describe(found), "no longer approximates (in div.f32); takes div.f32 from 2 ULP to 0.75 ULP"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheFirstSentenceSaysWhatNarrowedTheSearch(t *testing.T) {
	asked := &Question{Matrix: matrix.Matrix{Toolchains: []matrix.Toolchain{{}}}}
	for want, narrow := range map[string]func(*exploration){
		"Appended to `cc`, none of the 2 options tried changes the results of div.f32.": func(*exploration) {},
		"div.f32; only options that match `-m*` were tried.":                            func(e *exploration) { e.chosen = Wanted{"-m*"} },
		"div.f32 on the operands given.":                                                func(e *exploration) { e.options.At = []string{"5,3"} },
		"div.f32 on inputs in x=1:2.":                                                   func(e *exploration) { e.options.Domain = "x=1:2" },
		"div.f32; 1 gave no results to compare.":                                        func(e *exploration) { e.fates["-b"] = failed },
		"div.f32; but some do together.":                                                func(e *exploration) { e.joint = []string{"-a -b"} },
		"`cc` for sm_80, none":                                                          func(e *exploration) { e.start.Results[0].Target = "sm_80" },
		"OpenCL's build options on PoCL, none":                                          func(e *exploration) { e.start.Results[0].Language, e.start.Results[0].Platform = "opencl", "PoCL" },
		"div.f32, in emulation.":                                                        func(e *exploration) { e.start.Results[0].Basis = verdict.Emulated },
		"the verdict on div.f32; nothing was run":                                       func(e *exploration) { e.start.Results[0].Measured = nil },
		"Interrupted with about 41 options to go: appended to `cc`, the one option tried does not change": func(e *exploration) {
			e.fates["-b"], e.unasked = untried, 40
		},
	} {
		e := &exploration{roster: &roster{Menu: menu.Menu{Listed: true}}, start: ranWith(0.5), fates: map[string]fate{"-a": quiet, "-b": quiet}}
		e.options.Probes = []string{"div.f32"}
		for flag := range e.fates {
			e.entries = append(e.entries, entry{Option: menu.Option{Flag: flag}, twin: flag})
		}
		narrow(e)
		if got := e.lead(asked, nil, e.unasked > 0); !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}

func TestFlushingAloneIsSpeltOut(t *testing.T) {
	e := &exploration{start: ranWith(2, verdict.FlushesToZero)}
	flushes := ranWith(0.5, verdict.FlushesToZero).edited(func(r *reports.Result) {
		r.Verdict, r.Precision.All.Wrong, r.Precision.All.Flushed = verdict.Flushes, 9, 9
	})
	if got := e.describe(newEffect(e.start, flushes)); !strings.Contains(got, `from 2 ULP to "correct but for flushing"`) {
		t.Error(got)
	}
}

func TestAnEffectsLine(t *testing.T) {
	e := &exploration{start: ranWith(2)}
	found := newEffect(e.start, ranWith(2).edited(func(r *reports.Result) { r.Precision.Histogram = []verdict.Bar{{UpTo: 2}} }))
	found.Flags = []string{"-a=on", "-a=off", "-b=1", "-b=2", "-b=3", "-b=4"}
	alike := found
	alike.Flags = []string{"-c"}
	want := []string{
		"Different, and not simply more or less precise:",
		"- `-a=on`, `-a=off` or `-b=1` (and 3 other values): changes some results of div.f32 (still 2 ULP).",
		"- `-c`: as `-a=on`, but with other results on some inputs.",
	}
	if got := e.lines([]effect{found, alike}); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

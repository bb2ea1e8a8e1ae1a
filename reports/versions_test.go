package reports

import (
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

func TestAGapInTheModelIsNoChangeOfTheCompiler(t *testing.T) {
	at := func(version, code string, largest, bound float64, gaps ...string) *Result {
		r := made("nvcc@"+version, "sm_80", "", "tanh.f32", verdict.Misrounds, code)
		r.Model, r.BoundULP = &Model{Gaps: gaps}, &bound
		r.Precision = &Precision{All: Errors{Inputs: 9, Wrong: 1, Open: uint64(len(gaps)), Maxima: verdict.Maxima{MaxULP: &largest}}}
		return &r
	}
	modelled := at("1", "a", 1.7, 2.8)
	for name, c := range map[string]struct {
		later   *Result
		changed bool
	}{
		"the same code":     {at("2", "a", 2.8, 2.8, "not confirmed"), false},
		"the same envelope": {at("2", "b", 2.8, 2.8, "not confirmed"), false},
		"another envelope":  {at("2", "b", 8192, 8192, "not confirmed"), true},
		"other bits":        {at("2", "b", 1.71, 2.8), true},
	} {
		if change, ok := c.later.ChangeSince(modelled); !ok || (change != "") != c.changed {
			t.Errorf("%s: the change is %q", name, change)
		}
	}
}

// onGPU is nvcc's pow under the envelope, with the largest error and the open inputs that the model leaves.
func onGPU(version string, largest float64, open uint64, change func(*Result)) Result {
	r := made("nvcc@"+version, "sm_80", "", "pow.f32", verdict.Misrounds, "a")
	e := Errors{Inputs: 16384, Wrong: 4260, Open: open, Maxima: verdict.Maxima{MaxULP: &largest}}
	r.Open, r.BoundULP, r.Model, r.Precision = 2000, new(80.0), &Model{}, &Precision{All: e, Ordinary: &e}
	if change != nil {
		change(&r)
	}
	return r
}

func TestHowAResultIsKnownIsNoChange(t *testing.T) {
	unconfirmed := func(r *Result) { r.Model.Gaps = []string{"not confirmed"} }
	onDevice := func(r *Result) { r.Basis, r.Open, r.BoundULP, r.Model = verdict.Device, 0, nil, nil }
	settled := func(r *Result) { r.SASS, r.Open, r.BoundULP = &Listing{}, 20, new(2.0) }
	unsettled := func(r *Result) { r.OpenTo = "both" }
	otherCode := func(r *Result) { r.Code = &Listing{Digest: "b"} }
	both := func(f, g func(*Result)) func(*Result) { return func(r *Result) { f(r); g(r) } }
	for name, c := range map[string]struct {
		older, newer Result
		change, diff string // the end of one, and the start of the other
	}{
		"a bound that the model narrows": {onGPU("1", 60, 900, nil), onGPU("2", 80, 2000, unconfirmed), "", "other: figures, only because the model"},
		"and other code":                 {onGPU("1", 60, 900, nil), onGPU("2", 80, 2000, both(unconfirmed, otherCode)), "", "other: figures, only because the model"},
		"and a narrower envelope": {onGPU("1", 60, 900, nil), onGPU("2", 70, 2000, both(both(unconfirmed, otherCode), func(r *Result) { r.BoundULP = new(70.0) })),
			`wrong"`, "improvement: error bound: 80 ULP -> 70 ULP"},
		"no disassembler": {onGPU("1", 2, 0, settled), onGPU("2", 80, 900, unsettled), "", "other: figures, only because a disassembler"},
		"and other options of ptxas": {onGPU("1", 2, 0, both(settled, func(r *Result) { r.Driver = []string{"--fmad=false"} })), onGPU("2", 80, 900, unsettled),
			"what ptxas fused in only one", "regression: error bound"},
		"a device with the model's bits": {onGPU("1", 2, 0, func(r *Result) { r.Verdict = verdict.Approximate }), onGPU("2", 2, 0, both(onDevice, otherCode)), "", "improvement: basis"},
		"a device within the bound":      {onGPU("1", 80, 2000, nil), onGPU("2", 2, 0, onDevice), "", "improvement: basis"},
		"a device beyond the bound":      {onGPU("1", 80, 2000, nil), onGPU("2", 500, 0, onDevice), "from emulated to device", "regression: error on ordinary"},
	} {
		change, ok := c.newer.ChangeSince(&c.older)
		if !ok || (change == "") != (c.change == "") || !strings.HasSuffix(change, c.change) {
			t.Errorf("%s: the change is %q", name, change)
		}
		if got := diffed(of(c.older), of(c.newer)); !strings.HasPrefix(got, c.diff) {
			t.Errorf("%s: diff says %q", name, got)
		}
		if found := messagesOf("changed-in-version", c.older, c.newer); c.change == "" && len(found) > 0 {
			t.Errorf("%s: the findings are %q", name, found)
		}
	}

	changes, err := Diff(of(onGPU("1", 2, 0, onDevice)), of(onGPU("2", 2, 0, nil)))
	if err != nil {
		t.Fatal(err)
	}
	wantAll(t, changes.lead(), "has weaker evidence")
}

func TestOtherInstructionsAreAChangeWhereNothingRan(t *testing.T) {
	read := func(v Verdict, instructions string) *Result {
		r := made("cc@1", "cpu", "", "inv_sqrt.f32", v, instructions)
		r.Basis, r.Measured = verdict.Code, nil
		return &r
	}
	change, _ := read(verdict.Approximate, "frsqrte").ChangeSince(read(verdict.Approximate, "fsqrt frecpe"))
	wantAll(t, change, "now frsqrte; no longer fsqrt and frecpe")
	if change, _ := read(verdict.Correct, "vdivss").ChangeSince(read(verdict.Correct, "divss")); change != "" {
		t.Errorf("two correct results differ: %s", change)
	}
}

// As clang's sqrt under -ffp-model=fast, whose loop stayed the same from 14 to 19.
func TestAChangeInOneModeAlone(t *testing.T) {
	at := func(version string, modes *verdict.Modes, flushesOnly verdict.Mode) Result {
		r := made("cc@"+version, "cpu", "", "sqrt.f32", verdict.Misrounds, "a")
		e := Errors{Inputs: 16384, Wrong: 4300, Flushed: 40, Maxima: verdict.Maxima{MaxULP: r.MaxULP}}
		r.Precision = &Precision{All: e, Ordinary: &e, Modes: modes, Edges: []verdict.Edge{{Text: flushesSubnormals, Only: flushesOnly}}}
		return r
	}
	loopOnly := &verdict.Modes{Loop: verdict.ModeErrors{All: verdict.Misses{Wrong: 4260}}}
	better := at("1", loopOnly, verdict.InLoop)
	for want, worse := range map[string]Result{
		"regression: inputs with a wrong result one at a time: 0 -> 4,260": at("2", nil, ""),
		`regression: "flushes subnormals" held only in a vectorised loop`:  at("2", loopOnly, ""),
	} {
		wantAll(t, diffed(of(better), of(worse)), want)
		wantAll(t, diffed(of(worse), of(better)), "improvement: ")
		if found := messagesOf("changed-in-version", better, worse); len(found) != 1 {
			t.Errorf("the findings are %q", found)
		}
	}
}

func TestResultsThatAnOlderReportTookForFlushed(t *testing.T) {
	older, newer := made("cc", "cpu", "", "mul_add.f32", verdict.Misrounds, "a"), made("cc", "cpu", "", "mul_add.f32", verdict.Misrounds, "a")
	older.Flushed, older.Special = 7, 15
	newer.Misrounded, newer.Special, newer.Precision = older.Misrounded+4, 18, &Precision{}
	if got := diffed(of(older), of(newer)); got != "" {
		t.Errorf("the same wrong results give %q", got)
	}
	newer.Special++
	wantAll(t, diffed(of(older), of(newer)), "regression: special inputs")
}

func TestDiffsTestNamesOutliveAnUpgrade(t *testing.T) {
	at := func(version string) Result { return made("cc@"+version, "cpu", "-O2", "div.f32", verdict.Correct, "a") }
	for want, pair := range map[string][2]*Report{
		`name="div.f32, cc on cpu, -O2"`:   {of(at("1")), of(at("2"))},
		`name="div.f32, cc@3 on cpu, -O2"`: {of(at("1"), at("2")), of(at("2"), at("3"))},
	} {
		changes, err := Diff(pair[0], pair[1])
		if err != nil {
			t.Fatal(err)
		}
		wantAll(t, renderDiff(t, changes, JUnit), want)
	}
}

// manyVersions is too wide for one table of text. Every other version changes each of two flag sets.
func manyVersions() *Report {
	var results []Result
	for i, version := range strings.Fields("1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16") {
		for _, flags := range []string{"-O2", "-O3"} {
			results = append(results, made("cc@"+version, "cpu", flags, "div.f32", []Verdict{verdict.Correct, verdict.Flushes}[i/2%2], "a"))
		}
	}
	return of(results...)
}

func TestEachPartOfAWideTableHasTheFlags(t *testing.T) {
	text := render(t, manyVersions(), Text)
	if parts := strings.Count(text, "\nprobe"); parts < 2 || strings.Count(text, "\ndiv.f32, -O3") != parts {
		t.Error(text)
	}
}

func TestThePageMarksEachChangeOfVersion(t *testing.T) {
	wantAll(t, render(t, manyVersions(), HTML), `<span class="correct">correct</span></td><td><span class="flushes"><b>flushes</b></span></td><td><span class="flushes">flushes<`)
}

package matrix

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

// otherReciprocals is the profile of a GPU whose reciprocals are lower by some steps.
func otherReciprocals(steps int64) *sfu.Profile {
	table := slices.Clone(sfu.Computed().RCP)
	for i := range table {
		table[i][0] -= 4 * steps
	}
	return &sfu.Profile{GPU: "Test GPU", Target: "sm_90", Tables: map[string]sfu.Table{"rcp": table}}
}

func TestProfileServesItsTargetAndIsNeverStale(t *testing.T) {
	t.Parallel()
	nvcc := inConda(t, testenv.NVCC, "nvcc", "-prec-div=false")
	nvcc.Targets = []string{"sm_90", "sm_80"}
	m := &Matrix{Probes: []string{"div.f32"}, Toolchains: []Toolchain{nvcc}, Model: "only", Profile: filepath.Join(t.TempDir(), "gpu.json")}
	var identities []string
	for _, steps := range []int64{2, 4} {
		profile := otherReciprocals(steps)
		writeFile(t, m.Profile, string(profile.Encode()))
		reciprocal := math.Float32frombits(profile.Over(sfu.Computed()).Rcp(math.Float32bits(0.9375)))
		want := number.F32.Format(uint64(math.Float32bits(4.6875 * reciprocal)))
		report := runMatrix(t, m, Options{At: []string{"4.6875,0.9375"}})
		own, other := report.Results[0], report.Results[1]
		if own.Worst.Got != want || !strings.Contains(reports.Sentence(own), "Test GPU") || report.Profile.GPU != "Test GPU" {
			t.Errorf("sm_90 gives %s, want %s: %s", own.Worst.Got, want, reports.Sentence(own))
		}
		if other.Worst.Got != "0x40a00001" || other.Model.Profile != nil {
			t.Errorf("sm_80 gives %s: %s", other.Worst.Got, reports.Sentence(other))
		}
		checkNote(t, other, "the profile of Test GPU is not used")
		identities = append(identities, report.Matrix)
	}
	if identities[0] == identities[1] {
		t.Error("shards with different profiles could be merged")
	}
}

func TestTheModelStandsInBesideAGPU(t *testing.T) {
	t.Parallel()
	nvcc := besideMockGPUs(t, "-arch=sm_90 -prec-div=false", map[string]string{"MOCK_CUDA_GPUS": "90"})
	for model, want := range map[string]string{"auto": "device got=0x40a00000", "only": "emulated got=0x40a00001"} {
		m := &Matrix{Probes: []string{"div.f32"}, Toolchains: []Toolchain{nvcc}, Model: model}
		check(t, runMatrix(t, m, Options{At: []string{"4.6875,0.9375"}, NoCache: true}).Results[0], want)
	}
}

func TestWhichTargetsHaveAModel(t *testing.T) {
	adds := func(target string) *sfu.Profile {
		return &sfu.Profile{Target: target, Tables: map[string]sfu.Table{"sqrt": make(sfu.Table, 128)}}
	}
	for _, c := range []struct {
		profile         *sfu.Profile
		target          string
		model, profiled bool
	}{
		{nil, "sm_50", true, false},
		{nil, "sm_90a", true, false},
		{nil, "sm_37", false, false},
		{nil, "sm_130", false, false},
		{nil, "gfx90a", false, false},
		{adds("sm_90"), "sm_75", true, true},
		{adds("sm_90"), "sm_130", false, false},
		{adds("sm_130"), "sm_130", true, true},
		{adds("sm_130"), "sm_90", true, false},
	} {
		unit, model := gpuModel{profile: c.profile}.unitFor(c.target)
		if (unit != nil) != c.model || (model.Profile != nil) != c.profiled || !c.model && len(model.Gaps) == 0 {
			t.Errorf("%s with %v: %+v", c.target, c.profile, model)
		}
	}
}

func TestAnEnvelopeNeverPassesForTheModel(t *testing.T) {
	hipcc := onPath(t, "hipcc", "-O2 -fno-hip-fp32-correctly-rounded-divide-sqrt --offload-arch=gfx906")
	m := &Matrix{Probes: []string{"sqrt.f32"}, Toolchains: []Toolchain{hipcc}, Model: "only"}
	r := runMatrix(t, m, Options{At: []string{"2"}, Emulate: true}).Results[0]
	if sentence := reports.Sentence(r); r.Verdict != verdict.Approximate || r.Model.Used || !strings.Contains(sentence, "there is no model of gfx906") {
		t.Error(sentence)
	}
}

func TestAValueIsRuledOutOnlyByEvidence(t *testing.T) {
	const f32 = number.F32
	bits := func(b ...uint64) output { return output{t: f32, bits: b} }
	open := func(o kernel.Outcome) output {
		o.Low, o.High = 10, 20
		return output{t: f32, open: &o}
	}
	for _, c := range []struct {
		name  string
		w     witnesses
		value uint64
		want  verdict.Observed
	}{
		{"the scalar tail", witnesses{device: bits(1, 2), varies: true}, 2, verdict.Given},
		{"another CPU's estimate", witnesses{device: bits(1, 2), varies: true}, 3, ""},
		{"the model beside a device", witnesses{device: bits(11), model: bits(12), envelope: open(kernel.Outcome{})}, 12, verdict.Given},
		{"the envelope beside a device", witnesses{device: bits(11), envelope: open(kernel.Outcome{})}, 20, verdict.Allowed},
		{"past the end", witnesses{envelope: open(kernel.Outcome{}), varies: true}, 21, verdict.Impossible},
		{"no bound", witnesses{envelope: open(kernel.Outcome{Unbounded: true})}, 21, verdict.Allowed},
		{"past a sampled end", witnesses{envelope: open(kernel.Outcome{Sampled: true})}, 21, ""},
		{"past a sampled end, with real bits", witnesses{model: bits(12), envelope: open(kernel.Outcome{Sampled: true})}, 21, verdict.Impossible},
		{"trials that happen to agree", witnesses{envelope: bits(12), varies: true}, 13, ""},
		{"code with no choice", witnesses{envelope: bits(12)}, 13, verdict.Impossible},
		{"maybe NaN", witnesses{envelope: open(kernel.Outcome{NaN: true})}, f32.NaN(), verdict.Allowed},
		{"no witness", witnesses{}, 1, ""},
	} {
		if got, o := c.w.weigh(f32, c.value); got != c.want || (o.Doubt != "") != (got == "") {
			t.Errorf("%s: %q with %+v, want %q", c.name, got, o, c.want)
		}
	}
}

func TestALongSweepTellsItsTimeOnce(t *testing.T) {
	for total, want := range map[uint64]string{30: "", 601: "about 10 min", 7201: "about 2.0 hours"} {
		var log strings.Builder
		f := &forecast{log: &log}
		for second := range 10 { // an input a second
			f.update(time.Unix(int64(second), 0), uint64(second+1), total)
		}
		if got := log.String(); !strings.Contains(got, want) || strings.Count(got, "\n") != min(len(want), 1) {
			t.Errorf("%d inputs: %q", total, got)
		}
	}
}

package matrix

import (
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/reports"
)

// These are questions from public bug reports, with answers that were confirmed
// apart from flagmatrix. They are put to the emulator, so that a GPU changes nothing.
var emulated = Options{Emulate: true}

func TestSYCLMatrix(t *testing.T) {
	t.Parallel()
	testenv.Conda(t, testenv.ICPX)
	report := runMatrix(t, loadReady(t, "sycl.toml"), emulated)
	const on, off = "oclc_correctly_rounded_sqrt_on.bc", "oclc_correctly_rounded_sqrt_off.bc"
	const both = "-fno-fast-math -fsycl-fp32-prec-sqrt"
	for _, c := range []struct{ target, flags, probe, want string }{
		{"gfx906", "", "sqrt.f32", "approximate emulated " + off},
		{"gfx906", "", "std_sqrt.f32", "approximate " + off},
		{"gfx906", "-fno-fast-math", "sqrt.f32", "approximate emulated " + off},
		{"gfx906", "-fno-fast-math", "std_sqrt.f32", "approximate emulated " + off},
		{"gfx906", "-fsycl-fp32-prec-sqrt", "sqrt.f32", "flushes " + on},
		{"gfx906", "-fsycl-fp32-prec-sqrt", "std_sqrt.f32", "approximate promise=approximate " + on},
		{"gfx906", both, "sqrt.f32", "correct emulated promise=correct " + on},
		{"gfx906", both, "std_sqrt.f32", "correct emulated promise=correct " + on},
		{"sm_80", "", "sqrt.f32", "approximate sqrt.approx.f32"},
		{"sm_80", "", "div.f32", "!correct promise=approximate div.approx.f32"},
		{"sm_80", "-fno-fast-math", "sqrt.f32", "approximate sqrt.approx.f32"},
		{"sm_80", "-fp-model=precise", "sqrt.f32", "approximate sqrt.approx.f32"},
		{"sm_80", "-fp-model=precise", "div.f32", "correct promise=correct div.rn.f32"},
		{"sm_80", "-fsycl-fp32-prec-sqrt", "sqrt.f32", "flushes sqrt.rn.ftz.f32"},
		{"sm_80", both, "sqrt.f32", "correct promise=correct sqrt.rn.f32"},
		{"sm_80", both, "div.f32", "!correct div.approx.f32"},
		{"cpu", "-fno-fast-math", "sqrt.f32", "promise=approximate"},
	} {
		check(t, find(t, report, c.target, c.flags, c.probe), c.want)
	}
	checkNote(t, find(t, report, "gfx906", "-fsycl-fp32-prec-sqrt", "std_sqrt.f32"), "the driver and the code disagree")
	for _, r := range report.Results {
		if r.Target == "cpu" {
			check(t, r, "ok device")
		}
	}
	for _, target := range []string{"sm_80", "gfx906"} {
		checkFinding(t, report, "-fno-fast-math", "alone", "sqrt.f32", "approximate", target)
	}
	checkFinding(t, report, "-fsycl-fp32-prec-sqrt", "deprecated")
}

func checkFinding(t *testing.T, report *reports.Report, parts ...string) {
	t.Helper()
	for _, f := range report.Findings {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(f.Message, part) }) {
			return
		}
	}
	t.Errorf("no finding has all of %q: %q", parts, report.Findings)
}

func TestNVCCPrecisionFlags(t *testing.T) {
	t.Parallel()
	rows := []struct{ flags, sqrt, div string }{
		{"", "correct sqrt.rn.f32", "correct div.rn.f32"},
		{"-G", "correct sqrt.rn.f32", "correct div.rn.f32"},
		{"-Xcompiler -ffast-math", "correct sqrt.rn.f32", "correct div.rn.f32"},
		{"-prec-sqrt=false", "approximate sqrt.approx.f32", "correct div.rn.f32"},
		{"-prec-div=false", "correct sqrt.rn.f32", "approximate div.full.f32"},
		{"-ftz=true", "flushes sqrt.rn.ftz.f32", "flushes div.rn.ftz.f32"},
		{"--use_fast_math", "approximate sqrt.approx.ftz.f32", "!correct div.approx.ftz.f32"},
		{"--use_fast_math -prec-sqrt=true", "flushes sqrt.rn.ftz.f32", "!correct div.approx.ftz.f32"},
		{"-prec-sqrt=true --use_fast_math", "flushes sqrt.rn.ftz.f32", "!correct div.approx.ftz.f32"},
	}
	nvcc := inConda(t, testenv.NVCC, "nvcc", "")
	nvcc.Targets, nvcc.Axes = []string{"sm_90"}, []Axis{nil}
	for _, row := range rows {
		nvcc.Axes[0] = append(nvcc.Axes[0], strings.Fields(row.flags))
	}
	report := run(t, "sqrt.f32 div.f32", Options{Emulate: true, Cost: true}, nvcc)
	for _, row := range rows {
		check(t, find(t, report, "", row.flags, "sqrt.f32"), row.sqrt+" emulated")
		check(t, find(t, report, "", row.flags, "div.f32"), row.div+" emulated")
	}
	exact, fast := find(t, report, "", "", "sqrt.f32"), find(t, report, "", "-prec-sqrt=false", "sqrt.f32")
	if fast.BoundULP == nil || *fast.BoundULP < 1 || *fast.BoundULP > 2 {
		t.Errorf("a relative error of 2^-23 gives the bound %v", fast.BoundULP)
	}
	if exact.Cost.CountedIn != "sass" || exact.Cost.Instructions < 2*fast.Cost.Instructions {
		t.Errorf("sqrt.rn costs %+v, and sqrt.approx %+v", exact.Cost, fast.Cost)
	}
}

func TestIntegerPowerOnNVIDIA(t *testing.T) {
	t.Parallel()
	for _, specs := range [][]string{testenv.NVCC, testenv.NVCCOld} {
		nvcc := inConda(t, specs, "nvcc", "-arch=sm_90")
		r := run(t, "ipow.i32", Options{Emulate: true, At: []string{"117,1"}}, nvcc).Results[0]
		check(t, r, "misrounds emulated got=116 want=117")
		r = run(t, "ipow.i32", Options{Emulate: true, At: []string{"95,1", "147,1", "118,1"}}, nvcc).Results[0]
		if check(t, r, "got=94 want=95"); r.Inputs != 3 || r.Misrounded != 2 {
			t.Errorf("%d of %d inputs are wrong, not 95 and 147 alone", r.Misrounded, r.Inputs)
		}
	}
}

func TestFastPowLosesTheSign(t *testing.T) {
	t.Parallel()
	const undone = "--use_fast_math -prec-div=true -prec-sqrt=true -ftz=false"
	nvcc := inConda(t, testenv.NVCC, "nvcc", "")
	nvcc.Targets, nvcc.Axes = []string{"sm_90"}, axis("", undone)
	report := run(t, "pow.f32", Options{Emulate: true, At: []string{"-1,1"}}, nvcc)
	check(t, find(t, report, "", undone, "pow.f32"), "misrounds special=1 want=0xbf800000")
	check(t, find(t, report, "", "", "pow.f32"), "correct")
}

func TestRsqrtOnNVIDIAIsNotPromised(t *testing.T) {
	t.Parallel()
	r := run(t, "rsqrt.f64", emulated, inConda(t, testenv.NVCC, "nvcc", "-arch=sm_90")).Results[0]
	check(t, r, "approximate promise=approximate rsqrt.approx.f64")
}

func TestPtxasFusesWhatThePTXShowsApart(t *testing.T) {
	t.Parallel()
	nvcc := inConda(t, testenv.NVCC, "nvcc", "")
	nvcc.Targets, nvcc.Axes = []string{"sm_90"}, axis("", "-fmad=false")
	shared := Expression{Name: "shared", Type: "f32", Code: "(x*y - z) * (x*y - x)", Reference: "stepwise"}
	report := runMatrix(t, &Matrix{Inputs: "quick", Toolchains: []Toolchain{nvcc}, Expressions: []Expression{shared}}, emulated)
	fused := find(t, report, "", "", "shared.f32")
	check(t, fused, "!correct !fma.rn.f32")
	checkNote(t, fused, "FFMA")
	check(t, find(t, report, "", "-fmad=false", "shared.f32"), "correct promise=correct")
}

func TestClangCUDASquareRootIsApproximate(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"clang-19", "clang-22"} {
		clang := onPath(t, name, "-O2 -ffp-model=precise")
		clang.Language, clang.Targets = "cuda", []string{"sm_80"}
		clang.Env = map[string]string{"CUDA_PATH": testenv.Conda(t, testenv.NVCCOld)}
		check(t, run(t, "sqrt.f32", emulated, clang).Results[0], "approximate sqrt.approx.f32")
	}
}

func TestHipcc(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const loose, finite = "-fno-hip-fp32-correctly-rounded-divide-sqrt", "-ffast-math -fno-finite-math-only"
	hipcc := onPath(t, "hipcc", "")
	hipcc.Targets, hipcc.Axes = []string{"gfx906"}, axis("", loose, finite, "-ffast-math -fno-fast-math")
	report := run(t, "sqrt.f32 div.f32", emulated, hipcc)
	check(t, find(t, report, "", "", "sqrt.f32"), "correct emulated promise=correct oclc_correctly_rounded_sqrt_on.bc")
	check(t, find(t, report, "", "", "div.f32"), "correct promise=correct")
	check(t, find(t, report, "", loose, "sqrt.f32"), "approximate oclc_correctly_rounded_sqrt_off.bc")
	if strings.HasPrefix(report.Results[0].Version, "5.2") {
		check(t, find(t, report, "", finite, "sqrt.f32"), "oclc_finite_only_on.bc")
	}
	check(t, find(t, report, "", "-ffast-math -fno-fast-math", "sqrt.f32"), "oclc_finite_only_off.bc")
}

func TestReleaseMatrix(t *testing.T) {
	t.Parallel()
	m := loadReady(t, "release.toml")
	for _, toolchain := range m.Toolchains {
		testenv.Conda(t, toolchain.Conda)
	}
	report := runMatrix(t, m, emulated)
	const precise = "-fno-fast-math -foffload-fp32-prec-sqrt"
	check(t, find(t, report, "icpx@2024.2.1", precise, "sqrt.f32"), "rejected")
	check(t, find(t, report, "icpx@2024.2.1", "-fno-fast-math", "sqrt.f32"), "ok device")
	check(t, find(t, report, "icpx@2025.3.2", precise, "sqrt.f32"), "correct device")
	checkFinding(t, report, "2025.3.2", "rejected")
	for _, r := range report.Results {
		if _, version, _ := strings.Cut(r.Toolchain, "@"); !strings.HasPrefix(r.Version, version) {
			t.Errorf("%s was answered by version %s", r.Toolchain, r.Version)
		}
	}
	for _, e := range report.Expectations {
		if len(e.Failures) > 0 {
			t.Errorf("the expectation at line %d fails: %v", e.Line, e.Failures)
		}
	}
}

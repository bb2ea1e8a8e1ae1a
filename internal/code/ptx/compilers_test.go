package ptx

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
)

// build is the PTX of some probes, from a real compiler.
type build struct {
	tb      testing.TB
	probes  []probes.Probe
	modules []*Module
}

func compile(tb testing.TB, language kernel.Language, pattern string, argv ...string) *build {
	tb.Helper()
	selected, err := probes.Select([]string{pattern}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	b := &build{tb: tb, probes: slices.DeleteFunc(selected, func(p probes.Probe) bool { _, ok := p.Spelling(language); return !ok })}
	dir, name := tb.TempDir(), map[kernel.Language]string{kernel.CUDA: "k.cu", kernel.SYCL: "k.cpp"}[language]
	// clang includes this header, which the toolkit's package lacks.
	for file, text := range map[string]string{name: probes.Source(language, b.probes).Main, "curand_mtgp32_kernel.h": ""} {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	out, err := proc.Run(tb.Context(), proc.Command{Argv: append(argv, name), Dir: dir})
	if err != nil || out.Exit != 0 {
		tb.Fatalf("%v: %v\n%s", argv, err, out.Text())
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		tb.Fatal(err)
	}
	for _, file := range files {
		if extension := filepath.Ext(file.Name()); extension == ".ptx" || extension == ".s" {
			text, err := os.ReadFile(filepath.Join(dir, file.Name()))
			if err != nil {
				tb.Fatal(err)
			}
			b.modules = append(b.modules, parse(tb, string(text)))
		}
	}
	return b
}

func nvcc(tb testing.TB, specs []string, pattern, flags string) *build {
	tb.Helper()
	return compile(tb, kernel.CUDA, pattern, append([]string{filepath.Join(testenv.Conda(tb, specs), "bin", "nvcc"), "-arch=sm_90"}, strings.Fields(flags)...)...)
}

// find returns a probe and the module that holds its kernel.
func (b *build) find(name string) (probes.Probe, *Module) {
	b.tb.Helper()
	for _, p := range b.probes {
		for _, m := range b.modules {
			if _, err := m.Entry(p.Signature); p.Name == name && err == nil {
				return p, m
			}
		}
	}
	b.tb.Fatalf("no kernel for %s", name)
	return probes.Probe{}, nil
}

func (b *build) judge(name string) *verdict.Tally {
	b.tb.Helper()
	p, m := b.find(name)
	runner, err := m.Emulate(p.Signature)
	if err != nil {
		b.tb.Fatalf("%s: %v", name, err)
	}
	tally, err := probes.Judge(b.tb.Context(), p, probes.Inputs{Size: "2000"}, runner, probes.JudgeOptions{Jobs: 1})
	if err != nil {
		b.tb.Fatalf("%s: %v", name, err)
	}
	return tally
}

// survey emulates and reads every probe, and holds each reading to its run.
func (b *build) survey() map[string]verdict.Evidence {
	b.tb.Helper()
	evidence := map[string]verdict.Evidence{}
	for _, p := range b.probes {
		_, m := b.find(p.Name)
		code, err := m.Read(p.Signature, flow.Context{})
		if err != nil {
			b.tb.Fatalf("%s: %v", p.Name, err)
		}
		run := b.judge(p.Name)
		wrong := run.Misrounded + run.Special + run.Open
		if code.Flow == verdict.FlowExact && wrong+run.Flushed > 0 || code.Flow == verdict.FlowFlushes && (wrong > 0 || run.Flushed == 0) {
			b.tb.Errorf("%s: the reading says that %s, but the run has %+v", p.Name, code.Reason, run)
		}
		evidence[p.Name] = verdict.Evidence{Code: &code, Run: run, RanOn: verdict.Emulated}
	}
	return evidence
}

// expect checks the verdict by emulation, the verdict by the code, and an instruction.
func expect(t *testing.T, evidence map[string]verdict.Evidence, name string, byRun, byCode verdict.Verdict, instruction string) {
	t.Helper()
	e := evidence[name]
	if d := verdict.Decide(e); d.Verdict != byRun || d.Code != byCode || !slices.Contains(e.Code.Instructions, instruction) {
		t.Errorf("%s: got %s, by the code %s (%s), with %v", name, d.Verdict, d.Code, e.Code.Reason, e.Code.Instructions)
	}
}

// cudaBounds are the steps that CUDA's guide allows, in f32 and f64.
var cudaBounds = map[string][2]uint64{
	"add": {}, "sub": {}, "mul": {}, "fma": {}, "div": {}, "recip": {}, "sqrt": {}, "rsqrt": {2, 1}, "cbrt": {1, 1},
	"exp": {2, 1}, "exp2": {2, 1}, "log": {1, 1}, "log2": {1, 1}, "sin": {2, 2}, "cos": {2, 2}, "tanh": {2, 1}, "pow": {4, 2},
}

func TestNVCC(t *testing.T) {
	t.Parallel()
	for _, specs := range [][]string{testenv.NVCC, testenv.NVCCOld} {
		for _, flags := range []string{"-ptx", "-ptx -G"} {
			t.Run(specs[0]+" "+flags, func(t *testing.T) {
				t.Parallel()
				evidence := nvcc(t, specs, "*", flags).survey()
				for op, bounds := range cudaBounds {
					for i, typ := range []string{".f32", ".f64"} {
						if run := evidence[op+typ].Run; run.Special > 0 || *run.MaxSteps > bounds[i] {
							t.Errorf("%s: %d steps at %v, but the bound is %d", op+typ, *run.MaxSteps, run.Worst, bounds[i])
						}
					}
				}
				expect(t, evidence, "sqrt.f32", verdict.Correct, verdict.Correct, "sqrt.rn.f32")
				expect(t, evidence, "div.f32", verdict.Correct, verdict.Correct, "div.rn.f32")
				expect(t, evidence, "recip.f16", verdict.Correct, verdict.Approximate, "rcp.approx.ftz.f32")
				expect(t, evidence, "rsqrt.f64", verdict.Approximate, verdict.Approximate, "rsqrt.approx.f64")
				expect(t, evidence, "pow.f64", verdict.Misrounds, verdict.Unknown, "rcp.approx.ftz.f64")
			})
		}
		t.Run(specs[0]+" fast", func(t *testing.T) {
			t.Parallel()
			evidence := nvcc(t, specs, "*", "-ptx --use_fast_math").survey()
			expect(t, evidence, "sqrt.f32", verdict.Approximate, verdict.Approximate, "sqrt.approx.ftz.f32")
			expect(t, evidence, "mul.f32", verdict.Flushes, verdict.Flushes, "mul.ftz.f32")
			expect(t, evidence, "pow.f32", verdict.Misrounds, verdict.Approximate, "lg2.approx.ftz.f32")
		})
	}
}

func TestNVCCPrecisionOptions(t *testing.T) {
	t.Parallel()
	evidence := nvcc(t, testenv.NVCC, "*.f32", "-ptx -ftz=true -prec-div=false").survey()
	expect(t, evidence, "sqrt.f32", verdict.Flushes, verdict.Flushes, "sqrt.rn.ftz.f32")
	expect(t, evidence, "div.f32", verdict.Approximate, verdict.Approximate, "div.full.ftz.f32")
}

func TestClang(t *testing.T) {
	t.Parallel()
	toolkit := filepath.Join(testenv.Conda(t, testenv.NVCCOld), "targets", "x86_64-linux")
	for _, level := range []string{"-O0", "-O2"} {
		evidence := compile(t, kernel.CUDA, "*", testenv.Program(t, "clang++-19"), level, "-ffp-model=precise", "-I.",
			"--cuda-path="+toolkit, "--cuda-gpu-arch=sm_80", "--cuda-device-only", "-S").survey()
		expect(t, evidence, "sqrt.f32", verdict.Approximate, verdict.Approximate, "sqrt.approx.f32")
		expect(t, evidence, "div.f32", verdict.Correct, verdict.Correct, "div.rn.f32")
		if run := evidence["sqrt.f32"].Run; run.Unbounded || *run.BoundULP < 1 || *run.BoundULP > 2 {
			t.Errorf("a relative error of 2^-23 gives %+v", run)
		}
	}
}

func TestICPX(t *testing.T) {
	t.Parallel()
	prefix := testenv.Conda(t, testenv.ICPX)
	evidence := compile(t, kernel.SYCL, "*", filepath.Join(prefix, "bin", "icpx"), "-fsycl", "-fsycl-targets=nvptx64-nvidia-cuda",
		"-Xsycl-target-backend", "--cuda-gpu-arch=sm_80", "--cuda-path="+prefix, "-save-offload-code=.", "-fsycl-fp32-prec-sqrt").survey()
	expect(t, evidence, "sqrt.f32", verdict.Flushes, verdict.Flushes, "sqrt.rn.ftz.f32")
	expect(t, evidence, "sqrt.f64", verdict.Correct, verdict.Correct, "sqrt.rn.f64")
	// A divisor above 2^126 gives zero, which is a counterexample.
	expect(t, evidence, "div.f32", verdict.Misrounds, verdict.Approximate, "div.approx.f32")
}

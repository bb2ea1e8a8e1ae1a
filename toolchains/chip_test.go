package toolchains

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
)

// onChip judges a probe on the model.
func onChip(t *testing.T, b *Build, p probes.Probe, inputs probes.Inputs) (*verdict.Tally, string) {
	t.Helper()
	runner, notes, err := b.EmulateChip(t.Context(), p.Signature, sfu.Computed())
	if err != nil {
		t.Fatal(err)
	}
	tally, err := probes.Judge(t.Context(), p, inputs, runner, probes.JudgeOptions{Jobs: 2})
	if err != nil {
		t.Fatal(err)
	}
	return tally, strings.Join(notes, "\n")
}

func TestTheModelIsClaimedOnlyForAKnownExpansion(t *testing.T) {
	t.Parallel()
	// A ptxas of a later release, with no disassembler beside it.
	bin := filepath.Join(testenv.Conda(t, testenv.NVCCOld), "bin")
	toolkit := t.TempDir()
	for _, name := range []string{"include", "lib", "nvvm"} {
		if err := os.Symlink(filepath.Join(bin, "../targets/x86_64-linux", name), filepath.Join(toolkit, name)); err != nil {
			t.Fatal(err)
		}
	}
	script(t, filepath.Join(toolkit, "bin/fatbinary"), `exec `+bin+`/fatbinary "$@"`)
	script(t, filepath.Join(toolkit, "bin/ptxas"), `[ "$1" = --version ] && echo "release 99.0" || exec `+bin+`/ptxas "$@"`)
	later := Spec{Compiler: "clang-19", Env: map[string]string{"CUDA_PATH": toolkit}}
	old, bare := Spec{Compiler: "nvcc", Conda: testenv.NVCCOld}, Spec{Compiler: "nvcc", Conda: testenv.NVCCBare}
	for _, c := range []struct {
		name                 string
		spec                 Spec
		target, flags, probe string
		note                 string // empty if all bits are real
	}{
		{"confirmed", old, "sm_70", "", "exp2.f32", ""},
		{"debug", nvccSpec, "sm_120", "-G", "exp2.f32", ""},
		{"tested release", bare, "sm_90", "", "exp2.f32", ""},
		{"no table", bare, "sm_90", "-prec-sqrt=false", "sqrt.f32", "sqrt.approx.f32 stays a range, since its table must be measured"},
		{"fast compile", bare, "sm_90", "-Ofc max", "exp2.f32", "--Ofast-compile changes what ptxas folds"},
		{"other sequence", old, "sm_52", "", "exp2.f32", "ex2.approx.f32 stays a range, since the model is not confirmed for this ptxas on sm_52"},
		{"driver", nvccSpec, "sm_90", "-gencode arch=compute_80,code=compute_80", "exp2.f32", "for the GPU's driver to assemble"},
		{"other release", later, "sm_80", "-O2", "exp2.f32", "not confirmed for ptxas 99.0 on sm_80, and its SASS was not read: nvdisasm was not found"},
	} {
		t.Run(c.name, func(t *testing.T) {
			request := flags(c.flags)
			request.Target, request.Language = c.target, "cuda"
			b := build(t, plan(t, find(t, c.spec), request), c.probe)
			tally, notes := onChip(t, b, probe(t, c.probe), probes.Inputs{Size: "500"})
			if !strings.Contains(notes, c.note) || (c.note == "") != (notes == "") || (c.note == "") != (tally.Open == 0) {
				t.Errorf("%d inputs are open, with the notes %q, want %q", tally.Open, notes, c.note)
			}
		})
	}
}

func TestTheModelGivesAGPUsFigures(t *testing.T) {
	t.Parallel()
	builds := map[string]*Build{}
	for text, names := range map[string][]string{"": {"exp.f32", "rsqrt.f32", "rsqrt.f64"}, "--use_fast_math": {"exp.f32"}} {
		builds[text] = build(t, plan(t, find(t, nvccSpec), flags("-arch=sm_90 "+text)), names...)
	}
	for _, c := range []struct {
		flags, probe, domain string
		wrong                uint64
		ulp                  float64
	}{
		{"", "exp.f32", "x=1:2", 2732399, 1.905699},
		{"--use_fast_math", "exp.f32", "x=1:2", 3672120, 2.222828},
		{"", "rsqrt.f32", "x=1:4", 3634130, 1.514485},
	} {
		p := probe(t, c.probe)
		p.Domain = c.domain
		got, _ := onChip(t, builds[c.flags], p, probes.Inputs{Size: "exhaustive"})
		if got.Open != 0 || got.Misrounded != c.wrong || math.Abs(*got.MaxULP-c.ulp) > 1e-6 {
			t.Errorf("%v: %d are open and %d wrong, by %v ULP", c, got.Open, got.Misrounded, *got.MaxULP)
		}
	}
	p := probe(t, "rsqrt.f64")
	p.Domain = "x=1e-300:1e300"
	got, _ := onChip(t, builds[""], p, probes.Inputs{Size: "100000"})
	if share := float64(got.Misrounded) / float64(got.Inputs); got.Open != 0 || share < 0.0002 || share > 0.003 || *got.MaxULP > 0.51 {
		t.Errorf("rsqrt.f64: %d are open, and %d of %d wrong, by %v ULP", got.Open, got.Misrounded, got.Inputs, *got.MaxULP)
	}
}

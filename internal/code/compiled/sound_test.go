package compiled

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/arm64"
	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/flow/asm"
	"github.com/flagmatrix/flagmatrix/internal/code/x86"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/flowtest"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
)

// expressions are seeded random expressions, half of them with a stepwise reference.
func expressions(t *testing.T, seed uint64, count int) []probes.Probe {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	var list []probes.Probe
	for i := range count {
		e := expression{random, []string{"f", ""}[i%2]}
		d := probes.Definition{Name: fmt.Sprint("e", i), Type: []string{"f32", "f64"}[i%2], Reference: "stepwise", Code: e.tree(3)}
		if i%4 >= 2 {
			d.Reference, d.Code = "exact", e.tree(1+i/4%2)
		}
		// Some are refused: those with no x, for example.
		if p, err := probes.Expression(d); err == nil {
			list = append(list, p)
		}
	}
	return list
}

type expression struct {
	*rand.Rand
	suffix string
}

func (e expression) pick(choices ...string) string { return choices[e.IntN(len(choices))] }

func (e expression) tree(depth int) string {
	if depth == 0 {
		constant := e.pick("0.0", "1.0", "2.0", "0.5", "0.25", "13.0", "0.1") + e.suffix
		return e.pick("x", "x", "x", "y", "y", "z", "(-x)", "(double)y", constant, constant)
	}
	sub := func() string { return e.tree(e.IntN(depth)) }
	switch n := e.IntN(12); n {
	case 0:
		return "(-" + e.tree(depth-1) + ")"
	case 1, 2:
		return e.pick("sqrt", "fabs") + e.suffix + "(" + e.tree(depth-1) + ")"
	case 3:
		return "fma" + e.suffix + "(" + sub() + ", " + sub() + ", " + sub() + ")"
	}
	return "(" + e.tree(depth-1) + " " + e.pick("+", "-", "*", "/") + " " + sub() + ")"
}

// The assembly that is read is also run. No link here adds flushing.
func TestWhatReadsAsExactRunsCorrectly(t *testing.T) {
	for seed, c := range []struct {
		compile, link, launcher string
		parse                   func(string) (*asm.File, error)
	}{
		{"gcc -O3", "gcc", "", x86.Parse},
		{"clang-19 -O2 -ffast-math", "clang-19", "", x86.Parse},
		{armGCC + "-O3 -fno-math-errno", armGCC + "-static", "qemu-aarch64", arm64.Parse},
	} {
		t.Run(c.compile, func(t *testing.T) {
			t.Parallel()
			var options probes.DeviceOptions
			if c.launcher == "" {
				needX86(t)
			} else {
				options.Launcher = []string{testenv.Program(t, c.launcher)}
			}
			list := expressions(t, uint64(seed), 32)
			assembly := compile(t, c.compile, "k.c", probes.Source(kernel.C, list).Main, "-S")
			program := kernel.Program{Path: build(t, c.link, "k.s", assembly, "-lm"), Env: os.Environ(), Language: kernel.C, Target: "cpu"}
			device, err := probes.Connect(t.Context(), program, options)
			if err != nil {
				t.Fatal(err)
			}
			defer device.Close()
			module, count := flowtest.Must(t, c.parse, assembly), 0
			for _, p := range list {
				if flowtest.Read(t, module, p.Signature, flow.Context{}).Flow != exact {
					continue
				}
				count++
				runner, err := device.Runner(p)
				if err != nil {
					t.Fatal(err)
				}
				if tally := judge(t, p, runner); wrong(tally) > 0 {
					t.Errorf("%s %s reads as exact, but gives %+v", p.Name, p.Code, *tally.Worst)
				}
			}
			if count < len(list)/3 {
				t.Errorf("only %d of %d kernels read as exact", count, len(list))
			}
		})
	}
}

func judge(t *testing.T, p probes.Probe, runner kernel.Runner) *verdict.Tally {
	t.Helper()
	tally, err := probes.Judge(t.Context(), p, probes.Inputs{Size: "2000"}, runner, probes.JudgeOptions{Jobs: 1})
	if err != nil {
		t.Fatal(err)
	}
	return tally
}

func wrong(tally *verdict.Tally) uint64 { return tally.Misrounded + tally.Special + tally.Flushed }

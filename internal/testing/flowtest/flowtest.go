// Package flowtest tests the readers of emitted code against real compilers.
package flowtest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
)

// Reader is a parsed module.
type Reader interface {
	Read(kernel.Signature, flow.Context) (verdict.Reading, error)
}

// Division is the kernel k, x/y in f32, for code written by hand.
var Division = kernel.Signature{
	Symbol: "k", Type: number.F32, Arity: 2,
	Reference: formula.Reference{Root: formula.Apply(formula.Div, formula.Var(number.F32, 0), formula.Var(number.F32, 1))},
}

// Want lists, for each flow, the probes that must have it, apart by spaces.
type Want map[verdict.Flow]string

// Probes are all that w names.
func (w Want) Probes(t *testing.T) []probes.Probe {
	t.Helper()
	var names []string
	for _, list := range w {
		names = append(names, strings.Fields(list)...)
	}
	slices.Sort(names)
	return Select(t, names...)
}

// Check reads each probe that w names.
func (w Want) Check(t *testing.T, module Reader, c flow.Context) {
	t.Helper()
	for want, list := range w {
		for _, p := range Select(t, strings.Fields(list)...) {
			if r := Read(t, module, p.Signature, c); r.Flow != want {
				t.Errorf("%s has flow %d (%s), want %d", p.Name, r.Flow, r.Reason, want)
			}
		}
	}
}

// Select picks probes of the catalogue.
func Select(t *testing.T, patterns ...string) []probes.Probe {
	t.Helper()
	selected, err := probes.Select(patterns, nil)
	if err != nil {
		t.Fatal(err)
	}
	return selected
}

// Read reads a kernel that must be there.
func Read(t *testing.T, module Reader, s kernel.Signature, c flow.Context) verdict.Reading {
	t.Helper()
	r, err := module.Read(s, c)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Must ends the test if parsing failed.
func Must[M Reader](t *testing.T, parse func(string) (M, error), text string) M {
	t.Helper()
	module, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

// Run runs a command, whose words are apart by spaces, with more arguments, and returns its output.
func Run(t *testing.T, command string, args ...string) string {
	t.Helper()
	argv := append(strings.Fields(command), args...)
	argv[0] = testenv.Program(t, argv[0])
	out, err := proc.Run(t.Context(), proc.Command{Argv: argv})
	if err != nil || out.Exit != 0 {
		t.Fatalf("%s: %v\n%s", proc.Quote(argv), err, out.Stderr)
	}
	return out.Stdout
}

// Compile runs a compiler on a source file of some name, and returns the output's path and content.
func Compile(t *testing.T, command, name, source string, args ...string) (path, content string) {
	t.Helper()
	input := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(input, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	path = input + ".out"
	Run(t, command, append([]string{input, "-o", path}, args...)...)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, string(data)
}

// Kernels is the source of some C, C++ or SYCL kernels, up to the harness that serves them.
func Kernels(language kernel.Language, list []probes.Probe) string {
	kernels, _, _ := strings.Cut(probes.Source(language, list).Main, `#line 1 "harness-wire"`)
	return kernels
}

// Expressions are seeded random expressions, half of them with a stepwise reference.
func Expressions(t *testing.T, seed uint64, count int) []probes.Probe {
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

// Sound runs the very assembly that is read, and fails the test if a kernel that
// reads as exact returns a wrong bit. It returns how many read as exact. The link
// must add no flushing.
func Sound[M Reader](t *testing.T, compile, link string, launcher []string, parse func(string) (M, error), list []probes.Probe) int {
	t.Helper()
	_, assembly := Compile(t, compile, "k.c", probes.Source(kernel.C, list).Main, "-S")
	path, _ := Compile(t, link, "k.s", assembly, "-lm")
	program := kernel.Program{Path: path, Env: os.Environ(), Language: kernel.C, Target: "cpu"}
	device, err := probes.Connect(t.Context(), program, probes.DeviceOptions{Launcher: launcher})
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	module, exact := Must(t, parse, assembly), 0
	for _, p := range list {
		if Read(t, module, p.Signature, flow.Context{}).Flow != verdict.FlowExact {
			continue
		}
		exact++
		runner, err := device.Runner(p)
		if err != nil {
			t.Fatal(err)
		}
		tally, err := probes.Judge(t.Context(), p, probes.Inputs{Size: "2000"}, runner, probes.JudgeOptions{Jobs: 1})
		if err != nil {
			t.Fatal(err)
		}
		if tally.Misrounded+tally.Special+tally.Flushed > 0 {
			t.Errorf("%s %s reads as exact, but gives %+v", p.Name, p.Code, *tally.Worst)
		}
	}
	return exact
}

// Survives checks that a module of any content gives an error, or a reading with a reason.
func Survives(t *testing.T, module Reader) {
	t.Helper()
	if r, err := module.Read(Division, flow.Context{}); err == nil && r.Reason == "" {
		t.Errorf("flow %d has no reason", r.Flow)
	}
}

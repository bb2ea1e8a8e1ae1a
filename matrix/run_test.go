package matrix

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/reports"
)

// Where the level does not matter, these tests use -Og. It compiles in less than
// half the time of -O2, and is enough for fast math to show.

// counting is a wrapper around the real C compiler, which logs its compiles.
type counting struct{ dir string }

func newCounting(t *testing.T) counting {
	c := counting{t.TempDir()}
	c.rewrite(t, "")
	return c
}

func (c counting) rewrite(t *testing.T, added string) {
	writeFile(t, filepath.Join(c.dir, "cc"), `#!/bin/sh
case " $* " in *" -### "*) ;; *probe.c*) echo >> "$(dirname "$0")/log" ;; esac
exec `+testenv.Program(t, "cc")+` "$@" `+added+"\n")
}

func (c counting) toolchain(flags string) Toolchain {
	return Toolchain{Name: "cc", Compiler: "./cc", Dir: c.dir, Flags: strings.Fields(flags)}
}

// compiles counts those since the last call.
func (c counting) compiles() int {
	log, _ := os.ReadFile(filepath.Join(c.dir, "log")) // absent if there were none
	_ = os.Remove(filepath.Join(c.dir, "log"))
	return len(log)
}

func TestRerunCompilesNothing(t *testing.T) {
	cc := newCounting(t)
	toolchain := cc.toolchain("-Og")
	toolchain.Axes = axis("", "-ffast-math", "-fno-such-flag")
	cold := run(t, "div_const.f32 rsqrt.f32 sqrt.f64", Options{}, toolchain)
	if cc.compiles() == 0 {
		t.Fatal("the wrapper saw no compile")
	}
	warm := run(t, "div_const.f32 rsqrt.f32 sqrt.f64", Options{}, toolchain)
	if n := cc.compiles(); n != 0 || asJSON(t, warm) != asJSON(t, cold) {
		t.Errorf("the rerun compiled %d times and gave\n%s\nnot\n%s", n, asJSON(t, warm), asJSON(t, cold))
	}
	if run(t, "div_const.f32 rsqrt.f32 sqrt.f64", Options{NoCache: true}, toolchain); cc.compiles() == 0 {
		t.Error("NoCache used the cache")
	}
}

func asJSON(t *testing.T, report *reports.Report) string {
	var text strings.Builder
	if err := reports.Write(&text, report, reports.JSON, reports.Style{}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestCacheIsNeverStale(t *testing.T) {
	cc := newCounting(t)
	ask := func(probe, flags string, o Options) reports.Result {
		return run(t, probe, o, cc.toolchain(flags)).Results[0]
	}

	t.Run("another compiler behind the name", func(t *testing.T) {
		check(t, ask("div_const.f32", "-Og", Options{}), "correct")
		cc.rewrite(t, "-ffast-math")
		check(t, ask("div_const.f32", "-Og", Options{}), "misrounds")
	})
	t.Run("a variable that a wrapper reads", func(t *testing.T) {
		cc.rewrite(t, "$EXTRA")
		check(t, ask("div_const.f32", "-Og", Options{}), "correct")
		t.Setenv("EXTRA", "-ffast-math")
		check(t, ask("div_const.f32", "-Og", Options{}), "misrounds")
	})
	t.Run("a response file", func(t *testing.T) {
		writeFile(t, filepath.Join(cc.dir, "flags"), "-Og")
		check(t, ask("div_const.f32", "@flags", Options{}), "correct")
		writeFile(t, filepath.Join(cc.dir, "flags"), "-Og -ffast-math")
		check(t, ask("div_const.f32", "@flags", Options{}), "misrounds")
	})
	t.Run("a header", func(t *testing.T) {
		writeFile(t, filepath.Join(cc.dir, "inner.h"), "")
		writeFile(t, filepath.Join(cc.dir, "outer.h"), "#include <math.h>\n#include \"inner.h\"\n")
		check(t, ask("sqrt.f32", "-include outer.h", Options{}), "correct")
		writeFile(t, filepath.Join(cc.dir, "inner.h"), "#define sqrtf(x) (x)\n")
		check(t, ask("sqrt.f32", "-include outer.h", Options{}), "misrounds")
	})
	t.Run("a library that the program loads", func(t *testing.T) {
		if _, err := os.Stat("/proc/self/maps"); err != nil {
			t.Skip("needs LD_PRELOAD")
		}
		toolchain := cc.toolchain("")
		toolchain.Env = map[string]string{"LD_PRELOAD": filepath.Join(cc.dir, "own.so")}
		for _, body := range []string{"1.0f", "2.0f"} {
			source := writeFile(t, filepath.Join(cc.dir, "own.c"), "float expf(float x) { return "+body+"; }")
			if out, err := exec.Command("cc", "-shared", "-fPIC", source, "-o", toolchain.Env["LD_PRELOAD"]).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			r := run(t, "exp.f32", Options{At: []string{"0"}}, toolchain).Results[0]
			check(t, r, map[string]string{"1.0f": "correct", "2.0f": "misrounds"}[body])
		}
	})
	t.Run("the inputs", func(t *testing.T) {
		check(t, ask("inv_sqrt.f64", "", Options{At: []string{"4"}}), "correct")
		check(t, ask("inv_sqrt.f64", "", Options{At: []string{"2"}}), "misrounds")
		if reflect.DeepEqual(ask("inv_sqrt.f64", "", Options{Seed: 1}).Measured, ask("inv_sqrt.f64", "", Options{Seed: 2}).Measured) {
			t.Error("two seeds give the same figures")
		}
	})
	t.Run("NVCC_APPEND_FLAGS", func(t *testing.T) {
		nvcc := inConda(t, testenv.NVCC, "nvcc", "-arch=sm_90")
		check(t, run(t, "sqrt.f32", emulated, nvcc).Results[0], "correct")
		t.Setenv("NVCC_APPEND_FLAGS", "-prec-sqrt=false")
		check(t, run(t, "sqrt.f32", emulated, nvcc).Results[0], "approximate")
	})
}

func TestOneProbeOrCellCostsOnlyItself(t *testing.T) {
	t.Parallel()
	cc := onPath(t, "cc", "")
	cc.Axes = axis("-Og", "-fno-such-flag")
	report := runMatrix(t, &Matrix{
		Probes: []string{"add.f32", "rsqrt.f32"}, Inputs: "quick",
		Toolchains: []Toolchain{
			cc, {Name: "absent", Compiler: "no-such-compiler"},
			{Name: "uninstalled", Compiler: "cc", Conda: []string{"no-such-package=1"}},
		},
		Expressions: []Expression{
			{Name: "syntax", Type: "f32", Code: "x + (", Exact: "x"},
			{Name: "unlinked", Type: "f32", Code: "({ extern float nowhere(float); nowhere(x); })", Exact: "x"},
			{Name: "crashes", Type: "f32", Code: "(*(volatile int *)8 = 0, x)", Exact: "x"},
			{Name: "fine", Type: "f32", Code: "x * x"},
		},
	}, Options{})
	for probe, want := range map[string]string{
		"add.f32": "correct", "rsqrt.f32": "unsupported", "syntax.f32": "unsupported",
		"unlinked.f32": "unsupported", "crashes.f32": "failed", "fine.f32": "correct",
	} {
		check(t, find(t, report, "cc", "-Og", probe), want)
	}
	for _, c := range []struct{ toolchain, flags, status, message string }{
		{"cc", "-fno-such-flag", "rejected", "-fno-such-flag"},
		{"absent", "", "missing", "no-such-compiler"},
		{"uninstalled", "", "missing", "--install"},
	} {
		r := find(t, report, c.toolchain, c.flags, "add.f32")
		if check(t, r, c.status); !strings.Contains(r.Message, c.message) || r.Verdict != "" {
			t.Errorf("%s: verdict %q, message %q", c.toolchain, r.Verdict, r.Message)
		}
	}
}

func TestAllOrNoneBuildsOnce(t *testing.T) {
	t.Parallel()
	cc := newCounting(t)
	m := &Matrix{
		Probes: []string{"add.f32"}, Inputs: "quick", Toolchains: []Toolchain{cc.toolchain("-Og")},
		Expressions: []Expression{{Name: "syntax", Type: "f32", Code: "x + (", Exact: "x"}},
	}
	for _, r := range runMatrix(t, m, Options{AllOrNone: true}).Results {
		check(t, r, "rejected")
	}
	if n := cc.compiles(); n != 1 {
		t.Errorf("%d compiles", n)
	}
	check(t, find(t, runMatrix(t, m, Options{}), "cc", "-Og", "add.f32"), "correct") // that refusal was not cached
}

func TestLocalIgnoresConda(t *testing.T) {
	t.Parallel()
	cc := onPath(t, "cc", "")
	cc.Conda = []string{"no-such-package=1"}
	check(t, run(t, "add.f32", Options{Local: true}, cc).Results[0], "correct")

	_, err := Run(t.Context(), loadReady(t, "release.toml"), Options{Local: true})
	if err == nil || !strings.Contains(err.Error(), "nvcc@12.4 and nvcc@13.0") {
		t.Errorf("one nvcc stands for two versions: %v", err)
	}
}

func TestCompileFlagsStayOutOfTheLink(t *testing.T) {
	t.Parallel()
	needsDebian(t)
	compiled, linked := onPath(t, "gcc", "-Og"), onPath(t, "gcc", "-Og")
	compiled.CompileFlags, linked.LinkFlags = []string{"-ffast-math"}, []string{"-ffast-math"}
	report := run(t, "mul.f32", Options{}, compiled, linked)
	check(t, report.Results[0], "correct !crtfastmath.o")
	check(t, report.Results[1], "flushes crtfastmath.o")
}

// The runs of a search share their sweeps, but only those of the same inputs against the same reference.
func TestASearchSharesOnlyEqualSweeps(t *testing.T) {
	t.Parallel()
	search, release := keep.With(t.Context())
	defer release()
	cc := onPath(t, "cc", "-Og")
	for _, c := range []struct{ exact, at, want string }{{"x", "1", "correct"}, {"x * x", "1", "correct"}, {"x * x", "3", "misrounds"}, {"x", "3", "correct"}} {
		m := &Matrix{Toolchains: []Toolchain{cc}, Expressions: []Expression{{Name: "same", Type: "f32", Code: "x + 0", Exact: c.exact}}}
		report, err := Run(search, m, Options{At: []string{c.at}, RunTimeOnly: true, NoCache: true})
		if err != nil {
			t.Fatal(err)
		}
		check(t, report.Results[0], c.want)
	}
}

// The kernel counts the blocks that it is given, in a file.
func TestEqualProgramsAreSweptOnce(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	blocks := func(choices ...string) int {
		cc := onPath(t, "cc", "-Og -include stdio.h")
		cc.Dir, cc.Axes = t.TempDir(), axis(choices...)
		code := `({ FILE *f = fopen("calls", "a"); fputc(0, f); fclose(f); x; })`
		m := &Matrix{Toolchains: []Toolchain{cc}, Expressions: []Expression{{Name: "counts", Type: "f32", Code: code, Exact: "x"}}}
		for _, r := range runMatrix(t, m, Options{At: []string{"1"}, RunTimeOnly: true}).Results {
			check(t, r, "correct")
		}
		calls, _ := os.ReadFile(filepath.Join(cc.Dir, "calls"))
		return len(calls)
	}
	if one, same, other := blocks(""), blocks("", "-DUNUSED", "-Wall"), blocks("", "-O1"); one == 0 || same != one || other != 2*one {
		t.Errorf("one cell makes %d calls, three of one program %d, and two of two programs %d", one, same, other)
	}
}

func TestResultsDoNotDependOnJobsOrShards(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	cc := onPath(t, "cc", "")
	cc.Axes = axis("-O0", "-O2", "-O3 -ffast-math")
	m := &Matrix{
		Probes: []string{"div.f32", "exp.f32"}, Inputs: "200000", Toolchains: []Toolchain{cc},
		Excludes:     []reports.Selector{{With: []string{"-O2"}, Probe: []string{"exp.*"}, Target: []string{"cpu"}}},
		Expectations: []reports.Expectation{{Selector: reports.Selector{With: []string{"-O2"}}, Spec: "ieee754"}},
	}
	whole := runMatrix(t, m, Options{Jobs: 1, NoCache: true})
	var shards []*reports.Report
	for i := range 4 {
		shards = append(shards, runMatrix(t, m, Options{Jobs: 5, NoCache: true, Shard: 4 - i, Shards: 4}))
		if failures := shards[i].Expectations[0].Failures; len(failures) > 0 {
			t.Errorf("a shard fails for what another holds: %v", failures)
		}
	}
	merged, err := reports.Merge(shards)
	if err != nil {
		t.Fatal(err)
	}
	if Check(merged); len(whole.Results) != 5 || asJSON(t, merged) != asJSON(t, whole) {
		t.Errorf("merged:\n%s\nwhole:\n%s", asJSON(t, merged), asJSON(t, whole))
	}
}

func TestInterruptKeepsWhatIsDone(t *testing.T) {
	cc := newCounting(t)
	toolchain := cc.toolchain("")
	toolchain.Axes = axis("-O0", "-Og", "-O1")
	m := &Matrix{Probes: []string{"add.f32"}, Inputs: "quick", Toolchains: []Toolchain{toolchain}}
	ctx, interrupt := context.WithCancel(t.Context())
	report, err := Run(ctx, m, Options{Jobs: 1, Progress: func(done float64, _ int) {
		if done > 1.01 {
			interrupt()
		}
	}})
	interrupt()
	if !errors.Is(err, context.Canceled) || !report.Partial || len(report.Results) != 1 {
		t.Fatalf("error %v, partial %v, %d results", err, report.Partial, len(report.Results))
	}
	cc.compiles()
	if runMatrix(t, m, Options{}); cc.compiles() != 2 {
		t.Error("the rerun did not do just the two unfinished cells")
	}
}

func TestCostIsTimedAnew(t *testing.T) {
	cc := onPath(t, "cc", "-Og")
	for range 2 {
		for _, r := range run(t, "add.f32 pow.f64", Options{Cost: true}, cc).Results {
			if r.Cost == nil || r.Cost.Nanoseconds <= 0 {
				t.Errorf("%s costs %+v", r.Probe, r.Cost)
			}
		}
	}
	if r := run(t, "add.f32 pow.f64", Options{}, cc).Results[0]; r.Cost != nil {
		t.Errorf("a time was cached: %+v", r.Cost)
	}
}

func TestReproducerShowsTheSameBits(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "with space")
	report := run(t, "div_const.f32 add.f64", Options{Repro: dir, Timeout: time.Minute}, onPath(t, "cc", "-O2 -freciprocal-math"))
	scripts, _ := filepath.Glob(filepath.Join(dir, "*", "run.sh"))
	if len(scripts) != 1 {
		t.Fatalf("only the result that is not correct needs a reproducer: %q", scripts)
	}
	checkNote(t, report.Results[0], scripts[0])
	out, err := exec.Command("sh", scripts[0]).CombinedOutput()
	worst := report.Results[0].Precision.Ordinary.Worst
	if exit := (*exec.ExitError)(nil); !errors.As(err, &exit) || exit.ExitCode() != 1 ||
		!strings.Contains(string(out), worst.Got) || !strings.Contains(string(out), worst.Want) {
		t.Errorf("for %+v it ends with %v and prints\n%s", worst, err, out)
	}
}

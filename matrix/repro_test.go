package matrix

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

// moveReproducer moves the one reproducer in dir elsewhere, and checks that it names none of private.
func moveReproducer(t *testing.T, dir string, private ...string) (script string) {
	t.Helper()
	folders, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(folders) != 1 {
		t.Fatalf("the reproducers are %q", folders)
	}
	home, _ := os.UserHomeDir()
	files, _ := filepath.Glob(filepath.Join(folders[0], "*.*"))
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range append(private, home+"/", os.TempDir()+"/", dir) {
			if strings.Contains(string(text), path) {
				t.Errorf("%s names %s:\n%s", file, path, text)
			}
		}
	}
	moved := filepath.Join(t.TempDir(), "it's elsewhere")
	if err := os.Rename(folders[0], moved); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(moved, "run.sh")
}

func wantScript(t *testing.T, script string, env []string, wantExit int, wants ...string) string {
	t.Helper()
	cmd := exec.Command("sh", script)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	if cmd.ProcessState.ExitCode() != wantExit {
		t.Errorf("with %q it exits %d, not %d:\n%s", env, cmd.ProcessState.ExitCode(), wantExit, out)
	}
	for _, want := range wants {
		if !strings.Contains(string(out), want) {
			t.Errorf("with %q it prints no %q:\n%s", env, want, out)
		}
	}
	return string(out)
}

func TestReproducerMovesAndSaysWhatItNeeds(t *testing.T) {
	t.Parallel()
	project, dir := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(project, "own.h"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	toolchain := onPath(t, "cc", "-O2 -freciprocal-math -include own.h -I"+project+"/include")
	toolchain.Dir = project
	result := run(t, "div_const.f32", Options{Repro: dir, Timeout: time.Minute}, toolchain).Results[0]
	script := moveReproducer(t, dir, project)
	worst := result.Precision.Ordinary.Worst
	out := wantScript(t, script, []string{"PROJECT=" + project}, 1, "got "+worst.Got+", want "+worst.Want)
	if !strings.HasPrefix(out, "x = "+worst.Inputs[0]) {
		t.Errorf("it does not start with the worst ordinary input, %s:\n%s", worst.Inputs, out)
	}
	wantScript(t, script, nil, 2, "own.h")
	wantScript(t, script, []string{"COMPILER=no-such-compiler"}, 2, "This needs cc "+result.Version)
	wantScript(t, script, []string{"COMPILER=false"}, 2, "The compiler is not cc "+result.Version)
}

func TestReproducerSaysHowToGetItsEnvironment(t *testing.T) {
	t.Parallel()
	prefix, dir := testenv.Conda(t, testenv.NVCC), t.TempDir()
	toolchain := Toolchain{Name: "nvcc", Compiler: "nvcc", Conda: testenv.NVCC, Targets: []string{"sm_80"}, Flags: []string{"--use_fast_math"}}
	run(t, "div.f32", Options{Repro: dir, Timeout: 5 * time.Minute}, toolchain)
	script := moveReproducer(t, dir, prefix)
	stranger := []string{"FLAGMATRIX_TOOLCHAINS=" + t.TempDir()}
	wantScript(t, script, stranger, 2, "conda create -p ./toolchain", testenv.NVCC[0])
	if err := os.Symlink(prefix, filepath.Join(filepath.Dir(script), "toolchain")); err != nil {
		t.Fatal(err)
	}
	wantScript(t, script, append(stranger, "CUDA_VISIBLE_DEVICES="), 2, "cannot run: it needs a GPU")
}

func TestReproducerFollowsTheBudget(t *testing.T) {
	t.Parallel()
	within := func(b verdict.Budget) (reports.Result, string) {
		dir := t.TempDir()
		options := Options{Repro: dir, Timeout: time.Minute, Budget: &reports.Budget{Budget: b}}
		return run(t, "div_const.f32", options, onPath(t, "cc", "-O2 -freciprocal-math")).Results[0], dir
	}
	_, dir := within(verdict.Budget{MaxULP: new(4.0)})
	if written, _ := os.ReadDir(dir); len(written) > 0 {
		t.Errorf("a result within its budget has the reproducer %s", written[0].Name())
	}
	result, dir := within(verdict.Budget{MaxAbs: new(1e25)})
	over := result.Precision.Extreme.WorstAbs
	if out := wantScript(t, moveReproducer(t, dir), nil, 1, result.Precision.Ordinary.Worst.Inputs[0]); !strings.HasPrefix(out, "x = "+over.Inputs[0]) {
		t.Errorf("it does not start with the input that misses the budget, %s:\n%s", over.Inputs, out)
	}
}

func TestNoGPUIsNoFault(t *testing.T) {
	const lost = "the run time is not installed: libamdhip64.so"
	for _, c := range []struct {
		reason            string
		present, launched bool
		want              string
	}{
		{verdict.NoGPU, false, false, verdict.NoGPU}, {lost, false, false, verdict.NoGPU}, {lost, true, false, lost}, {lost, false, true, lost},
		{verdict.NoGPU, true, false, "this machine has a GPU, but"}, {verdict.NoGPU, true, true, "no GPU behind the launcher"},
	} {
		if got := whyUnseen(c.reason, c.present, c.launched); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// The answer cites a region's wrong NaN before its largest error, and so must the reproducer.
func TestAReproducerStartsWithTheInputThatTheAnswerCites(t *testing.T) {
	e := verdict.Errors{
		Inputs: 9, Wrong: 2, NonFinite: 1, WorstNonFinite: &verdict.Example{Inputs: []string{"0x40000000"}, Got: "0x7fc00000", Want: "0x3f000000"},
		Maxima: verdict.Maxima{MaxRel: new(1.0), WorstRel: &verdict.Example{Inputs: []string{"0x40800000"}, Got: "0x00000000", Want: "0x3e800000"}},
	}
	r := &reports.Result{Probe: "rcp.f32", Verdict: verdict.Misrounds, Measured: &reports.Measured{}, Precision: &verdict.Precision{All: e, Extreme: &e}}
	budget := &reports.Budget{Budget: verdict.Budget{MaxRel: new(1e-6)}}
	if err, shown := meetsBudget(r, budget), examplesToShow(r, budget); err == nil || !strings.HasSuffix(err.Error(), "x = 2") || shown[0].Inputs[0] != "0x40000000" {
		t.Errorf("the answer is %v, and the reproducer shows %v", err, shown)
	}
}

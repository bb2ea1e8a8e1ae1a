package reports

import (
	"os"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

func TestOwnPathsAreHidden(t *testing.T) {
	t.Chdir(t.TempDir())
	working, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", "/home/al")
	t.Setenv("TMPDIR", "/scratch/al")
	t.Setenv("CONDA_PREFIX", "/home/al/envs/gpu")
	t.Setenv("FLAGMATRIX_TOOLCHAINS", "/data/al")
	for in, want := range map[string]string{
		"-I/home/al/inc -isystem/home/al -Wl,-rpath,/home/al/a:/home/al:/home/al/b": "-I~/inc -isystem~ -Wl,-rpath,~/a:~:~/b",
		"/home/alice/cc /mnt/home/al/cc /usr/bin/gcc":                               "/home/alice/cc /mnt/home/al/cc /usr/bin/gcc",
		"no folder " + working + "/src, nor " + working + ".":                       "no folder ./src, nor ..",
		"/scratch/al/cc1.o: in /home/al/envs/gpu/lib":                               "/tmp/cc1.o: in $CONDA_PREFIX/lib",
		"/data/al/cuda-nvcc-13.0-27c4ad143e37/bin/nvcc":                             "$CONDA_PREFIX/bin/nvcc",
		"/home/bo/.local/share/flagmatrix/toolchains/icpx-27c4ad143e37/bin/icpx":    "$CONDA_PREFIX/bin/icpx",
	} {
		if got := ownPaths().hide(in); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}

	const own = "/home/al/secret"
	result := made("cc", "cpu", "-I"+own, "div.f32", verdict.Misrounds, "divss")
	result.Notes, result.Warnings, result.Env = []string{"in " + own}, []string{own + ": old"}, map[string]string{"CPATH": own}
	result.Baseline = &Baseline{Flags: []string{"-I" + own}}
	results := []Result{result, notOK("cc", "cpu", "-L"+own, "div.f32", verdict.Failed, own+" is absent")}
	r := &Report{Results: results, Findings: Findings(results), Notes: []string{own}}
	better := made("cc", "cpu", "-I"+own, "div.f32", verdict.Correct, "divss")
	changes, err := Diff(of(better), r)
	if err != nil {
		t.Fatal(err)
	}
	for _, out := range []string{render(t, r, Text), render(t, r, Markdown), render(t, r, HTML), renderDiff(t, changes, Text), renderDiff(t, changes, Markdown)} {
		if strings.Contains(out, "/home/al") || !strings.Contains(out, "~/secret") {
			t.Errorf("the path is shown, or lost:\n%s", shorten(out, 3000))
		}
	}
	if got := ownPaths().hideIn(r).Results[0].Baseline.Flags[0]; got != "-I~/secret" {
		t.Errorf("the baseline has %s", got)
	}
	wantAll(t, render(t, r, JSON), own)
}

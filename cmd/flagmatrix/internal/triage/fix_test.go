package triage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/matrix"
)

func paste(t *testing.T, given matrix.Toolchain, argv ...string) *Question {
	t.Helper()
	q, err := Paste(argv, given)
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func TestSYCLTakesAtMostTwelveBuilds(t *testing.T) {
	bin, dir := filepath.Join(testenv.Conda(t, testenv.ICPX), "bin"), t.TempDir()
	wrapper := fmt.Sprintf("#!/bin/sh\ncase \" $* \" in *\" -### \"*) ;; *probe.cpp*) echo >> '%s/log' ;; esac\nexec %s/icpx \"$@\"\n", dir, bin)
	if err := os.WriteFile(filepath.Join(dir, "icpx"), []byte(wrapper), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+bin)
	q := paste(t, matrix.Toolchain{Targets: []string{"sm_80"}}, filepath.Join(dir, "icpx"), "-fsycl")
	report, err := Fix(t.Context(), q, matrix.Options{Probes: []string{"sqrt.f32"}, NoCache: true})
	if err != nil {
		t.Fatal(err)
	}
	log, _ := os.ReadFile(filepath.Join(dir, "log"))
	t.Logf("%d builds", len(log))
	if len(log) == 0 || len(log) > 12 || !slices.Equal(report.Answer, []string{"-foffload-fp32-prec-sqrt", "-fdenormal-fp-math=ieee"}) {
		t.Fatalf("after %d builds: %s", len(log), report.Summary)
	}
	if r := report.Results[0]; !meets(r) || !slices.Equal(r.Instructions, []string{"sqrt.rn.f32"}) || r.Inputs < standardSize {
		t.Errorf("it is %s by %q, on %d inputs", r.Verdict, r.Instructions, r.Inputs)
	}
}

// interrupter ends a search as it starts a given build.
type interrupter struct {
	io.Writer
	at     string
	cancel func()
}

func (i interrupter) Doing(step string) {
	if strings.HasPrefix(step, i.at) {
		i.cancel()
	}
}

func TestInterruptGivesTheBestSoFar(t *testing.T) {
	q := paste(t, matrix.Toolchain{}, testenv.Program(t, "gcc"), "-Og", "-freciprocal-math")
	for at, want := range map[string]string{
		"build 2,": "Interrupted before a fix was found",
		"build 3,": "Interrupted: the best so far is to append `-fno-reciprocal-math ",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		report, err := Fix(ctx, q, matrix.Options{Probes: []string{"div_const.f32"}, At: []string{"169"}, Log: interrupter{io.Discard, at, cancel}})
		cancel()
		if !errors.Is(err, context.Canceled) || report == nil {
			t.Fatalf("%s the error is %v, with the report %v", at, err, report)
		}
		if !report.Partial || report.Answer != nil || len(report.Results) != 1 || !strings.HasPrefix(report.Summary, want) {
			t.Errorf("%s partial is %v, the answer %q, and it says: %s", at, report.Partial, report.Answer, report.Summary)
		}
	}
}

package probes

import (
	"context"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

func checkReproducer(t *testing.T, program kernel.Program, wantExit int, want string) {
	t.Helper()
	out, err := proc.Run(context.Background(), proc.Command{Argv: []string{program.Path}, Env: program.Env, Timeout: 2 * time.Minute})
	if err != nil || out.Exit != wantExit || !strings.HasSuffix(out.Stdout, want) {
		t.Errorf("exit %d, %v:\n%s\nwant exit %d and the end:\n%s", out.Exit, err, out.Text(), wantExit, want)
	}
}

func TestReproducerOnTheHost(t *testing.T) {
	t.Parallel()
	thirteenth := verdict.Example{Inputs: []string{"0x43290000"}, Got: "0x41500001", Want: "0x41500000"}
	for _, c := range []struct {
		language       kernel.Language
		probe, command string
		example        verdict.Example
		exit           int
		want           string
	}{
		{kernel.C, "div_const.f32", "cc -O2 -freciprocal-math -std=c89 -pedantic -Wall -Wextra -Werror", thirteenth, 1,
			"x = 0x43290000\nin a long loop: got 0x41500001, want 0x41500000\none element   : got 0x41500001, want 0x41500000\n"},
		{kernel.C, "div_const.f32", "cc -O2", thirteenth, 0, "got 0x41500000, want 0x41500000\n"},
		{kernel.CXX, "floor_div.i64", "c++ -O2 -Wall -Werror",
			verdict.Example{Inputs: []string{"-9223372036854775808", "3"}, Got: "-3074457345618258432", Want: "-3074457345618258603"}, 1,
			"got -3074457345618258432, want -3074457345618258603\n"},
		{kernel.C, "sqrt.f64", "cc", verdict.Example{Inputs: []string{"0xbff0000000000000"}, Got: "0x0", Want: "0x7ff8000000000123"}, 0,
			"want 0x7ff8000000000123\n"},
	} {
		t.Run(c.probe+" "+c.command, func(t *testing.T) {
			source, err := Reproducer(c.language, selectProbes(t, c.probe)[0], c.example, ReproOptions{Target: "cpu"})
			if err != nil {
				t.Fatal(err)
			}
			checkReproducer(t, mustBuild(t, c.language, source, strings.Fields(c.command)...), c.exit, c.want)
		})
	}
}

func TestReproducerShowsTheVectorBody(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" || runtime.GOOS != "linux" {
		t.Skip("needs gcc's estimated division for x86-64")
	}
	p := selectProbes(t, "div.f32")[0]
	command := []string{"gcc", "-O3", "-ffast-math", "-flto"}
	device := mustConnect(t, mustBuild(t, kernel.C, Source(kernel.C, []Probe{p}), command...), DeviceOptions{})
	got, err := runOnce(t, device, p, kernel.Loop, 0x40000000, 0x3f800000)
	if err != nil {
		t.Fatal(err)
	}
	example := verdict.Example{Inputs: []string{"0x40000000", "0x3f800000"}, Got: p.Type.Format(got), Want: "0x40000000"}
	source, err := Reproducer(kernel.C, p, example, ReproOptions{Target: "cpu"})
	if err != nil {
		t.Fatal(err)
	}
	checkReproducer(t, mustBuild(t, kernel.C, source, command...), 1,
		"in a long loop: got "+example.Got+", want 0x40000000\none element   : got 0x40000000, want 0x40000000\n")
}

func TestReproducerEmbedsTheOpenCLProgram(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	p := codeProbe("scaled", `x * SCALE /* "é" \ ??x */`)
	p.Exact = "x /* twice */ * 2"
	example := verdict.Example{Inputs: []string{"0x3f800000"}, Got: "0x40400000", Want: "0x40000000"}
	source, err := Reproducer(kernel.OpenCL, p, example, ReproOptions{Target: "cpu", Platform: "PoCL", BuildOptions: []string{"-DSCALE=3"}})
	if err != nil {
		t.Fatal(err)
	}
	program := needPoCL(t, mustBuild(t, kernel.OpenCL, source, "cc", "-std=c99", "-Wall", "-Werror"))
	checkReproducer(t, program, 1, "got 0x40400000, want 0x40000000\n")
}

func TestReproducerRefusesABadExample(t *testing.T) {
	t.Parallel()
	p := selectProbes(t, "sqrt.f32")[0]
	_, err := Reproducer(kernel.C, p, verdict.Example{Inputs: []string{"0x1", "0x2"}, Got: "0x0", Want: "0x0"}, ReproOptions{})
	wantErrorText(t, err, "takes 1 operands, and the example has 2")
	_, err = Reproducer(kernel.C, p, verdict.Example{Inputs: []string{"0x100000000"}, Got: "0x0", Want: "0x0"}, ReproOptions{})
	wantErrorText(t, err, `has "0x100000000", which is no f32`)
}

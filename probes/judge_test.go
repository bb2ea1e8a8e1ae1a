package probes

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

func buildWithGCC(tb testing.TB, chosen []Probe, flags ...string) kernel.Program {
	tb.Helper()
	return mustBuild(tb, kernel.C, Source(kernel.C, chosen), append([]string{"gcc"}, flags...)...)
}

func judgeOn(tb testing.TB, device *Device, p Probe, in Inputs) *verdict.Tally {
	tb.Helper()
	runner, err := device.Runner(p)
	if err != nil {
		tb.Fatal(err)
	}
	tally, err := Judge(tb.Context(), p, in, runner, JudgeOptions{})
	if err != nil {
		tb.Fatal(err)
	}
	return tally
}

// gccJudge builds the probes once, and returns a function that judges one of them.
func gccJudge(tb testing.TB, chosen []Probe, flags ...string) func(name string, in Inputs) *verdict.Tally {
	tb.Helper()
	device := mustConnect(tb, buildWithGCC(tb, chosen, flags...), DeviceOptions{})
	return func(name string, in Inputs) *verdict.Tally {
		tb.Helper()
		return judgeOn(tb, device, chosen[slices.IndexFunc(chosen, func(p Probe) bool { return p.Name == name })], in)
	}
}

func describeTally(t *verdict.Tally) string {
	ulp := math.NaN()
	if t.MaxULP != nil {
		ulp = *t.MaxULP
	}
	return fmt.Sprintf("%d inputs (exhaustive %t), %d misrounded, %d flushed, %d special, %d undecided, max %.9f ULP, worst %v, notes %q",
		t.Inputs, t.Exhaustive, t.Misrounded, t.Flushed, t.Special, t.Undecided, ulp, t.Worst, t.Notes)
}

func tallySays(t *verdict.Tally, part string) bool {
	return strings.Contains(strings.Join(t.Notes, "\n"), part)
}

func needX86WithFMA(t *testing.T) {
	t.Helper()
	if runtime.GOARCH != "amd64" || !cpu.X86.HasFMA || !cpu.X86.HasAVX2 {
		t.Skip("the expected results are those of x86-64 with FMA")
	}
}

func TestJudgeFindsIEEEOperationsCorrect(t *testing.T) {
	t.Parallel()
	chosen := selectProbes(t, "add.f32", "sub.f64", "mul.f64", "div.f32", "div.f64", "recip.f64", "sqrt.f32", "sqrt.f64",
		"fma.f32", "fma.f64", "div_const.f64", "mul_add.f32", "reassoc.f64", "isnan.f32", "floor_div.i32", "ipow.i32")
	judge := gccJudge(t, chosen, "-O2", "-ffp-contract=off")
	for _, p := range chosen {
		got := judge(p.Name, Inputs{Size: "quick"})
		if got.Misrounded+got.Flushed+got.Special+got.Undecided != 0 || got.Inputs < 1<<12 || *got.MaxULP > 0.5 || got.Notes != nil {
			t.Errorf("%s: %s", p.Name, describeTally(got))
		}
	}
}

func TestJudgeInverseSquareRootRoundsTwice(t *testing.T) {
	t.Parallel()
	judge := gccJudge(t, selectProbes(t, "inv_sqrt.*"), "-O2")
	got := judge("inv_sqrt.f32", Inputs{Size: "exhaustive", Domain: "x=1:0x1.fffffep1"})
	if got.Inputs != 1<<24 || !got.Exhaustive || got.Misrounded != 4362792 || math.Abs(*got.MaxULP-1.490349) > 1e-6 || !tallySays(got, "as written") {
		t.Error(describeTally(got))
	}
	got = judge("inv_sqrt.f64", Inputs{At: []string{"2"}})
	if got.Worst.Want != "0x3fe6a09e667f3bcd" || got.Worst.Got != "0x3fe6a09e667f3bcc" {
		t.Error(describeTally(got))
	}
}

func TestJudgeGlibcFigures(t *testing.T) {
	t.Parallel()
	needX86WithFMA(t)
	libc, err := proc.Run(t.Context(), proc.Command{Argv: []string{testenv.Program(t, "getconf"), "GNU_LIBC_VERSION"}})
	var minor int
	if _, _ = fmt.Sscanf(libc.Stdout, "glibc 2.%d", &minor); err != nil || minor < 28 || minor > 40 {
		t.Skipf("the figures are those of glibc 2.28 to 2.40, not of %q", libc.Stdout)
	}
	judge := gccJudge(t, selectProbes(t, "sqrt.f32", "exp.f32", "sin.f32"), "-O2")
	for _, c := range []struct {
		probe, domain, worst string
		ulp                  float64
	}{
		{"sqrt.f32", "x=1:4", "0x407fffff", 0.5},
		{"exp.f32", "x=-0x1p-6:-0x1p-9", "0xbbe7328f", 0.501637},
		{"sin.f32", "x=0.25:2", "0x3f0602e6", 0.560697},
	} {
		got := judge(c.probe, Inputs{Size: "exhaustive", Domain: c.domain})
		if math.Abs(*got.MaxULP-c.ulp) > 1e-6 || got.Worst.Inputs[0] != c.worst || (got.Misrounded > 0) != (c.ulp > 0.5) {
			t.Errorf("%s: %s", c.probe, describeTally(got))
		}
	}
}

func TestJudgeUnderFastMath(t *testing.T) {
	t.Parallel()
	needX86WithFMA(t)
	judge := gccJudge(t, selectProbes(t, "div.f32", "mul.f32", "div_const.f32", "reassoc.f32", "isnan.f64"), "-O3", "-ffast-math")
	for _, c := range []struct{ probe, at, got, want string }{
		{"div.f32", "2,1", "0x3fffffff", "0x40000000"},
		{"div_const.f32", "0x43290000", "0x41500001", "0x41500000"},
		{"reassoc.f32", "0x3f800000,0x33000000", "0x00000000", "0xb3000000"},
	} {
		got := judge(c.probe, Inputs{At: []string{c.at}})
		if got.Misrounded != 1 || got.Worst.Got != c.got || got.Worst.Want != c.want || tallySays(got, "loop is worse") != (c.probe == "div.f32") {
			t.Errorf("%s: %s", c.probe, describeTally(got))
		}
	}
	// The sample finds each fault unaided.
	if got := judge("mul.f32", Inputs{Size: "quick"}); got.Flushed == 0 || got.Misrounded+got.Special != 0 {
		t.Errorf("mul: %s", describeTally(got))
	}
	for _, name := range []string{"reassoc.f32", "isnan.f64"} {
		if got := judge(name, Inputs{Size: "quick"}); got.Misrounded == 0 {
			t.Errorf("%s: %s", name, describeTally(got))
		}
	}
}

func TestJudgeExplainsFusingAndOwnCode(t *testing.T) {
	t.Parallel()
	needX86WithFMA(t)
	own, err := Expression(Definition{Type: "f32", Code: "x * (1.0f / 13)", Exact: "x / 13"})
	if err != nil {
		t.Fatal(err)
	}
	judge := gccJudge(t, append(selectProbes(t, "mul_add.f32", "floor_div.i64"), own), "-O2", "-mfma", "-ffp-contract=fast")
	got := judge("mul_add.f32", Inputs{At: []string{"0x3f800800,0x3f800800,0xbf801000"}})
	if got.Misrounded != 1 || got.Worst.Got != "0x33800000" || !tallySays(got, "fused") {
		t.Error(describeTally(got))
	}
	for _, name := range []string{"expr.f32", "floor_div.i64"} {
		if got := judge(name, Inputs{Size: "quick"}); got.Misrounded < 100 || !tallySays(got, "as written") {
			t.Errorf("%s: %s", name, describeTally(got))
		}
	}
}

func TestJudgeNamesTheProbeOfBadInputs(t *testing.T) {
	t.Parallel()
	chosen := selectProbes(t, "ipow.i32")
	wantErrorText(t, Inputs{At: []string{"2"}}.Check(chosen[0]), "ipow.i32: --at 2: the probe takes 2 operands")
	runner, err := mustConnect(t, buildWithGCC(t, chosen), DeviceOptions{}).Runner(chosen[0])
	if err != nil {
		t.Fatal(err)
	}
	_, err = Judge(t.Context(), chosen[0], Inputs{At: []string{"10,100"}}, runner, JudgeOptions{})
	if wantErrorText(t, err, "ipow.i32: no input"); !errors.Is(err, ErrNoInputs) {
		t.Errorf("got %v", err)
	}
}

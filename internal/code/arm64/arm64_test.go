package arm64

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/flowtest"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const (
	exact, flushes, approximate = verdict.FlowExact, verdict.FlowFlushes, verdict.FlowApproximate
	differs, unknown            = verdict.FlowDiffers, verdict.FlowUnknown
)

const (
	gcc   = "aarch64-linux-gnu-gcc "
	clang = "clang-19 --target=aarch64-linux-gnu "
)

func TestRealCompilers(t *testing.T) {
	testenv.Program(t, "aarch64-linux-gnu-gcc") // clang needs its headers
	const basic = "add.f16 add.f32 sub.f64 mul.f32 div.f16 div.f32 recip.f64 sqrt.f32 fma.f64 div_const.f32 reassoc.f32 "
	fused := flowtest.Want{exact: basic, differs: "mul_add.f32 inv_sqrt.f64", unknown: "exp.f32"}
	estimated := flowtest.Want{exact: "add.f32", approximate: "div.f32 div.f64 sqrt.f32 inv_sqrt.f64", differs: "div_const.f64"}
	for command, want := range map[string]flowtest.Want{
		gcc + "-O0":                      {exact: basic + "mul_add.f32"},
		gcc + "-O3":                      fused,
		gcc + "-O3 -march=armv8.2-a+sve": fused,
		gcc + "-O3 -ffast-math -mlow-precision-div -mlow-precision-sqrt": estimated,
		clang + "-O0":                      fused,
		clang + "-O2 -ffp-contract=off":    {exact: basic + "mul_add.f32 isnan.f32"},
		clang + "-O3 -march=armv8.2-a+sve": fused,
		clang + "-O3 -ffast-math -mrecip":  estimated,
	} {
		t.Run(command, func(t *testing.T) {
			_, text := flowtest.Compile(t, command, "k.c", flowtest.Kernels(kernel.C, want.Probes(t)), "-S")
			want.Check(t, flowtest.Must(t, Parse, text), flow.Context{})
		})
	}
}

func TestMachO(t *testing.T) {
	const source = `void k(float *d, unsigned long n) { for (unsigned long i = 0; i < n; i++) d[196608 + i] = d[i] / d[65536 + i]; }`
	_, text := flowtest.Compile(t, "clang-19 --target=arm64-apple-macos -O3 -S", "k.c", source)
	m := flowtest.Must(t, Parse, text)
	for c, want := range map[flow.Context]verdict.Flow{{}: exact, {FlushF32: true}: flushes} {
		if r := flowtest.Read(t, m, flowtest.Division, c); r.Flow != want {
			t.Errorf("flow %d (%s), want %d", r.Flow, r.Reason, want)
		}
	}
}

func TestWhatReadsAsExactRunsCorrectly(t *testing.T) {
	list := flowtest.Expressions(t, 2, 32)
	launcher := []string{testenv.Program(t, "qemu-aarch64")}
	if n := flowtest.Sound(t, gcc+"-O3 -fno-math-errno", gcc+"-static", launcher, Parse, list); n < len(list)/3 {
		t.Errorf("only %d of %d kernels read as exact", n, len(list))
	}
}

// divide is x/y, with more code between the division and the store.
func divide(more string) string {
	return "k:\nldr s0, [x0]\nadd x2, x0, #64, lsl #12\nldr s1, [x2]\nfdiv s0, s0, s1\n" + more +
		"\nadd x0, x0, 786432\nstr s0, [x0], 4\nret\n"
}

var handWritten = map[string]verdict.Flow{
	"": exact,
	"stp d1, d0, [sp, -16]!\nldr d0, [sp, 8]\nadd sp, sp, 16": exact,
	"dup v2.4s, v0.s[0]\nmov s0, v2.s[3]":                     exact,
	"frintx s0, s0":                                           unknown,
	"msr fpcr, x3":                                            unknown,
	"st2 {v0.4s, v1.4s}, [x0]":                                unknown,
	"bl fesetround":                                           unknown,
	"br x5":                                                   unknown,
	"fcmuo p1.s, p0/z, z0.s, z0.s\nfadd z0.s, p1/m, z0.s, z1.s": unknown,
	"fneg s0, s0":                      differs,
	"cbz x1, .L1\nfrecpe s0, s0\n.L1:": approximate,
}

func TestNothingIsSkipped(t *testing.T) {
	for more, want := range handWritten {
		if r := flowtest.Read(t, flowtest.Must(t, Parse, divide(more)), flowtest.Division, flow.Context{}); r.Flow != want {
			t.Errorf("with %q the flow is %d (%s), want %d", more, r.Flow, r.Reason, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for more := range handWritten {
		f.Add(divide(more))
	}
	f.Add(divide("adrp x3, .C\nldr q2, [x3, #:lo12:.C]\nld1w { z0.s }, p0/z, [x0, #1, mul vl]\nld1r {v1.2d}, [x0]\nmovk w3, 0x3d9d, lsl 16\n" +
		"movi v1.8h, #60, lsl #8\nfcvtl2 v2.2d, v1.4s\nzip1 v0.4s, v1.4s, v2.4s\nbif v0.16b, v1.16b, v2.16b\nfcmp s0, #0.0\n" +
		"fcsel s0, s1, s2, vc\ntbz x1, 0, k\nfmla.4s v0, v1, v2[1]\nubfiz x1, x1, 2, 32\n.section .rodata\n.C: .word 1\n.text"))
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := Parse(text); err == nil {
			flowtest.Survives(t, m)
		}
	})
}

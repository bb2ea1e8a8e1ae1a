package x86

import (
	"runtime"
	"slices"
	"strings"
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

func needX86(t *testing.T) {
	if runtime.GOARCH != "amd64" || runtime.GOOS != "linux" {
		t.Skip("the compilers here do not make x86-64 code for Linux")
	}
}

func TestRealCompilers(t *testing.T) {
	needX86(t)
	const basic = "add.f32 sub.f64 mul.f32 div.f32 div.f64 recip.f32 sqrt.f32 sqrt.f64 div_const.f32 reassoc.f32 "
	precise := flowtest.Want{exact: basic + "mul_add.f32", differs: "inv_sqrt.f32", unknown: "exp.f32 ipow.i32"}
	fused := flowtest.Want{exact: basic + "fma.f32 div.f16 isnan.f32", differs: "mul_add.f64"}
	fast := flowtest.Want{
		exact: "add.f32 div.f64 sqrt.f64", approximate: "div.f32 recip.f32 sqrt.f32 inv_sqrt.f32",
		differs: "div_const.f32 reassoc.f32", unknown: "exp.f32",
	}
	for command, want := range map[string]flowtest.Want{
		"gcc -O0":                               precise,
		"gcc -O3 -g -fstack-protector-all":      precise,
		"gcc -O2 -masm=intel":                   precise,
		"gcc -O3 -ffast-math":                   fast,
		"gcc -O2 -mfpmath=387":                  {unknown: "add.f32 sqrt.f64"},
		"clang-14 -O0":                          precise,
		"clang-19 -O3":                          {exact: basic + "div.f16 isnan.f64"},
		"clang-19 -O3 -march=haswell":           fused,
		"clang-19 -O3 -ffast-math -masm=intel":  fast,
		"clang-22 -O3 -march=x86-64-v4":         fused,
		"clang-22 -O2 -march=sapphirerapids":    fused,
		"clang-19 -O2 -freciprocal-math":        {exact: "div.f32", differs: "div_const.f32"},
		"clang-19 -O2 -x c++ -fno-inline -fPIC": {exact: "std_sqrt.f32 std_sqrt.f64"},
	} {
		t.Run(command, func(t *testing.T) {
			language := kernel.C
			if strings.Contains(command, "c++") {
				language = kernel.CXX
			}
			_, text := flowtest.Compile(t, command, "k.c", flowtest.Kernels(language, want.Probes(t)), "-S")
			want.Check(t, flowtest.Must(t, Parse, text), flow.Context{})
		})
	}
}

func TestMaskedTailsOfIntelsCompiler(t *testing.T) {
	needX86(t)
	want := flowtest.Want{exact: "add.f16 add.f32 div.f64 sqrt.f32", differs: "div_const.f32", approximate: "inv_sqrt.f32", unknown: "exp.f32"}
	for _, arch := range []string{"-march=haswell", "-march=skylake-avx512"} {
		icx := testenv.Conda(t, testenv.ICPX) + "/bin/icx -O2"
		_, text := flowtest.Compile(t, icx, "k.c", flowtest.Kernels(kernel.C, want.Probes(t)), "-S", arch)
		want.Check(t, flowtest.Must(t, Parse, text), flow.Context{})
	}
}

func TestEvidence(t *testing.T) {
	needX86(t)
	list := flowtest.Select(t, "div.f32", "exp.f32", "sqrt.f32")
	read := func(command, name string, c flow.Context) verdict.Reading {
		_, text := flowtest.Compile(t, command, "k.c", flowtest.Kernels(kernel.C, list), "-S")
		return flowtest.Read(t, flowtest.Must(t, Parse, text), flowtest.Select(t, name)[0].Signature, c)
	}
	r := read("gcc -O3 -ffast-math", "div.f32", flow.Context{})
	if !slices.Contains(r.Instructions, "rcpps") || !slices.Contains(r.Instructions, "divss") || !strings.Contains(r.Reason, "rcpps") {
		t.Errorf("instructions %v, reason %q", r.Instructions, r.Reason)
	}
	for _, line := range r.Listing {
		if mnemonic := strings.Fields(line.Text)[0]; line.Deciding != slices.Contains(r.Instructions, mnemonic) {
			t.Errorf("%q: deciding is %v", line.Text, line.Deciding)
		}
	}
	if r := read("gcc -O2", "exp.f32", flow.Context{}); !slices.Contains(r.Instructions, "expf") || !strings.Contains(r.Reason, "expf") {
		t.Errorf("instructions %v, reason %q", r.Instructions, r.Reason)
	}
	if r := read("gcc -O2", "sqrt.f32", flow.Context{FlushF32: true}); r.Flow != flushes || r.Provisional {
		t.Errorf("sqrtss with its errno branch: flow %d, provisional %v", r.Flow, r.Provisional)
	}
	if r := read("gcc -O2 -fno-builtin", "sqrt.f32", flow.Context{}); r.Flow != exact || !r.Provisional {
		t.Errorf("a call of sqrtf: flow %d, provisional %v", r.Flow, r.Provisional)
	}
}

func TestWhatReadsAsExactRunsCorrectly(t *testing.T) {
	needX86(t)
	for seed, command := range []string{"gcc -O3", "clang-19 -O2 -ffast-math"} {
		t.Run(command, func(t *testing.T) {
			list := flowtest.Expressions(t, uint64(seed), 32)
			if n := flowtest.Sound(t, command, strings.Fields(command)[0], nil, Parse, list); n < len(list)/3 {
				t.Errorf("only %d of %d kernels read as exact", n, len(list))
			}
		})
	}
}

// divide is x/y, with more code between the division and the store.
func divide(more string) string {
	return "k:\nmovss (%rdi), %xmm0\ndivss 262144(%rdi), %xmm0\n" + more + "\nmovss %xmm0, 786432(%rdi)\nret\n"
}

var handWritten = map[string]verdict.Flow{
	"": exact,
	"movd %xmm0, %eax\npushq %rax\nmovss (%rsp), %xmm0\npopq %rax": exact,
	"frobss %xmm1, %xmm0":     unknown,
	"frobnicate":              unknown,
	".byte 0x0f, 0x53, 0xc0":  unknown,
	"ldmxcsr (%rsp)":          unknown,
	"call fesetround@PLT":     unknown,
	"jmp *%rax":               unknown,
	"movss %xmm1, (%rcx)":     unknown,
	"movss %xmm0, (%rdi)":     unknown,
	"addq $131072, %rdi":      unknown,
	"shufps $1, %xmm0, %xmm0": differs,
	"cmpq $8, %rsi\njb .L1\nrcpss %xmm0, %xmm0\n.L1:":            approximate,
	"vmovss (%rdi), %xmm1\nvdivss {rz-sae}, %xmm0, %xmm1, %xmm0": differs,
}

func TestNothingIsSkipped(t *testing.T) {
	for more, want := range handWritten {
		if r := flowtest.Read(t, flowtest.Must(t, Parse, divide(more)), flowtest.Division, flow.Context{}); r.Flow != want {
			t.Errorf("with %q the flow is %d (%s), want %d", more, r.Flow, r.Reason, want)
		}
	}
}

func TestMissingCodeIsAnError(t *testing.T) {
	if _, err := Parse("\t.text\n"); err == nil {
		t.Error("text with no code was read")
	}
	if _, err := flowtest.Must(t, Parse, "other:\nret\n").Read(flowtest.Division, flow.Context{}); err == nil {
		t.Error("a kernel that is not there was read")
	}
}

func FuzzRead(f *testing.F) {
	for more := range handWritten {
		f.Add(divide(more))
	}
	f.Add(divide("vcmpps $1, .C(%rip){1to16}, %zmm0, %k1\nvmovups %zmm0, 8(%rdi,%rsi,4){%k1}\nvcvtps2ph $4, %ymm0, %xmm1\n" +
		"vinsertps $16, %xmm1, %xmm0, %xmm0\nvextractf32x4 $1, %zmm0, %xmm2\nvpmovzxwd %xmm0, %ymm0\npsrlq $48, %xmm0\n" +
		"vmaskmovps (%rdi), %ymm1, %ymm2\nmovzwl (%rdi), %eax\ncmovneq %rax, %rcx\ncall memset\n" +
		".section .rodata\n.C: .long 1, 2\n.zero 8\n.set .D, .C+4\n.text"))
	f.Add(".intel_syntax\nk:\nmovss xmm0, DWORD PTR 4[rdi+rax*4]\ncall k\nret\n")
	f.Fuzz(func(t *testing.T, text string) {
		if m, err := Parse(text); err == nil {
			flowtest.Survives(t, m)
		}
	})
}

package x86

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/testing/flowtest"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const exact, approximate, differs, unknown = verdict.FlowExact, verdict.FlowApproximate, verdict.FlowDiffers, verdict.FlowUnknown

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

func TestNothingIsSkipped(t *testing.T) { flowtest.Flows(t, Parse, divide, handWritten) }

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
	flowtest.Fuzz(f, Parse)
}

package arm64

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/flowtest"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const exact, approximate, differs, unknown = verdict.FlowExact, verdict.FlowApproximate, verdict.FlowDiffers, verdict.FlowUnknown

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

func TestNothingIsSkipped(t *testing.T) { flowtest.Flows(t, Parse, divide, handWritten) }

func FuzzRead(f *testing.F) {
	for more := range handWritten {
		f.Add(divide(more))
	}
	f.Add(divide("adrp x3, .C\nldr q2, [x3, #:lo12:.C]\nld1w { z0.s }, p0/z, [x0, #1, mul vl]\nld1r {v1.2d}, [x0]\nmovk w3, 0x3d9d, lsl 16\n" +
		"movi v1.8h, #60, lsl #8\nfcvtl2 v2.2d, v1.4s\nzip1 v0.4s, v1.4s, v2.4s\nbif v0.16b, v1.16b, v2.16b\nfcmp s0, #0.0\n" +
		"fcsel s0, s1, s2, vc\ntbz x1, 0, k\nfmla.4s v0, v1, v2[1]\nubfiz x1, x1, 2, 32\n.section .rodata\n.C: .word 1\n.text"))
	flowtest.Fuzz(f, Parse)
}

package sass

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A line that starts with > is deciding.
func TestDecidingLines(t *testing.T) {
	for name, code := range map[string]string{
		"addresses, constants, moves and dead code are not": `
			  S2R R2, SR_TID.X
			  IMAD.WIDE.U32 R2, R2, R5, c[0x0][0x160]
			  HFMA2.MMA R6, -RZ, RZ, 1.875, 0
			  LDG.E R0, [R2.64]
			  FMUL R5, R0, R0
			> MUFU.RSQ R5, |R0|.reuse
			  IMAD.MOV.U32 R7, RZ, RZ, R5
			> FMUL R7, -R7, R6
			  STG.E [R2.64+0xc0000], R7
			  EXIT`,
		"a guarded write leaves the one before": `
			  LDG.E R0, [R2.64]
			> FSETP.GEU.AND P0, PT, |R0|, 1, PT
			  FSETP.GEU.AND P1, PT, |R0|, 2, PT
			> FADD R4, R0, 1
			> @!P0 FMUL R4, R0, 2
			  STG.E [R2.64], R4`,
		"pairs of registers": `
			  LDG.E.64 R6, [R2.64]
			> MUFU.RCP64H R5, R7
			> DMUL R8, R4, R4
			> F2F.F32.F64 R1, R8
			  FADD R2, R1, R1
			> F2F.F64.F32 R10, R1
			  STG.E.64 [R2.64], R10`,
		"a slow path, and the test that takes it": `
			  ISETP.GE.AND P1, PT, R2, c[0x0][0x168], PT
			  @P1 BRA 0x80
			  LDG.E R4, [R2.64]
			> FCHK P0, R4, R4
			> MUFU.RCP R7, R4
			  @!P0 BRA 0x70
			  CALL.REL.NOINC 0x90
			  STG.E [R2.64], R7
			  EXIT
			  STL [R1], R4
			  LDL R8, [R1]
			> LOP3.LUT R7, R8, 0x80000000, RZ, 0xc0, !PT
			  RET.REL.NODEC R4 0x0`,
	} {
		lines, text := strings.Split(strings.TrimSpace(code), "\n"), "Function : k\n"
		for i, l := range lines {
			text += fmt.Sprintf("/*%04x*/ %s ;\n", 16*i, strings.TrimLeft(l, "\t >"))
		}
		for i, l := range kernelOf(t, text, "k").Marked()[1:] {
			if l.Deciding != strings.Contains(lines[i], "> ") {
				t.Errorf("%s: %+v", name, l)
			}
		}
	}
}

func TestDecidingLinesOfRealCode(t *testing.T) {
	t.Parallel()
	c := newCUDA(t)
	deciding := func(text, name string) (opcodes []string) {
		k := kernelOf(t, text, name)
		for i, l := range k.Marked() {
			if l.Deciding {
				opcodes = append(opcodes, k.lines[i].opcode)
			}
		}
		return opcodes
	}
	c.run("nvcc -arch=sm_90 --use_fast_math -cubin k.cu")
	fast := c.run("nvdisasm -c k.cubin")
	for name, want := range map[string]string{"root": "MUFU.SQRT", "marked": "FMUL.FTZ FADD.FTZ", "written": "FFMA.FTZ"} {
		if got := strings.Join(deciding(fast, name), " "); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	c.run("nvcc -arch=sm_90 -cubin k.cu")
	named, numbered := deciding(c.run("nvdisasm -c k.cubin"), "doubles"), deciding(c.run("cuobjdump -sass k.cubin"), "doubles")
	if !slices.Equal(named, numbered) || !slices.Contains(named, "MUFU.RCP64H") || !slices.Contains(named, "DMUL.RP") {
		t.Errorf("nvdisasm gives %s\ncuobjdump gives %s", named, numbered)
	}
	c.run("nvcc -arch=sm_90 -G -cubin k.cu")
	if got := deciding(c.run("nvdisasm -c k.cubin"), "root"); !slices.Contains(got, "MUFU.RSQ") {
		t.Errorf("a debug build gives %s", got)
	}
}

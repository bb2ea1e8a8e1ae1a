// Package arm64 reads AArch64 code: a compiler's assembly for ELF or Mach-O. SVE is
// read as a processor with 128-bit vectors runs it.
package arm64

import (
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/flow/asm"
)

const vectorBits = 128

var target = asm.Target{
	Name: "AArch64", Format: "aarch64", Comments: []string{"//", ";"}, Word: 4,
	Integers: strings.Fields("x0 x1 x2 x3 x4 x5 x6 x7"), Floats: strings.Fields("v0 v1 v2 v3 v4 v5 v6 v7"),
	Result: "x0", Stack: "sp", VectorBits: vectorBits,
	Flags: flags, Conditions: conditions, Floating: floating,
	Decode: func(line *asm.Instruction) func(*asm.Walk) {
		in := decode(line)
		return func(w *asm.Walk) { (&step{w, in}).run() }
	},
}

func floating(mnemonic string) bool {
	moves := strings.HasPrefix(mnemonic, "fmov") || mnemonic == "fdup"
	return strings.HasPrefix(mnemonic, "f") && !moves || strings.Contains(mnemonic, "cvtf")
}

// Parse reads a compiler's assembly.
func Parse(text string) (*asm.File, error) { return asm.Parse(text, &target) }

// step is one instruction on one path.
type step struct {
	*asm.Walk
	*instruction
}

var hints = map[string]bool{
	"nop": true, "hint": true, "bti": true, "paciasp": true, "autiasp": true, "pacibsp": true, "autibsp": true,
	"prfm": true, "prfum": true,
}

func (s *step) run() {
	switch {
	case hints[s.name], s.control():
	case s.name == "msr":
		s.Fail("msr changes a control register")
	case s.accessesMemory():
		if !s.memory() {
			s.Fail("the instruction " + s.name + " is not known in this form")
		}
	case len(s.operands) == 0 || s.operands[0].name == "":
		s.Fail("the instruction " + s.name + " is not known")
	case !s.arithmetic() && !s.conversion() && !s.vectorMove() && !s.integer():
		s.unknown()
	}
}

// unknown clobbers all that an instruction without a memory operand may write.
func (s *step) unknown() {
	to := s.operands[0]
	var args []*flow.Value
	for i, o := range s.operands {
		if o.name != "" && (i > 0 || to.kind != predicate) {
			args = append(args, s.whole(o))
		}
	}
	v := s.Unknown(s.name, s.whole(to).Bits, args...)
	if floating(s.name) || s.name == "mrs" || strings.HasPrefix(s.name, "cs") || strings.HasPrefix(s.name, "adc") || strings.HasPrefix(s.name, "sbc") {
		v = s.Opaque(s.name, v.Bits, args...) // it reads more than its operands
	}
	if !strings.HasSuffix(s.name, "cmp") && !strings.HasSuffix(s.name, "cmpe") && s.name != "ccmn" && s.name != "ptest" {
		s.Set(to.name, v)
	}
	s.ClobberFlags()
}

// control follows branches, calls and returns, and reports whether this is one.
func (s *step) control() bool {
	branch := func(operands int, bit func() *flow.Value) {
		if len(s.operands) != operands {
			s.GiveUp("the operands of " + s.name + " were not understood")
			return
		}
		s.BranchTo(bit(), s.read(s.operands[operands-1], 64), s.Return)
	}
	zero := func(v *flow.Value) *flow.Value {
		r := flow.Equal
		if strings.HasSuffix(s.name, "nz") {
			r = flow.Less | flow.Greater
		}
		return s.CompareInt(r, false, v, s.Const(v.Bits, 0))
	}
	code, isBranch := strings.CutPrefix(s.name, "b")
	switch name := s.name; {
	case name == "ret", name == "retaa", name == "retab":
		s.Return()
	case name == "brk", name == "udf":
		s.Stop()
	case name == "b", name == "br":
		branch(1, func() *flow.Value { return s.Const(1, 1) })
	case (name == "bl" || name == "blr") && len(s.operands) == 1:
		s.CallTo(s.read(s.operands[0], 64), func() {})
	case name == "cbz", name == "cbnz":
		branch(2, func() *flow.Value { return zero(s.value(0)) })
	case name == "tbz", name == "tbnz":
		branch(3, func() *flow.Value { return zero(s.Extract(s.value(0), int(s.operands[1].number&63), 1)) })
	case isBranch && (conditions[code] != "" || strings.Contains(code, ".")):
		branch(1, func() *flow.Value { return s.Condition(strings.TrimPrefix(code, ".")) })
	case strings.HasPrefix(name, "bra"), strings.HasPrefix(name, "blr"), strings.HasPrefix(name, "cb"):
		s.GiveUp("the instruction " + name + " is not known")
	default:
		return false
	}
	return true
}

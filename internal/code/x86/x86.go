// Package x86 reads x86-64 code under the System V calling convention: a
// compiler's assembly in AT&T or Intel syntax.
package x86

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/flow/asm"
)

const vectorBits = 512

var floating = regexp.MustCompile(`^(v?(add|sub|mul|div|sqrt|rcp|rsqrt|min|max|round|rndscale|cmp|u?comi|fn?m|hadd|hsub|dp|` +
	`scalef|getexp|getmant|fixupimm|range|reduce|fpclass)\w*[sp][sdh]|v?cvt\w+|v?ldmxcsr|` +
	`f(i?(add|sub|mul|div)|sqrt|u?com|rndint|sin|cos|yl2x|2xm1|scale|prem|ldcw)\w*)$`)

var target = asm.Target{
	Name: "x86-64", Format: "x86-64", Comments: []string{"#"}, Word: 2,
	Integers: strings.Fields("rdi rsi rdx rcx r8 r9"), Floats: strings.Fields("v0 v1 v2 v3 v4 v5 v6 v7"),
	Result: "rax", Stack: "rsp", StackOffset: -8, VectorBits: vectorBits,
	Flags: flags, Conditions: conditions, Floating: floating.MatchString,
	Decode: func(line *asm.Instruction) func(*asm.Walk) {
		in := decode(line)
		return func(w *asm.Walk) { (&step{w, in}).run() }
	},
}

// Parse reads a compiler's assembly.
func Parse(text string) (*asm.File, error) { return asm.Parse(text, &target) }

// step is one instruction on one path.
type step struct {
	*asm.Walk
	*instruction
}

var controlWriters = regexp.MustCompile(`^(v?ldmxcsr|fldcww?|fldenv|fn?init|frstor|f?xrstor\w*)$`)

func (s *step) run() {
	switch {
	case s.malformed:
		s.GiveUp("the operands of " + s.mnemonic + " were not understood")
	case s.control():
	case controlWriters.MatchString(s.mnemonic):
		s.Fail(s.mnemonic + " changes the floating-point control register")
	case s.mnemonic == "vzeroupper":
		s.zeroUpper()
	case x87Pattern.MatchString(s.mnemonic):
		s.x87()
	case s.usesVectors():
		if !s.arithmetic() && !s.conversion() && !s.toBFloat16() && !s.move() && !s.shuffle() && !s.packedInteger() {
			s.unknownVector()
		}
	case !s.integer():
		s.Fail("the instruction " + s.mnemonic + " is not known")
	}
}

// control follows jumps, calls and returns, and reports whether this is one.
func (s *step) control() bool {
	leave := func() {
		s.Set("rsp", s.Offset(s.Get("rsp", 64), 8))
		s.Return()
	}
	name := strings.TrimSuffix(s.mnemonic, "q")
	switch {
	case name == "ret":
		leave()
	case name == "ud2", name == "int3", name == "hlt":
		s.Stop()
	case name != "call" && !strings.HasPrefix(name, "j"):
		return false
	case len(s.operands) != 1:
		s.GiveUp("the operands of " + s.mnemonic + " were not understood")
	case name == "call":
		s.CallTo(s.destination(), func() { s.push(s.Undefined(64)) })
	case name == "jmp":
		s.BranchTo(s.Const(1, 1), s.destination(), leave)
	default:
		s.BranchTo(s.Condition(s.mnemonic[1:]), s.destination(), leave)
	}
	return true
}

func (s *step) destination() *flow.Value {
	if o := s.operands[0]; o.kind == memory && !o.indirect {
		return s.address(o)
	}
	return s.read(s.operands[0], 64)
}

var x87Pattern = regexp.MustCompile(`^f(i?(ld|st|stt|add|sub|mul|div|com)r?p?(s|l|t|q|ll)?|nst[cs]w|u?comi?p{0,2}i?|cmov\w+|` +
	`ld(1|z|pi|l2[et]|l[gn]2)|abs|chs|sqrt|xch|xam|rndint|sin|cos|sincos|yl2x|2xm1|scale|prem1?|freep?|wait)$`)

// x87 makes all that leaves the x87 unit opaque: its precision is set at run time.
func (s *step) x87() {
	const what = "x87 arithmetic, whose precision is set at run time"
	s.ClobberFlags()
	stores := strings.HasPrefix(s.mnemonic, "fst") || strings.HasPrefix(s.mnemonic, "fist") || strings.HasPrefix(s.mnemonic, "fnst")
	if !stores || len(s.operands) == 0 || s.operands[0].kind == floatStack {
		return
	}
	o := s.operands[0]
	bits := cmp.Or(o.bits, x87Sizes[s.mnemonic])
	if bits == 0 {
		s.Fail("the instruction " + s.mnemonic + " is not known")
		return
	}
	s.write(o, s.Opaque(what, bits))
}

var x87Sizes = map[string]int{
	"fsts": 32, "fstps": 32, "fstl": 64, "fstpl": 64, "fstpt": 80, "fnstcw": 16, "fnstsw": 16,
	"fistl": 32, "fistpl": 32, "fisttpl": 32, "fistpq": 64, "fistpll": 64, "fisttpq": 64, "fisttpll": 64,
}

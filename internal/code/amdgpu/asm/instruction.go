package asm

import (
	"math"
	"strconv"
	"strings"
)

// Kind is a kind of operand.
type Kind uint8

// The kinds of operand.
const (
	// Word is any other text: off, null, hwreg(...), a symbol that is not defined.
	Word Kind = iota
	Scalar
	Vector
	Integer // also a label or a relocation, once resolved
	Real
)

// Scalar registers with names, by their number in the instruction encoding, and
// the size of the scalar file.
const (
	FlatScratch = 102
	VCC         = 106
	Temporary   = 108 // ttmp0
	M0          = 124
	Exec        = 126
	Scalars     = 128
)

// The accumulation registers of CDNA follow the vector registers.
const (
	Accumulator = 256
	Vectors     = 512
)

// Half is the part of a register that a true16 operand names.
type Half uint8

// The parts.
const (
	Whole Half = iota
	Low
	High
)

// Operand is one operand, with its input modifiers.
type Operand struct {
	Kind            Kind
	Half            Half
	Neg, Abs, Sext  bool
	Register, Count int
	// Value is an Integer, or the binary64 pattern of a Real.
	Value uint64
	// Target is the address of the symbol that an Integer was resolved from.
	Target uint64
	Text   string
}

var namedScalars = map[string][2]int{
	"vcc": {VCC, 2}, "vcc_lo": {VCC, 1}, "vcc_hi": {VCC + 1, 1},
	"exec": {Exec, 2}, "exec_lo": {Exec, 1}, "exec_hi": {Exec + 1, 1},
	"flat_scratch": {FlatScratch, 2}, "flat_scratch_lo": {FlatScratch, 1}, "flat_scratch_hi": {FlatScratch + 1, 1},
	"m0": {M0, 1},
}

var registerFiles = []struct {
	prefix      string
	kind        Kind
	first, size int
}{
	{"v", Vector, 0, Accumulator},
	{"s", Scalar, 0, VCC},
	{"a", Vector, Accumulator, Vectors - Accumulator},
	{"ttmp", Scalar, Temporary, M0 - Temporary},
}

// parseInstruction never fails: what it cannot read becomes a Word, and matters
// only if a kernel reaches it.
func parseInstruction(text string) Instruction {
	first, second, dual := strings.Cut(text, "::")
	in := parseSingle(first)
	in.Text = text
	if dual {
		other := parseSingle(second)
		in.Dual = &other
	}
	return in
}

func parseSingle(text string) Instruction {
	text = strings.TrimSpace(text)
	mnemonic, rest := cutSpace(text)
	in := Instruction{Text: text, Mnemonic: mnemonic}
	for _, field := range splitOutside(rest, ',') {
		words := splitOutside(field, ' ')
		if len(words) == 0 {
			continue
		}
		in.Operands = append(in.Operands, parseOperand(words[0]))
		for _, word := range words[1:] {
			if in.Modifiers == nil {
				in.Modifiers = map[string]string{}
			}
			name, value, _ := strings.Cut(word, ":")
			in.Modifiers[name] = value
		}
	}
	return in
}

func cutSpace(text string) (word, rest string) {
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// splitOutside splits at each separator that no bracket encloses.
func splitOutside(text string, separator byte) []string {
	var parts []string
	depth, start := 0, 0
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || text[i] == separator && depth == 0:
			if part := strings.TrimSpace(text[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i + 1
		case text[i] == '(' || text[i] == '[':
			depth++
		case text[i] == ')' || text[i] == ']':
			depth--
		}
	}
	return parts
}

func parseOperand(text string) Operand {
	o := Operand{Text: text}
	if o.number(text) {
		return o
	}
	if text, o.Neg = strings.CutPrefix(text, "-"); !o.Neg {
		text, o.Neg = unwrap(text, "neg(", ")")
	}
	if text, o.Abs = unwrap(text, "|", "|"); !o.Abs {
		text, o.Abs = unwrap(text, "abs(", ")")
	}
	text, o.Sext = unwrap(text, "sext(", ")")
	if !o.number(text) {
		o.register(text)
	}
	return o
}

func unwrap(text, open, end string) (string, bool) {
	if inner, ok := strings.CutPrefix(text, open); ok {
		if inner, ok = strings.CutSuffix(inner, end); ok {
			return inner, true
		}
	}
	return text, false
}

func (o *Operand) number(text string) bool {
	if digits := strings.TrimPrefix(text, "-"); digits == "" || digits[0] < '0' || digits[0] > '9' {
		return false
	}
	if value, ok := ParseInteger(text); ok {
		o.Kind, o.Value = Integer, value
		return true
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || !strings.Contains(text, ".") {
		return false
	}
	o.Kind, o.Value = Real, math.Float64bits(f)
	return true
}

// ParseInteger reads a signed or unsigned integer, in two's complement.
func ParseInteger(text string) (uint64, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	value, err := strconv.ParseUint(digits, 0, 64)
	if negative {
		value = -value
	}
	return value, err == nil
}

func (o *Operand) register(text string) {
	if named, ok := namedScalars[text]; ok {
		o.Kind, o.Register, o.Count = Scalar, named[0], named[1]
		return
	}
	half := Whole
	if whole, ok := strings.CutSuffix(text, ".l"); ok {
		text, half = whole, Low
	} else if whole, ok := strings.CutSuffix(text, ".h"); ok {
		text, half = whole, High
	}
	for _, file := range registerFiles {
		numbers, ok := strings.CutPrefix(text, file.prefix)
		if !ok {
			continue
		}
		from, to := numbers, numbers
		if span, ok := unwrap(numbers, "[", "]"); ok {
			from, to, _ = strings.Cut(span, ":")
		}
		first, err1 := strconv.Atoi(from)
		last, err2 := strconv.Atoi(to)
		if err1 == nil && err2 == nil && 0 <= first && first <= last && last < file.size {
			o.Kind, o.Register, o.Count, o.Half = file.kind, file.first+first, last-first+1, half
		}
	}
}

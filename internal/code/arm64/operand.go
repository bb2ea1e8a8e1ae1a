package arm64

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/flow/asm"
)

type kind uint8

const (
	word kind = iota // a label, a condition, or anything not understood
	general
	vector // or a scalar in a vector register
	predicate
	immediate
	modifier // a shift or an extension of the operand before
	memory
)

type operand struct {
	kind kind
	// name is the whole register. The operand is bits of it, in lanes of lane
	// bits; or, if picked, only the lane of that index.
	name       string
	bits, lane int
	picked     bool
	index      int
	scalable   bool

	text   string // of a word, an immediate or a modifier
	number int64
	// parts are what stands in the brackets of an address.
	parts     []operand
	writeBack bool
}

type instruction struct {
	name     string
	operands []operand
}

var (
	generalPattern   = regexp.MustCompile(`^([wx])(\d\d?|zr)$`)
	scalarPattern    = regexp.MustCompile(`^([bhsdq])(\d\d?)$`)
	vectorPattern    = regexp.MustCompile(`^([vz])(\d\d?)(?:\.(\d{0,2})([bhsd]))?(?:\[(\d\d?)\])?$`)
	predicatePattern = regexp.MustCompile(`^(p\d\d?)(?:\.[bhsd]|/[mz])?$`)
	modifierPattern  = regexp.MustCompile(`^(lsl|lsr|asr|ror|msl|mul|[su]xt[bhwx])(?:\s+#?(\w+))?$`)
	applePattern     = regexp.MustCompile(`^(\w+)(\.\d*[bhsd])$`)
	bareVector       = regexp.MustCompile(`^(v\d+) *(\[|$)`)
	sizes            = map[string]int{"b": 8, "h": 16, "s": 32, "w": 32, "d": 64, "x": 64, "q": 128}
)

func decode(line *asm.Instruction) *instruction {
	in := &instruction{name: line.Mnemonic}
	arrangement := ""
	if match := applePattern.FindStringSubmatch(in.name); match != nil {
		// Apple's syntax gives the arrangement once, on the mnemonic.
		in.name, arrangement = match[1], match[2]
	}
	for _, text := range line.Operands {
		if !strings.ContainsAny(text, ",-") {
			text = strings.NewReplacer("{", "", "}", "").Replace(text) // a list of one register
		}
		text = bareVector.ReplaceAllString(strings.TrimSpace(text), "${1}"+arrangement+"${2}")
		in.operands = append(in.operands, parseOperand(text))
	}
	return in
}

func parseOperand(text string) operand {
	if inner, ok := strings.CutPrefix(text, "["); ok {
		o := operand{kind: memory, writeBack: strings.HasSuffix(inner, "!")}
		for part := range strings.SplitSeq(strings.TrimRight(inner, "]!"), ",") {
			o.parts = append(o.parts, parseOperand(strings.Trim(part, " [")))
		}
		return o
	}
	if o, ok := parseRegister(strings.ReplaceAll(text, " ", "")); ok {
		return o
	}
	if match := modifierPattern.FindStringSubmatch(text); match != nil {
		n, _ := asm.Number(match[2])
		return operand{kind: modifier, text: match[1], number: n}
	}
	o := operand{text: strings.TrimPrefix(text, "#")}
	var ok bool
	if o.number, ok = asm.Number(o.text); ok {
		o.kind = immediate
	}
	return o
}

func parseRegister(text string) (operand, bool) {
	if text == "sp" {
		return operand{kind: general, name: "sp", bits: 64, lane: 64}, true
	}
	if match := generalPattern.FindStringSubmatch(text); match != nil {
		return operand{kind: general, name: "x" + match[2], bits: sizes[match[1]], lane: sizes[match[1]]}, true
	}
	if match := scalarPattern.FindStringSubmatch(text); match != nil {
		return operand{kind: vector, name: "v" + match[2], bits: sizes[match[1]], lane: sizes[match[1]]}, true
	}
	if match := predicatePattern.FindStringSubmatch(text); match != nil {
		return operand{kind: predicate, name: match[1], bits: 16, lane: 16}, true
	}
	match := vectorPattern.FindStringSubmatch(text)
	if match == nil {
		return operand{}, false
	}
	o := operand{kind: vector, name: "v" + match[2], bits: vectorBits, lane: vectorBits, scalable: match[1] == "z", picked: match[5] != ""}
	if match[4] != "" {
		o.lane = sizes[match[4]]
	}
	if count, _ := strconv.Atoi(match[3]); count > 0 {
		o.bits = min(count*o.lane, vectorBits)
	}
	if o.picked {
		o.index, _ = strconv.Atoi(match[5])
		o.bits = o.lane
	}
	return o, true
}

func (in *instruction) accessesMemory() bool {
	return slices.ContainsFunc(in.operands, func(o operand) bool { return o.kind == memory }) || strings.HasPrefix(in.name, "ld")
}

func (s *step) whole(o operand) *flow.Value {
	switch {
	case o.name == "xzr":
		return s.Const(64, 0)
	case o.kind == vector:
		return s.Get(o.name, vectorBits)
	}
	return s.Get(o.name, 64)
}

// value is operand i, in its own width.
func (s *step) value(i int) *flow.Value { return s.read(s.operands[i], max(s.operands[i].bits, 8)) }

// read is an operand in a width. One lane of a vector fills it.
func (s *step) read(o operand, bits int) *flow.Value {
	switch {
	case o.kind == immediate:
		return s.Const(bits, uint64(o.number))
	case o.kind == word:
		return s.Resize(s.symbol(o.text), bits)
	case o.name == "":
		return s.Opaque(s.name, bits)
	case o.picked:
		return s.Resize(s.Repeat(s.Extract(s.whole(o), o.index*o.lane, o.lane), bits/o.lane), bits)
	}
	return s.Resize(s.Resize(s.whole(o), o.bits), bits)
}

var relocation = regexp.MustCompile(`^:(lo12|got|got_lo12):|@(GOT)?PAGE(OFF)?`)

// symbol is the whole address that a label or a relocation speaks of, whichever
// part of it the instruction takes.
func (s *step) symbol(text string) *flow.Value {
	name, offset, ok := asm.Sum(relocation.ReplaceAllString(text, ""))
	if !ok || name == "" || strings.ContainsAny(name, ":@") {
		return s.Opaque(s.name, 64)
	}
	return s.Offset(s.Symbol(name), offset)
}

// write sets a register, and clears the rest of it unless one lane is picked.
func (s *step) write(o operand, v *flow.Value) {
	switch {
	case o.name == "":
		s.Fail("the operands of " + s.name + " were not understood")
	case o.picked:
		s.Set(o.name, s.Insert(s.whole(o), o.index*o.lane, s.Resize(v, o.lane)))
	default:
		s.Set(o.name, s.Resize(s.Resize(v, o.bits), s.whole(o).Bits))
	}
}

// modified is the first of some operands, as the modifier after it, if any, has it.
func (s *step) modified(operands []operand, bits int) *flow.Value {
	v := s.read(operands[0], bits)
	if len(operands) < 2 {
		return v
	}
	m := operands[1]
	op, shifts := shiftOps[m.text]
	switch {
	case m.kind != modifier:
		return s.Opaque(s.name, bits, v)
	case shifts:
	case m.text == "mul" && m.number == 0: // mul vl
		return s.Int(flow.Mul, v, s.Const(bits, vectorBits/8))
	case strings.HasPrefix(m.text, "uxt"), strings.HasPrefix(m.text, "sxt"):
		op, v = flow.Shl, s.Extend(s.Resize(v, sizes[m.text[3:]]), bits, m.text[0] == 's')
	default:
		return s.Opaque(s.name, bits, v)
	}
	return s.Int(op, v, s.Const(8, uint64(m.number)))
}

var shiftOps = map[string]flow.IntOp{"lsl": flow.Shl, "lsr": flow.Shr, "asr": flow.Sar}

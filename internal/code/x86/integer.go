package x86

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
)

var (
	suffixSizes = map[byte]int{'b': 8, 'w': 16, 'l': 32, 'q': 64}
	integerOps  = map[string]flow.IntOp{
		"add": flow.Add, "sub": flow.Sub, "cmp": flow.Sub, "imul": flow.Mul, "and": flow.And, "test": flow.And,
		"or": flow.Or, "xor": flow.Xor, "shl": flow.Shl, "sal": flow.Shl, "shr": flow.Shr, "sar": flow.Sar,
		"shlx": flow.Shl, "shrx": flow.Shr, "sarx": flow.Sar,
	}
	// plainWriters write their first operand and the flags, and nothing else.
	plainWriters = strings.Fields("adc sbb rol ror rorx bsf bsr bswap tzcnt lzcnt popcnt andn bzhi bextr blsr blsi btc btr bts shld shrd")
	unary        = strings.Fields("push pop inc dec neg not mul div idiv")
	extension    = regexp.MustCompile(`^mov([sz])(?:([bwl])[wlq]|xd?)$`)
	noEffect     = regexp.MustCompile(`^(nop[wlq]?|endbr64|prefetch\w*|pause|[lms]fence)$`)
)

// integer follows an instruction on general registers, and reports whether it is known.
func (s *step) integer() bool {
	if len(s.operands) == 0 || noEffect.MatchString(s.mnemonic) {
		return s.implicit()
	}
	name, bits := s.sized()
	first, last := s.operands[0], s.operands[len(s.operands)-1]
	op, isOp := integerOps[name]
	switch match := extension.FindStringSubmatch(name); {
	case strings.HasPrefix(name, "set"):
		s.write(first, s.Resize(s.Condition(name[3:]), 8))
	case bits == 0:
		return false
	case len(s.operands) == 1 && (slices.Contains(unary, name) || name == "imul"):
		s.unary(name, first, bits)
	case isOp:
		s.binary(name, op, bits)
	case name == "mov", name == "movabs":
		s.write(first, s.read(last, bits))
	case name == "lea":
		s.write(first, s.Resize(s.address(last), bits))
	case name == "xchg":
		a, b := s.read(first, bits), s.read(last, bits)
		s.write(first, b)
		s.write(last, a)
	case match != nil:
		return s.extend(match[1] == "s", match[2], bits)
	case strings.HasPrefix(name, "cmov") && len(s.operands) == 2:
		s.write(first, s.Select(s.Condition(name[4:]), s.read(last, bits), s.read(first, bits)))
	case name == "bt":
		s.ClobberFlags()
	case slices.Contains(plainWriters, name):
		s.write(first, s.Unknown(s.mnemonic, bits, append(s.readAll(bits), s.Condition("c"))...))
		s.ClobberFlags()
	default:
		return false
	}
	return true
}

// sized is the mnemonic without AT&T's suffix, and the width that it works in.
func (s *step) sized() (string, int) {
	name := s.mnemonic
	stem, bits := name[:len(name)-1], suffixSizes[name[len(name)-1]]
	_, isOp := integerOps[stem]
	condition, isMove := strings.CutPrefix(stem, "cmov")
	if bits != 0 && (isOp || isMove && conditions[condition] != "" || slices.Contains(plainWriters, stem) ||
		slices.Contains(unary, stem) || slices.Contains([]string{"mov", "movabs", "lea", "xchg", "bt"}, stem)) {
		return stem, bits
	}
	for _, o := range s.operands {
		if o.bits != 0 {
			return name, o.bits
		}
	}
	if name == "push" || name == "pop" {
		return name, 64
	}
	return name, 0
}

func (s *step) readAll(bits int) []*flow.Value {
	var values []*flow.Value
	for _, o := range s.operands {
		values = append(values, s.read(o, bits))
	}
	return values
}

func (s *step) implicit() bool {
	switch s.mnemonic {
	case "leave", "leaveq":
		s.Set("rsp", s.Get("rbp", 64))
		s.Set("rbp", s.pop(64))
	case "cltq", "cdqe":
		s.Set("rax", s.SignExtend(s.Get("rax", 32), 64))
	case "cwtl", "cwde":
		s.Set("rax", s.Resize(s.SignExtend(s.Get("rax", 16), 32), 64))
	case "cltd", "cdq", "cqto", "cqo":
		s.Set("rdx", s.Unknown(s.mnemonic, 64, s.Get("rax", 64)))
	default:
		return noEffect.MatchString(s.mnemonic)
	}
	return true
}

func (s *step) push(v *flow.Value) {
	s.Set("rsp", s.Offset(s.Get("rsp", 64), int64(-v.Bits/8)))
	s.Store(s.Get("rsp", 64), v)
}

func (s *step) pop(bits int) *flow.Value {
	top := s.Get("rsp", 64)
	s.Set("rsp", s.Offset(top, int64(bits/8)))
	return s.Load(top, bits)
}

func (s *step) unary(name string, o operand, bits int) {
	v := s.read(o, bits)
	switch name {
	case "push":
		s.push(v)
		return
	case "pop":
		s.write(o, s.pop(bits))
		return
	case "not":
		s.write(o, s.Not(v))
		return
	case "inc":
		s.write(o, s.Offset(v, 1))
	case "dec":
		s.write(o, s.Offset(v, -1))
	case "neg":
		s.write(o, s.Int(flow.Sub, s.Const(bits, 0), v))
	case "mul", "imul", "div", "idiv":
		result := s.Opaque(s.mnemonic, 64, v, s.Get("rax", 64))
		s.Set("rax", result)
		s.Set("rdx", result)
	}
	s.ClobberFlags()
}

func (s *step) binary(name string, op flow.IntOp, bits int) {
	values := s.readAll(bits)
	if len(values) == 1 {
		values = append(values, s.Const(bits, 1)) // a shift by one
	}
	a, b := values[len(values)-2], values[len(values)-1]
	result := s.Int(op, a, b)
	if len(s.operands) == 2 && s.operands[0] == s.operands[1] {
		switch op {
		case flow.Xor, flow.Sub:
			result = s.Const(bits, 0)
		case flow.And, flow.Or:
			result = a
		case flow.Add, flow.Mul, flow.Shl, flow.Shr, flow.Sar:
		}
	}
	if name != "cmp" && name != "test" {
		s.write(s.operands[0], result)
	}
	switch {
	case strings.HasSuffix(name, "x"):
	case op == flow.Sub:
		s.compareIntegers(a, b, result)
	case op == flow.And, op == flow.Or, op == flow.Xor:
		s.compareIntegers(result, s.Const(bits, 0), result)
	default:
		s.ClobberFlags()
	}
}

func (s *step) extend(signed bool, suffix string, bits int) bool {
	source := s.operands[len(s.operands)-1]
	from := source.bits
	if suffix != "" {
		from = suffixSizes[suffix[0]]
	}
	if from == 0 {
		return false
	}
	s.write(s.operands[0], s.Extend(s.read(source, from), bits, signed))
	return true
}

// The flag l is SF xor OF.
var flags = []string{"e", "b", "p", "s", "l"}

var conditions = map[string]string{
	"e": "e", "z": "e", "ne": "!e", "nz": "!e", "b": "b", "c": "b", "nae": "b", "ae": "!b", "nb": "!b", "nc": "!b",
	"be": "b e", "na": "b e", "a": "!b e", "nbe": "!b e", "p": "p", "pe": "p", "np": "!p", "po": "!p", "s": "s", "ns": "!s",
	"l": "l", "nge": "l", "ge": "!l", "nl": "!l", "le": "l e", "ng": "l e", "g": "!l e", "nle": "!l e",
}

func (s *step) compareIntegers(a, b, difference *flow.Value) {
	s.SetFlags(s.CompareInt(flow.Equal, false, a, b), s.CompareInt(flow.Less, false, a, b), s.Opaque(s.mnemonic, 1),
		s.CompareInt(flow.Less, true, difference, s.Const(a.Bits, 0)), s.CompareInt(flow.Less, true, a, b))
}

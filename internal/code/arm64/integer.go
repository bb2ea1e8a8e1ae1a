package arm64

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
)

var (
	integerOps = map[string]flow.IntOp{
		"add": flow.Add, "sub": flow.Sub, "mul": flow.Mul, "and": flow.And, "orr": flow.Or, "eor": flow.Xor,
		"bic": flow.And, "orn": flow.Or, "lsl": flow.Shl, "lsr": flow.Shr, "asr": flow.Sar,
	}
	// tests are the instructions that keep only the flags of another.
	tests = map[string]string{"cmp": "subs", "cmn": "adds", "tst": "ands"}
	// counting matches SVE's instructions that give or add a number of lanes.
	counting = regexp.MustCompile(`^(cnt|inc|dec|uqdec)[bhwd]$`)
)

// integer follows an instruction on general registers, and reports whether it is known.
func (s *step) integer() bool {
	name, operands := s.name, s.operands
	if operands[0].kind != general {
		return false
	}
	bits := operands[0].bits
	if full, ok := tests[name]; ok {
		name, operands = full, slices.Concat([]operand{{kind: general, name: "xzr", bits: bits}}, operands)
	}
	to, sources := operands[0], operands[1:]
	source := func(i int) *flow.Value { return s.read(sources[i], bits) }
	stem, setsFlags := strings.CutSuffix(name, "s")
	op, isOp := integerOps[stem]
	switch n := len(sources); {
	case counting.MatchString(name) && strings.HasPrefix(name, "cnt"), name == "rdvl":
		s.write(to, s.Index(bits))
	case counting.MatchString(name):
		s.write(to, s.Int(flow.Add, s.value(0), s.Index(bits)))
	case n == 0:
		return false
	case name == "mov" && n == 1, name == "adrp", name == "adr":
		s.write(to, source(0))
	case name == "movz":
		s.write(to, s.modified(sources, bits))
	case name == "movn", name == "mvn":
		s.write(to, s.Not(s.modified(sources, bits)))
	case name == "neg":
		s.write(to, s.Int(flow.Sub, s.Const(bits, 0), s.modified(sources, bits)))
	case name == "movk":
		low := 0
		if n > 1 {
			low = int(sources[1].number & 63)
		}
		s.write(to, s.Insert(s.value(0), low, s.read(sources[0], 16)))
	case len(name) == 4 && name[1:3] == "xt" && sizes[name[3:]] != 0:
		s.write(to, s.modified([]operand{sources[0], {kind: modifier, text: name}}, bits))
	case name == "cset":
		s.write(to, s.Resize(s.Condition(sources[0].text), bits))
	case name == "csetm":
		s.write(to, s.Mask(s.Condition(sources[0].text), bits))
	case n < 2:
		return false
	case name == "add" && sources[1].kind == word:
		s.write(to, source(1))
	case name == "addvl":
		s.write(to, s.Offset(source(0), sources[1].number*vectorBits/8))
	case isOp:
		a, b := source(0), s.modified(sources[1:], bits)
		if stem == "bic" || stem == "orn" {
			b = s.Not(b)
		}
		result := s.Int(op, a, b)
		s.write(to, result)
		if setsFlags {
			s.integerFlags(op, a, b, result)
		}
	case n != 3:
		return false
	case name == "csel":
		s.write(to, s.Select(s.Condition(sources[2].text), source(0), source(1)))
	case name == "csinc":
		s.write(to, s.Select(s.Condition(sources[2].text), source(0), s.Offset(source(1), 1)))
	case name == "madd":
		s.write(to, s.Int(flow.Add, s.Int(flow.Mul, source(0), source(1)), source(2)))
	case name == "ubfiz" && sources[2].number > 0 && sources[2].number <= int64(bits):
		s.write(to, s.Int(flow.Shl, s.Resize(s.read(sources[0], int(sources[2].number)), bits), source(1)))
	default:
		return false
	}
	return true
}

// The combinations of flags that conditions test are kept as flags too.
var flags = []string{"eq", "hs", "mi", "vs", "hi", "ge", "gt"}

var conditions = map[string]string{
	"eq": "eq", "ne": "!eq", "hs": "hs", "cs": "hs", "lo": "!hs", "cc": "!hs", "mi": "mi", "pl": "!mi",
	"vs": "vs", "vc": "!vs", "hi": "hi", "ls": "!hi", "ge": "ge", "lt": "!ge", "gt": "gt", "le": "!gt",
}

func (s *step) integerFlags(op flow.IntOp, a, b, result *flow.Value) {
	zero := s.Const(a.Bits, 0)
	if op != flow.Sub {
		s.ClobberFlags()
		s.SetFlags(s.CompareInt(flow.Equal, false, result, zero))
		return
	}
	const atLeast = flow.Equal | flow.Greater
	s.SetFlags(s.CompareInt(flow.Equal, false, a, b), s.CompareInt(atLeast, false, a, b), s.CompareInt(flow.Less, true, result, zero),
		s.Opaque(s.name, 1), s.CompareInt(flow.Greater, false, a, b), s.CompareInt(atLeast, true, a, b), s.CompareInt(flow.Greater, true, a, b))
}

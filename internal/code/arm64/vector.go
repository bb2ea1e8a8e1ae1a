package arm64

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
)

// interleavings say where lane i of n comes from, counting through both sources.
var interleavings = map[string]func(i, n int) int{
	"zip1": func(i, n int) int { return i%2*n + i/2 },
	"zip2": func(i, n int) int { return i%2*n + i/2 + n/2 },
	"uzp1": func(i, _ int) int { return 2 * i },
	"uzp2": func(i, _ int) int { return 2*i + 1 },
	"trn1": func(i, n int) int { return i%2*n + i&^1 },
	"trn2": func(i, n int) int { return i%2*n + i | 1 },
}

// vectorMove follows the instructions that move or mask the bits of vector
// registers, and reports whether this is one.
func (s *step) vectorMove() bool {
	operands, governed := s.withoutPredicate(s.operands)
	if len(operands) < 2 || !governed || !slices.ContainsFunc(operands[:2], func(o operand) bool { return o.kind == vector }) {
		return false
	}
	to, sources := operands[0], operands[1:]
	if to.kind == predicate || to.bits < to.lane {
		return false
	}
	// filled has the first of some operands in every lane.
	filled := func(from []operand) *flow.Value { return s.Repeat(s.modified(from, to.lane), to.bits/to.lane) }
	switch s.name {
	case "mov", "fmov", "umov", "ins", "dup", "movprfx":
		switch from := sources[0]; {
		case from.kind == vector && len(sources) == 1 && to.kind == general:
			s.write(to, s.read(from, from.bits))
		case from.kind == vector && len(sources) == 1 && (from.picked || from.bits == to.bits):
			s.write(to, s.read(from, to.bits))
		default:
			s.write(to, filled(sources))
		}
	case "movi":
		s.write(to, filled(sources))
	case "mvni":
		s.write(to, s.Not(filled(sources)))
	case "mvn", "not":
		s.write(to, s.Not(s.read(sources[0], to.bits)))
	default:
		return to.kind == vector && len(sources) == 2 && sources[0].kind == vector && sources[1].kind == vector &&
			s.combine(to, s.read(sources[0], to.bits), s.read(sources[1], to.bits))
	}
	return true
}

func (s *step) combine(to operand, a, b *flow.Value) bool {
	old := s.read(to, to.bits)
	blend := func(mask, yes, no *flow.Value) *flow.Value {
		return s.Int(flow.Or, s.Int(flow.And, mask, yes), s.Int(flow.And, s.Not(mask), no))
	}
	switch s.name {
	case "and", "orr", "eor":
		s.write(to, s.Int(integerOps[s.name], a, b))
	case "bic", "orn":
		s.write(to, s.Int(integerOps[s.name], a, s.Not(b)))
	case "bsl":
		s.write(to, blend(old, a, b))
	case "bit":
		s.write(to, blend(b, a, old))
	case "bif":
		s.write(to, blend(b, old, a))
	default:
		pick := interleavings[s.name]
		if pick == nil || to.bits < 2*to.lane {
			return false
		}
		lanes := make([]*flow.Value, to.bits/to.lane)
		for i := range lanes {
			lanes[i] = s.Extract(s.Concat(a, b), pick(i, len(lanes))*to.lane, to.lane)
		}
		s.write(to, s.Concat(lanes...))
	}
	return true
}

package x86

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

var (
	floatPattern = regexp.MustCompile(`^(\w+?)([sp])([sdh])$`)
	fusedPattern = regexp.MustCompile(`^f(n?)m(add|sub)(132|213|231)$`)
	floatTypes   = map[string]number.Type{"h": number.F16, "s": number.F32, "d": number.F64}
	floatOps     = map[string]formula.Op{"add": formula.Add, "sub": formula.Sub, "mul": formula.Mul, "div": formula.Div}
	// estimates gives the good bits of each, from Intel's manual.
	estimates = map[string]int{"rcp": 12, "rsqrt": 12, "rcp14": 14, "rsqrt14": 14, "rcp28": 28, "rsqrt28": 28}
)

// arithmetic follows operations on floats, and reports whether this is one.
func (s *step) arithmetic() bool {
	match := floatPattern.FindStringSubmatch(s.name)
	if match == nil {
		return false
	}
	stem, t := match[1], floatTypes[match[3]]
	mode := flow.Mode{Rounding: s.rounding}
	apply := func(n int, f func(a []*flow.Value) *flow.Value) bool {
		return s.lanewise(n, t.Bits(), match[2] == "s", f)
	}
	control, _ := s.immediate()
	switch fused := fusedPattern.FindStringSubmatch(stem); {
	case floatOps[stem] != "":
		return apply(2, func(a []*flow.Value) *flow.Value { return s.IEEE(floatOps[stem], t, mode, a...) })
	case stem == "sqrt":
		return apply(1, func(a []*flow.Value) *flow.Value { return s.IEEE(formula.Sqrt, t, mode, a...) })
	case estimates[stem] != 0:
		return apply(1, func(a []*flow.Value) *flow.Value {
			return s.Approximate(s.mnemonic, t, min(estimates[stem], t.Precision()), a...)
		})
	case fused != nil:
		return apply(3, func(a []*flow.Value) *flow.Value {
			order := fused[3]
			x, y, z := a[order[0]-'1'], a[order[1]-'1'], a[order[2]-'1']
			if fused[1] == "n" {
				x = s.Neg(x)
			}
			if fused[2] == "sub" {
				z = s.Neg(z)
			}
			return s.IEEE(formula.FMA, t, mode, x, y, z)
		})
	case (stem == "round" || stem == "rndscale") && control&^8 == 1:
		return apply(1, func(a []*flow.Value) *flow.Value { return s.IEEE(formula.Floor, t, flow.Mode{}, a...) })
	case stem == "min", stem == "max":
		return apply(2, func(a []*flow.Value) *flow.Value { return s.Auxiliary(s.mnemonic, t.Bits(), a...) })
	case stem == "comi", stem == "ucomi":
		return s.compareToFlags(t)
	case strings.HasPrefix(stem, "cmp"):
		r, ok := s.relations(stem[3:])
		return ok && apply(2, func(a []*flow.Value) *flow.Value {
			bit := s.Compare(r, t, a[0], a[1])
			if s.operands[0].kind == predicate {
				return bit
			}
			return s.Mask(bit, t.Bits())
		})
	case stem == "blendv" && s.avx:
		return apply(3, func(a []*flow.Value) *flow.Value { return s.Select(s.Extract(a[2], t.Bits()-1, 1), a[1], a[0]) })
	}
	return false
}

func (s *step) compareToFlags(t number.Type) bool {
	if len(s.operands) != 2 {
		return false
	}
	values := s.readAll(t.Bits())
	is := func(r flow.Relations) *flow.Value { return s.Compare(r|flow.Unordered, t, values[0], values[1]) }
	s.SetFlags(is(flow.Equal), is(flow.Less), is(0), s.Const(1, 0), s.Const(1, 0))
	return true
}

// predicates are in the order of their encoding. The next sixteen differ only in signalling.
var predicates = []string{
	"eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord", "eq_u", "nge", "ngt", "false", "neq_o", "ge", "gt", "true",
}

var predicateRelations = [...]flow.Relations{
	flow.Equal, flow.Less, flow.Less | flow.Equal, flow.Unordered,
	flow.Less | flow.Greater | flow.Unordered, flow.Equal | flow.Greater | flow.Unordered, flow.Greater | flow.Unordered, flow.Ordered,
	flow.Equal | flow.Unordered, flow.Less | flow.Unordered, flow.Less | flow.Equal | flow.Unordered, 0,
	flow.Less | flow.Greater, flow.Equal | flow.Greater, flow.Greater, flow.Ordered | flow.Unordered,
}

// relations reads a comparison's predicate, from its name or else its immediate.
func (s *step) relations(name string) (flow.Relations, bool) {
	code, ok := s.immediate()
	if name != "" {
		stem, variant, _ := strings.Cut(name, "_")
		if code = slices.Index(predicates, stem+"_"+variant[:min(len(variant), 1)]); code < 0 {
			code = slices.Index(predicates, stem)
		}
		ok = code >= 0
	}
	return predicateRelations[code&15], ok
}

var (
	conversionPattern = regexp.MustCompile(`^cvt(t?)([sp][sdh]|si|dq|qq)2([sp][sdh]|si|dq|qq)([lqxyz]?)$`)
	convertedTypes    = map[string]number.Type{"dq": number.I32, "qq": number.I64}
	sourceWidths      = map[string]int{"x": 128, "y": 256, "z": 512}
	directions        = [...]flow.Rounding{flow.Nearest, flow.Down, flow.Up, flow.TowardZero}
)

// conversion follows the cvt instructions, but those for unsigned integers.
func (s *step) conversion() bool {
	match, pair := conversionPattern.FindStringSubmatch(s.name), s.sources(2)
	if match == nil || pair == nil {
		return false
	}
	destination, source, suffix := s.operands[0], pair[1], match[4]
	typeOf := func(name string, o operand) number.Type {
		switch {
		case name == "si" && (suffix == "q" || o.bits == 64):
			return number.I64
		case name == "si":
			return number.I32
		case convertedTypes[name] != 0:
			return convertedTypes[name]
		}
		return floatTypes[name[1:]]
	}
	from, to := typeOf(match[2], source), typeOf(match[3], destination)
	mode := flow.Mode{Rounding: s.rounding}
	if control, ok := s.immediate(); ok && control&4 == 0 {
		mode.Rounding = directions[control&3]
	}
	if match[1] == "t" {
		mode.Rounding = flow.TowardZero
	}
	if match[2][0] == 's' {
		v := s.Convert(to, from, mode, s.read(source, from.Bits()))
		if destination.kind == vector {
			return s.writeScalar(v, pair)
		}
		s.write(destination, v)
		return true
	}
	count := s.width() / max(from.Bits(), to.Bits())
	if source.kind == memory && from.Bits() > to.Bits() && s.avx {
		// The registers do not show how much is read.
		switch {
		case source.broadcast:
			count = s.lanes
		case source.bits != 0:
			count = source.bits / from.Bits()
		case destination.bits == 256:
			count = 512 / from.Bits()
		default:
			count = sourceWidths[suffix] / from.Bits()
		}
		if count == 0 || s.name == "cvtps2phx" && destination.bits == 128 && source.bits == 0 {
			return false
		}
	}
	lanes := s.Lanes(s.read(source, count*from.Bits()), from.Bits())
	for i, v := range lanes {
		lanes[i] = s.Convert(to, from, mode, v)
	}
	s.writeLanes(lanes)
	return true
}

// toBFloat16 follows the conversions of one or two vectors, which flush whatever the control register says.
func (s *step) toBFloat16() bool {
	sources := s.sources(map[string]int{"cvtneps2bf16": 1, "cvtne2ps2bf16": 2}[s.name])
	// From memory, the registers do not show how much the first form reads.
	if len(sources) == 0 || sources[0].kind != vector {
		return false
	}
	var lanes []*flow.Value
	for _, source := range slices.Backward(sources) {
		for _, v := range s.Lanes(s.read(source, s.width()), 32) {
			lanes = append(lanes, s.Convert(number.BF16, number.F32, flow.Mode{Flush: true}, v))
		}
	}
	s.writeLanes(lanes)
	return true
}

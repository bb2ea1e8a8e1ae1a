package x86

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
)

var laneSizes = map[string]int{"b": 8, "w": 16, "d": 32, "q": 64}

// width is that of the widest vector register among the operands.
func (s *step) width() int {
	bits := 128
	for _, o := range s.operands {
		if o.kind == vector {
			bits = max(bits, o.bits)
		}
	}
	return bits
}

// sources are the last n operands but an immediate, or nil if there are too few.
// In SSE's forms the destination is the first of two.
func (s *step) sources(n int) []operand {
	all := s.operands
	if _, ok := s.immediate(); ok {
		all = all[:len(all)-1]
	}
	if len(all) < n {
		return nil
	}
	return all[len(all)-n:]
}

func (s *step) immediate() (int, bool) {
	if n := len(s.operands); n > 0 && s.operands[n-1].kind == immediate {
		return int(s.operands[n-1].offset & 0xff), true
	}
	return 0, false
}

// lanewise applies f to the lanes of the last n sources, and writes the result.
// A scalar instruction takes its other lanes from the first of two sources.
func (s *step) lanewise(n, bits int, scalar bool, f func(args []*flow.Value) *flow.Value) bool {
	sources := s.sources(n)
	if sources == nil || len(s.operands) < 2 {
		return false
	}
	width := s.width()
	if scalar {
		width = bits
	}
	columns := make([][]*flow.Value, width/bits)
	for _, o := range sources {
		for i, lane := range s.Lanes(s.read(o, width), bits) {
			columns[i] = append(columns[i], lane)
		}
	}
	results := make([]*flow.Value, len(columns))
	for i, args := range columns {
		results[i] = f(args)
	}
	if scalar && s.operands[0].kind == vector {
		return s.writeScalar(results[0], s.sources(max(n, 2)))
	}
	s.writeLanes(results)
	return true
}

// writeScalar sets the lowest lane, and copies the others from the first source.
func (s *step) writeScalar(v *flow.Value, sources []operand) bool {
	if sources == nil {
		return false
	}
	s.write(s.operands[0], s.Insert(s.read(sources[0], 128), 0, s.masked([]*flow.Value{v})[0]))
	return true
}

// writeLanes writes the destination under the instruction's mask.
func (s *step) writeLanes(lanes []*flow.Value) {
	if s.operands[0].kind == memory && s.mask != "" {
		s.storeLanes(lanes, s.Lanes(s.Get(s.mask, 64), 1))
		return
	}
	s.write(s.operands[0], s.Concat(s.masked(lanes)...))
}

func (s *step) masked(lanes []*flow.Value) []*flow.Value {
	if s.mask == "" {
		return lanes
	}
	results := make([]*flow.Value, len(lanes))
	for i, v := range lanes {
		old := s.Const(v.Bits, 0)
		if o := s.operands[0]; !s.zeroing && o.kind == vector {
			old = s.Extract(s.whole(o), i*v.Bits, v.Bits)
		}
		results[i] = s.maskLane(s.Extract(s.Get(s.mask, 64), i, 1), v, old)
	}
	return results
}

// maskLane is a lane under one bit of a mask. A bit that depends on no operand masks
// off the lanes past the end of the array, and the constant that fills those is
// never stored as a result.
func (s *step) maskLane(bit, on, off *flow.Value) *flow.Value {
	switch {
	case bit.Varying() || bit.Kind == flow.Constant:
		return s.Select(bit, on, off)
	case off.Kind == flow.Constant:
		return on
	}
	return s.Merge(on, off)
}

func (s *step) storeLanes(lanes, bits []*flow.Value) {
	address := s.address(s.operands[0])
	for i, v := range lanes {
		at := s.Offset(address, int64(i*v.Bits/8))
		switch {
		case bits[i].Is(0):
		case at.Base == flow.StackBase:
			s.Store(at, s.Select(bits[i], v, s.Load(at, v.Bits)))
		default:
			s.Store(at, v)
		}
	}
}

var (
	wholeMove  = regexp.MustCompile(`^(?:mov(?:a|u|nt)p([sd])|movdq[au](8|16|32|64)?|movntdqa?|lddqu)$`)
	scalarMove = map[string]int{"movss": 32, "movsd": 64, "movsh": 16, "movd": 32, "movq": 64, "movw": 16}
	maskedMove = map[string]int{"maskmovps": 32, "maskmovpd": 64, "pmaskmovd": 32, "pmaskmovq": 64}
)

// move follows the instructions that copy lanes to where they were.
func (s *step) move() bool {
	if len(s.operands) < 2 {
		return false
	}
	to, from := s.operands[0], s.operands[len(s.operands)-1]
	if match := wholeMove.FindStringSubmatch(s.name); match != nil {
		bits := cmp.Or(map[string]int{"8": 8, "16": 16, "s": 32, "32": 32}[match[1]+match[2]], 64)
		if s.mask == "" {
			bits = s.width()
		}
		s.writeLanes(s.Lanes(s.read(from, s.width()), bits))
		return true
	}
	if bits := scalarMove[s.name]; bits != 0 {
		if s.name == "movd" && (to.kind == general && to.bits == 64 || from.kind == general && from.bits == 64) {
			bits = 64
		}
		if strings.HasPrefix(s.name, "movs") && to.kind == vector && from.kind == vector {
			return s.writeScalar(s.read(from, bits), s.sources(2))
		}
		s.writeLanes([]*flow.Value{s.read(from, bits)})
		return true
	}
	if bits := maskedMove[s.name]; bits != 0 && len(s.operands) == 3 {
		lanes, signs := s.Lanes(s.read(from, s.width()), bits), s.Lanes(s.read(s.operands[1], s.width()), bits)
		for i := range lanes {
			signs[i] = s.Extract(signs[i], bits-1, 1)
			if to.kind != memory {
				lanes[i] = s.maskLane(signs[i], lanes[i], s.Const(bits, 0))
			}
		}
		if to.kind == memory {
			s.storeLanes(lanes, signs)
		} else {
			s.writeLanes(lanes)
		}
		return true
	}
	if suffix, ok := strings.CutPrefix(s.name, "kmov"); ok && laneSizes[suffix] != 0 {
		s.write(to, s.read(from, laneSizes[suffix]))
		return true
	}
	return false
}

var (
	logic     = regexp.MustCompile(`^(?:(and|andn|or|xor)p([sd])|p(and|andn|or|xor)([dq]?))$`)
	packed    = regexp.MustCompile(`^p(add|sub|sll|srl|sra|cmpeq)([wdq])$`)
	extending = regexp.MustCompile(`^pmov([sz])x([bwd])([wdq])$`)
	packedOps = map[string]flow.IntOp{
		"and": flow.And, "andn": flow.And, "or": flow.Or, "xor": flow.Xor,
		"add": flow.Add, "sub": flow.Sub, "sll": flow.Shl, "srl": flow.Shr, "sra": flow.Sar,
	}
)

// packedInteger follows bitwise and integer operations on vectors.
func (s *step) packedInteger() bool {
	if len(s.operands) < 2 {
		return false
	}
	pair := s.operands[len(s.operands)-2:]
	same := pair[0] == pair[1]
	if match := logic.FindStringSubmatch(s.name); match != nil {
		name, bits := match[1]+match[3], s.width()
		if s.mask != "" {
			bits = map[bool]int{true: 32, false: 64}[match[2] == "s" || match[4] == "d"]
		}
		return s.lanewise(2, bits, false, func(a []*flow.Value) *flow.Value {
			switch {
			case same && name == "xor":
				return s.Const(bits, 0)
			case name == "andn":
				a[0] = s.Not(a[0])
			}
			return s.Int(packedOps[name], a[0], a[1])
		})
	}
	if match := extending.FindStringSubmatch(s.name); match != nil {
		from, to := laneSizes[match[2]], laneSizes[match[3]]
		lanes := s.Lanes(s.read(pair[1], s.width()/to*from), from)
		for i, v := range lanes {
			lanes[i] = s.Extend(v, to, match[1] == "s")
		}
		s.writeLanes(lanes)
		return true
	}
	match := packed.FindStringSubmatch(s.name)
	if match == nil || s.operands[0].kind != vector {
		return false
	}
	op, bits := packedOps[match[1]], laneSizes[match[2]]
	switch count, counted := s.immediate(); {
	case match[1] == "cmpeq":
		return same && s.lanewise(2, bits, false, func([]*flow.Value) *flow.Value { return s.Const(bits, ^uint64(0)) })
	case op < flow.Shl:
		return s.lanewise(2, bits, false, func(a []*flow.Value) *flow.Value { return s.Int(op, a[0], a[1]) })
	case counted:
		return s.lanewise(1, bits, false, func(a []*flow.Value) *flow.Value { return s.Int(op, a[0], s.Const(8, uint64(count))) })
	}
	return false
}

var (
	flagsOnly        = regexp.MustCompile(`^(ptest|testp[sd]|kortest[bwdq]|ktest[bwdq])$`)
	readsDestination = regexp.MustCompile(`ternlog|perm[ti]2|pdp|pmadd52|dv`)
)

// unknownVector clobbers all that an instruction on vectors may write.
func (s *step) unknownVector() {
	s.ClobberFlags()
	if flagsOnly.MatchString(s.name) || len(s.operands) == 0 {
		return
	}
	to, width := s.operands[0], s.width()
	var args []*flow.Value
	for i, o := range s.operands {
		// Most of AVX's instructions do not read their destination.
		if i > 0 || !s.avx && o.kind == vector || s.mask != "" && o.kind == vector || readsDestination.MatchString(s.name) {
			args = append(args, s.read(o, width))
		}
	}
	if s.mask != "" {
		args = append(args, s.Get(s.mask, 64))
	}
	switch {
	case to.kind == memory:
		s.write(to, s.Opaque(s.mnemonic, width, args...))
	case strings.Contains(s.name, "str") || strings.Contains(s.name, "intersect"):
		s.Fail("the instruction " + s.mnemonic + " is not known") // it writes more than it names
	case strings.HasPrefix(s.name, "p") || strings.HasPrefix(s.name, "k"):
		s.write(to, s.Unknown(s.mnemonic, max(to.bits, 8), args...))
	default:
		s.write(to, s.Opaque(s.mnemonic, max(to.bits, 8), args...))
	}
}

func (s *step) zeroUpper() {
	for i := range 16 {
		if name := "v" + strconv.Itoa(i); s.Lookup(name) != nil {
			s.Set(name, s.Resize(s.Get(name, 128), vectorBits))
		}
	}
}

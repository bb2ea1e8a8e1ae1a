package x86

import (
	"cmp"
	"regexp"
	"strconv"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
)

// permutation describes an instruction that only moves lanes.
type permutation struct {
	sources, bits int
	// block is the width within which lanes stay. Zero is the whole vector.
	block   int
	control bool // it takes an immediate
	// pick says where lane i of a block of n comes from, counting through the
	// same block of each source in turn, or -1 for zero. The lane is at in the whole vector.
	pick func(i, n, at, control int) int
}

func unpackLow(i, n, _, _ int) int  { return i%2*n + i/2 }
func unpackHigh(i, n, _, _ int) int { return i%2*n + i/2 + n/2 }
func byPairs(i, _, _, c int) int    { return c >> (2 * i) & 3 }
func blend(i, n, at, c int) int     { return c>>(at%8)&1*n + i }

func byteShift(direction int) permutation {
	return permutation{1, 8, 128, true, func(i, n, _, c int) int {
		if from := i + direction*c; from < n {
			return max(from, -1)
		}
		return -1
	}}
}

var permutations = map[string]permutation{
	"unpcklps": {2, 32, 128, false, unpackLow}, "unpckhps": {2, 32, 128, false, unpackHigh},
	"unpcklpd": {2, 64, 128, false, unpackLow}, "unpckhpd": {2, 64, 128, false, unpackHigh},
	"punpcklwd": {2, 16, 128, false, unpackLow}, "punpckhwd": {2, 16, 128, false, unpackHigh},
	"punpckldq": {2, 32, 128, false, unpackLow}, "punpckhdq": {2, 32, 128, false, unpackHigh},
	"punpcklqdq": {2, 64, 128, false, unpackLow}, "punpckhqdq": {2, 64, 128, false, unpackHigh},
	"movlhps":  {2, 64, 128, false, unpackLow},
	"movhlps":  {2, 64, 128, false, func(i, _, _, _ int) int { return 3 - 2*i }},
	"movshdup": {1, 32, 128, false, func(i, _, _, _ int) int { return i | 1 }},
	"movsldup": {1, 32, 128, false, func(i, _, _, _ int) int { return i &^ 1 }},
	"movddup":  {1, 64, 128, false, func(_, _, _, _ int) int { return 0 }},
	"pshufd":   {1, 32, 128, true, byPairs}, "permilps": {1, 32, 128, true, byPairs},
	"permq": {1, 64, 256, true, byPairs}, "permpd": {1, 64, 256, true, byPairs},
	"permilpd": {1, 64, 128, true, func(_, _, at, c int) int { return c >> at & 1 }},
	"shufps":   {2, 32, 128, true, func(i, n, _, c int) int { return i/2*n + c>>(2*i)&3 }},
	"shufpd":   {2, 64, 128, true, func(i, n, at, c int) int { return i*n + c>>at&1 }},
	"pshuflw": {1, 16, 128, true, func(i, _, _, c int) int {
		if i < 4 {
			return c >> (2 * i) & 3
		}
		return i
	}},
	"blendps": {2, 32, 0, true, blend}, "blendpd": {2, 64, 0, true, blend},
	"pblendd": {2, 32, 0, true, blend}, "pblendw": {2, 16, 0, true, blend},
	"psrldq": byteShift(1), "pslldq": byteShift(-1),
	"perm2f128": {2, 128, 256, true, pickHalf}, "perm2i128": {2, 128, 256, true, pickHalf},
}

func pickHalf(i, _, _, c int) int {
	if c >>= 4 * i; c&8 != 0 {
		return -1
	}
	return c & 3
}

func (s *step) permute(p permutation) bool {
	sources, width := s.sources(p.sources), s.width()
	control, ok := s.immediate()
	p.block = cmp.Or(p.block, width)
	if sources == nil || ok != p.control || width < p.block || s.operands[0].kind != vector {
		return false
	}
	values := make([]*flow.Value, len(sources))
	for i, o := range sources {
		if s.name == "movddup" && width == 128 {
			values[i] = s.Resize(s.read(o, 64), width)
		} else {
			values[i] = s.read(o, width)
		}
	}
	n := p.block / p.bits
	lanes := make([]*flow.Value, width/p.bits)
	for at := range lanes {
		if from := p.pick(at%n, n, at, control); from < 0 {
			lanes[at] = s.Const(p.bits, 0)
		} else {
			lanes[at] = s.Extract(values[from/n], (at/n*n+from%n)*p.bits, p.bits)
		}
	}
	s.writeLanes(lanes)
	return true
}

var (
	// partPattern matches the instructions that move one lane or one half, and the size of that part.
	partPattern = regexp.MustCompile(`^p?(broadcast|extract|extr|insert|insr)(ss|sd|ps|[bwdq]|[fi]128|[fi](32|64)x([248]))$`)
	halfPattern = regexp.MustCompile(`^mov([lh])p[sd]$`)
	partSizes   = map[string]int{"ss": 32, "ps": 32, "sd": 64, "b": 8, "w": 16, "d": 32, "q": 64, "f128": 128, "i128": 128}
)

// shuffle follows the instructions that move lanes about.
func (s *step) shuffle() bool {
	if p, ok := permutations[s.name]; ok {
		return s.permute(p)
	}
	pair := s.sources(2)
	if pair == nil {
		return false
	}
	to := s.operands[0]
	if match := halfPattern.FindStringSubmatch(s.name); match != nil {
		low := map[string]int{"l": 0, "h": 64}[match[1]]
		if to.kind == memory {
			s.write(to, s.Extract(s.read(pair[1], 128), low, 64))
		} else {
			s.write(to, s.Insert(s.read(pair[0], 128), low, s.read(pair[1], 64)))
		}
		return true
	}
	match := partPattern.FindStringSubmatch(s.name)
	if match == nil {
		return false
	}
	bits, lane := partSizes[match[2]], partSizes[match[2]]
	if bits == 0 {
		lane, _ = strconv.Atoi(match[3])
		count, _ := strconv.Atoi(match[4])
		bits = lane * count
	}
	width := s.width()
	if bits > width {
		return false
	}
	control, _ := s.immediate()
	low := control % (width / bits) * bits
	switch {
	case s.name == "insertps":
		s.insertFloat(pair, control)
	case match[1] == "broadcast":
		s.writeLanes(s.Lanes(s.Repeat(s.read(pair[1], bits), width/bits), lane))
	case match[1] == "extract", match[1] == "extr":
		s.writeLanes(s.Lanes(s.Extract(s.read(pair[1], width), low, bits), lane))
	default:
		s.writeLanes(s.Lanes(s.Insert(s.read(pair[0], width), low, s.read(pair[1], bits)), lane))
	}
	return true
}

func (s *step) insertFloat(pair []operand, control int) {
	lanes := s.Lanes(s.read(pair[0], 128), 32)
	if pair[1].kind == memory {
		lanes[control>>4&3] = s.read(pair[1], 32)
	} else {
		lanes[control>>4&3] = s.Extract(s.read(pair[1], 128), control>>6*32, 32)
	}
	for i := range lanes {
		if control>>i&1 != 0 {
			lanes[i] = s.Const(32, 0)
		}
	}
	s.writeLanes(lanes)
}

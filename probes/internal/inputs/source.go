package inputs

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// source draws values of one type. Its generator is SplitMix64, written out
// because a seed must give the same inputs with every release of Go.
type source struct {
	t     number.Type
	state uint64

	// These are t's, at hand because each draw needs them several times.
	precision, minExp, maxExp int
	sign, mask                uint64
}

func newSource(t number.Type, seed uint64) *source {
	return &source{
		t: t, state: mix(seed),
		precision: t.Precision(), minExp: t.MinExp(), maxExp: t.MaxExp(), sign: t.Sign(), mask: t.Mask(),
	}
}

func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (s *source) word() uint64 {
	s.state += 0x9e3779b97f4a7c15
	return mix(s.state)
}

func (s *source) coin() bool { return s.word()&1 == 0 }

// between draws from low to high, both included.
func (s *source) between(low, high int) int {
	n, _ := bits.Mul64(s.word(), uint64(high-low+1))
	return low + int(n)
}

// wide draws a number of exactly n bits, n being at least 1.
func (s *source) wide(n int) uint64 { return (s.word() | 1<<63) >> ((64 - n) & 63) }

// upTo draws a number of 1 to n bits, each length being as likely.
func (s *source) upTo(n int) uint64 { return s.wide(s.between(1, n)) }

// within draws evenly by bit pattern.
func (s *source) within(v interval) uint64 {
	offset := s.word()
	if v.last() != math.MaxUint64 {
		offset, _ = bits.Mul64(offset, v.last()+1)
	}
	return s.t.FromRank(v.low + int64(offset))
}

func (s *source) pattern() uint64 { return s.word() & s.mask }

// nudge moves a value either way by fewer than 2^width steps, mostly by few.
func (s *source) nudge(b uint64, width int) uint64 {
	w := s.word()
	steps := w >> 32 >> (32 - s.between(0, width))
	if w&1 == 0 {
		steps = -steps
	}
	moved := (b + steps) & s.mask
	if (moved^b)&s.sign != 0 && s.t.IsFloat() { // it passed zero
		return b
	}
	return moved
}

// The rest is for floats.

// signed gives b a random sign.
func (s *source) signed(b uint64) uint64 { return b ^ s.word()&s.sign }

// uniform draws evenly by value. The conversion keeps the product from being fused.
func (s *source) uniform(low, high float64) uint64 {
	return s.t.Round(low + float64(float64(s.word()>>1)*0x1p-63*(high-low)))
}

// scaled is the float whose significand is m and whose binade is 2^exponent, rounded if need be.
func (s *source) scaled(m uint64, exponent int) uint64 {
	length := bits.Len64(m)
	if p := s.precision; length <= p && length > 0 && exponent >= s.minExp && exponent <= s.maxExp {
		return uint64(exponent-s.minExp)<<((p-1)&63) + m<<((p-length)&63)
	}
	return s.t.Round(math.Ldexp(float64(m), exponent-length+1))
}

// whole is the float nearest to m times 2^shift.
func (s *source) whole(m uint64, shift int) uint64 { return s.scaled(m, bits.Len64(m)-1+shift) }

// binades draws a positive value from the binades 2^low to 2^high.
func (s *source) binades(low, high int) uint64 {
	return s.scaled(s.wide(s.precision), s.between(low, high))
}

// reach is an exponent so modest that a few operations neither overflow nor underflow.
func (s *source) reach() int { return min(s.maxExp/4, 16) }

// shift draws a modest exponent.
func (s *source) shift() int { return s.between(-s.reach(), s.reach()) }

// exponent draws the exponent of any binade, the subnormal ones included.
func (s *source) exponent() int { return s.between(leastExp(s.t), s.maxExp) }

// leastExp is the exponent of the smallest subnormal number.
func leastExp(t number.Type) int { return t.MinExp() - t.Precision() + 1 }

// moderate draws a value of the size that programs mostly compute with.
func (s *source) moderate() uint64 {
	if !s.t.IsFloat() {
		return s.integer(12)
	}
	return s.signed(s.binades(-s.reach(), s.reach()))
}

func (s *source) positive() uint64 { return s.t.Abs(s.pattern()) }

func (s *source) subnormal() uint64 { return s.signed(s.upTo(s.precision - 1)) }

// edge draws a value close to a power of two.
func (s *source) edge() uint64 {
	return s.signed(s.nudge(s.scaled(1, s.exponent()), s.precision/2))
}

// short draws a value with few significant bits, which makes exact results and ties.
func (s *source) short() uint64 {
	return s.signed(s.scaled(s.upTo(s.precision/2+1), s.shift()))
}

// threshold draws a positive value at which results overflow or underflow.
func (s *source) threshold() uint64 {
	switch s.between(0, 3) {
	case 0:
		return s.t.Inf() - 1
	case 1:
		return s.t.MinNormal()
	case 2:
		return 1
	}
	return s.t.Abs(s.subnormal())
}

// assorted draws from any of the kinds above, or a zero, an infinity or a NaN.
func (s *source) assorted() uint64 {
	if !s.t.IsFloat() {
		return s.assortedInteger()
	}
	switch s.between(0, 7) {
	case 0:
		return s.signed([...]uint64{0, s.t.Inf(), s.t.NaN(), s.t.Round(1)}[s.between(0, 3)])
	case 1:
		return s.subnormal()
	case 2, 3:
		return s.edge()
	case 4:
		return s.short()
	case 5:
		return s.pattern()
	}
	return s.moderate()
}

// The rest is for integers.

func (s *source) signedInteger(n uint64) uint64 {
	if s.coin() {
		n = -n
	}
	return n & s.mask
}

// integer draws a value of either sign whose magnitude has at most n bits.
func (s *source) integer(n int) uint64 { return s.signedInteger(s.upTo(n)) }

func (s *source) assortedInteger() uint64 {
	if s.between(0, 3) == 0 {
		return s.nudge(1<<s.between(0, s.t.Bits()-1), 4)
	}
	return s.integer(s.t.Bits() - 1)
}

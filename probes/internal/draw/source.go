// Package draw makes seeded random values of the kinds on which arithmetic goes wrong.
package draw

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Source draws values of one type. Its generator is SplitMix64, written out
// because a seed must give the same inputs with every release of Go.
type Source struct {
	Type  number.Type
	state uint64

	// These are the type's, at hand because each draw needs them several times.
	Precision, MinExp, MaxExp int
	Sign, Mask                uint64
}

func NewSource(t number.Type, seed uint64) *Source {
	return &Source{
		Type: t, state: Mix(seed),
		Precision: t.Precision(), MinExp: t.MinExp(), MaxExp: t.MaxExp(), Sign: t.Sign(), Mask: t.Mask(),
	}
}

// Family draws inputs of one kind: the arguments of a function, or a kernel's operands.
type Family func(*Source) Args

// Args are bit patterns. Go keeps a struct in registers, but not an array.
type Args struct{ X, Y, Z, W uint64 }

// One, Two and Three are the Args of that many values.
func One(x uint64) Args { return Args{X: x} }

func Two(x, y uint64) Args { return Args{X: x, Y: y} }

func Three(x, y, z uint64) Args { return Args{X: x, Y: y, Z: z} }

// Mix scrambles the bits of z, one to one.
func Mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func (s *Source) Word() uint64 {
	s.state += 0x9e3779b97f4a7c15
	return Mix(s.state)
}

func (s *Source) Coin() bool { return s.Word()&1 == 0 }

// Between draws from low to high, both included.
func (s *Source) Between(low, high int) int {
	n, _ := bits.Mul64(s.Word(), uint64(high-low+1))
	return low + int(n)
}

// Fraction draws from above 0 to 1.
func (s *Source) Fraction() float64 { return float64(s.Word()>>11+1) * 0x1p-53 }

// Normal draws from the standard normal distribution, by the ratio of uniforms.
// The logarithm only decides, so the value is the same on every machine.
func (s *Source) Normal() float64 {
	const width = 1.7155277699214136 // sqrt(8/e)
	for {
		u := s.Fraction()
		if x := width * (float64(s.Fraction()) - 0.5) / u; x*x <= -4*math.Log(u) {
			return x
		}
	}
}

// Wide draws a number of exactly n bits, n being at least 1.
func (s *Source) Wide(n int) uint64 { return (s.Word() | 1<<63) >> ((64 - n) & 63) }

// UpTo draws a number of 1 to n bits, each length being as likely.
func (s *Source) UpTo(n int) uint64 { return s.Wide(s.Between(1, n)) }

func (s *Source) Pattern() uint64 { return s.Word() & s.Mask }

// Nudge moves a value either way by fewer than 2^width steps, mostly by few.
func (s *Source) Nudge(b uint64, width int) uint64 {
	w := s.Word()
	steps := w >> 32 >> (32 - s.Between(0, width))
	if w&1 == 0 {
		steps = -steps
	}
	moved := (b + steps) & s.Mask
	if (moved^b)&s.Sign != 0 && s.Type.IsFloat() { // it passed zero
		return b
	}
	return moved
}

// The rest is for floats.

// Signed gives b a random sign.
func (s *Source) Signed(b uint64) uint64 { return b ^ s.Word()&s.Sign }

// Uniform draws evenly by value. The conversion keeps the product from being fused.
func (s *Source) Uniform(low, high float64) uint64 {
	return s.Type.Round(low + float64(float64(s.Word()>>1)*0x1p-63*(high-low)))
}

// Scaled is the float whose significand is m and whose binade is 2^exponent, rounded if need be.
func (s *Source) Scaled(m uint64, exponent int) uint64 {
	length := bits.Len64(m)
	if p := s.Precision; length <= p && length > 0 && exponent >= s.MinExp && exponent <= s.MaxExp {
		return uint64(exponent-s.MinExp)<<((p-1)&63) + m<<((p-length)&63)
	}
	return s.Type.Round(math.Ldexp(float64(m), exponent-length+1))
}

// Whole is the float nearest to m times 2^shift.
func (s *Source) Whole(m uint64, shift int) uint64 { return s.Scaled(m, bits.Len64(m)-1+shift) }

// Binades draws a positive value from the binades 2^low to 2^high.
func (s *Source) Binades(low, high int) uint64 {
	return s.Scaled(s.Wide(s.Precision), s.Between(low, high))
}

// Reach is an exponent so modest that a few operations neither overflow nor underflow.
func (s *Source) Reach() int { return min(s.MaxExp/4, 16) }

// Shift draws a modest exponent.
func (s *Source) Shift() int { return s.Between(-s.Reach(), s.Reach()) }

// Exponent draws the exponent of any binade, the subnormal ones included.
func (s *Source) Exponent() int { return s.Between(LeastExp(s.Type), s.MaxExp) }

// LeastExp is the exponent of the smallest subnormal number.
func LeastExp(t number.Type) int { return t.MinExp() - t.Precision() + 1 }

// Moderate draws a value of the size that programs mostly compute with.
func (s *Source) Moderate() uint64 {
	if !s.Type.IsFloat() {
		return s.Integer(12)
	}
	return s.Signed(s.Binades(-s.Reach(), s.Reach()))
}

func (s *Source) Positive() uint64 { return s.Type.Abs(s.Pattern()) }

func (s *Source) Subnormal() uint64 { return s.Signed(s.UpTo(s.Precision - 1)) }

// Edge draws a value close to a power of two.
func (s *Source) Edge() uint64 {
	return s.Signed(s.Nudge(s.Scaled(1, s.Exponent()), s.Precision/2))
}

// Short draws a value with few significant bits, which makes exact results and ties.
func (s *Source) Short() uint64 {
	return s.Signed(s.Scaled(s.UpTo(s.Precision/2+1), s.Shift()))
}

// Threshold draws a positive value at which results overflow or underflow.
func (s *Source) Threshold() uint64 {
	switch s.Between(0, 3) {
	case 0:
		return s.Type.Inf() - 1
	case 1:
		return s.Type.MinNormal()
	case 2:
		return 1
	}
	return s.Type.Abs(s.Subnormal())
}

// Assorted draws from any of the kinds above, or a zero, an infinity or a NaN.
func (s *Source) Assorted() uint64 {
	if !s.Type.IsFloat() {
		return s.AssortedInteger()
	}
	switch s.Between(0, 7) {
	case 0:
		return s.Signed([...]uint64{0, s.Type.Inf(), s.Type.NaN(), s.Type.Round(1)}[s.Between(0, 3)])
	case 1:
		return s.Subnormal()
	case 2, 3:
		return s.Edge()
	case 4:
		return s.Short()
	case 5:
		return s.Pattern()
	}
	return s.Moderate()
}

// The rest is for integers.

func (s *Source) SignedInteger(n uint64) uint64 {
	if s.Coin() {
		n = -n
	}
	return n & s.Mask
}

// Integer draws a value of either sign whose magnitude has at most n bits.
func (s *Source) Integer(n int) uint64 { return s.SignedInteger(s.UpTo(n)) }

func (s *Source) AssortedInteger() uint64 {
	if s.Between(0, 3) == 0 {
		return s.Nudge(1<<s.Between(0, s.Type.Bits()-1), 4)
	}
	return s.Integer(s.Type.Bits() - 1)
}

package function

import (
	"math/bits"

	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
)

// This file has the families of the operators and of fma. In the comments on
// families, p is the precision. A "hard" input has a result very close to the
// midpoint of two floats, which is an odd number of p+1 bits: rounding first to a
// wider format lands on the midpoint, and the second rounding goes the wrong way
// half the time.

var sums = []draw.Family{overlappingSum, cancellingSum, tiedSum, extremeSum}

func overlappingSum(s *draw.Source) draw.Args {
	e, p := s.Shift(), s.Precision
	return draw.Two(s.Signed(s.Binades(e, e)), s.Signed(s.Binades(e-p-2, e+p/4)))
}

func cancellingSum(s *draw.Source) draw.Args {
	x := s.Signed(s.Binades(s.MinExp, s.MaxExp))
	return draw.Two(x, s.Signed(s.Nudge(x, s.Precision/2)))
}

// tiedSum adds an odd number of half steps, or a neighbour of that.
func tiedSum(s *draw.Source) draw.Args {
	e, p := s.Shift()+s.Reach(), s.Precision
	return draw.Two(s.Signed(s.Binades(e, e)), s.Signed(s.Nudge(s.Whole(s.UpTo(p/2)|1, e-p), 1)))
}

func extremeSum(s *draw.Source) draw.Args {
	t := s.Type
	if s.Coin() {
		return draw.Two(s.Signed(s.Binades(t.MinExp()-2, t.MinExp()+1)), s.Signed(s.Binades(t.MinExp()-2, t.MinExp()+1)))
	}
	return draw.Two(s.Signed(t.Inf()-s.UpTo(t.Precision()-1)), s.Signed(s.Binades(t.MaxExp()-t.Precision()-1, t.MaxExp())))
}

func shortPair(s *draw.Source) draw.Args { return draw.Two(s.Short(), s.Short()) }

// tiedFactors are two odd numbers whose product has p+1 bits.
func tiedFactors(s *draw.Source) (a, b uint64) {
	p := s.Precision
	for bits.Len64(a*b) != p+1 {
		n := s.Between(2, p-1)
		a, b = s.Wide(n)|1, s.Wide(p+1-n)|1
	}
	return a, b
}

func tiedProduct(s *draw.Source) draw.Args {
	a, b := tiedFactors(s)
	return draw.Two(s.Signed(s.Scaled(a, s.Shift())), s.Signed(s.Scaled(b, s.Shift())))
}

// residue draws a small odd number of either sign, modulo 2^64.
func residue(s *draw.Source) uint64 {
	r := s.UpTo(s.Precision/4) | 1
	if s.Coin() {
		return -r
	}
	return r
}

// inverse is the reciprocal of an odd number modulo 2^64, by Newton's method.
func inverse(odd uint64) uint64 {
	x := odd // right in 3 bits
	for range 5 {
		x *= 2 - odd*x
	}
	return x
}

// hardProduct solves a*b = 2^(p-1) + r modulo 2^p: the bits that rounding drops
// are nearly one half.
func hardProduct(s *draw.Source) draw.Args {
	p := s.Precision
	a := s.Wide(p) | 1
	b := (1<<(p-1) + residue(s)) * inverse(a) & (1<<p - 1)
	return draw.Two(s.Signed(s.Scaled(a, s.Shift())), s.Signed(s.Scaled(b, s.Shift())))
}

func extremeProduct(s *draw.Source) draw.Args {
	x := s.Binades(s.MinExp/2, s.MaxExp/2)
	y := s.Type.Round(s.Type.Float64(s.Threshold()) / s.Type.Float64(x))
	return draw.Two(s.Signed(x), s.Signed(s.Nudge(y, 3)))
}

func exactQuotient(s *draw.Source) draw.Args {
	p := s.Precision
	n := s.Between(1, p-1)
	divisor, quotient := s.Wide(n), s.Wide(p-n)
	return draw.Two(s.Signed(s.Scaled(divisor*quotient, s.Shift())), s.Signed(s.Scaled(divisor, s.Shift())))
}

// tiedQuotient is an odd number of halves of the smallest subnormal: no other quotient is a tie.
func tiedQuotient(s *draw.Source) draw.Args {
	p, shift := s.Precision, s.Between(1, s.Reach())
	divisor, halves := s.UpTo(p/2), s.UpTo(p/2)|1
	return draw.Two(s.Signed(s.Whole(divisor*halves, draw.LeastExp(s.Type)-1+shift)), s.Signed(s.Whole(divisor, shift)))
}

// hardQuotient solves b*m = a*2^(p+1) + r for a midpoint m, so that a/b is
// within about r/2^p steps of m.
func hardQuotient(s *draw.Source) draw.Args {
	p := s.Precision
	b := s.Wide(p) | 1
	m := midpoint(residue(s)*inverse(b), p)
	return draw.Two(s.Signed(s.Scaled(nearestMultiple(b, m, p+1), s.Shift())), s.Signed(s.Scaled(b, s.Shift())))
}

// midpoint picks, of the odd m and -m modulo 2^(p+1), the one that has p+1 bits.
func midpoint(m uint64, p int) uint64 {
	if m>>p&1 == 0 {
		m = -m
	}
	return m & (1<<(p+1) - 1)
}

// nearestMultiple is a*b/2^shift, rounded.
func nearestMultiple(a, b uint64, shift int) uint64 {
	high, low := bits.Mul64(a, b)
	return (high<<(64-shift) | low>>shift) + low>>(shift-1)&1
}

// hardReciprocal divides by 1 - k/2^p for a small odd k. The reciprocal
// 1 + k/2^p + (k/2^p)^2 + ... is just above a midpoint.
func hardReciprocal(s *draw.Source) draw.Args {
	p := s.Precision
	k := s.UpTo(p/3) | 1
	return draw.Two(s.Signed(s.Scaled(1, s.Shift())), s.Signed(s.Scaled(1<<p-k, s.Exponent())))
}

func extremeQuotient(s *draw.Source) draw.Args {
	y := s.Binades(s.MinExp/2, s.MaxExp/2)
	x := s.Type.Round(s.Type.Float64(s.Threshold()) * s.Type.Float64(y))
	return draw.Two(s.Signed(s.Nudge(x, 3)), s.Signed(y))
}

// product is x*y, rounded.
func product(s *draw.Source, x, y uint64) uint64 {
	return s.Type.Round(s.Type.Float64(x) * s.Type.Float64(y))
}

// cancellingFMA leaves little but the bits that a rounded product loses.
func cancellingFMA(s *draw.Source) draw.Args {
	x, y := s.Moderate(), s.Moderate()
	return draw.Three(x, y, s.Signed(s.Nudge(product(s, x, y), 4)))
}

func overlappingFMA(s *draw.Source) draw.Args {
	ex, ey, p := s.Shift(), s.Shift(), s.Precision
	return draw.Three(s.Signed(s.Binades(ex, ex)), s.Signed(s.Binades(ey, ey)), s.Signed(s.Binades(ex+ey-p-2, ex+ey+p+2)))
}

// nearHalfStepFMA adds (1+u)(1-u) = 1 - u*u half steps to z, for a tiny u.
func nearHalfStepFMA(s *draw.Source) draw.Args {
	p := s.Precision
	k, ez, ex := s.UpTo(p/4), s.Shift()+s.Reach(), s.Shift()
	x, y := s.Whole(1<<(p-1)+k, ex-p+1), s.Whole(1<<(p-1)-k, ez-p-ex-p+1)
	return draw.Three(s.Signed(x), s.Signed(y), s.Signed(s.Binades(ez, ez)))
}

// brokenTieFMA has a product that is a tie, and a z far too small for anything but to break it.
func brokenTieFMA(s *draw.Source) draw.Args {
	a, b := tiedFactors(s)
	ex, ey := s.Between(s.Reach(), 2*s.Reach()), s.Between(s.Reach(), 2*s.Reach())
	z := s.Binades(draw.LeastExp(s.Type), ex+ey-2*s.Precision)
	return draw.Three(s.Signed(s.Scaled(a, ex)), s.Signed(s.Scaled(b, ey)), s.Signed(z))
}

// extremeFMA has a product that overflows or underflows, though the sum may not.
func extremeFMA(s *draw.Source) draw.Args {
	p := extremeProduct(s)
	return draw.Three(p.X, p.Y, s.Signed(s.Nudge(s.Threshold(), s.Precision/2)))
}

func nearWhole(s *draw.Source) draw.Args {
	return draw.One(s.Signed(s.Nudge(s.Whole(s.UpTo(s.Precision), 0), 2)))
}

// nearMultiple has a quotient that is whole or as near to whole as can be. With
// 64 bits, a double cannot tell these apart.
func nearMultiple(s *draw.Source) draw.Args {
	room := s.Type.Bits() - 1
	n := s.Between(1, room-1)
	divisor, quotient := s.Wide(n), s.Wide(s.Between((room-n+1)/2, room-n))
	return draw.Two(s.SignedInteger(divisor*quotient+uint64(s.Between(0, 2))-1), s.SignedInteger(divisor))
}

package inputs

import "math/bits"

// This file has the families of the basic operations. In its comments p is the
// precision. A "hard" input has a result very close to the midpoint of two
// floats, which is an odd number of p+1 bits: rounding first to a wider format
// lands on the midpoint, and the second rounding goes the wrong way half the time.

var sums = []family{overlappingSum, cancellingSum, tiedSum, extremeSum}

func overlappingSum(s *source) draw {
	e, p := s.shift(), s.precision
	return two(s.signed(s.binades(e, e)), s.signed(s.binades(e-p-2, e+p/4)))
}

func cancellingSum(s *source) draw {
	x := s.signed(s.binades(s.minExp, s.maxExp))
	return two(x, s.signed(s.nudge(x, s.precision/2)))
}

// tiedSum adds an odd number of half steps, or a neighbour of that.
func tiedSum(s *source) draw {
	e, p := s.shift()+s.reach(), s.precision
	return two(s.signed(s.binades(e, e)), s.signed(s.nudge(s.whole(s.upTo(p/2)|1, e-p), 1)))
}

func extremeSum(s *source) draw {
	t := s.t
	if s.coin() {
		return two(s.signed(s.binades(t.MinExp()-2, t.MinExp()+1)), s.signed(s.binades(t.MinExp()-2, t.MinExp()+1)))
	}
	return two(s.signed(t.Inf()-s.upTo(t.Precision()-1)), s.signed(s.binades(t.MaxExp()-t.Precision()-1, t.MaxExp())))
}

func shortPair(s *source) draw { return two(s.short(), s.short()) }

// tiedFactors are two odd numbers whose product has p+1 bits.
func tiedFactors(s *source) (a, b uint64) {
	p := s.precision
	for bits.Len64(a*b) != p+1 {
		n := s.between(2, p-1)
		a, b = s.wide(n)|1, s.wide(p+1-n)|1
	}
	return a, b
}

func tiedProduct(s *source) draw {
	a, b := tiedFactors(s)
	return two(s.signed(s.scaled(a, s.shift())), s.signed(s.scaled(b, s.shift())))
}

// residue draws a small odd number of either sign, modulo 2^64.
func (s *source) residue() uint64 {
	r := s.upTo(s.precision/4) | 1
	if s.coin() {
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
func hardProduct(s *source) draw {
	p := s.precision
	a := s.wide(p) | 1
	b := (1<<(p-1) + s.residue()) * inverse(a) & (1<<p - 1)
	return two(s.signed(s.scaled(a, s.shift())), s.signed(s.scaled(b, s.shift())))
}

func extremeProduct(s *source) draw {
	x := s.binades(s.minExp/2, s.maxExp/2)
	y := s.t.Round(s.t.Float64(s.threshold()) / s.t.Float64(x))
	return two(s.signed(x), s.signed(s.nudge(y, 3)))
}

func exactQuotient(s *source) draw {
	p := s.precision
	n := s.between(1, p-1)
	divisor, quotient := s.wide(n), s.wide(p-n)
	return two(s.signed(s.scaled(divisor*quotient, s.shift())), s.signed(s.scaled(divisor, s.shift())))
}

// tiedQuotient is an odd number of halves of the smallest subnormal: no other quotient is a tie.
func tiedQuotient(s *source) draw {
	p, shift := s.precision, s.between(1, s.reach())
	divisor, halves := s.upTo(p/2), s.upTo(p/2)|1
	return two(s.signed(s.whole(divisor*halves, leastExp(s.t)-1+shift)), s.signed(s.whole(divisor, shift)))
}

// hardQuotient solves b*m = a*2^(p+1) + r for a midpoint m, so that a/b is
// within about r/2^p steps of m.
func hardQuotient(s *source) draw {
	p := s.precision
	b := s.wide(p) | 1
	m := midpoint(s.residue()*inverse(b), p)
	return two(s.signed(s.scaled(nearestMultiple(b, m, p+1), s.shift())), s.signed(s.scaled(b, s.shift())))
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
func hardReciprocal(s *source) draw {
	p := s.precision
	k := s.upTo(p/3) | 1
	return two(s.signed(s.scaled(1, s.shift())), s.signed(s.scaled(1<<p-k, s.exponent())))
}

func extremeQuotient(s *source) draw {
	y := s.binades(s.minExp/2, s.maxExp/2)
	x := s.t.Round(s.t.Float64(s.threshold()) * s.t.Float64(y))
	return two(s.signed(s.nudge(x, 3)), s.signed(y))
}

func anyPositive(s *source) draw { return one(s.positive()) }

func oneToFour(s *source) draw { return one(s.binades(0, 1)) }

// evenShift draws an even shift that leaves a number of about n bits normal.
func (s *source) evenShift(n int) int { return (s.between(s.minExp+3, s.maxExp) - n) &^ 1 }

func square(s *source) draw {
	root := s.upTo(s.precision / 2)
	return one(s.nudge(s.whole(root*root, s.evenShift(bits.Len64(root*root))), 1))
}

func cube(s *source) draw {
	root := s.upTo(s.precision / 3)
	return one(s.signed(s.nudge(s.whole(root*root*root, s.exponent()/3*3), 1)))
}

// hardSquareRoot solves m*m = x*2^(p+2) + r for a midpoint m. Only an r that is
// 1 modulo 8 is a square modulo a power of two.
func hardSquareRoot(s *source) draw {
	p := s.precision
	r := s.residue()&^7 | 1
	y := uint64(1) // becomes 1/sqrt(r) modulo 2^63, by Newton's method
	for range 6 {
		y *= (3 - r*y*y) >> 1
	}
	m := midpoint(r*y, p)
	return one(s.whole(nearestMultiple(m, m, p+2), s.evenShift(p)+p%2))
}

// hardReciprocalRoot is 1 - 2k/2^p for a small odd k, times a power of four. Its
// reciprocal root 1 + k/2^p + 1.5(k/2^p)^2 + ... is just above a midpoint.
func hardReciprocalRoot(s *source) draw {
	p := s.precision
	k := s.upTo(p/3) | 1
	return one(s.whole(1<<p-2*k, s.evenShift(p)+p%2))
}

// product is x*y, rounded.
func (s *source) product(x, y uint64) uint64 { return s.t.Round(s.t.Float64(x) * s.t.Float64(y)) }

// cancellingFMA leaves little but the bits that a rounded product loses.
func cancellingFMA(s *source) draw {
	x, y := s.moderate(), s.moderate()
	return draw{x, y, s.signed(s.nudge(s.product(x, y), 4))}
}

func overlappingFMA(s *source) draw {
	ex, ey, p := s.shift(), s.shift(), s.precision
	return draw{s.signed(s.binades(ex, ex)), s.signed(s.binades(ey, ey)), s.signed(s.binades(ex+ey-p-2, ex+ey+p+2))}
}

// nearHalfStepFMA adds (1+u)(1-u) = 1 - u*u half steps to z, for a tiny u.
func nearHalfStepFMA(s *source) draw {
	p := s.precision
	k, ez, ex := s.upTo(p/4), s.shift()+s.reach(), s.shift()
	x, y := s.whole(1<<(p-1)+k, ex-p+1), s.whole(1<<(p-1)-k, ez-p-ex-p+1)
	return draw{s.signed(x), s.signed(y), s.signed(s.binades(ez, ez))}
}

// brokenTieFMA has a product that is a tie, and a z far too small for anything but to break it.
func brokenTieFMA(s *source) draw {
	a, b := tiedFactors(s)
	ex, ey := s.between(s.reach(), 2*s.reach()), s.between(s.reach(), 2*s.reach())
	z := s.binades(leastExp(s.t), ex+ey-2*s.precision)
	return draw{s.signed(s.scaled(a, ex)), s.signed(s.scaled(b, ey)), s.signed(z)}
}

// extremeFMA has a product that overflows or underflows, though the sum may not.
func extremeFMA(s *source) draw {
	p := extremeProduct(s)
	return draw{p.x, p.y, s.signed(s.nudge(s.threshold(), s.precision/2))}
}

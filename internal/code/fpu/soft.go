package fpu

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// The operations in this file handle every mode and every special value.

// softFMA is (a*b + c) × 2^scale, rounded once.
func softFMA(t number.Type, m Mode, a, b, c uint64, scale int) uint64 {
	sign := (a ^ b) & t.Sign()
	infinite, zero := t.IsInf(a) || t.IsInf(b), t.IsZero(a) || t.IsZero(b)
	switch {
	case t.IsNaN(a) || t.IsNaN(b) || t.IsNaN(c) || infinite && (zero || c == (sign^t.Sign())|t.Inf()):
		return nan(t, a, b, c)
	case infinite:
		return sign | t.Inf()
	case t.IsInf(c) || zero && c == sign:
		return c
	case zero && !t.IsZero(c):
		return Ldexp(t, m, c, scale)
	}
	var sum wide
	if !zero {
		sum = product(unpack(t, a), unpack(t, b))
	}
	if !t.IsZero(c) {
		z := unpack(t, c)
		sum = sum.add(wide{z.negative, z.sig >> 2, z.sig << 62, z.exp - 62})
	}
	if sum.hi|sum.lo == 0 {
		return signBit(t, m.direction() == Down)
	}
	sum.exp += scale
	return sum.narrow().round(t, m)
}

func softDiv(t number.Type, m Mode, a, b uint64) uint64 {
	sign := (a ^ b) & t.Sign()
	switch {
	case t.IsNaN(a) || t.IsNaN(b) || t.IsInf(a) && t.IsInf(b) || t.IsZero(a) && t.IsZero(b):
		return nan(t, a, b)
	case t.IsInf(a) || t.IsZero(b):
		return sign | t.Inf()
	case t.IsZero(a) || t.IsInf(b):
		return sign
	}
	x, y := unpack(t, a), unpack(t, b)
	quotient, remainder := bits.Div64(x.sig>>1, 0, y.sig)
	return finite{sign != 0, quotient | sticky(remainder), x.exp - y.exp - 63}.round(t, m)
}

func softSqrt(t number.Type, m Mode, a uint64) uint64 {
	switch {
	case t.IsZero(a) || a == t.Inf():
		return a
	case t.IsNaN(a) || isNegative(t, a):
		return nan(t, a)
	}
	// Scaled into [1, 4), the residual is exact, and its sign tells on which side
	// of binary64's root the true one lies.
	x := unpack(t, a)
	binade := x.exp + 63
	scaled := float64(x.sig>>11<<(binade&1)) * 0x1p-52
	root := math.Sqrt(scaled)
	sig := uint64(root * 0x1p62)
	if residual := math.FMA(-root, root, scaled); residual > 0 {
		sig++
	} else if residual < 0 {
		sig--
	}
	return finite{false, sig, binade>>1 - 62}.round(t, m)
}

// wide is ±(hi, lo) × 2^exp. The terms of a sum have their top bit at 124 or 125
// and at least 20 zeros at the bottom, so aligning them loses bits only where
// they cannot cancel.
type wide struct {
	negative bool
	hi, lo   uint64
	exp      int
}

func product(x, y finite) wide {
	hi, lo := bits.Mul64(x.sig>>1, y.sig>>1)
	return wide{x.negative != y.negative, hi, lo, x.exp + y.exp + 2}
}

func (w wide) shiftRight(n int) wide {
	switch {
	case n >= 128:
		w.hi, w.lo = 0, sticky(w.hi|w.lo)
	case n >= 64:
		w.hi, w.lo = 0, w.hi>>(n-64)|sticky(w.lo|w.hi<<(128-n))
	default:
		w.hi, w.lo = w.hi>>n, w.hi<<(64-n)|w.lo>>n|sticky(w.lo<<(64-n))
	}
	w.exp += n
	return w
}

func (w wide) add(v wide) wide {
	if w.exp < v.exp {
		w, v = v, w
	}
	v = v.shiftRight(w.exp - v.exp)
	var carry uint64
	if w.negative == v.negative {
		w.lo, carry = bits.Add64(w.lo, v.lo, 0)
		w.hi += v.hi + carry
		return w
	}
	if w.hi < v.hi || w.hi == v.hi && w.lo < v.lo {
		w, v = v, w
	}
	w.lo, carry = bits.Sub64(w.lo, v.lo, 0)
	w.hi -= v.hi + carry
	return w
}

func (w wide) narrow() finite {
	w = w.shiftRight(bits.Len64(w.hi))
	return finite{w.negative, w.lo, w.exp}
}

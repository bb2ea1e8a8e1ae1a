// Package fpu is the arithmetic core of the emulators: IEEE 754 operations on
// binary16, binary32 and binary64 bit patterns, in all four rounding modes.
//
// Results do not depend on the host. A NaN result is the first NaN operand made
// quiet, or else the type's positive default NaN; an instruction set with another
// rule replaces it. Subnormals are kept: to flush an operand or a rounded result,
// apply number.Type.Flush.
//
// The package shares no code with the exact reference that judges its results.
package fpu

import (
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Mode is a rounding direction, to which FlushTiny may be added.
type Mode uint8

// The rounding directions.
const (
	Nearest Mode = iota // ties to even
	Zero
	Down
	Up
)

// FlushTiny gives a signed zero for a result that is below the smallest normal
// number when it is rounded to full precision. Flushing the IEEE result differs
// in one place: it keeps what rounds up to that number on the subnormal grid.
const FlushTiny Mode = 4

func (m Mode) direction() Mode { return m &^ FlushTiny }

// awayFromZero reports whether m is directed, and increases this sign's magnitudes.
func (m Mode) awayFromZero(negative bool) bool {
	return m.direction() == Up && !negative || m.direction() == Down && negative
}

// finite is the non-zero number ±sig × 2^exp. Bit 0 of sig may be sticky: set to
// stand for non-zero bits below it.
type finite struct {
	negative bool
	sig      uint64
	exp      int
}

// unpack takes a finite, non-zero pattern apart, with bit 63 of sig set.
func unpack(t number.Type, a uint64) finite {
	fraction := t.Precision() - 1
	sig, field := a&(t.MinNormal()-1), int(t.Abs(a)>>fraction)
	if field != 0 {
		sig |= t.MinNormal()
	}
	shift := bits.LeadingZeros64(sig)
	return finite{isNegative(t, a), sig << shift, max(field, 1) - t.MaxExp() - fraction - shift}
}

// round returns the pattern of f in t.
func (f finite) round(t number.Type, m Mode) uint64 {
	shift := bits.LeadingZeros64(f.sig)
	sig, binade := f.sig<<shift, f.exp-shift+63
	sign, drop := signBit(t, f.negative), 64-t.Precision()
	if binade < t.MinExp() {
		if m&FlushTiny != 0 {
			if binade == t.MinExp()-1 && shiftRound(sig, drop, m, f.negative)>>t.Precision() != 0 {
				return sign | t.MinNormal()
			}
			return sign
		}
		return sign | shiftRound(sig, drop+t.MinExp()-binade, m, f.negative)
	}
	if binade <= t.MaxExp() {
		// The hidden bit, and a carry out of it, add to the exponent field.
		return sign | (uint64(binade-t.MinExp())<<(t.Precision()-1) + shiftRound(sig, drop, m, f.negative))
	}
	if m.direction() == Nearest || m.awayFromZero(f.negative) {
		return sign | t.Inf()
	}
	return sign | (t.Inf() - 1)
}

// shiftRound is the magnitude sig / 2^n, for n > 0, rounded to a whole number.
func shiftRound(sig uint64, n int, m Mode, negative bool) uint64 {
	const half = 1 << 63
	whole, rest := uint64(0), uint64(1)
	if n <= 64 {
		whole, rest = sig>>n, sig<<(64-n)
	}
	if m.direction() == Nearest && (rest > half || rest == half && whole&1 != 0) || rest != 0 && m.awayFromZero(negative) {
		whole++
	}
	return whole
}

func isNegative(t number.Type, a uint64) bool { return a&t.Sign() != 0 }

func signBit(t number.Type, negative bool) uint64 {
	if negative {
		return t.Sign()
	}
	return 0
}

func sticky(lost uint64) uint64 { return min(lost, 1) }

// nan is the result of an operation that has a NaN operand or is invalid.
func nan(t number.Type, operands ...uint64) uint64 {
	for _, a := range operands {
		if t.IsNaN(a) {
			return a | t.NaN()
		}
	}
	return t.NaN()
}

// One is the pattern of 1.
func One(t number.Type) uint64 { return uint64(t.MaxExp()) << (t.Precision() - 1) }

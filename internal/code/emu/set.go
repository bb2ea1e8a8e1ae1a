package emu

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Set is the results that a Model allows an approximate instruction: every float
// from Low to High in numeric order. Near, the nearest to the true value, is
// always among them.
//
// A bound counts from the true value, so an exact result still has neighbours.
// But a true value that is zero, infinite or NaN is a special value in every
// guide, and gives a Set of that value alone, except under an Absolute bound.
type Set struct {
	Type            number.Type
	Low, Near, High uint64
	// Unbounded says that the guide states no bound here, so Low and High are
	// only samples.
	Unbounded bool
	// Sparse says that Low, Near and High are the only members, and that they are in order of magnitude.
	Sparse bool
}

// Only is the Set of one result.
func Only(t number.Type, bits uint64) Set { return Set{Type: t, Low: bits, Near: bits, High: bits} }

// Anything is a Set with no bound, sampled from low to high.
func Anything(t number.Type, v Value, low, high float64) Set {
	return Set{Type: t, Low: t.Round(low), Near: t.Round(v.Near), High: t.Round(high), Unbounded: true}
}

// ULPs is the results within n ULP of v. An ULP is the spacing of the binade that
// holds v; from a power of two towards zero, it is that of the binade below.
// In binary64, n must be whole.
func ULPs(t number.Type, v Value, n float64) Set {
	if v.special() {
		return Only(t, t.Round(v.Near))
	}
	if t == number.F64 {
		inward, outward := int64(n), int64(n)
		if v.Rest != 0 && (v.Rest > 0) == (v.Near > 0) {
			inward--
		} else if v.Rest != 0 {
			outward--
		}
		return stepsAround(t, t.Round(v.Near), inward, outward)
	}
	bits := math.Float64bits(math.Abs(v.Near))
	// Going by the binary64 number just below v picks the lower binade at a power of two.
	return between(t, v, n*spacing(t, bits-1), n*spacing(t, bits))
}

// spacing is that of t's floats around a positive binary64 pattern.
func spacing(t number.Type, bits uint64) float64 {
	field := max(int(bits>>52), t.MinExp()+1023)
	return math.Float64frombits(uint64(field-t.Precision()+1) << 52)
}

// Steps is the results within n floats of the correctly rounded one.
func Steps(t number.Type, v Value, n int64) Set {
	if v.special() {
		return Only(t, t.Round(v.Near))
	}
	return stepsAround(t, t.Round(v.Near), n, n)
}

// Relative is the results within bound × |v| of v, in binary16 or binary32.
func Relative(t number.Type, v Value, bound float64) Set {
	if v.special() {
		return Only(t, t.Round(v.Near))
	}
	margin := math.Abs(v.Near) * bound
	return between(t, v, margin, margin)
}

// Absolute is the results within bound of the finite v, in binary16 or binary32.
func Absolute(t number.Type, v Value, bound float64) Set {
	s := Only(t, t.Round(v.Near))
	if low := narrow(t, fpu.Up, v.Near-bound); t.Rank(low) < t.Rank(s.Low) {
		s.Low = low
	}
	if high := narrow(t, fpu.Down, v.Near+bound); t.Rank(high) > t.Rank(s.High) {
		s.High = high
	}
	return s
}

func narrow(t number.Type, m fpu.Mode, f float64) uint64 {
	return fpu.Convert(t, number.F64, m, math.Float64bits(f))
}

// between is the results of v's sign whose magnitude is at most inward below
// that of v, or outward above it. Infinity stands where the next binade would start.
func between(t number.Type, v Value, inward, outward float64) Set {
	near, size := t.Round(v.Near), math.Abs(v.Near)
	lower, upper := max(size-inward, 0), size+outward
	least, most := t.Round(lower), t.Round(upper)
	if t.Float64(least) < lower {
		least++
	}
	if t.Float64(most) > upper && int(math.Float64bits(upper)>>52)-1023 <= t.MaxExp() {
		most--
	}
	return signed(t, near, min(least, t.Abs(near)), max(most, t.Abs(near)))
}

func stepsAround(t number.Type, near uint64, inward, outward int64) Set {
	size := t.Abs(near)
	return signed(t, near, size-min(size, uint64(inward)), min(size+uint64(outward), t.Inf()))
}

// signed is the Set with near's sign and magnitudes from least to most.
func signed(t number.Type, near, least, most uint64) Set {
	if sign := near & t.Sign(); sign != 0 {
		return Set{Type: t, Low: sign | most, Near: near, High: sign | least}
	}
	return Set{Type: t, Low: least, Near: near, High: most}
}

package vector

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Chunk is the most elements that are screened at once. Their estimates stay in
// the first-level cache.
const Chunk = 1024

// Flags has a bit for each element of a chunk.
type Flags [Chunk / 64]uint64

// window is what a screen needs to know.
type window struct {
	radius    float64
	allowance float64 // the limit in ULP, times the ULP of 1
	least     float64 // the smallest normal number
	top       float64 // the power of two that infinity stands in for
}

// Screen32 clears the flag of each result that is surely the correctly rounded
// one, with an error of at most limit ULP, and sets the others. The exact values
// are within radius of the finite values. The limit is at most one half, and the
// radius is at least 2^-48 of each value, which covers the roundings here and
// leaves no tie unflagged.
func (p Path) Screen32(flags *Flags, results []uint32, values []float64, radius, limit float64) {
	w := window{radius: radius, allowance: limit * 0x1p-23, least: 0x1p-126, top: 0x1p128}
	values, *flags = values[:len(results)], Flags{}
	head := p.head(len(results), 8)
	if head > 0 {
		screen32AVX2(&flags[0], &results[0], &values[0], head, w.radius, w.allowance, w.least, w.top)
	}
	for i := head; i < len(results); i++ {
		if !w.passes(float64(math.Float32frombits(results[i])), values[i]) {
			flags[i/64] |= 1 << (i % 64)
		}
	}
}

// Screen16 is Screen32 for binary16, where ties are common. It allows a radius
// of zero, and then passes ties that went to the even side.
func (p Path) Screen16(flags *Flags, results []uint16, values []float64, radius, limit float64) {
	w := window{radius: radius, allowance: limit * 0x1p-10, least: 0x1p-14, top: 0x1p16}
	values, *flags = values[:len(results)], Flags{}
	head := p.head(len(results), 8)
	if head > 0 {
		const rounder = 0x1p42 // times a power of two, and added, rounds to that binade's spacing
		screen16AVX2(&flags[0], &results[0], &values[0], head, w.radius, w.allowance, w.least, w.top, rounder)
	}
	for i := head; i < len(results); i++ {
		got := uint64(results[i])
		if got != number.F16.Round(values[i]) || !w.passes(number.F16.Float64(got), values[i]) {
			flags[i/64] |= 1 << (i % 64)
		}
	}
}

// passes works on patterns where it can: those of positive floats are in
// numeric order, and comparing them needs no care for NaN.
func (w *window) passes(got, value float64) bool {
	const sign, exponent = 1 << 63, 0x7ff << 52
	bits, float := math.Float64bits, math.Float64frombits
	g := bits(got) ^ bits(value)&sign
	if g > exponent { // the wrong sign, or NaN
		return false
	}
	magnitude := float(min(bits(value)&^sign, bits(w.top)))
	// Near a power of two the spacing is in doubt, and the smaller one is safe.
	low := magnitude - w.radius
	binade := float(max(bits(low)&exponent, bits(w.least)))
	return low >= 0 && math.Abs(float(min(g, bits(w.top)))-magnitude) <= binade*w.allowance-w.radius
}

// Track is where a chunk's results should be, as bit patterns with a fraction. At
// j elements past the middle one it is Base + j*Stride, modulo 2^32, plus
// Rest[0] + Rest[1]*j + Rest[2]*j*j.
type Track struct {
	Base, Stride uint32
	Rest         [3]float32
}

// Stray is the greatest distance of a result from its track, computed in float32.
func (p Path) Stray(results []uint32, track *Track) float32 {
	j := -int32(len(results) / 2)
	whole := track.Base + uint32(j)*track.Stride
	var stray float32
	head := p.head(len(results), 16)
	if head > 0 {
		stray = strayAVX2(&results[0], head, j, whole, track.Stride, &track.Rest)
		j, whole = j+int32(head), whole+uint32(head)*track.Stride
	}
	a, b, c := track.Rest[0], track.Rest[1], track.Rest[2]
	greatest, t := math.Float32bits(stray), float32(j)
	for _, result := range results[head:] {
		distance := float32(int32(result-whole)) - ((c*t+b)*t + a)
		greatest = max(greatest, math.Float32bits(distance)&^(1<<31))
		t, whole = t+1, whole+track.Stride
	}
	return math.Float32frombits(greatest)
}

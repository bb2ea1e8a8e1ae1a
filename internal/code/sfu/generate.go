package sfu

import (
	"math"
	"sync"
)

// recipe is how one table follows from its function, by the method of Piñeiro,
// Oberman, Muller and Bruguera (2005). The widths and the corrections are facts
// about the hardware: docs/gpu-model.md credits those who found them.
type recipe struct {
	// pieces are functions on [0, 1), each split into the same number of segments.
	pieces   []func(float64) float64
	segments int
	// t, p and q are the fraction bits of c0, c1 and c2.
	t, p, q int
	// corrections are added to c0, by row.
	corrections map[int]int64
}

func pieces(f ...func(float64) float64) []func(float64) float64 { return f }

// Computed is the unit with the five tables that follow from the method. It has none for SQRT or TANH.
var Computed = sync.OnceValue(func() *Unit {
	return &Unit{
		RCP: recipe{pieces(func(x float64) float64 { return 1 / (1 + x) }), 128, 26, 16, 10, nil}.table(),
		RSQ: recipe{
			pieces(func(x float64) float64 { return 1 / math.Sqrt(1+x) }, func(x float64) float64 { return 1 / math.Sqrt(2+2*x) }),
			64, 26, 17, 11, map[int]int64{29: 1, 70: 1, 76: 1},
		}.table(),
		EX2: recipe{pieces(math.Exp2), 64, 25, 15, 11, nil}.table(),
		LG2: recipe{pieces(func(x float64) float64 { return math.Log1p(x) / math.Ln2 }), 64, 26, 15, 10, nil}.table(),
		SIN: recipe{
			pieces(func(x float64) float64 { return math.Sin(x * math.Pi / 2) }),
			64, 25, 14, 10, map[int]int64{0: 1, 2: -1, 18: -1, 46: -1},
		}.table(),
	}
})

// grid is the number of steps at which a segment is sampled. An extreme that is
// found on it is off by far less than any coefficient's distance from a tie.
const grid = 1024

func (r recipe) table() Table {
	var table Table
	h := 1 / float64(r.segments)
	for _, f := range r.pieces {
		for segment := range r.segments {
			var values [grid + 1]float64
			for i := range values {
				values[i] = f((float64(segment) + float64(i)/grid) * h)
			}
			row := r.row(values[:], h)
			row[0] += r.corrections[len(table)]
			table = append(table, row)
		}
	}
	return table
}

// row rounds one coefficient at a time, and lets the next make up for that rounding.
func (r recipe) row(values []float64, h float64) Row {
	fixed := func(x float64, bits int) (int64, float64) {
		c := math.Round(math.Ldexp(x, bits))
		return int64(c), math.Ldexp(c, -bits)
	}
	step := h / grid
	a1, a2 := minimax(values)
	a1, a2 = a1/step, a2/(step*step)
	c1, slope := fixed(a1, r.p)
	c2, curve := fixed(a2+(a1-slope)/h, r.q)
	low, high := math.Inf(1), math.Inf(-1)
	for i, value := range values {
		d := float64(i) * step
		rest := value - slope*d - curve*d*d
		low, high = min(low, rest), max(high, rest)
	}
	c0, _ := fixed((low+high)/2, r.t)
	return Row{c0, c1, c2}
}

// minimax gives a1 and a2 of the quadratic a0 + a1 i + a2 i² that is nearest to
// values[i], by Remez's exchange. The third derivative of each function keeps its
// sign, so the error peaks at both ends and once in each half.
func minimax(values []float64) (a1, a2 float64) {
	at := [4]int{0, grid / 4, 3 * grid / 4, grid}
	// differences are Newton's divided differences through the four points.
	differences := func(y [4]float64) [4]float64 {
		for order := 1; order < 4; order++ {
			for j := 3; j >= order; j-- {
				y[j] = (y[j] - y[j-1]) / float64(at[j]-at[j-order])
			}
		}
		return y
	}
	for range 3 {
		f := differences([4]float64{values[0], values[at[1]], values[at[2]], values[grid]})
		signs := differences([4]float64{1, -1, 1, -1})
		level := f[3] / signs[3] // the error that leaves no cubic term
		a2 = f[2] - level*signs[2]
		a1 = f[1] - level*signs[1] - a2*float64(at[1])
		rest := func(i int) float64 { return (values[i] - (a1+a2*float64(i))*float64(i)) * level }
		for i := 1; i < grid; i++ {
			if i < grid/2 && rest(i) < rest(at[1]) {
				at[1] = i
			} else if i > grid/2 && rest(i) > rest(at[2]) {
				at[2] = i
			}
		}
	}
	return a1, a2
}

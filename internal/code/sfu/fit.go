package sfu

import (
	"math"
	"slices"
)

// span is the sums, at one k, that would give the result that a GPU gave.
type span struct {
	k         uint32
	low, high int64
}

// fit finds a row whose sums lie in every span. Hardly any of a segment's 2^17
// spans decide that, so it solves for a few, adds those that the solution misses
// by most, and repeats.
func (d *datapath) fit(spans []span) (Row, bool) {
	deciding := []span{spans[0], spans[len(spans)/2], spans[len(spans)-1]}
	for range 200 {
		row, ok := d.solve(deciding)
		if !ok {
			break
		}
		missed := d.missed(row, spans)
		if missed == nil {
			return row, true
		}
		deciding = append(deciding, missed...)
	}
	return Row{}, false
}

// missed gives the span that a row falls farthest below, and the one that it passes by most.
func (d *datapath) missed(row Row, spans []span) []span {
	var worst [2]span
	var by [2]int64
	for _, s := range spans {
		sum := d.sum(&row, s.k)
		if s.low-sum > by[0] {
			worst[0], by[0] = s, s.low-sum
		} else if sum-s.high > by[1] {
			worst[1], by[1] = s, sum-s.high
		}
	}
	var missed []span
	for side, s := range worst {
		if by[side] > 0 {
			missed = append(missed, s)
		}
	}
	return missed
}

// solve finds the real c1 and c2 that leave c0 the most room, and then tries the whole numbers near them.
func (d *datapath) solve(spans []span) (Row, bool) {
	squared := make([]float64, len(spans))
	for i, s := range spans {
		squared[i] = float64(d.sum(&Row{0, 0, 1}, s.k) - d.bias)
	}
	// shortfall is convex, and negative where some c0 serves.
	shortfall := func(c1, c2 float64) float64 {
		low, high := -math.MaxFloat64, math.MaxFloat64
		for i, s := range spans {
			rest := c1*float64(s.k) + c2*squared[i]
			if bound := float64(s.low) - rest; bound > low {
				low = bound
			}
			if bound := float64(s.high) - rest; bound < high {
				high = bound
			}
		}
		return low - high
	}
	bestC1 := func(c2 float64) float64 { return lowest(func(c1 float64) float64 { return shortfall(c1, c2) }) }
	centre := int64(math.Round(lowest(func(c2 float64) float64 { return shortfall(bestC1(c2), c2) })))
	for try := range int64(81) {
		c2 := centre + (try+1)/2*(try%2*2-1) // outward, on both sides in turn
		below := int64(math.Floor(bestC1(float64(c2))))
		for _, c1 := range []int64{below, below + 1} {
			if row, ok := d.withC0(Row{0, c1, c2}, spans); ok {
				return row, true
			}
		}
	}
	return Row{}, false
}

// withC0 completes a row with the middle one of the c0 that serve.
func (d *datapath) withC0(row Row, spans []span) (Row, bool) {
	lows, highs := make([]int64, len(spans)), make([]int64, len(spans))
	for i, s := range spans {
		rest := d.sum(&row, s.k)
		lows[i], highs[i] = -((rest - s.low) >> d.c0), (s.high-rest)>>d.c0
	}
	low, high := slices.Max(lows), slices.Min(highs)
	row[0] = low + (high-low)/2
	return row, low <= high
}

// lowest finds the minimum of a convex function of a coefficient, by golden section.
func lowest(f func(float64) float64) float64 {
	left, right := -0x1p44, 0x1p44
	for range 80 {
		part := (right - left) / math.Phi
		if f(right-part) < f(left+part) {
			right = left + part
		} else {
			left = right - part
		}
	}
	return (left + right) / 2
}

// uncut is the inverse of cut: the least and the greatest v that give a result which is not negative.
func uncut(result uint32, scale int) (low, high int64) {
	least := func(b uint32) int64 {
		return int64(math.Ceil(min(math.Ldexp(float64(math.Float32frombits(b)), -scale), 0x1p61)))
	}
	if result == 0 {
		return -1 << 40, 0
	}
	return least(result), least(result+1) - 1
}

package judge

import (
	"math"
	"slices"
	"strconv"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// errorMap is one worker's share of a verdict.ErrorMap.
type errorMap struct {
	numbering
	ends  []int   // of the bands, as exponents
	bands []uint8 // by binade: 1 for the first band, and 0 for noBinade
	// tiles has a row for each band of y, or one row. The first of a row, and the
	// first of several rows, take the operands that the map has no place for.
	tiles []tile
	pairs bool
}

type tile struct {
	ulp float64 // negative until an input has a finite error
	// limit is an error up to which the tile reads the same. A sweep need not measure smaller ones.
	limit     float64
	nonFinite bool
}

func newErrorMap(sig kernel.Signature) *errorMap {
	m := &errorMap{numbering: newNumbering(sig.Type), pairs: sig.Arity > 1}
	m.ends = bandEnds(sig.Type, m.pairs)
	m.bands = []uint8{noBinade: 0}
	for i := 1; i < len(m.ends); i++ {
		m.bands = append(m.bands, slices.Repeat([]uint8{uint8(i)}, m.ends[i]-m.ends[i-1])...)
	}
	count := len(m.ends)
	if m.pairs {
		count *= count
	}
	m.tiles = slices.Repeat([]tile{{ulp: -1, limit: -1}}, count)
	return m
}

// bandEnds break at the regions' borders. Bands are narrow where builds differ
// most: at the ends of the normal numbers, and around 1.
func bandEnds(t number.Type, pairs bool) []int {
	var ends []int
	if !t.IsFloat() {
		step := 1
		if pairs {
			step = t.Bits() / 16
		}
		for e := 0; e <= t.Bits(); e += step {
			ends = append(ends, e)
		}
		return ends
	}
	least, normal, top := binadeExponent(t, 1), t.MinExp(), t.MaxExp()+1
	high := top / 2
	ends = []int{least, (least + normal) / 2, normal, normal + 2, 1 - high, 0, high, top - 2, top - 1, top}
	if pairs {
		ends = append(ends, -top/4*3, -high/2, -min(high/4, 8), min(high/4, 8), high/2, top/4*3)
	} else {
		for e := top / 16; e < top; e += top / 16 {
			if ends = append(ends, e); e != high {
				ends = append(ends, -e)
			}
		}
		for _, n := range []int{1, 2, 3, 4, 6} {
			ends = append(ends, least+n, normal-n, normal+n, -n, n, top-n)
		}
		ends = append(ends, 5, 7, 9, 10) // exponentials leave the range here
	}
	slices.Sort(ends)
	return slices.Compact(ends)
}

func (m *errorMap) at(in *inputs.Point) *tile {
	i := int(m.bands[m.binadeOf(in[0])])
	if m.pairs {
		i += len(m.ends) * int(m.bands[m.binadeOf(in[1])])
	}
	return &m.tiles[i]
}

func (t *tile) add(ulp float64) {
	if ulp > t.limit {
		t.raise(level(ulp))
	}
}

func (t *tile) raise(ulp float64) {
	if ulp <= t.ulp {
		return
	}
	t.ulp, t.limit = ulp, endOfLevel(ulp)
	shown := threeDigits(ulp)
	step := math.Pow(10, math.Floor(math.Log10(max(shown, 0.1))-1e-9)-2) // at a power of ten, that of the numbers below
	if further := shown + 0.49*max(step, 0.001); threeDigits(level(further)) == shown {
		t.limit = max(t.limit, further)
	} else if shown == 0.5 {
		t.limit = 0.5
	}
}

// threeDigits rounds an error, to no less than thousandths. One above a half stays above it.
func threeDigits(ulp float64) float64 {
	if ulp > 0.5 {
		shown, _ := strconv.ParseFloat(strconv.FormatFloat(ulp, 'g', 3, 64), 64)
		return max(shown, 0.501)
	}
	return math.Round(ulp*1000) / 1000
}

func (m *errorMap) merge(other *errorMap) {
	for i, t := range other.tiles {
		m.tiles[i].ulp = max(m.tiles[i].ulp, t.ulp)
		m.tiles[i].nonFinite = m.tiles[i].nonFinite || t.nonFinite
	}
}

// result leaves out the bands before the first input and after the last. It is nil if no tile has one.
func (m *errorMap) result() *verdict.ErrorMap {
	width := len(m.ends)
	var xs, ys []int
	for i, t := range m.tiles {
		if x, y := i%width, i/width; x > 0 && (y > 0 || !m.pairs) && (t.ulp >= 0 || t.nonFinite) {
			xs, ys = append(xs, x), append(ys, y)
		}
	}
	if xs == nil {
		return nil
	}
	left, right, bottom, top := slices.Min(xs), slices.Max(xs), ys[0], ys[len(ys)-1]
	result := &verdict.ErrorMap{X: m.ends[left-1 : right+1]}
	if m.pairs {
		result.Y = m.ends[bottom-1 : top+1]
	}
	for y := bottom; y <= top; y++ {
		for _, t := range m.tiles[y*width+left : y*width+right+1] {
			if t.nonFinite {
				result.NonFinite = append(result.NonFinite, len(result.MaxULP))
			}
			result.MaxULP = append(result.MaxULP, threeDigits(t.ulp))
		}
	}
	return result
}

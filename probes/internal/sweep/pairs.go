package sweep

import (
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
	"github.com/flagmatrix/flagmatrix/probes/internal/vector"
)

// halfTables hold every positive finite f16 and its reciprocal, by bit pattern.
type halfTables struct{ values, reciprocals, ones []float64 }

var halves = sync.OnceValue(func() halfTables {
	tables := halfTables{ones: slices.Repeat([]float64{1}, vector.Chunk)}
	for b := range number.F16.Inf() {
		value := number.F16.Float64(b)
		tables.values, tables.reciprocals = append(tables.values, value), append(tables.reciprocals, 1/value)
	}
	return tables
})

// pairOp is an operation that pairs estimates.
type pairOp uint8

const (
	sum pairOp = iota
	difference
	product
	quotient
)

var pairOps = map[formula.Op]pairOp{formula.Add: sum, formula.Sub: difference, formula.Mul: product, formula.Div: quotient}

// pairs estimates x+y, x-y, x*y or x/y in f16. In float64 all but the last are exact.
func (e *Estimator) pairs(root *formula.Node) func(inputs.Run) bool {
	op, ok := pairOps[root.Op]
	if !ok || !isOperand(root.Args[0].WithoutCasts(), 0) || !isOperand(root.Args[1].WithoutCasts(), 1) {
		return nil
	}
	const t = number.F16
	tables := halves()
	return func(run inputs.Run) bool {
		xBits, yBits := run.Start[0], run.Start[1]
		switch {
		case t.IsNaN(xBits) || t.IsNaN(yBits):
			return e.special(run, t.NaN())
		case t.IsZero(xBits) || t.IsZero(yBits) || t.IsInf(xBits) || t.IsInf(yBits):
			return e.unknown(run)
		}
		x, sign := t.Float64(xBits), math.Copysign(1, t.Float64(yBits))
		ys := tables.values[t.Abs(yBits):]
		p := Piece{Run: run, Kind: Estimated, values: e.values[:run.Len]}
		switch op {
		case sum:
			e.path.Combine(p.values, x, tables.ones, sign, ys)
		case difference:
			e.path.Combine(p.values, x, tables.ones, -sign, ys)
		case product:
			e.path.Combine(p.values, 0, tables.ones, x*sign, ys)
		case quotient:
			e.path.Combine(p.values, 0, tables.ones, x*sign, tables.reciprocals[t.Abs(yBits):])
			largest := math.Abs(p.values[0])
			p.Radius = padded(t, 0x1p-51*largest, largest)
		}
		return e.byZone(p)
	}
}

// byZone yields a piece in parts that each have one zone and one sign. Its values must only rise, or only fall.
func (e *Estimator) byZone(rest Piece) bool {
	type place struct {
		negative  bool
		low, high zone
	}
	placeOf := func(i int) place {
		magnitude := math.Abs(rest.values[i])
		return place{rest.values[i] < 0, e.zones.at(magnitude - rest.Radius), e.zones.at(magnitude + rest.Radius)}
	}
	for rest.Len > 0 {
		at, n := placeOf(0), rest.Len
		if placeOf(n-1) != at {
			n = sort.Search(n, func(i int) bool { return placeOf(i) != at })
		}
		var more bool
		p := rest
		p.Run, rest.Run = e.split(rest.Run, n)
		p.values, rest.values = rest.values[:n], rest.values[n:]
		switch first, last := math.Abs(p.values[0]), math.Abs(p.values[n-1]); {
		case at.low != at.high || at.low == inDoubt:
			more = e.unknown(p.Run)
		case at.low == overflowing:
			more = e.special(p.Run, e.t.Round(math.Copysign(math.Inf(1), p.values[0])))
		default:
			p.Region, p.Least, p.Greatest = e.region(&p.Run, at.low), min(first, last)-p.Radius, max(first, last)+p.Radius
			more = e.emit(p)
		}
		if !more {
			return false
		}
	}
	return true
}

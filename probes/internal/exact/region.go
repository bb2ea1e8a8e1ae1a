package exact

import (
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Region is an index of verdict.Regions. An input is in the greatest of the
// regions of its operands and of its exact result.
type Region uint8

// The regions.
const (
	Ordinary Region = iota
	Extreme
	Subnormal
	Special
)

// Regions is how many there are.
const Regions = int(Special) + 1

// Name is the region as reports have it.
func (r Region) Name() verdict.Region { return verdict.Regions[r] }

// Borders are the patterns of the magnitudes at which a type's regions meet.
// Ordinary numbers are from Low up to High. An integer type has only zeros.
type Borders struct{ MinNormal, Low, High, Inf uint64 }

// BordersOf returns a type's borders.
func BordersOf(t number.Type) *Borders {
	if !t.IsFloat() {
		return &Borders{}
	}
	middle := (t.MaxExp() + 1) / 2
	return &Borders{MinNormal: t.MinNormal(), Low: t.Round(number.Pow2(1 - middle)), High: t.Round(number.Pow2(middle)), Inf: t.Inf()}
}

// Number is the region of one value.
func (b *Borders) Number(bits uint64) Region {
	switch m := bits & (b.Inf + b.MinNormal - 1); {
	case m-b.Low < b.High-b.Low || b.Inf == 0:
		return Ordinary
	case m == 0 || m >= b.Inf:
		return Special
	case m < b.MinNormal:
		return Subnormal
	}
	return Extreme
}

// Operands is the least region that an input with these operands can be in.
func (b *Borders) Operands(operands []uint64) (r Region) {
	for _, bits := range operands {
		r = max(r, b.Number(bits))
	}
	return r
}

// Input is the region of an input whose reference is v. If v is not Decided, the operands alone count.
func (b *Borders) Input(operands []uint64, v Value) Region {
	r := b.Operands(operands)
	if v.State != Decided || b.Inf == 0 || r == Special {
		return r
	}
	if v.edge != nil && v.edge.evaluator.stepwise != nil {
		if whole := v.edge.evaluator.unstepped(operands); whole.State == Decided {
			v = whole
		}
	}
	// Rounding may have carried the exact value over a border.
	switch m := v.Bits & (b.Inf + b.MinNormal - 1); m {
	case 0:
		if !v.isZero() {
			return Subnormal
		}
	case b.MinNormal, b.Low, b.High:
		if v.settle().offset < 0 {
			return max(r, b.Number(m-1))
		}
	}
	return max(r, b.Number(v.Bits))
}

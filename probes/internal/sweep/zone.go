package sweep

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

// zone is a stretch of magnitudes that lies in one region.
type zone uint8

const (
	inDoubt zone = iota // perhaps zero, or on both sides of a border
	belowNormal
	small
	middling
	large
	overflowing
)

var regionOfZone = [...]exact.Region{
	belowNormal: exact.Subnormal, small: exact.Extreme, middling: exact.Ordinary, large: exact.Extreme, overflowing: exact.Special,
}

// zones has the least magnitude of each zone after inDoubt.
type zones [overflowing]float64

func newZones(t number.Type, b *exact.Borders) zones {
	overflow := number.Pow2(t.MaxExp()+1) - number.Pow2(t.MaxExp()-t.Precision())
	return zones{math.SmallestNonzeroFloat64, t.Float64(b.MinNormal), t.Float64(b.Low), t.Float64(b.High), overflow}
}

func (z *zones) at(magnitude float64) (at zone) {
	for _, least := range z {
		if magnitude >= least {
			at++
		}
	}
	return at
}

// of is the zone of all the magnitudes from least to greatest.
func (z *zones) of(least, greatest float64) zone {
	if at := z.at(least); at == overflowing || greatest < z[at] {
		return at
	}
	return inDoubt
}

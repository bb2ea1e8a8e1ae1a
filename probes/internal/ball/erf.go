package ball

import (
	"math"
	"sync"

	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

// erfc(x) is exp(-x^2) times a smooth function, which is tabulated as Taylor
// series about the middles of 64 equal parts of each binade of 1+x. One of its
// coefficients is at most min(1.13, 1/x) of the one before, so each term is
// below 2^-5.9 of the last.
const (
	erfcBits    = 6
	erfcBinades = 5
	erfcPairs   = 7
	erfcTerms   = 16
)

type erfcEntry struct {
	once   sync.Once
	middle float64
	c      [erfcTerms]Pair
}

var erfcTable [erfcBinades << erfcBits]erfcEntry

// fill follows the differential equation y' = 2xy - 2/sqrt(pi), at the cost of 22 bits.
func (e *erfcEntry) fill(middle float64) {
	const prec = tablePrecision + 16
	x := precise.FromFloat(middle).Interval(prec)
	erfc, ok := x.Erfc(prec)
	scale, also := x.Mul(x, prec).Exponential(false, prec)
	if !ok || !also {
		panic("ball: cannot compute a table")
	}
	e.middle = middle
	before, c := precise.ErfSlope.To(prec).Ldexp(-1).Neg(), erfc.Mul(scale, prec)
	for k := range e.c {
		e.c[k] = lowerEnd(c)
		before, c = c, x.Mul(c, prec).Add(before, prec).Ldexp(1).Div(precise.Int(k+1), prec)
	}
}

// Erfc takes a positive a.
func (a Ball) Erfc() Ball {
	switch {
	case a.Failed():
		return Failed
	case a.Huge(erfcBinades):
		return Far(1, -1400, -1)
	case a.Reach != 0 || a.Tiny(-maxShift):
		return Failed
	}
	x, radius := a.Unscaled()
	const shift = 52 - erfcBits
	part := math.Float64bits(1+x.Hi) >> shift
	i := part - math.Float64bits(1)>>shift
	if i >= uint64(len(erfcTable)) {
		return Far(1, -1380, -1)
	}
	e := &erfcTable[i]
	e.once.Do(func() { e.fill(math.Float64frombits(part<<shift|1<<(shift-1)) - 1) })
	h := TwoSum(x.Hi, -e.middle).add(Pair{Hi: x.Lo})
	var rest float64
	for k := erfcTerms - 1; k >= erfcPairs; k-- {
		rest = float64(h.Hi * (e.c[k].Hi + rest))
	}
	p := e.c[erfcPairs-1].AddSmall(rest)
	for k := erfcPairs - 2; k >= 0; k-- {
		p = e.c[k].AddProduct(h, p)
	}
	// Four roundings in a term of 2^-41 come to 2^-92, and the terms left out to 2^-94.
	return New(p, p.Hi*(0x1p-90+2*radius), 0).Mul(a.Mul(a).Neg().Exponential(false))
}

package exact

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// rounding is how far a ball settles its rounding.
type rounding uint8

const (
	unsettled rounding = iota
	settled
	// atEdge settles the result, a power of two, but not on which side of it the
	// exact value is.
	atEdge
	// nearTie leaves the result between this one and its neighbour past the tie.
	nearTie
)

// maxUncertainty is the widest ball that is used, in ULP.
const maxUncertainty = 0x1p-24

// round rounds a to t.
func (a ball) round(t number.Type) (Value, rounding) {
	if !t.IsFloat() {
		x, _ := a.unscaled()
		n := uint64(math.Abs(x.hi))
		if x.hi < 0 {
			n = -n
		}
		return represented(t, (n+uint64(int64(x.lo)))&t.Mask()), settled
	}
	if a.special() {
		return represented(t, t.Round(a.hi)), settled
	}
	negative, p, minExp := a.hi < 0, t.Precision(), t.MinExp()
	a = a.abs()
	binade := int(a.exp)
	if a.hi == 1 && (a.lo < 0 || a.side < 0) {
		binade--
	}
	switch {
	case a.huge(int32(t.MaxExp() + 2)):
		return overflowed(t, negative), settled
	case a.tiny(int32(minExp - p - 64)):
		return underflowed(t, negative), settled
	case a.reach != 0:
		return Value{}, unsettled
	}
	binade = max(binade, minExp)
	f := pow2(int(a.exp) - binade + p - 1)
	count := math.RoundToEven(a.hi * f)
	high, low, radius := a.hi*f-count, a.lo*f, a.err*f
	offset, outcome := high+low, settled
	switch {
	case radius == 0 && math.Abs(offset) == 0.5 && (high == 0 || low == 0):
		// A tie, which has already gone to the even side.
	case radius == 0:
		if math.Abs(high) == 0.5 && high*low > 0 {
			count, offset = count+2*high, low-high
		}
		offset = min(max(offset, -maxOffset), maxOffset)
	case radius > maxUncertainty:
		return Value{}, unsettled
	case math.Abs(offset)+radius >= 0.5-0x1p-52:
		outcome = nearTie
	case math.Abs(offset) > radius:
	case a.side != 0 && offset == 0:
		offset = float64(a.side) * minPart
	default:
		// It may be exact, and then an error of whole steps should read as such.
		if offset = 0; uint64(int64(count))&(t.MinNormal()-1) == 0 {
			outcome = atEdge
		}
	}
	return rounded(t, negative, binade, uint64(int64(count)), offset), outcome
}

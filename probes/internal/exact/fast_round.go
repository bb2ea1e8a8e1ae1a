package exact

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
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

// roundBall rounds a to t.
func roundBall(a ball.Ball, t number.Type) (Value, rounding) {
	if !t.IsFloat() {
		x, _ := a.Unscaled()
		n := uint64(math.Abs(x.Hi))
		if x.Hi < 0 {
			n = -n
		}
		return represented(t, (n+uint64(int64(x.Lo)))&t.Mask()), settled
	}
	if a.Special() {
		return represented(t, t.Round(a.Hi)), settled
	}
	negative, p, minExp := a.Hi < 0, t.Precision(), t.MinExp()
	a = a.Abs()
	binade := int(a.Exp)
	if a.Hi == 1 && (a.Lo < 0 || a.Side < 0) {
		binade--
	}
	switch {
	case a.Huge(int32(t.MaxExp() + 2)):
		return overflowed(t, negative), settled
	case a.Tiny(int32(minExp - p - 64)):
		return underflowed(t, negative), settled
	case a.Reach != 0:
		return Value{}, unsettled
	}
	binade = max(binade, minExp)
	f := number.Pow2(int(a.Exp) - binade + p - 1)
	count := math.RoundToEven(a.Hi * f)
	high, low, radius := a.Hi*f-count, a.Lo*f, a.Err*f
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
	case a.Side != 0 && offset == 0:
		offset = float64(a.Side) * ball.MinPart
	default:
		// It may be exact, and then an error of whole steps should read as such.
		offset = 0
		if uint64(int64(count))&(t.MinNormal()-1) == 0 {
			outcome = atEdge
		}
	}
	return rounded(t, negative, binade, uint64(int64(count)), offset), outcome
}

// truncate converts to an integer type, as C does. It is Undecided if the
// estimate is not good enough.
func truncate(a ball.Ball, t number.Type) (int64, State) {
	top := int32(t.Bits() - 1)
	switch {
	case a.Hi == 0:
		return 0, Decided
	case a.Special(), a.Reach >= 0 && (a.Exp > top || a.Exp == top && math.Abs(a.Hi) > 1+2*ball.MaxErr):
		return 0, Outside
	}
	if n, ok := a.Whole(); ok && a.Exp < top {
		return n, Decided
	}
	floor := a.Abs().Floor()
	if floor.Failed() {
		return 0, Undecided
	}
	x, _ := floor.Unscaled()
	n, limit := uint64(x.Hi)+uint64(int64(x.Lo)), t.Sign()
	if a.Hi < 0 && n <= limit {
		return int64(-n), Decided
	}
	if n >= limit {
		return 0, Outside
	}
	return int64(n), Decided
}

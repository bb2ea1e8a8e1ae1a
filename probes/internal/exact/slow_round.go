package exact

import (
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

// roundQuantity rounds q to t, if this precision is enough. If lenient, it takes a value
// that it cannot tell from a power of two for that power, which decides nothing
// but the unit of errors.
func roundQuantity(q precise.Quantity, t number.Type, lenient bool) (Value, bool) {
	switch {
	case q.Kind == precise.Unknown:
		return Value{}, false
	case q.Kind == precise.Undefined:
		return Value{State: Outside}, true
	case !t.IsFloat() && q.Kind == precise.Rational:
		return represented(t, uint64(q.Rat.Num().Int64())&t.Mask()), true
	case !t.IsFloat():
		return represented(t, 0), true
	case q.Kind == precise.Special:
		return represented(t, t.Round(q.Float)), true
	case q.Kind == precise.Vast:
		return overflowed(t, q.Float < 0), true
	}
	return roundInterval(t, q.Interval(precise.FirstPrecision), lenient)
}

func roundInterval(t number.Type, a precise.Interval, lenient bool) (Value, bool) {
	const guard = 64 // bits kept below the unit
	sign, p := a.Sign(), t.Precision()
	a = a.Abs()
	switch {
	case sign == 0:
		return Value{}, false
	case a.AtLeast(t.MaxExp() + 1):
		return overflowed(t, sign < 0), true
	case a.Top() < t.MinExp()-p-guard:
		return underflowed(t, sign < 0), true
	case a.Top() > t.MaxExp()+2:
		return Value{}, false
	}
	binade := t.MinExp()
	if a.AtLeast(binade) {
		binade = precise.Clamped(a.Exp) + a.Lo.BitLen() - 1
	}
	a = a.Fixed(guard + p - 1 - binade)
	count, open := a.Ldexp(p-1-binade).Nearest(), !a.IsPoint()
	lo, hi := precise.Difference(a.Lo, precise.ShiftDown(count, guard)), precise.Difference(a.Hi, precise.ShiftDown(count, guard))
	half := precise.ShiftDown(precise.BigOne, guard-1)
	if hi.Cmp(half) > 0 || precise.Difference(hi, lo).BitLen() > 8 {
		return Value{}, false
	}
	n, offset := count.Uint64(), precise.Ratio(precise.Sum(lo, hi), -guard-1)
	switch straddles := lo.Sign() < 0 && hi.Sign() > 0; {
	case straddles && n&(t.MinNormal()-1) == 0:
		if !lenient {
			return Value{}, false
		}
		return represented(t, rounded(t, sign < 0, binade, n, 0).Bits), true
	case straddles:
		offset = 0
	case open || lo.CmpAbs(half) != 0:
		offset = min(max(offset, -maxOffset), maxOffset)
	case n&1 != 0: // a tie, which Nearest took upwards
		n, offset = n-1, 0.5
	}
	return rounded(t, sign < 0, binade, n, offset), true
}

package exact

import (
	"fmt"
	"math"
	"math/big"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

// Quick is the fast path alone.
func (e *Evaluator) Quick(in formula.Operands) (Value, bool) { return e.quick(&in) }

// CheckBound compares the fast path's estimate with the slow path's interval. It
// returns the share of the error bound that the true error takes up.
func (e *Evaluator) CheckBound(in formula.Operands) (float64, error) {
	const prec = 2560
	b, state := e.fast.estimate(&in)
	if state != Decided || b.Special() {
		return 0, nil
	}
	q := attempt(e.fast.steps, in, 256)
	if !q.HasInterval() || precise.Difference(q.Interval(256).Hi, q.Interval(256).Lo).BitLen() > q.Interval(256).Bits()-200 {
		q = attempt(e.fast.steps, in, prec)
	}
	if !q.HasInterval() {
		return 0, nil
	}
	truth := q.Interval(prec).Ldexp(-int(b.Exp))
	if b.Reach != 0 {
		if b.Reach > 0 && truth.Top() <= 0 || b.Reach < 0 && truth.Abs().AtLeast(0) || truth.Sign() != int(b.Hi) {
			return 0, fmt.Errorf("%+v does not bound a number near 2^%d", b, q.Interval(prec).Top())
		}
		return 0, nil
	}
	less := func(a precise.Interval, f float64) precise.Interval {
		return a.Add(precise.RatInterval(new(big.Rat).SetFloat64(-f), prec), prec)
	}
	gap := less(less(truth, b.Hi), b.Lo)
	switch {
	case b.Side != 0 && gap.Sign() == -int(b.Side):
		return 0, fmt.Errorf("%+v is on the wrong side", b)
	case gap.Sign() == 0:
		return 0, nil
	}
	least := math.Abs(precise.Ratio(gap.Abs().Lo, precise.Clamped(gap.Exp)))
	if least > b.Err || b.Err == 0 {
		return 0, fmt.Errorf("%+v is off by %g", b, least)
	}
	return least / b.Err, nil
}

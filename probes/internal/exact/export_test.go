package exact

import (
	"fmt"
	"math"
	"math/big"
)

// Quick is the fast path alone.
func (e *Evaluator) Quick(in [3]uint64) (Value, bool) { return e.quick(&in) }

// CheckBound compares the fast path's estimate with the slow path's interval. It
// returns the share of the error bound that the true error takes up.
func (e *Evaluator) CheckBound(in [3]uint64) (float64, error) {
	const prec = 2560
	b, state := e.fast.estimate(&in)
	if state != Decided || b.special() {
		return 0, nil
	}
	q := attempt(e.fast.steps, in, 256)
	if !q.measured() || difference(q.interval(256).hi, q.interval(256).lo).BitLen() > q.interval(256).bits()-200 {
		q = attempt(e.fast.steps, in, prec)
	}
	if !q.measured() {
		return 0, nil
	}
	truth := q.interval(prec).doubled(-int(b.exp))
	if b.reach != 0 {
		if b.reach > 0 && truth.top() <= 0 || b.reach < 0 && truth.abs().atLeast(0) || truth.sign() != int(b.hi) {
			return 0, fmt.Errorf("%+v does not bound a number near 2^%d", b, q.interval(prec).top())
		}
		return 0, nil
	}
	less := func(a interval, f float64) interval {
		return a.add(ratInterval(new(big.Rat).SetFloat64(-f), prec), prec)
	}
	gap := less(less(truth, b.hi), b.lo)
	switch {
	case b.side != 0 && gap.sign() == -int(b.side):
		return 0, fmt.Errorf("%+v is on the wrong side", b)
	case gap.sign() == 0:
		return 0, nil
	}
	least := math.Abs(ratio(gap.abs().lo, clamped(gap.exp)))
	if least > b.err || b.err == 0 {
		return 0, fmt.Errorf("%+v is off by %g", b, least)
	}
	return least / b.err, nil
}

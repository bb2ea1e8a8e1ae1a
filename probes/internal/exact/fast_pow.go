package exact

import (
	"math"
	"math/bits"
)

func (a ball) isOne() bool { return a.hi == 1 && a.exp == 0 && a.plain() }

// pow follows Annex F of the C standard.
func (a ball) pow(b ball) ball {
	switch {
	case a.isOne() || b.hi == 0:
		return one
	case math.IsNaN(a.hi):
		return a
	case b.special() && !a.plain():
		return failed
	case b.special():
		// All that matters of a is its side of 1.
		return ball{hi: math.Pow(a.hi*pow2(int(min(max(a.exp, -1), 1))), b.hi)}
	}
	odd := false
	if math.Signbit(a.hi) {
		var whole, known bool
		if whole, odd, known = b.parity(); !known {
			return failed
		}
		if !whole && !a.special() {
			return ball{hi: math.NaN()}
		}
	}
	p := a.abs().powPositive(b)
	if odd {
		return p.neg()
	}
	return p
}

// parity says whether a finite number is whole, and odd.
func (a ball) parity() (whole, odd, known bool) {
	if n, ok := a.whole(); ok {
		return true, n&1 != 0, true
	}
	if a.exp > 52 {
		return true, false, a.plain()
	}
	return false, false, a.reach <= 0 && !a.floor().failed()
}

func (a ball) powPositive(b ball) ball {
	switch {
	case a.special():
		return ball{hi: math.Pow(a.hi, b.hi)}
	case a.isOne() || b.isOne():
		return a
	case a.reach != 0:
		return failed
	}
	if p, ok := a.powShort(b); ok {
		return p
	}
	// Powers of two go through log2, which keeps exact results exact.
	binary := a.plain() && a.hi == 1
	log := a.logarithm(binary)
	if log.failed() {
		return failed
	}
	if log = log.mul(b); log.failed() {
		return failed
	}
	return log.exponential(binary)
}

// powShort is a whole power that has at most 63 significant bits. That takes in
// all results of integer arithmetic, and most exact results and ties.
func (a ball) powShort(b ball) (ball, bool) {
	n, ok := b.whole()
	if !ok || n < 1 || n > 63 || !a.plain() {
		return failed, false
	}
	m := uint64(int64(a.hi * 0x1p52))
	zeros := bits.TrailingZeros64(m)
	power := uint64(1)
	for range n {
		var over uint64
		if over, power = bits.Mul64(power, m>>zeros); over != 0 || power > math.MaxInt64 {
			return failed, false
		}
	}
	p := wholeBall(int64(power))
	return newBall(pair{p.hi, p.lo}, 0, p.exp+int32(n)*(a.exp+int32(zeros)-52)), true
}

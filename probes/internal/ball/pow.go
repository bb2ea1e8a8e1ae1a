package ball

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

func (a Ball) IsOne() bool { return a.Hi == 1 && a.Exp == 0 && a.plain() }

// Pow follows Annex F of the C standard.
func (a Ball) Pow(b Ball) Ball {
	switch {
	case a.IsOne() || b.Hi == 0:
		return One
	case math.IsNaN(a.Hi):
		return a
	case b.Special() && !a.plain():
		return Failed
	case b.Special():
		// All that matters of a is its side of 1.
		return Ball{Hi: math.Pow(a.Hi*number.Pow2(int(min(max(a.Exp, -1), 1))), b.Hi)}
	}
	odd := false
	if math.Signbit(a.Hi) {
		var whole, known bool
		if whole, odd, known = b.parity(); !known {
			return Failed
		}
		if !whole && !a.Special() {
			return Ball{Hi: math.NaN()}
		}
	}
	p := a.Abs().powPositive(b)
	if odd {
		return p.Neg()
	}
	return p
}

// parity says whether a finite number is whole, and odd.
func (a Ball) parity() (whole, odd, known bool) {
	if n, ok := a.Whole(); ok {
		return true, n&1 != 0, true
	}
	if a.Exp > 52 {
		return true, false, a.plain()
	}
	return false, false, a.Reach <= 0 && !a.Floor().Failed()
}

func (a Ball) powPositive(b Ball) Ball {
	switch {
	case a.Special():
		return Ball{Hi: math.Pow(a.Hi, b.Hi)}
	case a.IsOne() || b.IsOne():
		return a
	case a.Reach != 0:
		return Failed
	}
	if p, ok := a.powShort(b); ok {
		return p
	}
	// Powers of two go through log2, which keeps exact results exact.
	binary := a.plain() && a.Hi == 1
	log := a.Logarithm(binary)
	if log.Failed() {
		return Failed
	}
	if log = log.Mul(b); log.Failed() {
		return Failed
	}
	return log.Exponential(binary)
}

// powShort is a whole power that has at most 63 significant bits. That takes in
// all results of integer arithmetic, and most exact results and ties.
func (a Ball) powShort(b Ball) (Ball, bool) {
	n, ok := b.Whole()
	if !ok || n < 1 || n > 63 || !a.plain() {
		return Failed, false
	}
	m := uint64(int64(a.Hi * 0x1p52))
	zeros := bits.TrailingZeros64(m)
	power := uint64(1)
	for range n {
		var over uint64
		if over, power = bits.Mul64(power, m>>zeros); over != 0 || power > math.MaxInt64 {
			return Failed, false
		}
	}
	p := FromInt(int64(power))
	return New(Pair{p.Hi, p.Lo}, 0, p.Exp+int32(n)*(a.Exp+int32(zeros)-52)), true
}

package exact

import (
	"math"
	"math/bits"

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

// breakTie settles a nearTie of a basic operation on float64s, mostly by asking
// the hardware, since the inputs are rich in such cases. A true tie never gets
// here, as its ball is exact.
func (e *estimator) breakTie(v Value, in *[3]uint64) (Value, bool) {
	known := v.typ == number.F64
	float := func(at int) float64 {
		s, b := &e.steps[at], e.balls[at]
		if s.op == opOperand && s.typ == number.F64 {
			return math.Float64frombits(in[s.index])
		}
		known = known && b.plain() && b.exp > -1000 && b.exp < 1000
		return b.hi * pow2(int(b.exp))
	}
	var result float64
	switch root := &e.steps[len(e.steps)-1]; {
	case root.op == opDiv && e.balls[root.args[0]].isOne() && e.steps[root.args[1]].op == opSqrt:
		result = nearestRsqrt(float(e.steps[root.args[1]].args[0]), v)
	case root.op == opDiv:
		result = float(root.args[0]) / float(root.args[1])
	case root.op == opSqrt:
		result = math.Sqrt(float(root.args[0]))
	case root.op == opAdd && e.steps[root.args[0]].op == opMul:
		factors := &e.steps[root.args[0]].args
		result = math.FMA(float(factors[0]), float(factors[1]), float(root.args[1]))
	default:
		return v, false
	}
	if nearest := math.Float64bits(result); nearest != v.Bits {
		v.Bits, v.offset = nearest, v.offset-math.Copysign(1, v.offset)
	}
	v.offset = min(max(v.offset, -maxOffset), maxOffset)
	return v, known
}

// nearestRsqrt rounds 1/sqrt(x), given a nearTie. It is above the tie m if
// m*m*x is below 1. Of the significands, that product is so near a high power
// of two that its low 128 bits, as a signed number, are the difference.
func nearestRsqrt(x float64, v Value) float64 {
	lower := v.Bits
	if v.offset < 0 {
		lower--
	}
	hidden := number.F64.MinNormal()
	tie, significand := (lower&(hidden-1)|hidden)<<1|1, uint64(floatBall(x).hi*0x1p52)
	high, low := bits.Mul64(tie, tie)
	carry, _ := bits.Mul64(low, significand)
	return math.Float64frombits(lower + (high*significand+carry)>>63)
}

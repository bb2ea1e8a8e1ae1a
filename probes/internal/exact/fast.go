package exact

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// estimator is the fast path of an exact reference.
type estimator struct {
	steps []step
	balls []ball // of each step; those of literals stay
}

func newEstimator(steps []step) estimator {
	balls := make([]ball, len(steps))
	for i, s := range steps {
		if s.op == opLiteral {
			balls[i] = literalBall(s)
		}
	}
	return estimator{steps, balls}
}

func literalBall(s step) ball {
	if s.node.Value.Sign() == 0 {
		return ball{}
	}
	span := ratInterval(s.node.Value, tablePrecision)
	exp := span.top()
	p, err := span.doubled(-exp).pair(), 0.0
	if !span.isPoint() || span.bits()-int(span.lo.TrailingZeroBits()) > 100 {
		err = 0x1p-104
	}
	return newBall(p, err, int32(exp))
}

// estimate returns the root's ball. It is Undecided where the estimate fails.
func (e *estimator) estimate(in *[3]uint64) (ball, State) {
	var r ball
	for i := range e.steps {
		s := &e.steps[i]
		a, b := e.balls[s.args[0]], e.balls[s.args[1]]
		switch s.op {
		case opOperand:
			r = bitsBall(s.typ, in[s.index])
			e.balls[i] = r
			continue
		case opLiteral:
			r = e.balls[i]
		case opConvert:
			r = a
		case opIsNaN:
			if r = (ball{}); math.IsNaN(a.hi) {
				r = one
			}
		case opNeg:
			r = a.neg()
		case opAbs:
			r = a.abs()
		case opAdd:
			r = a.add(b)
		case opSub:
			if r = (ball{}); s.args[0] != s.args[1] || a.special() {
				r = a.add(b.neg())
			}
		case opMul:
			r = a.mul(b)
		case opDiv:
			r = a.div(b)
		case opPow:
			r = a.pow(b)
		default:
			r = a.function(s.op)
		}
		if r.failed() {
			return r, Undecided
		}
		if !s.typ.IsFloat() {
			n, state := r.truncate(s.typ)
			if state != Decided {
				return r, state
			}
			r = wholeBall(n)
		}
		e.balls[i] = r
	}
	return r, Decided
}

// function applies an operation of one argument.
func (a ball) function(o op) ball {
	switch {
	case a.special():
		return ball{hi: atSpecial(o, a.hi)}
	case a.hi < 0 && (o == opSqrt || o == opLog || o == opLog2):
		return ball{hi: math.NaN()}
	}
	switch o {
	case opFloor:
		return a.floor()
	case opExp, opExp2:
		return a.exponential(o == opExp2)
	case opSin:
		return a.sine(0)
	case opCos:
		return a.sine(1)
	case opTanh:
		return a.tanh()
	}
	switch {
	case a.reach != 0:
		return failed
	case o == opSqrt:
		return a.sqrt()
	case o == opCbrt:
		return a.cbrt()
	}
	return a.logarithm(o == opLog2)
}

// rounding is how far a ball settles its rounding.
type rounding uint8

const (
	unsettled rounding = iota
	settled
	// atEdge settles the result, a power of two, but not on which side of it the
	// exact value is.
	atEdge
)

const (
	// maxUncertainty is the widest ball that is used, in ULP.
	maxUncertainty = 0x1p-24
	// tieMargin is how many radii a ball must be from a tie, so that an error
	// such as 0.500000002 has true digits and not just the right side.
	tieMargin = 1024
)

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
	case radius > maxUncertainty || math.Abs(offset)+tieMargin*radius >= 0.5-0x1p-50:
		return Value{}, unsettled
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

package exact

import "math"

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
		if s.op == opOperand {
			r = bitsBall(s.typ, in[s.index])
			e.balls[i] = r
			continue
		}
		a, b := &e.balls[s.args[0]], &e.balls[s.args[1]]
		switch s.op {
		case opLiteral:
			r = e.balls[i]
		case opConvert:
			r = *a
		case opIsNaN:
			if r = (ball{}); math.IsNaN(a.hi) {
				r = one
			}
		case opNeg:
			r = a.neg()
		case opAbs:
			r = a.abs()
		case opAdd:
			r = a.add(*b)
		case opSub:
			if r = (ball{}); s.args[0] != s.args[1] || a.special() {
				r = a.add(b.neg())
			}
		case opMul:
			r = a.mul(*b)
		case opDiv:
			r = a.div(*b)
		case opPow:
			r = a.pow(*b)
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

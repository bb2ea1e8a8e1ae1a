package exact

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
)

// estimator is the fast path of an exact reference.
type estimator struct {
	steps []step
	balls []ball.Ball // of each step; those of literals stay
}

func newEstimator(steps []step) estimator {
	balls := make([]ball.Ball, len(steps))
	for i, s := range steps {
		if s.role == literal {
			balls[i] = ball.FromRat(s.node.Value)
		}
	}
	return estimator{steps, balls}
}

// estimate returns the root's ball. It is Undecided where the estimate fails.
func (e *estimator) estimate(in *formula.Operands) (ball.Ball, State) {
	var r ball.Ball
	for i := 0; i < len(e.steps); i++ {
		s := &e.steps[i]
		switch s.role {
		case guard:
			if chosen(e.balls[s.args[0]].Hi != 0) != s.index {
				i += s.skip
			}
			continue
		case choice:
			r = e.balls[s.args[chosen(e.balls[s.args[0]].Hi != 0)]]
		case operand:
			r = ball.FromBits(s.typ, in[s.index])
			e.balls[i] = r
			continue
		case literal:
			r = e.balls[i]
		case conversion:
			r = e.balls[s.args[0]]
		case selfDifference:
			if r = e.balls[s.args[0]]; r.Special() {
				r = r.Add(r.Neg())
			} else {
				r = ball.Ball{}
			}
		case call:
			f, a := s.function, &e.balls[s.args[0]]
			if f.Special != nil && (f.Domain != nil || a.Special()) {
				var settled bool
				if r, settled = estimateByRule(f, a); settled {
					break
				}
			}
			if f.Estimate == nil {
				return ball.Failed, Undecided
			}
			r = f.Estimate(*a, e.balls[s.args[1]])
		}
		if r.Failed() {
			return r, Undecided
		}
		if !s.typ.IsFloat() {
			n, state := truncate(r, s.typ)
			if state != Decided {
				return r, state
			}
			r = ball.FromInt(n)
		}
		e.balls[i] = r
	}
	return r, Decided
}

// estimateByRule settles an argument that is special, or not surely in f's domain.
func estimateByRule(f *function.Function, a *ball.Ball) (r ball.Ball, settled bool) {
	if a.Special() {
		if value, ok := f.AtSpecial(a.Hi); ok {
			return ball.FromFloat(value), true
		}
		return ball.Failed, true
	}
	for _, end := range f.Domain {
		side := a.Hi
		if end.At != 0 {
			gap := a.Add(ball.FromFloat(-end.At))
			if gap.Failed() {
				return gap, true
			}
			side = gap.Hi
		}
		if side*end.Outside > 0 {
			return ball.Ball{Hi: math.NaN()}, true
		}
	}
	return ball.Ball{}, false
}

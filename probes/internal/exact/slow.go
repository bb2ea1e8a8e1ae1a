package exact

import (
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

// The slow path doubles its precision, in bits, from the first to a last one.
// That is enough to cancel a few terms of a series at the least subnormal, and
// is no higher because every input that stays undecided pays for it.
const (
	lastNarrow    = 1024  // with transcendental functions, up to 32 bits wide
	lastWide      = 4096  // with transcendental functions, 64 bits wide
	lastAlgebraic = 16384 // without
)

func lastPrecision(steps []step) int {
	switch {
	case !slices.ContainsFunc(steps, func(s step) bool { return s.role == call && !s.function.Algebraic }):
		return lastAlgebraic
	case steps[len(steps)-1].typ.Bits() < 64:
		return lastNarrow
	}
	return lastWide
}

// enclose is the slow path. If lenient, it does not raise the precision merely to
// tell on which side of a power of two the exact value lies.
func enclose(steps []step, in formula.Operands, lenient bool) Value {
	last, root := lastPrecision(steps), len(steps)-1
	for prec := precise.FirstPrecision; prec <= last; prec *= 2 {
		if v, ok := roundQuantity(attempt(steps, in, prec), steps[root].typ, lenient || prec == last); ok {
			return v
		}
	}
	return Value{State: Undecided}
}

// Resolved is Precise, and also finds the size of an error that is too small for that, as of exp(1e-38).
func (e *Evaluator) Resolved(in formula.Operands) Value {
	const (
		coarse = 0x1p-20 // a larger offset is good to 30 bits as it is
		enough = 2048    // bits for the least offset that a float64 holds
	)
	v, t := e.Precise(in), e.typ
	if e.stepwise != nil || v.State != Decided || !t.IsFloat() || t.Abs(v.Bits) >= t.Inf() || math.Abs(v.offset) > coarse {
		return v
	}
	for prec := precise.FirstPrecision; prec <= min(lastPrecision(e.fast.steps), enough); prec *= 2 {
		q := attempt(e.fast.steps, in, prec)
		if q.HasInterval() {
			q = precise.NewPass(prec).Add(q, precise.FromBits(t, v.Bits).Neg())
		}
		if !q.HasInterval() { // it is exact
			break
		}
		if d := q.Interval(prec); d.ExcludesZero() && precise.Difference(d.Hi, d.Lo).BitLen()+30 < d.Bits() {
			v.offset = precise.Ratio(d.Lo, precise.Clamped(d.Exp)-int(v.unit))
			if v.Bits&t.Sign() != 0 {
				v.offset = -v.offset
			}
			break
		}
	}
	return v
}

func attempt(steps []step, in formula.Operands, prec int) precise.Quantity {
	p := precise.NewPass(prec)
	all := make([]precise.Quantity, len(steps)+formula.MaxArgs)
	results, room := all[:len(steps)], all[len(steps):]
	for i := 0; i < len(steps); i++ {
		s := &steps[i]
		var q precise.Quantity
		switch s.role {
		case guard:
			if condition, known := results[s.args[0]].Representative(); !known || chosen(condition != 0) != s.index {
				i += s.skip
			}
			continue
		case operand:
			q = precise.FromBits(s.typ, in[s.index])
		case literal:
			q = precise.FromRat(s.node.Value)
		case conversion:
			q = p.Settle(results[s.args[0]])
		case selfDifference:
			if q = results[s.args[0]]; q.Kind == precise.Special {
				q = p.Add(q, q.Neg())
			} else if q.Kind != precise.Unknown {
				q = precise.FromFloat(0)
			}
		case call, choice:
			args := room[:s.function.Arity]
			for j := range args {
				args[j] = results[s.args[j]]
			}
			q = p.Settle(encloseCall(p, s.function, args))
		}
		if !s.typ.IsFloat() {
			q = q.Truncate(s.typ)
		}
		if q.Kind == precise.Undefined {
			return q
		}
		results[i] = q
	}
	return results[len(steps)-1]
}

// encloseCall applies f's special values and domain, and then its enclosure.
func encloseCall(p *precise.Pass, f *function.Function, args []precise.Quantity) precise.Quantity {
	a := args[0]
	if f.Special == nil {
		return f.Enclose(p, args)
	}
	if a.Kind == precise.Special {
		if value, ok := f.AtSpecial(a.Float); ok {
			return precise.FromFloat(value)
		}
		return f.Enclose(p, args)
	}
	for _, end := range f.Domain {
		side, known := p.Add(a, precise.FromFloat(-end.At)).Representative()
		if !known {
			return precise.Quantity{}
		}
		if side*end.Outside > 0 {
			return precise.FromFloat(math.NaN())
		}
	}
	if !a.HasInterval() {
		return precise.Quantity{}
	}
	return f.Enclose(p, args)
}

package exact

import (
	"math"
	"math/big"
)

// The slow path doubles its precision, in bits, from the first to a last one.
// That is enough to cancel a few terms of a series at the least subnormal, and
// is no higher because every input that stays undecided pays for it.
const (
	firstPrecision = 128
	lastNarrow     = 1024  // with transcendental functions, up to 32 bits wide
	lastWide       = 4096  // with transcendental functions, 64 bits wide
	lastAlgebraic  = 16384 // without
)

func lastPrecision(steps []step) int {
	for _, s := range steps {
		switch s.op {
		case opExp, opExp2, opLog, opLog2, opSin, opCos, opTanh, opPow:
			if t := steps[len(steps)-1].typ; t.Bits() < 64 {
				return lastNarrow
			}
			return lastWide
		}
	}
	return lastAlgebraic
}

// enclose is the slow path. If hasty, it does not raise the precision merely to
// tell on which side of a power of two the exact value lies.
func enclose(steps []step, in [3]uint64, hasty bool) Value {
	last, root := lastPrecision(steps), len(steps)-1
	for prec := firstPrecision; prec <= last; prec *= 2 {
		if v, ok := attempt(steps, in, prec).round(steps[root].typ, hasty || prec == last); ok {
			return v
		}
	}
	return Value{State: Undecided}
}

// pass is one evaluation, at one precision.
type pass struct {
	prec int
	// degree bounds that of the field which holds all algebraic quantities so far.
	degree int
}

func attempt(steps []step, in [3]uint64, prec int) quantity {
	p := pass{prec: prec, degree: 1}
	results := make([]quantity, len(steps))
	for i, s := range steps {
		var q quantity
		switch s.op {
		case opOperand:
			q = fromBits(s.typ, in[s.index])
		case opLiteral:
			q = fromRat(s.node.Value)
		default:
			q = p.settle(p.apply(s, results[s.args[0]], results[s.args[1]]))
		}
		if !s.typ.IsFloat() {
			q = q.truncate(s.typ)
		}
		if q.kind == undefined {
			return q
		}
		results[i] = q
	}
	return results[len(steps)-1]
}

func (p *pass) apply(s step, a, b quantity) quantity {
	if s.op == opPow {
		return p.pow(a, b)
	}
	if a.kind == unknown {
		return a
	}
	switch s.op {
	case opConvert:
		return a
	case opIsNaN:
		if a.isNaN() {
			return fromFloat(1)
		}
		return fromFloat(0)
	case opNeg:
		return a.neg()
	case opAbs:
		return a.abs()
	case opAdd:
		return p.add(a, b)
	case opSub:
		if s.args[0] == s.args[1] && a.kind != special {
			return fromFloat(0)
		}
		return p.add(a, b.neg())
	case opMul:
		return p.mul(a, b)
	case opDiv:
		return p.div(a, b)
	}
	return p.function(s.op, a)
}

// settle finds out whether an algebraic number is zero, or a number so short
// that it may be a result, a tie or a 64-bit integer. No interval could.
func (p *pass) settle(q quantity) quantity {
	const shortBits = 66
	switch {
	case q.kind == rational && q.rat.Num().BitLen()+q.rat.Denom().BitLen() > maxRational:
		return quantity{kind: enclosed, span: q.interval(p.prec), height: q.height}
	case q.kind != enclosed:
		return q
	case q.span.isZero() || q.height.vanishes(q.span, p.degree):
		return fromFloat(0)
	case q.span.top() > maxRational/2 || q.span.top() < -maxRational/2:
		return q
	case q.span.isPoint():
		return fromRat(dyadic(q.span.lo, clamped(q.span.exp)))
	case q.height == nil || q.span.sign() == 0:
		return q
	}
	unit := q.span.top() - shortBits
	n := q.span.doubled(-unit).nearest()
	candidate, gap := dyadic(n, unit), q.span.add(point(negated(n)).doubled(unit), p.prec)
	if gap.sign() == 0 && q.height.add(ratHeight(candidate)).vanishes(gap, p.degree) {
		return fromRat(candidate)
	}
	return q
}

// dyadic is n*2^exp.
func dyadic(n *big.Int, exp int) *big.Rat {
	return new(big.Rat).SetFrac(shiftDown(n, max(exp, 0)), shiftDown(bigOne, max(-exp, 0)))
}

// bySigns is the result of an operation of which an argument is special.
func bySigns(a, b quantity, operation func(x, y float64) float64) quantity {
	if a.isNaN() || b.isNaN() {
		return fromFloat(math.NaN())
	}
	x, ok := a.standIn()
	y, also := b.standIn()
	if !ok || !also {
		return quantity{}
	}
	return fromFloat(operation(x, y))
}

func (p *pass) add(a, b quantity) quantity {
	switch {
	case a.kind == special && b.kind == special:
		return fromFloat(a.float + b.float)
	case b.kind == unknown || a.isZero():
		return b
	case b.isZero() || a.kind == special:
		return a
	case b.kind == special:
		return b
	case a.kind == rational && b.kind == rational:
		return fromRat(new(big.Rat).Add(a.rat, b.rat))
	case !a.measured() || !b.measured():
		return quantity{}
	}
	return quantity{kind: enclosed, span: a.interval(p.prec).add(b.interval(p.prec), p.prec), height: a.height.add(b.height)}
}

func (p *pass) mul(a, b quantity) quantity {
	switch {
	case a.kind == special || b.kind == special:
		return bySigns(a, b, func(x, y float64) float64 { return x * y })
	case a.kind == rational && b.kind == rational:
		return fromRat(new(big.Rat).Mul(a.rat, b.rat))
	case !a.measured() || !b.measured():
		return quantity{}
	}
	return quantity{kind: enclosed, span: a.interval(p.prec).mul(b.interval(p.prec), p.prec), height: a.height.mul(b.height)}
}

func (p *pass) div(a, b quantity) quantity {
	switch {
	case a.kind == special || b.kind == special:
		return bySigns(a, b, func(x, y float64) float64 { return x / y })
	case a.kind == rational && b.kind == rational:
		return fromRat(new(big.Rat).Quo(a.rat, b.rat))
	case !a.measured() || !b.measured() || !b.interval(p.prec).divisor():
		return quantity{}
	}
	span := a.interval(p.prec).div(b.interval(p.prec), p.prec)
	return quantity{kind: enclosed, span: span, height: a.height.mul(b.height.pow(-1))}
}

// atSpecial is a function's value at a zero, an infinity or NaN, where package
// math follows IEEE 754 and rounds nothing.
func atSpecial(o op, x float64) float64 {
	switch o {
	case opSqrt:
		return math.Sqrt(x)
	case opExp, opExp2:
		return math.Exp2(x)
	case opLog, opLog2:
		return math.Log(x)
	case opSin:
		return math.Sin(x)
	case opCos:
		return math.Cos(x)
	case opTanh:
		return math.Tanh(x)
	}
	return x // floor and cbrt
}

// function applies an operation of one argument.
func (p *pass) function(o op, a quantity) quantity {
	sign, signed := a.standIn()
	switch {
	case a.kind == special:
		return fromFloat(atSpecial(o, a.float))
	case sign < 0 && (o == opSqrt || o == opLog || o == opLog2):
		return fromFloat(math.NaN())
	case !a.measured():
		return quantity{}
	}
	switch o {
	case opFloor:
		return p.floor(a)
	case opExp, opExp2:
		return p.exponential(a, o == opExp2)
	case opSin:
		return fromInterval(a.argument(p.prec).sine(0, p.prec))
	case opCos:
		return fromInterval(a.argument(p.prec).sine(1, p.prec))
	case opTanh:
		return fromInterval(a.interval(p.prec).tanh(p.prec))
	}
	switch {
	case !signed:
		return quantity{}
	case o == opSqrt:
		return p.root(a, 2)
	case o == opCbrt && sign < 0:
		return p.root(a.neg(), 3).neg()
	case o == opCbrt:
		return p.root(a, 3)
	}
	return p.logarithm(a, o == opLog2)
}

func (p *pass) floor(a quantity) quantity {
	if a.kind == rational {
		floor, _ := quotients(a.rat.Num(), a.rat.Denom())
		return fromWhole(floor)
	}
	if floor, ok := a.span.floor(); ok {
		return fromWhole(floor)
	}
	if a.span.isPoint() {
		return fromInterval(a.span, a.span.exp.Sign() >= 0) // too long for a rational, and whole
	}
	return fromInterval(a.span.add(interval{big.NewInt(-1), bigZero, bigZero}, p.prec), true)
}

func (p *pass) exponential(a quantity, binary bool) quantity {
	span := a.argument(p.prec)
	q := fromInterval(span.exponential(binary, p.prec))
	switch {
	case q.kind == unknown && span.atLeast(farExponent):
		return quantity{kind: vast, float: 1}
	case q.kind == enclosed && binary && a.kind == rational:
		q.height = p.powerHeight(fromFloat(2), a.rat)
	}
	return q
}

func (p *pass) logarithm(a quantity, binary bool) quantity {
	if k, ok := a.log2(); ok && (binary || k == 0) {
		return fromFloat(float64(k))
	}
	return fromInterval(a.interval(p.prec).logarithm(binary, p.prec))
}

// extend notes that a kth root joins the field.
func (p *pass) extend(k int) { p.degree = min(p.degree*k, maxHeight+1) }

// root is the kth root of a positive quantity.
func (p *pass) root(a quantity, k int) quantity {
	if r, ok := rationalRoot(a, k); ok {
		return fromRat(r)
	}
	p.extend(k)
	return quantity{kind: enclosed, span: a.interval(p.prec).root(k, p.prec), height: a.height.root(k)}
}

func rationalRoot(a quantity, k int) (*big.Rat, bool) {
	if a.kind != rational {
		return nil, false
	}
	twos := int(a.rat.Num().TrailingZeroBits()) - int(a.rat.Denom().TrailingZeroBits())
	if twos%k != 0 {
		return nil, false
	}
	var roots [2]*big.Int
	for i, n := range []*big.Int{a.rat.Num(), a.rat.Denom()} {
		zeros := int(n.TrailingZeroBits())
		root, whole := wholeRoot(shiftDown(n, -zeros), k)
		if !whole {
			return nil, false
		}
		roots[i] = shiftDown(root, zeros/k)
	}
	return new(big.Rat).SetFrac(roots[0], roots[1]), true
}

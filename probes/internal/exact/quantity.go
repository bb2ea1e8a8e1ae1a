package exact

import (
	"math"
	"math/big"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// kind is how much the slow path knows of a quantity.
type kind uint8

const (
	unknown   kind = iota // nothing, at this precision
	undefined             // C gives it no value
	special               // a zero, an infinity or NaN
	rational              // exactly, and it is not zero
	enclosed              // an interval, which may hold zero
	vast                  // its sign, and that it is finite but beyond 2^(2^farExponent)
)

// quantity is an extended real number, with IEEE 754's signed zeros and NaN.
type quantity struct {
	kind   kind
	float  float64  // special: the value; vast: 1 or -1
	rat    *big.Rat // rational
	span   interval // enclosed
	height *height  // rational and enclosed
}

// maxRational is the most bits that a rational keeps before it becomes an interval.
const maxRational = 1 << 15

func fromRat(r *big.Rat) quantity {
	if r.Sign() == 0 {
		return quantity{kind: special}
	}
	return quantity{kind: rational, rat: r, height: ratHeight(r)}
}

func fromWhole(n *big.Int) quantity { return fromRat(new(big.Rat).SetInt(n)) }

func fromFloat(f float64) quantity {
	if isSpecial(f) {
		return quantity{kind: special, float: f}
	}
	return fromRat(new(big.Rat).SetFloat64(f))
}

func isSpecial(f float64) bool { return math.Float64bits(f)<<1-1 >= 0x7ff<<53-1 }

func fromBits(t number.Type, bits uint64) quantity {
	if t.IsFloat() {
		return fromFloat(t.Float64(bits))
	}
	return fromWhole(big.NewInt(t.Int(bits)))
}

// fromInterval takes the result of a function that may have failed.
func fromInterval(span interval, ok bool) quantity {
	if !ok {
		return quantity{}
	}
	return quantity{kind: enclosed, span: span}
}

func (q quantity) isZero() bool   { return q.kind == special && q.float == 0 }
func (q quantity) isNaN() bool    { return q.kind == special && math.IsNaN(q.float) }
func (q quantity) isOne() bool    { return q.kind == rational && q.rat.Num().Cmp(q.rat.Denom()) == 0 }
func (q quantity) measured() bool { return q.kind == rational || q.kind == enclosed }

// standIn is a float that behaves like q beside a zero, an infinity or NaN: q
// itself if it is one of those, and else its sign, if that is known.
func (q quantity) standIn() (float64, bool) {
	switch q.kind {
	case rational:
		return float64(q.rat.Sign()), true
	case enclosed:
		return float64(q.span.sign()), q.span.sign() != 0
	}
	return q.float, q.kind == special || q.kind == vast
}

// interval encloses a measured quantity.
func (q quantity) interval(prec int) interval {
	if q.kind == rational {
		return ratInterval(q.rat, prec)
	}
	return q.span
}

// argument is like interval, with prec bits after the point where it can.
func (q quantity) argument(prec int) interval {
	if q.kind == rational {
		prec += max(q.rat.Num().BitLen()-q.rat.Denom().BitLen(), 0)
	}
	return q.interval(prec)
}

func (q quantity) neg() quantity {
	q.float = -q.float
	switch q.kind {
	case rational:
		q.rat = new(big.Rat).Neg(q.rat)
	case enclosed:
		q.span = q.span.neg()
	}
	return q
}

func (q quantity) abs() quantity {
	q.float = math.Abs(q.float)
	switch q.kind {
	case rational:
		q.rat = new(big.Rat).Abs(q.rat)
	case enclosed:
		q.span = q.span.abs()
	}
	return q
}

// log2 returns k if q is 2^k.
func (q quantity) log2() (int, bool) {
	if q.kind != rational || q.rat.Sign() < 0 {
		return 0, false
	}
	above, ok := log2Whole(q.rat.Num())
	below, also := log2Whole(q.rat.Denom())
	return above - below, ok && also
}

// truncate converts to an integer type, as C does.
func (q quantity) truncate(t number.Type) quantity {
	var n *big.Int
	switch {
	case q.kind == unknown:
		return q
	case q.isZero():
		n = bigZero
	case q.kind == rational:
		n = new(big.Int).Quo(q.rat.Num(), q.rat.Denom())
	case q.kind != enclosed || q.span.abs().atLeast(t.Bits()):
		return quantity{kind: undefined}
	case q.span.top() <= 0:
		n = bigZero
	default:
		floor, ok := q.span.abs().floor()
		if !ok {
			return quantity{}
		}
		n = product(floor, big.NewInt(int64(q.span.sign())))
	}
	if !n.IsInt64() || t.Int(uint64(n.Int64())) != n.Int64() {
		return quantity{kind: undefined}
	}
	return fromWhole(n)
}

// round rounds q to t, if this precision is enough. If lenient, it takes a value
// that it cannot tell from a power of two for that power, which decides nothing
// but the unit of errors.
func (q quantity) round(t number.Type, lenient bool) (Value, bool) {
	switch {
	case q.kind == unknown:
		return Value{}, false
	case q.kind == undefined:
		return Value{State: Outside}, true
	case !t.IsFloat() && q.kind == rational:
		return represented(t, uint64(q.rat.Num().Int64())&t.Mask()), true
	case !t.IsFloat():
		return represented(t, 0), true
	case q.kind == special:
		return represented(t, t.Round(q.float)), true
	case q.kind == vast:
		return overflowed(t, q.float < 0), true
	}
	return roundInterval(t, q.interval(firstPrecision), lenient)
}

func roundInterval(t number.Type, a interval, lenient bool) (Value, bool) {
	const guard = 64 // bits kept below the unit
	sign, p := a.sign(), t.Precision()
	a = a.abs()
	switch {
	case sign == 0:
		return Value{}, false
	case a.atLeast(t.MaxExp() + 1):
		return overflowed(t, sign < 0), true
	case a.top() < t.MinExp()-p-guard:
		return underflowed(t, sign < 0), true
	case a.top() > t.MaxExp()+2:
		return Value{}, false
	}
	binade := t.MinExp()
	if a.atLeast(binade) {
		binade = clamped(a.exp) + a.lo.BitLen() - 1
	}
	a = a.fixed(guard + p - 1 - binade)
	count, open := a.doubled(p-1-binade).nearest(), !a.isPoint()
	lo, hi := difference(a.lo, shiftDown(count, guard)), difference(a.hi, shiftDown(count, guard))
	half := shiftDown(bigOne, guard-1)
	if hi.Cmp(half) > 0 || difference(hi, lo).BitLen() > 8 {
		return Value{}, false
	}
	n, offset := count.Uint64(), ratio(sum(lo, hi), -guard-1)
	switch straddles := lo.Sign() < 0 && hi.Sign() > 0; {
	case straddles && n&(t.MinNormal()-1) == 0:
		if !lenient {
			return Value{}, false
		}
		return represented(t, rounded(t, sign < 0, binade, n, 0).Bits), true
	case straddles:
		offset = 0
	case open || lo.CmpAbs(half) != 0:
		offset = min(max(offset, -maxOffset), maxOffset)
	case n&1 != 0: // a tie, which nearest took upwards
		n, offset = n-1, 0.5
	}
	return rounded(t, sign < 0, binade, n, offset), true
}

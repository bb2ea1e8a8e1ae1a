// Package precise is the arithmetic of the reference's slow path: exact
// rationals where they stay short, and else intervals of any precision.
package precise

import (
	"math"
	"math/big"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Kind is how much the slow path knows of a quantity.
type Kind uint8

const (
	Unknown   Kind = iota // nothing, at this precision
	Undefined             // C gives it no value
	Special               // a zero, an infinity or NaN
	Rational              // exactly, and it is not zero
	enclosed              // an interval, which may hold zero
	Vast                  // its sign, and that it is finite but beyond 2^(2^farExponent)
)

// Quantity is an extended real number, with IEEE 754's signed zeros and NaN.
type Quantity struct {
	Kind   Kind
	Float  float64  // Special: the value; Vast: 1 or -1
	Rat    *big.Rat // Rational
	span   Interval // enclosed
	height *height  // Rational and enclosed
}

// maxRational is the most bits that a rational keeps before it becomes an interval.
const maxRational = 1 << 15

// FromRat, FromFloat and FromBits are exact.
func FromRat(r *big.Rat) Quantity {
	if r.Sign() == 0 {
		return Quantity{Kind: Special}
	}
	return Quantity{Kind: Rational, Rat: r, height: ratHeight(r)}
}

func fromWhole(n *big.Int) Quantity { return FromRat(new(big.Rat).SetInt(n)) }

func FromFloat(f float64) Quantity {
	if IsSpecial(f) {
		return Quantity{Kind: Special, Float: f}
	}
	return FromRat(new(big.Rat).SetFloat64(f))
}

// IsSpecial reports whether f is a zero, an infinity or NaN.
func IsSpecial(f float64) bool { return math.Float64bits(f)<<1-1 >= 0x7ff<<53-1 }

func FromBits(t number.Type, bits uint64) Quantity {
	if t.IsFloat() {
		return FromFloat(t.Float64(bits))
	}
	return fromWhole(big.NewInt(t.Int(bits)))
}

// FromInterval takes the result of a function that may have failed.
func FromInterval(span Interval, ok bool) Quantity {
	if !ok {
		return Quantity{}
	}
	return Quantity{Kind: enclosed, span: span}
}

func (q Quantity) isZero() bool      { return q.Kind == Special && q.Float == 0 }
func (q Quantity) IsNaN() bool       { return q.Kind == Special && math.IsNaN(q.Float) }
func (q Quantity) isOne() bool       { return q.Kind == Rational && q.Rat.Num().Cmp(q.Rat.Denom()) == 0 }
func (q Quantity) HasInterval() bool { return q.Kind == Rational || q.Kind == enclosed }

// Representative is a float that behaves like q beside a zero, an infinity or NaN: q
// itself if it is one of those, and else its sign, if that is known.
func (q Quantity) Representative() (float64, bool) {
	switch q.Kind {
	case Rational:
		return float64(q.Rat.Sign()), true
	case enclosed:
		return float64(q.span.Sign()), q.span.Sign() != 0
	case Special, Vast:
		return q.Float, true
	case Unknown, Undefined:
	}
	return 0, false
}

// Interval encloses a zero, or a quantity that HasInterval.
func (q Quantity) Interval(prec int) Interval {
	switch {
	case q.Kind == Rational:
		return RatInterval(q.Rat, prec)
	case q.isZero():
		return Int(0)
	}
	return q.span
}

// Argument is like Interval, with prec bits after the point where it can.
func (q Quantity) Argument(prec int) Interval {
	if q.Kind == Rational {
		prec += max(q.Rat.Num().BitLen()-q.Rat.Denom().BitLen(), 0)
	}
	return q.Interval(prec)
}

func (q Quantity) Neg() Quantity {
	switch q.Kind {
	case Rational:
		q.Rat = new(big.Rat).Neg(q.Rat)
	case enclosed:
		q.span = q.span.Neg()
	case Special, Vast:
		q.Float = -q.Float
	case Unknown, Undefined:
	}
	return q
}

func (q Quantity) Abs() Quantity {
	switch q.Kind {
	case Rational:
		q.Rat = new(big.Rat).Abs(q.Rat)
	case enclosed:
		q.span = q.span.Abs()
	case Special, Vast:
		q.Float = math.Abs(q.Float)
	case Unknown, Undefined:
	}
	return q
}

// log2 returns k if q is 2^k.
func (q Quantity) log2() (int, bool) {
	if q.Kind != Rational || q.Rat.Sign() < 0 {
		return 0, false
	}
	above, ok := log2Whole(q.Rat.Num())
	below, also := log2Whole(q.Rat.Denom())
	return above - below, ok && also
}

// Truncate converts to an integer type, as C does.
func (q Quantity) Truncate(t number.Type) Quantity {
	var n *big.Int
	switch {
	case q.Kind == Unknown:
		return q
	case q.isZero():
		n = bigZero
	case q.Kind == Rational:
		n = new(big.Int).Quo(q.Rat.Num(), q.Rat.Denom())
	case q.Kind != enclosed || q.span.Abs().AtLeast(t.Bits()):
		return Quantity{Kind: Undefined}
	case q.span.Top() <= 0:
		n = bigZero
	default:
		floor, ok := q.span.Abs().floor()
		if !ok {
			return Quantity{}
		}
		n = product(floor, big.NewInt(int64(q.span.Sign())))
	}
	if !n.IsInt64() || t.Int(uint64(n.Int64())) != n.Int64() {
		return Quantity{Kind: Undefined}
	}
	return fromWhole(n)
}

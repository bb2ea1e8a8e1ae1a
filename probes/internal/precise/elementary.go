package precise

import (
	"math"
	"math/big"
)

// withoutInterval is f of a zero, an infinity or NaN, and unknown for any other a.
func withoutInterval(a Quantity, f func(float64) float64) Quantity {
	if a.Kind != Special {
		return Quantity{}
	}
	return FromFloat(f(a.Float))
}

// Floor is the greatest whole number that is not above a.
func (p *Pass) Floor(a Quantity) Quantity {
	if !a.HasInterval() {
		return withoutInterval(a, math.Floor)
	}
	if a.Kind == Rational {
		floor, _ := quotients(a.Rat.Num(), a.Rat.Denom())
		return fromWhole(floor)
	}
	if floor, ok := a.span.floor(); ok {
		return fromWhole(floor)
	}
	if a.span.IsPoint() {
		return FromInterval(a.span, a.span.Exp.Sign() >= 0) // too long for a rational, and whole
	}
	return FromInterval(a.span.Add(Interval{big.NewInt(-1), bigZero, bigZero}, p.Prec), true)
}

// Exponential is exp(a), or 2^a if binary.
func (p *Pass) Exponential(a Quantity, binary bool) Quantity {
	if !a.HasInterval() {
		return withoutInterval(a, math.Exp)
	}
	span := a.Argument(p.Prec)
	q := FromInterval(span.Exponential(binary, p.Prec))
	switch {
	case q.Kind == Unknown && span.AtLeast(farExponent):
		return Quantity{Kind: Vast, Float: 1}
	case q.Kind == enclosed && binary && a.Kind == Rational:
		q.height = p.powerHeight(FromFloat(2), a.Rat)
	}
	return q
}

// Logarithm is log(a), or log2(a) if binary.
func (p *Pass) Logarithm(a Quantity, binary bool) Quantity {
	switch sign, _ := a.Representative(); {
	case sign < 0:
		return FromFloat(math.NaN())
	case !a.HasInterval():
		return withoutInterval(a, math.Log)
	}
	if k, ok := a.log2(); ok && (binary || k == 0) {
		return FromFloat(float64(k))
	}
	return FromInterval(a.Interval(p.Prec).Logarithm(binary, p.Prec))
}

// Log10 is the logarithm to base 10 of a positive a.
func (p *Pass) Log10(a Quantity) Quantity {
	if a.Kind == Rational {
		k := int64(a.Rat.Num().TrailingZeroBits()) - int64(a.Rat.Denom().TrailingZeroBits())
		power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(max(k, -k)), nil))
		if k < 0 {
			power.Inv(power)
		}
		if a.Rat.Cmp(power) == 0 {
			return FromFloat(float64(k))
		}
	}
	return p.Div(p.Logarithm(a, false), FromInterval(Ln10.To(p.Prec), true))
}

// extend notes that a kth root joins the field.
func (p *Pass) extend(k int) { p.degree = min(p.degree*k, maxHeight+1) }

// Root is the real kth root.
func (p *Pass) Root(a Quantity, k int) Quantity {
	switch sign, _ := a.Representative(); {
	case sign < 0 && k%2 == 0:
		return FromFloat(math.NaN())
	case sign < 0:
		return p.Root(a.Neg(), k).Neg()
	case sign == 0 || !a.HasInterval():
		return withoutInterval(a, math.Sqrt)
	}
	if r, ok := rationalRoot(a, k); ok {
		return FromRat(r)
	}
	p.extend(k)
	return Quantity{Kind: enclosed, span: a.Interval(p.Prec).Root(k, p.Prec), height: a.height.root(k)}
}

func rationalRoot(a Quantity, k int) (*big.Rat, bool) {
	if a.Kind != Rational {
		return nil, false
	}
	twos := int(a.Rat.Num().TrailingZeroBits()) - int(a.Rat.Denom().TrailingZeroBits())
	if twos%k != 0 {
		return nil, false
	}
	var roots [2]*big.Int
	for i, n := range []*big.Int{a.Rat.Num(), a.Rat.Denom()} {
		zeros := int(n.TrailingZeroBits())
		root, whole := wholeRoot(ShiftDown(n, -zeros), k)
		if !whole {
			return nil, false
		}
		roots[i] = ShiftDown(root, zeros/k)
	}
	return new(big.Rat).SetFrac(roots[0], roots[1]), true
}

package precise

import "math"

// eighths is n*pi/4, for an n that is not zero.
func (p *Pass) eighths(n float64) Quantity {
	return FromInterval(HalfPi.To(p.Prec).Mul(Int(int(n)), p.Prec).Ldexp(-1), true)
}

// Arctangent is atan(a).
func (p *Pass) Arctangent(a Quantity) Quantity {
	if sum, ok := AtanSeries.Sum(a, p.Prec); ok {
		return sum
	}
	switch sign, _ := a.Representative(); {
	case a.Kind == Special:
		return p.Angle(a, FromFloat(1))
	case sign == 0 || !a.HasInterval():
		return Quantity{}
	case sign < 0:
		return p.Arctangent(a.Neg()).Neg()
	}
	const halvings = 3 // of the angle, which leave a tangent below 1/5
	prec := p.Prec + 8
	z := a.Interval(prec)
	for range halvings {
		z = z.Div(Int(1).Add(Int(1).Add(z.Mul(z, prec), prec).Root(2, prec), prec), prec)
	}
	angle, ok := AtanSeries.sum(z, prec)
	if !ok {
		return Quantity{}
	}
	return FromInterval(angle.Ldexp(halvings), true)
}

// Angle is atan2(y, x), with the special values of C's Annex F.
func (p *Pass) Angle(y, x Quantity) Quantity {
	if y.Kind == Special || x.Kind == Special {
		// The result is NaN, a zero or a multiple of pi/4, which the signs choose.
		angle := bySigns(y, x, math.Atan2)
		if angle.Kind != Rational {
			return angle
		}
		rounded, _ := angle.Rat.Float64()
		return p.eighths(math.Round(rounded / (math.Pi / 4)))
	}
	angle := p.Arctangent(p.Div(y, x))
	if side, _ := x.Representative(); side > 0 {
		return angle
	}
	side, known := y.Representative()
	if !known {
		return Quantity{}
	}
	return p.Add(angle, p.eighths(4*side))
}

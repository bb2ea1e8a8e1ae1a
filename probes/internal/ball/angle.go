package ball

import (
	"math"
	"sync"

	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

const atanEntries = 64

var atanSeries = NewSeries(precise.AtanSeries)

// atanTable holds atan(i/atanEntries).
var atanTable = sync.OnceValue(func() *[atanEntries + 1]Ball {
	var t [atanEntries + 1]Ball
	for i := 1; i < len(t); i++ {
		angle := precise.NewPass(tablePrecision).Arctangent(precise.FromFloat(float64(i) / atanEntries))
		t[i] = constant(angle.Interval(tablePrecision))
	}
	return &t
})

// Angle is atan2(a, b), with the special values of C's Annex F.
func (a Ball) Angle(b Ball) Ball {
	switch {
	case a.Failed() || b.Failed():
		return Failed
	case a.Special() || b.Special():
		// The result is NaN, a zero or a multiple of pi/4, which the signs choose.
		return HalfPi.Mul(FromFloat(math.Round(math.Atan2(a.Hi, b.Hi)/(math.Pi/4)) / 2))
	}
	y, x := a.Abs(), b.Abs()
	var angle Ball
	if y.Exp > x.Exp || y.Exp == x.Exp && y.Hi > x.Hi {
		angle = HalfPi.Add(x.Div(y).arctangent().Neg())
	} else {
		angle = y.Div(x).arctangent()
	}
	if b.Hi < 0 {
		angle = HalfPi.Ldexp(1).Add(angle.Neg())
	}
	return angle.WithSign(a.Hi)
}

// arctangent takes a positive a of at most about 1.
func (a Ball) arctangent() Ball {
	switch {
	case atanSeries.Covers(a):
		return atanSeries.Sum(a)
	case a.Reach != 0 || a.Failed():
		return Failed
	}
	x, radius := a.Unscaled()
	i := int(x.Hi*atanEntries + 0.5)
	c := float64(i) / atanEntries
	// tan(angle - atan(c)) is at most 2^-7. The first difference is exact, and the
	// radius goes with the result, since the difference may be smaller than it.
	above, below := New(TwoSum(x.Hi-c, x.Lo), 0, 0), Unity.AddProduct(x, Pair{Hi: c})
	r := above.Div(New(below, 0x1p-101, 0))
	if !r.Special() {
		r = atanSeries.Sum(r)
	}
	angle, err := atanTable()[i].Add(r).Unscaled()
	return New(angle, err+radius, 0)
}

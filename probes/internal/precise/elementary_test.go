package precise

import (
	"math"
	"testing"
)

// An enclosure hands one method's result to the next, so each must take any quantity.
func TestMethodsTakeEveryKind(t *testing.T) {
	p := NewPass(FirstPrecision)
	for name, f := range map[string]struct {
		enclose func(Quantity) Quantity
		want    func(float64) float64
	}{
		"floor": {p.Floor, math.Floor},
		"exp2":  {func(a Quantity) Quantity { return p.Exponential(a, true) }, math.Exp2},
		"log2":  {func(a Quantity) Quantity { return p.Logarithm(a, true) }, math.Log2},
		"sqrt":  {func(a Quantity) Quantity { return p.Root(a, 2) }, math.Sqrt},
		"cbrt":  {func(a Quantity) Quantity { return p.Root(a, 3) }, math.Cbrt},
	} {
		for _, x := range []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), -64, 64} {
			q, want := p.Settle(f.enclose(FromFloat(x))), f.want(x)
			got := q.Float
			if q.Kind == Rational {
				got, _ = q.Rat.Float64()
			}
			if q.Kind == Unknown || math.Float64bits(got) != math.Float64bits(want) && (!q.IsNaN() || !math.IsNaN(want)) {
				t.Errorf("%s(%v) is %v of kind %d, want %v", name, x, got, q.Kind, want)
			}
		}
		aroundZero := FromInterval(Interval{negated(BigOne), BigOne, bigZero}, true)
		for _, a := range []Quantity{{}, {Kind: Vast, Float: 1}, aroundZero} {
			if q := f.enclose(a); q.Kind == Special || q.Kind == Rational {
				t.Errorf("%s of kind %d passes for exact: %+v", name, a.Kind, q)
			}
		}
	}
}

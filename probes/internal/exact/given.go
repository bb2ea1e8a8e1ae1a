package exact

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Given is the Value of a number of type t that something else has computed.
func Given(t number.Type, bits uint64) Value { return represented(t, bits) }

// GivenDouble is the Value of a double, for a narrower float type.
func GivenDouble(t number.Type, f float64) Value {
	if f == 0 || math.IsNaN(f) || math.IsInf(f, 0) {
		return represented(t, t.Round(f))
	}
	binade := max(math.Ilogb(f), t.MinExp())
	if binade > t.MaxExp() {
		return overflowed(t, f < 0)
	}
	units := math.Ldexp(math.Abs(f), t.Precision()-1-binade)
	count := math.RoundToEven(units)
	return rounded(t, f < 0, binade, uint64(count), units-count)
}

// GivenPair is the f64 Value of a wider number that rounds to near. It is near * (1 + rest) or,
// where near is zero, rest times the smallest subnormal.
func GivenPair(near, rest float64) Value {
	const t = number.F64
	v := represented(t, math.Float64bits(near))
	if !(math.Abs(rest) <= 0.5) || rest == 0 || t.Abs(v.Bits) >= t.Inf() {
		return v
	}
	if near == 0 {
		v.offset = math.Abs(rest)
		return v
	}
	if v.power && rest < 0 { // it was rounded up into the next binade
		v.unit--
	}
	v.power, v.offset = false, min(max(rest*math.Ldexp(math.Abs(near), -int(v.unit)), -0.5), 0.5)
	return v
}

// FlushesTo reports whether flushing may make got of a given value. The least normal
// number counts, since whoever gave it may have rounded up to it.
func (v Value) FlushesTo(got uint64) bool {
	t := v.typ
	return got == v.Bits&t.Sign() && (t.Abs(v.Bits) < t.MinNormal() || t.Abs(v.Bits) == t.MinNormal() && v.offset <= 0)
}

package precise

import "math"

// Compare returns a number with the sign of a - b: zero if they are equal, and NaN
// if either is. No precision shows that two transcendental values are equal.
func (p *Pass) Compare(a, b Quantity) (gap float64, known bool) {
	x, ok := a.Representative()
	y, also := b.Representative()
	switch {
	case a.IsNaN() || b.IsNaN():
		return math.NaN(), a.Kind != Unknown && b.Kind != Unknown
	case a.Kind == Special && b.Kind == Special && x == y: // also two infinities
		return 0, true
	case ok && also && x*y < 0:
		return x, true
	case a.Kind == Vast && b.isBelowVast(p.Prec):
		return x, true
	case b.Kind == Vast && a.isBelowVast(p.Prec):
		return -y, true
	}
	return p.Settle(p.Add(a, b.Neg())).Representative()
}

func (q Quantity) isBelowVast(prec int) bool {
	return q.HasInterval() && q.Interval(prec).Top() < 1<<farExponent
}

package inputs

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
)

// mostDirected keeps the directed inputs within their half of the quick set.
const mostDirected = Quick / 2

// directed lists the distinct inputs that every sample holds, whatever the
// seed, the most telling first.
func directed(sig kernel.Signature, sp space) []Point {
	var points []Point
	listed := map[Point]bool{}
	add := func(p Point) {
		if len(points) < mostDirected && !listed[p] && sp.contains(p) {
			points, listed[p] = append(points, p), true
		}
	}
	t := sig.Type

	for _, p := range thresholds(sig, sp) {
		add(p)
	}

	// Every combination of notable values and of the domain's ends.
	notable := notableValues(t)
	notable = notable[:min(len(notable), [...]int{1: 128, 2: 48, 3: 14, 4: 7}[sig.Arity])]
	var combine func(p Point, operand int)
	combine = func(p Point, operand int) {
		if operand == sig.Arity {
			add(p)
			return
		}
		v := sp.ranges[operand]
		for _, p[operand] = range append(notable[:len(notable):len(notable)], t.FromRank(v.low), t.FromRank(v.high)) {
			combine(p, operand+1)
		}
	}
	combine(Point{}, 0)

	for _, u := range uses(sig.Reference.Root) {
		landmarks := function.Of(u.op).InputsIn(t).Landmarks
		if landmarks == nil {
			continue
		}
		for _, args := range landmarks(t) {
			d := u.bind(func(*draw.Source) draw.Args { return args }, sig.Arity)(draw.NewSource(t, 0))
			add(Point{d.X, d.Y, d.Z, d.W})
		}
	}

	if t.IsFloat() && sig.Arity == 1 {
		for _, sign := range []uint64{0, t.Sign()} {
			for e := draw.LeastExp(t); e <= t.MaxExp(); e++ {
				edge := t.Round(math.Ldexp(1, e)) | sign
				add(Point{edge})
				add(Point{edge - 1})
			}
		}
	}
	return points
}

func notableValues(t number.Type) []uint64 {
	var values []uint64
	if !t.IsFloat() {
		all := everything(t)
		for _, n := range []int64{0, 1, -1, 2, -2, 3, -3, all.high, all.low, all.high - 1, all.low + 1, 7, -7, 10, 13} {
			values = append(values, t.FromRank(n))
		}
		for _, e := range []int{15, 16, 24, 30, 31, 32, 53, 62} {
			if e < t.Bits()-1 {
				values = append(values, 1<<e-1, 1<<e, 1<<e+1, t.FromRank(-(1<<e + 1)))
			}
		}
		return values
	}
	one, half := t.Round(1), math.Ldexp(1, -t.Precision())
	values = []uint64{one, 0, t.Inf(), 1, t.MinNormal(), t.Inf() - 1}
	for _, b := range values {
		values = append(values, b|t.Sign())
	}
	values = append(values, t.NaN(), t.Round(0.5))
	for _, b := range []uint64{
		t.Round(2), t.Round(3), t.Round(0.5), t.MinNormal() - 1, t.MinNormal() / 2, one + 1, one - 1,
		t.Round(half), t.Round(half / 2), t.Round(1.5), t.Round(4), t.Round(10), t.Round(0.1), 3,
		t.Round(1/half) - 1, t.Round(math.Ldexp(1, t.MaxExp())), t.Inf() + 1,
	} {
		values = append(values, b, b|t.Sign())
	}
	return values
}

package judge

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// slack covers the roundings in turning one measure of error into another.
const slack = 0x1p-48

// scale turns absolute and relative errors into ULP, for exact values of a known range.
type scale struct {
	perUnit float64 // an absolute error of 1 is at least this many ULP
	units   float64 // and a relative error of 1 at least this many
}

// ruler makes the scales of one float type.
type ruler struct {
	minNormal, perLeast, binade float64 // the last is how many numbers a binade has
	reciprocal                  uint64  // less the pattern of a power of two, that of 1 over its spacing
}

func newRuler(t number.Type) ruler {
	fraction := t.Precision() - 1
	return ruler{
		minNormal: number.Pow2(t.MinExp()), perLeast: number.Pow2(fraction - t.MinExp()), binade: number.Pow2(fraction),
		reciprocal: uint64(2*1023+fraction) << 52,
	}
}

func (r *ruler) scale(least, greatest float64) scale {
	const exponent = 0x7ff << 52
	perUnit := math.Float64frombits(r.reciprocal - max(math.Float64bits(greatest), math.Float64bits(r.minNormal))&exponent)
	units := least * perUnit
	if units < r.binade { // the range is subnormal, or has several binades
		units = min(least*r.perLeast, r.binade)
	}
	return scale{perUnit: perUnit, units: units}
}

// limits are the largest errors that results of one standing can have in a
// piece, from some input on, without setting any record. One is negative if any would.
type limits struct {
	ulp, abs, rel float64
	negligible    float64 // in ULP: up to it, abs and rel do not apply
}

func (w *worker) limits(s standing, region exact.Region, start inputs.Point) limits {
	p, class := w.precision, misrounded
	m := &p.regions[region].unflushedMaxima
	l := limits{ulp: m.ulp.limit(s, &start), abs: m.abs.limit(s, &start), rel: m.rel.limit(s, &start), negligible: -1}
	if s == right {
		class = correct
		if l.ulp >= 0 && l.abs >= 0 && l.rel >= 0 {
			l.ulp, l.negligible = max(l.ulp, p.negligible), p.negligible
		}
	}
	l.ulp = min(l.ulp, w.tally.limit(class, start), p.tiles.at(&start).limit)
	return l
}

// of is the least of the limits, in ULP.
func (l *limits) of(s standing, in scale) float64 {
	abs, rel := l.abs*in.perUnit, l.rel*in.units*(1-slack)
	switch {
	case l.rel < 0:
		return -1
	case s != right:
	case l.rel >= 1: // no correct result is farther off
		rel = l.ulp
	case in.units <= 0.5: // it may underflow to zero
		return -1
	case rel < 0.5:
		// An error of e takes an exact value that is at least e above a whole number of units.
		rel = max(rel, l.rel*math.Floor(in.units)/(1-l.rel)*(1-slack))
	}
	return min(l.ulp, max(min(abs, rel), l.negligible))
}

// allowance is an error in ULP up to which results surely meet the budget.
func (b *budget) allowance(s standing, in scale) float64 {
	if s == right && (b.limits.ULP >= 0.5 || !b.hasLimit()) {
		return 0.5
	}
	if !b.hasLimit() {
		return -1
	}
	return max(b.limits.ULP, b.limits.Abs*in.perUnit, b.limits.Rel*in.units) * (1 - slack)
}

// allowance is the least of those of a region's budgets.
func (p *precision) allowance(s standing, region exact.Region, in scale) float64 {
	least := math.Inf(1)
	for i := range p.budgets {
		if b := &p.budgets[i]; b.regions.has(region) {
			least = min(least, b.allowance(s, in))
		}
	}
	return least
}

// surelyMisses reports whether a result with an error from low to high ULP misses
// the budget, but is not the farthest over. Its exact value lies in one binade, and
// is up to spread units above the least that the scale allows for.
func (b *budget) surelyMisses(s standing, start *inputs.Point, low, high float64, in scale, spread float64) bool {
	most := max(b.limits.ULP, b.limits.Abs*in.perUnit, b.limits.Rel*(in.units+spread))
	if most > 0 {
		high /= b.allowance(s, in)
	}
	return low > most*(1+4*slack) && high >= 0 && high <= b.worst.limit(s, start)
}

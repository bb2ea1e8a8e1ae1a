package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// namedIn is oneOf, without the empty value.
func namedIn[T ~string](field string, allowed []T, values ...T) *invalid {
	if slices.Contains(values, "") {
		return invalidf(field, "%s lacks a name: it is one of %s", field, join(allowed, "or"))
	}
	return oneOf(field, allowed, values...)
}

// checkPrecision refuses what the judge cannot have written, so that renderers may index and divide.
func checkPrecision(p *Precision) *invalid {
	if p == nil {
		return nil
	}
	bad := cmp.Or(namedIn("precision.source", verdict.Sources, p.Source), namedIn("precision.liberties", verdict.Liberties, p.Liberties...),
		checkErrors("precision.all.", &p.All), checkTypical(p.Typical), checkHistogram(p.Histogram), checkMap(p.Map))
	for _, region := range verdict.Regions {
		if e := p.In(region); e != nil {
			bad = cmp.Or(bad, checkErrors("precision."+string(region)+".", e))
		}
	}
	for i, o := range p.Budgets {
		path := fmt.Sprintf("precision.budgets.%d.", i)
		bad = cmp.Or(bad, checkBudget(path, o.Budget), oneOf(path+"worst_region", verdict.Regions, o.WorstRegion),
			atMost(path+"over", o.Over, "inputs", o.Inputs), atMost(path+"open", o.Open, "inputs", o.Inputs))
	}
	return bad
}

func checkBudget(path string, b verdict.Budget) *invalid {
	return cmp.Or(notNegative(path+"max_ulp", b.MaxULP), notNegative(path+"max_abs", b.MaxAbs), notNegative(path+"max_rel", b.MaxRel),
		namedIn(path+"region", verdict.Regions, b.Regions...))
}

func atMost(field string, n uint64, whole string, most uint64) *invalid {
	if n > most {
		return invalidf(field, "%s is %d, but it is a part of %s, which is %d", field, n, whole, most)
	}
	return nil
}

func checkErrors(path string, e *Errors) *invalid {
	if e.Inputs == 0 {
		return invalidf(path+"inputs", "%sinputs must be at least 1", path)
	}
	return cmp.Or(
		atMost(path+"wrong", e.Wrong, "inputs", e.Inputs), atMost(path+"open", e.Open, "inputs", e.Inputs),
		atMost(path+"undecided", e.Undecided, "inputs", e.Inputs),
		atMost(path+"non_finite", e.NonFinite, "wrong", e.Wrong), atMost(path+"flushed", e.Flushed, "wrong", e.Wrong),
		atMost(path+"flushed_non_finite", e.FlushedNonFinite, "both flushed and non_finite", min(e.Flushed, e.NonFinite)),
		notNegative(path+"overflow_ulp_opencl", e.OverflowULP), checkMaxima(path, &e.Maxima), checkMaxima(path+"unflushed.", e.Unflushed))
}

func checkMaxima(path string, m *verdict.Maxima) *invalid {
	if m == nil {
		return nil
	}
	return cmp.Or(notNegative(path+"max_ulp", m.MaxULP), notNegative(path+"max_abs", m.MaxAbs), notNegative(path+"max_rel", m.MaxRel),
		notNegative(path+"max_ulp_opencl", m.MaxULPLow))
}

func checkTypical(t *verdict.Typical) *invalid {
	const path = "precision.typical."
	switch {
	case t == nil:
		return nil
	case t.Inputs == 0:
		return invalidf(path+"inputs", path+"inputs must be at least 1")
	}
	return cmp.Or(atMost(path+"wrong", t.Wrong, "inputs", t.Inputs), atMost(path+"open", t.Open, "inputs", t.Inputs),
		notNegative(path+"p50_ulp", &t.P50ULP), notNegative(path+"p99_ulp", &t.P99ULP))
}

func checkHistogram(bars []verdict.Bar) *invalid {
	for i, bar := range bars {
		if bar.UpTo < 0 || i > 0 && bar.UpTo <= bars[i-1].UpTo {
			return invalidf(fmt.Sprintf("precision.histogram.%d", i), "the bars of precision.histogram must rise from 0")
		}
	}
	return nil
}

// farthestExponent is beyond the exponents of every type.
const farthestExponent = 1 << 15

func checkMap(m *verdict.ErrorMap) *invalid {
	const path = "precision.map."
	if m == nil {
		return nil
	}
	bands := func(field string, ends []int) *invalid {
		if len(ends) < 2 || !slices.IsSorted(ends) || len(slices.Compact(slices.Clone(ends))) < len(ends) ||
			ends[0] < -farthestExponent || ends[len(ends)-1] > farthestExponent {
			return invalidf(path+field, "%s needs two or more rising exponents", path+field)
		}
		return nil
	}
	bad, tiles := bands("x", m.X), len(m.X)-1
	if len(m.Y) > 0 {
		bad, tiles = cmp.Or(bad, bands("y", m.Y)), tiles*(len(m.Y)-1)
	}
	switch {
	case bad != nil:
		return bad
	case len(m.MaxULP) != tiles:
		return invalidf(path+"max_ulp", path+"max_ulp has %s, but its bands make %s", count(len(m.MaxULP), "tile"), thousands(tiles))
	case slices.ContainsFunc(m.MaxULP, func(v float64) bool { return v < 0 && v != -1 }):
		return invalidf(path+"max_ulp", path+"max_ulp has a negative error; a tile without one has -1")
	case slices.ContainsFunc(m.NonFinite, func(i int) bool { return i < 0 || i >= tiles }):
		return invalidf(path+"non_finite", path+"non_finite has an index outside the map's %s", count(tiles, "tile"))
	}
	return nil
}

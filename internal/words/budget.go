package words

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// BudgetFigure gives the largest error in the unit of a budget, over the inputs that this applies to:
// "an absolute error of 4.8e-07". It is empty unless the one limit is an absolute or a relative error.
func BudgetFigure(b verdict.Budget, p *verdict.Precision, againstBuild bool) string {
	if b.MaxULP != nil || (b.MaxAbs == nil) == (b.MaxRel == nil) || p == nil {
		return ""
	}
	var largest float64
	measured, open := false, false
	for _, region := range verdict.Regions {
		e := p.In(region)
		if e == nil || len(b.Regions) > 0 && !slices.Contains(b.Regions, region) {
			continue
		}
		m := &e.Maxima
		if b.AllowFlush {
			m = cmp.Or(e.Unflushed, m)
		}
		figure := m.MaxAbs
		if b.MaxRel != nil {
			figure = m.MaxRel
		}
		if e.Unbounded {
			return ""
		}
		largest, measured, open = max(largest, *cmp.Or(figure, new(0.0))), measured || figure != nil, open || e.Open > 0
	}
	what := "an absolute error"
	if b.MaxRel != nil {
		what = "a relative error"
	}
	if againstBuild {
		what = AgainstBuild(what)
	}
	switch {
	case !measured:
		return ""
	case largest == math.MaxFloat64:
		return what + " beyond any figure"
	case open:
		what += " bound"
	}
	// It has the digits that it takes to stay on its side of the limit.
	limit := *cmp.Or(b.MaxAbs, b.MaxRel)
	for digits := 3; ; digits++ {
		text := strconv.FormatFloat(largest, 'g', digits, 64)
		if read, _ := strconv.ParseFloat(text, 64); cmp.Compare(read, limit) == cmp.Compare(largest, limit) {
			return what + " of " + text
		}
	}
}

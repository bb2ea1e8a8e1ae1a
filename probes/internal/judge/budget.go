package judge

import (
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

// budget counts the inputs that miss a verdict.Budget.
type budget struct {
	verdict.Budget
	regions regionSet
	limits  exact.Error // negative where there is none

	over, open       uint64
	worst, worstOpen record // by excess
}

func newBudget(b verdict.Budget) budget {
	limit := func(given *float64) float64 {
		if given == nil {
			return -1
		}
		return *given
	}
	return budget{Budget: b, regions: newRegionSet(b.Regions), limits: exact.Error{ULP: limit(b.MaxULP), Abs: limit(b.MaxAbs), Rel: limit(b.MaxRel)}}
}

// newRegionSet takes no names to mean all.
func newRegionSet(names []verdict.Region) (set regionSet) {
	for i, name := range verdict.Regions {
		if len(names) == 0 || slices.Contains(names, name) {
			set |= 1 << i
		}
	}
	return set
}

func (b *budget) hasLimit() bool { return max(b.limits.ULP, b.limits.Abs, b.limits.Rel) >= 0 }

func (b *budget) meets(c class, e exact.Error) bool {
	return e != infinite && (e.ULP <= b.limits.ULP || e.Abs <= b.limits.Abs || e.Rel <= b.limits.Rel) ||
		c == flushed && b.AllowFlush || c == correct && !b.hasLimit()
}

// judge reports whether a result misses the budget, and then offers it to worst.
func (b *budget) judge(s *specimen, e exact.Error, worst *record) bool {
	if b.meets(s.class, e) {
		return false
	}
	worst.offer(b.excess(e), s)
	return true
}

// excess is an error over the limit that it comes nearest to meeting, or in ULP if none is above zero.
func (b *budget) excess(e exact.Error) float64 {
	if e == infinite || max(b.limits.ULP, b.limits.Abs, b.limits.Rel) <= 0 {
		return e.ULP
	}
	over := func(figure, limit float64) float64 {
		if limit <= 0 {
			return math.MaxFloat64
		}
		return figure / limit
	}
	return min(over(e.ULP, b.limits.ULP), over(e.Abs, b.limits.Abs), over(e.Rel, b.limits.Rel), math.MaxFloat64)
}

func (b *budget) merge(other *budget) {
	b.over += other.over
	b.open += other.open
	b.worst.merge(&other.worst)
	b.worstOpen.merge(&other.worstOpen)
}

package inputs

import (
	"cmp"
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

const (
	mostComparisons = 32
	// mostCrossings is how many are sought along one operand. A periodic function has no end of them.
	mostCrossings = 4
	// mostUndecided ends a search, since each such input takes milliseconds.
	mostUndecided = 4
)

// thresholds lists the inputs within three steps of where the two sides of a
// comparison cross. It searches, so that x*x < 2 is served as well as x < 2.
func thresholds(sig kernel.Signature, sp space) []Point {
	var comparisons []*formula.Node
	sig.Reference.Root.Visit(func(n *formula.Node) {
		if n.IsComparison() && len(comparisons) < mostComparisons {
			comparisons = append(comparisons, n)
		}
	})
	var points []Point
	source := draw.NewSource(sig.Type, 0)
	// The other operands may decide whether the comparison is reached, or where it turns.
	for range 1 + 3*min(sig.Arity-1, 1) {
		var base Point
		for operand, v := range sp.ranges {
			if base[operand] = source.Moderate(); !sp.allows(operand, base[operand]) {
				base[operand] = v.random(source)
			}
		}
		for _, n := range comparisons {
			below := formula.Reference{Root: formula.Apply(formula.Less, n.Args...), Stepwise: sig.Reference.Stepwise}
			c := crossings{t: sig.Type, below: exact.New(below), at: base}
			for operand, v := range sp.ranges {
				if n.Has(func(leaf *formula.Node) bool { return leaf.Op == formula.Operand && leaf.Index == operand }) {
					points = append(points, c.along(operand, rungs(sig.Type, v, n))...)
				}
			}
		}
	}
	return points
}

// rungs are the ranks between which a crossing is sought, in order: some across the range,
// small powers of two, and the comparison's literals, as fabs(x-3) < 0.01 needs.
func rungs(t number.Type, v interval, comparison *formula.Node) []int64 {
	const across = 32
	if t.IsFloat() {
		v = v.intersect(interval{t.Rank(t.Inf() | t.Sign()), t.Rank(t.Inf())})
	}
	ranks := []int64{v.high}
	for i := range uint64(across) {
		ranks = append(ranks, v.low+int64(v.last()/across*i))
	}
	add := func(f float64) {
		if t.IsFloat() {
			ranks = append(ranks, t.Rank(t.Round(f)), t.Rank(t.Round(-f)))
		} else if f < 0x1p62 {
			ranks = append(ranks, int64(f), -int64(f))
		}
	}
	add(0)
	for e := -8; e <= 8; e++ {
		add(math.Ldexp(1, e))
	}
	comparison.Visit(func(n *formula.Node) {
		if n.Op == formula.Literal {
			f, _ := n.Value.Float64()
			add(f)
		}
	})
	ranks = slices.DeleteFunc(ranks, func(r int64) bool { return r < v.low || r > v.high })
	slices.Sort(ranks)
	return slices.Compact(ranks)
}

// crossings finds where one side of a comparison stops or starts being below the other.
type crossings struct {
	t         number.Type
	below     *exact.Evaluator
	at        Point
	undecided int
}

func (c *crossings) along(operand int, rungs []int64) (points []Point) {
	with := func(rank int64) Point {
		p := c.at
		p[operand] = c.t.FromRank(rank)
		return p
	}
	isBelow := func(rank int64) bool {
		if c.undecided >= mostUndecided {
			return false
		}
		v := c.below.Eval(with(rank))
		if v.State == exact.Undecided {
			c.undecided++
		}
		return v.State == exact.Decided && v.Bits != 0
	}
	var found []int64
	for i := 1; i < len(rungs); i++ {
		low, high := rungs[i-1], rungs[i]
		side := isBelow(low)
		if side == isBelow(high) {
			continue
		}
		for low+1 < high {
			if middle := low + int64(uint64(high-low)/2); isBelow(middle) == side {
				low = middle
			} else {
				high = middle
			}
		}
		found = append(found, low)
	}
	// Those nearest 1 are the likeliest to be meant.
	remoteness := func(rank int64) float64 { return math.Abs(math.Log(math.Abs(c.t.Float64(c.t.FromRank(rank))))) }
	slices.SortStableFunc(found, func(a, b int64) int { return cmp.Compare(remoteness(a), remoteness(b)) })
	for _, rank := range found[:min(len(found), mostCrossings)] {
		for step := int64(-2); step <= 3; step++ {
			points = append(points, with(rank+step))
		}
	}
	return points
}

package inputs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

func checkRegions(regions []verdict.Region) error {
	for _, r := range regions {
		if !slices.Contains(verdict.Regions, r) {
			return fmt.Errorf("region %q: use %s%s", r, either(verdict.Regions), verdict.RegionHint(string(r)))
		}
	}
	return nil
}

// either writes "a, b or c".
func either(regions []verdict.Region) string { return words.Join(regions, "or") }

// restrict keeps s to some regions. It fails where the operands alone show that none has an input.
func (s *Set) restrict(regions []verdict.Region) error {
	if err := checkRegions(regions); err != nil {
		return err
	}
	t, lacks := s.sig.Type, func(r verdict.Region) bool { return !slices.Contains(regions, r) }
	switch {
	case len(regions) == 0, !slices.ContainsFunc(verdict.Regions, lacks), !t.IsFloat() && !lacks(verdict.Ordinary):
		return nil
	case !t.IsFloat():
		return fmt.Errorf("no input is %s, since every integer input is ordinary", either(regions))
	}
	s.regions = regions
	if s.points != nil && s.unforeseen {
		return nil
	}
	if s.points != nil {
		return s.restrictGiven()
	}
	// An operand puts its input in the operand's own region, or in a rarer one.
	rarest := 0
	for _, r := range regions {
		rarest = max(rarest, slices.Index(verdict.Regions, r))
	}
	for i, v := range s.space.ranges {
		if !slices.ContainsFunc(verdict.Regions[:rarest+1], func(r verdict.Region) bool { return len(v.operandsOf(t, r)) > 0 }) {
			return fmt.Errorf("no input is %s, since the domain has no such %s", either(regions), operandNames[i])
		}
	}
	return nil
}

func (s *Set) restrictGiven() error {
	reference, given := exact.New(s.sig.Reference), len(s.points)
	var others []verdict.Region
	s.points = slices.DeleteFunc(s.points, func(p Point) bool {
		v := reference.Eval(p)
		r := s.regionOf(&p, v)
		if v.State == exact.Outside || slices.Contains(s.regions, r) {
			return false
		}
		if !slices.Contains(others, r) {
			others = append(others, r)
		}
		return true
	})
	s.Len = uint64(len(s.points))
	if s.Len == 0 {
		return fmt.Errorf("every input of --at is %s, and --region asks for %s", either(others), either(s.regions))
	}
	if left := given - len(s.points); left > 0 {
		s.Note = strings.TrimPrefix(fmt.Sprintf("%s; left out as not %s: %d of the inputs of --at", s.Note, either(s.regions), left), "; ")
	}
	return nil
}

// Regions are the only ones that are to be tried, or nil for all. An exhaustive set holds the others too.
func (s *Set) Regions() []verdict.Region { return s.regions }

// Shortfall is a note if a sample of some regions ran out of inputs, and else empty.
func (s *Set) Shortfall(found uint64) string {
	if s.regions == nil || s.points != nil || s.Exhaustive || found >= s.Len {
		return ""
	}
	return fmt.Sprintf("the search for %s inputs found only %d of the %d that were asked for", either(s.regions), found, s.Len)
}

// mayReach reports whether some result puts an input with operands of a region in one that was asked for.
func (s *Set) mayReach(operands exact.Region) bool {
	return slices.ContainsFunc(verdict.Regions[operands:], func(r verdict.Region) bool { return slices.Contains(s.regions, r) })
}

// regionOf is the region of an input whose reference is v.
func (s *Set) regionOf(p *Point, v exact.Value) verdict.Region {
	return s.borders.Input(p[:s.sig.Arity], v).Name()
}

// operandsOf lists, in order, the values in v that are of a region as operands.
func (v interval) operandsOf(t number.Type, r verdict.Region) []interval {
	if !t.IsFloat() {
		if r == verdict.Ordinary {
			return []interval{v}
		}
		return nil
	}
	borders := exact.BordersOf(t)
	low, high := borders.Low, borders.High
	var magnitudes [][2]uint64
	switch r {
	case verdict.Ordinary:
		magnitudes = [][2]uint64{{low, high - 1}}
	case verdict.Extreme:
		magnitudes = [][2]uint64{{t.MinNormal(), low - 1}, {high, t.Inf() - 1}}
	case verdict.Subnormal:
		magnitudes = [][2]uint64{{1, t.MinNormal() - 1}}
	case verdict.Special:
		magnitudes = [][2]uint64{{0, 0}, {t.Inf(), t.Sign() - 1}}
	}
	var values []interval
	for _, m := range magnitudes {
		negative, positive := interval{t.Rank(m[1] | t.Sign()), t.Rank(m[0] | t.Sign())}, interval{t.Rank(m[0]), t.Rank(m[1])}
		values = append(slices.Insert(values, 0, negative), positive)
	}
	return intersectAll(values, v)
}

// intersect is empty if its low is above its high.
func (v interval) intersect(w interval) interval {
	return interval{max(v.low, w.low), min(v.high, w.high)}
}

func intersectAll(values []interval, v interval) (left []interval) {
	for _, w := range values {
		if w = w.intersect(v); w.low <= w.high {
			left = append(left, w)
		}
	}
	return left
}

package edge

import (
	"math"
	"slices"
)

// mostTries bounds how many conditions are tried for a claim that holds wherever they do.
const mostTries = 12

// wherever finds the conditions under which a result always has the fault, or is rightly what the
// fault would make it. It returns the witnesses that those leave.
func (l *lab) wherever(f fault, left []Result) ([]condition, []Result) {
	t, candidates := l.Type, l.candidates(f, left)
	var found []condition
	for range mostTries {
		best, most := -1, 0
		for i, c := range candidates {
			if n := c.count(t, left); n > most {
				best, most = i, n
			}
		}
		if best < 0 {
			break
		}
		c := candidates[best]
		candidates = slices.Delete(candidates, best, best+1)
		if c, ok := l.settle(f, c, left); ok && c.count(t, left) > 0 {
			found, left = append(found, c), c.without(t, left)
		}
	}
	return found, left
}

// candidates are the classes of each operand, and its widest ranges in which no input is known to
// lack the fault. Of two that hold as many witnesses, the earlier is the better.
func (l *lab) candidates(f fault, witnesses []Result) (list []condition) {
	t := l.Type
	for _, s := range sides {
		for operand := range l.Arity {
			whole := l.extent(operand, s)
			misses := []uint64{whole.low - 1, whole.high + 1}
			for _, tr := range l.profile(operand) {
				if whole.holds(t, &tr.Result) && l.bearing(f, tr.results) == miss {
					misses = append(misses, t.Abs(tr.In[operand]))
				}
			}
			slices.Sort(misses)
			for i := 1; i < len(misses) && whole.low <= whole.high; i++ {
				gap := condition{operand, s, misses[i-1] + 1, misses[i] - 1}
				if gap.low <= gap.high && l.promising(f, gap, witnesses) {
					list = append(list, gap)
				}
			}
		}
	}
	for operand := range l.Arity {
		for _, class := range []class{isZero, isInfinite, isNaN} {
			for _, s := range sides {
				c := classCondition(t, operand, class, s)
				if class == isNaN {
					c.side = bothSigns
				}
				if hits, misses := l.score(f, l.at(c, min(c.high, t.NaN()))); hits > 0 && misses == 0 {
					list = append(list, c)
					break
				}
			}
		}
	}
	return list
}

// promising reports whether a gap between misses ends the range, spans a binade and has a hit,
// or holds most witnesses. Between two neighbouring misses there is seldom anything to speak of.
func (l *lab) promising(f fault, gap condition, witnesses []Result) bool {
	t, whole := l.Type, l.extent(gap.subject, gap.side)
	switch {
	case gap.low == whole.low || gap.high == whole.high:
		return true
	case gap.holds(t, &witnesses[len(witnesses)/2]) && 2*gap.count(t, witnesses) > len(witnesses):
		return true
	}
	return gap.high-gap.low >= t.MinNormal() && slices.ContainsFunc(l.profile(gap.subject), func(tr trial) bool {
		return gap.holds(t, &tr.Result) && l.bearing(f, tr.results) == hit
	})
}

// settle narrows a candidate to the last value for which the claim holds, by bisection from a witness, and checks it.
func (l *lab) settle(f fault, c condition, witnesses []Result) (condition, bool) {
	t := l.Type
	if c.high == 0 || c.low >= t.Inf() {
		return c, true
	}
	var inside []uint64
	for i := range witnesses {
		if c.holds(t, &witnesses[i]) {
			inside = append(inside, t.Abs(c.value(&witnesses[i])))
		}
	}
	slices.Sort(inside)
	anchor := inside[len(inside)/2]
	if hits, misses := l.score(f, l.at(c, anchor)); hits == 0 || misses > 0 {
		return c, false
	}
	holds := func(magnitude uint64) bool {
		_, misses := l.score(f, l.at(c, magnitude))
		return misses == 0
	}
	last := func(end uint64) uint64 {
		if holds(end) {
			return end
		}
		good, bad := anchor, end
		for max(good, bad)-min(good, bad) > 1 {
			if middle := (good + bad) / 2; holds(middle) {
				good = middle
			} else {
				bad = middle
			}
		}
		return good
	}
	c.low, c.high = last(c.low), last(c.high)
	// A sliver is an accident of one witness, and its ends would round to nothing.
	if c.narrow(t) || t.Float64(c.high) < 1.002*t.Float64(c.low) {
		return c, false
	}
	_, misses := l.score(f, l.within(c))
	return c, misses == 0
}

// mostly finds the range of whole binades in which the hits outnumber the misses by the most.
func (l *lab) mostly(f fault, known []condition, left []Result) (best condition, ok bool) {
	const fewestHits = 8
	t, most := l.Type, 0
	for _, s := range sides {
		for operand := range l.Arity {
			whole := l.extent(operand, s)
			lead := make([]int, t.MaxExp()-exponent(t, 1)+1) // by binade
			for _, tr := range l.profile(operand) {
				if whole.holds(t, &tr.Result) && !slices.ContainsFunc(known, func(c condition) bool { return c.holds(t, &tr.Result) }) {
					lead[exponent(t, t.Abs(tr.In[operand]))-exponent(t, 1)] += int(l.bearing(f, tr.results))
				}
			}
			first, last, sum := bestRun(lead)
			if sum < fewestHits || sum <= most+most/8 {
				continue
			}
			most, best = sum, l.binades(whole, first+exponent(t, 1), last+exponent(t, 1))
		}
	}
	if most == 0 || best.count(t, left) == 0 {
		return best, false
	}
	hits, misses := l.score(f, l.within(best))
	return best, hits > misses
}

// bestRun is the stretch with the greatest sum. It takes in the zeros between it and either end.
func bestRun(values []int) (first, last, most int) {
	start, sum := 0, 0
	for i, v := range values {
		if sum <= 0 {
			start, sum = i, 0
		}
		if sum += v; sum > most {
			first, last, most = start, i, sum
		}
	}
	against := func(v int) bool { return v < 0 }
	if !slices.ContainsFunc(values[:first], against) {
		first = 0
	}
	if !slices.ContainsFunc(values[last+1:], against) {
		last = len(values) - 1
	}
	return first, last, most
}

// binades is the part of a range from above 2^first to below 2^(last+1).
func (l *lab) binades(c condition, first, last int) condition {
	t := l.Type
	if first > exponent(t, 1) {
		c.low = max(c.low, t.Round(math.Ldexp(1, first))+1)
	}
	c.high = min(c.high, t.Round(math.Ldexp(1, last+1))-1)
	return c
}

// sometimes finds conditions that hold all the witnesses left. It reports whether it does hold them all.
func (l *lab) sometimes(f fault, left []Result) (found []condition, all bool) {
	const mostClasses = 3
	t := l.Type
	if normal := slices.DeleteFunc(slices.Clone(left), func(r Result) bool { return l.worstClass(&r) != isNormal }); len(normal) > 0 {
		c, ok := l.hull(f, normal)
		if !ok {
			return nil, false
		}
		found, left = append(found, c), c.without(t, left)
	}
	for range mostClasses {
		var best condition
		most := 0
		for operand := range l.Arity {
			for class := range isNormal {
				c := classCondition(t, operand, class, bothSigns)
				if n := c.count(t, left); n > most {
					best, most = c, n
				}
			}
		}
		if most > 0 {
			found, left = append(found, best), best.without(t, left)
		}
	}
	return found, len(left) == 0
}

// hull is the range, of an operand or of the exact result, that holds all the witnesses and the fewest other inputs.
func (l *lab) hull(f fault, witnesses []Result) (best condition, ok bool) {
	// effort is what it is worth to the reader to be spared a second end, or the result.
	const effort = 0.04
	// A range that holds more of all inputs says nothing. With several operands, a wide one is mostly a side effect.
	t, least := l.Type, 0.55
	if l.Arity > 1 {
		least = 0.25
	}
	var others []Result
	for operand := range l.Arity {
		for _, tr := range l.profile(operand) {
			others = append(others, tr.Result)
		}
	}
	consider := func(c condition, cost float64) {
		if cost += float64(c.count(t, others)) / float64(max(len(others), 1)); cost < least && c.count(t, witnesses) == len(witnesses) {
			best, least, ok = c, cost, true
		}
	}
	for subject := exactResult; subject < l.Arity; subject++ {
		whole, cost := condition{subject, bothSigns, 1, t.Inf() - 1}, 0.0
		if subject == exactResult && f.kind == zeroSign {
			continue // that the result is zero goes without saying
		}
		if subject == exactResult { // which may underflow or overflow
			whole.low, whole.high, cost = 0, t.Inf(), effort
			for class := range isNormal {
				consider(classCondition(t, subject, class, bothSigns), effort/2)
			}
		} else {
			whole.side = l.commonSide(subject, witnesses)
		}
		low, high := t.Inf(), uint64(0)
		for i := range witnesses {
			magnitude := t.Abs(whole.value(&witnesses[i]))
			low, high = min(low, magnitude), max(high, magnitude)
		}
		if low >= t.Inf() || high == 0 || high > t.Inf() {
			continue
		}
		c := l.binades(whole, exponent(t, max(low, 2)-1), exponent(t, min(high, t.Inf()-1)))
		consider(condition{subject, c.side, c.low, whole.high}, cost)
		consider(condition{subject, c.side, whole.low, c.high}, cost)
		consider(c, cost+effort)
		if thin := (condition{subject, c.side, low, high}); thin.narrow(t) && low < high {
			consider(thin, cost-effort/2)
		}
	}
	return best, ok
}

// commonSide is the sign that an operand has in all witnesses, unless they are so few that this may be chance.
func (l *lab) commonSide(operand int, witnesses []Result) side {
	fewest := 3
	if l.Arity > 1 {
		fewest = 8
	}
	for _, s := range sides[1:] {
		other := func(r Result) bool { return !s.holds(l.Type, r.In[operand]) }
		if (len(witnesses) >= fewest || l.extent(operand, bothSigns).high == 0) && !slices.ContainsFunc(witnesses, other) {
			return s
		}
	}
	return bothSigns
}

// worstClass is the class of an input's most special operand.
func (k *Kernel) worstClass(r *Result) class {
	worst := isNormal
	for _, operand := range r.In[:k.Arity] {
		if c := classOf(k.Type, operand); c != isNormal && (worst == isNormal || worst == isSubnormal) {
			worst = c
		}
	}
	return worst
}

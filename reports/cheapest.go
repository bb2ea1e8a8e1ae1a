package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const cheapestKind = "cheapest"

// timingNoise is the ratio within which two times are a tie.
const timingNoise = 1.1

// comparable reports whether a ratio of two such costs means anything. PTX and IR are
// compiled again, and one of their instructions may become one or fifty.
func (c *Cost) comparable() bool {
	return c != nil && (c.Nanoseconds > 0 || c.countsMachineCode())
}

func (c *Cost) countsMachineCode() bool {
	return c.Instructions > 0 && slices.Contains([]string{"sass", "amdgpu", "x86-64", "aarch64"}, c.CountedIn)
}

// FindCheapest puts first among the findings, for each toolchain and target with costs, the cheapest
// flag set that passes the expectations and the budget. matrix.Check calls it once it has judged those.
func (r *Report) FindCheapest() {
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Kind == cheapestKind })
	if r.Partial || r.isPart() || !slices.ContainsFunc(r.Results, func(r Result) bool { return r.Cost != nil }) {
		return
	}
	passes := r.passes()
	l := arrange(r.Results)
	var found []Finding
	for _, g := range l.grids {
		if message := l.cheapest(g, passes); message != "" {
			found = append(found, Finding{cheapestKind, message})
		}
	}
	r.Findings = slices.Insert(r.Findings, 0, found...)
}

// passes holds the results that something judges, by index.
func (r *Report) passes() map[int]bool {
	passes := map[int]bool{}
	judge := func(i int, ok bool) {
		before, seen := passes[i]
		passes[i] = ok && (before || !seen) && r.Results[i].Status == verdict.OK
	}
	for i, result := range r.Results {
		if r.Budget != nil {
			judge(i, result.Budget != nil && result.Budget.Met)
		}
	}
	for _, e := range r.Expectations {
		for _, i := range e.Selected {
			judge(i, true)
		}
		for _, f := range e.Failures {
			if f.Result != nil {
				judge(*f.Result, false)
			}
		}
	}
	return passes
}

// offer is a flag set that passes, and its cost for each probe that is judged.
type offer struct {
	*row
	costs []*Cost
	total float64
}

// offers are the rows that pass for each of the probes that are judged and answered in some row.
func (l *layout) offers(g *grid, passes map[int]bool) (offers []offer, probes []string) {
	probes = slices.DeleteFunc(slices.Clone(g.probes), func(probe string) bool {
		return !slices.ContainsFunc(g.rows, func(w *row) bool {
			i, has := w.byProbe[probe]
			_, judged := passes[i]
			return has && judged && l.results[i].Status == verdict.OK
		})
	})
	for _, w := range g.rows {
		o := offer{row: w}
		for _, probe := range probes {
			if i, has := w.byProbe[probe]; has && passes[i] {
				o.costs = append(o.costs, cmp.Or(l.results[i].Cost, &Cost{}))
			}
		}
		if len(o.costs) == len(probes) {
			offers = append(offers, o)
		}
	}
	return offers, probes
}

// price adds up each offer's costs in the best unit that all have. The unit is empty if there is none.
func price(offers []offer) (unit string, tie float64) {
	all := func(has func(*Cost) bool) bool {
		return !slices.ContainsFunc(offers, func(o offer) bool { return slices.ContainsFunc(o.costs, func(c *Cost) bool { return !has(c) }) })
	}
	amount := func(c *Cost) float64 { return c.Nanoseconds }
	switch format := offers[0].costs[0].CountedIn; {
	case all(func(c *Cost) bool { return c.Nanoseconds > 0 }):
		unit, tie = "ns/element", timingNoise
	case all(func(c *Cost) bool { return c.countsMachineCode() && c.CountedIn == format }):
		unit, tie, amount = format+" instructions (a count, not a time)", 1, func(c *Cost) float64 { return float64(c.Instructions) }
	}
	for i := range offers {
		for _, c := range offers[i].costs {
			offers[i].total += amount(c)
		}
	}
	return unit, tie
}

func (l *layout) cheapest(g *grid, passes map[int]bool) string {
	offers, probes := l.offers(g, passes)
	if len(probes) == 0 || len(g.rows) < 2 {
		return ""
	}
	where := "for " + joinSome(probes, "and", 3) + " under " + g.name + labelled(" on ", g.first.Target)
	switch len(offers) {
	case 0:
		return "No flag set passes " + where + "."
	case 1:
		return fmt.Sprintf("The only flag set that passes %s, and so the cheapest, is %s.", where, offers[0].label)
	}
	unit, tie := price(offers)
	if unit == "" {
		return fmt.Sprintf("%d flag sets pass %s, but nothing shows which is cheapest: that needs times on a device, or counts of machine code.", len(offers), where)
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Compare(a.total, b.total) })
	// The same code costs the same, whatever the clock said.
	tied, dearer := []offer{}, []offer{}
	for _, o := range offers {
		if o.total <= tie*offers[0].total || l.sameCode(o.row, offers[0].row, probes) {
			tied = append(tied, o)
		} else {
			dearer = append(dearer, o)
		}
	}
	// A tie goes to the fewest flags, and then to the first in the matrix, so that noise does not choose.
	slices.SortFunc(tied, func(a, b offer) int {
		return cmp.Or(len(a.first.Flags)-len(b.first.Flags), a.results[0]-b.results[0])
	})
	best := tied[0]
	amount := significant(best.total) + " " + unit
	if len(probes) > 1 {
		amount += " in all"
	}
	message := fmt.Sprintf("The cheapest flag set that passes %s is %s, at %s", where, best.label, amount)
	var others []string
	for _, o := range tied[1:] {
		others = append(others, o.label)
	}
	if len(others) > 0 {
		message += "; it ties with " + joinSome(others, "and", 3)
		if tie > 1 {
			message += ", within timing noise"
		}
	}
	if len(dearer) > 0 {
		message += fmt.Sprintf("; the next, %s, costs %.2fx", dearer[0].label, dearer[0].total/best.total)
	}
	return message + "."
}

// sameCode reports whether two builds' kernels are the same machine code, in the same floating-point mode.
func (l *layout) sameCode(v, w *row, probes []string) bool {
	return !slices.ContainsFunc(probes, func(probe string) bool {
		a, b := &l.results[v.byProbe[probe]], &l.results[w.byProbe[probe]]
		x, y := cmp.Or(a.SASS, a.Code), cmp.Or(b.SASS, b.Code)
		return x == nil || y == nil || x.Digest == "" || x.Digest != y.Digest || a.Verdict != b.Verdict || !cmp.Or(a.Cost, &Cost{}).countsMachineCode()
	})
}

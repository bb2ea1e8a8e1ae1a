package reports

import (
	"fmt"
	"strconv"
)

// cost gives a result's price, and its ratio to the first result of the same
// grid and probe that was measured in the same way.
func (l *layout) cost(i int) []string {
	c := l.results[i].Cost
	amount, unit := c.amount()
	if amount == 0 {
		return nil
	}
	words := count(c.Instructions, joinPresent(" ", c.CountedIn, "instruction"))
	if c.Nanoseconds > 0 {
		words = significant(amount) + " " + unit
	}
	g := l.rowOf[i].grid
	if len(g.rows) == 1 || !c.comparable() {
		return []string{words}
	}
	for _, w := range g.rows {
		if j, ok := w.byProbe[l.results[i].Probe]; ok {
			if base, baseUnit := l.results[j].Cost.amount(); base > 0 && baseUnit == unit {
				return []string{fmt.Sprintf("%.2fx", amount/base), "(" + words + ")"}
			}
		}
	}
	return []string{words}
}

func (c *Cost) amount() (amount float64, unit string) {
	switch {
	case c == nil:
		return 0, ""
	case c.Nanoseconds > 0:
		return c.Nanoseconds, "ns/element"
	}
	return float64(c.Instructions), joinPresent(" ", c.CountedIn, "instructions")
}

func significant(v float64) string {
	if v >= 100 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// costCaption explains a grid's costs, if it has any to compare.
func (l *layout) costCaption(g *grid) string {
	var ratios, counts string
	for _, w := range g.rows {
		for _, i := range w.results {
			switch c := l.results[i].Cost; {
			case c == nil || len(g.rows) == 1:
			case c.comparable():
				ratios = "A cost is a ratio to that of the first flag set that has one."
			default:
				counts = "Code that is still to be compiled, such as PTX, is counted but not compared: one instruction may become dozens."
			}
		}
	}
	return joinPresent(" ", ratios, counts)
}

package reports

// withCaveat marks, wherever its verdict is shown, a result whose build is not quite the user's.
const withCaveat = "with a caveat"

func (r *Result) mark() string {
	if r == nil || len(r.Caveats) == 0 {
		return ""
	}
	return withCaveat
}

// markedName is for a list of tests, which shows little but names.
func (r *Result) markedName() string { return joinPresent(", ", r.name(), r.mark()) }

// caveats says each caveat of a grid's results once, to stand beside its table.
func (l *layout) caveats(g *grid) []string {
	var same groups[string, int]
	total := 0
	for _, w := range g.rows {
		total += len(w.results)
		for _, i := range w.results {
			for _, caveat := range l.results[i].Caveats {
				same.add(caveat, i)
			}
		}
	}
	var lines []string
	for caveat, results := range same.all {
		scope := ""
		if len(results) < total {
			scope = " for " + l.scope(results, 2)
		}
		lines = append(lines, fullStop("Caveat"+scope+": "+shorten(caveat, markdownItem)))
	}
	return firstFew(lines, 5, func(rest int) string { return "The notes have " + count(rest, "more caveat") + "." })
}

package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// sheet is a grid as text and Markdown show it, with what does not differ folded away.
type sheet struct {
	// rows are groups of the grid's rows that read the same. The first of each is shown.
	rows [][]int
	// columns depend on the flags, and have a cell for each of the grid's rows. The steady ones do not.
	columns, steady []column
	footnotes       []footnote
	// source is what the cells rest on, unless one says otherwise.
	source      string
	costCaption string
}

// column is for the probes that read the same under every flag set.
type column struct {
	probes []string
	cells  []cell
}

// cell is empty where there is no result.
type cell struct{ text, cost, word string }

// footnote holds edges, which are too long for a cell and common to many.
type footnote struct{ mark, text string }

func (l *layout) sheet(g *grid) *sheet {
	s := &sheet{source: l.usualSource(g), costCaption: l.costCaption(g)}
	cells, marks := map[string][]cell{}, map[string]string{}
	var alike groups[string, string]
	for _, w := range g.rows {
		for _, probe := range g.probes {
			var c cell
			if i, ok := w.byProbe[probe]; ok {
				c = cell{s.cellText(&l.results[i], marks), strings.Join(l.cost(i), " "), l.results[i].word()}
			}
			cells[probe] = append(cells[probe], c)
		}
	}
	for _, probe := range g.probes {
		alike.add(fmt.Sprintf("%q", cells[probe]), probe)
	}
	for _, probes := range alike.all {
		c := column{probes, cells[probes[0]]}
		if slices.ContainsFunc(c.cells, func(other cell) bool { return other != c.cells[0] }) {
			s.columns = append(s.columns, c)
		} else {
			s.steady = append(s.steady, c)
		}
	}
	var rows groups[string, int]
	for y := range g.rows {
		var across []cell
		for _, c := range s.columns {
			across = append(across, c.cells[y])
		}
		rows.add(fmt.Sprintf("%q", across), y)
	}
	for _, same := range rows.all {
		s.rows = append(s.rows, same)
	}
	return s
}

// usualSource is never the model: each cell that comes from that says so.
func (l *layout) usualSource(g *grid) string {
	usual := ""
	for _, w := range g.rows {
		for _, i := range w.results {
			if basis := l.results[i].Basis; basis == verdict.Device || basis == verdict.Emulated && usual == "" {
				usual = string(basis)
			}
		}
	}
	return usual
}

// basis is for a heading, which names the device if there is one.
func (s *sheet) basis() string {
	if s.source == string(verdict.Emulated) {
		return s.source
	}
	return ""
}

func (s *sheet) cellText(r *Result, marks map[string]string) string {
	figure, rate, edges := r.PrecisionWords()
	var mark, flushes, source string
	switch text := someEdges(edges); {
	case text == flushesSubnormals:
		flushes = string(verdict.Flushes)
	case text != "":
		if marks[text] == "" {
			marks[text] = "[" + letters(len(marks)) + "]"
			s.footnotes = append(s.footnotes, footnote{marks[text], text})
		}
		mark = marks[text]
	}
	if r.Status == verdict.OK && r.Basis != "" && r.source() != s.source {
		source = "(" + r.source() + ")"
	}
	return joinPresent(" ", joinPresent(", ", figure, rate, flushes, r.budgetWords(), r.observedWords(), r.mark()), source, mark)
}

// letters counts a, b, ... z, aa, ab.
func letters(n int) string {
	last := string(rune('a' + n%26))
	if n < 26 {
		return last
	}
	return letters(n/26-1) + last
}

// tabulate lays out the columns that depend on the flags, with the headings in the first row and column.
func tabulate[T any](s *sheet, labels []string, transposed bool, label func(string) T, probes func([]string) T, show func(cell) T) [][]T {
	table := [][]T{{label("flags")}}
	for _, c := range s.columns {
		table[0] = append(table[0], probes(c.probes))
	}
	for _, same := range s.rows {
		row := []T{label(labels[same[0]])}
		for _, c := range s.columns {
			row = append(row, show(c.cells[same[0]]))
		}
		table = append(table, row)
	}
	if !transposed {
		return table
	}
	turned := make([][]T, len(table[0]))
	for _, row := range table {
		for x, item := range row {
			turned[x] = append(turned[x], item)
		}
	}
	turned[0][0] = label("probe")
	return turned
}

func (s *sheet) steadyHeading(labels []string) string {
	if len(labels) == 1 {
		return labels[0]
	}
	return "with " + everyFlagSet
}

// remarks name the flag sets that have no row of their own, and explain the costs.
func (s *sheet) remarks(labels []string) []string {
	var lines []string
	for _, same := range s.rows {
		var names []string
		for _, y := range same {
			names = append(names, labels[y])
		}
		switch {
		case len(names) == 1:
		case len(s.columns) == 0:
			lines = append(lines, "The flag sets: "+strings.Join(names, "; "))
		default:
			lines = append(lines, "The same as "+names[0]+": "+strings.Join(names[1:], "; "))
		}
	}
	if s.costCaption != "" {
		lines = append(lines, s.costCaption)
	}
	return lines
}

// shortLabels takes a long start that all the flag sets share out of their labels.
func (g *grid) shortLabels() (labels []string, common string) {
	shared := flagUnits(g.rows[0].first.Flags)
	for _, w := range g.rows {
		labels = append(labels, w.label)
		units := flagUnits(w.first.Flags)
		n := 0
		for n < min(len(shared), len(units)) && shared[n] == units[n] {
			n++
		}
		shared = shared[:n]
	}
	common = strings.Join(shared, " ")
	if len(g.rows) == 1 || len(common) < 30 {
		return labels, ""
	}
	for i, label := range labels {
		if labels[i] = strings.TrimLeft(strings.TrimPrefix(label, common), "; "); labels[i] == "" {
			labels[i] = "(nothing more)"
		}
	}
	return labels, common
}

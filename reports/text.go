package reports

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

const (
	textWidth = 100
	// Text shows this many notes, and lines of a message.
	textNotes, textMessageLines = 20, 12
)

// terminal writes paragraphs of wrapped and harmless text.
type terminal struct {
	w      *bufio.Writer
	colour bool
	// A blank line is owed before the next line, if any follows.
	started, blank bool
}

func (t *terminal) line(s string) {
	if t.blank {
		fmt.Fprintln(t.w)
	}
	fmt.Fprintln(t.w, strings.TrimRight(s, " "))
	t.started, t.blank = true, false
}

func (t *terminal) gap() { t.blank = t.started }

// hang writes text after a lead, such as a bullet, wrapped with a hanging indent.
func (t *terminal) hang(lead, text string, colour plain.Colour) {
	if text == "" {
		return
	}
	for _, line := range plain.Wrap(text, textWidth-len(lead)) {
		if t.colour {
			line = colour.Paint(line)
		}
		t.line(lead + line)
		lead = strings.Repeat(" ", len(lead))
	}
}

func (t *terminal) heading(s string) {
	t.gap()
	t.hang("", s, plain.Bold)
}

func writeText(w *bufio.Writer, r *Report, style Style) error {
	t, l := &terminal{w: w, colour: style.Colour}, arrange(r.Results)
	t.hang("", r.Summary, plain.Bold)
	t.hang("", r.caveat(), plain.Red)
	if r.Summary != "" {
		t.answer(l)
	} else {
		for _, g := range l.grids {
			t.grid(l, g)
		}
		t.remarks("Not ok", l.problems(), len(r.Results))
		t.remarks("Notes on results", l.notes(), textNotes)
	}
	t.bullets("Notes", r.Notes)
	t.bullets("Findings", r.findingMessages())
	outcomes := r.outcomes()
	t.expectations(outcomes)

	t.gap()
	if r.Summary == "" {
		t.hang("", tally(r.Results)+".", plain.Bold)
		t.hang("", score(outcomes), plain.Bold)
		if r.Partial {
			t.hang("", r.caveat(), plain.Red)
		}
	}
	t.hang("", r.settings(), plain.Faint)
	return nil
}

// findingMessages leaves out what the evidence for a lone result says already.
func (r *Report) findingMessages() []string {
	if r.Summary != "" && len(r.Results) == 1 {
		return nil
	}
	var messages []string
	for _, f := range r.Findings {
		messages = append(messages, f.Message)
	}
	return messages
}

func (t *terminal) bullets(heading string, items []string) {
	if len(items) > 0 {
		t.heading(heading)
	}
	for _, item := range items {
		t.hang("  - ", item, "")
	}
}

func (t *terminal) remarks(heading string, remarks []remark, most int) {
	if len(remarks) > 0 {
		t.heading(heading)
	}
	for _, r := range remarks[:min(most, len(remarks))] {
		if r.status == "" {
			t.hang("  - ", r.sentence(), "")
			continue
		}
		t.hang("  - ", string(r.status)+": "+r.scope, colourOf(string(r.status)))
		t.hang("      ", firstLines(r.message, textMessageLines), "")
	}
	if len(remarks) > most {
		t.hang("  - ", fmt.Sprintf("and %s more, which the JSON and HTML reports have", thousands(len(remarks)-most)), "")
	}
}

func firstLines(s string, most int) string {
	return shorten(strings.Join(firstFew(strings.Split(s, "\n"), most, moreLines), "\n"), 250*most)
}

func (t *terminal) expectations(outcomes []outcome) {
	if len(outcomes) > 0 {
		t.heading("Expectations")
	}
	for _, o := range outcomes {
		t.hang("  "+o.State+"  ", o.Title, colourOf(o.State))
		for _, failure := range o.someFailures() {
			t.hang("         - ", failure, "")
		}
	}
}

func colourOf(word string) plain.Colour {
	switch word {
	case string(verdict.Correct), holds:
		return plain.Green
	case string(verdict.Flushes):
		return plain.Cyan
	case string(verdict.Approximate):
		return plain.Yellow
	case string(verdict.Misrounds), fails:
		return plain.Red
	case string(verdict.Failed), string(verdict.Missing), string(verdict.Rejected):
		return plain.Magenta
	}
	return ""
}

// answer gives the evidence behind a summary, build by build.
func (t *terminal) answer(l *layout) {
	for _, g := range l.grids {
		for _, w := range g.rows {
			t.heading(g.title() + ": " + w.label)
			own, shared := l.evidenceOfRow(w)
			for n, i := range w.results {
				result := &l.results[i]
				if len(own[n]) > 1 || n > 0 && len(own[n-1]) > 1 {
					t.blank = n > 0
				}
				t.hang("  ", result.Probe+": "+result.brief(), colourOf(result.word()))
				t.facts(own[n])
			}
			if len(shared) > 0 {
				t.gap()
				t.hang("  ", "all these probes:", "")
				t.facts(shared)
			}
		}
	}
}

func (t *terminal) facts(facts []fact) {
	for _, f := range facts {
		lead := fmt.Sprintf("    %-14s", f.Label)
		for _, line := range f.Lines {
			if f.Kind == commands {
				indent := strings.Repeat(" ", len(lead))
				wrapped := plain.WrapCommand(line, indent, textWidth)
				wrapped[0] = lead + strings.TrimPrefix(wrapped[0], indent)
				for _, piece := range wrapped {
					t.line(piece)
				}
			} else {
				t.hang(lead, firstLines(line, 2*textMessageLines), "")
			}
			lead = strings.Repeat(" ", len(lead))
		}
	}
}

func (t *terminal) grid(l *layout, g *grid) {
	title := g.title()
	if subtitle := l.subtitle(g); subtitle != "" {
		title += " (" + subtitle + ")"
	}
	t.heading(title)

	labels, common := g.shortLabels()
	t.hang("", labelled("Every flag set starts with: ", common), "")
	verdictCell := func(i int) plain.Cell {
		r := &l.results[i]
		return plain.Cell{Pieces: r.pieces(), Colour: colourOf(r.word()), Titled: true}
	}
	// Many probes under few flag sets read better down the page.
	tall := func() bool {
		return g.table(labels, true, verdictCell).Parts(textWidth) < g.table(labels, false, verdictCell).Parts(textWidth)
	}
	transposed := tall()
	numbered := slices.ContainsFunc(labels, func(s string) bool { return len(s) > 120 || transposed && len(s) > 60 }) ||
		slices.ContainsFunc(g.rows, func(w *row) bool { return len(w.first.Files) > 0 })
	if numbered {
		for n, w := range g.rows {
			lead := fmt.Sprintf("[%d] ", n+1)
			t.hang(lead, labels[n], "")
			t.hang(strings.Repeat(" ", len(lead)), w.first.filesLine(), plain.Faint)
			labels[n] = strings.TrimSpace(lead)
		}
		transposed = tall()
	}
	t.table(g.table(labels, transposed, verdictCell))
	t.gap()
	for _, caveat := range l.caveats(g) {
		t.hang("", caveat, plain.Yellow)
	}
	if l.hasCost(g) {
		t.gap()
		t.hang("", costCaption+":", "")
		t.table(g.table(labels, transposed, func(i int) plain.Cell { return plain.Words(strings.Join(l.cost(i), " ")) }))
	}
}

// pieces splits a cell's text where it may wrap: after the verdict and its basis,
// and after each comma.
func (r *Result) pieces() []string {
	s := r.headline()
	if r.Status == verdict.OK && r.Basis != "" {
		s += " (" + string(r.Basis) + ")"
	}
	s = plain.OneLine(s) + labelled("\n", joinPresent(", ", strings.Join(r.errorWords(), ", "), r.mark()))
	return strings.Split(strings.ReplaceAll(s, ", ", ",\n"), "\n")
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

// table shows a dash where there is no result, or cell has nothing to say of it.
func (g *grid) table(labels []string, transposed bool, cell func(result int) plain.Cell) plain.Table {
	corner, down, across := "flags", labels, g.probes
	if transposed {
		corner, down, across = "probe", across, down
	}
	table := plain.Table{{plain.Words(corner)}}
	for _, heading := range across {
		table[0] = append(table[0], plain.Words(heading))
	}
	for y, heading := range down {
		cells := []plain.Cell{plain.Words(heading)}
		for x := range across {
			var c plain.Cell
			if i, ok := g.at(y, x, transposed); ok {
				c = cell(i)
			}
			if len(c.Pieces) == 0 {
				c = plain.Words("-")
			}
			cells = append(cells, c)
		}
		table = append(table, cells)
	}
	return table
}

func (t *terminal) table(table plain.Table) {
	t.gap()
	for _, line := range table.Lines(textWidth, t.colour) {
		if isRule := strings.Trim(line, "- ") == ""; isRule && t.colour {
			line = plain.Faint.Paint(line)
		}
		t.line(line)
	}
}

package reports

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	md "github.com/flagmatrix/flagmatrix/reports/internal/markdown"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

const (
	markdownColumns = 6    // of a table, beside its headings
	markdownItem    = 2000 // bytes of one message
	markdownListing = 24   // deciding lines of one listing
)

// writeMarkdown puts the answer first. Each section may take only a part of the
// room that is left, so that a long one does not crowd out the rest.
func writeMarkdown(w *bufio.Writer, r *Report, _ Style) error {
	d, l, outcomes := md.NewDocument(), arrange(r.Results), r.outcomes()
	if caveat := r.caveat(); caveat != "" {
		d.Add("warnings", "", 1, "> **"+md.Prose(caveat)+"**\n\n")
	}
	var lead []string
	for line := range strings.Lines(cmp.Or(r.Summary, tally(r.Results)+".")) {
		if line = md.Prose(shorten(line, 4*markdownItem)); line != "" {
			lead = append(lead, "**"+line+"**\n\n")
		}
	}
	d.Add("lines of the answer", "", 0.5, lead...)
	if len(outcomes) > 0 {
		d.Add("lines of the answer", "", 1, "**"+score(outcomes)+"**\n\n")
	}
	d.Add("expectations", "### Expectations\n\n", 0.4, markdownOutcomes(outcomes)...)
	d.Add("findings", "### Findings\n\n", 0.3, markdownBullets(r.findingMessages())...)
	for _, g := range l.grids {
		markdownGrid(d, l, g)
	}
	var problems []string
	for _, p := range l.problems() {
		problems = append(problems, "**"+string(p.status)+"**: "+md.Prose(p.scope)+"\n\n"+md.Block("text", firstLines(p.message, textMessageLines)))
	}
	d.Add("messages", "### Not ok\n\n", 0.5, problems...)
	notes := slices.Clone(r.Notes)
	if r.Summary == "" {
		for _, note := range l.notes() {
			notes = append(notes, note.sentence())
		}
	}
	d.Add("notes", "### Notes\n\n", 0.25, markdownBullets(notes)...)
	d.Add("notes", "", 1, md.Prose(shorten(r.settings(), markdownItem))+"\n\n")
	d.Add("builds' evidence", "### Evidence\n\n", 1, l.markdownEvidence()...)
	_, err := w.WriteString(d.String())
	return err
}

func markdownBullets(items []string) []string {
	bullets := make([]string, len(items))
	for i, item := range items {
		bullets[i] = "- " + md.Prose(shorten(item, markdownItem)) + "\n"
	}
	return bullets
}

// markdownOutcomes puts the expectations that fail first.
func markdownOutcomes(outcomes []outcome) []string {
	var failing, others []string
	for _, o := range outcomes {
		item := "- **" + o.State + "** " + md.Prose(shorten(o.Title, markdownItem)) + "\n"
		for _, bullet := range markdownBullets(o.someFailures()) {
			item += "  " + bullet
		}
		if o.State == fails {
			failing = append(failing, item)
		} else {
			others = append(others, item)
		}
	}
	return append(failing, others...)
}

func markdownGrid(d *md.Document, l *layout, g *grid) {
	heading := "### " + md.Prose(shorten(g.title(), 200)) + "\n\n"
	if subtitle := l.subtitle(g); subtitle != "" {
		heading += md.Prose(shorten(subtitle, markdownItem)) + "\n\n"
	}
	for _, caveat := range l.caveats(g) {
		heading += "> **" + md.Prose(caveat) + "**\n\n"
	}
	labels, common := g.shortLabels()
	if common != "" {
		heading += "Every flag set starts with " + md.Code(shorten(common, markdownItem)) + "\n\n"
	}
	var down, across []string
	for n, w := range g.rows {
		down = append(down, md.Code(shorten(labels[n], markdownItem))+labelled("<br>", md.Prose(w.first.filesLine())))
	}
	for _, probe := range g.probes {
		across = append(across, md.Code(probe))
	}
	corner := "flags"
	if g.tall() {
		corner, down, across = "probe", across, down
	}
	for start := 0; start < len(across); start += markdownColumns {
		end := min(start+markdownColumns, len(across))
		var rows []string
		for y, label := range down {
			cells := []string{label}
			for x := start; x < end; x++ {
				cells = append(cells, l.markdownCell(g.at(y, x, g.tall())))
			}
			rows = append(rows, md.Row(cells...))
		}
		d.Add("table rows", heading+md.Head(append([]string{corner}, across[start:end]...)...), 0.7, rows...)
		heading = md.Prose(shorten(g.title(), 200)) + ", continued:\n\n"
	}
}

func (l *layout) markdownCell(i int, present bool) string {
	if !present {
		return "-"
	}
	r := &l.results[i]
	text := md.Prose(r.brief())
	if r.Status == verdict.OK && r.Verdict != verdict.Correct {
		text = strings.Replace(text, r.word(), "**"+r.word()+"**", 1)
	}
	return text + labelled("<br>", md.Prose(strings.Join(l.cost(i), " ")))
}

// markdownEvidence folds each build's evidence. Builds with a fault come first,
// since there may be no room for all.
func (l *layout) markdownEvidence() []string {
	var faulty, sound []string
	for _, g := range l.grids {
		for _, w := range g.rows {
			section := md.Folded(shorten(g.title()+": "+w.label, 300), l.markdownRow(w))
			if slices.ContainsFunc(w.results, func(i int) bool { return l.results[i].Verdict != verdict.Correct }) {
				faulty = append(faulty, section)
			} else {
				sound = append(sound, section)
			}
		}
	}
	return append(faulty, sound...)
}

func (l *layout) markdownRow(w *row) string {
	// A section that does not fit the document is dropped whole, so a build with
	// many probes is cut short here.
	const room = md.Limit / 4
	var b strings.Builder
	own, shared := l.evidenceOfRow(w)
	var faulty, others []int
	for n, i := range w.results {
		if r := &l.results[i]; r.Status == verdict.OK && r.Verdict != verdict.Correct {
			faulty = append(faulty, n)
		} else {
			others = append(others, n)
		}
	}
	for written, n := range append(faulty, others...) {
		if b.Len() > room {
			fmt.Fprintf(&b, "Left out: the evidence for %s.\n\n", count(len(w.results)-written, "more probe"))
			break
		}
		r := &l.results[w.results[n]]
		b.WriteString(md.Prose(Sentence(*r)) + "\n\n")
		b.WriteString(markdownFacts(own[n]))
		if lines := r.Code.deciding(markdownListing); len(lines) > 0 {
			b.WriteString("The instructions that lead to the result:\n\n" + md.Block("text", lines...))
		}
	}
	if len(shared) > 0 {
		b.WriteString("For all these probes:\n\n" + markdownFacts(shared))
	}
	return b.String()
}

func markdownFacts(facts []fact) string {
	var lines []string
	var script string
	for _, f := range facts {
		if f.Kind == commands {
			script = md.Block("sh", shorten(strings.Join(f.Lines, "\n"), 4*markdownItem))
			continue
		}
		label := f.Label
		for _, line := range plain.Wrap(shorten(strings.Join(f.Lines, "\n"), markdownItem), textWidth-14) {
			lines, label = append(lines, fmt.Sprintf("%-14s%s", label, line)), ""
		}
	}
	if len(lines) == 0 {
		return script
	}
	return md.Block("text", lines...) + script
}

// deciding returns the first so many of the lines that lead to the result.
func (c *Listing) deciding(most int) []string {
	var lines []string
	for _, line := range cmp.Or(c, &Listing{}).Lines {
		if line.Deciding {
			lines = append(lines, shorten(strings.TrimSpace(line.Text), 200))
		}
	}
	return firstFew(lines, most, moreLines)
}

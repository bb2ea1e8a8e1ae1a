package reports

import (
	"bufio"
	"cmp"
	"fmt"
	"regexp"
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
	const answer = "lines of the answer"
	d, l, outcomes := md.NewDocument(), r.arrange(), r.outcomes()
	if caveat := r.caveat(); caveat != "" {
		d.Add("warnings", "", 1, "> **"+md.Prose(caveat)+"**\n\n")
	}
	var lead []string
	if title := md.Prose(shorten(r.Title, markdownItem)); title != "" {
		lead = append(lead, "**"+title+"**\n\n")
	}
	for _, p := range passages(joinPresent("\n", r.Summary, score(outcomes))) {
		// What follows a line's first sentence is detail.
		first, rest := firstSentence(strings.TrimSpace(shorten(p.Text, 4*markdownItem)))
		if first = md.Prose(first); first != "" {
			lead = append(lead, "**"+first+"**"+labelled(" ", md.Prose(rest))+"\n\n")
		}
		if len(p.Items) > 0 {
			lead = append(lead, markdownBullets(p.Items)...)
			lead[len(lead)-1] += "\n"
		}
	}
	d.Add(answer, "", 0.5, lead...)
	notes := slices.Clone(r.Notes)
	if r.isHistory() {
		markdownVersions(d, l)
	} else if r.isAnswer() {
		var gists []string
		for _, b := range l.gists() {
			gists = append(gists, md.Block("text", append([]string{shorten(b.heading, markdownItem)}, factLines("  ", b.facts)...)...))
		}
		d.Add("builds", "", 0.5, gists...)
	} else {
		d.Add(answer, "", 0.3, markdownBullets(l.opening())...)
		d.Add(answer, "", 0.3, md.Prose(joinPresent(" ", l.legend(), tally(r.Results)+"."))+"\n\n")
	}
	d.Add("expectations", "### Expectations\n\n", 0.4, markdownOutcomes(outcomes)...)
	d.Add("findings", "### Findings\n\n", 0.3, markdownBullets(l.furtherFindings(false))...)
	if !r.isAnswer() {
		if r.isAudit() {
			markdownAudit(d, l)
		} else {
			for _, g := range markdownVersions(d, l) {
				markdownGrid(d, l, g)
			}
		}
		var problems []string
		for _, p := range l.problems() {
			problems = append(problems, "**"+string(p.status)+"**: "+md.Prose(p.scope)+"\n\n"+md.Block("text", firstLines(p.message, textMessageLines)))
		}
		d.Add("messages", "### Not ok\n\n", 0.5, problems...)
		for _, note := range l.notes() {
			notes = append(notes, note.sentence())
		}
	}
	if r.isAnswer() {
		d.Add("notes", "", 0.25, markdownBullets(notes)...)
	} else {
		d.Add("notes", "### Notes\n\n", 0.25, markdownBullets(notes)...)
	}
	if settings := r.settings(); settings != "" {
		d.Add("notes", "", 1, "<sub>"+md.Prose(shorten(settings, markdownItem))+"</sub>\n\n")
	}
	d.Add("builds' evidence", "", 1, l.markdownEvidence()...)
	_, err := w.WriteString(d.String())
	return err
}

var sentenceBreak = regexp.MustCompile(`\. \p{Lu}`)

func firstSentence(text string) (first, rest string) {
	at := sentenceBreak.FindStringIndex(text)
	if at == nil {
		return text, ""
	}
	return text[:at[0]+1], text[at[0]+2:]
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
	s, title := l.sheet(g), md.Prose(shorten(g.title(), 200))
	heading := "### " + title + "\n\n"
	if about := joinPresent("; ", md.Prose(g.first.Language), labelled("platform: ", md.Code(shorten(g.first.Platform, 200))),
		labelled("device: ", md.Code(shorten(l.devices(g), markdownItem))), s.basis()); about != "" {
		heading += about + "\n\n"
	}
	for _, caveat := range l.caveats(g) {
		heading += "> **" + md.Prose(caveat) + "**\n\n"
	}
	labels, common := g.shortLabels()
	if common != "" {
		heading += "Every flag set starts with " + md.Code(shorten(common, markdownItem)) + "\n\n"
	}
	for n := range labels {
		labels[n] = md.Code(shorten(labels[n], markdownItem))
	}
	if len(s.columns) > 0 {
		table := tabulate(s, labels, len(s.columns) > markdownColumns && len(s.columns) > len(s.rows), strings.Clone, markdownProbes, cell.markdown)
		for start := 1; start < len(table[0]); start += markdownColumns {
			part := func(row []string) []string {
				return append(row[:1:1], row[start:min(start+markdownColumns, len(row))]...)
			}
			var rows []string
			for _, row := range table[1:] {
				rows = append(rows, md.Row(part(row)...))
			}
			d.Add("table rows", heading+md.Head(part(table[0])...), 0.7, rows...)
			heading = title + ", continued:\n\n"
		}
		heading = ""
	}
	var rows, lines []string
	for _, c := range s.steady {
		rows = append(rows, md.Row(markdownProbes(c.probes), c.cells[0].markdown()))
	}
	d.Add("table rows", heading+md.Head("probe", s.steadyHeading(labels)), 0.7, rows...)
	for _, line := range s.remarks(labels) {
		lines = append(lines, "- "+line+"\n")
	}
	for _, note := range s.footnotes {
		lines = append(lines, markdownBullets([]string{note.mark + " " + note.text})...)
	}
	d.Add("notes on tables", "", 0.5, lines...)
}

func markdownProbes(probes []string) string {
	spans := make([]string, len(probes))
	for i, probe := range probes {
		spans[i] = md.Code(probe)
	}
	return strings.Join(spans, ", ")
}

func (c cell) markdown() string {
	return cmp.Or(md.Prose(c.text), "-") + labelled("<br>", md.Prose(c.cost))
}

// markdownEvidence folds each build's evidence. Builds with a fault come first,
// since there may be no room for all.
func (l *layout) markdownEvidence() []string {
	var faulty, sound []string
	for _, g := range l.grids {
		for _, w := range g.rows {
			section := md.Folded("Evidence: ", shorten(w.title(), 300), l.markdownRow(w))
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
		if sentence := l.report.Sentence(*r); sentence != l.report.Summary {
			b.WriteString(md.Prose(sentence) + "\n\n")
		}
		b.WriteString(markdownRegions(r.regionTable()))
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

func markdownRegions(table [][]string) string {
	if len(table) == 0 {
		return ""
	}
	text := md.Head(table[0]...)
	for _, row := range table[1:] {
		last := len(row) - 1
		text += md.Row(append(row[:last:last], md.Code(shorten(row[last], 200)))...)
	}
	return text + "\n"
}

func markdownFacts(facts []fact) string {
	var script string
	if last := len(facts) - 1; last >= 0 && facts[last].Kind == commands {
		facts, script = facts[:last], md.Block("sh", shorten(strings.Join(facts[last].Lines, "\n"), 4*markdownItem))
	}
	if len(facts) == 0 {
		return script
	}
	return md.Block("text", factLines("", facts)...) + script
}

func factLines(indent string, facts []fact) []string {
	var lines []string
	width := labelWidth(facts)
	for _, f := range facts {
		label := f.Label
		for _, line := range plain.Wrap(shorten(strings.Join(f.Lines, "\n"), markdownItem), textWidth-len(indent)-width) {
			lines, label = append(lines, fmt.Sprintf("%s%-*s%s", indent, width, label, line)), ""
		}
	}
	return lines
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

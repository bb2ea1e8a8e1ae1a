package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	md "github.com/flagmatrix/flagmatrix/reports/internal/markdown"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

// versionTable shows a series with a column for each version.
type versionTable struct {
	Title string
	// Head has the probe, the flags unless every row has the same, and then the versions.
	Head    []string
	Rows    []versionRow
	Remarks []string
}

type versionRow struct {
	Headings []string
	Cells    []versionCell
}

type versionCell struct {
	cell
	// Changed is set if the answer is not that of the last version that has one.
	Changed bool
}

// Text is for the page.
func (c versionCell) Text() string { return cmp.Or(c.text, "-") }

// Word is its verdict or status, for the page.
func (c versionCell) Word() string { return c.word }

// isHistory reports whether a report is one answer about several versions.
func (r *Report) isHistory() bool { return r.isAnswer() && len(allSeries(r.Results)) > 0 }

// versionTables has the rows that change, or for history all. It also gives the grids that the tables leave to be shown.
func (l *layout) versionTables() (tables []versionTable, rest []*grid) {
	folded := map[*grid]bool{}
	all := allSeries(l.results)
	if l.report.isHistory() { // its versions are in order, whatever their names
		all = seriesBy(l.results, func(_, _ string) int { return 0 })
	}
	for _, s := range all {
		var grids groups[*grid, int]
		for column := range s.versions {
			for _, line := range s.lines {
				if i := line.results[column]; i >= 0 {
					grids.add(l.rowOf[i].grid, i)
				}
			}
		}
		table := l.versionTable(s, grids.keys)
		tables = append(tables, table)
		// Costs differ where nothing else does. And with no change to show, the newest answers stand for all.
		var kept *grid
		for g, results := range grids.all {
			folded[g] = !slices.ContainsFunc(results, func(i int) bool { return l.results[i].Cost != nil })
			if len(table.Rows) == 0 && slices.ContainsFunc(results, func(i int) bool { return l.results[i].decided() }) {
				kept = g
			}
		}
		delete(folded, kept)
	}
	return tables, slices.DeleteFunc(slices.Clone(l.grids), func(g *grid) bool { return folded[g] })
}

func (l *layout) versionTable(s series, grids []*grid) versionTable {
	var targets, caveats groups[string, bool]
	marks, cells := map[string]string{}, &sheet{}
	for _, g := range grids {
		if target := g.first.settledTarget(); target != "" {
			targets.add(target)
		}
		cells.source = cmp.Or(cells.source, l.usualSource(g))
		for _, caveat := range l.caveats(g) {
			caveats.add(caveat)
		}
	}
	t := versionTable{Title: s.name + labelled(" on ", join(targets.keys, "and then")) + " by version", Head: []string{"probe"}}
	oneFlagSet := !slices.ContainsFunc(s.lines, func(line timeline) bool { return line.flags != s.lines[0].flags })
	if oneFlagSet {
		t.Title += ": " + s.lines[0].flags
	} else {
		t.Head = append(t.Head, "flags")
	}
	if basis := cells.basis(); basis != "" {
		t.Title += " (" + basis + ")"
	}
	t.Head = append(t.Head, s.versions...)

	var steady, uncompared int
	var details []string
	var unevenly groups[string, string]
	everyRow := l.report.isHistory()
	for _, line := range s.lines {
		changed, compared := map[int]bool{}, false
		var gaps []string
		for older, newer := range line.steps(l.results) {
			a, b := &l.results[older], &l.results[newer]
			change, _ := b.ChangeSince(a)
			compared = true
			if change != "" {
				changed[newer] = true
			}
			if change != "" && a.brief() == b.brief() && !everyRow {
				details = append(details, b.name()+": "+change+".")
			} else if change == "" && a.versionWords() != b.versionWords() && b.evidenceGap(a) != "" {
				gaps = append(gaps, fmt.Sprintf("%s and %s differ only because %s", a.Toolchain, b.Toolchain, b.evidenceGap(a)))
			}
		}
		switch {
		case len(changed) > 0 || everyRow:
			for _, gap := range gaps {
				if !slices.Contains(unevenly.values[gap], line.probe) {
					unevenly.add(gap, line.probe)
				}
			}
			row := versionRow{Headings: []string{line.probe, line.flags}[:len(t.Head)-len(s.versions)]}
			for _, i := range line.results {
				var c cell
				if i >= 0 {
					c = cell{cells.cellText(&l.results[i], marks), "", l.results[i].word()}
				}
				row.Cells = append(row.Cells, versionCell{c, changed[i]})
			}
			t.Rows = append(t.Rows, row)
		case compared:
			steady++
		default:
			uncompared++
		}
	}
	if steady > 0 && len(t.Rows) == 0 {
		t.Remarks = append(t.Remarks, "No answer changes across "+joinSome(s.versions, "and", 8)+".")
	} else if steady > 0 {
		t.Remarks = append(t.Remarks, "Not shown: "+count(steady, "row")+" in which no answer changes.")
	}
	if uncompared > 0 {
		t.Remarks = append(t.Remarks, fmt.Sprintf("Not compared: %s with an answer from fewer than two versions.", count(uncompared, "row")))
	}
	for gap, probes := range unevenly.all {
		details = append(details, "For "+joinSome(probes, "and", 8)+", "+gap+".")
	}
	t.Remarks = append(t.Remarks, firstFew(details, textNotes, moreLines)...)
	for _, note := range cells.footnotes {
		t.Remarks = append(t.Remarks, note.mark+" "+note.text)
	}
	t.Remarks = append(t.Remarks, caveats.keys...)
	return t
}

// versions writes the tables, and returns the grids that they do not stand for.
func (t *terminal) versions(l *layout, verbose bool) []*grid {
	tables, rest := l.versionTables()
	for _, v := range tables {
		t.heading(v.Title)
		if len(v.Rows) > 0 {
			table := v.plain(1)
			if table.Parts(textWidth) > 1 { // each part repeats only the first column
				table = v.plain(len(v.Rows[0].Headings))
			}
			t.table("", table)
			t.gap()
		}
		t.hang("", strings.Join(v.Remarks, "\n"), "")
	}
	if verbose {
		return l.grids
	}
	return rest
}

// plain puts so many of each row's headings in the first column.
func (v versionTable) plain(joined int) plain.Table {
	headings := func(texts []string) (cells []plain.Cell) {
		for _, text := range slices.Concat([]string{strings.Join(texts[:joined], ", ")}, texts[joined:]) {
			cells = append(cells, plain.Words(text))
		}
		return cells
	}
	table := plain.Table{headings(v.Head)}
	for _, row := range v.Rows {
		cells := headings(row.Headings)
		for _, c := range row.Cells {
			cells = append(cells, c.plain())
		}
		table = append(table, cells)
	}
	return table
}

// markdownVersions is versions for Markdown.
func markdownVersions(d *md.Document, l *layout) []*grid {
	tables, rest := l.versionTables()
	for _, v := range tables {
		heading := "### " + md.Prose(shorten(v.Title, markdownItem)) + "\n\n"
		head := make([]string, len(v.Head))
		for i, text := range v.Head {
			head[i] = md.Prose(text)
		}
		var rows []string
		for _, row := range v.Rows {
			var cells []string
			for _, text := range row.Headings {
				cells = append(cells, md.Code(shorten(text, markdownItem)))
			}
			for _, c := range row.Cells {
				cells = append(cells, c.markdown())
			}
			rows = append(rows, md.Row(cells...))
		}
		if len(rows) > 0 {
			d.Add("table rows", heading+md.Head(head...), 0.7, rows...)
			heading = ""
		}
		d.Add("notes on tables", heading, 0.5, markdownBullets(v.Remarks)...)
	}
	return rest
}

// history writes the summary of a search through versions: sentences, some with a list.
func (t *terminal) history(r *Report) {
	for line := range strings.SplitSeq(r.Summary, "\n") {
		if item, isItem := strings.CutPrefix(line, "- "); isItem {
			t.hang("  - ", item, "")
		} else {
			t.hang("", line, plain.Bold)
		}
	}
	t.hang("", r.caveat(), plain.Red)
}

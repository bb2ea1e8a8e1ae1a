package reports

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed" // the page's assets
	"encoding/base64"
	"fmt"
	"html/template"
	"slices"
	"strings"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

var (
	//go:embed page/page.html
	pageHTML string
	//go:embed page/page.css
	pageCSS string
	//go:embed page/plots.js
	plotsJS string
	//go:embed page/panel.js
	panelJS string
	//go:embed page/tables.js
	tablesJS string
	//go:embed page/page.js
	pageJS string

	pageTemplate = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("page").Funcs(template.FuncMap{"clean": plain.Clean}).Parse(pageHTML))
	})
)

// page is what the template shows. The tables need no script; the evidence is
// data that the script shows on demand, which keeps a large page quick.
type page struct {
	Policy string
	Style  template.CSS
	Script template.JS

	Title, Caveat, Score, Settings string
	Conditions                     string
	Lead                           []passage
	Opening                        []string
	Words                          []wordCount
	Toolchains, Targets, Probes    []string
	Versions                       []versionTable
	Grids                          []pageGrid
	Findings, Notes                []string
	Problems                       []pageProblem
	Outcomes                       []outcome
	// Exact and Baseline say which kinds of reference the legend must explain.
	Exact, Baseline bool
}

type pageProblem struct{ Status, Scope, Message string }

type pageGrid struct {
	Name, Title, Subtitle, Toolchain, Target, Common, Corner string
	Columns                                                  []pageHeading
	Rows                                                     []pageRow
	Caveats                                                  []string
}

// Wide reports whether the grid has more columns than a sheet of paper holds.
func (g pageGrid) Wide() bool { return len(g.Columns) > 4 }

// pageHeading heads a row or a column, with a probe or else a flag set.
type pageHeading struct {
	Probe, Flags, Files string
	Words               []string // as shown; none is broken at its hyphens
}

type pageRow struct {
	Heading pageHeading
	Cells   []*pageCell // nil where there is no result
}

type pageCell struct {
	Index         int
	Word, Class   string
	Figure, Rate  string
	Edges         []string
	MoreEdges     []string // only counted on a screen, where the panel has them
	Grounds, Cost string
	Column        string // set in a wide grid, which is printed without its headings
}

func writeHTML(w *bufio.Writer, r *Report, _ Style) error {
	l := r.arrange()
	p := newPage(r, l)
	if err := pageTemplate().ExecuteTemplate(w, "start", p); err != nil {
		return err
	}
	data := pageData{w: w, ids: map[[sha256.Size]byte]string{}}
	for i := range r.Results {
		if data.addResult(l, i); data.err != nil {
			return fmt.Errorf("result %d (%s): %w", i+1, r.Results[i].Probe, data.err)
		}
	}
	return pageTemplate().ExecuteTemplate(w, "end", p)
}

func newPage(r *Report, l *layout) *page {
	script := plotsJS + panelJS + tablesJS + pageJS
	hash := func(s string) string {
		sum := sha256.Sum256([]byte(s))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	p := &page{
		Policy: "default-src 'none'; style-src " + hash(pageCSS) + "; script-src " + hash(script),
		Style:  template.CSS(pageCSS), Script: template.JS(script),
		Caveat: r.caveat(), Settings: r.settings(), Findings: l.furtherFindings(true), Notes: r.Notes, Outcomes: r.outcomes(),
		Lead: passages(r.Summary),
	}
	_, p.Exact = l.references()
	p.Baseline = slices.ContainsFunc(r.Results, hasBaseline)
	if !r.isAnswer() {
		p.Opening, p.Conditions = l.opening(), l.legend()
	}
	p.Score, p.Words = score(p.Outcomes), countWords(r.Results)
	var toolchains, targets, probes groups[string, bool]
	for i := range r.Results {
		result := &r.Results[i]
		toolchains.add(result.Toolchain)
		targets.add(result.Target)
		probes.add(result.Probe)
	}
	p.Toolchains, p.Targets, p.Probes = toolchains.keys, targets.keys, probes.keys
	p.Title = cmp.Or(r.Title, "flagmatrix"+labelled(": ", joinSome(p.Toolchains, "and", 3)))
	p.Versions, _ = l.versionTables()
	for _, g := range l.grids {
		p.Grids = append(p.Grids, l.pageGrid(g))
	}
	for _, problem := range l.problems() {
		p.Problems = append(p.Problems, pageProblem{string(problem.status), problem.scope, firstLines(problem.message, textMessageLines)})
	}
	return p
}

func (l *layout) pageGrid(g *grid) pageGrid {
	labels, common := g.shortLabels()
	var down, across []pageHeading
	for n, w := range g.rows {
		down = append(down, pageHeading{Flags: w.label, Words: strings.Fields(shorten(labels[n], 400)), Files: w.first.filesLine()})
	}
	for _, probe := range g.probes {
		across = append(across, pageHeading{Probe: probe, Words: []string{probe}})
	}
	corner := "flags"
	if g.tall() {
		corner, down, across = "probe", across, down
	}
	out := pageGrid{g.name, g.title(), l.subtitle(g), g.first.Toolchain, g.first.Target, common, corner, across, nil, l.caveats(g)}
	for y, heading := range down {
		cells := make([]*pageCell, len(across))
		for x := range across {
			if i, ok := g.at(y, x, g.tall()); ok {
				cells[x] = l.pageCell(i)
				if out.Wide() {
					cells[x].Column = strings.Join(across[x].Words, " ")
				}
			}
		}
		out.Rows = append(out.Rows, pageRow{heading, cells})
	}
	return out
}

func (l *layout) pageCell(i int) *pageCell {
	r := &l.results[i]
	figure, rate, edges := r.PrecisionWords()
	c := &pageCell{
		Index: i, Word: r.word(), Class: fmt.Sprintf("%s heat%d", r.word(), r.heat()), Cost: strings.Join(l.cost(i), " "),
		Figure: joinPresent(", ", figure, r.mark()), Rate: rate,
	}
	c.Edges, c.MoreEdges = splitEdges(edges)
	word, budget := r.word(), ""
	if r.Baseline != nil {
		word = r.headline()
	}
	if strings.HasPrefix(figure, word) && figure != "correct but for edges" {
		word = ""
	}
	switch b := r.Budget; {
	case b == nil && r.Verdict != verdict.Correct && l.withinLimits()[i]:
		budget, c.Class = "within the expected limits", c.Class+" met"
	case b == nil:
	case b.Met:
		budget, c.Class = "within budget", c.Class+" met"
	case b.Unsettled:
		budget = "budget unsettled"
	default:
		budget, c.Class = "over budget", c.Class+" missed"
	}
	c.Grounds = joinPresent(", ", budget, r.observedWords(), word, r.source())
	return c
}

// withinLimits has the results whose error some expectation limits, and that fail none.
func (l *layout) withinLimits() map[int]bool {
	if l.within != nil {
		return l.within
	}
	l.within = map[int]bool{}
	for _, e := range l.report.Expectations {
		if cmp.Or(e.MaxULP, e.MaxAbs, e.MaxRel) != nil || e.Spec != "" {
			for _, i := range e.Selected {
				l.within[i] = true
			}
		}
	}
	for _, e := range l.report.Expectations {
		for _, f := range e.Failures {
			if f.Result != nil {
				delete(l.within, *f.Result)
			}
		}
	}
	return l.within
}

// heat grades a cell's figure from 0 to 3, for its colour. The verdict has no part in
// that: an approximate result may be nearer than one that misrounds, or farther.
func (r *Result) heat() int {
	if !r.ran() || r.Verdict != verdict.Misrounds && r.Verdict != verdict.Approximate {
		return 0
	}
	switch e, _ := r.lead(); {
	case r.stepwise() && !r.hasFigure(e) || r.rewrites() != "" || r.leftToFusing():
		return 0
	case e.Unbounded || e.NonFinite > e.FlushedNonFinite || value(e.MaxULP) > 1000:
		return 3
	case value(e.MaxULP) > 4:
		return 2
	case value(e.MaxULP) > 1:
		return 1
	}
	return 0
}

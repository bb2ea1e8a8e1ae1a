package reports

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed" // the page's assets
	"encoding/base64"
	"encoding/json"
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
	//go:embed page/page.js
	pageJS string

	pageTemplate = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("page").Funcs(template.FuncMap{
			"clean":    plain.Clean,
			"unbroken": func(s string) string { return strings.ReplaceAll(s, " ", "\u00a0") },
		}).Parse(pageHTML))
	})
)

// page is what the template shows. The tables need no script; the evidence is
// data that the script shows on demand, which keeps a large page quick.
type page struct {
	Policy string
	Style  template.CSS
	Script template.JS

	Title, Caveat, Score, Settings string
	Lead                           []string
	Words                          []wordCount
	Toolchains, Targets, Probes    []string
	Grids                          []pageGrid
	Findings, Notes                []string
	Problems                       []pageProblem
	Outcomes                       []outcome
}

type pageProblem struct{ Status, Scope, Message string }

type pageGrid struct {
	Title, Subtitle, Toolchain, Target, Common, Corner string
	Columns                                            []pageHeading
	Rows                                               []pageRow
	Caveats                                            []string
}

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
	Index, Heat    int
	Word, Headline string
	Rest           []string
	Cost           string
}

// pageDetail is the evidence for one result.
type pageDetail struct {
	Probe     string        `json:"probe"`
	Build     string        `json:"build"`
	Flags     string        `json:"flags"`
	Sentence  string        `json:"sentence"`
	Facts     []fact        `json:"facts"`
	Listings  []pageListing `json:"listings"`
	Histogram []pageBar     `json:"histogram"`
	Binades   [][2]float64  `json:"binades"`
	Peak      string        `json:"peak"`
	Omits     string        `json:"omits,omitempty"` // what the plots do not show
}

type pageListing struct {
	Title string `json:"title"`
	// Each line starts with > if it leads to the result, and else with a space.
	Lines []string `json:"lines"`
}

type pageBar struct {
	Label string `json:"label"`
	Count uint64 `json:"count"`
	Wrong bool   `json:"wrong"`
}

func writeHTML(w *bufio.Writer, r *Report, _ Style) error {
	l := arrange(r.Results)
	p := newPage(r, l)
	if err := pageTemplate().ExecuteTemplate(w, "start", p); err != nil {
		return err
	}
	// The encoder escapes < and >, so no text can end the element.
	encoder := json.NewEncoder(w)
	for i := range r.Results {
		fmt.Fprintf(w, `<script type="application/json" id="d%d">`, i)
		if err := encoder.Encode(l.pageDetail(i)); err != nil {
			return fmt.Errorf("result %d (%s): %w", i+1, r.Results[i].Probe, err)
		}
		fmt.Fprint(w, "</script>")
	}
	return pageTemplate().ExecuteTemplate(w, "end", p)
}

func newPage(r *Report, l *layout) *page {
	script := plotsJS + pageJS
	hash := func(s string) string {
		sum := sha256.Sum256([]byte(s))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	p := &page{
		Policy: "default-src 'none'; style-src " + hash(pageCSS) + "; script-src " + hash(script),
		Style:  template.CSS(pageCSS), Script: template.JS(script),
		Caveat: r.caveat(), Settings: r.settings(), Findings: r.findingMessages(), Notes: r.Notes, Outcomes: r.outcomes(),
		Lead: strings.Split(strings.TrimSpace(cmp.Or(r.Summary, tally(r.Results))), "\n"),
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
	p.Title = "flagmatrix" + labelled(": ", joinSome(p.Toolchains, "and", 3))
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
	out := pageGrid{g.title(), l.subtitle(g), g.first.Toolchain, g.first.Target, common, corner, across, nil, l.caveats(g)}
	for y, heading := range down {
		cells := make([]*pageCell, len(across))
		for x := range across {
			if i, ok := g.at(y, x, g.tall()); ok {
				r := &l.results[i]
				cells[x] = &pageCell{i, r.heat(), r.word(), joinPresent(", ", r.headline(), r.mark()), append(r.errorWords(), string(r.Basis)), strings.Join(l.cost(i), " ")}
			}
		}
		out.Rows = append(out.Rows, pageRow{heading, cells})
	}
	return out
}

// heat grades the size of an error from 0 to 3, for the depth of a cell's colour.
func (r *Result) heat() int {
	if r.Measured == nil || r.Verdict != verdict.Misrounds && r.Verdict != verdict.Approximate {
		return 0
	}
	switch worst := max(value(r.MaxULP), r.bound()); {
	case r.Special > 0 || worst > 1000:
		return 3
	case worst > 4:
		return 2
	case worst > 1:
		return 1
	}
	return 0
}

func (l *layout) pageDetail(i int) pageDetail {
	r, m := &l.results[i], l.results[i].figures()
	d := pageDetail{
		Probe: plain.OneLine(r.Probe), Build: plain.OneLine(l.rowOf[i].grid.title()), Flags: plain.OneLine(l.rowOf[i].label),
		Sentence: plain.Clean(Sentence(*r)), Facts: l.evidence(i),
	}
	for n, f := range d.Facts {
		if f.Label == "files" {
			d.Facts[n].Lines = []string{joinSome(r.Files, "and", 50)}
		}
		for j, line := range d.Facts[n].Lines {
			d.Facts[n].Lines[j] = plain.Clean(line)
		}
	}
	for _, code := range []*Listing{r.Code, r.SASS} {
		if code != nil && len(code.Lines) > 0 {
			d.Listings = append(d.Listings, code.forPage())
		}
	}
	for _, b := range m.Histogram {
		d.Histogram = append(d.Histogram, pageBar{"up to " + ulp(b.UpTo), b.Count, b.UpTo > 0.5})
	}
	for _, b := range m.Binades {
		d.Binades = append(d.Binades, [2]float64{float64(b.Exponent), b.MaxULP})
	}
	if n := m.Flushed + m.Special + m.Open + m.Undecided; n > 0 {
		d.Omits = "The plots leave out the " + count(n, "flushed, special, open or undecided input") + "."
	}
	if len(m.Binades) > 0 {
		peak := slices.MaxFunc(m.Binades, func(a, b Binade) int { return cmp.Compare(a.MaxULP, b.MaxULP) })
		d.Peak = fmt.Sprintf("The largest is %s ULP, where |x| is from 2^%d to 2^%d.", ulp(peak.MaxULP), peak.Exponent, peak.Exponent+1)
	}
	return d
}

func (c *Listing) forPage() pageListing {
	out := pageListing{Title: plain.OneLine(c.Format) + ", " + count(c.Count, "instruction")}
	if len(c.Lines) < c.Count {
		out.Title += " (" + count(len(c.Lines), "line") + " kept)"
	}
	for _, line := range c.Lines {
		mark := " "
		if line.Deciding {
			mark = ">"
		}
		out.Lines = append(out.Lines, mark+plain.OneLine(line.Text))
	}
	return out
}

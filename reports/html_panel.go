package reports

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

// pageData writes the evidence as elements of JSON, which the script reads by id.
type pageData struct {
	w   *bufio.Writer
	ids map[[sha256.Size]byte]string
	err error
}

// pagePanel is the evidence for one result. Its large parts are ids, since many results have the same.
type pagePanel struct {
	Probe    string   `json:"probe"`
	Build    string   `json:"build"`
	Flags    string   `json:"flags"`
	Sentence string   `json:"sentence"`
	Facts    []fact   `json:"facts"`
	Figures  string   `json:"figures,omitempty"`
	Listings []string `json:"listings,omitempty"`
}

type pageListing struct {
	Title string `json:"title"`
	// Each line starts with > if it leads to the result, and else with a space.
	Lines []string `json:"lines"`
}

// pageFigures is a result's precision, in full.
type pageFigures struct {
	Typical   string        `json:"typical,omitempty"`
	Regions   []pageRegion  `json:"regions"`
	Note      string        `json:"note,omitempty"`
	Edges     []pageExample `json:"edges,omitempty"`
	Others    []pageExample `json:"others,omitempty"` // the absolute and relative errors
	Map       *pageMap      `json:"map,omitempty"`
	Histogram []pageBar     `json:"histogram"`
	Total     string        `json:"total"`
	// Wrong and Largest head two columns of Regions.
	Wrong   string `json:"wrong"`
	Largest string `json:"largest"`
}

type pageRegion struct {
	Name     string        `json:"name"`
	Counts   []string      `json:"counts"` // inputs, wrong, open
	Largest  string        `json:"largest"`
	Examples []pageExample `json:"examples,omitempty"`
}

// pageExample is a figure, with the input that gives it.
type pageExample struct {
	Figure string `json:"figure"`
	Values string `json:"values,omitempty"`
	Bits   string `json:"bits,omitempty"`
}

func (d *pageData) addResult(l *layout, i int) {
	r := &l.results[i]
	panel := pagePanel{
		Probe: plain.OneLine(r.Probe), Build: plain.OneLine(l.rowOf[i].grid.title()), Flags: plain.OneLine(l.rowOf[i].label),
		Sentence: plain.Clean(l.report.Sentence(*r)), Facts: l.pageFacts(i),
	}
	if r.figures().Inputs > 0 {
		panel.Figures = d.share(r.pageFigures())
	}
	for _, code := range []*Listing{r.Code, r.SASS} {
		if code != nil && len(code.Lines) > 0 {
			panel.Listings = append(panel.Listings, d.share(code.forPage()))
		}
	}
	d.write("d"+strconv.Itoa(i), d.encode(panel))
}

// encode escapes < and >, so no text can end the element.
func (d *pageData) encode(v any) []byte {
	text, err := json.Marshal(v)
	d.err = cmp.Or(d.err, err)
	return text
}

func (d *pageData) write(id string, text []byte) {
	fmt.Fprintf(d.w, "<script type=\"application/json\" id=%q>%s</script>\n", id, text)
}

// share writes v unless the page has it already, and returns its id.
func (d *pageData) share(v any) string {
	text := d.encode(v)
	sum := sha256.Sum256(text)
	if d.ids[sum] == "" {
		d.ids[sum] = "s" + strconv.Itoa(len(d.ids))
		d.write(d.ids[sum], text)
	}
	return d.ids[sum]
}

// tabled are the facts that the table of regions gives in full.
var tabled = []string{"typical", "worst input", "edge cases"}

func (l *layout) pageFacts(i int) []fact {
	r := &l.results[i]
	kept := slices.DeleteFunc(l.evidence(i), func(f fact) bool { return r.Precision != nil && slices.Contains(tabled, f.Label) })
	for n, f := range kept {
		if f.Label == "files" {
			kept[n].Lines = []string{joinSome(r.Files, "and", 50)}
		}
		for j, line := range kept[n].Lines {
			kept[n].Lines[j] = plain.Clean(line)
		}
	}
	return kept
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

func (r *Result) pageFigures() pageFigures {
	p := r.precision()
	f := pageFigures{Map: r.pageMap(), Histogram: r.pageBars(), Total: r.pageTotal(), Wrong: r.says("wrong"), Largest: r.says("largest error")}
	if r.Precision == nil {
		f.Note = "This report was saved before errors were measured by region."
		return f
	}
	if line := r.typicalLine(); line != "" {
		f.Typical = "A typical sample of " + plain.OneLine(line) + ". The inputs below seek faults, so their counts are no rates."
	}
	if r.stepwise() && p.All.Wrong+p.All.Open > 0 {
		f.Note = "The reference rounds each step. Where terms cancel, a result may be far from it and yet nearer to the true value."
	}
	for _, region := range verdict.Regions {
		if e := p.In(region); e != nil {
			f.Regions = append(f.Regions, r.pageRegion(string(region), e))
			f.Others = append(f.Others, r.otherErrors(string(region), e)...)
		}
	}
	if len(f.Regions) != 1 {
		all := r.pageRegion("all", &p.All)
		all.Examples = nil
		f.Regions = append(f.Regions, all)
	}
	for _, edge := range p.Edges {
		f.Edges = append(f.Edges, r.pageExample(plain.OneLine(edge.Text), edge.Example))
	}
	return f
}

func (r *Result) pageRegion(name string, e *Errors) pageRegion {
	out := pageRegion{Name: name, Counts: []string{thousands(e.Inputs), thousands(e.Wrong), thousands(e.Open)}}
	if e.MaxULP != nil && !r.discrete() {
		out.Largest = r.errorFigure(*e.MaxULP, e.Worst)
	}
	if e.Worst != nil && (e.Wrong > e.NonFinite || e.Open > 0 || e.NonFinite == 0 && value(e.MaxULP) > 0) {
		out.Examples = append(out.Examples, r.pageExample(cmp.Or(out.Largest, r.says("wrong")), e.Worst))
	}
	if u := e.Unflushed; u != nil && u.Worst != nil && u.Worst.Got != u.Worst.Want && value(u.MaxULP) < value(e.MaxULP) {
		out.Examples = append(out.Examples, r.pageExample(r.errorFigure(value(u.MaxULP), u.Worst)+", flushing aside", u.Worst))
	}
	if e.Flushed > 0 {
		out.Examples = append(out.Examples, pageExample{Figure: thousands(e.Flushed) + " flushed"})
	}
	if e.NonFinite > 0 {
		out.Examples = append(out.Examples, r.pageExample(thousands(e.NonFinite)+r.says(" with a wrong NaN or infinity"), e.WorstNonFinite))
	}
	if e.Unbounded {
		out.Largest = "unbounded"
	} else if e.NonFinite > 0 {
		out.Largest = "not finite"
	}
	return out
}

// errorFigure tells a bound by its input, which then has a range of results.
func (r *Result) errorFigure(v float64, at *Example) string {
	figure := ulp(v) + r.unit()
	if v == math.MaxFloat64 {
		figure = "too large to count"
	}
	if at != nil && at.Low != "" {
		return "bound " + figure
	}
	return figure
}

func (r *Result) otherErrors(region string, e *Errors) (examples []pageExample) {
	add := func(kind string, v *float64, at *Example) {
		if v == nil || at == nil || e.Wrong+e.Open == 0 || r.discrete() {
			return
		}
		figure := strconv.FormatFloat(*v, 'g', 3, 64)
		if *v == math.MaxFloat64 {
			figure = "not finite"
		} else if at.Low != "" {
			figure = "bound " + figure
		}
		examples = append(examples, r.pageExample(region+", "+kind+": "+figure, at))
	}
	add("absolute", e.MaxAbs, e.WorstAbs)
	add("relative", e.MaxRel, e.WorstRel)
	return examples
}

func (r *Result) pageExample(figure string, e *Example) pageExample {
	if e == nil {
		return pageExample{Figure: figure}
	}
	var operands []string
	for i, operand := range e.Inputs[:min(len(formula.OperandNames), len(e.Inputs))] {
		operands = append(operands, formula.OperandName(i)+" = "+r.decimal(operand))
	}
	gives, got := "gives", "got"
	if e.Low != "" {
		gives, got = "may give", "may be"
	}
	values := fmt.Sprintf("%s %s %s", strings.Join(operands, ", "), gives, r.decimal(e.Got))
	want := e.Want
	if e.WantLow != "" {
		want = e.WantLow + " to " + e.WantHigh
	}
	if e.Got != want {
		values += ", not " + r.wanted(e)
	}
	return pageExample{
		Figure: figure,
		Values: plain.OneLine(values),
		Bits:   plain.OneLine(fmt.Sprintf("--at %s  %s %s, want %s", strings.Join(e.Inputs, ","), got, e.Got, want)),
	}
}

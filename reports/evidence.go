package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// fact is one labelled part of a result's evidence.
type fact struct {
	Label string   `json:"label"`
	Kind  factKind `json:"kind,omitempty"`
	Lines []string `json:"lines"`
}

type factKind string

const (
	prose    factKind = ""
	literal  factKind = "literal" // instructions, options and bits
	commands factKind = "commands"
)

func (f fact) equal(g fact) bool { return f.Label == g.Label && slices.Equal(f.Lines, g.Lines) }

// evidence is all that the text, the Markdown and the page say of one result,
// but for its listings and plots.
func (l *layout) evidence(i int) []fact {
	r := &l.results[i]
	layers := cmp.Or(r.Layers, &Layers{})
	var facts []fact
	add := func(label string, kind factKind, lines ...string) {
		if lines = slices.DeleteFunc(slices.Clone(lines), func(s string) bool { return s == "" }); len(lines) > 0 {
			facts = append(facts, fact{label, kind, lines})
		}
	}
	add("message", literal, strings.TrimSpace(r.Message))
	add("expression", literal, r.Expression)
	add("reference", literal, r.Reference)
	add("inputs", prose, r.counts())
	add("error", prose, r.errorLine())
	add("worst input", literal, r.worstLines()...)
	add("worst open", literal, r.exampleLines(r.figures().WorstOpen, "may be")...)
	add("model", prose, r.modelLine())
	add("instructions", literal, strings.Join(r.Instructions, " "))
	add("code says", prose, joinPresent(": ", string(layers.Code), layers.CodeReason))
	add("driver says", prose, joinPresent(": ", string(layers.Driver), layers.DriverReason))
	add("disagreement", prose, layers.Disagreement)
	add("promise", prose, r.promiseLine())
	add("cost", prose, strings.Join(l.cost(i), " "))
	add("driver", literal, strings.Join(r.Driver, " "))
	add("device", prose, r.Device)
	add("warnings", literal, r.Warnings...)
	add("notes", prose, slices.DeleteFunc(slices.Clone(r.Notes), func(s string) bool { return s == layers.Disagreement })...)
	add("files", literal, r.filesLine())
	add("commands", commands, r.Commands...)
	return facts
}

// evidenceOfRow sets apart the facts about the build that all its probes share.
func (l *layout) evidenceOfRow(w *row) (own [][]fact, shared []fact) {
	for _, i := range w.results {
		own = append(own, l.evidence(i))
	}
	if len(own) == 1 {
		return own, nil
	}
	for _, f := range own[0] {
		lacks := func(facts []fact) bool { return !slices.ContainsFunc(facts, f.equal) }
		ofBuild := slices.Contains([]string{"message", "driver", "device", "warnings", "notes", "files", "commands"}, f.Label)
		if ofBuild && !slices.ContainsFunc(own, lacks) {
			shared = append(shared, f)
		}
	}
	for i := range own {
		own[i] = slices.DeleteFunc(own[i], func(f fact) bool { return slices.ContainsFunc(shared, f.equal) })
	}
	return own, shared
}

func (r *Result) counts() string {
	m := r.figures()
	if m.Inputs == 0 {
		return ""
	}
	tried := thousands(m.Inputs) + " sampled"
	if m.Inputs == 1 {
		tried = "1"
	} else if m.Exhaustive {
		tried = "all " + thousands(m.Inputs)
	}
	s := fmt.Sprintf("%s: %s misrounded, %s flushed, %s special", tried, thousands(m.Misrounded), thousands(m.Flushed), thousands(m.Special))
	if m.Open > 0 {
		s += ", " + thousands(m.Open) + " open (left to " + m.doubt() + ")"
	}
	if m.Undecided > 0 {
		s += ", " + thousands(m.Undecided) + " undecided by the reference"
	}
	return s
}

// doubt names what leaves inputs open.
func (m *Measured) doubt() string {
	const instruction, fusing = "an approximate instruction", "whether ptxas fuses operations"
	switch verdict.Doubt(m.OpenTo) {
	case verdict.FusingAlone:
		return fusing
	case verdict.FusingToo:
		return instruction + ", and to " + fusing
	}
	return instruction
}

func (r *Result) errorLine() string {
	m, unit := r.figures(), r.unit()
	var measured, bound string
	if m.MaxULP != nil && !r.discrete() {
		measured = "max " + ulp(*m.MaxULP) + unit
		if m.Flushed+m.Special+m.Open > 0 {
			measured += " where not flushed, special or open"
		}
	}
	if m.Unbounded {
		bound = "unbounded where open"
	} else if m.BoundULP != nil {
		bound = "bound " + ulp(*m.BoundULP) + unit + " where open"
	}
	return joinPresent("; ", measured, bound)
}

// worstLines shows the worst input, unless its result is right and says nothing:
// the verdict rests on the open inputs, or the probe's answers are all exact.
func (r *Result) worstLines() []string {
	m := r.figures()
	if m.WorstOpen != nil && r.Verdict == verdict.Approximate && m.Flushed == 0 || r.discrete() && r.Verdict == verdict.Correct && m.Inputs > 1 {
		return nil
	}
	return r.exampleLines(m.Worst, "got")
}

func (r *Result) exampleLines(worst *Example, got string) []string {
	if worst == nil {
		return nil
	}
	var lines []string
	add := func(name, bits string) {
		line := fmt.Sprintf("%-*s %s", max(len(got), len("want")), name, bits)
		if value := r.decimal(bits); value != bits {
			line += " = " + value
		}
		lines = append(lines, line)
	}
	for i, operand := range worst.Inputs[:min(3, len(worst.Inputs))] {
		add("xyz"[i:i+1], operand)
	}
	add(got, worst.Got)
	add("want", worst.Want)
	if worst.Low != "" {
		add("low", worst.Low)
		add("high", worst.High)
	}
	return lines
}

// decimal gives the value of a bit pattern of the probe's type. It returns
// anything else, such as an integer, as it is.
func (r *Result) decimal(bits string) string {
	_, t := splitProbe(r.Probe)
	digits, isHex := strings.CutPrefix(bits, "0x")
	pattern, err := strconv.ParseUint(digits, 16, 64)
	if !isHex || err != nil || !t.IsFloat() || len(digits) != 2*t.Size() {
		return bits
	}
	v := t.Float64(pattern)
	switch {
	case math.IsInf(v, 1):
		return "inf"
	case math.IsInf(v, -1):
		return "-inf"
	case t == number.F32 || t == number.F64:
		return strconv.FormatFloat(v, 'g', -1, t.Bits())
	}
	// strconv has no shortest form for other types. This many digits tell any two values apart.
	return strconv.FormatFloat(v, 'g', 1+int(math.Ceil(float64(t.Precision())*math.Log10(2))), 64)
}

func (r *Result) promiseLine() string {
	switch {
	case r.unpromised():
		return "approximate: " + notPromised
	case r.Promise == verdict.Correct:
		return "correct: driver and code commit to correct rounding on any device"
	case r.Promise == verdict.Approximate:
		return "approximate: driver or code allows an approximation"
	case r.Promise == verdict.Unknown:
		return "unknown: driver and code do not show what another device would give"
	}
	return ""
}

func (r *Result) filesLine() string {
	if len(r.Files) == 0 {
		return ""
	}
	return count(len(r.Files), "file") + ": " + joinSome(r.Files, "and", 3)
}

// cost gives a result's price, and its ratio to the first result of the same
// grid and probe that was measured in the same way.
func (l *layout) cost(i int) []string {
	c := l.results[i].Cost
	amount, unit := c.amount()
	if amount == 0 {
		return nil
	}
	words := thousands(c.Instructions) + " " + unit
	if c.Nanoseconds > 0 {
		words = significant(amount) + " " + unit
	}
	g := l.rowOf[i].grid
	if len(g.rows) == 1 {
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

const costCaption = "Cost, as a ratio to the first flag set that has one"

func (l *layout) hasCost(g *grid) bool {
	return slices.ContainsFunc(g.rows, func(w *row) bool {
		return slices.ContainsFunc(w.results, func(i int) bool { return l.results[i].Cost != nil })
	})
}

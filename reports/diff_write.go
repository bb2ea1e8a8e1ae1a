package reports

import (
	"bufio"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	md "github.com/flagmatrix/flagmatrix/reports/internal/markdown"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

var changeHeadings = map[ChangeKind]string{Regression: "Regressions", Improvement: "Improvements", OtherChange: "Other changes"}

func (c *Changes) byKind() *groups[ChangeKind, Change] {
	var kinds groups[ChangeKind, Change]
	for _, change := range c.Changes {
		kinds.add(change.Kind, change)
	}
	return &kinds
}

func (c *Changes) headline() string {
	but := ""
	if c.Unanswered > 0 {
		but = "; but " + thousands(c.Unanswered) + " of them" + agree(c.Unanswered, " has", " have") + " no answer in either report"
	}
	if len(c.Changes) == 0 {
		return "No changes in " + count(c.Compared, "result") + but + "."
	}
	kinds := c.byKind().values
	tally := []string{"No regressions"}
	if n := len(kinds[Regression]); n > 0 {
		tally[0] = count(n, "regression")
	}
	// A regression need not be beyond the tolerance, which excuses no lost verdict.
	if tolerance := "a tolerance of " + strconv.FormatFloat(c.Tolerance, 'g', -1, 64) + " ULP"; c.Tolerance > 0 && c.Regressed() {
		tally[0] += " that " + tolerance + " does not excuse"
	} else if c.Tolerance > 0 {
		tally[0] += " beyond " + tolerance
	}
	if n := len(kinds[Improvement]); n > 0 {
		tally = append(tally, count(n, "improvement"))
	}
	if n := len(kinds[OtherChange]); n > 0 {
		tally = append(tally, count(n, "other change"))
	}
	return fmt.Sprintf("%s, with %s compared%s.", strings.Join(tally, ", "), count(c.Compared, "result"), but)
}

// lead tells the first change, unless it is neither better nor worse.
func (c *Changes) lead() string {
	if len(c.Changes) == 0 || c.Changes[0].Kind == OtherChange {
		return ""
	}
	first := c.Changes[0]
	var reasons []string
	for _, reason := range first.Reasons[:min(2, max(first.deciding, 1), len(first.Reasons))] {
		reasons = append(reasons, strings.NewReplacer(": ", " from ", " -> ", " to ").Replace(reason))
		if !strings.Contains(reason, " -> ") {
			reasons[len(reasons)-1] = reason
		}
	}
	r := first.result()
	how := map[ChangeKind]string{Regression: "is worse", Improvement: "is better"}[first.Kind]
	if first.deciding == 1 && strings.HasPrefix(first.Reasons[0], basisReason+":") {
		how = map[ChangeKind]string{Regression: "has weaker evidence", Improvement: "has stronger evidence"}[first.Kind]
	}
	return fullStop(fmt.Sprintf("%s under %s%s %s: %s", r.Probe, r.Toolchain, labelled(" on ", r.Target), how, shorten(strings.Join(reasons, "; "), 400)))
}

func (c Change) result() *Result { return cmp.Or(c.New, c.Old, &Result{}) }

// explanation adds to the reasons what a result that is no longer ok says.
func (c Change) explanation() []string {
	if c.New == nil || c.New.Message == "" {
		return c.Reasons
	}
	first, _, _ := strings.Cut(strings.TrimSpace(c.New.Message), "\n")
	return append(c.Reasons[:len(c.Reasons):len(c.Reasons)], shorten(first, 300))
}

func briefOrAbsent(r *Result) string {
	if r == nil {
		return "absent"
	}
	return r.brief()
}

func writeDiffText(w *bufio.Writer, c *Changes, style Style) error {
	t := &terminal{w: w, colour: style.Colour}
	t.hang("", joinPresent(" ", c.headline(), c.lead()), plain.Bold)
	t.bullets("Notes", c.Notes)
	for kind, changes := range c.byKind().all {
		t.heading(changeHeadings[kind])
		for _, change := range changes {
			t.hang("  - ", change.result().name(), map[ChangeKind]plain.Colour{Regression: plain.Red, Improvement: plain.Green}[kind])
			t.hang("      ", change.result().filesLine(), plain.Faint)
			for _, reason := range change.explanation() {
				t.hang("      ", reason, "")
			}
			if change.Old == nil || change.New == nil {
				t.hang("      ", change.result().brief(), "")
			}
		}
	}
	return nil
}

func writeDiffJSON(w *bufio.Writer, c *Changes, _ Style) error {
	text, err := indentedJSON(struct {
		Schema int `json:"schema"`
		Changes
	}{Schema, Changes{c.Compared, c.Unanswered, orEmpty(c.Notes), orEmpty(c.Changes), c.Tolerance, nil}}, "")
	if err != nil {
		return err
	}
	_, err = w.Write(append(text, '\n'))
	return err
}

func writeDiffMarkdown(w *bufio.Writer, c *Changes, _ Style) error {
	d := md.NewDocument()
	d.Add("lines of the answer", "", 1, "**"+c.headline()+"**"+labelled(" ", md.Prose(c.lead()))+"\n\n")
	d.Add("notes", "", 0.2, markdownBullets(c.Notes)...)
	for kind, changes := range c.byKind().all {
		rows := make([]string, len(changes))
		for i, change := range changes {
			var reasons []string
			for _, reason := range change.explanation() {
				reasons = append(reasons, strings.ReplaceAll(md.Prose(shorten(reason, markdownItem)), " `->` ", " → "))
			}
			r := change.result()
			rows[i] = md.Row(md.Code(r.Toolchain), md.Code(r.Target), md.Code(shorten(r.flagLabel(), markdownItem))+labelled("<br>", md.Prose(r.filesLine())),
				md.Code(r.Probe), md.Prose(briefOrAbsent(change.Old)), md.Prose(briefOrAbsent(change.New)), strings.Join(reasons, "<br>"))
		}
		heading := "### " + changeHeadings[kind] + "\n\n" + md.Head("toolchain", "target", "flags", "probe", "old", "new", "what changed")
		d.Add(strings.ToLower(changeHeadings[kind]), heading, 1, rows...)
	}
	_, err := w.WriteString(d.String())
	return err
}

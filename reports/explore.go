package reports

import (
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Effect is one way in which the options that explore found change the results.
type Effect struct {
	// Flags each have this effect. One that holds several options needs them all.
	Flags []string `json:"flags"`
	// Probes are those whose results change, and Precision is better, worse or mixed.
	Probes    []string `json:"probes"`
	Precision string   `json:"precision"`
	// Gained and Lost are the liberties that some of them take only with the flag, or only without it.
	Gained []verdict.Liberty `json:"gained,omitempty"`
	Lost   []verdict.Liberty `json:"lost,omitempty"`
}

// SetAside counts the options that explore tried, and that gave no results to compare.
type SetAside struct {
	Rejected int `json:"rejected"`
	// Failed options crashed or hung the compiler or the program.
	Failed   int `json:"failed"`
	OtherCPU int `json:"other_cpu"`
	// NotRun options gave code that could only be read, or figures that differ only in their evidence.
	NotRun int `json:"not_run"`
}

func (r *Report) isExploration() bool { return r.SetAside != nil }

// passage is a line of a summary, with the list that follows it.
type passage struct {
	Text  string
	Items []string
}

func passages(summary string) (all []passage) {
	for line := range strings.SplitSeq(summary, "\n") {
		if item, isItem := strings.CutPrefix(line, "- "); isItem && len(all) > 0 {
			last := &all[len(all)-1]
			last.Items = append(last.Items, item)
		} else if line != "" {
			all = append(all, passage{Text: line})
		}
	}
	return all
}

// effects writes an exploration's summary: a sentence, then headings, each with its list.
func (t *terminal) effects(summary string) {
	for _, p := range passages(summary) {
		t.heading(p.Text)
		for _, item := range p.Items {
			t.hang("  - ", item, "")
		}
	}
}

package reports

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// writeJSON encodes one result at a time, so that a large report is never held twice.
func writeJSON(w *bufio.Writer, r *Report, _ Style) error {
	head := *r
	head.Schema = cmp.Or(head.Schema, Schema)
	head.Results = []Result{}
	head.Expectations = slices.Clone(r.Expectations)
	for i := range head.Expectations {
		head.Expectations[i].Selected = orEmpty(head.Expectations[i].Selected)
	}
	if r.Shard != nil {
		shard := *r.Shard
		shard.Positions = orEmpty(shard.Positions)
		head.Shard = &shard
	}
	// The outer field hides the report's own.
	text, err := indentedJSON(struct {
		*Report
		Results []Result `json:"results,omitempty"`
	}{Report: &head}, "")
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%s,\n  \"results\": [", bytes.TrimSuffix(text, []byte("\n}")))
	for i := range r.Results {
		if text, err = indentedJSON(withLists(r.Results[i]), "    "); err != nil {
			return fmt.Errorf("result %d (%s): %w", i+1, r.Results[i].Probe, err)
		}
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		fmt.Fprintf(w, "\n    %s", text)
	}
	if len(r.Results) > 0 {
		fmt.Fprint(w, "\n  ")
	}
	fmt.Fprint(w, "]\n}\n")
	return nil
}

// withLists makes the lists that are always written empty rather than null.
func withLists(r Result) *Result {
	r.Flags, r.Instructions = orEmpty(r.Flags), orEmpty(r.Instructions)
	r.Driver, r.Notes = orEmpty(r.Driver), orEmpty(r.Notes)
	if p := r.Precision; p != nil && p.Liberties == nil {
		own := *p
		own.Liberties, r.Precision = []verdict.Liberty{}, &own
	}
	return &r
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// indentedJSON encodes v, with margin before each line but the first.
func indentedJSON(v any, margin string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(margin, "  ")
	err := encoder.Encode(v)
	return bytes.TrimSpace(text.Bytes()), err
}

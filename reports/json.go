package reports

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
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
	text, err := layOutJSON(struct {
		*Report
		Results []Result `json:"results,omitempty"`
	}{Report: &head}, 0, 2)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%s,\n  \"results\": [", bytes.TrimSuffix(text, []byte("\n}")))
	for i := range r.Results {
		if text, err = layOutJSON(withLists(r.Results[i]), 2, 1); err != nil {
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
	return &r
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// layOutJSON encodes v, indented by margin levels. Its outer levels get a line
// for each member; deeper ones, and lists of numbers, stay on one line. Full
// indentation would triple the size of listings and plots.
func layOutJSON(v any, margin, levels int) ([]byte, error) {
	var compact bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	in := bytes.TrimSpace(compact.Bytes())
	out := make([]byte, 0, len(in)+len(in)/4)
	var broken []bool // for each open bracket, whether its members have a line each
	newline := func() { out = append(out, "\n"+strings.Repeat("  ", margin+len(broken))...) }
	for i := 0; i < len(in); i++ {
		switch c := in[i]; c {
		case '"':
			start := i
			for i++; in[i] != '"'; i++ {
				if in[i] == '\\' {
					i++
				}
			}
			out = append(out, in[start:i+1]...)
		case '{', '[':
			out = append(out, c)
			broken = append(broken, len(broken) < levels && (in[i+1] == '"' || in[i+1] == '{'))
			if broken[len(broken)-1] {
				newline()
			}
		case '}', ']':
			was := broken[len(broken)-1]
			if broken = broken[:len(broken)-1]; was {
				newline()
			}
			out = append(out, c)
		case ',':
			if out = append(out, c); broken[len(broken)-1] {
				newline()
			} else {
				out = append(out, ' ')
			}
		case ':':
			out = append(out, ": "...)
		default:
			out = append(out, c)
		}
	}
	return out, nil
}

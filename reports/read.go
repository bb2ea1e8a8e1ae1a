package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/flagmatrix/flagmatrix/internal/lookalike"
	"github.com/flagmatrix/flagmatrix/internal/textfile"
)

const maxReportSize = 512 << 20

// Read reads a report that was saved as JSON, of at most 512 MiB, in UTF-8 or in
// UTF-16 with a byte-order mark. It ignores fields that it does not know, and
// refuses a newer schema. An error names the line at fault.
func Read(r io.Reader) (*Report, error) {
	text, err := textfile.Read(r, maxReportSize)
	if err != nil {
		return nil, err
	}
	if err := checkSyntax(text); err != nil {
		return nil, err
	}
	whole := span{text: text}.trim()
	report, bad := readReport(whole)
	if bad != nil {
		return nil, fmt.Errorf("line %d: %s", textfile.Line(text, whole.find(bad.field).offset), bad.message)
	}
	return report, nil
}

func checkSyntax(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return errors.New("the file is empty")
	}
	if json.Valid(text) {
		return nil
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal(text, &struct{}{}); !errors.As(err, &syntax) {
		return err
	}
	offset := max(int(syntax.Offset)-1, 0)
	line := textfile.Line(text, offset)
	// A typographic closing quote is only noticed further along its line.
	rest := text[bytes.LastIndexByte(text[:offset], '\n')+1 : min(offset+utf8.UTFMax, len(text))]
	if i := bytes.LastIndexAny(rest, lookalike.Quotes+lookalike.RareQuotes+lookalike.Dashes+lookalike.Spaces); i >= 0 {
		r, _ := utf8.DecodeRune(rest[i:])
		return fmt.Errorf("line %d: %s", line, lookalike.Explain(r))
	}
	before := bytes.TrimSpace(text[:offset])
	firstValue := json.NewDecoder(bytes.NewReader(text)).Decode(&skipped{})
	switch {
	case errors.Is(firstValue, io.ErrUnexpectedEOF):
		return fmt.Errorf("line %d: the JSON ends too early: the file is cut short", line)
	case text[offset] == '`':
		return fmt.Errorf("line %d: this is a Markdown fence; keep only the JSON inside it", line)
	case bytes.HasPrefix(text[offset:], []byte("//")):
		return fmt.Errorf("line %d: JSON has no comments", line)
	case bytes.HasPrefix(text[offset:], []byte("NaN")), bytes.HasPrefix(text[offset:], []byte("Inf")):
		return fmt.Errorf("line %d: JSON has no NaN or Infinity; leave out a figure that was not measured", line)
	case bytes.HasSuffix(before, []byte(",")) && (text[offset] == '}' || text[offset] == ']'):
		return fmt.Errorf("line %d: JSON allows no comma before a closing %c", textfile.Line(text, len(before)), text[offset])
	case len(before) == 0:
		return fmt.Errorf("line %d: this is not JSON; save a report with -o FILE.json or --format json", line)
	case firstValue == nil:
		return fmt.Errorf("line %d: there is more after the end of the report; a file holds one report", line)
	}
	return fmt.Errorf("line %d: invalid JSON: %w", line, syntax)
}

func readReport(whole span) (*Report, *invalid) {
	if whole.text[0] != '{' {
		return nil, invalidf("", "this is not a flagmatrix report, which is a JSON object")
	}
	members := map[string]json.RawMessage{}
	for _, m := range whole.members() {
		if members[m.key] != nil {
			return nil, invalidf(m.key, "%q is given twice", m.key)
		}
		members[m.key] = m.text
	}

	// The schema comes first: a newer report may be wrong in any other way.
	var report Report
	schema, results := members["schema"], members["results"]
	switch {
	case schema != nil && (decode(schema, &report.Schema) != nil || report.Schema < 1):
		return nil, invalidf("schema", "schema must be a whole number from 1")
	case report.Schema > Schema:
		return nil, invalidf("schema", "the report has schema %d, and this flagmatrix reads up to %d: use a newer flagmatrix", report.Schema, Schema)
	case results == nil:
		return nil, invalidf("", `this is not a flagmatrix report: it has no "results"`)
	case schema == nil:
		return nil, invalidf("", `the report has no "schema"; this flagmatrix writes "schema": %d`, Schema)
	}

	// Results are decoded one by one, so that an error can say which is at fault.
	delete(members, "results")
	head, err := json.Marshal(members)
	if err != nil {
		return nil, invalidf("", "%v", err)
	}
	bad := decode(head, &report)
	if bad != nil {
		return nil, bad
	}
	if report.Results, bad = readResults(span{text: results}); bad != nil {
		return nil, bad
	}
	for _, e := range report.Expectations {
		for i, probe := range e.Probe {
			e.Probe[i] = canonicalProbe(probe)
		}
	}
	return &report, checkReport(&report)
}

func readResults(list span) ([]Result, *invalid) {
	items := []span{list}
	if list.text[0] == '[' {
		items = list.members()
	} else if list.text[0] != '{' {
		return nil, invalidf("results", "results must be a list")
	}
	results := make([]Result, 0, min(len(items), 1<<14))
	for i, item := range items {
		var result Result
		bad := decode(item.text, &result)
		if bad == nil {
			bad = checkResult(&result)
		}
		if bad != nil {
			return nil, invalidf(fmt.Sprintf("results.%d.%s", i, bad.field), "result %d: %s", i+1, bad.message)
		}
		results = append(results, *withLists(result))
	}
	return results, nil
}

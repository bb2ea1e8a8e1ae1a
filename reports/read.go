package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"

	"github.com/flagmatrix/flagmatrix/internal/textfile"
)

const maxReportSize = 512 << 20

// Read reads a report that was saved as JSON, of at most 512 MiB, in UTF-8 or
// UTF-16. It ignores fields that it does not know, and refuses a newer schema.
// An error names the line at fault.
func Read(r io.Reader) (*Report, error) {
	text, err := textfile.Read(r, maxReportSize)
	if err != nil {
		return nil, err
	}
	if err := checkSyntax(text); err != nil {
		return nil, err
	}
	report, err := readReport(span{text: text}.trim())
	if fault := (*faultAt)(nil); errors.As(err, &fault) {
		return nil, fmt.Errorf("line %d: %s", textfile.Line(text, fault.offset), fault.message)
	}
	return report, err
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
	if i := bytes.LastIndexAny(rest, typographicQuotes+typographicDashes); i >= 0 {
		r, _ := utf8.DecodeRune(rest[i:])
		return fmt.Errorf("line %d: %s", line, typographic(r))
	}
	switch message := syntax.Error(); {
	case offset == len(text)-len(bytes.TrimLeft(text, " \t\n")) && text[offset] != '{':
		return fmt.Errorf("line %d: this is not JSON; save a report with -o FILE.json or --format json", line)
	case strings.Contains(message, "unexpected end"):
		return fmt.Errorf("line %d: the JSON ends too early: the file is cut short", line)
	case strings.Contains(message, "after top-level value"):
		return fmt.Errorf("line %d: there is more after the end of the report; a file holds one report", line)
	}
	return fmt.Errorf("line %d: invalid JSON: %w", line, syntax)
}

const (
	typographicQuotes = "“”„‟‘’‚«»″\u00a0"
	typographicDashes = "‐‑‒–—―−"
)

func typographic(r rune) string {
	meant := `a plain quote (")`
	if strings.ContainsRune(typographicDashes, r) {
		meant = "a plain hyphen (-)"
	} else if r == '\u00a0' {
		meant = "a plain space"
	}
	return fmt.Sprintf("the typographic character %c (%U, %s) stands where %s belongs", r, r, strings.ToLower(runenames.Name(r)), meant)
}

func readReport(whole span) (*Report, error) {
	if whole.text[0] != '{' {
		return nil, whole.fault("", "this is not a flagmatrix report, which is a JSON object")
	}
	members := whole.members()
	byKey := map[string]span{}
	head := map[string]json.RawMessage{}
	for _, m := range members {
		if _, twice := byKey[m.key]; twice {
			return nil, m.fault("", "%q is given twice", m.key)
		}
		if byKey[m.key] = m; m.key != "results" {
			head[m.key] = m.text
		}
	}

	// The schema comes first: a newer report may be wrong in any other way.
	var report Report
	schema, hasSchema := byKey["schema"]
	if hasSchema {
		if err := schema.decode(&report.Schema); err != nil || report.Schema < 1 {
			return nil, schema.fault("", "schema must be a whole number from 1")
		}
		if report.Schema > Schema {
			return nil, schema.fault("", "the report has schema %d, and this flagmatrix reads up to %d: use a newer flagmatrix", report.Schema, Schema)
		}
	}
	results, hasResults := byKey["results"]
	if !hasResults {
		return nil, whole.fault("", `this is not a flagmatrix report: it has no "results"`)
	}
	if !hasSchema {
		return nil, whole.fault("", `the report has no "schema"; this flagmatrix writes "schema": %d`, Schema)
	}

	text, err := json.Marshal(head)
	if err != nil {
		return nil, err
	}
	if bad := (span{text: text}).decode(&report); bad != nil {
		return nil, whole.fault(bad.field, "%s", bad.message)
	}
	if report.Results, err = readResults(results); err != nil {
		return nil, err
	}
	if bad := checkReport(&report); bad != nil {
		return nil, whole.fault(bad.field, "%s", bad.message)
	}
	for _, e := range report.Expectations {
		for i, probe := range e.Probe {
			e.Probe[i] = canonicalProbe(probe)
		}
	}
	return &report, nil
}

func readResults(list span) ([]Result, error) {
	items := []span{list}
	if list.text[0] == '[' {
		items = list.members()
	} else if list.text[0] != '{' {
		return nil, list.fault("", "results must be a list")
	}
	results := make([]Result, 0, min(len(items), 1<<14))
	for i, item := range items {
		var result Result
		bad := item.decode(&result)
		if bad == nil {
			bad = checkResult(&result)
		}
		if bad != nil {
			return nil, item.fault(bad.field, "result %d: %s", i+1, bad.message)
		}
		results = append(results, *withLists(result))
	}
	return results, nil
}

// span is one valid JSON value, and its place in the file.
type span struct {
	key    string // in its object, or its index in its list
	offset int
	text   []byte
}

func (s span) trim() span {
	text := bytes.TrimLeft(s.text, " \t\n,:")
	return span{s.key, s.offset + len(s.text) - len(text), text}
}

// skipped lets the decoder pass over a value without copying it.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// members returns what an object or list holds.
func (s span) members() []span {
	if s.text[0] != '{' && s.text[0] != '[' {
		return nil
	}
	var members []span
	decoder := json.NewDecoder(bytes.NewReader(s.text))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key any = len(members)
		if s.text[0] == '{' {
			if key, err = decoder.Token(); err != nil {
				break
			}
		}
		start := int(decoder.InputOffset())
		if err = decoder.Decode(&skipped{}); err == nil {
			members = append(members, span{fmt.Sprint(key), s.offset + start, s.text[start:decoder.InputOffset()]}.trim())
		}
	}
	return members
}

type faultAt struct {
	offset  int
	message string
}

func (f *faultAt) Error() string { return f.message }

// fault places an error as far along a dotted path as s has members.
func (s span) fault(path, format string, args ...any) error {
	for key := range strings.SplitSeq(path, ".") {
		members := s.members()
		if i := slices.IndexFunc(members, func(m span) bool { return m.key == key }); i >= 0 {
			s = members[i]
		}
	}
	return &faultAt{s.offset, fmt.Sprintf(format, args...)}
}

// decode fills v. Only if that fails does it take the slow way through loosen.
func (s span) decode(v any) *invalid {
	err := json.Unmarshal(s.text, v)
	if err == nil {
		return nil
	}
	var loose any
	decoder := json.NewDecoder(bytes.NewReader(s.text))
	decoder.UseNumber()
	if decoder.Decode(&loose) == nil {
		target := reflect.ValueOf(v).Elem()
		if text, again := json.Marshal(loosen(loose, target.Type(), "")); again == nil {
			target.SetZero()
			err = json.Unmarshal(text, v)
		}
	}
	var mismatch *json.UnmarshalTypeError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &mismatch):
		field := strings.NewReplacer("Measured.", "", "Selector.", "").Replace(mismatch.Field)
		return &invalid{field, strings.TrimSpace(fmt.Sprintf("%s must be %s, but is a JSON %s", field, kindName(mismatch.Type), mismatch.Value))}
	}
	return &invalid{message: err.Error()}
}

func kindName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Uint64:
		return "a whole number in range"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	}
	return "an object"
}

// loosen rewrites what hands and other tools make of a value of type t: one
// item for a list of one, 1.0 for 1, and a number for a string.
func loosen(v any, t reflect.Type, key string) any {
	if v == nil {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return loosen(v, t.Elem(), key)
	case reflect.Slice:
		list, ok := v.([]any)
		if !ok {
			list = listOf(v, key)
		}
		for i := range list {
			list[i] = loosen(list[i], t.Elem(), "")
		}
		return list
	case reflect.Struct:
		object, _ := v.(map[string]any)
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if member, ok := object[name]; ok && name != "" {
				object[name] = loosen(member, field.Type, name)
			}
		}
	case reflect.Int, reflect.Uint64:
		if n, ok := v.(json.Number); ok {
			return json.Number(strings.TrimSuffix(string(n), ".0"))
		}
	case reflect.String:
		if n, ok := v.(json.Number); ok && (key == "inputs" || key == "version") {
			return string(n)
		}
	}
	return v
}

// listOf makes a list of one, but splits a string of plain flags as a matrix file does.
func listOf(v any, key string) []any {
	s, ok := v.(string)
	isFlags := strings.HasSuffix(key, "flags") || key == "with" || key == "without" || key == "answer"
	if !ok || s != "" && (!isFlags || strings.ContainsAny(s, `'"\`)) {
		return []any{v}
	}
	list := []any{}
	for _, word := range strings.Fields(s) {
		list = append(list, word)
	}
	return list
}

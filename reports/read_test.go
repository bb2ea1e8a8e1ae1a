package reports

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// minimal has only the fields that every version of schema 1 has.
const minimal = `{
  "schema": 1,
  "results": [{
    "toolchain": "gcc", "version": "12.2.0", "target": "cpu", "flags": ["-O3", "-ffast-math"],
    "probe": "div.f32", "status": "ok",
    "verdict": "misrounds", "basis": "device", "promise": "approximate",
    "inputs": 1, "exhaustive": false, "misrounded": 1, "flushed": 0, "special": 0, "max_ulp": 0.5,
    "worst": {"inputs": ["0x40000000", "0x3f800000"], "got": "0x3fffffff", "want": "0x40000000"},
    "instructions": ["rcpps", "mulps"], "driver": ["crtfastmath.o"], "notes": []
  }]
}
`

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(minimal) }

func mustRead(t *testing.T, text string) *Report {
	t.Helper()
	r, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, text)
	}
	return r
}

func TestSavedReportRendersTheSame(t *testing.T) {
	again := mustRead(t, render(t, sample(), JSON))
	for _, format := range Formats() {
		if render(t, again, format) != render(t, sample(), format) {
			t.Errorf("%s differs", format)
		}
	}
}

func TestJSONHasNoNullsOrEscapes(t *testing.T) {
	r := &Report{Answer: []string{}, Shard: &Shard{}, Expectations: []Expectation{{}}, Results: []Result{{Message: "a<b && c"}}}
	for _, out := range []string{render(t, r, JSON), render(t, &Report{}, JSON)} {
		if strings.Contains(out, "null") || !json.Valid([]byte(out)) {
			t.Errorf("got %s", out)
		}
	}
	wantAll(t, render(t, r, JSON), `"answer": []`, `"a<b && c"`, `"schema": 1`)
}

func TestReadFormsThatPeopleSave(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(edited("\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := mustRead(t, minimal)
	if r := want.Results[0]; r.Worst.Got != "0x3fffffff" || *r.MaxULP != 0.5 || len(r.Flags) != 2 {
		t.Fatalf("got %+v", r)
	}
	for name, text := range map[string]string{
		"mark":               "\ufeff" + minimal,
		"PowerShell":         utf16,
		"string for a list":  edited(`["crtfastmath.o"]`, `"crtfastmath.o"`),
		"flags as a string":  edited(`["-O3", "-ffast-math"]`, `"-O3 -ffast-math"`),
		"object for a list":  edited("[{", "{", "}]", "}"),
		"null for a list":    edited(`"notes": []`, `"notes": null`),
		"float for a count":  edited(`"inputs": 1,`, `"inputs": 1.0,`),
		"numbers as text":    edited(`"schema": 1`, `"schema": "1"`, "0.5", `"0.5"`),
		"spaces around":      edited(`"gcc"`, `" gcc "`),
		"type in capitals":   edited("div.f32", "div.F32"),
		"type as C has it":   edited("div.f32", "div.float"),
		"fields of a future": edited(`"schema": 1,`, `"schema": 1, "new": [{}],`, `"status"`, `"newer": 2, "status"`),
	} {
		if got := mustRead(t, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestOneValueStandsForAListAtAnyDepth(t *testing.T) {
	got := mustRead(t, edited(`["0x40000000", "0x3f800000"]`, `"0x40000000"`, `"12.2.0"`, "12.10", `"schema": 1,`, `"schema": 1,
		"expectations": [{"probe": "div.f32", "with": "-a -b", "selected": "0"}, {"probe": ["a.f32", "b.f32"], "failures": {"result": 0.0}}],`))
	want := []Expectation{
		{Selector: Selector{Probe: []string{"div.f32"}, With: []string{"-a", "-b"}}, Selected: []int{0}},
		{Selector: Selector{Probe: []string{"a.f32", "b.f32"}}, Failures: []Failure{{Result: new(0)}}},
	}
	if r := got.Results[0]; !reflect.DeepEqual(got.Expectations, want) || !slices.Equal(r.Worst.Inputs, []string{"0x40000000"}) || r.Version != "12.10" {
		t.Errorf("got %+v", got)
	}
}

func TestReadNamesTheFault(t *testing.T) {
	head := func(member string) string { return edited(`"schema": 1,`, "\"schema\": 1,\n"+member+",") }
	for _, c := range []struct{ text, want string }{
		{" \n", "the file is empty"},
		{"gcc 12 on cpu", "line 1: this is not JSON"},
		{"[]", "line 1: this is not a flagmatrix report"},
		{`{"schema": 1}`, `it has no "results"`},
		{`{"schema": 1, "results": null}`, "results must be a list"},
		{`{"results": []}`, `has no "schema"`},
		{"{\"results\": 7,\n\"schema\": 2}", "line 2: the report has schema 2"},
		{minimal[:200], "line 6: the JSON ends too early"},
		{"```json\n" + minimal + "```", "line 1: this is a Markdown fence"},
		{"// saved\n" + minimal, "line 1: JSON has no comments"},
		{edited("0.5", "NaN"), "line 7: JSON has no NaN"},
		{edited(`"notes": []`, `"notes": [],`), "line 9: JSON allows no comma before a closing }"},
		{minimal + minimal, "line 12: there is more after the end"},
		{head(`"results": []`), `line 4: "results" is given twice`},
		{head(`"partial": "yes"`), "line 3: partial must be true or false"},
		{head(`"expectations": [{"selected": [1]}]`), "line 3: expectation 1 refers to the result at index 1"},
		{head(`"shard": {"index": 3, "count": 2}`), "line 3: there is no shard 3 of 2"},
		{head(`"shard": {"index": 1, "count": 2, "positions": [5], "total": 5}`), "the position 5 is outside"},
		{edited(`"gcc"`, "“gcc”"), "line 4: the typographic character “ (U+201C, left double quotation mark)"},
		{edited(`"gcc"`, `"gcc”`), "line 4: the typographic character ” (U+201D"},
		{edited("-O3", "–O3"), "line 4: result 1: in \"–O3\", the typographic character – (U+2013, en dash)"},
		{edited(`"misrounds"`, `"misround"`), `line 6: result 1: unknown verdict "misround"`},
		{edited(`"approximate"`, `"flushes"`), `line 6: result 1: unknown promise "flushes"`},
		{edited(`"verdict": "misrounds",`, ""), "line 5: result 1: its status is ok, but it has no verdict"},
		{edited(`"probe": "div.f32",`, ""), "line 3: result 1: it has no probe"},
		{edited(`"flushed": 0`, `"flushed": -1`), "line 7: result 1: flushed must be a whole number"},
		{edited("0.5", `"small"`), "line 7: result 1: max_ulp must be a number"},
		{edited(`"-O3"`, `["-O3"]`), "line 4: result 1: flags must be a string"},
		{edited("0.5", "-1"), "line 7: result 1: max_ulp is negative"},
	} {
		if _, err := Read(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

const schemaPath = "../docs/report.schema.json"

func TestReportsMatchTheSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		instance, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return schema.Validate(instance)
	}
	for _, text := range []string{minimal, render(t, sample(), JSON), render(t, split(sample(), 2)[1], JSON), render(t, &Report{Partial: true}, JSON)} {
		if err := validate(text); err != nil {
			t.Error(err)
		}
	}
	for _, text := range []string{edited("misrounds", "fine"), edited(`"ok"`, `"failed"`), edited("0x3fffffff", "0x3F"), edited("[]", "null")} {
		if validate(text) == nil {
			t.Errorf("the schema allows:\n%s", text)
		}
	}
}

func TestSchemaFollowsTheTypes(t *testing.T) {
	type node struct {
		Ref        string `json:"$ref"`
		Type       string
		Enum       []string
		Items      *node
		Properties map[string]*node
		Defs       map[string]*node `json:"$defs"`
	}
	var root node
	text, err := os.ReadFile(schemaPath)
	if err == nil {
		err = json.Unmarshal(text, &root)
	}
	if err != nil {
		t.Fatal(err)
	}
	types := map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Uint64: "integer",
		reflect.Float64: "number", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
	}
	var check func(path string, n *node, of reflect.Type)
	check = func(path string, n *node, of reflect.Type) {
		if n.Ref != "" {
			n = root.Defs[strings.TrimPrefix(n.Ref, "#/$defs/")]
		}
		if of.Kind() == reflect.Pointer {
			of = of.Elem()
		}
		switch {
		case n.Type != "" && n.Type != types[of.Kind()]:
			t.Errorf("%s is a %s in the schema, and a %s in Go", path, n.Type, of)
		case of.Kind() == reflect.Slice:
			check(path, n.Items, of.Elem())
		case of.Kind() == reflect.Struct:
			rest := maps.Clone(n.Properties)
			for _, field := range reflect.VisibleFields(of) {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if rest[name] != nil {
					check(path+"."+name, rest[name], field.Type)
				} else if !field.Anonymous {
					t.Errorf("the schema lacks %s.%s", path, name)
				}
				delete(rest, name)
			}
			for name := range rest {
				t.Errorf("the Go types lack %s.%s", path, name)
			}
		}
	}
	check("report", &root, reflect.TypeFor[Report]())
	for name, want := range map[string][]string{"status": asStrings(verdict.Statuses), "verdict": asStrings(verdict.Verdicts), "promise": asStrings(verdict.Promises), "basis": asStrings(verdict.Bases)} {
		if got := root.Defs[name].Enum; !slices.Equal(got, want) {
			t.Errorf("%s: the schema has %v, Go has %v", name, got, want)
		}
	}
}

// Whatever Read takes, everything else must cope with.
func FuzzRead(f *testing.F) {
	f.Add([]byte(minimal))
	f.Add([]byte(edited("[{", "{", "}]", "}")))
	f.Add([]byte(render(f, asked(hostile()), JSON)))
	f.Add([]byte(render(f, split(sample(), 10)[8], JSON)))
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		r.Findings = Findings(r.Results)
		for _, format := range Formats() {
			if err := Write(io.Discard, r, format, Style{}); err != nil {
				t.Errorf("%s: %v", format, err)
			}
		}
		if changes, err := Diff(r, mustRead(t, render(t, r, JSON))); err == nil && len(changes.Changes) > 0 {
			t.Errorf("a report differs from itself: %+v", changes.Changes)
		}
		_, _ = Merge([]*Report{r}) // it may refuse, but not panic
	})
}

func BenchmarkRead(b *testing.B) {
	text := render(b, large(500, 10), JSON)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := Read(strings.NewReader(text)); err != nil {
			b.Fatal(err)
		}
	}
}

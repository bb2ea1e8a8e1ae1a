package reports

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

func TestGolden(t *testing.T) {
	golden(t, "run.txt", render(t, sample(), Text))
	small := sample()
	small.Results, small.Expectations = small.Results[24:], nil
	small.Findings = Findings(small.Results)
	golden(t, "run.md", render(t, small, Markdown))
	golden(t, "run.csv", render(t, small, CSV))
	golden(t, "run.xml", render(t, sample(), JUnit))
	one := asked(&Report{Inputs: "quick", Seed: 1, Results: small.Results[:1]})
	golden(t, "ask.txt", render(t, one, Text))
	golden(t, "ask.md", render(t, one, Markdown))
	golden(t, "ask.json", render(t, one, JSON))
}

func TestFormatNames(t *testing.T) {
	for path, want := range map[string]Format{"a.txt": Text, "a.b/R.JSON": JSON, "a.md": Markdown, "a.html": HTML, "a.csv": CSV, "a.xml": JUnit} {
		if got, err := FormatOf(path); got != want || err != nil {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
	for _, want := range Formats() {
		if got, err := ParseFormat(strings.ToUpper(string(want))); got != want || err != nil {
			t.Errorf("%s: got %q, %v", want, got, err)
		}
	}
	_, badName := ParseFormat("jsno")
	_, badPath := FormatOf("a.pdf")
	wantAll(t, fmt.Sprint(badName, badPath), `did you mean "json"`, `"a.pdf": end its name with .txt`)
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestEveryFormat(t *testing.T) {
	for _, format := range Formats() {
		if err := Write(fullDisk{}, sample(), format, Style{}); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%s: a failed write gave %v", format, err)
		}
		r := hostile()
		out := render(t, r, format)
		if !reflect.DeepEqual(r, hostile()) {
			t.Errorf("%s: writing changed the report", format)
		}
		if !utf8.ValidString(out) || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("%s: control characters came through", format)
		}
		if partial := render(t, &Report{Partial: true}, format); !strings.Contains(strings.ToLower(partial), "partial") {
			t.Errorf("%s: a partial report is not marked", format)
		}
	}
}

func TestTextFitsItsWidth(t *testing.T) {
	long := sample()
	for i := range long.Results {
		r := &long.Results[i]
		r.Flags = append(r.Flags, "-I/"+strings.Repeat("folder/", i*2), strings.Repeat("宽", i*3))
		r.Commands = []string{"cc " + shellwords.Quote(r.Flags)}
		r.Probe += strings.Repeat("x", i*4)
	}
	longAsked := *long
	for name, r := range map[string]*Report{
		"sample": sample(), "catalogue": large(3, 58), "square": large(20, 20), "hostile": hostile(),
		"hostile answer": asked(hostile()), "long": long, "long answer": asked(&longAsked),
	} {
		text := render(t, r, Text)
		var verbose bytes.Buffer
		if err := Write(&verbose, r, Text, Style{Verbose: true}); err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(text + verbose.String()) {
			if plain.Width(line) > 100 {
				t.Errorf("%s: a line has %d columns: %s", name, plain.Width(line), line)
				break
			}
		}
		var coloured bytes.Buffer
		if err := Write(&coloured, r, Text, Style{Colour: true}); err != nil {
			t.Fatal(err)
		}
		if got := coloured.String(); got == text || regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(got, "") != text {
			t.Errorf("%s: colour must add only colour", name)
		}
	}
}

func TestNotesThatDifferOnlyInFiguresAreToldOnce(t *testing.T) {
	r := of(made("cc", "cpu", "", "a.f32", verdict.Correct, "a"), made("cc", "cpu", "", "b.f32", verdict.Correct, "a"))
	r.Results[0].Notes = []string{"it differs on 12 inputs, such as 0x1f", "it calls exp2"}
	r.Results[1].Notes = []string{"it differs on 7 inputs, such as 0x2e, 0x3d", "it calls exp10"}
	wantAll(t, render(t, r, Text), "a.f32 under cc on cpu: it differs on 12 inputs, such as 0x1f. Likewise, with other figures: b.f32 under cc on cpu.",
		"it calls exp2", "it calls exp10")
}

func TestBitsAreReadInTheProbesType(t *testing.T) {
	for _, c := range []struct{ probe, bits, want string }{
		{"div.f16", "0x3555", "0.33325"}, {"div.f32", "0x3eaaaaab", "0.33333334"}, {"div.f64", "0xfff0000000000000", "-inf"},
		{"ipow.i32", "0x3eaaaaab", "0x3eaaaaab"}, {"div.f32", "0x3555", "0x3555"}, {"div.new16", "0x3555", "0x3555"},
	} {
		if got := (&Result{Probe: c.probe}).decimal(c.bits); got != c.want {
			t.Errorf("%s in %s is %s, want %s", c.bits, c.probe, got, c.want)
		}
	}
}

func TestAuditNamesItsFiles(t *testing.T) {
	r := made("c++", "cpu", "", "div.f32", verdict.Correct, "divss")
	r.CompileFlags, r.Files = []string{"-O2"}, []string{"a.cc", "b.cc", "c.cc", "d.cc", "e.cc"}
	other := r
	other.CompileFlags, other.Files = []string{"-O2", "-fPIC"}, []string{"f.cc"}
	report := &Report{Results: []Result{r, other}}
	wantAll(t, render(t, report, HTML), "compile: -O2", "5 files: a.cc, b.cc, c.cc and 2 more")
	// Commands whose probes come out alike share a column.
	for _, format := range []Format{Text, Markdown} {
		wantAll(t, render(t, report, format), "a.cc", ", and 5 more")
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	changes, err := Diff(sample(), hostile())
	if err != nil {
		t.Fatal(err)
	}
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	ours := strings.Fields("p strong code pre h3 ul li table thead tbody tr th td br details summary sub")
	for _, source := range []string{render(t, hostile(), Markdown), render(t, asked(hostile()), Markdown), renderDiff(t, changes, Markdown)} {
		var out bytes.Buffer
		if err := parser.Convert([]byte(source), &out); err != nil {
			t.Fatal(err)
		}
		for _, tag := range regexp.MustCompile(`<([a-z0-9]+)`).FindAllStringSubmatch(out.String(), -1) {
			if !slices.Contains(ours, tag[1]) {
				t.Errorf("foreign text made a <%s>", tag[1])
			}
		}
		outsideCode := regexp.MustCompile(`(?s)<code.*?</code>`).ReplaceAllString(out.String(), "")
		if strings.ContainsAny(outsideCode, "@#`") {
			t.Errorf("a mention, a reference or a backtick is outside code:\n%s", outsideCode)
		}
		wantAll(t, out.String(), "`a`|[b](http://c)")
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	huge := sample()
	huge.Title, huge.Notes = strings.Repeat("word ", 20000), slices.Repeat([]string{"word word word"}, 5000)
	huge.Results[0].Commands, huge.Results[30].Message = []string{strings.Repeat("x", 1e5)}, strings.Repeat("y", 1e5)
	for _, r := range []*Report{large(40, 20), large(2, 58), huge} {
		out := render(t, r, Markdown)
		if len(out) > 65536 || strings.Count(out, "<details>") != strings.Count(out, "</details>") || strings.Count(out, "```")%2 != 0 {
			t.Errorf("%d bytes, or a section left open", len(out))
		}
		wantAll(t, out, "Left out", "|---|")
	}
	if out := render(t, sample(), Markdown); strings.Contains(out, "Left out") {
		t.Error("a small report left something out")
	}
}

func TestCSVHasNoFormulas(t *testing.T) {
	for _, comma := range []rune{',', ';'} {
		reader := csv.NewReader(strings.NewReader(render(t, hostile(), CSV)))
		if reader.Comma = comma; comma == ';' {
			reader.LazyQuotes, reader.FieldsPerRecord = true, -1
		}
		records, err := reader.ReadAll()
		if err != nil || comma == ',' && (len(records) != 3 || records[2][3] != "'-a;'=2'") {
			t.Fatalf("got %q, %v", records, err)
		}
		for _, field := range slices.Concat(records...) {
			if regexp.MustCompile(`^\s*[-+=@]`).MatchString(field) {
				t.Errorf("%q is a formula", field)
			}
		}
	}
	for in, want := range map[string]string{"-O2 -g": "'-O2 -g", "-117": "-117", "-1+1": "'-1+1", "\t=1": "' =1", "a=b": "a=b"} {
		if got := asText(in); got != want {
			t.Errorf("%q: got %q, want %q", in, got, want)
		}
	}
}

func TestJUnitNeverPassesForWantOfEvidence(t *testing.T) {
	good := []Result{made("cc", "cpu", "", "div.f32", verdict.Correct, "divss")}
	holding, empty := []Expectation{{Selected: []int{0}}}, []Expectation{{}}
	for name, c := range map[string]struct {
		report Report
		want   string // tests, failures, errors, skipped
	}{
		"holds":                      {Report{Results: good, Expectations: holding}, "1 0 0 0"},
		"partial":                    {Report{Results: good, Expectations: holding, Partial: true}, "2 0 1 0"},
		"selects nothing":            {Report{Results: good, Expectations: empty}, "1 1 0 0"},
		"selects nothing in a shard": {Report{Results: good, Expectations: empty, Shard: &Shard{Index: 1, Count: 2}}, "1 0 0 1"},
		"no results":                 {Report{}, "1 0 1 0"},
		"hostile":                    {*hostile(), "2 1 1 0"},
	} {
		var got junitSuites
		if err := xml.Unmarshal([]byte(render(t, &c.report, JUnit)), &got); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if counts := fmt.Sprint(got.Tests, got.Failures, got.Errors, got.Skipped); counts != c.want {
			t.Errorf("%s: got %s, want %s", name, counts, c.want)
		}
	}
	wantAll(t, render(t, &Report{Results: good, Expectations: empty}, Text), "1 of 1 expectation fails", selectsNothing)
	wantAll(t, render(t, &Report{Results: good, Expectations: holding, Partial: true}, Text), "not settled")
}

func BenchmarkWrite(b *testing.B) {
	r := large(500, 10)
	for _, format := range Formats() {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				if err := Write(io.Discard, r, format, Style{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

package tomlfile

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// tricky has brackets, quotes and # where they would mislead a count of lines.
const tricky = `# a comment with [ and "
text = """
[not.a.table] # "
"""
list = [ # ]
  "a#b", 'c\',
  "bad",
]
dotted.key = 1
inline = { z = "-a 'b c'", a = ["-d"] }

[[entry]]
x = 1
[[entry]]
"x" = true
[entry.sub]
colour = 2
`

func parse(t *testing.T, text string) *File {
	t.Helper()
	f, err := Parse("m.toml", text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestValuesComeInTheFilesOrder(t *testing.T) {
	f := parse(t, tricky)
	root, inline := f.Root(), f.Root().Table("inline")
	got := []any{root.Keys(), inline.Keys(), inline.Words("z"), inline.Replacing("d", "e").Words("a"), root.Table("dotted").Text("key"), f.Err()}
	want := []any{strings.Fields("text list dotted inline entry"), []string{"z", "a"}, []string{"-a", "b c"}, []string{"-e"}, "1", nil}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMistakesNameTheirLines(t *testing.T) {
	for want, read := range map[string]func(root Table){
		"2: text needs a number, not a string":            func(r Table) { r.Float("text") },
		"7: no\n  line 7 | \"bad\",":                      func(r Table) { r.FailItem("list", "bad", errors.New("no")) },
		"9: key needs true or false, not a number":        func(r Table) { r.Table("dotted").Bool("key") },
		"10: a needs a table, not a list":                 func(r Table) { r.Table("inline").Table("a") },
		"13: x needs strings in quotes":                   func(r Table) { r.Tables("entry")[0].Strings("x") },
		"14: y is absent":                                 func(r Table) { r.Tables("entry")[1].Failf("y", "y is absent") },
		"15: x needs a number, not true or false":         func(r Table) { r.Tables("entry")[1].Float("x") },
		`17: unknown key "colour"; did you mean "color"?`: func(r Table) { r.Tables("entry")[1].Table("sub").Allow("color") },
	} {
		f := parse(t, tricky)
		read(f.Root())
		if got := fmt.Sprint(f.Err()); !strings.HasPrefix(got, "m.toml:"+want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSyntaxErrorsNameTheirLines(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1\na = 2":                          "m.toml:2:",
		"\n\na = \u201cb\u201d":                 "U+201C",
		"\n" + strings.Repeat("a.", 40) + "a=1": "m.toml:2: nested more than 32 deep",
	} {
		if _, err := Parse("m.toml", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestMistakesAreSortedAndToldOnce(t *testing.T) {
	f := parse(t, "a = 1\nb = 2")
	for _, key := range []string{"b", "a", "b"} {
		f.Root().Failf(key, "no")
	}
	if got, want := fmt.Sprint(f.Err()), "m.toml:1: no\n  line 1 | a = 1\nm.toml:2: no\n  line 2 | b = 2"; got != want {
		t.Errorf("got %s", got)
	}
}

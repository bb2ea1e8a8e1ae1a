package markdown

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"
)

func TestProse(t *testing.T) {
	for in, want := range map[string]string{
		"No: sqrt.f32 is off (max 1.5 ULP).": "No: `sqrt.f32` is off (max 1.5 ULP).",
		"with -O2 -g, or [-a -b]":            "with `-O2 -g`, or \\[`-a -b`\\]",
		"`-O2 x.c` are to blame":             "`-O2 x.c` are to blame",
		"ask @someone about #12 in f(x).":    "ask `@someone` about `#12` in `f(x)`.",
		"zero where |y| > 2^126; x = 1":      "zero where `|y| > 2^126`; `x = 1`",
		"1. a`b":                             "1\\. `` a`b ``",
	} {
		if got := Prose(in); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTextNeverBecomesMarkup(t *testing.T) {
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	pieces := append(strings.Fields("a 1 - -a ` `` * _ ~ [ ] ( ) < > <b> ! # | \\ \" . : x www.a.b http://a"), " ", " ", " ", "\n")
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "text"), "")
		source := Prose(s) + "\n\n- " + Prose(s) + "\n\n" + Head("a", "b") + Row(Prose(s), Code(s)) + "\n" + Block("text", s)
		var out bytes.Buffer
		if err := parser.Convert([]byte(source), &out); err != nil {
			t.Fatal(err)
		}
		var tags []string
		for _, tag := range regexp.MustCompile(`<([a-z0-9]+)`).FindAllStringSubmatch(out.String(), -1) {
			if tag[1] != "code" && tag[1] != "p" {
				tags = append(tags, tag[1])
			}
		}
		if !slices.Equal(tags, strings.Fields("ul li table thead tr th th tbody tr td td pre")) {
			t.Fatalf("%s\ngives\n%s", source, &out)
		}
	})
}

package reports

import (
	"strings"
	"testing"
)

func TestASummarysListIsAListInEachFormat(t *testing.T) {
	r := of(made("gcc", "cpu", "-O2", "div.f32", "correct", "divss"))
	r.Summary, r.SetAside = "Two change it.\nLess precise:\n- one\n- <two>\nDifferent:\n- three", &SetAside{}
	for format, want := range map[Format]string{
		Text:     "Less precise:\n  - one\n  - <two>\n\nDifferent:\n  - three\n",
		Markdown: "**Less precise:**\n\n- one\n- `<two>`\n\n**Different:**\n\n- three\n\n",
		HTML:     `Less precise:</p><ul class="opening"><li>one</li><li>&lt;two&gt;</li></ul>`,
	} {
		if got := render(t, r, format); !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, shorten(got, 1000))
		}
	}
}

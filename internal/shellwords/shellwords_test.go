package shellwords

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		"":                              nil,
		"-O2  -g\n-c":                   {"-O2", "-g", "-c"},
		`-DA='b c' "-I/x y" a\ b ""`:    {"-DA=b c", "-I/x y", "a b", ""},
		`-DS=\"s\" "\d\""`:              {`-DS="s"`, `\d"`},
		"-Wl,-rpath,$ORIGIN $(touch x)": {"-Wl,-rpath,$ORIGIN", "$(touch x)"},
		"~/*.h {a,b} -I/l\u2019été":     {"~/*.h", "{a,b}", "-I/l\u2019été"},
	} {
		if got, err := Split(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
}

func TestSplitNamesTheCause(t *testing.T) {
	for line, want := range map[string]string{
		"-O2 'open":        "closing quote",
		"-O2; rm x":        ";",
		"-O2 \u2013g":      "U+2013, en dash",
		"-D\u201cx\u201d":  "left double quotation mark",
		"-I/a\u00a0-Ofast": "no-break space",
	} {
		if _, err := Split(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Split(%q) fails with %v; want %q", line, err, want)
		}
	}
}

func TestQuoteLeavesOrdinaryFlagsBare(t *testing.T) {
	got := Quote([]string{"cc", "-march=x86-64-v3", "-Wl,-z,now", "@a.rsp", "", "-DA=b c", "it's", "$X"})
	if want := `cc -march=x86-64-v3 -Wl,-z,now @a.rsp '' '-DA=b c' 'it'\''s' '$X'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Whatever Split accepts, it reads back from the commands that reports print.
func FuzzSplit(f *testing.F) {
	f.Add(`-DA='b c' "$X y" a\ b`)
	f.Fuzz(func(t *testing.T, line string) {
		words, err := Split(line)
		if err != nil || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' }) {
			return
		}
		if again, err := Split(Quote(words)); err != nil || !slices.Equal(again, words) {
			t.Errorf("%q reads back as %q, %v", words, again, err)
		}
	})
}

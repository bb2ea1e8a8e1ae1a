package release

import (
	"slices"
	"strings"
	"testing"
)

func TestRanges(t *testing.T) {
	releases := strings.Fields("13.2.51 13.0.88 12.10.1 12.9.86 12.9.41 12.4.131 12.0.76 9.5.0 14.1.0.rc1 15")
	for text, want := range map[string]string{
		"9..13": "9 12 13", "10..12": "12", "12.4..13.0": "12.4 12.9 12.10 13.0", "12.9..13": "12.9 12.10 13.0 13.2",
		"12..12.9": "12.0 12.4 12.9", "12.9.50..13.0.88": "12.9.86 12.10.1 13.0.88", "14..99": "15", "1..8": "",
	} {
		r, ok := ParseRange(text)
		if got := strings.Join(r.Of(releases), " "); !ok || r.Check() != nil || got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"14", "../old", "9..", "..9", "9...15", "a..b"} {
		if _, ok := ParseRange(text); ok {
			t.Errorf("%s is taken for a range", text)
		}
	}
	for text, misspelt := range map[string]bool{"9..": true, "..9": true, "9...15": true, "9 .. 15": true, "9..12..15": true, "9..15": false, "../9": false, "..": false, "9.1": false} {
		if (Misspelt(text) != nil) != misspelt {
			t.Errorf("%s: %v", text, Misspelt(text))
		}
	}
	if (Range{"10", "9"}).Check() == nil {
		t.Error("10..9 is not refused")
	}
}

func TestNamesKeepTheirOrderAfterNumbers(t *testing.T) {
	got := slices.SortedStableFunc(slices.Values(strings.Fields("old 10.1 new 9.2 9 10.1-rc10 10.1-rc2 9-1 10.1.beta1")), Compare)
	if want := strings.Fields("9 9-1 9.2 10.1.beta1 10.1-rc2 10.1-rc10 10.1 old new"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

package words

import "testing"

func TestASentenceHasOneBut(t *testing.T) {
	for sentence, want := range map[string]string{
		"it rounds":                 "it rounds; but a; and b",
		"it rounds, but it flushes": "it rounds, but it flushes; and note that a; and b",
	} {
		if got := Limited(sentence, "a", "b"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

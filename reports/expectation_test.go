package reports

import (
	"slices"
	"strings"
	"testing"
)

// JUnit repeats a title for each result, so one that grew with the probes would make the file quadratic.
func TestATitleCountsThousandsOfProbes(t *testing.T) {
	var e Expectation
	e.Probe = slices.Repeat([]string{"e.f32"}, 10_000)
	if title := e.title(0); !strings.HasSuffix(title, "and 9,900 more") {
		t.Errorf("the title has %d bytes", len(title))
	}
}

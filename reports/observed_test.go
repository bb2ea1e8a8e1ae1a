package reports

import (
	"strings"
	"testing"
)

func TestAnObservedValueIsNotPassedOffAsReproduced(t *testing.T) {
	const one, next, fortyTwo = "0x3f800000", "0x3f800001", "0x42280000"
	model := &Model{Architectures: "sm_50 to sm_121"}
	for _, c := range []struct {
		observed Observed
		Observation
		want string
	}{
		{ObservedGiven, Observation{Value: one, Gives: []string{one}, By: ByModel, Model: model}, "Given: sin.f32 as built by nvcc 13.0 for sm_90 returns 1 (0x3f800000), going by a model"},
		{ObservedAllowed, Observation{Value: next, Gives: []string{one}, By: ByModel, Model: model, Low: one, High: next}, "Allowed, but not reproduced: "},
		{ObservedAllowed, Observation{Value: fortyTwo, Low: one, High: next, Unbounded: true}, "Allowed, only since no bound is documented"},
		{ObservedImpossible, Observation{Value: fortyTwo, Low: one, High: next}, "allow 1 (0x3f800000) to 1.0000001 (0x3f800001); another release"},
	} {
		r := Result{Toolchain: "nvcc", Version: "13.0", Target: "sm_90", Probe: "sin.f32", Observed: c.observed, Observation: &c.Observation}
		if got := r.observedSentence(); !strings.Contains(got, c.want) {
			t.Errorf("%q lacks %q", got, c.want)
		}
	}
}

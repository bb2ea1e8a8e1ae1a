package verdict

import (
	"strings"
	"testing"
)

func TestDecide(t *testing.T) {
	code := func(f Flow) *Reading { return &Reading{Flow: f, Reason: "why"} }
	ir := func(f Flow) *Reading { return &Reading{Flow: f, Provisional: true} }
	sequence := &Reading{Flow: FlowExact, Sequence: "AMD's division"}
	precise, loose := Claim{Rounding: Correct, Because: "on"}, Claim{Rounding: Approximate, Because: "off"}
	ran := func(on Basis, c *Reading, t Tally) Evidence {
		t.Inputs = 100
		return Evidence{Code: c, Run: &t, RanOn: on}
	}
	for _, c := range []struct {
		name     string
		evidence Evidence
		want     string // verdict, basis, promise
		disagree string
	}{
		{"clean run", ran(Device, code(FlowExact), Tally{}), "correct device correct", ""},
		{"clean run of a library call", ran(Device, code(FlowUnknown), Tally{}), "correct device unknown", ""},
		{"lucky approximation", ran(Device, code(FlowApproximate), Tally{}), "correct device approximate", ""},
		{"flushing code, normal inputs", ran(Device, code(FlowFlushes), Tally{}), "correct device approximate", ""},
		{"a counterexample outranks all", ran(Emulated, nil, Tally{Special: 1, Open: 5, Flushed: 5}), "misrounds emulated approximate", ""},
		{"open outranks flushed", ran(Emulated, code(FlowUnknown), Tally{Open: 1, Flushed: 5}), "approximate emulated approximate", ""},
		{"flushed behind the code's back", ran(Device, code(FlowExact), Tally{Flushed: 1}), "flushes device unknown", "code and the run"},
		{"open in a vendor's sequence", ran(Emulated, sequence, Tally{Open: 1}), "correct code correct", ""},
		{"wrong in a vendor's sequence", ran(Emulated, sequence, Tally{Open: 1, Misrounded: 1}), "misrounds emulated unknown", "code and the run"},
		{"undecided", ran(Device, nil, Tally{Undecided: 1}), "unknown device unknown", ""},
		{"no inputs", Evidence{Run: &Tally{}, RanOn: Device}, "unknown device unknown", ""},
		{"exact code", Evidence{Code: code(FlowExact)}, "correct code correct", ""},
		{"flushing code", Evidence{Code: code(FlowFlushes)}, "flushes code approximate", ""},
		{"a chain of exact steps", Evidence{Code: code(FlowDiffers)}, "unknown code unknown", ""},
		{"exact IR", Evidence{Code: ir(FlowExact)}, "unknown code correct", ""},
		{"an allowance in IR", Evidence{Code: ir(FlowApproximate)}, "approximate code approximate", ""},
		{"the driver misleads", Evidence{Driver: precise, Code: code(FlowApproximate)}, "approximate code approximate", "driver and the code"},
		{"better than the driver", Evidence{Driver: loose, Code: code(FlowExact)}, "correct code correct", "driver and the code"},
		{"the driver's word alone", Evidence{Driver: precise}, "unknown driver unknown", ""},
		{"the driver's allowance alone", Evidence{Driver: loose}, "approximate driver approximate", ""},
	} {
		d := Decide(c.evidence)
		if got := string(d.Verdict) + " " + string(d.Basis) + " " + string(d.Promise); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
		if (d.Disagreement == "") != (c.disagree == "") || !strings.Contains(d.Disagreement, c.disagree) {
			t.Errorf("%s: disagreement %q, want %q", c.name, d.Disagreement, c.disagree)
		}
		if d.Verdict == Unknown && d.Note == "" {
			t.Errorf("%s: an unknown verdict has no note", c.name)
		}
	}
}

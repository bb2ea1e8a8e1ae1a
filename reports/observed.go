package reports

import (
	"cmp"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Observed is given, allowed or impossible.
type Observed = verdict.Observed

// The answers to whether a build can return a value.
const (
	ObservedGiven      Observed = verdict.Given
	ObservedAllowed    Observed = verdict.Allowed
	ObservedImpossible Observed = verdict.Impossible
)

// Witness is what gave real bits.
type Witness string

// The witnesses.
const (
	ByDevice   Witness = "device"
	ByModel    Witness = "model"
	ByEmulator Witness = "emulator"
)

// Observation is the evidence on whether a build can return Value.
type Observation struct {
	Value string `json:"value"`
	// Gives holds real bits: two results where a loop's vector body and its tail differ.
	Gives []string `json:"gives,omitempty"`
	By    Witness  `json:"by,omitempty"`
	Model *Model   `json:"model,omitempty"` // if it is by that
	// Low and High are the ends of the envelope, where it is open.
	Low       string `json:"low,omitempty"`
	High      string `json:"high,omitempty"`
	Unbounded bool   `json:"unbounded,omitempty"`
	// Doubt is a clause that says why there is no answer.
	Doubt string `json:"doubt,omitempty"`
}

// observedSentence answers --observed.
func (r *Result) observedSentence() string {
	o := r.Observation
	if o == nil {
		return ""
	}
	// A function's bits change with the release of its library, so the build is named in full.
	value, build := r.valued(o.Value), joinPresent(" ", r.called(), r.origin(), labelled("for ", r.Target))
	var gives, allows string
	if len(o.Gives) > 0 {
		gives = o.witness(r) + " gives " + r.valued(o.Gives[0])
	}
	if len(o.Gives) > 1 {
		gives += " in a loop's vector body, and " + r.valued(o.Gives[1]) + " alone"
	}
	if o.Low != "" && !o.Unbounded {
		allows = "the documented bounds allow " + r.valued(o.Low) + " to " + r.valued(o.High)
	}
	answer := "Unknown: the evidence does not show whether " + build + " can return " + value
	switch r.Observed {
	case verdict.Given:
		answer, allows = "Given: "+build+" returns "+value+", going by "+strings.TrimSuffix(o.witness(r), ","), ""
		if len(o.Gives) < 2 {
			gives = ""
		}
	case verdict.Allowed:
		answer = "Allowed: the documented bounds let " + build + " return " + value
		if o.Unbounded {
			answer = "Allowed, only since no bound is documented for these operands: nothing rules out that " + build + " returns " + value
		}
		if gives != "" {
			answer, gives = "Allowed, but not reproduced: for "+build+", "+gives+", not "+value, ""
			allows = cmp.Or(allows, "no bound is documented for these operands, so nothing is ruled out")
		}
	case verdict.Impossible:
		answer = "Impossible: " + build + " does not return " + value
		if o.Low == "" && o.By == ByDevice && r.Promise != verdict.Correct {
			answer, allows = answer+" on this machine", "the code does not promise the same on another"
		} else if r.Promise != verdict.Correct {
			allows = joinPresent("; ", allows, "another release of the compiler may give other bits")
		}
	}
	return fullStop(joinPresent("; ", answer, gives, allows, o.Doubt))
}

func (o *Observation) witness(r *Result) string {
	switch {
	case o.By == ByModel:
		return cmp.Or(o.Model, &Model{}).name()
	case o.By == ByDevice && r.Basis != verdict.Emulated:
		return "the run on " + r.hardware()
	}
	return "the emitted code, emulated in software,"
}

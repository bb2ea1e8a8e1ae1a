package reports

import (
	"cmp"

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
	value := r.valued(o.Value)
	answer := "Unknown: the evidence does not show whether this build of " + r.Probe + " can return " + value
	switch r.Observed {
	case verdict.Given:
		answer = "Given: this build of " + r.Probe + " returns " + value
	case verdict.Allowed:
		answer = "Allowed: " + value + " lies in the range that the documented bounds leave this build of " + r.Probe
	case verdict.Impossible:
		answer = "Impossible: this build of " + r.Probe + " does not return " + value
	}
	var gives, allows string
	if len(o.Gives) > 0 {
		gives = o.witness(r) + " gives " + r.valued(o.Gives[0])
	}
	if len(o.Gives) > 1 {
		gives += " in a loop's vector body, and " + r.valued(o.Gives[1]) + " alone"
	}
	switch {
	case r.Observed == verdict.Given:
	case o.Unbounded:
		allows = "no bound is documented for these operands"
	case o.Low != "":
		allows = "the documented bounds allow " + o.Low + " to " + o.High
	case r.Observed == verdict.Impossible && o.By == ByDevice && r.Promise != verdict.Correct:
		answer, allows = answer+" on this machine", "the code does not promise the same on another"
	}
	return fullStop(answer + labelled(": ", joinPresent("; ", gives, allows, o.Doubt)))
}

func (o *Observation) witness(r *Result) string {
	switch {
	case o.By == ByModel:
		return cmp.Or(o.Model, &Model{}).name()
	case o.By == ByDevice && r.Basis != verdict.Emulated:
		return "the run on the device"
	}
	return "the emitted code, emulated in software,"
}

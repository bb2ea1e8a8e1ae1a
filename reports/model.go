package reports

import (
	"cmp"
	"fmt"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Model says what the model of NVIDIA's GPUs has to do with one result.
type Model struct {
	// Used is set if the result's figures are the model's, not the envelope's.
	Used bool `json:"used"`
	// Architectures are those that it is known for. It is empty if the target is not one.
	Architectures string   `json:"architectures,omitempty"`
	Profile       *Profile `json:"profile,omitempty"`
	// Gives is the model's result for the envelope's WorstOpen, if it has one.
	Gives string `json:"gives,omitempty"`
	// Gaps are clauses that say what it does not cover.
	Gaps []string `json:"gaps,omitempty"`
}

// Profile identifies the tables that were recorded on one GPU.
type Profile struct {
	GPU      string `json:"gpu"`
	Target   string `json:"target"`
	Checksum string `json:"sha256"`
}

func (p *Profile) name() string {
	if p == nil {
		return ""
	}
	return fmt.Sprintf("%s, %s", p.GPU, p.Target)
}

func (m *Model) name() string {
	return "a model of the GPU (known for " + m.Architectures + labelled("; with tables recorded on ", m.Profile.name()) + ")"
}

func (r *Result) modelled() bool { return r.Model != nil && r.Model.Used }

// modelLine is for the evidence.
func (r *Result) modelLine() string {
	switch {
	case r.Model == nil:
	case r.source() == "model":
		return "the bits come from " + r.Model.name()
	case r.Model.Gives != "":
		return r.Model.name() + " gives " + r.valued(r.Model.Gives) + " at the worst open input"
	}
	return ""
}

// modelLimits are the clauses that keep a range from passing for the model's bits.
func (a answer) modelLimits() []string {
	open := a.precision().All.Open
	// Where only fusing is open, no instruction is to blame.
	if a.Model == nil || open == 0 || verdict.Doubt(a.figures().OpenTo) == verdict.FusingAlone {
		return nil
	}
	// Where the leading figure is a bound, the sentence has said so, and the gaps say why.
	if lead, _ := a.lead(); a.source() != "model" || lead.Open > 0 && len(a.Model.Gaps) > 0 && a.Budget == nil {
		return a.Model.Gaps
	}
	return append([]string{"the model leaves " + a.share(open) + " a range"}, a.Model.Gaps...)
}

// unlikeModels says why two results would differ by --model alone. A device's bits compare with either.
func unlikeModels(older, newer *Report, a, b *Result) string {
	if older.Model == newer.Model || a.modelled() == b.modelled() || a.Basis == verdict.Device || b.Basis == verdict.Device {
		return ""
	}
	for _, r := range []*Result{a, b} {
		if !r.modelled() && r.figures().Open > 0 {
			return fmt.Sprintf("%s has the bits of a model of the GPU in one, and the range that the documented bounds allow in the other "+
				"(--model is %s in the old one and %s in the new)", r.name(), cmp.Or(older.Model, "auto"), cmp.Or(newer.Model, "auto"))
		}
	}
	return ""
}

// modelChange points out results of which the model gave one, or gave both with other tables.
func modelChange(a, b *Result, where string) []string {
	source := func(r *Result) string {
		if !r.modelled() {
			return "no model"
		}
		if p := r.Model.Profile; p != nil {
			return fmt.Sprintf("the model with the profile %.8s of %s", p.Checksum, p.GPU)
		}
		return "the built-in model"
	}
	if source(a) == source(b) || a.Verdict == "" || b.Verdict == "" {
		return nil
	}
	return []string{fmt.Sprintf("The model of the GPU changed for %s: from %s to %s. Changes may come from it, not from the toolchain.",
		where, source(a), source(b))}
}

// valued writes a value for a sentence, with its bits if it is a float.
func (r *Result) valued(bits string) string {
	if value := r.decimal(bits); value != bits {
		return value + " (" + bits + ")"
	}
	return bits
}

package probes

import (
	"fmt"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// Inputs says which operands to try, in the words of the options. The zero
// value is the standard set.
type Inputs struct {
	Size   string // quick, standard, exhaustive or a count; empty means standard
	Seed   uint64
	At     []string // each X[,Y[,Z[,W]]]; if there are any, Size does not matter
	Domain string   // x=LO:HI,y=LO:HI
	// Regions, if there are any, are the only ones that are tried.
	Regions []verdict.Region `json:",omitempty"`
	// Distribution is the typical sample's: log-uniform, the default, uniform or normal:MEAN:SD.
	Distribution string `json:",omitempty"`
}

// CheckSize reports whether size is a value for Inputs.Size.
func CheckSize(size string) error { return inputs.CheckSize(size) }

// Check reports whether in can be read as inputs of p, and leaves it any. It is cheap.
func (in Inputs) Check(p Probe) error {
	_, err := in.set(p)
	return err
}

func (in Inputs) set(p Probe) (*inputs.Set, error) {
	request := inputs.Request{
		Size: in.Size, Seed: in.Seed, At: in.At, Domains: []string{in.Domain, p.Domain}, Regions: in.Regions, Distribution: in.Distribution,
	}
	sig := p.Signature
	if p.AgainstBuild {
		sig.Reference, request.Unforeseen = p.guide(), true
	}
	set, err := inputs.New(sig, request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Name, err)
	}
	return set, nil
}

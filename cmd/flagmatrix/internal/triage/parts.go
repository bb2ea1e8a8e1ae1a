package triage

import (
	"context"
	"slices"

	"github.com/flagmatrix/flagmatrix/toolchains"
)

// parts builds a line with only some of its flags and other influences. A subset holds
// indexes of units, and from len(units) on, of the optional influences.
type parts struct {
	*influences
	*builder
	sample sample
	units  []toolchains.Unit
	// required indexes the units without which the code does not build. Every build has them.
	required []int
}

func newParts(in *influences, b *builder, on sample) *parts {
	return &parts{influences: in, builder: b, sample: on, units: toolchains.Units(in.flags())}
}

func (p *parts) stays(unit int) bool {
	return p.units[unit].Target || slices.Contains(p.required, unit)
}

// byKind lists what may be dropped.
func (p *parts) byKind() (flags, others []int) {
	for n := range p.optional {
		others = append(others, len(p.units)+n)
	}
	return slices.DeleteFunc(indexes(p.units), p.stays), others
}

// findNeeded learns which flags the code needs, beside some influences, by building without them.
func (p *parts) findNeeded(ctx context.Context, beside []int) (err error) {
	flags, _ := p.byKind()
	p.required, err = minimise(flags, func(subset []int) (bool, error) {
		t, err := p.build(ctx, slices.Concat(subset, beside))
		return err == nil && t.ok(), err
	})
	return err
}

// line gives the flags of subset, and those that stay, in the line's order.
func (p *parts) line(subset []int) []string {
	var flags []string
	for i, unit := range p.units {
		if p.stays(i) || slices.Contains(subset, i) {
			flags = append(flags, unit.Words...)
		}
	}
	return flags
}

func (p *parts) members(subset []int) (flags []string, others []influence) {
	for _, n := range subset {
		if n < len(p.units) {
			flags = append(flags, p.units[n].Words...)
		} else {
			others = append(others, p.optional[n-len(p.units)])
		}
	}
	return flags, others
}

// question has only the influences of subset.
func (p *parts) question(subset []int) *Question {
	_, kept := p.members(subset)
	return p.without(slices.DeleteFunc(slices.Clone(p.optional), func(i influence) bool { return slices.Contains(kept, i) }))
}

func (p *parts) build(ctx context.Context, subset []int) (trial, error) {
	return p.try(ctx, p.question(subset), p.sample, p.line(subset))
}

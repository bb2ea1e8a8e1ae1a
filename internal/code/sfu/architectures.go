package sfu

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/target"
)

// Architectures names those for which published comparisons find the same unit: Maxwell to Blackwell.
const Architectures = "sm_50 to sm_121"

// KnownFor reports whether a target is one of Architectures.
func KnownFor(name string) bool {
	capability := target.Capability(name)
	return capability >= 50 && capability <= 121
}

// Serves reports whether a profile holds for a target. It does for its own
// architecture. It does for all that are known to share a unit if its GPU is one
// of them, and showed that unit by needing none of the computed tables replaced.
func (p *Profile) Serves(name string) bool {
	if target.KindOf(name) == target.NVIDIA && target.Device(name) == target.Device(p.Target) {
		return true
	}
	return KnownFor(name) && KnownFor(p.Target) && !p.ReplacesComputed()
}

// ReplacesComputed reports whether the profile's GPU has another unit than the known architectures have.
func (p *Profile) ReplacesComputed() bool {
	for table, rows := range p.Tables {
		if computed := *tableShapes[table].in(Computed()); computed != nil && !slices.Equal(computed, rows) {
			return true
		}
	}
	return false
}

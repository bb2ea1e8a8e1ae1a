// Package target reads the names of what kernels are built for: cpu, gpu, or a
// GPU's architecture such as sm_90a or gfx90a:xnack+. It also knows which code a GPU runs.
package target

import (
	"regexp"
	"strings"
)

// Kind is a class of targets, named as messages name it.
type Kind string

// The kinds.
const (
	CPU    Kind = "cpu"
	AnyGPU Kind = "gpu" // whichever the run time offers
	NVIDIA Kind = "sm_NN"
	AMD    Kind = "gfxNNN"
)

// Kinds lists every kind.
var Kinds = []Kind{CPU, AnyGPU, NVIDIA, AMD}

var (
	nvidiaName = regexp.MustCompile(`^(?:sm|compute|lto)_([0-9]{2,3})([af]?)$`)
	amdName    = regexp.MustCompile(`^(gfx[0-9]{1,2}[0-9a-f]{2}|gfx[0-9-]+generic)(:[a-z]+[+-])*$`)
)

// KindOf is empty for a name that is no target.
func KindOf(name string) Kind {
	switch {
	case nvidiaName.MatchString(name):
		return NVIDIA
	case amdName.MatchString(name):
		return AMD
	case name == string(CPU) || name == string(AnyGPU):
		return Kind(name)
	}
	return ""
}

// IsArchitecture reports whether name is one GPU's instruction set.
func IsArchitecture(name string) bool {
	kind := KindOf(name)
	return kind == NVIDIA || kind == AMD
}

// Device is a target without its variant: sm_90 for sm_90a and for compute_90,
// gfx90a for gfx90a:xnack+.
func Device(name string) string {
	if groups := nvidiaName.FindStringSubmatch(name); groups != nil {
		return "sm_" + groups[1]
	}
	name, _, _ = strings.Cut(name, ":")
	return name
}

// Capability is 90 for sm_90a, and 0 for a target that is not NVIDIA's.
func Capability(name string) int {
	number, _ := capability(name)
	return number
}

// Package spec holds the error bounds that standards and vendors document.
package spec

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"github.com/flagmatrix/flagmatrix/internal/suggest"
)

// Unit is how a spec measures an error.
type Unit string

const (
	// ULP is measured from the exact value, with the smaller gap at a power of two.
	ULP Unit = "ulp"
	// Steps are counted from the correctly rounded result.
	Steps Unit = "steps"
)

// Limit is what a spec allows one probe.
type Limit struct {
	CorrectlyRounded bool
	Max              float64 // in Unit, unless CorrectlyRounded
	Unit             Unit
	MayFlush         bool
	// MayOverflow allows a result on the wrong side of the edge of overflow, within Max.
	MayOverflow bool
}

// Spec is one table of limits.
type Spec struct {
	Source      string
	Unit        Unit
	MayFlush    []string                    `toml:"may_flush"`
	MayOverflow bool                        `toml:"may_overflow"`
	BasedOn     string                      `toml:"based_on"`
	Limits      map[string]map[string]bound // by type, then operation
}

// bound is a number, or zero for "CR".
type bound float64

// UnmarshalTOML implements toml.Unmarshaler.
func (b *bound) UnmarshalTOML(value any) error {
	switch n := value.(type) {
	case int64:
		*b = bound(n)
	case float64:
		*b = bound(n)
	default:
		if value != "CR" {
			return fmt.Errorf("bad limit %v", value)
		}
	}
	return nil
}

//go:embed specs.toml
var text string

var specs = sync.OnceValue(func() map[string]Spec {
	var all map[string]Spec
	if _, err := toml.Decode(text, &all); err != nil {
		panic(err) // the file is part of the program
	}
	return all
})

// Names lists the specs.
func Names() []string { return slices.Sorted(maps.Keys(specs())) }

// Find returns the spec of that name.
func Find(name string) (Spec, error) {
	s, ok := specs()[strings.ToLower(name)]
	if !ok {
		names := Names()
		return s, fmt.Errorf("unknown spec %q (there are %s)%s", name, strings.Join(names, ", "), suggest.Hint(name, names))
	}
	return s, nil
}

// Limit returns the limit for a probe such as sqrt.f32, if the spec has one.
func (s Spec) Limit(probe string) (Limit, bool) {
	operation, typ, _ := strings.Cut(probe, ".")
	if operation == "std_sqrt" { // another spelling of the same operation
		operation = "sqrt"
	}
	b, ok := s.Limits[typ][operation]
	if !ok {
		b, ok = specs()[s.BasedOn].Limits[typ][operation]
	}
	return Limit{
		CorrectlyRounded: b == 0, Max: float64(b), Unit: s.Unit,
		MayFlush: slices.Contains(s.MayFlush, typ), MayOverflow: s.MayOverflow && b != 0,
	}, ok
}

package probes

import (
	"slices"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/spec"
)

func TestSpecsNameProbesAndCoverTheFunctions(t *testing.T) {
	for _, name := range spec.Names() {
		s, err := spec.Find(name)
		if err != nil {
			t.Fatal(err)
		}
		for typ, limits := range s.Limits {
			for operation := range limits {
				if !slices.ContainsFunc(All(), func(p Probe) bool { return p.Name == operation+"."+typ }) {
					t.Errorf("%s has a limit for %s.%s, which is no probe", name, operation, typ)
				}
			}
		}
		for _, p := range laterFunctions() {
			if _, ok := s.Limit(p.Name); !ok && name != "ieee754" {
				t.Errorf("%s has no limit for %s", name, p.Name)
			}
		}
	}
}

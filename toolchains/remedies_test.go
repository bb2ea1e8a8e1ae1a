package toolchains

import (
	"slices"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

func TestRemediesChangeTheDriversJobs(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	toolchain := find(t, Spec{Compiler: testenv.Program(t, "clang-19")})
	for text, fast := range map[string]bool{"-O2": false, "-O2 -ffast-math": true} {
		r, err := plan(t, toolchain, flags(text)).Remedies(t.Context(), "cbrt(x) + pow (x, y)")
		if err != nil {
			t.Fatal(err)
		}
		if narrow := slices.Concat(r.Narrow...); slices.Contains(narrow, "-fno-reciprocal-math") != fast {
			t.Errorf("the narrow remedies after %s are %q", text, narrow)
		}
		wantWords(t, "the calls", slices.Concat(r.Calls...), "-fno-builtin-cbrt -fno-builtin-pow -fno-builtin")
		wantWords(t, "the levels", slices.Concat(r.Levels...), "-ffp-model=strict -O1 -O0")
	}
}

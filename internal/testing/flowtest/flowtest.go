// Package flowtest helps to test the readers of emitted code.
package flowtest

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Reader is a parsed module.
type Reader interface {
	Read(kernel.Signature, flow.Context) (verdict.Reading, error)
}

// Division is the kernel k, x/y in f32, for code written by hand.
var Division = kernel.Signature{
	Symbol: "k", Type: number.F32, Arity: 2,
	Reference: formula.Reference{Root: formula.Apply(formula.Div, formula.Var(number.F32, 0), formula.Var(number.F32, 1))},
}

// Read reads a kernel that must be there.
func Read(t *testing.T, module Reader, s kernel.Signature, c flow.Context) verdict.Reading {
	t.Helper()
	r, err := module.Read(s, c)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Must ends the test if parsing failed.
func Must[M Reader](t *testing.T, parse func(string) (M, error), text string) M {
	t.Helper()
	module, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

// Flows checks the flow of Division in each of some pieces of code, which wrap
// makes into a whole module.
func Flows[M Reader](t *testing.T, parse func(string) (M, error), wrap func(string) string, cases map[string]verdict.Flow) {
	t.Helper()
	for code, want := range cases {
		if r := Read(t, Must(t, parse, wrap(code)), Division, flow.Context{}); r.Flow != want {
			t.Errorf("with %q the flow is %d (%s), want %d", code, r.Flow, r.Reason, want)
		}
	}
}

// Fuzz checks that any text gives an error, or a reading with a reason.
func Fuzz[M Reader](f *testing.F, parse func(string) (M, error)) {
	f.Fuzz(func(t *testing.T, text string) {
		module, err := parse(text)
		if err != nil {
			return
		}
		if r, err := module.Read(Division, flow.Context{}); err == nil && r.Reason == "" {
			t.Errorf("flow %d has no reason", r.Flow)
		}
	})
}

package function

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

func TestIncompleteRowsAreRefused(t *testing.T) {
	enclose := func(_ *precise.Pass, x []precise.Quantity) precise.Quantity { return x[0] }
	for want, f := range map[string]Function{
		"needs an enclosure":      {Op: "new", Arity: 1, Special: math.Sqrt, Estimate: ball.Ball.Add},
		"a name of its own":       {Op: formula.Exp, Arity: 1, Enclose: enclose},
		"needs an Arity":          {Op: "new", Enclose: enclose},
		"at most two arguments":   {Op: "new", Arity: 3, Enclose: enclose, Estimate: ball.Ball.Add},
		"a Domain needs Special":  {Op: "new", Arity: 1, Enclose: enclose, Domain: between(0, 1)},
		"needs a side":            {Op: "new", Arity: 1, Enclose: enclose, Special: math.Acosh, Domain: []Bound{{At: 1}}},
		"would override Special":  {Op: "new", Arity: 1, Equals: Of(formula.Rsqrt).Equals, Special: math.Log1p},
		"lose the sign of a zero": {Op: "new", Arity: 1, Enclose: enclose},
		"its probes need About":   {Op: "new", Arity: 1, Enclose: enclose, Types: wideFloats},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got the panic %s, want one with %q", got, want)
				}
			}()
			define(f)
		}()
	}
}

// Package math rounds pi/2, so that must not pass for the exact atan(inf).
func TestOnlyExactSpecialValuesCount(t *testing.T) {
	atan := Function{Special: math.Atan}
	for x, want := range map[float64]bool{0: true, math.NaN(): true, math.Inf(1): false} {
		if value, ok := atan.AtSpecial(x); ok != want {
			t.Errorf("atan(%v) is %v, and counts: %t", x, value, ok)
		}
	}
}

// This row is log(1+x) with no more than a row needs. See TestOneRowIsEnough.
func init() {
	define(Function{
		Op: "minimal", Arity: 1, Types: wideFloats, About: "log(1+x)",
		Special: math.Log1p,
		Domain:  between(-1, math.Inf(1)),
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return p.Logarithm(p.Add(x[0], precise.FromFloat(1)), false)
		},
	})
}

package probes_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes"
)

func TestExpressionDefinesAProbe(t *testing.T) {
	for _, c := range []struct {
		probes.Definition
		name, exact string
		arity       int
		stepwise    bool
	}{
		{probes.Definition{Name: "by13", Type: "f32", Code: "x / 13.0f", Exact: "x / 13", Domain: "x=1:1e6"}, "by13.f32", "x / 13", 1, false},
		{probes.Definition{Type: "double", Code: " x*y+z\n", Reference: "stepwise"}, "expr.f64", "x*y+z", 3, true},
		{probes.Definition{Type: "f32", Code: "y > 0 ? mine(x) : x", Exact: "x"}, "expr.f32", "x", 2, false},
		{probes.Definition{Name: "exp", Type: "f16", Code: "hexp(x)"}, "exp.f16", "hexp(x)", 1, false},
		{probes.Definition{Type: "f32", Code: "1/3*x"}, "expr.f32", "1/3*x", 1, false},
		{probes.Definition{Type: "i32", Code: "7"}, "expr.i32", "7", 1, false},
	} {
		p, err := probes.Expression(c.Definition)
		if err != nil || p.Name != c.name || p.Exact != c.exact || p.Arity != c.arity || p.Reference.Stepwise != c.stepwise || p.Domain != c.Domain {
			t.Errorf("%+v: got %+v, %v", c.Definition, p, err)
		}
	}
}

func TestExpressionSymbolsAreSafeAndDistinct(t *testing.T) {
	seen, safe := map[string]bool{}, regexp.MustCompile(`^fm(_[A-Za-z0-9]+)+$`)
	for _, name := range []string{"a-b", "a_b", "a__b", "_a", "a_", "A_b", "612d62", "hex_612d62", "1"} {
		p, err := probes.Expression(probes.Definition{Name: name, Type: "f32", Code: "x"})
		if err != nil || seen[p.Symbol] || !safe.MatchString(p.Symbol) {
			t.Errorf("%s: symbol %q, %v", name, p.Symbol, err)
		}
		seen[p.Symbol] = true
	}
}

func TestExpressionRefusesMistakes(t *testing.T) {
	for want, d := range map[string]probes.Definition{
		"sqrt.f32 is a probe of the catalogue": {Name: "Sqrt", Type: "f32", Code: "x"},
		"cannot name an expression":            {Name: "a.b", Type: "f32", Code: "x"},
		"needs a type":                         {Code: "x"},
		`unknown type "f8"`:                    {Type: "f8", Code: "x"},
		`did you mean "stepwise"?`:             {Type: "f32", Code: "x", Reference: "step-wise"},
		"cannot use the code: it is empty":     {Type: "f32", Exact: "x"},
		"typographic dash":                     {Type: "f32", Code: "x \u2013 y", Exact: "x - y"},
		"with --exact":                         {Type: "f32", Code: "my_norm(x, y)"},
		"cannot read exact: at column 9":       {Type: "f32", Code: "cbrtf(x)", Exact: "pow(x, 1/3)"},
		"expr.f32: ":                           {Type: "f32", Code: "x", Domain: "x=2:1"},
	} {
		if _, err := probes.Expression(d); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", d, err, want)
		}
	}
}

func TestExpressionInCTakesDoubles(t *testing.T) {
	p, err := probes.Expression(probes.Definition{Type: "f32", Code: "1 / sqrt(x)", Reference: "stepwise"})
	if err != nil {
		t.Fatal(err)
	}
	for language, want := range map[kernel.Language]number.Type{kernel.C: number.F64, kernel.OpenCL: number.F32} {
		if got := p.In(language).Reference.Root.Args[0].Type; got != want {
			t.Errorf("%s divides in %s, want %s", language, got, want)
		}
	}
}

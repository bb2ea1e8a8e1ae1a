package probes

import (
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

func TestCatalogueReferences(t *testing.T) {
	for _, p := range All() {
		operands, want := knownResult(t, p)
		var in formula.Operands
		copy(in[:], operands)
		if got := exact.New(p.Reference).Eval(in).Bits; got != want || p.Reference.Root.Type != p.Type {
			t.Errorf("%s: the reference gives %s, want %s", p.Name, p.Type.Format(got), p.Type.Format(want))
		}
		name, _ := splitProbeName(p.Name)
		if stepwise := slices.Contains([]string{"mul_add", "reassoc", "isnan", "via_f16", "via_bf16"}, name); p.Reference.Stepwise != stepwise {
			t.Errorf("%s: stepwise is %t", p.Name, p.Reference.Stepwise)
		}
	}
}

func TestSelectProbes(t *testing.T) {
	own := []Probe{codeProbe("by13", "x / 13.0f"), codeProbe("By13", "x / 13")}
	for patterns, want := range map[string]string{
		"sqrt.f32":               "sqrt.f32",
		"div.f64,sqrt.f32,div.*": "div.f64 sqrt.f32 div.f16 div.f32",
		"SQRT.F32, sqrt.float":   "sqrt.f32",
		"sqrt.half,ipow.int":     "sqrt.f16 ipow.i32",
		"exp":                    "exp.f32 exp.f64",
		"*sqrt.double":           "sqrt.f64 rsqrt.f64 std_sqrt.f64 inv_sqrt.f64",
		"*.i64":                  "ipow.i64 floor_div.i64",
		"log?.f[36]*":            "log2.f32 log2.f64",
		"By13,add.f16":           "By13.f32 add.f16",
	} {
		chosen, err := Select(strings.Split(patterns, ","), own)
		var names []string
		for _, p := range chosen {
			names = append(names, p.Name)
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", patterns, got, err, want)
		}
	}
}

func TestLaterProbesAreSelectedOnlyWhenAskedFor(t *testing.T) {
	own := []Probe{codeProbe("Hypot", "x")}
	for _, c := range []struct{ pattern, first, second string }{
		{"exp*.f32", "exp.f32 exp2.f32", "exp.f32 exp2.f32 exp10.f32 expm1.f32"},
		{"erf.float", "erf.f32", "erf.f32"},
		{"erf", "erf.f32 erf.f64", "erf.f32 erf.f64"},
		{"hypot.f32", "Hypot.f32", "Hypot.f32"},
		{"hypot.f64", "hypot.f64", "hypot.f64"},
		{"HYPOT", "Hypot.f32", "hypot.f64 Hypot.f32"},
	} {
		for catalogue, want := range []string{c.first, c.first, c.second} {
			chosen, err := SelectFrom(catalogue, []string{c.pattern}, own)
			var names []string
			for _, p := range chosen {
				names = append(names, p.Name)
			}
			if got := strings.Join(names, " "); err != nil || got != want {
				t.Errorf("%s in catalogue %d: got %q, %v; want %q", c.pattern, catalogue, got, err, want)
			}
		}
	}
	if n := len(selectProbes(t, "*")); n != 58 || len(Catalogue()) != n {
		t.Errorf("* selects %d probes, and catalogue 1 has %d", n, len(Catalogue()))
	}
	_, err := SelectFrom(3, []string{"*"}, nil)
	wantErrorText(t, err, "there is no catalogue 3")
	_, err = Select([]string{"erf*"}, nil)
	wantErrorText(t, err, "catalogue = 2 in a matrix file")
	if _, err := Expression(Definition{Name: "erf", Type: "f32", Code: "x"}); err != nil {
		t.Errorf("an expression cannot hide a later probe: %v", err)
	}
}

func TestSelectProbesErrors(t *testing.T) {
	for pattern, want := range map[string]string{
		"sqrtt.f32":   `unknown probe "sqrtt.f32"; did you mean "sqrt.f32"?`,
		"sqr.float":   `unknown probe "sqr.float"; did you mean "sqrt.f32"?`,
		"tamh":        `unknown probe "tamh"; did you mean "tanh"?`,
		"sqrt_f64":    `unknown probe "sqrt_f64"; did you mean "sqrt.f64"?`,
		"zzzzzzz.f32": `unknown probe "zzzzzzz.f32"`,
		"exp.f33":     `unknown probe "exp.f33": exp has the types f32, f64; did you mean "exp.f32"?`,
		"sqrt.[":      `probe "sqrt.[" is not a valid glob: check its brackets and backslashes`,
		"":            `a probe's name is empty: use NAME.TYPE, such as sqrt.f32`,
	} {
		if _, err := Select([]string{pattern}, nil); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", pattern, err, want)
		}
	}
}

func FuzzSelect(f *testing.F) {
	for _, seed := range []string{"sqrt.f32", "*", "[a-.", "a.b.c", `\`, "."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if chosen, err := Select([]string{pattern}, nil); (err == nil) == (len(chosen) == 0) {
			t.Errorf("%q: %d probes and the error %v", pattern, len(chosen), err)
		}
	})
}

func TestSpelling(t *testing.T) {
	languages := [...]kernel.Language{kernel.C, kernel.CXX, kernel.CUDA, kernel.HIP, kernel.SYCL, kernel.OpenCL}
	// An empty spelling is unsupported.
	for name, want := range map[string][len(languages)]string{
		"sqrt.f32":      {"sqrtf(x)", "sqrtf(x)", "sqrtf(x)", "sqrtf(x)", "sycl::sqrt(x)", "sqrt(x)"},
		"sqrt.f16":      {"", "", "hsqrt(x)", "hsqrt(x)", "sycl::sqrt(x)", "sqrt(x)"},
		"rsqrt.f64":     {"", "", "rsqrt(x)", "rsqrt(x)", "sycl::rsqrt(x)", "rsqrt(x)"},
		"std_sqrt.f32":  {"", "std::sqrt(x)", "std::sqrt(x)", "std::sqrt(x)", "std::sqrt(x)", ""},
		"div.f16":       {"x / y", "x / y", "__hdiv(x, y)", "__hdiv(x, y)", "x / y", "x / y"},
		"div_const.f32": {"x / 13.0f", "x / 13.0f", "x / 13.0f", "x / 13.0f", "x / 13.0f", "x / 13.0f"},
	} {
		for i, l := range languages {
			if got, ok := selectProbes(t, name)[0].Spelling(l); got != want[i] || ok != (got != "") {
				t.Errorf("%s in %s: got %q, %t; want %q", name, l, got, ok, want[i])
			}
		}
	}
	if got, ok := codeProbe("sqrt", "x * $1").Spelling(kernel.C); got != "x * $1" || !ok {
		t.Errorf("a user's code became %q, %t", got, ok)
	}
}

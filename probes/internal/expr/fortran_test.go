package expr

import (
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

func TestFortranIsReadAsTheSameFormulaInC(t *testing.T) {
	for fortran, c := range map[string]string{
		"-X**2":                                              "-pow(x, 2.0)",
		"x**y**z / 2":                                        "pow(x, pow(y, z)) / 2",
		"0.1 * x + 1D-1 - 0.1_T + 010":                       "0.1f * x + 0.1 - 0.1 + 10",
		"real(x) + real(y, kind=real64)":                     "(float)x + (double)y",
		"real(sngl(x), kind(y))":                             "(double)(float)x",
		"nint(x) + floor(y, 8)":                              "(int)round(x) + (long)floor(y)",
		"DSQRT(x) * aint(mod(x, y))":                         "sqrt(x) * trunc(fmod(x, y))",
		"max(x, y, z) &\n& + atan(x, y) ! why":               "fmax(fmax(x, y), z) + atan2(x, y)",
		"merge(x, epsilon(x), 1.lt.x .and. .not. y /= 2.e0)": "1 < x && !(y != 2.0f) ? x : DBL_EPSILON",
	} {
		got, err := Parse(fortran, Options{Type: number.F64, Stepwise: true, Syntax: language.FortranSyntax})
		want, _ := Parse(c, Options{Type: number.F64, Stepwise: true})
		if err != nil || show(got.Root) != show(want.Root) {
			t.Errorf("%q is not read as %q: %v", fortran, c, err)
		}
	}
}

func TestAnErrorIsInTheSyntaxThatGotFurthest(t *testing.T) {
	for text, want := range map[string]string{
		"x**2 + 1.0_dp": "no real kind dp", "2d0 * gamma(x)": "no function gamma", "0.5f * x % 2": "the only operators",
		"x * 0.1_dp": "no real kind dp", "2d0 * sqrt()": "sqrt needs an argument", "tl.sigmoid(x)": "no tl.sigmoid", "math.exp(x)": "only those of a package",
		"real(x, kind": "no real kind", strings.Repeat("x**", 100) + "x": "levels of nesting",
	} {
		if _, _, err := ParseAny(text, Options{Type: number.F32}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

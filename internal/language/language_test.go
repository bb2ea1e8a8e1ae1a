package language

import (
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// The first row that matches wins, so a word in two rows would hide one of them.
func TestEveryWordLeadsToItsOwnRow(t *testing.T) {
	for _, row := range All() {
		for _, name := range slices.Concat(row.Aliases, []string{string(row.Name)}) {
			if got, err := Parse(strings.ToUpper(name)); err != nil || Of(got) != row {
				t.Errorf("the name %s gives %q, %v, want %s", name, got, err, row.Name)
			}
		}
		for _, suffix := range row.Suffixes {
			if OfSuffix(suffix) != row {
				t.Errorf("the suffix %s does not give %s", suffix, row.Name)
			}
		}
		for _, argument := range row.X {
			if OfX(argument) != row {
				t.Errorf("-x %s does not give %s", argument, row.Name)
			}
		}
	}
}

func TestAnUnknownLanguageHasNoRow(t *testing.T) {
	if _, err := Parse("cobol"); err == nil || !strings.Contains(err.Error(), `"cobol": use c, c++, `) {
		t.Errorf("got %v, want an error that lists the choices", err)
	}
	if Of("cobol") != nil || OfSuffix(".cob") != nil || OfX("Host") != nil {
		t.Error("an unknown word has a row")
	}
}

func TestCalls(t *testing.T) {
	sqrt := Function{Name: "sqrt"}
	rsqrt := Function{Name: "rsqrt", NotInLibC: true}
	isnan := Function{Name: "isnan", Generic: true}
	for _, c := range []struct {
		language kernel.Language
		function Function
		operand  number.Type
		want     string
	}{
		{kernel.C, sqrt, number.F32, "sqrtf"},
		{kernel.C, sqrt, number.F64, "sqrt"},
		{kernel.C, sqrt, number.F16, ""},
		{kernel.C, rsqrt, number.F32, ""},
		{kernel.C, isnan, number.F32, "isnan"},
		{kernel.CXX, isnan, number.F32, "std::isnan"},
		{kernel.CUDA, rsqrt, number.F32, "rsqrtf"},
		{kernel.CUDA, sqrt, number.F16, "hsqrt"},
		{kernel.HIP, Function{Name: "fma", Half: "__hfma"}, number.F16, "__hfma"},
		{kernel.HIP, sqrt, number.I32, ""},
		{kernel.SYCL, sqrt, number.F16, "sycl::sqrt"},
		{kernel.OpenCL, sqrt, number.F32, "sqrt"},
	} {
		if got := Of(c.language).Call(c.function, c.operand); got != c.want {
			t.Errorf("%s of %s in %s is %q, want %q", c.function.Name, c.operand, c.language, got, c.want)
		}
	}
}

func TestHalfGoesThroughIntrinsicsOnlyWhereItMust(t *testing.T) {
	for _, c := range []struct {
		language kernel.Language
		operand  number.Type
		want     string
	}{
		{kernel.C, number.F64, "3.0 / x"},
		{kernel.C, number.F16, "(T)3 / x"},
		{kernel.CUDA, number.F32, "3.0f / x"},
		{kernel.CUDA, number.F16, "__hdiv(__float2half(3.0f), x)"},
	} {
		row := Of(c.language)
		if got := row.Operator(row.Constant("3", c.operand)+" / x", c.operand); got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.operand, c.language, got, c.want)
		}
	}
}

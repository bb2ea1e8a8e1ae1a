package inputs

import (
	"math"
	"slices"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/expr"
)

func TestThresholdsAreDirectedInputs(t *testing.T) {
	directedOf := func(typ number.Type, code, domain string) []Point {
		reference, err := expr.Parse(code, expr.Options{Type: typ})
		if err != nil {
			t.Fatal(err)
		}
		sig := kernel.Signature{Type: typ, Arity: expr.Arity(code), Reference: reference}
		sp, err := parseSpace(sig, []string{domain})
		if err != nil {
			t.Fatal(err)
		}
		return directed(sig, sp)
	}
	for _, c := range []struct {
		t            number.Type
		code, domain string
		want         []float64
	}{
		{number.F32, "x > 20.5f ? x : 0", "", []float64{20.5}},
		{number.F64, "x == 0.37 ? 1 : x", "", []float64{0.37}},
		{number.F32, "fabs(x) < 1e-4f ? 1 : sin(x)/x", "", []float64{1e-4, -1e-4}},
		{number.F64, "fabs(x - 37) < 0.01", "", []float64{36.99, 37.01}},
		{number.F64, "x*x <= 2 || exp(x) >= 1000", "x=0:100", []float64{math.Sqrt2, math.Log(1000)}},
		{number.F16, "1/x > 77", "", []float64{1.0 / 77}},
	} {
		points := directedOf(c.t, c.code, c.domain)
		for _, want := range c.want {
			for step := int64(-1); step <= 1; step++ {
				if x := c.t.FromRank(c.t.Rank(c.t.Round(want)) + step); !slices.Contains(points, Point{x}) {
					t.Errorf("%s lacks %v", c.code, c.t.Float64(x))
				}
			}
		}
	}
	if points := directedOf(number.I64, "x*3 >= 123456", ""); !slices.Contains(points, Point{41152}) || !slices.Contains(points, Point{41151}) {
		t.Error("x*3 >= 123456 lacks 41151 or 41152")
	}
	f := number.F64.Float64
	if !slices.ContainsFunc(directedOf(number.F64, "x*y < z + w + 1234.5", ""), func(p Point) bool {
		return math.Abs(f(p[0])*f(p[1])-f(p[2])-f(p[3])-1234.5) < 1e-11
	}) {
		t.Error("no input of four operands is at the threshold")
	}
	// It ends, though the two sides are equal and no precision shows it.
	directedOf(number.F64, "exp(log(x)) < x", "")
}

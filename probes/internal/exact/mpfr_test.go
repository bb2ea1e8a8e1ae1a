package exact_test

import (
	"math"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/mpfr"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/expr"
)

// agree checks a Value's bits, and the errors of the result and its neighbours.
func agree(t *testing.T, typ number.Type, in formula.Operands, v exact.Value, want mpfr.Result, tolerance float64) {
	t.Helper()
	if v.State != exact.Decided || !v.Matches(want.Bits) {
		t.Fatalf("at %#x: got %#x in state %d, want %#x", in, v.Bits, v.State, want.Bits)
	}
	if tolerance == 0 || typ.Abs(want.Bits) >= typ.Inf() {
		return
	}
	for step := int64(-1); step <= 1; step++ {
		got := typ.FromRank(typ.Rank(want.Bits) + step)
		if typ.IsInf(got) {
			continue
		}
		truth := math.Abs(want.Error + math.Ldexp(typ.Float64(got)-typ.Float64(want.Bits), typ.Precision()-1-want.Binade))
		ulp := v.ULP(got)
		if math.Abs(ulp-truth) > tolerance || step == 0 && ulp > 0.5 || truth > 0.5 && ulp <= 0.5 {
			t.Fatalf("at %#x: the error of %#x is %v, want %v", in, got, ulp, truth)
		}
	}
}

func checkBound(t *testing.T, e *exact.Evaluator, in formula.Operands) {
	t.Helper()
	if _, err := e.CheckBound(in); err != nil {
		t.Fatalf("at %#x: %v", in, err)
	}
}

func TestFunctionsAgreeWithMPFR(t *testing.T) {
	t.Parallel()
	oracle := mpfr.New(t)
	types := floats
	if testenv.Required() {
		types = append([]number.Type{number.BF16}, floats...)
	}
	for _, typ := range types {
		for _, text := range functions {
			t.Run(typ.String()+" "+text, func(t *testing.T) {
				ref := parse(t, text, typ, false)
				e, inputs := exact.New(ref), append(directed(typ, expr.Arity(text)), random(typ, *seeded)...)
				for i, want := range oracle.Round(t, ref.Root, mpfr.Nearest, inputs) {
					agree(t, typ, inputs[i], e.Eval(inputs[i]), want, 0x1p-22)
					// The slow path gets a share, or this would take minutes.
					if i < len(inputs)-*seeded && i%3 == 0 || i%17 == 0 {
						agree(t, typ, inputs[i], e.Precise(inputs[i]), want, 0x1p-50)
					}
				}
			})
		}
	}
}

// None of these cancels exactly, which MPFR could not tell from nearly.
var composed = []string{
	"1/sqrt(x)", "x*y+z", "(x+y)+z", "x*0.1L", "x/y/z", "sqrt(x*x+y*y)", "x*x*x-y", "cbrt(x*y)+1", "floor(x/3)+y",
	"exp(-x*x/2)", "1/(1+exp(-x))", "x*exp(y)", "exp2(x/y)", "log(1+x)", "log2(x*y)", "sin(x*y)", "cos(x/3)", "sin(x+y)/z",
	"tanh(x/y)", "pow(x/3,y)", "pow(x,1.0/y)", "pow(fabs(x),2.2)", "(exp(x)-1)/x", "fabs(sin(x))-cos(y)", "rsqrt(x*x+1)",
	"log1p(exp(-fabs(x)))", "expm1(x/3)/y", "erfc(x/sqrt(2))/2", "erf(x*y)", "1+erf(sin(x))", "erf(2*cos(x))+1.0", "1-(double)erf(sin(x))",
	"atan2(x*y,z/3)", "acos(x/hypot(x,3))", "asinh(x/y)", "cosh(x/3)",
	"rint(x*y)", "ceil(log10(fabs(x)/3))", "fmax(sin(x),y/3)", "tan(x/3)",
}

func TestFormulasAgreeWithMPFR(t *testing.T) {
	t.Parallel()
	oracle := mpfr.New(t)
	for _, typ := range floats {
		for _, text := range composed {
			t.Run(typ.String()+" "+text, func(t *testing.T) {
				ref := parse(t, text, typ, false)
				e, inputs := exact.New(ref), random(typ, *seeded/16)
				for i, want := range oracle.RoundOnce(t, ref.Root, mpfr.Nearest, 40*typ.Bits()-200, inputs) {
					in, v := inputs[i], e.Eval(inputs[i])
					if math.Abs(want.Error) == 0.5 || typ.Abs(want.Bits) > typ.Inf() && !typ.IsNaN(v.Bits) {
						continue // MPFR may have lost what breaks the tie, or run out of exponents
					}
					agree(t, typ, in, v, want, 0)
					agree(t, typ, in, e.Precise(in), want, 0)
					checkBound(t, e, in)
				}
			})
		}
	}
}

func TestStepwiseAgreesWithMPFR(t *testing.T) {
	t.Parallel()
	oracle := mpfr.New(t)
	for _, typ := range floats {
		for _, text := range []string{
			"x*y+z", "((x+y)-x)-y", "isnan(x)", "1/sqrt(x)", "x*0.1+y/3", "fma(x,y,z)/x", "exp(-x*x)", "(half)x*(float)y+z", "rsqrt(fabs(x))",
			"fmod(round(x*y),z)",
		} {
			t.Run(typ.String()+" "+text, func(t *testing.T) {
				ref := parse(t, text, typ, true)
				e, inputs := exact.New(ref), append(directed(typ, expr.Arity(text)), random(typ, *seeded)...)
				for i, want := range oracle.Round(t, ref.Root, mpfr.Nearest, inputs) {
					v := e.Eval(inputs[i])
					agree(t, typ, inputs[i], v, want, 0)
					if ulp := v.ULP(want.Bits); ulp != 0 {
						t.Fatalf("at %#x: the stepwise result has an error of %v", inputs[i], ulp)
					}
				}
			})
		}
	}
}

func TestErrorBoundsHold(t *testing.T) {
	t.Parallel()
	for _, text := range functions {
		e, worst := exact.New(parse(t, text, number.F64, false)), 0.0
		for _, in := range random(number.F64, *seeded/2) {
			share, err := e.CheckBound(in)
			if err != nil {
				t.Fatalf("%s at %#x: %v", text, in, err)
			}
			worst = max(worst, share)
		}
		t.Logf("%s uses %.3f of its bound", text, worst)
	}
}

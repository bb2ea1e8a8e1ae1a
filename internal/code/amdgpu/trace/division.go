package trace

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

func divisions() []sequence {
	const name = "AMD's division sequence, from v_div_scale to v_div_fixup"
	inputs := []string{"x", "y"}
	return []sequence{
		{name, formula.Div, number.F32, inputs, division(number.F32, 1, 1)},
		{name, formula.Div, number.F64, inputs, division(number.F64, 2, 0)},
		{"AMD's f16 division sequence, an f32 quotient corrected twice", formula.Div, number.F16, inputs, halfDivision()},
		{"AMD's f16 reciprocal sequence, v_rcp_f32 rounded to f16", formula.Div, number.F16, inputs, halfReciprocal()},
	}
}

// division scales both operands, refines the reciprocal and then the quotient the
// given numbers of times, makes a last correction that undoes the scaling, and
// fixes up the special cases. The refinements need subnormals, so a kernel that
// flushes turns flushing off around them.
func division(t number.Type, reciprocalSteps, quotientSteps int) flow.Pattern {
	s, x, y := steps{t: t}, flow.Any("x"), flow.Any("y")
	denominator, numerator := once("d", helper("div_scale", y, y, x)), once("n", helper("div_scale", x, y, x))

	reciprocal := once("r", s.estimate("rcp", denominator))
	for _, name := range []string{"r1", "r2"}[:reciprocalSteps] {
		reciprocal = once(name, s.fma(s.residual(denominator, reciprocal, s.constant(1)), reciprocal, reciprocal))
	}
	quotient := once("q", s.mul(numerator, reciprocal))
	for range quotientSteps {
		quotient = once("q1", s.fma(s.residual(denominator, quotient, numerator), reciprocal, quotient))
	}
	rescale := flow.OneOf(flow.IsNamed("div_scale"+flagSuffix, x, y, x), flow.IsNamed("div_scale"+flagSuffix, y, y, x))
	return helper("div_fixup", helper("div_fmas", s.residual(denominator, quotient, numerator), reciprocal, quotient, rescale), y, x)
}

// mayMisroundTie reports whether binary64's x/y can be halfway between two subnormals,
// with an inexact reciprocal. Its sequence does not refine the quotient before
// v_div_fmas, so the reciprocal's error breaks the tie. In binary32 it does.
//
// At such a tie x is y times an odd multiple of 2^-1075. So y is an even whole
// number, and since it is below 2^1024, x has a bit below 2^-51.
func mayMisroundTie(x, y *flow.Value) bool {
	if x.Kind == flow.Constant && math.Mod(math.Float64frombits(x.Const), 0x1p-51) == 0 {
		return false
	}
	divisor := math.Float64frombits(y.Const)
	fraction, _ := math.Frexp(math.Abs(divisor))
	return y.Kind != flow.Constant || math.Mod(divisor, 2) == 0 && fraction != 0.5
}

func converted(to number.Type, v flow.Pattern) flow.Pattern {
	return flow.Where(func(v *flow.Value) bool {
		return v.Kind == flow.Convert && v.Type == to && v.From.IsFloat() && v.Mode.Rounding == flow.Nearest
	}, v)
}

// halfDivision works in binary32, where nothing is subnormal. The bare product
// with the reciprocal, which older compilers emit, is not correctly rounded.
func halfDivision() flow.Pattern {
	const signAndExponent = 0xff800000
	s, x, y := steps{t: number.F32, mayFlush: true}, flow.Any("x"), flow.Any("y")
	numerator, denominator := converted(number.F32, x), converted(number.F32, y)
	reciprocal := once("r", s.estimate("rcp", denominator))

	with := func(multiplyAdd func(a, b, c flow.Pattern) flow.Pattern) flow.Pattern {
		minus := flow.OneOf(negated(denominator), converted(number.F32, negated(y)))
		quotient := once("q", s.mul(numerator, reciprocal))
		quotient = once("q1", multiplyAdd(multiplyAdd(minus, quotient, numerator), reciprocal, quotient))
		correction := flow.IsInt(flow.And, s.mul(multiplyAdd(minus, quotient, numerator), reciprocal), flow.IsConst(signAndExponent))
		return s.op(formula.Add, correction, quotient)
	}
	unfused := func(a, b, c flow.Pattern) flow.Pattern { return s.op(formula.Add, s.mul(a, b), c) }
	return helper("div_fixup", converted(number.F16, flow.OneOf(with(s.fma), with(unfused))), y, x)
}

// halfReciprocal needs no correction: no reciprocal of a binary16 number lies
// within a binary32 ULP of a tie.
func halfReciprocal() flow.Pattern {
	y, one := flow.Any("y"), flow.Capture("x", steps{t: number.F16}.constant(1))
	return helper("div_fixup", converted(number.F16, steps{t: number.F32}.estimate("rcp", converted(number.F32, y))), y, one)
}

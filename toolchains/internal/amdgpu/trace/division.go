package trace

import (
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/flow"
)

func divisions() []sequence {
	const name = "AMD's division sequence, from v_div_scale to v_div_fixup"
	inputs := []string{"x", "y"}
	return []sequence{
		{name, formula.Div, number.F32, inputs, division(number.F32, 1, 1)},
		{name, formula.Div, number.F64, inputs, division(number.F64, 2, 0)},
	}
}

// division scales both operands, refines the reciprocal and then the quotient so
// many times, makes a last correction that undoes the scaling, and settles the
// special cases. The refinements need subnormals: a kernel that flushes turns
// them on for the while.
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

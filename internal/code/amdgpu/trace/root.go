package trace

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

func roots() []sequence {
	single, flushing, double := steps{t: number.F32}, steps{t: number.F32, mayFlush: true}, steps{t: number.F64, mayFlush: true}
	inputs := []string{"x"}
	return []sequence{
		{"AMD's square-root sequence, v_sqrt_f32 with an FMA fix-up", formula.Sqrt, number.F32, inputs,
			single.root(0x1p-96, 32, single.fixedUp)},
		{"AMD's square-root sequence, v_rsq_f32 refined", formula.Sqrt, number.F32, inputs,
			flushing.root(0x1p-96, 32, func(x flow.Pattern) flow.Pattern { return flushing.refined(x, "g2") })},
		{"AMD's square-root sequence, v_rsq_f64 refined", formula.Sqrt, number.F64, inputs,
			double.root(0x1p-767, 256, func(x flow.Pattern) flow.Pattern { return double.refined(x, "g2", "g3") })},
	}
}

// root is the code around every square root: an operand below the threshold is scaled
// up by 2^scale and its root scaled back, and zeros and +∞ are passed through.
func (s steps) root(threshold float64, scale int, core func(flow.Pattern) flow.Pattern) flow.Pattern {
	const zerosAndInfinity = 0x260 // the classes -0, +0 and +∞
	x := flow.Any("x")
	small := once("small", flow.IsCompare(flow.Less, x, s.constant(threshold)))
	scaled := once("scaled", s.scaledIf(small, x, scale))

	equals := func(f float64) flow.Pattern {
		return flow.IsSelect(flow.IsCompare(flow.Equal, scaled, s.constant(f)), flow.IsConst(math.MaxUint64), flow.IsConst(0))
	}
	either := flow.Where(func(v *flow.Value) bool {
		return v.Kind == flow.Compare && !v.Type.IsFloat() && flow.Relations(v.Const) == flow.Less|flow.Greater
	}, flow.IsInt(flow.Or, equals(0), equals(math.Inf(1))), flow.IsConst(0))
	special := flow.OneOf(flow.IsNamed("cmp_class", scaled, flow.IsConst(zerosAndInfinity)), either)

	return flow.IsSelect(special, scaled, s.scaledIf(small, once("root", core(scaled)), -scale/2))
}

// scaledIf is v × 2^n if a condition holds, and else v, in each way that compilers write it.
func (s steps) scaledIf(condition, v flow.Pattern, n int) flow.Pattern {
	factor, exponent := s.constant(math.Ldexp(1, n)), flow.IsConst(uint64(n))
	return flow.OneOf(
		s.mul(v, flow.IsSelect(condition, factor, s.constant(1))),
		flow.IsSelect(condition, s.mul(v, factor), v),
		s.ldexp(v, flow.IsSelect(condition, exponent, flow.IsConst(0))),
		flow.IsSelect(condition, s.ldexp(v, exponent), v),
	)
}

func (s steps) ldexp(v, n flow.Pattern) flow.Pattern {
	if s.mayFlush {
		return helper("ldexp", v, n)
	}
	return flow.IsNamed("ldexp", v, n, flow.IsConst(0))
}

// fixedUp moves the estimate to a neighbour if a residual's sign says so. The
// residuals may be subnormal.
func (s steps) fixedUp(x flow.Pattern) flow.Pattern {
	estimate := once("s", s.estimate("sqrt", x))
	neighbour := func(name string, step int64) flow.Pattern {
		return once(name, flow.OneOf(flow.IsInt(flow.Add, estimate, flow.IsConst(uint64(step))), flow.IsInt(flow.Sub, estimate, flow.IsConst(uint64(-step)))))
	}
	below, above := neighbour("below", -1), neighbour("above", 1)
	tooHigh := flow.IsCompare(flow.Less|flow.Equal, s.residual(below, estimate, x), s.constant(0))
	tooLow := flow.IsCompare(flow.Greater, s.residual(above, estimate, x), s.constant(0))
	return flow.IsSelect(tooLow, above, flow.IsSelect(tooHigh, below, estimate))
}

// refined is a step of Goldschmidt's iteration on the root g and on h, which is
// half its reciprocal, and then a correction by the residual for each name.
func (s steps) refined(x flow.Pattern, corrections ...string) flow.Pattern {
	estimate, half := once("r", s.estimate("rsq", x)), s.constant(0.5)
	g, h := once("g", s.mul(x, estimate)), once("h", s.mul(estimate, half))
	e := once("e", s.residual(h, g, half))
	g, h = once("g1", s.fma(g, e, g)), once("h1", s.fma(h, e, h))
	for _, name := range corrections {
		g = once(name, s.fma(s.residual(g, g, x), h, g))
	}
	return g
}

package function

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

func init() {
	define(Function{
		Op: formula.Add, Arity: 2, Operator: true, Algebraic: true,
		Aliases:  operatorIntrinsics("add"),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Add(x[0], x[1]) },
		Estimate: ball.Ball.Add,
		Model:    func(c *taylor.Call) taylor.Model { return c.Args[0].Add(c.Args[1]) },
		Inputs:   Inputs{Families: sums},
	})
	define(Function{
		Op: formula.Sub, Arity: 2, Operator: true, Algebraic: true,
		Aliases:  operatorIntrinsics("sub"),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Add(x[0], x[1].Neg()) },
		Estimate: func(a, b ball.Ball) ball.Ball { return a.Add(b.Neg()) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Args[0].Add(c.Args[1].Neg()) },
		Inputs:   Inputs{Families: sums},
	})
	define(Function{
		Op: formula.Mul, Arity: 2, Operator: true, Algebraic: true,
		Aliases:  operatorIntrinsics("mul"),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Mul(x[0], x[1]) },
		Estimate: ball.Ball.Mul,
		Model:    func(c *taylor.Call) taylor.Model { return c.Args[0].Mul(c.Args[1]) },
		Inputs:   Inputs{Families: []draw.Family{shortPair, tiedProduct, hardProduct, extremeProduct}},
	})
	divisions := operatorIntrinsics("div")
	divisions["divide"], divisions["fdividef"], divisions["__fdividef"] = 0, number.F32, number.F32
	define(Function{
		Op: formula.Div, Arity: 2, Operator: true, Algebraic: true,
		Aliases:  divisions,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Div(x[0], x[1]) },
		Estimate: ball.Ball.Div,
		Model:    func(c *taylor.Call) taylor.Model { return c.Args[0].Mul(taylor.Reciprocal(c.Args[1])) },
		Inputs: Inputs{
			Families:  []draw.Family{exactQuotient, tiedQuotient, hardQuotient, hardQuotient, extremeQuotient, hardReciprocal},
			Landmarks: smallWholes,
		},
		IntegerInputs: Inputs{Families: []draw.Family{nearMultiple, nearMultiple, nearMultiple}},
	})
	define(Function{
		Op: formula.FMA, Arity: 3, Types: append(allFloats[:3:3], number.BF16), About: "fused multiply-add",
		Spelling: language.Function{Half: "__hfma"},
		Aliases:  map[string]number.Type{"__fmaf_rn": number.F32, "__fma_rn": number.F64},
		Equals: func(x []*formula.Node) *formula.Node {
			return formula.Apply(formula.Add, formula.Apply(formula.Mul, x[0], x[1]), x[2])
		},
		Inputs: Inputs{Families: []draw.Family{cancellingFMA, overlappingFMA, nearHalfStepFMA, brokenTieFMA, extremeFMA}},
	})
	define(Function{
		Op: formula.Neg, Arity: 1, Operator: true, Algebraic: true,
		Spelling: language.Function{Half: "__hneg"},
		Enclose:  func(_ *precise.Pass, x []precise.Quantity) precise.Quantity { return x[0].Neg() },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Neg() },
		Model:    func(c *taylor.Call) taylor.Model { return c.Args[0].Neg() },
	})
	define(Function{
		Op: formula.Abs, Arity: 1, Algebraic: true,
		Spelling: language.Function{Name: "fabs", Half: "__habs"},
		Aliases:  map[string]number.Type{"labs": number.I64, "llabs": number.I64},
		Enclose:  func(_ *precise.Pass, x []precise.Quantity) precise.Quantity { return x[0].Abs() },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Abs() },
		Model:    func(c *taylor.Call) taylor.Model { return c.Args[0].Abs() },
	})
	define(Function{
		Op: formula.Floor, Arity: 1, Algebraic: true,
		Special:  math.Floor,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Floor(x[0]) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Floor() },
		Inputs:   Inputs{Families: []draw.Family{nearWhole}},
	})
	define(Function{
		Op: formula.IsNaN, Arity: 1, Types: wideFloats, About: "does the compiler assume that there is no NaN?",
		Predicate: true, Algebraic: true,
		Spelling: language.Function{Generic: true, Half: "__hisnan"},
		Enclose: func(_ *precise.Pass, x []precise.Quantity) precise.Quantity {
			if x[0].Kind == precise.Unknown {
				return x[0]
			}
			return precise.FromFloat(truth(x[0].IsNaN()))
		},
		Estimate: func(a, _ ball.Ball) ball.Ball { return ball.Ball{Hi: truth(math.IsNaN(a.Hi))} },
	})
}

// operatorIntrinsics are the names that CUDA and HIP have for an operator.
func operatorIntrinsics(name string) map[string]number.Type {
	return map[string]number.Type{
		"__h" + name: number.F16, "__h" + name + "_rn": number.F16,
		"__f" + name + "_rn": number.F32, "__d" + name + "_rn": number.F64,
	}
}

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

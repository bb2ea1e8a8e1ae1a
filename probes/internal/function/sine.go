package function

import (
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

func init() {
	define(Function{
		Op: formula.Sin, Arity: 1, Types: wideFloats, About: "sine",
		Special: math.Sin,
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return precise.FromInterval(x[0].Argument(p.Prec).Sine(0, p.Prec))
		},
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Sine(0) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Sine(c.Args[0], false) },
		Inputs:   Inputs{Families: angles, Landmarks: rightAngles},
	})
	define(Function{
		Op: formula.Cos, Arity: 1, Types: wideFloats, About: "cosine",
		Special: math.Cos,
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return precise.FromInterval(x[0].Argument(p.Prec).Sine(1, p.Prec))
		},
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Sine(1) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Sine(c.Args[0], true) },
		Inputs:   Inputs{Families: angles, Landmarks: rightAngles},
	})
	define(Function{
		Op: formula.Tan, Arity: 1, Types: wideFloats, About: "tangent",
		Special: math.Tan,
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			a := x[0].Argument(p.Prec)
			return p.Div(precise.FromInterval(a.Sine(0, p.Prec)), precise.FromInterval(a.Sine(1, p.Prec)))
		},
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Tangent() },
		Model: func(c *taylor.Call) taylor.Model {
			return c.Sine(c.Args[0], false).Mul(taylor.Reciprocal(c.Sine(c.Args[0], true)))
		},
		Inputs: Inputs{Families: slices.Concat(angles, []draw.Family{near(math.Pi/4, math.Pi/2, 3*math.Pi/4)}), Landmarks: rightAngles},
	})
}

var angles = []draw.Family{
	evenly(-math.Pi, math.Pi), evenly(-2*math.Pi, 2*math.Pi), evenly(-100*math.Pi, 100*math.Pi),
	small, largeAngle, nearRightAngles,
}

func largeAngle(s *draw.Source) draw.Args { return draw.One(s.Signed(s.Binades(8, min(s.MaxExp, 64)))) }

// nearRightAngles makes argument reduction cancel.
func nearRightAngles(s *draw.Source) draw.Args {
	turns := s.UpTo(s.Precision)
	return draw.One(s.Signed(s.Nudge(s.Type.Round(float64(turns)*(math.Pi/2)), 3)))
}

func rightAngles(t number.Type) (args []draw.Args) {
	for n := 1.0; n <= 16; n++ {
		args = append(args, around(t, n*(math.Pi/2))...)
	}
	// Of all f32 and all f64, the first two are the closest to a multiple of pi/2.
	return append(args, around(t, 16367173*0x1p72, 6381956970095103*0x1p797, 1e22)...)
}

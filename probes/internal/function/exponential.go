package function

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

func init() {
	define(Function{
		Op: formula.Exp, Arity: 1, Types: wideFloats, About: "exponential",
		Special:  math.Exp,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Exponential(x[0], false) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Exponential(false) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Exponential(c.Args[0], false) },
		Inputs: Inputs{
			Families:  exponentials(math.Ln2),
			Landmarks: func(t number.Type) []draw.Args { return rangeEnds(t, math.Ln2) },
		},
	})
	define(Function{
		Op: formula.Exp2, Arity: 1, Types: wideFloats, About: "base-2 exponential",
		Special:  math.Exp2,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Exponential(x[0], true) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Exponential(true) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Exponential(c.Args[0], true) },
		Inputs: Inputs{
			Families:  exponentials(1),
			Landmarks: func(t number.Type) []draw.Args { return append(rangeEnds(t, 1), smallWholes(t)...) },
		},
	})
}

// exponentials are the families of a function that doubles when its argument grows by unit.
func exponentials(unit float64) []draw.Family {
	finite := func(s *draw.Source) draw.Args {
		return draw.One(s.Uniform(float64(draw.LeastExp(s.Type)-2)*unit, float64(s.MaxExp+2)*unit))
	}
	extreme := func(s *draw.Source) draw.Args {
		return draw.One(s.Nudge(s.Type.Round(resultEdges(s.Type)[s.Between(0, 3)]*unit), s.Precision/2))
	}
	// Argument reduction changes its mind at the halves.
	nearHalves := func(s *draw.Source) draw.Args {
		return draw.One(s.Nudge(s.Type.Round(float64(2*s.Exponent()+s.Between(0, 1))*unit/2), s.Precision/2))
	}
	return []draw.Family{finite, finite, evenly(-1, 1), small, extreme, nearHalves}
}

// rangeEnds are the arguments at which such a function overflows and underflows.
func rangeEnds(t number.Type, unit float64) (args []draw.Args) {
	for _, e := range resultEdges(t) {
		args = append(args, around(t, e*unit)...)
	}
	return args
}

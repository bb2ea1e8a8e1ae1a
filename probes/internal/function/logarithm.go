package function

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

func init() {
	define(Function{
		Op: formula.Log, Arity: 1, Types: wideFloats, About: "natural logarithm",
		Special:  math.Log,
		Domain:   between(0, math.Inf(1)),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Logarithm(x[0], false) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Logarithm(false) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Logarithm(c.Args[0], false) },
		Inputs:   Inputs{Families: logarithms},
	})
	define(Function{
		Op: formula.Log2, Arity: 1, Types: wideFloats, About: "base-2 logarithm",
		Special:  math.Log2,
		Domain:   between(0, math.Inf(1)),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Logarithm(x[0], true) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Logarithm(true) },
		Model:    func(c *taylor.Call) taylor.Model { return c.Logarithm(c.Args[0], true) },
		Inputs:   Inputs{Families: logarithms},
	})
}

var logarithms = []draw.Family{anyPositive, anyPositive, evenly(0.5, 2), nearOne}

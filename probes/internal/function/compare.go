package function

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

func init() {
	// A gap is NaN where the arguments are unordered, so Go's comparisons with zero are C's.
	for op, holds := range map[formula.Op]func(gap float64) bool{
		formula.Less:      func(gap float64) bool { return gap < 0 },
		formula.LessEqual: func(gap float64) bool { return gap <= 0 },
		formula.Equal:     func(gap float64) bool { return gap == 0 },
		formula.NotEqual:  func(gap float64) bool { return gap != 0 },
	} {
		define(Function{
			Op: op, Arity: 2, Operator: true, Predicate: true, Algebraic: true,
			Holds: holds,
			Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
				gap, known := p.Compare(x[0], x[1])
				if !known {
					return precise.Quantity{}
				}
				return precise.FromFloat(truth(holds(gap)))
			},
			Estimate: func(a, b ball.Ball) ball.Ball {
				gap := a.Add(b.Neg())
				switch {
				case gap.Failed():
					return gap
				case math.IsInf(a.Hi, 0) && a.Hi == b.Hi:
					gap.Hi = 0
				}
				return ball.Ball{Hi: truth(holds(gap.Hi))}
			},
			Inputs:        Inputs{Families: []draw.Family{neighbours}},
			IntegerInputs: Inputs{Families: []draw.Family{adjacentIntegers}},
		})
	}
	define(Function{
		Op: formula.Select, Arity: 3, Operator: true, Algebraic: true,
		Enclose: func(_ *precise.Pass, x []precise.Quantity) precise.Quantity {
			switch condition, known := x[0].Representative(); {
			case !known:
				return precise.Quantity{}
			case condition != 0:
				return x[1]
			}
			return x[2]
		},
	})
}

func adjacentIntegers(s *draw.Source) draw.Args {
	x := s.Assorted()
	return draw.Two(x, (x+uint64(s.Between(-1, 1)))&s.Mask)
}

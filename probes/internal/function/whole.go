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
	for _, way := range []struct {
		op    formula.Op
		about string
		round func(float64) float64
	}{
		{"ceil", "rounding up to a whole number", math.Ceil},
		{"trunc", "rounding towards zero", math.Trunc},
		{"round", "the nearest whole number, ties away from zero", math.Round},
		{"rint", "the nearest whole number, ties to even", math.RoundToEven},
	} {
		define(Function{
			Op: way.op, Arity: 1, Types: wideFloats, About: way.about, Algebraic: true,
			Special: way.round, Rounds: true,
			Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Whole(x[0], way.round) },
			Estimate: func(a, _ ball.Ball) ball.Ball { return a.Round(way.round) },
			Inputs:   Inputs{Families: []draw.Family{nearHalf, nearHalf, evenly(-2, 2), beyondIntegers}, Landmarks: halves},
		})
	}
	define(Function{
		Op: "fmod", Arity: 2, Types: wideFloats, About: "remainder of a truncated division", Algebraic: true,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Remainder(x[0], x[1]) },
		Estimate: ball.Ball.Remainder,
		Inputs:   Inputs{Families: []draw.Family{sameSize, withinPrecision, withinPrecision, neighbours, wholeMultiple, wholeMultiple}},
	})
	pairs := Inputs{Families: []draw.Family{sameSize, neighbours, besideNaN}}
	define(Function{
		Op: "fmax", Arity: 2, Types: wideFloats, About: "the greater, ignoring a NaN", Algebraic: true,
		IgnoresNaN: true, EitherZero: true,
		Spelling: language.Function{Half: "__hmax"},
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Greater(x[0], x[1]) },
		Estimate: ball.Ball.Greater,
		Model:    func(c *taylor.Call) taylor.Model { return c.Args[0].Greater(c.Args[1]) },
		Inputs:   pairs,
	})
	define(Function{
		Op: "fmin", Arity: 2, Types: wideFloats, About: "the lesser, ignoring a NaN", Algebraic: true,
		IgnoresNaN: true, EitherZero: true,
		Spelling: language.Function{Half: "__hmin"},
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			return p.Greater(x[0].Neg(), x[1].Neg()).Neg()
		},
		Estimate: func(a, b ball.Ball) ball.Ball { return a.Neg().Greater(b.Neg()).Neg() },
		Model:    func(c *taylor.Call) taylor.Model { return c.Args[0].Neg().Greater(c.Args[1].Neg()).Neg() },
		Inputs:   pairs,
	})
}

// nearHalf is a multiple of one half, or next to one.
func nearHalf(s *draw.Source) draw.Args {
	return draw.One(s.Signed(s.Nudge(s.Whole(s.UpTo(s.Precision+1), -1), 2)))
}

// beyondIntegers draws from where a fraction runs out, to where a 64-bit integer does.
func beyondIntegers(s *draw.Source) draw.Args {
	return draw.One(s.Signed(s.Binades(s.Precision-3, min(s.MaxExp, 65))))
}

// halves holds the number before one half and the odd ones of the last whole
// binade, on which floor(x + 0.5) goes wrong.
func halves(t number.Type) []draw.Args {
	last := math.Ldexp(1, t.Precision()-1)
	return around(t, 0.5, -0.5, 1.5, -1.5, 2.5, -2.5, last, -last)
}

// wholeMultiple draws an x at or next to a multiple of y, where x/y may round up to a whole number.
func wholeMultiple(s *draw.Source) draw.Args {
	y := s.Moderate()
	if s.Coin() {
		y = s.Short()
	}
	x := s.Type.Round(s.Type.Float64(y) * float64(s.UpTo(s.Precision)))
	return draw.Two(s.Signed(s.Nudge(x, 2)), y)
}

func besideNaN(s *draw.Source) draw.Args {
	x, nan := s.Assorted(), s.Signed(s.Type.NaN())
	if s.Coin() {
		return draw.Two(nan, x)
	}
	return draw.Two(x, nan)
}

package function

import (
	"math"
	"math/bits"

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
		Op: formula.Sqrt, Arity: 1, Types: allFloats, About: "square root", Algebraic: true,
		Aliases:  map[string]number.Type{"__fsqrt_rn": number.F32, "__dsqrt_rn": number.F64},
		Special:  math.Sqrt,
		Domain:   between(0, math.Inf(1)),
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Root(x[0], 2) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Sqrt() },
		Model:    func(c *taylor.Call) taylor.Model { return c.Root(formula.Sqrt, c.Args[0], 0.5) },
		Inputs: Inputs{
			Families:  []draw.Family{anyPositive, oneToFour, square, hardSquareRoot, hardReciprocalRoot},
			Landmarks: smallWholes,
		},
	})
	define(Function{
		Op: formula.Rsqrt, Arity: 1, Types: allFloats, About: "reciprocal square root, as one function",
		Spelling: language.Function{NotInLibC: true},
		Aliases:  map[string]number.Type{"__frsqrt_rn": number.F32},
		Equals: func(x []*formula.Node) *formula.Node {
			return formula.Apply(formula.Div, formula.Int(x[0].Type, 1), formula.Apply(formula.Sqrt, x[0]))
		},
		Model: func(c *taylor.Call) taylor.Model {
			if c.Args[0].Sign < 0 {
				return taylor.Model{Kind: taylor.NaN}
			}
			return c.Root(formula.Rsqrt, c.Args[0], -0.5)
		},
		Inputs: Inputs{Families: []draw.Family{anyPositive, oneToFour, square, hardReciprocalRoot}},
	})
	define(Function{
		Op: formula.Cbrt, Arity: 1, Types: wideFloats, About: "cube root", Algebraic: true,
		Special:  math.Cbrt,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Root(x[0], 3) },
		Estimate: func(a, _ ball.Ball) ball.Ball { return a.Cbrt() },
		Model:    func(c *taylor.Call) taylor.Model { return c.Root(formula.Cbrt, c.Args[0], 1.0/3) },
		Inputs:   Inputs{Families: []draw.Family{oneToFour, cube}, Landmarks: smallWholes},
	})
	define(Function{
		Op: "hypot", Arity: 2, Types: wideFloats, About: "length of a vector", Algebraic: true, IgnoresNaN: true,
		Enclose: func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
			for _, a := range x {
				if a.Kind == precise.Special && math.IsInf(a.Float, 0) { // even beside a NaN
					return a.Abs()
				}
			}
			return p.Root(p.Add(p.Mul(x[0], x[0]), p.Mul(x[1], x[1])), 2)
		},
		Estimate: func(a, b ball.Ball) ball.Ball {
			if math.IsInf(a.Hi, 0) || math.IsInf(b.Hi, 0) {
				return ball.Ball{Hi: math.Inf(1)}
			}
			return a.Mul(a).Add(b.Mul(b)).Sqrt()
		},
		Model: func(c *taylor.Call) taylor.Model {
			x, y := c.Args[0], c.Args[1]
			if x.Kind == taylor.NaN || y.Kind == taylor.NaN {
				return taylor.Model{}
			}
			return c.Root(formula.Sqrt, x.Mul(x).Add(y.Mul(y)), 0.5)
		},
		Inputs: Inputs{Families: []draw.Family{sameSize, sameSize, sameSize, withinPrecision, withinPrecision, neighbours, rightTriangle}},
	})
}

// rightTriangle has whole sides, by Euclid's formula. The longest is often exact, and now and then a tie.
func rightTriangle(s *draw.Source) draw.Args {
	m := s.UpTo(s.Precision/2+1) + 1
	n, shift := 1+s.Word()%(m-1), s.Shift()
	if s.Coin() {
		shift = s.Exponent() - bits.Len64(m*m)
	}
	return draw.Two(s.Signed(s.Whole(m*m-n*n, shift)), s.Signed(s.Whole(2*m*n, shift)))
}

func oneToFour(s *draw.Source) draw.Args { return draw.One(s.Binades(0, 1)) }

// evenShift draws an even shift that leaves a number of about n bits normal.
func evenShift(s *draw.Source, n int) int { return (s.Between(s.MinExp+3, s.MaxExp) - n) &^ 1 }

func square(s *draw.Source) draw.Args {
	root := s.UpTo(s.Precision / 2)
	return draw.One(s.Nudge(s.Whole(root*root, evenShift(s, bits.Len64(root*root))), 1))
}

func cube(s *draw.Source) draw.Args {
	root := s.UpTo(s.Precision / 3)
	return draw.One(s.Signed(s.Nudge(s.Whole(root*root*root, s.Exponent()/3*3), 1)))
}

// hardSquareRoot solves m*m = x*2^(p+2) + r for a midpoint m. Only an r that is
// 1 modulo 8 is a square modulo a power of two.
func hardSquareRoot(s *draw.Source) draw.Args {
	p := s.Precision
	r := residue(s)&^7 | 1
	y := uint64(1) // becomes 1/sqrt(r) modulo 2^63, by Newton's method
	for range 6 {
		y *= (3 - r*y*y) >> 1
	}
	m := midpoint(r*y, p)
	return draw.One(s.Whole(nearestMultiple(m, m, p+2), evenShift(s, p)+p%2))
}

// hardReciprocalRoot is 1 - 2k/2^p for a small odd k, times a power of four. Its
// reciprocal root 1 + k/2^p + 1.5(k/2^p)^2 + ... is just above a midpoint.
func hardReciprocalRoot(s *draw.Source) draw.Args {
	p := s.Precision
	k := s.UpTo(p/3) | 1
	return draw.One(s.Whole(1<<p-2*k, evenShift(s, p)+p%2))
}

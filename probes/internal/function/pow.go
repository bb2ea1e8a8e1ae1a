package function

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

func init() {
	define(Function{
		Op: formula.Pow, Arity: 2, Types: wideFloats, About: "power", IgnoresNaN: true,
		Enclose:  func(p *precise.Pass, x []precise.Quantity) precise.Quantity { return p.Pow(x[0], x[1]) },
		Estimate: ball.Ball.Pow,
		Model:    (*taylor.Call).Pow,
		Inputs: Inputs{
			Families:  []draw.Family{everydayPower, finitePower, extremePower, powerNearOne, negativeBase, exactPower},
			Landmarks: wholePowers,
		},
		IntegerInputs: Inputs{
			Families:  []draw.Family{fittingPower, fittingPower, fittingPower, smallPower, firstPower},
			Landmarks: wholePowers,
		},
	})
}

// wholePowers have whole results. One that is computed just too low loses a whole unit when truncated.
func wholePowers(t number.Type) (args []draw.Args) {
	for n := 1; n <= 3; n++ {
		for base := -12; base <= 256; base++ {
			args = append(args, draw.Two(t.Round(float64(base)), t.Round(float64(n))))
		}
	}
	for n := -4; n <= 64; n++ {
		for _, base := range []float64{-3, -2, -1, 2, 3, 5, 7, 10} {
			args = append(args, draw.Two(t.Round(base), t.Round(float64(n))))
		}
	}
	return args
}

func everydayPower(s *draw.Source) draw.Args { return draw.Two(s.Uniform(0, 10), s.Uniform(-10, 10)) }

// exponentFor is the y for which x^y is about 2^target.
func exponentFor(s *draw.Source, x uint64, target float64) uint64 {
	return s.Type.Round(target / math.Log2(s.Type.Float64(x)))
}

func finiteTarget(s *draw.Source) float64 {
	return float64(s.Exponent()) + float64(s.Word()>>11)*0x1p-53
}

func finitePower(s *draw.Source) draw.Args {
	x := s.Binades(draw.LeastExp(s.Type), s.MaxExp)
	return draw.Two(x, exponentFor(s, x, finiteTarget(s)))
}

func extremePower(s *draw.Source) draw.Args {
	x := s.Type.Abs(s.Moderate())
	return draw.Two(x, s.Nudge(exponentFor(s, x, resultEdges(s.Type)[s.Between(0, 3)]), 4))
}

// powerNearOne has a huge exponent, which magnifies any error in the logarithm.
func powerNearOne(s *draw.Source) draw.Args {
	x := nearOne(s).X
	return draw.Two(x, exponentFor(s, x, finiteTarget(s)))
}

func negativeBase(s *draw.Source) draw.Args {
	return draw.Two(s.Binades(-2, 2)|s.Sign, s.Signed(s.Whole(s.UpTo(6), 0)))
}

// exactPower is a short number, or the root of its square, to a small whole
// power. The result is often exact, and now and then a tie.
func exactPower(s *draw.Source) draw.Args {
	n := s.Between(1, 8)
	root, shift := s.UpTo(min(s.Precision/n+1, s.Precision)), s.Between(-4, 4)
	if s.Coin() || 2*bits.Len64(root) > s.Precision {
		return draw.Two(s.Signed(s.Whole(root, shift)), s.Type.Round(float64(n)))
	}
	return draw.Two(s.Whole(root*root, 2*shift), s.Type.Round(float64(n)/2))
}

// fittingPower is an integer power that fits the type, or nearly.
func fittingPower(s *draw.Source) draw.Args {
	room := s.Type.Bits() - 1
	n := s.Between(2, 1+int(s.UpTo(bits.Len(uint(room))-1)))
	base := s.Wide(s.Between(max(room/n/2, 1), room/n+1))
	if s.Between(0, 3) == 0 {
		base = -base & s.Mask
	}
	return draw.Two(base, uint64(n))
}

func smallPower(s *draw.Source) draw.Args { return draw.Two(s.Integer(10), uint64(s.Between(0, 6))) }

func firstPower(s *draw.Source) draw.Args { return draw.Two(s.AssortedInteger(), 1) }

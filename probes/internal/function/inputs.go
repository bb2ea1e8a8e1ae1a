package function

import (
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
)

// Inputs are the arguments on which implementations of a function go wrong.
type Inputs struct {
	// Families are drawn from in turn. One that is listed twice is drawn twice as often.
	Families []draw.Family
	// Landmarks, if not nil, lists arguments that every sample holds.
	Landmarks func(t number.Type) []draw.Args
}

// InputsIn returns f's hard cases in a kernel of type t.
func (f *Function) InputsIn(t number.Type) Inputs {
	if t.IsFloat() {
		return f.Inputs
	}
	return f.IntegerInputs
}

func (in Inputs) withDefaults(domain []Bound) Inputs {
	in.Families = []draw.Family{evenly(-1, 1), evenly(-20, 20), small}
	for _, end := range domain {
		atEnd := func(s *draw.Source) draw.Args { return draw.One(s.Nudge(s.Type.Round(end.At), s.Precision/2)) }
		in.Families = append(in.Families, atEnd, evenly(end.At, end.At-2*end.Outside))
	}
	return in
}

// around lists the floats within three steps of each value.
func around(t number.Type, values ...float64) (args []draw.Args) {
	for _, f := range values {
		for step := int64(-3); step <= 3; step++ {
			args = append(args, draw.One(t.FromRank(t.Rank(t.Round(f))+step)))
		}
	}
	return args
}

// smallWholes gives every argument the same small whole number. Many results are then exact.
func smallWholes(t number.Type) (args []draw.Args) {
	for n := 1.0; n <= 256; n++ {
		args = append(args, draw.Two(t.Round(n), t.Round(n)))
	}
	return args
}

func evenly(low, high float64) draw.Family {
	return func(s *draw.Source) draw.Args { return draw.One(s.Uniform(low, high)) }
}

// small draws from the sizes at which a series is cut short.
func small(s *draw.Source) draw.Args { return draw.One(s.Signed(s.Binades(-s.Precision-2, -1))) }

// resultEdges are the binary logarithms of the results that overflow, turn
// subnormal, are the smallest, and round to zero.
func resultEdges(t number.Type) [4]float64 {
	return [4]float64{float64(t.MaxExp() + 1), float64(t.MinExp()), float64(draw.LeastExp(t)), float64(draw.LeastExp(t) - 1)}
}

func nearOne(s *draw.Source) draw.Args {
	return draw.One(s.Nudge(s.Type.Round(1), min(s.Precision-2, 32)))
}

func anyPositive(s *draw.Source) draw.Args { return draw.One(s.Positive()) }

// near draws from around the values, and of either sign.
func near(values ...float64) draw.Family {
	return func(s *draw.Source) draw.Args {
		at := s.Type.Round(values[s.Between(0, len(values)-1)])
		return draw.One(s.Signed(s.Nudge(at, min(s.Precision-2, 32))))
	}
}

// nearSeams draws from around the short fractions at which a library changes its polynomial.
func nearSeams(s *draw.Source) draw.Args {
	return draw.One(s.Signed(s.Nudge(s.Scaled(s.UpTo(6), s.Between(-4, 4)), s.Precision/2)))
}

// large draws from the sizes at which a series in 1/x is cut short.
func large(s *draw.Source) draw.Args { return draw.One(s.Signed(s.Binades(0, s.Precision+2))) }

// squareOverflows draws from the sizes at which x*x or x+x starts to overflow.
func squareOverflows(s *draw.Source) draw.Args {
	top := s.MaxExp >> s.Between(0, 1)
	return draw.One(s.Binades(top-1, min(top+2, s.MaxExp)))
}

// alike draws two values of any size and sign, whose binades are at most gap apart.
func alike(gap func(s *draw.Source) int) draw.Family {
	return func(s *draw.Source) draw.Args {
		e, apart := s.Exponent(), gap(s)
		if s.Coin() {
			e = s.Shift()
		}
		other := min(max(e+s.Between(-apart, apart), draw.LeastExp(s.Type)), s.MaxExp)
		return draw.Two(s.Signed(s.Binades(e, e)), s.Signed(s.Binades(other, other)))
	}
}

var (
	sameSize        = alike(func(*draw.Source) int { return 2 })
	withinPrecision = alike(func(s *draw.Source) int { return s.Precision + 2 })
)

// neighbours draws two values whose magnitudes are a few steps apart.
func neighbours(s *draw.Source) draw.Args {
	x := s.Assorted()
	return draw.Two(x, s.Signed(s.Nudge(x, 4)))
}

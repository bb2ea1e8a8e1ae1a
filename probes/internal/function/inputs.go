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
		near := func(s *draw.Source) draw.Args { return draw.One(s.Nudge(s.Type.Round(end.At), s.Precision/2)) }
		in.Families = append(in.Families, near, evenly(end.At, end.At-2*end.Outside))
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

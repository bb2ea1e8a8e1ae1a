package sweep

import (
	"math"

	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
	"github.com/flagmatrix/flagmatrix/probes/internal/vector"
)

// whole gives the exact values of a rounding of x to a whole number. It is
// monotonic, so a run with equal ends is constant.
func (e *Estimator) whole(round func(float64) float64) func(inputs.Run) bool {
	t := e.t
	var stretch func(run inputs.Run) bool
	stretch = func(run inputs.Run) bool {
		x, step := t.Float64(run.Start[0]), stepAt(run.Start[0])
		first := round(x)
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return e.special(run, t.Round(first))
		}
		least, greatest := math.Abs(first), math.Abs(round(x+float64(run.Len-1)*step))
		p := Piece{Run: run, Least: least, Greatest: greatest}
		switch z := e.zones.of(least, greatest); {
		case greatest == 0:
			return e.special(run, t.Round(first))
		case least == greatest:
			p.Kind, p.Want, p.Region = Constant, t.Round(first), e.region(&run, z)
		case run.Len <= vector.Chunk && z != inDoubt:
			p.Kind, p.values, p.Region = Estimated, e.values[:run.Len], e.region(&run, z)
			for i := range p.values {
				// Without a radius, a screen would pass the number before a power of two.
				if p.values[i] = round(x + float64(i)*step); math.Float64bits(p.values[i])<<12 == 0 {
					p.values[i] = math.NaN()
				}
			}
		default:
			head, rest := e.split(run, run.Len/2)
			return stretch(head) && stretch(rest)
		}
		return e.emit(p)
	}
	return stretch
}

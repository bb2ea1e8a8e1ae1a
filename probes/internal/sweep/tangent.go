package sweep

import (
	"math"

	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
	"github.com/flagmatrix/flagmatrix/probes/internal/vector"
)

const (
	// steepest is the largest tangent that is estimated. One input in a hundred is beyond it.
	steepest = 64
	// tangentRadius is for a sine and a cosine of 11 factors, which are within 2^-47.6.
	// Their quotient t magnifies that by at most sqrt(2) * (1 + t^2).
	tangentRadius = 0x1p-47 * steepest * steepest
)

// tangents is like stretch, but starts each chunk from a point of its own, since it needs the accuracy.
func (r *rotation) tangents(e *Estimator, run inputs.Run) bool {
	if step := stepAt(run.Start[0]); step != r.step {
		r.tabulate(step)
	}
	var cosines [vector.Chunk]float64
	p := Piece{
		Kind: Estimated, Radius: tangentRadius + padded(e.t, 0, steepest),
		Region: e.region(&run, middling), Least: leastSine, Greatest: steepest + 1,
	}
	for ; run.Len > 0; p.Continues = true {
		z := r.point(e.t.Float64(run.Start[0]))
		p.Run, run = e.split(run, vector.Chunk)
		p.values = e.values[:p.Len]
		e.path.Combine(p.values, imag(z), r.cosines[:], real(z), r.sines[:])
		e.path.Combine(cosines[:p.Len], real(z), r.cosines[:], -imag(z), r.sines[:])
		for i := range p.values {
			if p.values[i] /= cosines[i]; math.Abs(p.values[i]) > steepest {
				p.values[i] = math.NaN()
			}
		}
		if !e.emit(p) {
			return false
		}
	}
	return true
}

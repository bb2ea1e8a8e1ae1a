package judge

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

// measureOverflow takes in the error of a wrong result that may lie across the edge of
// overflow. OpenCL permits that within a function's limit, and counts infinity as the
// number after the largest. One result that is not near the edge voids the figure.
func (w *worker) measureOverflow(f *finding) {
	if f.class <= misrounded && !w.tally.beyondOverflow() {
		w.tally.overflow = max(w.tally.overflow, w.overflowULP(f))
	}
}

// beyondOverflow reports whether some special result is no matter of overflowing.
func (ty *tally) beyondOverflow() bool { return math.IsInf(ty.overflow, 1) }

// overflowULP compares halves, which the type can hold on both sides of the edge.
func (w *worker) overflowULP(f *finding) float64 {
	t := w.t
	binade := t.MinNormal() // subtracting it from a pattern halves the number
	edge := t.Inf() - binade
	if t.IsNaN(f.got) || t.Abs(f.got) < edge || (f.got^f.want)&t.Sign() != 0 {
		return math.Inf(1)
	}
	if w.baseline != nil { // it does not tell how far beyond the edge its value lies
		if t.IsNaN(f.want) || t.Abs(f.want) < edge {
			return math.Inf(1)
		}
		return float64(stepsBetween(t, f.got, f.want))
	}
	if w.halved == nil {
		half := w.task.Reference
		half.Root = formula.Apply(formula.Div, half.Root, formula.Int(t, 2))
		w.halved = exact.New(half)
	}
	v := w.halved.Precise(f.in)
	if v.State != exact.Decided || t.Abs(v.Bits) >= t.Inf() || t.Abs(v.Bits) < edge-binade {
		return math.Inf(1)
	}
	// Beyond the edge OpenCL's unit is still the last finite gap, and v's is twice that.
	below := (edge - 2) | f.got&t.Sign()
	if t.Abs(v.Bits) >= edge && v.ULP(below-1)-v.ULP(below) < 0.75 {
		return level(2 * v.ULP(f.got-binade))
	}
	return level(v.ULPLow(f.got - binade))
}

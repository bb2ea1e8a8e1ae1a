package judge

import (
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

// sweepAgainstBaseline counts a batch of an exhaustive set that has no open input, against a baseline of the same code.
// A result that agrees has no error, so it sets no record unless it is the first of its operand's binade and its region.
func (w *worker) sweepAgainstBaseline() {
	b, last := w.baseline, w.task.Arity-1
	b.plane = appendPlane(b.plane[:0], w.block, w.t, kernel.ResultPlane, w.batch.Len)
	for _, run := range w.batch.Runs {
		binade, kind, region, alike := -1, exact.Ordinary, exact.Ordinary, 0
		countAlike := func() {
			if w.regions.has(region) {
				w.addCorrect(region, alike)
			}
			alike = 0
		}
		wants := b.batch.bits[run.Offset:][:run.Len]
		for i, got := range b.plane[run.Offset:][:run.Len] {
			switch ownBinade, ownKind := w.tally.binadeOf(run.Start[last]+uint64(i)), w.borders.Number(got); {
			case got != wants[i]:
				w.count(run.Offset + i)
			case ownBinade == binade && ownKind == kind:
				alike++
			default:
				countAlike()
				in := w.input(run.Offset + i)
				binade, kind, region = ownBinade, ownKind, max(w.borders.Operands(in[:last+1]), ownKind)
				w.count(run.Offset + i)
			}
		}
		countAlike()
	}
}

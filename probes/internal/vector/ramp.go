package vector

import (
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Ramp sets n elements of a plane, from offset on, to first, first+step and so on.
func Ramp(b kernel.Block, t number.Type, plane, offset, n int, first, step uint64) {
	switch t.Size() {
	case 2:
		ramp(kernel.View[uint16](b, plane)[offset:][:n], uint16(first), uint16(step))
	case 4:
		ramp(kernel.View[uint32](b, plane)[offset:][:n], uint32(first), uint32(step))
	default:
		ramp(kernel.View[uint64](b, plane)[offset:][:n], first, step)
	}
}

func ramp[W kernel.Word](to []W, first, step W) {
	for i := range to {
		to[i] = first
		first += step
	}
}

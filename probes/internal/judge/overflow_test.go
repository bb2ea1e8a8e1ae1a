package judge

import (
	"math"
	"testing"

	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

func TestErrorAcrossTheEdgeOfOverflow(t *testing.T) {
	const none, largest, inf = -1, 0x7f7fffff, 0x7f800000
	for _, c := range []struct {
		name, at string
		got      uint64
		want     float64
	}{
		{"early", "0x7f7ffffd,0", inf, 3},
		{"early and negative", "0xff7fffff,-0x1p102", inf | 1<<31, 0.75},
		{"late, at the tie", "0x7f7fffff,0x1p103", largest, 0.5},
		{"late, at the edge", "0x7f7fffff,0x1p104", largest, 1},
		{"late, just past it", "0x7f7fffff,0x1.4p104", largest, 1.25},
		{"late, by many", "0x7f7fffff,0x1p110", largest - 1, 65},
		{"far from the edge", "1,1", inf, none},
		{"the other sign", "0x7f7fffff,0", inf | 1<<31, none},
		{"a true infinity", "inf,0", largest, none},
		{"NaN", "0x7f7fffff,0", 0x7fc00000, none},
	} {
		got := run(t, taskOf(t, newKernel(parse(t, f32, "x+y", false), always(c.got)), at(c.at)))
		if got.Special != 1 || (got.OverflowULP == nil) != (c.want == none) || c.want != none && math.Abs(*got.OverflowULP-c.want) > 1e-9 {
			t.Errorf("%s: want %v: %s", c.name, c.want, show(t, got))
		}
	}
}

func TestOverflowHidesNoOtherError(t *testing.T) {
	k := newKernel(parse(t, f32, "x*1", false), always(f32.Inf()))
	k.single = always(0x7f7fffff - 100)
	if got := run(t, taskOf(t, k, at("0x7f7fffff"))); got.OverflowULP == nil || *got.OverflowULP != 100 {
		t.Error(show(t, got))
	}

	// A sweep must look at each result that should have overflowed.
	saturating := faulty(parse(t, f32, "x*2", false), func(_ inputs.Point, right uint64) uint64 { return min(right, 0x7f7fffff) })
	task := taskOf(t, saturating, all("x=0x7efffff0:0x7f000400"))
	task.alwaysSweep = true
	if got := run(t, task); got.OverflowULP == nil || *got.OverflowULP != 2*0x400+1 {
		t.Error(show(t, got))
	}
}

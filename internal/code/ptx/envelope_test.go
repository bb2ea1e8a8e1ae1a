package ptx

import (
	"math"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
)

func checkAllowed(t *testing.T, name string, s emu.Set, a, b, got uint64) {
	if r := s.Type.Rank(got); r < s.Type.Rank(s.Low) || r > s.Type.Rank(s.High) {
		t.Fatalf("%s of %#x, %#x gives %#x, which is outside %#x to %#x", name, a, b, got, s.Low, s.High)
	}
}

func TestEnvelopeHoldsTheUnitsResults(t *testing.T) {
	const stride = 1009
	u := sfu.Builtin()
	turns := func(x uint32) uint32 { return uint32(fpu.Mul(f32, fpu.Zero, uint64(x), 0x3e22f983)) }
	for _, c := range []struct {
		name     string
		unit     func(uint32) uint32
		from, to float32
	}{
		{"rcp", u.Rcp, 1, 2}, {"rsqrt", u.Rsq, 1, 4}, {"ex2", u.Ex2, 0x1p-26, 4}, {"ex2", u.Ex2, -0x1p-26, -4}, {"lg2", u.Lg2, 0x1p-4, 16},
		{"sin", func(x uint32) uint32 { return u.Sin(turns(x)) }, 0x1p-4, 320},
		{"cos", func(x uint32) uint32 { return u.Cos(turns(x)) }, 0x1p-4, 320},
	} {
		t.Run(c.name, func(t *testing.T) {
			envelope := envelopes[c.name+".approx.f32"]
			for x := math.Float32bits(c.from); x < math.Float32bits(c.to); x += stride {
				checkAllowed(t, c.name, envelope(uint64(x), 0), uint64(x), 0, uint64(c.unit(x)))
			}
		})
	}
	for y := uint32(0x3f800000); y < 0x40000000; y += stride {
		a, b := uint64(y-y%2048), uint64(y) // a quotient just below 1 has the largest error
		checkAllowed(t, "div.full", envelopes["div.full.f32"](a, b), a, b, fpu.Mul(f32, fpu.Nearest, a, uint64(u.Rcp(y))))
	}
	for a := f16.Sign(); a < f16.Sign()|f16.Inf(); a++ {
		power := u.Ex2(uint32(fpu.Convert(f32, f16, fpu.Nearest, a)))
		checkAllowed(t, "ex2.f16", halfExp2(a, 0), a, 0, fpu.Convert(f16, f32, fpu.Zero, uint64(power)))
	}
}

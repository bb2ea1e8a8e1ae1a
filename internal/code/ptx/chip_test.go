package ptx

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// allForms is every approximate instruction that an architecture has, also of a constant where ptxas folds one.
func allForms(tb testing.TB, capability int) []Form {
	tb.Helper()
	lines := []string{"rcp.approx.ftz.f64 d, x", "rsqrt.approx.ftz.f64 d, x", "rsqrt.approx.f64 d, x"}
	for _, suffix := range []string{".f32 r, ", ".ftz.f32 r, "} {
		for _, operand := range []string{"a", "0f40400000"} {
			for _, name := range []string{"rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos"} {
				lines = append(lines, name+".approx"+suffix+operand)
			}
			lines = append(lines, "div.approx"+suffix+"b, "+operand, "div.full"+suffix+"b, "+operand)
		}
	}
	if capability >= 75 {
		lines = append(lines, "tanh.approx.f32 r, a", "ex2.approx.f16 h, e", "ex2.approx.f16x2 r, a", "tanh.approx.f16 h, e", "tanh.approx.f16x2 r, a")
	}
	forms := parse(tb, wrap(strings.Join(lines, "; "))).Forms(wrapped)
	if len(forms) != len(lines) {
		tb.Fatalf("%d instructions have %d forms", len(lines), len(forms))
	}
	return forms
}

// The checksums were published for a GB300 by meta-pytorch/ptxv.
func TestChipGivesThePublishedChecksums(t *testing.T) {
	rcp, rsqrt := emu.Instruction{Name: "rcp.approx", Type: f64, Flush: true}, emu.Instruction{Name: "rsqrt.approx", Type: f64, Flush: true}
	for i, c := range []struct {
		in       emu.Instruction
		first, n uint64
		want     string
	}{
		{emu.Instruction{Name: "ex2.approx", Type: f16}, 0, 1 << 16, "1631f36756ec9663"},
		{rcp, 0x7f000000, 1 << 24, "052e293e734a53ab"},
		{rsqrt, 0x3f000000, 1 << 24, "540017ee4da6ef24"},
		{rcp, 0x3f000000, 1 << 24, "612e609c1b932ec0"},
		{rsqrt, 0x40000000, 1 << 24, "65616852e5d36695"},
	} {
		t.Run(fmt.Sprintf("%s.%s from %#x", c.in.Name, c.in.Type, c.first), func(t *testing.T) {
			t.Parallel()
			if i > 2 { // each instruction has been met by then
				testenv.Slow(t)
			}
			estimate, shift, h := Chip(sfu.Computed())(c.in), max(c.in.Type.Bits()-32, 0), fnv.New64a()
			var word [4]byte
			for x := c.first; x < c.first+c.n; x++ {
				binary.LittleEndian.PutUint32(word[:], uint32(estimate(x<<shift, 0).Near>>shift))
				h.Write(word[:])
			}
			if got := fmt.Sprintf("%x", h.Sum(nil)); got != c.want {
				t.Errorf("the checksum is %s, and a GPU's is %s", got, c.want)
			}
		})
	}
}

// allows reports whether the emulator may pick a result from a set.
func allows(f *format, s emu.Set, result uint64) bool {
	t := f.scalar
	switch {
	case t.IsNaN(result) || t.IsNaN(s.Near):
		return t.IsNaN(result) == t.IsNaN(s.Near) || s.Unbounded
	case s.Sparse:
		return slices.Contains([]uint64{f.input(s.Low), f.input(s.Near), f.input(s.High)}, result)
	}
	return s.Unbounded || t.Rank(f.input(s.Low)) <= t.Rank(result) && t.Rank(result) <= t.Rank(f.input(s.High))
}

func TestChipLiesInsideTheEnvelope(t *testing.T) {
	samples := 1 << 16
	if testenv.Required() {
		samples = 1 << 21
	}
	for _, form := range allForms(t, 90) {
		chip, envelope, typ := Chip(sfu.Builtin())(form.Instruction), Envelope(form.Instruction), form.Type
		if chip == nil || form.packed() {
			continue
		}
		t.Run(form.String(), func(t *testing.T) {
			t.Parallel()
			f := form.format()
			random, edges, mask := rand.New(rand.NewPCG(7, 1)), landmarks(typ), typ.Mask()
			if onUpperWord(form.Instruction) {
				mask <<= 32
			}
			draw := func() uint64 {
				switch random.IntN(4) {
				case 0:
					return edges[random.IntN(len(edges))] + random.Uint64()>>(40+random.IntN(25))
				case 1:
					return typ.Round(random.NormFloat64() * float64(int(1)<<random.IntN(8)))
				}
				return random.Uint64()
			}
			var outside int
			for i := 0; i < samples && outside < 4; i++ {
				a, b := draw(), draw()
				if typ == f16 {
					a = uint64(i)
				}
				a, b = f.input(a&mask), f.input(b&mask)
				if got, s := f.input(chip(a, b).Near), envelope(a, b); !allows(f, s, got) {
					outside++
					t.Errorf("at %#x, %#x the model gives %#x, and the envelope %#x to %#x", a, b, got, s.Low, s.High)
				}
			}
		})
	}
}

func TestChipFollowsWhatPtxasMayDo(t *testing.T) {
	const x, folded, unit = 0xc1238d46, 0x3a5b7d5d, 0x3a5b7d5c // of ex2
	for _, c := range []struct {
		body      string
		in        in
		low, high uint64
	}{
		{"ex2.approx.ftz.f32 r, a", in{x}, unit, unit},
		{"ex2.approx.ftz.f32 r, 0fc1238d46", in{}, folded, folded},
		{"{ .reg .f32 k, n; mov.f32 k, 0f41238d46; neg.f32 n, k; ex2.approx.ftz.f32 r, n; }", in{}, folded, folded},
		{"{ .reg .b32 k; or.b32 k, 0xc1238d40, 6; ex2.approx.ftz.f32 r, k; }", in{}, unit, folded},
		{"div.full.f32 r, a, b", in{0x40960000, 0x3f700000}, 0x40a00001, 0x40a00001},
		{"div.full.f32 r, a, b", in{0x3fecf7aa, 0x3fecfdfd}, 0x3f7ff929, 0x3f7ff929},
		{"ex2.approx.f16x2 r, a", in{0x3c00cb16}, 0x4000038c, 0x4000038c},
		// A scaling that is folded into the product before it keeps that from overflowing.
		{"{ .reg .f32 k, n; mov.f32 n, 0f40800000; mul.f32 k, a, a; div.approx.f32 r, k, n; }", in{0x5f800000}, 0x7e800000, infinity},
		{"{ .reg .f32 k; mul.f32 k, a, a; mul.rn.f32 r, 0f3e800000, k; }", in{0x5f800000}, 0x7e800000, infinity},
		{"{ .reg .f32 k; mul.rn.f32 k, a, a; mul.f32 r, k, 0f3e800000; }", in{0x5f800000}, infinity, infinity},
		// The reciprocal of ex2(x) may be ex2(-x), which is finite although ex2(x) is flushed.
		{"{ .reg .f32 k; ex2.approx.ftz.f32 k, a; rcp.approx.ftz.f32 r, k; }", in{0xc2fe0000}, 0x7f000000, infinity},
		{"{ .reg .f32 k; rcp.approx.ftz.f32 k, a; div.approx.ftz.f32 r, b, k; }", in{0x7f000000, half}, 0x7e800000, infinity},
	} {
		got, err := emulateWith(parse(t, wrap(c.body)), Chip(sfu.Computed()), c.in)
		if want := (span{low: c.low, high: c.high}); err != nil || got[0] != want {
			t.Errorf("%s at %#x: got %#v, %v, want %#v", c.body, c.in, got, err, want)
		}
	}
}

func TestAnInstructionWithoutATableKeepsItsEnvelope(t *testing.T) {
	for _, body := range []string{"sqrt.approx.f32 r, a", "tanh.approx.f32 r, a", "tanh.approx.f16 h, e"} {
		m, operand := parse(t, wrap(body)), in{0x3fc03c00}
		got, err := emulateWith(m, Chip(sfu.Computed()), operand)
		if want, _ := emulate(m, operand); err != nil || got[0] != want[0] || got[0].low == got[0].high {
			t.Errorf("%s: got %#v, %v, want the range %#v", body, got, err, want)
		}
	}
}

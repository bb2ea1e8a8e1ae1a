package ptx

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/emu/simd"
	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

func needVectors(tb testing.TB) {
	if !simd.Available() {
		tb.Skip("this processor has only the portable path")
	}
}

// compare runs a kernel under a chip's model, with the vector forms and without.
// It returns how many inputs are open.
func compare(t *testing.T, what string, m *Module, u *sfu.Unit, sig kernel.Signature, operands kernel.Block, n int) int {
	t.Helper()
	run := func(m Module, laneByLane bool) (kernel.Block, []kernel.Outcome) {
		m.laneByLane = laneByLane
		runner, err := m.EmulateChip(sig, u)
		if err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		w, err := runner.Open(t.Context())
		if err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		copy(w.Block(), operands)
		open, err := w.Run(t.Context(), n, kernel.Loop)
		if err != nil {
			t.Fatalf("%s: %v", what, err)
		}
		return w.Block(), open
	}
	fast, open := run(*m, false)
	portable, portableOpen := run(*m, true)
	if !slices.Equal(open, portableOpen) {
		t.Errorf("%s: the %d open inputs differ from the %d lane by lane", what, len(open), len(portableOpen))
	}
	for i := range n {
		if got, want := fast.Get(sig.Type, kernel.ResultPlane, i), portable.Get(sig.Type, kernel.ResultPlane, i); got != want {
			t.Errorf("%s at %#x: %#x, but lane by lane %#x", what, in{fast.Get(sig.Type, 0, i), fast.Get(sig.Type, 1, i), fast.Get(sig.Type, 2, i)}, got, want)
			break
		}
	}
	return len(open)
}

// edges lie around the places where binary32 and the integers change their ways.
var edges = func() (patterns []uint64) {
	for _, at := range []uint64{0, 32, 64, 0x00800000, 0x1f800000, 0x20000000, half, one, 0x3fc00000, 0x40200000, 0x42fc0000, 0x4b000000, 0x4f000000, 0x7e800000, infinity, minus} {
		patterns = append(patterns, at-2, at-1, at, at+1)
	}
	return patterns
}()

// awkward draws an edge of either sign, or any pattern.
func awkward(random *rand.Rand) uint64 {
	if random.IntN(3) == 0 {
		return random.Uint64()
	}
	return edges[random.IntN(len(edges))] ^ uint64(random.IntN(2))*minus
}

func vectorInstructions() []string {
	bodies := []string{
		"copysign.f32 r, a, b", "setp.lt.u32 q, c, 1000; selp.b64 d, x, y, q", "setp.lt.u32 q, c, 1000; selp.f32 r, a, b, !q",
		"mul.wide.s32 d, a, b", "mul.wide.u32 d, a, b", "mad.wide.s32 d, a, b, z", "mad.wide.u32 d, a, b, z", "mul.lo.s32 r, a, b",
		"mad.lo.u32 r, a, b, c", "shr.s32 r, a, b", "cvt.u64.u32 d, a", "cvt.u32.u64 r, x", "cvt.u16.u32 r, a", "cvt.u32.u16 r, a",
		"setp.lt.s32 q, a, b; not.pred p, q", "setp.lt.s32 q, a, b; setp.lt.s32 p, a, c; xor.pred p, p, q",
	}
	add := func(format string, args ...any) { bodies = append(bodies, fmt.Sprintf(format, args...)) }
	for _, ftz := range []string{"", ".ftz"} {
		for _, mode := range []string{"rn", "rz", "rm", "rp"} {
			for _, sat := range []string{"", ".sat"} {
				for _, form := range []string{"add.%s.f32 r, a, b", "sub.%s.f32 r, a, b", "mul.%s.f32 r, a, b", "fma.%s.f32 r, a, b, c", "cvt.%s.f32.s32 r, a"} {
					add(form, mode+ftz+sat)
				}
				add("cvt.%si%s.f32.f32 r, a", mode, ftz+sat)
			}
			for _, form := range []string{"div.%s%s.f32 r, a, b", "rcp.%s%s.f32 r, a", "sqrt.%s%s.f32 r, a", "cvt.%si%s.s32.f32 r, a"} {
				add(form, mode, ftz)
			}
		}
		for _, form := range []string{"abs%s.f32 r, a", "neg%s.f32 r, a", "cvt%s.sat.f32.f32 r, a"} {
			add(form, ftz)
		}
		for relation := range relations {
			add("setp.%s%s.f32 p, a, b", relation, ftz)
		}
	}
	for width, r := range map[int][3]string{16: {"h", "e", "f"}, 32: {"r", "a", "b"}, 64: {"d", "x", "y"}} {
		for _, name := range []string{"add.s", "sub.u", "and.b", "or.b", "xor.b"} {
			add("%s%d %s, %s, %s", name, width, r[0], r[1], r[2])
		}
		for _, form := range []string{"neg.s%d %s, %s", "not.b%d %s, %s", "shl.b%d %s, %s, c", "shr.u%d %s, %s, c"} {
			add(form, width, r[0], r[1])
		}
		for _, test := range []string{"lt.s", "ge.s", "eq.b", "ne.s", "lo.u", "hs.u", "gt.u"} {
			add("setp.%s%d p, %s, %s", test, width, r[1], r[2])
		}
	}
	slices.Sort(bodies)
	return bodies
}

// agree runs a body on whole registers, on a part of one, and under a guard that most lanes pass.
func agree(t *testing.T, body string) {
	t.Helper()
	agreeOn(t, sfu.Builtin(), body)
}

// agreeOn is agree for any unit, and counts the open inputs.
func agreeOn(t *testing.T, u *sfu.Unit, body string) (open int) {
	t.Helper()
	const n = 24*emu.Lanes + 100
	random, operands := rand.New(rand.NewPCG(11, 1)), kernel.NewBlock()
	for i := range n * wrapped.Arity {
		operands.Set(wrapped.Type, i/n, i%n, awkward(random))
	}
	// Only a few pairs show whether a product is flushed before or after it is rounded.
	for i := range len(edges) * len(edges) {
		operands.Set(wrapped.Type, 0, i, edges[i/len(edges)]^uint64(random.IntN(2))*minus)
		operands.Set(wrapped.Type, 1, i, edges[i%len(edges)])
	}
	for _, text := range []string{body, "and.b64 wide, z, 6; setp.eq.u64 q, wide, 2; @q bra over; " + body + "; over: mov.b64 wide, 0"} {
		m := parse(t, wrap(".const .align 4 .b8 table[8] = {1, 2, 3, 4, 5, 6, 7, 200}; ---"+text))
		open += compare(t, text, m, u, wrapped, operands, n)
	}
	return open
}

func TestVectorFormsAgreeWithThePortablePath(t *testing.T) {
	t.Parallel()
	needVectors(t)
	for _, body := range vectorInstructions() {
		m := parse(t, wrap(body))
		code := m.body(m.code["k"])
		if in := &code[len(code)-8]; vectorForm(in) == nil {
			t.Errorf("%q has no vector form", in.Text)
		}
		agree(t, body)
	}
}

// An instruction must not be taken for a like one that has a vector form.
func TestOtherInstructionsAgreeWithThePortablePath(t *testing.T) {
	t.Parallel()
	needVectors(t)
	for _, body := range []string{
		"add.sat.s32 r, a, b", "mul.hi.s32 r, a, b", "mul.lo.s64 d, x, y", "mul.wide.s16 r, e, f", "shr.s64 d, x, c", "shr.s16 h, e, c",
		"cvt.s64.s32 d, a", "cvt.s16.u32 r, a", "cvt.sat.u16.u32 h, a", "cvt.rn.f32.u32 r, a", "cvt.rzi.u32.f32 r, a", "cvt.rzi.s32.f32 d, a",
		"cvt.rn.f32.s32 r, x", "cvt.ftz.f32.f32 r, a", "cvt.rn.f16x2.f32 r, a, b", "add.rn.f16x2 r, a, b", "set.lt.u32.f32 r, a, b",
		"setp.lt.f64 p, x, y", "setp.lt.f32 q|p, a, b", "testp.finite.f32 p, a", "min.f32 r, a, b", "add.cc.u32 r, a, b; addc.u32 r, r, c",
		"mov.b32 r, 1; setp.lt.u32 q, a, b; @q mov.b32 r, 2", ".reg .b32 i; mov.b32 i, 0; again: add.u32 i, i, 1; add.u32 r, r, a; setp.lt.u32 q, i, 3; @q bra again",
		".local .align 8 .b8 v[16]; st.local.u64 [v], x; st.local.u16 [v+2], b; st.local.u8 [v+7], c; ld.local.u64 d, [v]",
		".local .align 8 .b8 v[16]; st.local.u64 [v+8], x; ld.local.s16 r, [v+10]; ld.local.u8 h, [v+15]",
		"ld.const.u16 r, [table+2]; ld.const.s8 h, [table+7]",
		"st.global.u64 [at+1572864], x; ld.global.u32 r, [at+1572868]",
	} {
		agree(t, body)
	}
}

func TestChipsVectorFormsAgreeWithThePortablePath(t *testing.T) {
	t.Parallel()
	needVectors(t)
	agree(t, "tanh.approx.f32 r, a")
	for _, ftz := range []string{"", ".ftz"} {
		for _, name := range []string{"rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos"} {
			agree(t, name+".approx"+ftz+".f32 r, a")
			agree(t, "mov.b32 r, a; "+name+".approx"+ftz+".f32 r, r")
		}
		for _, form := range []string{"div.approx%s.f32 r, a, b", "div.full%s.f32 r, a, b", "div.full%s.f32 r, a, 0f41500000", "div.approx%s.f32 r, a, 0f7f000001"} {
			agree(t, fmt.Sprintf(form, ftz))
		}
	}
}

func TestChoicesStayOpenAmongVectorForms(t *testing.T) {
	t.Parallel()
	needVectors(t)
	for _, body := range []string{
		"mul.f32 r, a, b; add.f32 r, r, c", "div.u32 r, a, b", "ex2.approx.ftz.f32 r, a; rcp.approx.ftz.f32 r, r; neg.f32 r, r",
	} {
		if agreeOn(t, &sfu.Unit{EX2: sfu.Builtin().EX2}, body) == 0 {
			t.Errorf("%s is open for no input", body)
		}
	}
}

func TestTheCatalogueAgreesWithThePortablePath(t *testing.T) {
	t.Parallel()
	needVectors(t)
	const n = 12*emu.Lanes + 50
	var open int
	for _, flags := range []string{"-ptx", "-ptx --use_fast_math", "-ptx -G"} {
		b := nvcc(t, testenv.NVCC, "*", flags)
		for _, p := range b.probes {
			// Neighbours, as in a sweep, keep a batch's lanes together. Strangers part them.
			random, operands := rand.New(rand.NewPCG(11, 2)), kernel.NewBlock()
			for plane := range p.Arity {
				var bits uint64
				for i := range n {
					switch {
					case i >= 10*emu.Lanes:
						bits = awkward(random)
					case i%emu.Lanes == 0 && p.Type.IsFloat():
						bits = p.Type.Round(math.Ldexp(random.NormFloat64(), random.IntN(40)-15))
					}
					operands.Set(p.Type, plane, i, bits+uint64(i%emu.Lanes))
				}
			}
			_, m := b.find(p.Name)
			open += compare(t, p.Name+" "+flags, m, sfu.Builtin(), p.Signature, operands, n)
		}
	}
	if open == 0 {
		t.Error("no input was open, though fusing is not settled")
	}
}

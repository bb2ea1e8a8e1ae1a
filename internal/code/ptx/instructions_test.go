package ptx

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// wrap makes a kernel of a body. The operands arrive in x, y and z, and their
// low bits in a, b and c (32) and in e, f and g (16). The result is d | r | h | p.
// The parts of a body before a line of dashes stand outside the kernel.
func wrap(body string) string {
	outside, inside, ok := strings.Cut(body, "---")
	if !ok {
		outside, inside = "", body
	}
	return ".version 8.0\n.target sm_90\n.address_size 64\n" + outside + `
.visible .entry k(.param .u64 data) {
	.reg .b64 x, y, z, d, at, wide; .reg .b32 a, b, c, r; .reg .b16 e, f, g, h; .reg .pred p, q;
	ld.param.u64 at, [data]; mov.u32 r, %tid.x; mad.wide.u32 at, r, 8, at;
	ld.global.u64 x, [at]; ld.global.u64 y, [at+524288]; ld.global.u64 z, [at+1048576];
	cvt.u32.u64 a, x; cvt.u32.u64 b, y; cvt.u32.u64 c, z; cvt.u16.u64 e, x; cvt.u16.u64 f, y; cvt.u16.u64 g, z;
	mov.b64 d, 0; mov.b32 r, 0; mov.b16 h, 0; mov.pred p, 0;
	` + inside + `;
	cvt.u64.u32 wide, r; or.b64 d, d, wide; cvt.u64.u16 wide, h; or.b64 d, d, wide; @p or.b64 d, d, 1;
	st.global.u64 [at+1572864], d;
	ret;
}`
}

// The result is an integer, so that the bits of a NaN count too.
var wrapped = kernel.Signature{Symbol: "k", Type: number.I64, Arity: 3}

// span is the least and the greatest result of one input.
type span struct {
	low, high uint64
	unbounded bool
}

func emulate(m *Module, inputs ...in) ([]span, error) { return emulateWith(m, Envelope, inputs...) }

func emulateWith(m *Module, model emu.Model, inputs ...in) ([]span, error) {
	runner, err := m.EmulateWith(wrapped, model)
	if err != nil {
		return nil, err
	}
	w, err := runner.Open(context.Background())
	if err != nil {
		return nil, err
	}
	for i, in := range inputs {
		for plane, bits := range in {
			w.Block().Set(wrapped.Type, plane, i, bits)
		}
	}
	open, err := w.Run(context.Background(), len(inputs), kernel.Loop)
	spans := make([]span, len(inputs))
	for i := range spans {
		bits := w.Block().Get(wrapped.Type, kernel.ResultPlane, i)
		spans[i] = span{low: bits, high: bits}
	}
	for _, o := range open {
		spans[o.Index] = span{o.Low, o.High, o.Unbounded}
	}
	return spans, errors.Join(err, w.Close())
}

func parse(tb testing.TB, text string) *Module {
	tb.Helper()
	m, err := Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func check(t *testing.T, body string, in [3]uint64, want span) {
	t.Helper()
	if got, err := emulate(parse(t, wrap(body)), in); err != nil || got[0] != want {
		t.Errorf("%s at %#x: got %#v, %v, want %#v", body, in, got, err, want)
	}
}

const (
	ones, ones32   = 1<<64 - 1, 1<<32 - 1
	one, half, nan = 0x3f800000, 0x3f000000, 0x7fffffff
	infinity       = 0x7f800000
	minus          = 0x80000000
)

type in = [3]uint64

var exactCases = []struct {
	body string
	in   in
	want uint64
}{
	{"add.s32 r, a, -2", in{1}, ones32},
	{"sub.sat.s32 r, a, b", in{minus, 1}, minus},
	{"add.cc.u32 r, a, b; addc.u32 r, r, 10", in{ones32, 2}, 12},
	{"sub.cc.u64 d, x, y; subc.cc.u64 d, z, 0; subc.u64 d, 10, 0", in{1, 2, 0}, 9},
	{"mad.lo.cc.u32 r, a, b, c; madc.hi.u32 r, a, b, 0", in{ones32, ones32, ones32}, ones32},
	{"mul.hi.s64 d, x, y", in{ones, 5}, ones},
	{"mul.hi.u64 d, x, y", in{ones, 5}, 4},
	{"mul.hi.s32 r, a, b", in{minus, 4}, ones32 - 1},
	{"mad.wide.s32 d, a, b, z", in{ones32, 3, 1}, ones - 1},
	{"mad24.hi.u32 r, a, b, c", in{0xff800000, 0x800000, 1}, 0x40000001},
	{"div.s32 r, a, b", in{ones32 - 6, 2}, ones32 - 2},
	{"div.s64 d, x, y", in{1 << 63, ones}, 1 << 63},
	{"rem.s32 r, a, b", in{ones32 - 6, 2}, ones32},
	{"rem.u16 h, e, f", in{0xffff, 10}, 5},
	{"abs.s16 h, e", in{0xfffe}, 2},
	{"min.s32 r, a, b", in{minus, 1}, minus},
	{"min.u32 r, a, b", in{minus, 1}, 1},
	{"sad.s32 r, a, b, c", in{ones32, 2, 10}, 13},

	{"shl.b32 r, a, b", in{1, 32}, 0},
	{"shl.b64 d, x, b", in{1, ones32}, 0},
	{"shr.s32 r, a, b", in{minus, 200}, ones32},
	{"shr.b32 r, a, b", in{minus, 31}, 1},
	{"shf.l.wrap.b32 r, a, b, c", in{0xa0000000, 1, 36}, 0x1a},
	{"shf.r.clamp.b32 r, a, b, c", in{1, 2, 36}, 2},
	{"lop3.b32 r, a, b, c, 0x1a", in{0xf0, 0xcc, 0xaa}, 0x1a},
	{"prmt.b32 r, a, b, c", in{0x03028100, 0x07060504, 0x7941}, 0x07ff0481},
	{"cnot.b32 r, a", in{0}, 1},
	{"clz.b32 r, a", in{0}, 32},
	{"popc.b64 r, x", in{ones}, 64},
	{"bfind.s32 r, a", in{ones32}, ones32},
	{"bfind.shiftamt.u64 r, x", in{2}, 62},
	{"brev.b32 r, a", in{3}, 0xc0000000},
	{"bfe.s32 r, a, b, c", in{0xf0, 4, 4}, ones32},
	{"bfe.s32 r, a, b, c", in{minus, 30, 8}, ones32 - 1},
	{"bfe.u32 r, a, b, c", in{minus, 0x11e, 8}, 2},
	{"bfi.b32 r, a, b, 28, 8", in{0xab, 1}, 0xb0000001},
	{"bfi.b64 d, x, y, 0, 64", in{5, ones}, 5},

	{"add.rp.f32 r, a, b", in{one, 1}, one + 1},
	{"add.rp.ftz.f32 r, a, b", in{one, 1}, one},
	{"sub.rm.f32 r, a, a", in{one}, minus},
	{"mul.ftz.f32 r, a, b", in{minus | 0x00800000, half}, minus},
	{"mul.f32 r, a, b", in{infinity, 0}, nan},
	{"mul.sat.f32 r, a, b", in{infinity, 0}, 0},
	{"mul.f32 r, a, 1.5e+0", in{one}, 0x3fc00000},
	{"fma.rz.f64 d, x, x, 0d3FF0000000000000", in{0x7fe0000000000000}, 0x7fefffffffffffff},
	{"div.rz.f32 r, a, 0f40400000", in{one}, 0x3eaaaaaa},
	{"rcp.rn.f32 r, a", in{0x7f000000}, 0x00400000},
	{"sqrt.rp.f32 r, a", in{0x40000000}, 0x3fb504f4},
	{"sqrt.rn.ftz.f32 r, a", in{minus | 1}, minus},
	{"neg.ftz.f32 r, a", in{1}, minus},
	{"copysign.f32 r, a, b", in{minus, one}, minus | one},
	{"min.f32 r, a, b", in{0, minus}, minus},
	{"max.f32 r, a, b, c", in{nan, half, one}, one},
	{"max.NaN.f32 r, a, b", in{0xffc00000, one}, nan},
	{"add.f16 h, e, f", in{0x3c00, 0x1000}, 0x3c00},
	{"fma.rn.ftz.f16x2 r, a, b, c", in{0x4000_0001, 0x4000_7800, 0x3c00_0000}, 0x4500_0000},
	{"mul.bf16 h, e, e", in{0x3fc1}, 0x4012},
	{"fma.rn.bf16x2 r, a, b, c", in{0x4000_0001, 0x4000_4000, 0x3f80_0000}, 0x40a0_0002},
	{"cvt.rz.bf16.f32 h, a", in{0x4011c100}, 0x4011},
	{"cvt.rn.bf16x2.f32 r, a, b", in{0x3f808000, 0x3f818000}, 0x3f80_3f82},
	{"cvt.ftz.f32.bf16 r, e", in{0x8001}, 0x80000000},
	{"cvt.rn.f16.bf16 h, e", in{0x4780}, 0x7c00},
	{"neg.f16x2 r, a", in{0x8001_0002}, 0x0001_8002},

	{"setp.lt.s32 p, a, b", in{minus, 0}, 1},
	{"setp.lo.u32 p, a, b", in{minus, 0}, 0},
	{"setp.ne.f32 p, a, b", in{nan, one}, 0},
	{"setp.neu.f32 p, a, b", in{nan, one}, 1},
	{"setp.eq.ftz.f32 p, a, b", in{1, minus}, 1},
	{"setp.gt.and.s32 q|p, a, b, !p", in{1, 2}, 1},
	{"setp.lt.f16x2 q|p, a, b", in{0x0001_0002, 0x0002_0001}, 1},
	{"set.eq.f16.f16 h, e, f", in{0, 0x8000}, 0x3c00},
	{"set.eq.u32.f16x2 r, a, b", in{0x0001_0002, 0x0001_0003}, 0xffff_0000},
	{"set.nan.u32.f32 r, a, b", in{nan, 0}, ones32},
	{"slct.b32.f32 r, a, b, c", in{1, 2, minus}, 1},
	{"slct.b32.s32 r, a, b, c", in{1, 2, minus}, 2},
	{"testp.normal.f32 p, a", in{0}, 1},

	{"cvt.rzi.s32.f32 r, a", in{nan}, 0},
	{"cvt.rzi.s32.f64 r, x", in{0x7ff8000000000000}, minus},
	{"cvt.rzi.u64.f32 d, a", in{nan}, 1 << 63},
	{"cvt.rzi.s32.f32 r, a", in{infinity}, minus - 1},
	{"cvt.rni.s8.f32 r, a", in{minus | infinity}, 0xffffff80},
	{"cvt.rpi.s32.f32 r, a", in{1}, 1},
	{"cvt.rpi.ftz.s32.f32 r, a", in{1}, 0},
	{"cvt.rni.f32.f32 r, a", in{0x40200000}, 0x40000000},
	{"cvt.sat.f32.f32 r, a", in{infinity}, one},
	{"cvt.ftz.f32.f16 r, e", in{1}, 0x33800000},
	{"cvt.ftz.f64.f32 d, a", in{1}, 0},
	{"cvt.rn.f16.f64 h, x", in{0x3ff0020000000001}, 0x3c01},
	{"cvt.rn.f16x2.f32 r, a, b", in{one, half}, 0x3c00_3800},
	{"cvt.rn.f32.u32 r, a", in{ones32}, 0x4f800000},
	{"cvt.s64.s8 d, a", in{0x180}, ones - 127},
	{"cvt.sat.u8.s32 r, a", in{minus}, 0},
	{"cvt.sat.s16.u32 h, a", in{minus}, 0x7fff},

	{"mov.b64 {_, r}, x", in{5 << 32}, 5},
	{"mov.b64 d, {e, f, g, e}", in{1, 2, 3}, 0x0001_0003_0002_0001},
	{"{ .reg.b32 a; mov.b32 a, 7; { .reg .b32 a; mov.b32 a, 8; } mov.b32 r, a; }", in{}, 7},
	{"{ bra L; L: add.s32 r, r, 1; } { bra L; add.s32 r, r, 2; L: }", in{}, 1},
	{".local .align 8 .b8 m[16]; cvta.local.u64 z, m; st.v2.u32 [z+8], {a, b}; st.local.u8 [m+9], 255; ld.local.s16 r, [m+8]", in{1, 2}, 0xffffff01},
	{".const .align 4 .f32 t[3] = {0f3F000000, 1.0}; --- mov.u64 z, t+8; ld.const.u32 r, [z+-4]", in{}, one},
	{".global .u64 t[2] = {8, 9}; --- mov.u64 z, t; ld.global.nc.v2.u64 {z, d}, [z]", in{}, 9},
	{`.func (.param .b32 out) twice(.param .b32 v) { .reg .b32 r; ld.param.b32 r, [v]; add.s32 r, r, r; st.param.b32 [out+0], r; ret; }
	  --- { .param .b32 v; .param .b32 out; st.param.b32 [v], a; call.uni (out), twice, (v); ld.param.b32 r, [out]; }`, in{21}, 42},
	{".extern .func absent(); --- @p call absent, (); @p trap", in{}, 0},

	{"sqrt.approx.f32 r, a", in{minus}, minus},
	{"sqrt.approx.f32 r, a", in{minus | one}, nan},
	{"rsqrt.approx.ftz.f32 r, a", in{minus | 1}, minus | infinity},
	{"rcp.approx.ftz.f32 r, a", in{0x7f000000}, 0},
	{"div.approx.f32 r, a, b", in{0x7f000000, minus | 0x7f000000}, minus},
	{"div.approx.f32 r, a, b", in{infinity, 0x7f000000}, nan},
	{"ex2.approx.f32 r, a", in{minus}, one},
	{"ex2.approx.ftz.f32 r, a", in{1}, one},
	{"ex2.approx.ftz.f32 r, a", in{0xc3020000}, 0},
	{"lg2.approx.ftz.f32 r, a", in{1}, minus | infinity},
	{"sin.approx.f32 r, a", in{minus}, minus},
	{"cos.approx.f32 r, a", in{infinity}, nan},
	{"tanh.approx.f32 r, a", in{5}, 5},
	{"tanh.approx.f16x2 r, a", in{0xfc00_0000}, 0xbc00_0000},
	{"rcp.approx.ftz.f64 d, x", in{1 << 40}, 0x7ff0000000000000},
	{"rsqrt.approx.ftz.f64 d, x", in{0xbff0000000000000}, 0x7fffffff00000000},
	{"sqrt.approx.f32 r, a; sqrt.approx.f32 b, a; xor.b32 r, r, b", in{0x40000000}, 0},
}

func TestInstructions(t *testing.T) {
	for _, c := range exactCases {
		check(t, c.body, c.in, span{low: c.want, high: c.want})
	}
}

func TestApproximateInstructions(t *testing.T) {
	for _, c := range []struct {
		body string
		in   in
		want span
	}{
		{"sqrt.approx.f32 r, a", in{0x41100000}, span{0x403fffff, 0x40400001, false}},
		{"rsqrt.approx.f32 r, a", in{one}, span{one - 2, one + 1, false}},
		{"rcp.approx.f32 r, a", in{0x40400000}, span{0x3eaaaaaa, 0x3eaaaaab, false}},
		{"rcp.approx.ftz.f32 r, a", in{0x7e800000}, span{0, 0x00800001, false}},
		{"div.full.f32 r, a, b", in{0x7f400000, 0x7f000000}, span{0x3fbffffe, 0x3fc00002, false}},
		{"div.approx.f32 r, a, b", in{0x7ec00000, 0x7e800000}, span{0x3fbffffe, 0x3fc00002, false}},
		{"div.approx.f32 r, a, b", in{2, 1}, span{0, infinity, true}},
		{"ex2.approx.f32 r, a", in{0xc3020000}, span{0x7fffe, 0x80002, false}},
		{"ex2.approx.ftz.bf16 h, e", in{0x3f80}, span{0x3ffe, 0x4001, false}},
		{"tanh.approx.bf16 h, e", in{0x3f80}, span{0x3f42, 0x3f43, false}},
		{"ex2.approx.f16 h, e", in{0x3c00}, span{0x3ffe, 0x4001, false}},
		{"lg2.approx.f32 r, a", in{0x41000000}, span{0x403ffffd, 0x40400003, false}},
		{"cos.approx.f32 r, a", in{1}, span{one - 11, one + 5, false}},
		{"sin.approx.f32 r, a; max.f32 r, r, 0f00000000", in{0x44000000}, span{0, one, true}},
		{"rsqrt.approx.f64 d, x", in{0x4000000000000000}, span{0x3fe6a09e667f3bcc, 0x3fe6a09e667f3bce, false}},
		{"rcp.approx.ftz.f64 d, x", in{0x40080000ffffffff}, span{0x3fd5555400000000, 0x3fd5555600000000, false}},
		{"div.u32 r, a, b", in{1, 0}, span{1, ones32, true}},
	} {
		check(t, c.body, c.in, c.want)
	}
}

func TestAModelGivesRealBits(t *testing.T) {
	for _, c := range []struct {
		body  string
		in    in
		known emu.Instruction
		want  span
	}{
		{"div.full.ftz.f32 r, a, b", in{one, 1}, emu.Instruction{Name: "div.full", Type: f32, Flush: true}, span{one + 7, one + 7, false}},
		{"div.approx.f32 r, a, 0f00000002", in{one}, emu.Instruction{Name: "div.approx", Type: f32, Constant: [2]bool{1: true}}, span{one + 9, one + 9, false}},
		{"{ .reg .f32 k; mov.f32 k, 0f00000002; sin.approx.f32 r, k; }", in{}, emu.Instruction{Name: "sin.approx", Type: f32, Constant: [2]bool{true}}, span{9, 9, false}},
		{"mov.f32 a, 0f00000002; @p mov.f32 a, b; sin.approx.f32 r, a", in{}, emu.Instruction{Name: "sin.approx", Type: f32}, span{9, 9, false}},
		{"ex2.approx.f16x2 r, a", in{0x0002_0001}, emu.Instruction{Name: "ex2.approx", Type: f16}, span{0x0009_0008, 0x0009_0008, false}},
		{"rcp.approx.ftz.f64 d, x", in{1<<62 | 1}, emu.Instruction{Name: "rcp.approx", Type: f64, Flush: true}, span{1<<62 | 7, 1<<62 | 7, false}},
		// What the model does not know is left to the envelope.
		{"rcp.approx.f32 r, a", in{0x40400000}, emu.Instruction{Name: "rcp.approx", Type: f32, Flush: true}, span{0x3eaaaaaa, 0x3eaaaaab, false}},
	} {
		model := func(asked emu.Instruction) emu.Estimate {
			if asked != c.known {
				return nil
			}
			return func(a, b uint64) emu.Set { return emu.Only(asked.Type, a+b+7) }
		}
		if got, err := emulateWith(parse(t, wrap(c.body)), model, c.in); err != nil || got[0] != c.want {
			t.Errorf("%s: got %#v, %v, want %#v", c.body, got, err, c.want)
		}
	}
}

func TestFusingIsAChoice(t *testing.T) {
	// The square of x is z + 2^-24, which rounds to z.
	operands, fused := in{0x3f800800, 0x3f800800, 0x3f801000}, uint64(0x33800000)
	for body, high := range map[string]uint64{
		"mul.f32 r, a, b; sub.f32 r, r, c":                                       fused,
		"mul.f32 a, a, b; sub.f32 r, c, a":                                       minus | fused,
		"mul.f32 r, a, b; neg.f32 a, r; mov.b32 b, a; add.f32 r, c, b":           minus | fused,
		"neg.f32 a, a; mul.f32 r, a, b; abs.f32 r, r; sub.f32 r, r, c":           fused,
		"mul.rn.f32 r, a, b; sub.f32 r, r, c":                                    0,
		"mul.f32 r, a, b; sub.rn.f32 r, r, c":                                    0,
		"mul.f32 r, a, b; max.f32 r, r, c; sub.f32 r, r, c":                      0,
		"mul.f32 r, a, b; mul.rn.f32 a, a, b; @!p mov.b32 r, a; sub.f32 r, r, c": 0,
	} {
		check(t, body, operands, span{high: high})
		m := parse(t, wrap(body))
		if high != 0 && !m.MayFuse(wrapped) {
			t.Errorf("%s: MayFuse is false", body)
		}
		m.NoFusing = true
		if got, err := emulate(m, operands); err != nil || got[0] != (span{}) || m.MayFuse(wrapped) {
			t.Errorf("%s without fusing: got %#v, %v", body, got, err)
		}
	}
}

func TestScalingsAndQuotientsMayBeFused(t *testing.T) {
	const largest = infinity - 1
	check(t, "mul.f32 r, a, b; mul.f32 r, r, 0f3F000000", in{largest, 0x40000000}, span{low: largest, high: infinity})
	check(t, "mul.rn.f32 r, a, b; mul.f32 r, r, 0f3F000000", in{largest, 0x40000000}, span{low: infinity, high: infinity})
	// The quotient alone is flushed.
	check(t, "div.approx.ftz.f32 r, a, b; add.ftz.f32 r, r, a", in{0x00800000, 0x40800000}, span{low: 0x00800000, high: 0x00a00000})
}

func TestLanesDiverge(t *testing.T) {
	const collatz = `LOOP: setp.le.u32 q, a, 1; @q bra DONE;
		add.u32 r, r, 1; and.b32 b, a, 1; setp.eq.u32 q, b, 0; @!q bra ODD;
		shr.u32 a, a, 1; bra LOOP;
		ODD: mad.lo.u32 a, a, 3, 1; bra LOOP; DONE:`
	inputs := make([]in, 600)
	for i := range inputs {
		inputs[i][0] = uint64(i)
	}
	got, err := emulate(parse(t, wrap(collatz)), inputs...)
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range got {
		var steps uint64
		for n := i; n > 1; steps++ {
			n = []int{n / 2, 3*n + 1}[n%2]
		}
		if s != (span{low: steps, high: steps}) {
			t.Fatalf("lane %d: got %v, want %d", i, s, steps)
		}
	}
}

var refusals = map[string]string{
	"activemask.b32 r":           "activemask.b32",
	"cvt.rna.tf32.f32 r, a":      "cvt.rna.tf32.f32",
	"fma.rn.relu.f16 h, e, f, g": "fma.rn.relu.f16",
	"sqrt.f32 r, a":              "sqrt.f32",
	"rcp.approx.f64 d, x":        "rcp.approx.f64",
	"add.s32 r, a, b, c":         "add.s32",
	"add.s32 r, a, x":            "add.s32",
	"add.s32 r, a, (1+2)":        "add.s32",
	"mov.u32 r, %clock":          "%clock",
	"L: bra L":                   "steps",
	"trap":                       "trap",
	"ld.global.u64 d, [at+8]":    "reads outside",
	"ld.global.u32 r, [at+2]":    "reads outside",
	"st.global.u64 [at], x":      "writes outside",
	"ret":                        "without storing",
	"call x, ()":                 "indirect",
	".extern .func vprintf(); --- call vprintf, ()":         "vprintf",
	".func again() { call again; } --- call again":          "recursive",
	".shared .b32 s; --- ld.u32 r, [s]":                     "shared",
	".extern .global .b32 v; --- ld.global.u32 r, [v]":      "linking",
	".local .b8 m[1000000]; ld.local.u32 r, [m]":            "local memory",
	".global .b32 v; --- st.global.u32 [v], a":              "writes outside",
	".global .u64 v = generic(w); --- ld.global.u64 d, [v]": "linking",
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for body, cause := range refusals {
		var refused *kernel.NotEmulatedError
		if _, err := emulate(parse(t, wrap(body)), in{}); !errors.As(err, &refused) || !strings.Contains(refused.Reason, cause) {
			t.Errorf("%s: got %v, want a refusal that says %q", body, err, cause)
		}
	}
}

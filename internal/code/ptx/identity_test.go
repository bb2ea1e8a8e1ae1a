package ptx

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/sass"
	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// simplification is a body whose result for an input is want, with ptxas's real choices.
type simplification struct {
	body string
	in   in
	want uint64
	open bool // without the SASS
}

func simplifications() (list []simplification) {
	// Each sum is the product's rounding error if it is fused, and else 0.
	const error32, error64 = 0x2f200c00, 0x3970000000000000
	single := func(between string, want uint64) {
		list = append(list, simplification{
			"mul.f32 u, a, b;\n" + between + ";\n sub.f32 r, v, c", in{0x3f800801, 0x3f801003, 0x3f801805}, want, want != 0,
		})
	}
	for _, between := range []string{
		"and.b32 v, u, -1", "and.b32 v, u, u", "or.b32 v, 0, u", "add.s32 v, u, 0", "shl.b32 v, u, 0", "mad.lo.s32 v, u, 1, 0",
		"min.s32 v, u, u", "bfe.u32 v, u, 0, 32", "slct.f32.s32 v, u, c, 1", "cvt.u32.u32 v, u", "cvt.s64.s32 U, u; cvt.s32.s64 v, U",
		"mov.b64 U, {c, u}; mov.b64 {w, v}, U",
	} {
		single(between, error32)
	}
	for _, between := range []string{
		"and.b32 v, u, 0x7fffffff", "or.b32 v, u, 1", "max.s32 v, u, 0", "and.b32 v, u, c", "mov.b64 U, {c, u}; mov.b64 {v, w}, U",
	} {
		single(between, 0)
	}
	for between, want := range map[string]uint64{
		"mov.b64 {u, v}, U; mov.b64 V, {u, v}":                    error64,
		"mov.b64 {u, _}, U; mov.b64 {_, v}, U; mov.b64 V, {u, v}": error64,
		"mov.b64 {u, _}, U; mov.b64 {_, v}, z; mov.b64 V, {u, v}": 0,
	} {
		const x = 0x3ff0000000000001
		list = append(list, simplification{"mul.f64 U, x, y;\n" + between + ";\n sub.f64 d, V, z", in{x, x, x + 1}, want, want != 0})
	}
	// The unit's result for this constant is not the correctly rounded one.
	for _, constant := range []string{"setp.ne.u32 known, 1, 1; selp.b32 v, a, 0xc1238d46, known", "and.b32 u, a, 0; or.b32 v, u, 0xc1238d46"} {
		list = append(list, simplification{constant + ";\n ex2.approx.ftz.f32 r, v", in{}, 0x3a5b7d5d, true})
	}
	return list
}

func (s simplification) text() string {
	return wrap(".reg .b32 u, v, w; .reg .b64 U, V; .reg .pred known;\n" + s.body)
}

func TestWhatPtxasMaySimplifyIsOpen(t *testing.T) {
	t.Parallel()
	for _, s := range simplifications() {
		got, err := emulateWith(parse(t, s.text()), Chip(sfu.Computed()), s.in)
		if err != nil || (got[0].low != got[0].high) != s.open || got[0].low != s.want && got[0].high != s.want {
			t.Errorf("%q gives %#v, %v, want %#x, and open %v", s.body, got, err, s.want, s.open)
		}
	}
}

func TestSASSSettlesWhatPtxasSimplified(t *testing.T) {
	t.Parallel()
	k := toolkitOf(t, testenv.NVCC)
	for _, s := range simplifications() {
		m := parse(t, s.text()).Settled(wrapped, func(extra ...string) (*sass.Kernel, error) {
			return disassembly(t, k.sass(s.text(), append(extra, "-arch=sm_90")...)).Kernel("k")
		})
		if got, err := emulateWith(m, Chip(sfu.Computed()), s.in); err != nil || got[0] != (span{low: s.want, high: s.want}) {
			t.Errorf("%q is settled to %#v, %v, want %#x", s.body, got, err, s.want)
		}
	}
}

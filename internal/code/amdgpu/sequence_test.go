package amdgpu_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
)

// alone cuts one kernel, which must call nothing, out of a compiler's output.
func alone(tb testing.TB, assembly, symbol string) (before string, code []string, after string) {
	tb.Helper()
	target := regexp.MustCompile(`\.amdgcn_target.*\n`).FindString(assembly)
	match := regexp.MustCompile(`(?ms)^((?:_ZTS\d+)?` + symbol + `):.*?\n(.*?s_endpgm\n)(.*?\.end_amdhsa_kernel\n)`).FindStringSubmatch(assembly)
	if match == nil {
		tb.Fatalf("no kernel %s", symbol)
	}
	return target + match[1] + ":\n", slices.Collect(strings.Lines(match[2])), match[3] + metadata(match[1])
}

// alterations change what one instruction computes.
var alterations = []struct {
	from *regexp.Regexp
	to   string
}{
	{regexp.MustCompile(`^.*`), ""},
	{regexp.MustCompile(` -v`), " v"},
	{regexp.MustCompile(`\b1\.0\b|\b0\.5\b`), "2.0"},
	{regexp.MustCompile(`0x260`), "0x60"},
	{regexp.MustCompile(`0xf800000\b`), "0x800000"},
	{regexp.MustCompile(`0x4f800000|0x37800000|0x4ff00000|0x37f00000|0x7ff00000|0xff800000`), "0x3f000000"},
	{regexp.MustCompile(`, -1,`), ", -2,"},
	{regexp.MustCompile(`v_fma_f32`), "v_mad_f32"},
	{regexp.MustCompile(`v_div_fmas`), "v_fma"},
	{regexp.MustCompile(`v_cmp_ge_f32`), "v_cmp_gt_f32"},
	{regexp.MustCompile(`v_cmp_lt_f32`), "v_cmp_le_f32"},
	{regexp.MustCompile(`v_r(cp|sq)_`), "v_sqrt_"},
	{regexp.MustCompile(`(v_(fma|div_fixup|div_scale)_f\d\d .*)`), "$1 clamp"},
	{regexp.MustCompile(`(\tv_(fmac?|div_fmas)_f[36].*)`), "\ts_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 15\n$1"},
}

func TestAlteredSequenceIsNotRecognised(t *testing.T) {
	t.Parallel()
	const flushing = "hipcc gfx1030 -fgpu-flush-denormals-to-zero"
	// Only constants, arithmetic and the switch that keeps subnormals count. Some of
	// the moves and sums form addresses.
	step := regexp.MustCompile(`_f(16|32|64)|v_cndmask|v_add_u32_e32 v\d+, -?1,|0xff800000|0x260|0xf800000|0x[347][7f][8f]00000|s_denorm_mode 15`)
	for _, c := range []struct {
		build build
		probe string
	}{
		{hipcc, "div.f32"}, {hipcc, "div.f64"}, {hipcc, "sqrt.f32"}, {hipcc, "sqrt.f64"}, {hipcc, "recip.f16"},
		{flushing, "div.f32"}, {flushing, "sqrt.f32"}, {icpxPrecise, "div.f16"},
	} {
		t.Run(string(c.build)+" "+c.probe, func(t *testing.T) {
			p := probe(t, c.probe)
			before, code, after := alone(t, c.build.catalogue(t), p.Symbol)
			readWith := func(i int, line string) verdict.Reading {
				return read(t, parse(t, before+strings.Join(code[:i], "")+line+strings.Join(code[i+1:], "")+after), p)
			}
			if reading := readWith(0, code[0]); reading.Sequence == "" {
				t.Fatalf("the whole sequence is not recognised: %s", reading.Reason)
			}
			tried := 0
			for i, line := range code {
				for _, a := range alterations {
					altered := a.from.ReplaceAllString(line, a.to)
					if altered == line || !step.MatchString(line) {
						continue
					}
					tried++
					if r := readWith(i, altered); r.Sequence != "" || r.Flow == verdict.FlowExact || r.Flow == verdict.FlowFlushes {
						t.Errorf("with %q for %q: %s", altered, line, r.Reason)
					}
				}
			}
			if tried < 5 {
				t.Errorf("only %d alterations applied", tried)
			}
		})
	}
}

// The fix-up's residuals can be subnormal, so a kernel that flushes breaks it.
func TestFixUpNeedsSubnormals(t *testing.T) {
	t.Parallel()
	p := probe(t, "sqrt.f32")
	before, code, after := alone(t, hipcc.catalogue(t), p.Symbol)
	m := parse(t, before+strings.Join(code, "")+strings.Replace(after, "denorm_mode_32 3", "denorm_mode_32 0", 1))
	reading, tally := read(t, m, p), judge(t, m, p, probes.Inputs{Size: "4096", Domain: "x=0x1p-96:0x1p-95"})
	if reading.Sequence != "" || tally.Open+tally.Misrounded == 0 {
		t.Errorf("read as %q, and ran as %+v", reading.Reason, tally)
	}
}

func TestHalfReciprocalIsCorrectEverywhere(t *testing.T) {
	t.Parallel()
	tally := judge(t, parse(t, hipcc.catalogue(t)), probe(t, "recip.f16"), probes.Inputs{Size: "exhaustive"})
	if !tally.Exhaustive || tally.Open+tally.Misrounded+tally.Special+tally.Flushed > 0 {
		t.Errorf("%+v", tally)
	}
}

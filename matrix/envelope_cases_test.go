package matrix

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/reports"
)

// pointCase is an expression at one input.
type pointCase struct {
	flags      string
	expression Expression
	at, want   string
	rule       string // the part of AMD's emulator that it rests on
}

// runPoints builds the cases once for each list of flags, and checks them.
func runPoints(t *testing.T, toolchain Toolchain, o Options, cases []pointCase) []reports.Result {
	t.Helper()
	byFlags, results := map[string][]Expression{}, make([]reports.Result, len(cases))
	for i, c := range cases {
		var ranges []string
		for operand, value := range strings.Split(c.at, ",") {
			ranges = append(ranges, fmt.Sprintf("%c=%s:%[2]s", "xyz"[operand], value))
		}
		c.expression.Name, c.expression.Domain = fmt.Sprint("e", i), strings.Join(ranges, ",")
		byFlags[c.flags] = append(byFlags[c.flags], c.expression)
	}
	for flags, expressions := range byFlags {
		toolchain.Flags = strings.Fields(flags)
		report := runMatrix(t, &Matrix{Inputs: "quick", Toolchains: []Toolchain{toolchain}, Expressions: expressions}, o)
		for i, c := range cases {
			if c.flags == flags {
				results[i] = find(t, report, "", flags, fmt.Sprint("e", i, ".", c.expression.Type))
				check(t, results[i], c.want)
				checkRestsOnAMDsEmulator(t, results[i], c.rule)
			}
		}
	}
	return results
}

func inF32(code, exact string) Expression { return Expression{Type: "f32", Code: code, Exact: exact} }

func checkFarthest(t *testing.T, r reports.Result, want string, steps uint64) {
	t.Helper()
	if r.Measured == nil || r.Open != 1 || r.WorstOpen.Got != want || *r.BoundSteps != steps {
		t.Errorf("the farthest result allowed is not %s, %d steps off: %s %+v", want, steps, reports.Sentence(r), r.Measured)
	}
}

func checkRestsOnAMDsEmulator(t *testing.T, r reports.Result, rule string) {
	t.Helper()
	_, caveat, _ := strings.Cut(strings.Replace(reports.Sentence(r), "; and note that ", "; but ", 1), "; but ")
	named := strings.Contains(caveat, rule) && strings.Contains(caveat, "AMD's emulator") && slices.Contains(r.Notes, strings.TrimSuffix(caveat, "."))
	if rule == "" && caveat != "" || rule != "" && !named {
		t.Errorf("want the rule %q: %s", rule, reports.Sentence(r))
	}
}

func TestApproximateQuotientsCountWholeSteps(t *testing.T) {
	t.Parallel()
	for flag, instruction := range map[string]string{"-prec-div=false": "div.full.f32", "--use_fast_math": "div.approx.ftz.f32"} {
		nvcc := inConda(t, testenv.NVCC, "nvcc", "-arch=sm_90 "+flag)
		r := run(t, "div.f32", Options{Emulate: true, At: []string{"0x3fecf7aa,0x3fecfdfd"}}, nvcc).Results[0]
		check(t, r, "approximate "+instruction)
		checkFarthest(t, r, "0x3f7ff929", 2) // what NVIDIA's unit returns
	}
}

func TestHalfExp2MayBeTruncated(t *testing.T) {
	t.Parallel()
	nvcc := inConda(t, testenv.NVCC, "nvcc", "")
	const code = `[](unsigned short h) { asm("ex2.approx.f16 %0, %0;" : "+h"(h)); return __ushort_as_half(h); }(__half_as_ushort(x))`
	power := Expression{Type: "f16", Code: code, Exact: "exp2(x)"}
	r := runPoints(t, nvcc, emulated, []pointCase{{"-arch=sm_90", power, "0xcb16", "approximate ex2.approx.f16", ""}})[0]
	checkFarthest(t, r, "0x038c", 1) // recorded on an A100
}

func TestAMDsRules(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const flushing = "-fgpu-flush-denormals-to-zero"
	f64 := func(code string) Expression { return Expression{Type: "f64", Code: code} }
	half := Expression{Type: "f16", Code: "(float)x * 1.1f + (float)y", Exact: "x * 0x1.19999ap0 + y"}
	hipcc := onPath(t, "hipcc", "")
	hipcc.Targets = []string{"gfx90a"}
	results := runPoints(t, hipcc, emulated, []pointCase{
		{"", f64("x / y"), "0x0000000000000093,98", "misrounds got=0x0000000000000001 want=0x0000000000000002 promise=approximate", "v_div_fmas"},
		{"", f64("x / 98"), "0x0000000000000093", "misrounds promise=approximate", "v_div_fmas"},
		{"", f64("x / y"), "1,3", "correct promise=approximate", ""},
		{"", f64("x / 13"), "1", "correct promise=correct", ""},
		{"", f64("3 / x"), "7", "correct promise=correct", ""},
		{"", inF32("(double)x / y * 1", "x / y"), "1,3", "correct promise=correct", ""},
		{"", inF32("x / y", ""), "0x00000093,98", "correct emulated promise=correct got=0x00000002", ""},
		{"", inF32("x / y", ""), "0x0c033a8e,0x3f83d479", "correct emulated promise=correct", "v_div_scale_f32"},
		{"", inF32("__builtin_amdgcn_div_scalef(x, y, true, (bool *)&z)", "x * 0x1p64 + 0 * (y + z)"), "0x1p-50,0x1p46,1", "correct", "v_div_scale_f32"},
		{"", inF32("__builtin_amdgcn_div_scalef(x, y, true, (bool *)&z)", "x + 0 * (y + z)"), "0x1p-50,0x1p45,1", "correct", ""},
		{flushing, inF32("x * y", ""), "0x3f7fffff,0x00800000", "flushes got=0x00000000", "tiny at full precision"},
		{flushing, inF32("fmaf(x, y, z)", ""), "0x3f7fffff,0x00800000,0x00000000", "flushes got=0x00000000", "tiny at full precision"},
		{flushing, inF32("__builtin_amdgcn_ldexpf(x, -(int)y)", "x / exp2(y)"), "0x3f7fffff,126", "flushes v_ldexp_f32 got=0x00000000", "tiny at full precision"},
		{flushing, inF32("x * y", ""), "0x3f7ffffe,0x00800001", "correct got=0x00800000", ""},
		{flushing, inF32("x / y", ""), "0x00ffffff,2", "correct got=0x00800000", ""},
		{"", half, "0x3c0b,0x0000", "correct emulated v_fma_mixlo_f16 got=0x3c73", "round once"},
		{"", half, "1,1", "correct emulated v_fma_mixlo_f16", ""},
		{"", Expression{Type: "f16", Code: "(float)__builtin_amdgcn_rcph((_Float16)(float)x)", Exact: "1 / x"}, "3", "correct v_rcp_f16 promise=approximate", ""},
	})
	if sentence := reports.Sentence(results[2]); !strings.Contains(sentence, "every quotient correctly except for some exact ties") {
		t.Error(sentence)
	}
}

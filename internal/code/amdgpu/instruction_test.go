package amdgpu_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/amdgpu"
	"github.com/flagmatrix/flagmatrix/internal/code/amdgpu/isa"
	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

func metadata(name string) string {
	return `.amdgpu_metadata
amdhsa.kernels:
  - .args:
      - .offset: 0
        .size: 8
        .value_kind: global_buffer
    .name: ` + name + "\n.end_amdgpu_metadata\n"
}

// written is a kernel fm_add_f32 around some instructions, separated by " / ",
// which find the operands in v1, v2 and v3, and leave the result in v4.
func written(target, code string, settings ...string) string {
	var descriptor strings.Builder
	for _, s := range settings {
		fmt.Fprintf(&descriptor, ".amdhsa_%s\n", s)
	}
	return fmt.Sprintf(`.amdgcn_target "amdgcn-amd-amdhsa--%s"
fm_add_f32:
	s_load_dwordx2 s[0:1], s[0:1], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	global_load_dword v1, v0, s[0:1]
	global_load_dword v2, v0, s[0:1] offset:262144
	global_load_dword v3, v0, s[0:1] offset:524288
	%s
	global_store_dword v0, v4, s[0:1] offset:786432
	s_endpgm
.amdhsa_kernel fm_add_f32
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_float_denorm_mode_32 3
%s.end_amdhsa_kernel
`, target, strings.ReplaceAll(code, " / ", "\n\t"), &descriptor) + metadata("fm_add_f32")
}

var threeWords = kernel.Signature{Symbol: "fm_add_f32", Type: number.F32, Arity: 3}

// runOnce runs a written kernel on one input.
func runOnce(tb testing.TB, m *amdgpu.Module, in [3]uint64) (uint64, []kernel.Outcome, error) {
	return runWith(tb, m, isa.Envelope, in)
}

func runWith(tb testing.TB, m *amdgpu.Module, model emu.Model, in [3]uint64) (uint64, []kernel.Outcome, error) {
	runner, err := m.EmulateWith(threeWords, model)
	if err != nil {
		return 0, nil, err
	}
	worker, err := runner.Open(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	for plane, bits := range in {
		worker.Block().Set(number.F32, plane, 0, bits)
	}
	open, err := worker.Run(tb.Context(), 1, kernel.Loop)
	return worker.Block().Get(number.F32, kernel.ResultPlane, 0), open, err
}

const (
	one     = 0x3f800000
	two     = 0x40000000
	sign    = 0x80000000
	tiny    = 0x00400000 // subnormal
	quiet   = 0x7fc00000
	signals = 0x7f800001
)

// rawBuffer makes s[0:3] describe the first word of the data.
const rawBuffer = "s_mov_b32 s2, 4 / s_mov_b32 s3, 0x27000 / "

var instructionCases = []struct {
	name, target, code string
	settings           []string
	in                 [3]uint64
	want               uint64
}{
	{"neg and abs", "gfx906", "v_add_f32_e64 v4, -|v1|, |v2|", nil, [3]uint64{one, sign | two}, one},
	{"clamp", "gfx906", "v_add_f32_e64 v4, v1, v2 clamp", nil, [3]uint64{one, two}, one},
	{"clamp of NaN", "gfx906", "v_max_f32_e64 v4, v1, v1 clamp", nil, [3]uint64{quiet}, 0},
	{"integer clamp", "gfx906", "v_sub_u32_e64 v4, v1, v2 clamp", nil, [3]uint64{1, 2}, 0},
	{"omod", "gfx906", "v_add_f32_e64 v4, v1, v1 div:2", []string{"ieee_mode 0", "float_denorm_mode_32 0"}, [3]uint64{one}, one},
	{"omod in IEEE mode", "gfx906", "v_add_f32_e64 v4, v1, v1 div:2", []string{"float_denorm_mode_32 0"}, [3]uint64{one}, two},
	{"signalling NaN", "gfx906", "v_min_f32_e32 v4, v1, v2", nil, [3]uint64{signals, one}, signals | quiet},
	{"signalling NaN outside IEEE mode", "gfx906", "v_min_f32_e32 v4, v1, v2", []string{"ieee_mode 0"}, [3]uint64{signals, one}, one},
	{"mad flushes", "gfx906", "v_mad_f32 v4, v1, v2, v3", nil, [3]uint64{tiny, two, 0}, 0},
	{"mac rounds twice", "gfx906", "v_mac_f32_e32 v3, v1, v1 / v_mov_b32 v4, v3", nil, [3]uint64{0x3f800800, 0, 0xbf801000}, 0},
	{"fmac rounds once", "gfx906", "v_fmac_f32_e32 v3, v1, v1 / v_mov_b32 v4, v3", nil, [3]uint64{0x3f800800, 0, 0xbf801000}, 0x33800000},
	{"flush operands only", "gfx906", "v_mul_f32 v4, v1, v2", []string{"float_denorm_mode_32 2"}, [3]uint64{tiny, two}, 0},
	{"flush results only", "gfx906", "v_mul_f32 v4, v1, v2", []string{"float_denorm_mode_32 1"}, [3]uint64{tiny, two}, 0x00800000},
	{"s_denorm_mode", "gfx1030", "s_denorm_mode 12 / v_mul_f32 v4, v1, v2", nil, [3]uint64{sign | tiny, one}, sign},
	{"round up", "gfx906", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1 / v_add_f32 v4, v1, v2", nil, [3]uint64{one, 1}, one + 1},
	{"round down", "gfx1030", "s_round_mode 0x2 / v_sub_f32 v4, v1, v2", nil, [3]uint64{sign | one, 1}, sign | one + 1},
	{"round to zero", "gfx906", "v_sub_f32 v4, v1, v2", []string{"float_round_mode_32 3"}, [3]uint64{one, 1}, one - 1},
	{"gfx9 clears the upper half", "gfx906", "v_mov_b32 v4, -1 / v_add_f16_e32 v4, v1, v1", nil, [3]uint64{0x3c00}, 0x4000},
	{"gfx9 FMA keeps it", "gfx906", "v_mov_b32 v4, -1 / v_fma_f16 v4, v1, v1, v1", nil, [3]uint64{0x3c00}, 0xffff4000},
	{"gfx10 keeps it", "gfx1030", "v_mov_b32 v4, -1 / v_add_f16_e32 v4, v1, v1", nil, [3]uint64{0x3c00}, 0xffff4000},
	{"true16", "gfx1100", "v_mov_b32 v4, 7 / v_add_f16_e32 v4.h, v1.l, v1.h", nil, [3]uint64{0x40003c00}, 0x42000007},
	{"op_sel", "gfx906", "v_mov_b32 v4, 7 / v_fma_f16 v4, v1, v1, v1 op_sel:[1,1,0,1]", nil, [3]uint64{0x40003c00}, 0x45000007},
	{"packed", "gfx906", "v_pk_add_f16 v1, v1, v1 op_sel:[0,1] op_sel_hi:[1,0] neg_hi:[1,0] / v_mov_b32 v4, v1", nil, [3]uint64{0x40003c00}, 0xbc004200},
	{"mixed", "gfx906", "v_fma_mix_f32 v4, -v1, v2, v1 op_sel:[1,0,0] op_sel_hi:[1,0,1]", nil, [3]uint64{0x40003c00, one}, sign | one},
	{"SDWA", "gfx906", "v_mov_b32 v4, -1 / v_add_u32_sdwa v4, sext(v1), v1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:BYTE_0",
		nil, [3]uint64{0xfe05}, 0x0003ffff},
	{"dual reads first", "gfx1100", "v_dual_mov_b32 v1, v2 :: v_dual_subrev_f32 v4, v1, v2", nil, [3]uint64{one, two}, one},
	{"two bfloat16s round to even", "gfx950", "v_cvt_pk_bf16_f32 v4, 0x3f808000, -2.0", nil, [3]uint64{}, 0xc0003f80},
	{"a bfloat16 is the upper half", "gfx950", "v_cvt_f32_bf16 v4, 0x4012", nil, [3]uint64{}, 0x40120000},
	{"a double's literal is its upper half", "gfx1030", "v_cvt_f32_f64 v4, 0x40080000", nil, [3]uint64{}, 0x40400000},
	{"cmpx", "gfx1030", "v_mov_b32 v4, 1 / s_mov_b32 s4, exec_lo / v_cmpx_gt_f32 v1, v2 / v_mov_b32 v4, 2 / s_mov_b32 exec_lo, s4", nil, [3]uint64{one, two}, 1},
	{"shared memory", "gfx906", "ds_write_b32 v0, v1 offset:8 / ds_read_i8 v4, v0 offset:9", nil, [3]uint64{0x8000}, 0xffffff80},
	{"indexed registers", "gfx906", "s_set_gpr_idx_on 2, gpr_idx(SRC0) / v_mov_b32_e32 v4, v1 / s_set_gpr_idx_off", nil, [3]uint64{5, 6, 7}, 7},
	{"gfx12 ignores a signalling NaN", "gfx1201", "v_min_num_f32_e32 v4, v1, v2", nil, [3]uint64{signals, one}, one},
	{"a maximum keeps NaN", "gfx1201", "v_maximum_f32 v4, v1, v2", nil, [3]uint64{one, quiet + 1}, quiet + 1},
	{"a minimum prefers a signalling NaN", "gfx1201", "v_minimum_f32 v4, v1, v2", nil, [3]uint64{quiet, signals}, signals | quiet},
	{"a minimum orders zeros", "gfx950", "v_minimum3_f32 v4, v1, v2, v3", nil, [3]uint64{0, sign, one}, sign},
	{"gfx12 always obeys omod", "gfx1201", "v_add_f32_e64 v4, v1, v1 div:2", nil, [3]uint64{one}, one},
	{"gfx12 has no bit for clamping", "gfx1200", "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE), 0xf0 / v_max_num_f32_e64 v4, v1, v1 clamp", nil, [3]uint64{quiet}, 0},
	{"scalar floats ignore EXEC", "gfx1201", "s_mov_b32 s5, exec_lo / s_mov_b32 exec_lo, 0 / s_mov_b32 s4, 1.0 / s_fmac_f32 s4, 2.0, 0.5 / v_s_sqrt_f32 s6, 4.0 / " +
		"s_mul_f32 s4, s4, s6 / s_mov_b32 exec_lo, s5 / v_mov_b32 v4, s4", nil, [3]uint64{}, 0x40800000},
	{"scalar floats flush", "gfx1201", "s_denorm_mode 12 / s_mul_f32 s4, 0x400000, 2.0 / v_mov_b32 v4, s4", nil, [3]uint64{}, 0},
	{"scalar comparison", "gfx1201", "s_cmp_nlt_f32 0x7fc00000, 1.0 / s_cselect_b32 s4, 5, 6 / v_mov_b32 v4, s4", nil, [3]uint64{}, 5},
	{"scalar halves", "gfx1201", "s_mov_b32 s4, 0x40003c00 / s_cvt_hi_f32_f16 s5, s4 / s_cvt_f16_f32 s4, s5 / v_mov_b32 v4, s4", nil, [3]uint64{}, 0x4000},
	{"a scalar sum of 64 bits", "gfx1201", "s_mov_b32 s4, -1 / s_mov_b32 s5, 6 / s_add_nc_u64 s[4:5], s[4:5], 1 / v_mov_b32 v4, s5", nil, [3]uint64{}, 7},
	{"a table of bits", "gfx950", "v_bitop3_b32 v4, v1, v2, v3 bitop3:0xca", nil, [3]uint64{0xf0, 0xcc, 0xaa}, 0xca},
	{"two halves", "gfx950", "v_cvt_pk_f16_f32 v1, v1, v2 / v_mov_b32 v4, v1", nil, [3]uint64{one, two}, 0x40003c00},
	{"a buffer", "gfx942", rawBuffer + "buffer_load_dword v4, v0, s[0:3], 0 offen", nil, [3]uint64{5}, 5},
	{"beyond a buffer", "gfx942", rawBuffer + "v_mov_b32 v3, 7 / v_mov_b32 v4, 7 / buffer_load_dwordx2 v[3:4], v0, s[0:3], 0 offen / buffer_store_dword v2, v0, s[0:3], 0 offen offset:4",
		nil, [3]uint64{5}, 0},
	{"documented root", "gfx906", "v_sqrt_f32 v4, 4.0", nil, [3]uint64{}, two},
	{"estimates flush", "gfx906", "v_rcp_f32 v4, v1", nil, [3]uint64{sign | tiny}, 0xff800000},
}

func TestInstructions(t *testing.T) {
	for _, c := range instructionCases {
		got, open, err := runOnce(t, parse(t, written(c.target, c.code, c.settings...)), c.in)
		if err != nil || got != c.want || len(open) > 0 {
			t.Errorf("%s: got %#x, want %#x (open: %v, error: %v)", c.name, got, c.want, open, err)
		}
	}
}

func TestEstimatesAreOpen(t *testing.T) {
	for code, want := range map[string]kernel.Outcome{
		"v_sqrt_f32 v4, v1": {Low: 0x3fb504f3, High: 0x3fb504f4},
		"v_exp_f32 v4, v1":  {Low: 0x407fffff, High: 0x40800001},
		"v_sin_f32 v4, v1":  {Low: sign | one, High: one, Unbounded: true},
	} {
		_, open, err := runOnce(t, parse(t, written("gfx906", code)), [3]uint64{two})
		if err != nil || len(open) != 1 || open[0] != want {
			t.Errorf("%s: got %+v, want %+v (error: %v)", code, open, want, err)
		}
	}
}

func TestAModelGivesRealBits(t *testing.T) {
	model := func(in emu.Instruction) emu.Estimate {
		if in != (emu.Instruction{Name: "sqrt", Type: number.F32, Flush: true}) {
			return nil
		}
		return func(a, _ uint64) emu.Set { return emu.Only(in.Type, a+7) }
	}
	if got, open, err := runWith(t, parse(t, written("gfx906", "v_sqrt_f32 v4, v1")), model, [3]uint64{two}); err != nil || got != two+7 || len(open) > 0 {
		t.Errorf("got %#x, want the model's result (open: %v, error: %v)", got, open, err)
	}
	if _, open, err := runWith(t, parse(t, written("gfx906", "v_exp_f32 v4, v1")), model, [3]uint64{two}); err != nil || len(open) != 1 {
		t.Errorf("got %v, %v, want the envelope's range", open, err)
	}
}

var refusals = map[string]string{
	"v_cubeid_f32 v4, v1, v2, v3":                                                  "v_cubeid_f32",
	"v_add_f32_e32 v4, v1, v2 row_shr:1":                                           "row_shr",
	"v_add_f32_e32 v4, v1":                                                         "so few operands",
	"v_add_f64 v4, v1, v2":                                                         "the operand v4",
	".long 0x02080501":                                                             ".long",
	"s_getpc_b64 s[4:5] / s_add_u32 s4, s4, sinf@rel32@lo+4":                       "sinf",
	"s_mov_b64 s[4:5], 0 / s_setpc_b64 s[4:5]":                                     "s_setpc_b64",
	".Lagain: / s_branch .Lagain":                                                  "limit",
	"global_load_dword v4, v0, s[0:1] offset:4000000":                              "global_load_dword",
	"scratch_load_dword v4, off, s0 offset:70000":                                  "scratch_load_dword",
	"global_store_dword v0, v1, s[0:1]":                                            "global_store_dword",
	"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1":                              "mode",
	"s_setreg_imm32_b32 hwreg(HW_REG_TRAPSTS), 1":                                  "HW_REG_TRAPSTS",
	"ds_read_b32 v4, v0":                                                           "its own thread did not write",
	rawBuffer + "buffer_load_dword v4, v0, s[0:3], 4 offen":                        "an offset that is not supported",
	rawBuffer + "s_bitset1_b32 s1, 20 / buffer_load_dword v4, v0, s[0:3], 0 offen": "a descriptor",
	"s_endpgm":                      "without storing",
	"v_pk_add_f16 v4, v1, 1.0":      "upper half",
	"v_add_f64 v[4:5], 0x4, v[1:2]": "upper half or its lower",
	"s_mov_b32 s4, 0 / buffer_load_dword v4, off, s[4:7], s4": "buffer_load_dword",
}

func TestRefusalsNameTheirCause(t *testing.T) {
	check := func(text, mentions string) {
		m := parse(t, text)
		_, _, err := runOnce(t, m, [3]uint64{one, two})
		if refusal := new(kernel.NotEmulatedError); !errors.As(err, &refusal) || !strings.Contains(refusal.Reason, mentions) {
			t.Errorf("got %v, want a refusal with %q", err, mentions)
		}
		if reading := read(t, m, probe(t, "add.f32")); reading.Flow != verdict.FlowUnknown || reading.Reason == "" {
			t.Errorf("%s: read as flow %d (%s)", mentions, reading.Flow, reading.Reason)
		}
	}
	for code, mentions := range refusals {
		check(written("gfx906", code), mentions)
	}
	check(written("gfx803", "v_add_f32 v4, v1, v2"), "gfx803")
	check(written("gfx1250", "v_add_f32 v4, v1, v2"), "gfx1250")
	check(written("gfx906", "v_add_f32 v4, v1, v2", "dx10_clamp 0"), "dx10_clamp")
}

// The estimate is in v4 only for the lanes that take the first branch, and those then overwrite it.
func TestReadingBlamesNoEstimateThatIsOverwritten(t *testing.T) {
	const code = "v_mov_b32 v4, v2 / v_cmp_gt_f32 vcc, v1, v2 / s_and_saveexec_b64 s[4:5], vcc / v_rcp_f32 v4, v1 / %s / s_mov_b64 exec, s[4:5]"
	for last, blamed := range map[string]bool{"v_mul_f32 v4, v1, v2": false, "v_mul_f32 v4, v4, v2": true} {
		reading := read(t, parse(t, written("gfx906", fmt.Sprintf(code, last))), probe(t, "add.f32"))
		if (reading.Flow == verdict.FlowApproximate) != blamed {
			t.Errorf("%s: read as flow %d (%s)", last, reading.Flow, reading.Reason)
		}
	}
}

func TestReadingFollowsTheMask(t *testing.T) {
	const diverge = "v_mov_b32 v4, 0 / v_cmp_gt_f32 vcc, v1, v2 / s_and_saveexec_b64 s[4:5], vcc / s_xor_b64 s[4:5], exec, s[4:5] / s_cbranch_execz .Lelse / " +
		"v_add_f32 v4, v1, v2 / .Lelse: / s_andn2_saveexec_b64 s[4:5], s[4:5] / %s / s_or_b64 exec, exec, s[4:5]"
	for otherwise, want := range map[string]verdict.Flow{
		"v_add_f32 v4, v2, v1": verdict.FlowExact,
		"v_sub_f32 v4, v1, v2": verdict.FlowUnknown,
		"v_rcp_f32 v4, v1":     verdict.FlowApproximate,
		"s_nop 0":              verdict.FlowUnknown,
	} {
		reading := read(t, parse(t, written("gfx906", fmt.Sprintf(diverge, otherwise))), probe(t, "add.f32"))
		if reading.Flow != want {
			t.Errorf("%s: flow %d (%s), want %d", otherwise, reading.Flow, reading.Reason, want)
		}
	}
}

func TestMalformedAssembly(t *testing.T) {
	const head = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906\"\n"
	for text, mentions := range map[string]string{
		"":                                    "no .amdgcn_target",
		head + ".amdhsa_kernel k":             "ends inside",
		head + ".data\n.zero 0x7fffffffffff":  "line 3: more than",
		head + ".data\n.long here":            "not a number",
		head + ".amdgcn_target \"--gfx1030\"": "both gfx906 and gfx1030",
		head + ".amdhsa_kernel k\n.end_amdhsa_kernel":               "no code",
		head + ".amdhsa_kernel k\n.amdhsa_float_denorm_mode_32 a+b": "not a number",
	} {
		if _, err := amdgpu.Parse(text); err == nil || !strings.Contains(err.Error(), mentions) {
			t.Errorf("got %v, want an error with %q", err, mentions)
		}
	}
}

// The host's part defines a handle with the kernel's name.
func TestABundlesHostCodeIsSkipped(t *testing.T) {
	const start = "# __CLANG_OFFLOAD_BUNDLE____START__ "
	device := start + "hip-amdgcn-amd-amdhsa-gfx906\n" + written("gfx906", "v_add_f32 v4, v1, v2")
	host := start + "host-x86_64-pc-linux-gnu\n.section .rodata\nfm_add_f32:\n.long .Lstub\n"
	for _, text := range []string{device + host, host + device} {
		if got, _, err := runOnce(t, parse(t, text), [3]uint64{one, one}); err != nil || got != two {
			t.Errorf("got %#x, %v", got, err)
		}
	}
}

func FuzzModule(f *testing.F) {
	for _, c := range instructionCases {
		f.Add(written(c.target, c.code, c.settings...))
	}
	f.Add(written("gfx906", "s_getpc_b64 s[4:5] / s_add_u32 s4, s4, table@gotpcrel32@lo+4 / s_addc_u32 s5, s5, table@gotpcrel32@hi+12 / "+
		"s_load_dwordx2 s[4:5], s[4:5], 0x0") + ".section .rodata\ntable:\n.quad table+8\n.asciz \"a;\"\n.p2align 3\n")
	f.Add(strings.Replace(written("gfx942", "v_mul_f32 v4, s6, v1", "user_sgpr_kernarg_preload_length 6"), "global_buffer",
		"global_buffer\n      - .offset: 8\n        .size: 16\n        .value_kind: by_value", 1))
	f.Fuzz(exercise)
}

// FuzzInstruction spends its time on the decoder, which FuzzModule seldom reaches.
func FuzzInstruction(f *testing.F) {
	for _, c := range instructionCases {
		f.Add(c.target, c.code)
	}
	for code := range refusals {
		f.Add("gfx942", code)
	}
	f.Fuzz(func(t *testing.T, target, code string) { exercise(t, written(target, code)) })
}

func exercise(t *testing.T, text string) {
	m, err := amdgpu.Parse(text)
	if err != nil {
		return
	}
	for _, e := range m.Entries() {
		if slices.ContainsFunc(e.Parameters, func(d kernel.Declared) bool { return d.Name == "" }) {
			t.Errorf("a parameter of %s has no name", e.Name)
		}
	}
	if reading, err := m.Read(probe(t, "add.f32").Signature, flow.Context{}); err == nil && reading.Reason == "" {
		t.Error("a reading has no reason")
	}
	_, _, err = runOnce(t, m, [3]uint64{one, two, tiny})
	if refusal := new(kernel.NotEmulatedError); err != nil && !errors.As(err, &refusal) {
		t.Errorf("not a refusal: %v", err)
	}
}

// Coverage-guided fuzzing is slow to find well-formed instructions, so this pairs
// mnemonics of every kind with operands of every kind.
func TestAnyOperandsAreSafe(t *testing.T) {
	mnemonics := strings.Fields(`s_mov_b64 s_and_saveexec_b64 s_addk_i32 s_cmpk_lg_u32 s_bitset1_b32 s_cselect_b64 s_bfe_i64 s_getreg_b32
		s_swappc_b64 s_cbranch_execz s_load_dwordx2 global_load_short_d16_hi flat_store_dwordx2 scratch_store_byte buffer_load_dword ds_read_b64
		v_mov_b64 v_cndmask_b32 v_addc_co_u32 v_subrev_f32 v_fmac_f16 v_fma_f64 v_cmpx_lt_f32 v_cmp_class_f64 v_lshrrev_b64 v_mad_u64_u32
		v_div_scale_f32 v_div_fmas_f64 v_trig_preop_f64 v_ldexp_f16 v_rsq_f64 v_cvt_f16_f32 v_pk_mul_f32 v_pk_max_f16 v_fma_mixhi_f16
		v_readlane_b32 v_writelane_b32 v_readfirstlane_b32 v_movreld_b32 v_dual_mul_f32
		s_fmac_f32 s_cmp_lt_f16 s_cvt_hi_f32_f16 v_s_rcp_f32 s_div_scale_f32 v_cvt_pk_f16_f32 v_bitop3_b16 buffer_store_b64`)
	operands := strings.Fields(`v1 v1 v2 v4 v4 v4 v[1:2] v[1:2] v[3:4] v[3:4] v[254:255] a255 v1.h -v1 |v2| sext(v3) s4 s4 s[0:1] s[4:5] s[0:3]
		s105 vcc vcc vcc_lo exec exec_lo m0 null off -1 32 0.5 0xffffffff fm_add_f32 hwreg(HW_REG_MODE)`)
	modifiers := []string{"", "", "", "", "clamp", "mul:2", "offset:-4", "op_sel:[1,0,1]", "op_sel_hi:[0,1]", "src0_sel:BYTE_3", ":: v_dual_mov_b32 v4, v1"}
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 1000 {
		chosen := make([]string, 1+random.IntN(5))
		for i := range chosen {
			chosen[i] = pick(operands...)
		}
		exercise(t, written(pick("gfx906", "gfx1100", "gfx1201"), pick(mnemonics...)+" "+strings.Join(chosen, ", ")+" "+pick(modifiers...)))
	}
}

package matrix

import (
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// lookAlikes give the flushed result at their input, and flush nothing.
func lookAlikes(flags string) []pointCase {
	return []pointCase{
		{flags, inF32("(float)((double)x*y+z)", "x*y+z"), "0x3f800800,0x3f800800,0x00000001", "misrounds got=0x3f801000 want=0x3f801001", ""},
		{flags, inF32("sqrtf(x*x)", "sqrt(x*x)"), "0x00400000", "misrounds got=0x00000000", ""},
		{flags, inF32("x*y*z", ""), "0x1p-100,0x1p-60,0x1p30", "misrounds got=0x00000000", ""},
		{flags, inF32("(x + y) - y", ""), "0x00400000,1", "misrounds got=0x00000000", ""},
		{flags, inF32("x < -100 ? 0 : (float)exp((double)x)", "exp(x)"), "-101", "misrounds got=0x00000000", ""},
		{flags, Expression{Type: "f64", Code: "sqrt(x*x + y*y)"}, "0x1p-1040,0x1p-1040", "misrounds got=0x0000000000000000", ""},
	}
}

func TestOnlyABuildThatFlushesIsSaidTo(t *testing.T) {
	t.Parallel()
	runPoints(t, onPath(t, "gcc", ""), Options{}, append(lookAlikes("-O2"),
		pointCase{"-O2", inF32("fabsf(x) < 0x1p-126f ? 0*x : x", "x*1"), "0x00000001", "flushes", ""},
		pointCase{"-O2 -ffast-math", inF32("x*y", ""), "0x00000001,2", "flushes", ""},
	))
}

func TestEmulatedResultsThatOnlyLookFlushed(t *testing.T) {
	t.Parallel()
	const flags = "-arch=sm_90"
	runPoints(t, inConda(t, testenv.NVCC, "nvcc", ""), emulated, append(lookAlikes(flags)[:4],
		pointCase{flags, inF32(`[](float r) { asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(r)); return r; }(x)`, "sqrt(x)"), "0x00000004", "flushes", ""},
	))
}

// Neither the driver nor the code shows what a preloaded library sets.
func TestFlushingThatOnlyARunShows(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		testenv.Absent(t, "gcc for x86-64 Linux")
	}
	product, dir := inF32("x*y", ""), t.TempDir()
	source := writeFile(t, filepath.Join(dir, "mode.c"),
		"__attribute__((constructor)) static void set(void) { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | BITS); }\n")
	between := Expression{Type: "f32", Code: "x * 1e-10f * 1e20f", Reference: "stepwise"}
	for bits, cases := range map[string][]pointCase{
		"0x40": { // operands
			{"-O2", product, "0x00000001,0x1p100", "flushes", ""},
			{"-O2", inF32("x < -100 ? 0 : (float)exp((double)x)", "exp(x)"), "-101", "misrounds", ""},
			{"-O2", between, "1e-30", "flushes", ""},
		},
		"0x8000": { // results
			{"-O2", product, "0x1p-100,0x1p-40", "flushes", ""},
			{"-O2", Expression{Type: "f64", Code: "exp(x)"}, "-720", "flushes", ""},
			{"-O2", between, "1e-30", "flushes", ""},
		},
	} {
		gcc, library := onPath(t, "gcc", ""), filepath.Join(dir, bits+".so")
		if out, err := exec.CommandContext(t.Context(), "gcc", "-shared", "-fPIC", "-DBITS="+bits, source, "-o", library).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		gcc.Env = map[string]string{"LD_PRELOAD": library}
		runPoints(t, gcc, Options{}, cases)
	}
}

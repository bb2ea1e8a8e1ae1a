package compiled

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code"
	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/flowtest"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
)

// foreign holds kernels as other people write them, and needs no GPU's headers.
const foreign = `
#if __NVPTX__
#define THREADS __nvvm_read_ptx_sreg_ntid_x()
#define INDEX __nvvm_read_ptx_sreg_ctaid_x() * THREADS + __nvvm_read_ptx_sreg_tid_x()
#elif __AMDGPU__
#define THREADS __builtin_amdgcn_workgroup_size_x()
#define INDEX __builtin_amdgcn_workgroup_id_x() * THREADS + __builtin_amdgcn_workitem_id_x()
#endif

#ifdef INDEX
#define KERNEL extern "C" __attribute__((global)) void
#define EACH int i = INDEX; if (i < n)
KERNEL launched(int *out, const int *x, int n) { EACH out[i] = x[i] ^ (1000 * n + THREADS); }
#else
#define KERNEL void
#define EACH for (int i = 0; i < n; i++)
#endif

KERNEL divide(float *out, const float *y, const float *x, int n) { EACH out[i] = x[i] / y[i]; }
KERNEL scale(float spare, long n, const double *in, double by, double *out) { EACH out[i] = (in[70000 + i] - in[i]) * by; }
`

type parameters = []kernel.Parameter

var (
	x, y, out = kernel.ArrayOf(0), kernel.ArrayOf(1), kernel.ArrayOf(kernel.Result)
	n         = kernel.Parameter{Role: kernel.Length}
	yThenX    = kernel.Parameter{Role: kernel.Pointer, Arrays: []kernel.Array{{Holds: 1}, {Holds: 0, Offset: 70000}}}
	spare     = kernel.Parameter{Type: number.F32}
)

func double(f float64) kernel.Parameter {
	return kernel.Parameter{Role: kernel.Constant, Type: number.F64, Bits: number.F64.Round(f)}
}

// bound is the probe of an expression, for a kernel of foreign.
func bound(t *testing.T, symbol, typ, expression string, b kernel.Binding) probes.Probe {
	t.Helper()
	p, err := probes.Expression(probes.Definition{Name: symbol, Type: typ, Reference: "stepwise", Code: expression})
	if err == nil {
		p.Symbol = symbol
		p.Signature, err = kernel.Bind(p.Signature, b)
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func emulate(t *testing.T, module *code.Module, p probes.Probe) *verdict.Tally {
	t.Helper()
	runner, err := module.Emulate(p.Signature)
	if err != nil {
		t.Fatal(err)
	}
	return judge(t, p, runner)
}

func TestOtherBindings(t *testing.T) {
	const gpu = "clang-19 --cuda-device-only -nogpuinc -nogpulib "
	for command, format := range map[string]code.Format{
		gpu + "-O2 -x cuda --offload-arch=sm_80":  code.PTX,
		gpu + "-O0 -x cuda --offload-arch=sm_80":  code.PTX,
		gpu + "-O2 -x hip --offload-arch=gfx906":  code.AMDGPU,
		gpu + "-O0 -x hip --offload-arch=gfx1100": code.AMDGPU,
		"clang-19 -O0 --target=x86_64-linux-gnu":  code.X86,
		"clang-19 -O3 --target=x86_64-linux-gnu":  code.X86,
		armClang + "-O2":                          code.AArch64,
		armClang + "-O1 -emit-llvm":               code.LLVM,
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			module, err := code.Parse(compile(t, command, "k.c", foreign, "-S"))
			if err != nil || module.Format != format {
				t.Fatalf("the code is not taken for %s: %v", format, err)
			}
			onGPU := module.Target != ""
			for i, c := range []struct {
				symbol, typ, code string
				parameters        parameters
				want              verdict.Flow
			}{
				{"divide", "f32", "x / y", parameters{out, y, x, n}, exact},
				{"divide", "f32", "x / y", parameters{out, x, y, n}, differs},
				{"divide", "f32", "x / y", parameters{y, out, x, n}, unknown},
				{"scale", "f64", "(x - y) * 3.0", parameters{spare, n, yThenX, double(3), out}, exact},
				{"scale", "f64", "(x - y) * 3.0", parameters{spare, n, yThenX, double(5), out}, differs},
				{"scale", "f64", "(x - y) * 0.0", parameters{spare, n, yThenX, {Type: number.F64}, out}, unknown},
			} {
				p := bound(t, c.symbol, c.typ, c.code, kernel.Binding{Parameters: c.parameters})
				if r := flowtest.Read(t, module, p.Signature, flow.Context{}); r.Flow != c.want {
					t.Errorf("binding %d has flow %d (%s), want %d", i, r.Flow, r.Reason, c.want)
				}
				if !onGPU || c.want == unknown {
					continue
				}
				if tally := emulate(t, module, p); (wrong(tally) == 0) != (c.want == exact) {
					t.Errorf("binding %d has %d wrong results of %d", i, wrong(tally), tally.Inputs)
				}
			}
			if onGPU {
				checkLaunch(t, module)
				checkRefusals(t, module)
			}
		})
	}
}

func checkLaunch(t *testing.T, module *code.Module) {
	for _, threads := range []int{1, 96} {
		b := kernel.Binding{Parameters: parameters{out, x, n}, Launch: kernel.Launch{Threads: threads}}
		runner, err := module.Emulate(bound(t, "launched", "i32", "x", b).Signature)
		if err != nil {
			t.Fatal(err)
		}
		worker, err := runner.Open(t.Context())
		if err == nil {
			_, err = worker.Run(t.Context(), 200, kernel.Loop)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := worker.Block().Get(number.I32, kernel.ResultPlane, 199); got != uint64(1001*threads) {
			t.Errorf("with %d threads the kernel gives %d", threads, got)
		}
	}
}

func checkRefusals(t *testing.T, module *code.Module) {
	for reason, b := range map[string]kernel.Binding{
		"takes 4 parameters":      {Parameters: parameters{out, y, x}},
		"not a 64-bit pointer":    {Parameters: parameters{n, out, y, x}},
		"not a constant of type":  {Parameters: parameters{out, y, x, double(1)}},
		"outside the":             {Parameters: parameters{y, out, x, n}},
		"without storing":         {Parameters: parameters{out, y, x, {Role: kernel.Constant, Type: number.I32, Bits: 7}}},
		"launch has 1024 threads": {Parameters: parameters{out, y, x, n}, Launch: kernel.Launch{Threads: 1024}},
	} {
		p := bound(t, "divide", "f32", "x / y", b)
		runner, err := module.Emulate(p.Signature)
		if err == nil {
			_, err = probes.Judge(t.Context(), p, probes.Inputs{Size: "256"}, runner, probes.JudgeOptions{Jobs: 1})
		}
		if refused := new(kernel.NotEmulatedError); !errors.As(err, &refused) || !strings.Contains(refused.Reason, reason) {
			t.Errorf("got %v, want a refusal that says %q", err, reason)
		}
	}
}

func TestBadBindings(t *testing.T) {
	near := kernel.Parameter{Role: kernel.Pointer, Arrays: []kernel.Array{{Holds: 0}, {Holds: 1, Offset: 100}}}
	for _, c := range []struct {
		parameters parameters
		reason     string
	}{
		{parameters{x, y}, "one array for the result"},
		{parameters{x, x, out}, "one for each operand"},
		{parameters{x, y, kernel.ArrayOf(2), out}, "one for each operand"},
		{parameters{near, out}, "parameter 1 of k needs its arrays"},
		{parameters{x, y, out, {Role: kernel.Constant}}, "no type"},
		{parameters{x, y, {Role: kernel.Pointer, Arrays: out.Arrays, Type: number.F32}}, "cannot be a float"},
		{parameters{x, y, out, {Role: kernel.Pointer}}, "pointer with arrays"},
	} {
		if _, err := kernel.Bind(flowtest.Division, kernel.Binding{Parameters: c.parameters}); !strings.Contains(fmt.Sprint(err), c.reason) {
			t.Errorf("got %v, want an error that says %q", err, c.reason)
		}
	}
}

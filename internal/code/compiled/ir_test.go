package compiled

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/llvm"
	"github.com/flagmatrix/flagmatrix/internal/code/spirv"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/flowtest"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/probes"
)

func TestOpenCLFromClang(t *testing.T) {
	const always = "add.f16 add.f32 mul.f64 div.f64 sqrt.f64 fma.f32 reassoc.f32 isnan.f32 "
	const never = "div.f16 sqrt.f16 rsqrt.f64 exp.f32 mul_add.f32 ipow.i32 "
	const options = "div.f32 sqrt.f32 div_const.f32"
	precise := flow.Context{PreciseDivide: true, PreciseSqrt: true}
	for _, c := range []struct {
		command string
		context flow.Context
		want    flows
	}{
		{"clang-14 -O0", flow.Context{}, flows{exact: always, approximate: never + options, differs: "inv_sqrt.f64"}},
		{"clang-19 -O2 -g -cl-fp32-correctly-rounded-divide-sqrt", precise, flows{exact: always + options, approximate: never}},
		{"clang-22 -O2 -cl-fast-relaxed-math", precise, flows{approximate: "div.f32 div.f64 sqrt.f32", unknown: "add.f32"}},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			source := probes.Source(kernel.OpenCL, c.want.probes(t)).Device
			text := compile(t, c.command, "k.cl", source, "--target=spir64", "-S", "-emit-llvm")
			c.want.check(t, flowtest.Must(t, llvm.Parse, text), c.context)
		})
	}
}

func TestSYCLFromIntelsCompiler(t *testing.T) {
	t.Parallel()
	// Without optimisation each value passes through memory and several calls.
	icpx := testenv.Conda(t, testenv.ICPX) + "/bin/icpx -fsycl -fsycl-device-only -fsycl-device-obj=spirv -O0 -fno-fast-math"
	const always, never, options = "add.f16 mul.f32 div.f64 sqrt.f64 fma.f32 isnan.f32 ", "div.f16 rsqrt.f32 exp.f64 mul_add.f32 ", "div.f32 sqrt.f32"
	loose := flows{exact: always, approximate: never + options, differs: "inv_sqrt.f64"}
	data := compile(t, icpx, "k.cpp", probes.Source(kernel.SYCL, loose.probes(t)).Main)
	m := flowtest.Must(t, func(text string) (flowtest.Reader, error) { return spirv.Parse([]byte(text)) }, data)
	loose.check(t, m, flow.Context{})
	flows{exact: always + options, approximate: never}.check(t, m, flow.Context{PreciseDivide: true, PreciseSqrt: true})
}

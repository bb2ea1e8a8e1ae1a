package probes

import (
	"path/filepath"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// These harnesses copy each plane to the device themselves.
func TestFourOperandsReachADevice(t *testing.T) {
	p, err := Expression(Definition{Type: "f32", Code: "x*1000 + y*100 + z*10 + w"})
	if err != nil {
		t.Fatal(err)
	}
	check := func(t *testing.T, program kernel.Program) {
		f := p.Type.Round
		if got, err := runOnce(t, mustConnect(t, program, DeviceOptions{}), p, kernel.Loop, f(1), f(2), f(3), f(4)); err != nil || got != f(1234) {
			t.Errorf("got %v (%v), want 1234", p.Type.Float64(got), err)
		}
	}
	t.Run("opencl", func(t *testing.T) {
		testenv.Slow(t)
		check(t, needPoCL(t, mustBuild(t, kernel.OpenCL, Source(kernel.OpenCL, []Probe{p}), "cc")))
	})
	t.Run("sycl", func(t *testing.T) {
		prefix := testenv.Conda(t, testenv.ICPX)
		program := mustBuild(t, kernel.SYCL, Source(kernel.SYCL, []Probe{p}), filepath.Join(prefix, "bin", "icpx"), "-fsycl")
		program.Env = append(program.Env, "LD_LIBRARY_PATH="+filepath.Join(prefix, "lib"))
		check(t, program)
	})
}

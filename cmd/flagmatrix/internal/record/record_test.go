package record

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/probes"
)

// The mock run time runs kernels on the CPU, where a negation stands for the instruction.
func TestValuesOfSeveralBlocksComeBackInOrder(t *testing.T) {
	in, path := sfu.Instructions[0], t.TempDir()+"/probe"
	compile := exec.Command(testenv.Program(t, "c++"), "-I../../../../probes/testdata/mockcuda", "-Dasm(...)=r = -x", "-o", path, "-x", "c++", "-")
	compile.Stdin = strings.NewReader(probes.Source(kernel.CUDA, []probes.Probe{kernelOf(in)}).Main)
	if log, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	device, err := probes.Connect(t.Context(), kernel.Program{Path: path, Language: kernel.CUDA, Target: "sm_90"}, probes.DeviceOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	values := make([]uint32, 2*kernel.Plane+5)
	for i := range values {
		values[i] = uint32(i)
	}
	if err := runOn(device)(t.Context(), in, values); err != nil {
		t.Fatal(err)
	}
	for i, got := range values {
		if got != uint32(i)|1<<31 {
			t.Fatalf("value %d came back as %#x", i, got)
		}
	}
}

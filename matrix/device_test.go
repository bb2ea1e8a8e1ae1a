package matrix

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// besideMockGPUs is the real nvcc, but its programs are linked with a stand-in for CUDA's run time.
func besideMockGPUs(t *testing.T, flags string, env map[string]string) Toolchain {
	t.Helper()
	mock, err := filepath.Abs("../probes/testdata/mockcuda")
	if err != nil {
		t.Fatal(err)
	}
	nvcc := writeFile(t, filepath.Join(t.TempDir(), "nvcc"), `#!/bin/sh
for last; do :; done
case "$1 $last" in
*.o\ */probe) exec c++ -x c++ -I`+mock+` "$last.cu" -o "$last" ;;
*) exec `+testenv.Conda(t, testenv.NVCC)+`/bin/nvcc "$@" ;;
esac`)
	return Toolchain{Name: "nvcc", Compiler: nvcc, Flags: strings.Fields(flags), Env: env}
}

func TestCodeRunsOnlyOnAGPUThatWouldLoadIt(t *testing.T) {
	t.Parallel()
	const two = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_86,code=sm_86"
	for _, c := range []struct{ gpus, flags, target, device string }{
		{"75 89", "-gencode arch=compute_80,code=sm_80", "sm_89", "Mock GPU 1"},
		{"103", "-arch=sm_100f", "sm_100f", "Mock GPU 0"},
		{"90", "-arch=sm_80", "sm_90", "Mock GPU 0"},
		{"89 90", two, "sm_80", ""},
	} {
		nvcc := besideMockGPUs(t, c.flags, map[string]string{"MOCK_CUDA_GPUS": c.gpus})
		nvcc.Targets = []string{c.target}
		r := run(t, "mul.f32", Options{NoCache: true}, nvcc).Results[0]
		if check(t, r, "ok correct"); !strings.HasPrefix(r.Device, c.device) || (r.Device == "") != (c.device == "") {
			t.Errorf("%+v: it ran on %q: %q", c, r.Device, r.Notes)
		}
	}
}

func TestCellsTakeTurnsOnAnExclusiveGPU(t *testing.T) {
	t.Parallel()
	nvcc := besideMockGPUs(t, "-arch=sm_90", map[string]string{"MOCK_CUDA_EXCLUSIVE": writeFile(t, filepath.Join(t.TempDir(), "lock"), "")})
	nvcc.Axes = axis("-DA", "-DB", "-DC")
	// A cell that is to be timed keeps the GPU until the others have come to rest.
	for _, r := range run(t, "mul.f32", Options{Jobs: 3, Cost: true, NoCache: true}, nvcc).Results {
		check(t, r, "ok correct device")
	}
}

func TestABusyGPUMeansEmulationThatIsNotKept(t *testing.T) {
	t.Parallel()
	path := writeFile(t, filepath.Join(t.TempDir(), "lock"), "")
	nvcc := besideMockGPUs(t, "-arch=sm_90", map[string]string{"MOCK_CUDA_EXCLUSIVE": path})
	other, err := os.Open(path)
	if err == nil {
		err = syscall.Flock(int(other.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		t.Fatal(err)
	}
	r := run(t, "mul.f32", Options{}, nvcc).Results[0]
	check(t, r, "ok correct emulated")
	checkNote(t, r, "busy")
	if err := other.Close(); err != nil {
		t.Fatal(err)
	}
	check(t, run(t, "mul.f32", Options{}, nvcc).Results[0], "ok correct device")

	nvcc.Env = map[string]string{"MOCK_CUDA_FULL": "cudaLaunchKernel"}
	for _, r := range run(t, "mul.f32 add.f32", Options{}, nvcc).Results {
		check(t, r, "ok correct emulated")
		checkNote(t, r, "out of memory")
	}
}

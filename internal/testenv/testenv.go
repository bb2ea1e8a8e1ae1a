// Package testenv finds the real toolchains for tests. A test whose toolchain is
// absent is skipped, or fails if FLAGMATRIX_REQUIRE_TOOLCHAINS is set.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/places"
)

// The conda environments that the ready matrices and the tests use.
var (
	ICPX    = []string{"dpcpp_linux-64=2025.3.2", "intel-opencl-rt=2025.3.2", "cuda-nvcc=12.9", "rocm-device-libs=6.4.3"}
	ICPXOld = []string{"dpcpp_linux-64=2024.2.1"}
	NVCC    = []string{"cuda-nvcc=13.0", "cuda-cuobjdump", "cuda-nvdisasm"}
	NVCCOld = []string{"cuda-nvcc=12.4"}
)

// Required reports whether an absent toolchain is a failure.
func Required() bool { return os.Getenv("FLAGMATRIX_REQUIRE_TOOLCHAINS") != "" }

// Absent ends a test that cannot run without what.
func Absent(tb testing.TB, what string) {
	tb.Helper()
	if Required() {
		tb.Fatalf("toolchain not found: %s", what)
	}
	tb.Skipf("toolchain not found: %s", what)
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Absent(tb, name)
	}
	return path
}

// Conda returns the prefix of an installed environment.
func Conda(tb testing.TB, specs []string) string {
	tb.Helper()
	prefix, err := places.Environment(specs)
	if err == nil {
		_, err = os.Stat(filepath.Join(prefix, places.Complete))
	}
	if err != nil {
		Absent(tb, "conda environment "+specs[0])
	}
	return prefix
}

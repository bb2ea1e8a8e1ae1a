package toolchains

import (
	"slices"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/menu"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

func TestOpenCLsMenuIsNotTheHostCompilers(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "cc")
	if !isFile("/usr/include/CL/cl.h") {
		testenv.Absent(t, "OpenCL's headers")
	}
	m, err := plan(t, find(t, Spec{Compiler: "cc"}), Request{Language: kernel.OpenCL, Target: "cpu"}).Menu(t.Context(), nil)
	if err != nil || !slices.Contains(m.Options, menu.Option{Flag: "-cl-fast-relaxed-math"}) || slices.Contains(m.Options, menu.Option{Flag: "-ffast-math"}) {
		t.Errorf("%v, %v", err, m.Options)
	}
}

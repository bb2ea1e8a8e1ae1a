package driver

import (
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

const syclView = `Target: x86_64-unknown-linux-gnu
Configuration file: /opt/bin/icpx.cfg
icpx: warning: argument unused during compilation: '-x'
 (in-process)
 "/opt/my bin/clang" "-cc1" "-triple" "amdgcn-amd-amdhsa" "-aux-triple" "x86_64-linux" "-ferror-limit" "19" "-DA=\"math\"" "-fgpu-rdc" "-target-cpu" "gfx906" "-fapprox-func" "-mlink-builtin-bitcode" "/rocm/ocml.bc" "-o" "/b/a.bc"
 "/opt/clang" "-cc1" "-triple" "x86_64-linux" "-aux-triple" "amdgcn-amd-amdhsa" "-target-cpu" "x86-64" "-fgpu-rdc"
 "/opt/llvm-foreach" "--out-ext=o" "--" "/cuda/ptxas" "--gpu-name" "sm_80" "/b/a.s"
 "/opt/clang-offload-wrapper" "-compile-opts=-g -foffload-fp32-prec-sqrt" "-target=spir64"
 /usr/bin/x86_64-linux-gnu-ld.bfd -plugin /gcc/liblto_plugin.so /b/a.o -L/opt/math -lm /gcc/crtfastmath.o
`

const nvccView = `#$ CICC_PATH=/cuda/nvvm/bin
#$ LIBRARIES=  "-L/cuda/lib"
#$ rm /b/a.reg.c
#$ "$CICC_PATH/cicc" -arch compute_90 -ftz=1 -prec_div=0 "/b/a.ii" -o "/b/a.ptx" -olto "/b/a.ltoir"
#$ ptxas -arch=sm_90 "/b/a.ptx"
`

func TestJobsAreToldApart(t *testing.T) {
	view := Parse(syclView + nvccView)
	want := []struct {
		program, processor string
		side               Side
		lto                bool
	}{
		{"/opt/my bin/clang", "gfx906", AMD, true},
		{"/opt/clang", "", Host, false},
		{"/opt/llvm-foreach", "", Neither, false},
		{"/cuda/ptxas", "sm_80", NVIDIA, false},
		{"/opt/clang-offload-wrapper", "", SPIRV, false},
		{"/usr/bin/x86_64-linux-gnu-ld.bfd", "", Host, false},
		{"/cuda/nvvm/bin/cicc", "compute_90", NVIDIA, true},
		{"ptxas", "sm_90", NVIDIA, false},
	}
	if len(view.Jobs) != len(want) || view.Triple != "x86_64-unknown-linux-gnu" || !slices.Equal(view.Configurations, []string{"/opt/bin/icpx.cfg"}) {
		t.Fatalf("got %q", view)
	}
	for i, job := range view.Jobs {
		if w := want[i]; job[0] != w.program || job.Processor() != w.processor || job.Side() != w.side || job.LTO() != w.lto {
			t.Errorf("%q is for %q on side %d with LTO: %v; want %+v", job, job.Processor(), job.Side(), job.LTO(), w)
		}
	}
}

func TestPassedHoldsOptionsAndLibraries(t *testing.T) {
	got := Passed(Parse(syclView+nvccView).Jobs, func(path string) bool { return strings.HasPrefix(path, "/b/") })
	if want := "-fapprox-func ocml.bc compile-opts=-foffload-fp32-prec-sqrt -lm crtfastmath.o -ftz=1 -prec_div=0"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(syclView)
	f.Add(nvccView)
	f.Add(" llvm-foreach --\n \"\n#$ $/\n#$ ''\n \\")
	f.Fuzz(func(t *testing.T, text string) {
		view := Parse(text)
		Passed(view.Jobs, func(string) bool { return false })
		for _, job := range view.Jobs {
			job.Processor()
			job.LTO()
			if again := Words(shellwords.Quote(job)); !slices.Equal(again, job) {
				t.Errorf("%q reads back as %q", job, again)
			}
		}
	})
}

package toolchains

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// imageCase is a build, beside a GPU of some compute capability or none.
type imageCase struct {
	gpu, env, flags, target string
	// want is the target and the image that it runs, or a part of the error.
	want string
}

func (c imageCase) plan(t *testing.T, spec Spec) (*Plan, error) {
	own := spec.Env
	spec = withGPU(t, spec, c.gpu)
	maps.Copy(spec.Env, own)
	maps.Copy(spec.Env, variables(c.env))
	return find(t, spec).Plan(t.Context(), Request{Target: c.target, Flags: strings.Fields(c.flags)})
}

func checkImages(t *testing.T, spec Spec, cases []imageCase) {
	t.Helper()
	for _, c := range cases {
		p, err := c.plan(t, spec)
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%+v: got %v", c, err)
			}
		} else if got := p.Target + " runs " + p.frontEnd.(*compileLink).image(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

const (
	cubin80 = " -gencode arch=compute_80,code=sm_80"
	cubin86 = " -gencode arch=compute_86,code=sm_86"
	ptx90   = " -gencode arch=compute_90,code=compute_90"
)

func TestWhatAGPULoadsOfNVCCsCode(t *testing.T) {
	t.Parallel()
	checkImages(t, nvccSpec, []imageCase{
		{"", "", cubin80, "sm_89", "sm_89 runs sm_80"},
		{"", "", cubin80 + cubin86, "sm_89", "sm_89 runs sm_86"},
		{"", "", cubin80, "sm_90", "the target is sm_90, but the flags build for sm_80"},
		{"", "", "-arch=sm_80", "sm_90", "sm_90 runs compute_80"},
		{"", "", "-arch=sm_100f", "sm_103", "sm_103 runs sm_100f"},
		{"", "", "-arch=sm_100a", "sm_103", "sm_103 runs compute_100"},
		{"", "", "-gencode arch=compute_90a,code=[sm_90a,compute_90a]", "sm_100", "the flags build for sm_90a"},
		{"", "", "-arch=all-major", "sm_89", "sm_89 runs sm_80"},
		{"", "", "-arch=sm_80 -rdc=true -dlto", "sm_86", "sm_86 runs sm_80"},
		{"", "", "-arch=all-major -rdc=true -dlto", "sm_86", "sm_86 runs sm_80"},
		{"", "CUDA_FORCE_PTX_JIT=1", "", "sm_90", "sm_90 runs compute_90"},
		{"", "CUDA_FORCE_JIT=1", cubin80 + ptx90, "", "sm_90 runs compute_90"},
		{"", "CUDA_FORCE_JIT=1 CUDA_FORCE_PTX_JIT=0", "-arch=sm_80", "", "sm_80 runs sm_80"},
		{"", "CUDA_FORCE_PTX_JIT=1", cubin80, "", "with CUDA_FORCE_PTX_JIT set, sm_80 can load none"},
		{"", "CUDA_DISABLE_PTX_JIT=1", "-arch=sm_80", "sm_90", "with CUDA_DISABLE_PTX_JIT set"},
		{"8.9", "", cubin80 + cubin86, "", "sm_86 runs sm_86"},
		{"12.0", "", cubin80 + ptx90, "", "sm_120 runs compute_90"},
		{"7.5", "", cubin80 + ptx90, "", "sm_80 runs sm_80"},
		{"9.0", "CUDA_VISIBLE_DEVICES=", "", "", "sm_80 runs sm_80"},
	})
	old := Spec{Compiler: "nvcc", Conda: testenv.NVCCOld}
	checkImages(t, old, []imageCase{{"", "", "-arch=sm_80", "sm_90", "sm_90 runs compute_80"}})
}

func TestWhatAGPULoadsOfClangsCode(t *testing.T) {
	t.Parallel()
	cuda := Spec{Compiler: "clang-19", Env: map[string]string{"CUDA_PATH": testenv.Conda(t, testenv.NVCCOld)}}
	checkImages(t, cuda, []imageCase{
		{"", "", "--offload-arch=sm_70 --offload-arch=sm_80", "sm_86", "sm_86 runs sm_80"},
		{"", "", "--offload-arch=sm_80 --cuda-include-ptx=all", "sm_90", "sm_90 runs compute_80"},
		{"", "", "--offload-arch=sm_80 --no-cuda-include-ptx=all", "sm_90", "the flags build for sm_80"},
	})
	checkImages(t, icpxSpec, []imageCase{
		{"", "", "-fsycl -fsycl-targets=nvidia_gpu_sm_80", "sm_89", "sm_89 runs sm_80"},
		{"", "", "-fsycl -fsycl-targets=nvidia_gpu_sm_80", "sm_90", "sm_90 runs compute_80"},
	})
}

func TestWhatAnAMDGPULoads(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	const both = "--offload-arch=gfx90a:xnack+ --offload-arch=gfx90a:xnack-"
	checkImages(t, Spec{Compiler: "hipcc"}, []imageCase{
		{"", "HCC_AMDGPU_TARGET=gfx90a", "-O2", "", "gfx90a runs gfx90a"},
		{"", "HCC_AMDGPU_TARGET=gfx000,gfx908,gfx90a", "", "gfx90a", "gfx90a runs gfx90a"},
		{"", "HCC_AMDGPU_TARGET=gfx90a", "--amdgpu-target=gfx908", "", "gfx908 runs gfx908"},
		{"", "HCC_AMDGPU_TARGET=gfx90a", "", "gfx906", "the flags build for gfx90a"},
		{"", "HIPCC_COMPILE_FLAGS_APPEND=--offload-arch=gfx1030", "--offload-arch=gfx908", "gfx1030", "gfx1030 runs gfx1030"},
	})
	checkImages(t, Spec{Compiler: "clang-19"}, []imageCase{
		{"", "HCC_AMDGPU_TARGET=gfx90a", "-x hip", "gfx908", "gfx908 runs gfx908"},
		{"", "", both, "gfx90a", "gfx90a runs gfx90a:xnack-"},
		{"", "HSA_XNACK=1", both, "gfx90a", "gfx90a runs gfx90a:xnack+"},
		{"", "", "--offload-arch=gfx90a:xnack+", "gfx90a:xnack-", "the flags build for gfx90a:xnack+"},
		{"", "", "--offload-arch=gfx1100 --offload-arch=gfx11-generic", "gfx1151", "gfx1151 runs gfx11-generic"},
		{"", "", "--offload-arch=gfx9-generic", "gfx90a", "the flags build for gfx9-generic"},
		{"", "", "--offload-arch=gfx90a --offload-arch=amdgcnspirv", "", "gfx90a runs gfx90a"},
		{"", "", "--offload-arch=amdgcnspirv,gfx90a", "", "gfx90a runs gfx90a"},
		{"", "", "--offload-arch=gfx90a --offload-arch=amdgcnspirv", "gfx942", "gfx942 would get its code from amdgcnspirv"},
		{"", "", "--offload-arch=amdgcnspirv", "", "a GPU would get its code from amdgcnspirv"},
	})
}

func TestHipccTakesItsDefaultFromAVariable(t *testing.T) {
	t.Setenv("HCC_AMDGPU_TARGET", "gfx90a")
	checkTargets(t, find(t, Spec{Compiler: "hipcc"}), []targetCase{
		{"-O2", "", "hip gfx90a", "--offload-arch=gfx90a"},
		{"-O2", "gfx908", "hip gfx908", "--offload-arch=gfx908"},
	})
}

func TestARunNeedsTheFeaturesOfTheCodeThatWasRead(t *testing.T) {
	t.Parallel()
	hipcc := find(t, Spec{Compiler: "hipcc", Env: variables("HCC_AMDGPU_TARGET=")})
	for _, c := range []imageCase{
		{target: "gfx90a:xnack+", want: "gfx90a:xnack+"},
		{flags: "--offload-arch=gfx90a:sramecc-", target: "gfx90a:xnack+", want: "gfx90a:sramecc-:xnack+"},
		{flags: "--offload-arch=gfx12-generic,gfx1200", target: "gfx12-generic", want: "gfx12-generic gfx1201"},
	} {
		p := plan(t, hipcc, Request{Target: c.target, Flags: strings.Fields(c.flags)})
		wantWords(t, c.target, p.frontEnd.(*compileLink).runsOn, c.want)
	}
}

// Here want is the .target of the PTX that is read.
func TestThePTXThatIsReadIsThatWhichRuns(t *testing.T) {
	t.Parallel()
	const both = ptx90 + " -gencode arch=compute_80,code=sm_90"
	source := kernel.Source{Main: `extern "C" __global__ void fm_sqrt_f32(float *d) { d[196608] = sqrtf(d[0]); } int main() {}`}
	for _, c := range []imageCase{
		{"", "", both, "", "sm_80"},
		{"", "CUDA_FORCE_PTX_JIT=1", both, "", "sm_90"},
		{"", "", both, "sm_120", "sm_90"},
		{"", "", "-arch=sm_100f", "sm_103", "sm_100f"},
		{"", "", "-arch=sm_90a -rdc=true -dlto", "sm_100", "sm_90"},
	} {
		p, err := c.plan(t, nvccSpec)
		if err != nil {
			t.Fatal(err)
		}
		b, err := p.Build(t.Context(), t.TempDir(), source)
		if err != nil {
			t.Fatal(err)
		}
		if len(b.code.modules) != 1 || !strings.Contains(b.code.modules[0].Text, ".target "+c.want+"\n") {
			t.Errorf("%+v: another PTX was read, or none: %v", c, b.code.absent)
		}
		sig := probe(t, "sqrt.f32").Signature
		if _, err := b.SASS(t.Context(), sig); (err != nil) != p.frontEnd.(*compileLink).jit {
			t.Errorf("%+v: asking for SASS gave %v", c, err)
		}
		if claim := b.Claim(sig); claim.Rounding != verdict.Correct {
			t.Errorf("%+v: the driver claims %+v", c, claim)
		}
	}
}

func TestCodeThatAGPUMightNotLoadIsNotRun(t *testing.T) {
	t.Parallel()
	twice := plan(t, find(t, nvccSpec), flags("-gencode arch=compute_80,code=sm_90 -gencode arch=compute_90,code=sm_90"))
	if len(twice.Caveats) != 1 || twice.frontEnd.(*compileLink).noRun == "" {
		t.Errorf("two builds of sm_90 have the caveats %q", twice.Caveats)
	}
	for arch, runs := range map[string]bool{"sm_80": true, "sm_90": false} {
		p := plan(t, find(t, icpxSpec), Request{Target: arch, Flags: []string{"-fsycl", "-fsycl-targets=nvidia_gpu_sm_80,nvidia_gpu_sm_90"}})
		if why := p.frontEnd.(*compileLink).noRun; (why == "") != runs {
			t.Errorf("SYCL for %s is not run because of %q", arch, why)
		}
	}
}

func TestHIPBuildsShowTheCodeThatRuns(t *testing.T) {
	t.Parallel()
	libraries := " -O2 --rocm-device-lib-path=" + testenv.Conda(t, testenv.ICPX) + "/lib/amdgcn/bitcode"
	for compiler, c := range map[string]imageCase{
		"hipcc":    {"", "HCC_AMDGPU_TARGET=gfx90a HIPCC_COMPILE_FLAGS_APPEND=--offload-arch=gfx908", "-O2", "", "90a"},
		"clang-19": {"", "", "--offload-arch=gfx11-generic -mcode-object-version=6" + libraries, "gfx1101", "11-generic"},
		// Older HIP headers need the macro, which this release has dropped.
		"clang-22": {"", "", "--offload-arch=gfx90a --offload-arch=amdgcnspirv -D__AMDGCN_WAVEFRONT_SIZE=64" + libraries, "", "90a"},
	} {
		p, err := c.plan(t, Spec{Compiler: compiler})
		if err != nil {
			t.Fatal(err)
		}
		b := build(t, p, "sqrt.f32")
		wantInstruction(t, b, "sqrt.f32", "v_sqrt_f32")
		if b.code.modules[0].Target != "gfx"+c.want || !slices.Contains(b.Driver, "oclc_isa_version_"+c.want+".bc") {
			t.Errorf("%s: the code is for %s, and the driver passes on %q", compiler, b.code.modules[0].Target, b.Driver)
		}
	}
}

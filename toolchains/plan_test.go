package toolchains

import (
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// withGPU gives a spec an nvidia-smi that reports a compute capability, or no GPU.
func withGPU(t *testing.T, spec Spec, capability string) Spec {
	dir := t.TempDir()
	script(t, dir+"/nvidia-smi", "echo "+capability)
	spec.Env = map[string]string{"PATH": dir + ":" + newEnvironment(nil)["PATH"]}
	return spec
}

type targetCase struct {
	flags, target string
	// want is the language and target, or a part of the error. added is the plumbing that names the target.
	want, added string
}

func checkTargets(t *testing.T, toolchain *Toolchain, cases []targetCase) {
	t.Helper()
	for _, c := range cases {
		request := flags(c.flags)
		request.Target = c.target
		p, err := toolchain.Plan(t.Context(), request)
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%q for %q: got %v, want %q", c.flags, c.target, err, c.want)
			}
			continue
		}
		added := flatten(without(Units(p.frontEnd.(*compileLink).added.both), "-ccbin", "--cuda-path", "--rocm-path", "--rocm-device-lib-path"))
		if got := string(p.Language) + " " + p.Target; got != c.want || strings.Join(added, " ") != c.added {
			t.Errorf("%q for %q: got %s with %q, want %s with %q", c.flags, c.target, got, added, c.want, c.added)
		}
	}
}

func TestNVCCTargets(t *testing.T) {
	t.Parallel()
	checkTargets(t, find(t, withGPU(t, nvccSpec, "")), []targetCase{
		{"", "", "cuda sm_80", "-arch=sm_80"},
		{"", "SM_90", "cuda sm_90", "-arch=sm_90"},
		{"-arch sm_90a", "", "cuda sm_90a", ""},
		{"--gpu-architecture=sm_90a", "sm_90", "cuda sm_90", ""},
		{"-arch=compute_80 -code=sm_86", "", "cuda sm_86", ""},
		{"--generate-code=arch=compute_75,code=[compute_75,sm_75] -gencode arch=compute_90,code=sm_90", "sm_90", "cuda sm_90", ""},
		{"-gencode code=sm_86,arch=compute_80", "", "cuda sm_86", ""},
		{"-arch=all-major", "sm_90", "cuda sm_90", ""},
		{"-arch=sm_90", "sm_80", "the target is sm_80, but the flags build for sm_90", ""},
		{"-arch=hopper", "", "hopper", ""},
		{"", "gfx906", "cuda cannot have the target gfx906", ""},
		{"", "sm80", `unknown target "sm80"`, ""},
	})
	checkTargets(t, find(t, withGPU(t, nvccSpec, "9.0")), []targetCase{
		{"", "", "cuda sm_90", "-arch=sm_90"},
		{"-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90", "", "cuda sm_90", ""},
	})
	appended := nvccSpec
	appended.Env = map[string]string{"NVCC_APPEND_FLAGS": "-arch=sm_89"}
	checkTargets(t, find(t, appended), []targetCase{{"", "", "cuda sm_89", ""}})
}

func TestSYCLTargets(t *testing.T) {
	t.Parallel()
	const nvidia = "-fsycl -fsycl-targets=nvptx64-nvidia-cuda"
	checkTargets(t, find(t, withGPU(t, icpxSpec, "")), []targetCase{
		{"-xHost", "", "c++ cpu", ""},
		{"-fsycl", "", "sycl cpu", ""},
		{"-fsycl -fno-sycl", "", "c++ cpu", ""},
		{"", "sm_90", "sycl sm_90", nvidia + " -Xsycl-target-backend --cuda-gpu-arch=sm_90"},
		{"-fsycl", "gfx90a", "sycl gfx90a", "-fsycl-targets=amdgcn-amd-amdhsa -Xsycl-target-backend --offload-arch=gfx90a"},
		{nvidia, "", "sycl sm_80", "-Xsycl-target-backend=nvptx64-nvidia-cuda --cuda-gpu-arch=sm_80"},
		{nvidia + " -Xsycl-target-backend --cuda-gpu-arch=sm_70", "", "sycl sm_70", ""},
		{nvidia + ",spir64 -Xsycl-target-backend=nvptx64-nvidia-cuda --offload-arch=sm_70", "cpu", "sycl cpu", ""},
		{"-fsycl -fsycl-targets=nvidia_gpu_sm_86,amd_gpu_gfx1100", "gfx1100", "sycl gfx1100", ""},
		{"-fsycl -fsycl-targets=intel_gpu_pvc", "", "sycl gpu", ""},
		{"-fsycl -fsycl-targets=spir64", "", "sycl cpu", ""},
		{nvidia, "cpu", "the flags build for nvptx64-nvidia-cuda", ""},
		{"-fsycl -fsycl-targets=spir64", "sm_80", "the target is sm_80, but", ""},
		{"-fsycl -fsycl-targets=spir64_fpga", "", "cannot run or read", ""},
	})
}

func TestClangTargets(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "hipcc") // for ROCm
	checkTargets(t, find(t, Spec{Compiler: "clang-19"}), []targetCase{
		{"--target=aarch64-linux-gnu", "", "c cpu", ""},
		{"-xc++", "", "c++ cpu", ""},
		{"", "gfx90a", "hip gfx90a", "--offload-arch=gfx90a"},
		{"--offload-arch=gfx90a:xnack+", "", "hip gfx90a", ""},
		{"-x hip --offload-arch=gfx900,gfx906 --no-offload-arch=gfx900", "", "hip gfx906", ""},
		{"-x hip --offload-arch=sm_80", "", "names no gfxNNN target", ""},
		{"-x c", "sm_80", "c cannot have the target sm_80", ""},
		{"-x cuda --cuda-path=/no/such/folder", "", "does not exist", ""},
	})
}

func TestMistakesInARequest(t *testing.T) {
	t.Parallel()
	toolchain := find(t, Spec{Compiler: "cc"})
	_, err := toolchain.Plan(t.Context(), Request{Language: kernel.SYCL})
	wantError(t, err, "cannot build sycl")
	_, err = toolchain.Plan(t.Context(), Request{Language: kernel.C, Flags: []string{"-x", "c++"}})
	wantError(t, err, "the flags choose c++")
	for text, want := range map[string]string{"@absent.rsp": "absent.rsp", "-O2 -c": "the flags hold -c", "-include": "lacks its argument"} {
		_, err = toolchain.Plan(t.Context(), flags(text))
		wantError(t, err, want)
	}
}

func TestAnAbsentToolkitIsMissing(t *testing.T) {
	t.Parallel()
	toolchain := find(t, Spec{Compiler: "clang-19", Env: map[string]string{"CUDA_PATH": t.TempDir()}})
	if slices.ContainsFunc(toolchain.cudaRoots(), func(root string) bool { return isFolder(root + "/nvvm") }) {
		t.Skip("this machine has CUDA in a usual place")
	}
	_, err := toolchain.Plan(t.Context(), Request{Language: kernel.CUDA})
	wantProblem(t, err, verdict.Missing, "CUDA_PATH")
}

func TestFlagsKeepTheirOrderAndTheirStep(t *testing.T) {
	t.Parallel()
	toolchain := find(t, Spec{Compiler: "cc"})
	commands := plan(t, toolchain, Request{
		Flags: []string{"-O3", "-DA=a b", "-O1"}, CompileFlags: []string{"-ffast-math", "-fopenmp"}, LinkFlags: []string{"-s"},
	}).Commands()
	wantWords(t, "commands", commands,
		toolchain.Path+" -O3 '-DA=a b' -O1 -ffast-math -fopenmp -x c -MD -MF BUILD/probe.d -S BUILD/probe.c -o BUILD/code/probe.s "+
			toolchain.Path+" BUILD/code/probe.s -O3 '-DA=a b' -O1 -fopenmp -s -lm -o BUILD/probe")
}

func TestCandidatesEndWithTheLevels(t *testing.T) {
	t.Parallel()
	toolchain := find(t, Spec{Compiler: "cc"})
	for text, wantO3 := range map[string]bool{"-Ofast": true, "-Ofast -O2": false} {
		words := slices.Concat(plan(t, toolchain, flags(text)).Candidates()...)
		if slices.Contains(words, "-O3") != wantO3 || slices.Index(words, "-fno-reciprocal-math") > slices.Index(words, "-fno-fast-math") {
			t.Errorf("the candidates after %s are %q", text, words)
		}
		wantWords(t, "the last candidates", words[len(words)-3:], "-O2 -O1 -O0")
	}
}

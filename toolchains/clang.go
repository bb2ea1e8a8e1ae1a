package toolchains

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

var clangFamily = family{
	name:       clang,
	version:    clangVersion,
	languages:  []kernel.Language{kernel.C, kernel.CXX, kernel.CUDA, kernel.HIP},
	dryRun:     "-###",
	plumb:      plumbClang,
	candidates: clangCandidates,
}

var clangVersion = matchVersion(`(?:clang|Apple LLVM) version ([0-9][0-9.]*)`)

func plumbClang(ctx context.Context, p *Plan) error {
	switch p.Language {
	case kernel.CUDA:
		return plumbClangCUDA(ctx, p)
	case kernel.HIP:
		if err := plumbOffload(ctx, p, amdGPU); err != nil {
			return err
		}
		p.linkAsCXX()
		return p.plumbHIP()
	}
	return plumbHost(ctx, p)
}

func plumbClangCUDA(ctx context.Context, p *Plan) error {
	if err := plumbOffload(ctx, p, nvidiaGPU); err != nil {
		return err
	}
	root, err := p.cudaRoot()
	if err != nil {
		return err
	}
	// conda keeps the headers apart, in a folder that is laid out as a toolkit but lacks the tools.
	if inner := cudaTargetFolder(root); inner != "" && !isFile(filepath.Join(root, "include", "cuda_runtime.h")) {
		root = inner
	}
	if tools := filepath.Join(root, "..", "..", "bin"); !isProgram(filepath.Join(root, "bin", "ptxas")) && isProgram(filepath.Join(tools, "ptxas")) {
		p.plumbing.both = append(p.plumbing.both, "-B"+tools)
	}
	if paths := values(p.allUnits(), "--cuda-path"); len(paths) == 0 || paths[len(paths)-1] != root {
		p.plumbing.compile = append(p.plumbing.compile, "--cuda-path="+root)
	}
	// clang's own headers include this one from cuRAND, which small toolkits lack.
	p.plumbing.stubs = []string{"curand_mtgp32_kernel.h"}
	for _, folder := range []string{"lib64", "lib"} {
		if lib := filepath.Join(root, folder); isFile(filepath.Join(lib, "libcudart_static.a")) {
			p.plumbing.libraries = []string{"-L" + lib}
			break
		}
	}
	p.plumbing.libraries = append(p.plumbing.libraries, "-lcudart_static", "-ldl", "-lrt", "-lpthread")
	if given(p.allUnits(), "-fgpu-rdc", "-foffload-lto") {
		p.plumbing.link = append(p.plumbing.link, "--offload-link", "--cuda-path="+root)
	}
	p.linkAsCXX()
	return nil
}

// plumbOffload settles the GPU of a CUDA or HIP build by the clang family.
func plumbOffload(ctx context.Context, p *Plan, k kind) error {
	p.plumbing.steps = offloadSteps
	p.plumbing.compile = []string{"-x", string(p.Language)}
	named, err := p.offloadTargets(ctx, k)
	if err != nil {
		return err
	}
	if len(named) > 0 {
		return p.chooseAmong(ctx, named)
	}
	p.chooseGPU(ctx, k)
	p.plumbing.both = []string{"--offload-arch=" + p.Target}
	return nil
}

// offloadTargets lists the GPUs that --offload-arch and its like leave in force.
func (p *Plan) offloadTargets(ctx context.Context, k kind) ([]string, error) {
	var named []string
	for _, unit := range p.compileUnits() {
		name, value := unit.option()
		for target := range strings.SplitSeq(value, ",") {
			switch {
			case name == "--no-offload-arch" || name == "--no-cuda-gpu-arch":
				named = slices.DeleteFunc(named, func(n string) bool { return n == target || target == "all" })
			case !slices.Contains(offloadOptions, name):
			case target == "native":
				found := p.toolchain.foundGPU(ctx, k)
				if found == "" {
					return nil, fmt.Errorf("%s=native needs a GPU, and none was found: name one in its place", name)
				}
				named = append(named, found)
			case kindOf(target) == k:
				named = append(named, target)
			default:
				return nil, fmt.Errorf("%s=%s names no %s target, as %s needs", name, target, k, p.Language)
			}
		}
	}
	return named, nil
}

// offloadSteps builds CUDA or HIP. Its twin repeats the device's half of the
// compile or, where the code is made there, the link.
func offloadSteps(p *Plan, l layout) recipe {
	r := objectSteps(p, l)
	listing := l.path(codeFolder, "device.s")
	r.listings = func() []string { return filesIn(l.path(codeFolder), "") }
	switch alone := p.alone(); {
	case !l.deferred:
		r.twin = alone.compileCommand(l, alone.compileUnits(), listing, "--cuda-device-only", "-S")
	case given(p.compileUnits(), "-fgpu-rdc"):
		r.twin = alone.linkCommand(r.object, l.path(tempFolder, programFile), emitLinked(listing)...)
	default: // the device's linker runs within the compile
		r.twin = alone.compileCommand(l, alone.compileUnits(), l.path(tempFolder, objectFile), append(emitLinked(listing), "--cuda-device-only", "-c")...)
	}
	return r
}

// alone is the plan with no GPU but its target, since one listing holds one GPU's code.
func (p *Plan) alone() *Plan {
	naming := slices.Concat(offloadOptions, []string{"--no-offload-arch", "--no-cuda-gpu-arch"})
	alone := *p
	alone.both, alone.compileOnly, alone.linkOnly = without(p.both, naming...), without(p.compileOnly, naming...), without(p.linkOnly, naming...)
	alone.plumbing.both = append(flatten(without(Units(p.plumbing.both), naming...)), "--offload-arch="+p.processor)
	return &alone
}

// emitLinked has the device's linker write assembly in place of code. Some
// releases write it to path, and others beside their output, in TMPDIR.
func emitLinked(path string) []string {
	var mode []string
	options := []string{"--lto-emit-asm", "--lto-partitions=1"}
	if path != "" {
		options = append(options, "--lto-obj-path="+path)
	}
	for _, option := range options {
		mode = append(mode, "-Xoffload-linker", option)
	}
	return mode
}

// clangMath undoes the parts of clang's fast math, one at a time.
var clangMath = []string{
	"-fno-approx-func", "-fno-reciprocal-math", "-fno-associative-math", "-ffp-contract=off", "-fsigned-zeros",
	"-fhonor-nans", "-fhonor-infinities", "-fdenormal-fp-math=ieee",
}

// clangModels undoes them in groups.
var clangModels = []string{"-fno-finite-math-only", "-fno-unsafe-math-optimizations", "-fno-fast-math", "-ffp-model=precise"}

func clangCandidates(p *Plan) []string {
	narrow := []string{"-mno-daz-ftz", "-mrecip=none", "-fveclib=none"}
	switch p.Language {
	case kernel.CUDA:
		narrow = []string{
			"-fcuda-prec-sqrt", "-Xclang -fcuda-prec-sqrt", "-mllvm -nvptx-prec-sqrtf32=1", "-mllvm -nvptx-prec-divf32=2",
			"-fno-gpu-flush-denormals-to-zero", "-fno-gpu-approx-transcendentals",
		}
	case kernel.HIP:
		narrow = []string{"-fhip-fp32-correctly-rounded-divide-sqrt", "-fno-gpu-flush-denormals-to-zero", "-fno-gpu-approx-transcendentals"}
	}
	return slices.Concat(narrow, clangMath, clangModels, p.afterOfast(), []string{"-ffp-model=strict"}, lowerLevels)
}

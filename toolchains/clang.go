package toolchains

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

var clangFamily = family{
	name:          "clang",
	version:       clangVersion,
	drivers:       []string{"clang", "amdclang", "clang++"},
	languages:     append(language.HostC(), kernel.CUDA, kernel.HIP),
	configure:     configureClang,
	candidates:    clangCandidates,
	listOptions:   clangOptions,
	variables:     clangVariables,
	commonFlags:   commonHostFlags,
	dialect:       clangDialect,
	mathLibraries: []string{"-lm"},
}

// clangDialect is also that of the families that are built on clang.
var clangDialect = dialect{
	dryRun:      "-###",
	saveTemps:   "-save-temps=obj",
	allowUnused: []string{"-Wno-error=unused-command-line-argument"},
	noToolkit:   []string{"-nocudainc", "-nocudalib"},
	cxxLink:     []string{"--driver-mode=g++"},
	ltoSteps:    clangLTOSteps,
}

// clangLTOSteps links a second time, to assembly.
func clangLTOSteps(p *compileLink, l layout) recipe {
	r := objectSteps(p, l)
	// lld, and LLVM's plug-in for the other linkers, both take this spelling.
	r.emit = p.linkCommand(r.object, l.path(codeFolder, "linked"), "-Wl,-plugin-opt=emit-asm")
	r.listings = func() []string { return append(filesIn(l.path(codeFolder), ""), filesIn(l.dir, ".s")...) }
	return r
}

var clangVersion = matchVersion(`(?:clang|Apple LLVM) version ([0-9][0-9.]*)`)

func configureClang(ctx context.Context, p *compileLink) error {
	switch {
	case p.row().Harness == language.Host:
		return configureHost(ctx, p)
	case p.Language == kernel.CUDA:
		return configureClangCUDA(ctx, p)
	case p.Language == kernel.HIP:
		return configureClangHIP(ctx, p)
	}
	return fmt.Errorf("flagmatrix has no steps that build %s with clang", p.Language)
}

func configureClangCUDA(ctx context.Context, p *compileLink) error {
	if err := configureOffload(ctx, p, target.NVIDIA); err != nil {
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
		p.added.both = append(p.added.both, "-B"+tools)
	}
	if paths := values(p.allUnits(), "--cuda-path"); len(paths) == 0 || paths[len(paths)-1] != root {
		p.added.compile = append(p.added.compile, "--cuda-path="+root)
	}
	// clang's own headers include this one from cuRAND, which small toolkits lack.
	p.added.stubs = []string{"curand_mtgp32_kernel.h"}
	for _, folder := range []string{"lib64", "lib"} {
		if lib := filepath.Join(root, folder); isFile(filepath.Join(lib, "libcudart_static.a")) {
			p.added.libraries = []string{"-L" + lib}
			break
		}
	}
	p.added.libraries = append(p.added.libraries, "-lcudart_static", "-ldl", "-lrt", "-lpthread")
	if given(p.allUnits(), "-fgpu-rdc", "-foffload-lto") {
		p.added.link = append(p.added.link, "--offload-link", "--cuda-path="+root)
	}
	p.linkAsCXX()
	return nil
}

// configureOffload settles the GPU of a CUDA or HIP build by the clang family.
func configureOffload(ctx context.Context, p *compileLink, k target.Kind) error {
	p.added.steps = offloadSteps
	p.added.compile = []string{"-x", p.row().X[0]}
	if k == target.AMD {
		p.added.ltoOptions = map[string]bool{"-fgpu-rdc": true, "-fno-gpu-rdc": false}
	}
	named, err := p.offloadTargets(ctx, k, slices.Concat(Units(p.added.both), p.added.implied, p.compileUnits()))
	if err != nil {
		return err
	}
	if len(named) == 0 {
		p.chooseGPU(ctx, k)
		p.added.both, named = append(p.added.both, "--offload-arch="+p.Target), []string{p.Target}
	}
	if slices.Contains(named, amdSPIRV) {
		named = slices.DeleteFunc(named, func(arch string) bool { return arch == amdSPIRV })
		if err := p.leaveOutSPIRV(ctx, named); err != nil {
			return err
		}
	}
	return p.chooseAmong(ctx, named)
}

// amdSPIRV is the image that an AMD GPU falls back on, when no other is for it.
const amdSPIRV = "amdgcnspirv"

// leaveOutSPIRV spares the build an image that the target does not load, and whose
// tools are seldom installed. Flags that the driver refuses stay as they are.
func (p *compileLink) leaveOutSPIRV(ctx context.Context, native []string) error {
	if len(native) == 0 || p.Target != "" && target.Loaded(p.Target, native) == "" {
		return problem(verdict.Unsupported, "%s would get its code from %s, which the run time compiles and flagmatrix cannot read: "+
			"add --offload-arch=%s", cmp.Or(p.Target, "a GPU"), amdSPIRV, cmp.Or(p.Target, string(target.AMD)))
	}
	out, err := p.askJobs(ctx)
	if err == nil && out.Exit == 0 {
		p.added.both = append(p.added.both, "--no-offload-arch="+amdSPIRV)
		p.note("%s was not built, since a GPU prefers machine code", amdSPIRV)
	}
	return err
}

// firstOffloadTarget is the first GPU that the flags name, if they name any.
func firstOffloadTarget(units []Unit) string {
	first, _, _ := strings.Cut(cmp.Or(values(units, offloadOptions...)...), ",")
	if first == amdSPIRV {
		return defaultAMD // any of its vendor's
	}
	return first
}

// offloadTargets lists what --offload-arch and its like leave in force.
func (p *compileLink) offloadTargets(ctx context.Context, k target.Kind, units []Unit) ([]string, error) {
	var named []string
	for _, unit := range units {
		name, value := unit.option()
		for arch := range strings.SplitSeq(value, ",") {
			switch {
			case slices.Contains(noOffloadOptions, name):
				named = slices.DeleteFunc(named, func(n string) bool { return n == arch || arch == "all" })
			case !slices.Contains(offloadOptions, name) || arch == "":
			case arch == "native":
				found := p.toolchain.foundGPUs(ctx, k).targets
				if len(found) == 0 {
					return nil, fmt.Errorf("%s=native needs a GPU, and none was found: name one in its place", name)
				}
				named = append(named, found...)
			case target.KindOf(arch) == k || k == target.AMD && arch == amdSPIRV:
				named = append(named, arch)
			default:
				return nil, fmt.Errorf("%s=%s names no %s target, as %s needs", name, arch, k, p.Language)
			}
		}
	}
	return named, nil
}

// offloadSteps builds CUDA or HIP. For a listing it repeats the device's half
// of the compile or, where the code is made there, the link.
func offloadSteps(p *compileLink, l layout) recipe {
	r := objectSteps(p, l)
	listing := l.path(codeFolder, "device.s")
	r.listings = func() []string { return filesIn(l.path(codeFolder), "") }
	switch alone := p.alone(); {
	case !l.lto:
		r.emit = alone.compileCommand(l, alone.compileUnits(), listing, "--cuda-device-only", "-S")
	case given(p.compileUnits(), "-fgpu-rdc"):
		r.emit = alone.linkCommand(r.object, l.path(tempFolder, programFile), emitLinked(listing)...)
	default: // the device's linker runs within the compile
		r.emit = alone.compileCommand(l, alone.compileUnits(), l.path(tempFolder, objectFile), append(emitLinked(listing), "--cuda-device-only", "-c")...)
	}
	return r
}

// alone is the plan with no GPU but its target, since one listing holds one GPU's code.
func (p *compileLink) alone() *compileLink {
	naming := slices.Concat(offloadOptions, noOffloadOptions)
	alone := *p
	alone.both, alone.compileOnly, alone.linkOnly = without(p.both, naming...), without(p.compileOnly, naming...), without(p.linkOnly, naming...)
	alone.added.both = append(flatten(without(Units(p.added.both), naming...)), "--offload-arch="+p.processor)
	for _, list := range values(p.added.implied, offloadOptions...) {
		for arch := range strings.SplitSeq(list, ",") {
			if arch != p.processor {
				alone.added.both = append(alone.added.both, "--no-offload-arch="+arch)
			}
		}
	}
	return &alone
}

// emitLinked has the device's linker write assembly in place of code. Some
// releases write it to path, and others beside their output, in TMPDIR.
func emitLinked(path string) []string {
	mode := []string{"-Xoffload-linker", "--lto-emit-asm", "-Xoffload-linker", "--lto-partitions=1"}
	if path != "" {
		mode = append(mode, "-Xoffload-linker", "--lto-obj-path="+path)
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

func clangCandidates(p *compileLink) candidates {
	narrow := []string{"-mno-daz-ftz", "-mrecip=none", "-fveclib=none"}
	if own, ok := clangOffloadCandidates[p.Language]; ok {
		narrow = own
	}
	return candidates{
		narrow: slices.Concat(narrow, clangMath),
		broad:  slices.Concat(clangModels, p.afterOfast()),
		levels: slices.Concat([]string{"-ffp-model=strict"}, lowerLevels),
	}
}

var clangOffloadCandidates = map[kernel.Language][]string{
	kernel.CUDA: {
		"-fcuda-prec-sqrt", "-Xclang -fcuda-prec-sqrt", "-mllvm -nvptx-prec-sqrtf32=1", "-mllvm -nvptx-prec-divf32=2",
		"-fno-gpu-flush-denormals-to-zero", "-fno-gpu-approx-transcendentals",
	},
	kernel.HIP: {"-fhip-fp32-correctly-rounded-divide-sqrt", "-fno-gpu-flush-denormals-to-zero", "-fno-gpu-approx-transcendentals"},
}

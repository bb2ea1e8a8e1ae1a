package toolchains

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// intelFamily is icx and icpx, and the open-source DPC++ that they are built on.
var intelFamily = family{
	name:        "intel",
	version:     intelVersion,
	drivers:     []string{"icpx", "icx"},
	languages:   append(language.HostC(), kernel.SYCL),
	configure:   configureIntel,
	candidates:  intelCandidates,
	listOptions: clangOptions,
	frontDriver: "icpx",
	variables:   intelVariables,
	commonFlags: [][]string{{"-O2"}, {"-O2", "-fp-model=precise"}},
	dialect:     clangDialect,
	// The driver puts its own maths library before the system's, unasked.
	mathLibraries: nil,
}

var oneAPIVersion = matchVersion(`Intel\(R\) oneAPI DPC\+\+(?:/C\+\+)? Compiler ([0-9][0-9.]*)`)

func intelVersion(banner string) string {
	if version := oneAPIVersion(banner); version != "" {
		return version
	}
	// A build of DPC++ may name its origin or not, but it always has this tool.
	_, folder, _ := strings.Cut(banner, "InstalledDir: ")
	if strings.Contains(banner, "intel/llvm") || strings.Contains(banner, "DPC++") || strings.Contains(banner, "Intel SYCL") ||
		folder != "" && isProgram(firstLine(folder)+"/sycl-post-link") {
		return clangVersion(banner)
	}
	return ""
}

// isOneAPI tells Intel's product from the open-source compiler.
func (t *Toolchain) isOneAPI() bool { return oneAPIVersion(t.banner) != "" }

// syclTriples are those of the GPUs that have an architecture.
var syclTriples = map[target.Kind]string{target.NVIDIA: "nvptx64-nvidia-cuda", target.AMD: "amdgcn-amd-amdhsa"}

func configureIntel(ctx context.Context, p *compileLink) error {
	if p.Language != kernel.SYCL {
		return configureHost(ctx, p)
	}
	p.added.compile = []string{"-x", "c++"}
	// Device code is always made at the link, and the steps allow for that.
	p.added.ignoresLTO, p.added.usesRunTime = true, true
	p.linkAsCXX()
	if flaggedLanguage(p.compileUnits()) != kernel.SYCL {
		p.added.both = []string{"-fsycl"}
	}
	if err := p.chooseSYCLTarget(ctx); err != nil {
		return err
	}
	if options := driver.Options(flatten(p.compileOnly)); len(options) > 0 {
		p.caveat("SYCL's device code is finished at the link, and one that has %s too may give another answer", joinNames(options))
	} else if len(p.compileOnly) > len(carried(p.compileOnly)) {
		p.note("SYCL's device code is finished at the link, which does not get the compile flags; a link that has them may give another answer")
	}
	switch target.KindOf(p.Target) {
	case target.CPU, target.AnyGPU:
		p.spirv = true
	case target.AMD:
		p.added.steps = syclAMDSteps
		return p.configureROCmBitcode()
	case target.NVIDIA:
		root, err := p.cudaRoot()
		if err != nil {
			return err
		}
		if !given(p.allUnits(), "--cuda-path") {
			p.added.both = append(p.added.both, "--cuda-path="+root)
		}
	}
	save, err := p.toolchain.saveCodeOption(ctx)
	p.added.steps = func(p *compileLink, l layout) recipe { return syclSteps(p, l, save) }
	return err
}

// chooseSYCLTarget settles the device, and names to the compiler what the flags leave open.
func (p *compileLink) chooseSYCLTarget(ctx context.Context) error {
	triples, named := syclTargets(p.allUnits())
	if len(triples) == 0 && len(named) == 0 {
		if p.Target == "" {
			p.Target = string(target.CPU)
			p.note("no target was given, so it is cpu, through SPIR-V")
		}
		if triple := syclTriples[target.KindOf(p.Target)]; triple != "" {
			p.added.both = append(p.added.both, "-fsycl-targets="+triple, "-Xsycl-target-backend", backendOption(p.Target))
		}
		return p.chooseAmong(ctx, []string{p.Target})
	}
	// A GPU's triple may come without its architecture, which is then ours to name.
	for _, triple := range triples {
		k := map[driver.Side]target.Kind{driver.NVIDIA: target.NVIDIA, driver.AMD: target.AMD}[driver.DeviceOf(triple)]
		hasKind := isKind(k)
		if k == "" || slices.ContainsFunc(named, hasKind) {
			continue
		}
		if hasKind(p.Target) || p.Target == "" && len(named) == 0 {
			p.chooseGPU(ctx, k)
			p.added.both = append(p.added.both, "-Xsycl-target-backend="+triple, backendOption(p.Target))
			return p.chooseAmong(ctx, []string{p.Target})
		}
	}
	if len(named) == 0 {
		if p.Target != "" {
			return fmt.Errorf("the target is %s, but the flags build for %s", p.Target, joinNames(triples))
		}
		return fmt.Errorf("flagmatrix cannot run or read code for -fsycl-targets=%s", strings.Join(triples, ","))
	}
	// Plain SPIR-V serves any device, and that is no choice worth a note.
	if p.Target == "" && slices.Equal(distinct(named), []string{string(target.CPU), string(target.AnyGPU)}) {
		named = named[:1]
	}
	if err := p.chooseAmong(ctx, named); err != nil {
		return err
	}
	// Each architecture is an image of its own, and DPC++'s adapters take their vendor's first.
	if i := slices.IndexFunc(named, isKind(target.KindOf(p.Target))); i >= 0 && !isDevice(p.processor)(named[i]) {
		p.noRun = fmt.Sprintf("SYCL's run time may load the code for %s, which comes first, in place of that for %s", named[i], p.processor)
		p.note("%s", p.noRun)
	}
	return nil
}

func backendOption(arch string) string {
	if target.KindOf(arch) == target.NVIDIA {
		return "--cuda-gpu-arch=" + arch
	}
	return "--offload-arch=" + arch
}

// syclTargets reads the triples of -fsycl-targets, and the targets that the flags name in full.
func syclTargets(units []Unit) (triples, named []string) {
	if lists := values(units, "-fsycl-targets"); len(lists) > 0 {
		triples = strings.Split(lists[len(lists)-1], ",")
	}
	for _, triple := range triples {
		_, alias, _ := strings.Cut(triple, "_gpu_")
		arch, _, _ := strings.Cut(triple, "-")
		switch {
		case arch == "spir64":
			named = append(named, string(target.CPU), string(target.AnyGPU))
		case arch == "spir64_x86_64":
			named = append(named, string(target.CPU))
		case arch == "spir64_gen" || strings.HasPrefix(arch, "intel_gpu_"):
			named = append(named, string(target.AnyGPU))
		case target.KindOf(alias) != "":
			named = append(named, alias)
		}
	}
	for _, unit := range units {
		if !unit.Target {
			continue
		}
		for _, groups := range backendArch.FindAllStringSubmatch(strings.Join(unit.Words, " "), -1) {
			named = append(named, slices.DeleteFunc(strings.Split(groups[1], ","), func(t string) bool { return target.KindOf(t) == "" })...)
		}
	}
	return triples, named
}

// saveCodeOption finds the option that keeps the device code, whose name depends on the release.
func (t *Toolchain) saveCodeOption(ctx context.Context) (string, error) {
	const newer, older = "-save-offload-code=", "-fsycl-dump-device-code="
	out, err := t.ask(ctx, "-###", newer+".", os.DevNull)
	if out.Exit != 0 || strings.Contains(out.Text(), "unknown argument") || len(driver.Parse(out.Text()).Jobs) == 0 {
		return older, err
	}
	return newer, err
}

// syclSteps has the link, which is where device code is made, keep the PTX or SPIR-V.
func syclSteps(p *compileLink, l layout, save string) recipe {
	r := objectSteps(p, l)
	r.link = p.linkCommand(r.object, l.path(programFile), save+l.path(codeFolder))
	r.listings = func() []string { return filesIn(l.path(codeFolder), "") }
	return r
}

// syclAMDSteps links twice, which costs little beside the compile: AMD's code
// comes out of lld, which keeps no listing while it makes the real thing.
func syclAMDSteps(p *compileLink, l layout) recipe {
	r := objectSteps(p, l)
	r.emit = p.linkCommand(r.object, l.path(tempFolder, programFile), emitLinked("")...)
	r.listings = func() []string { return filesIn(l.path(codeFolder), ".s") }
	return r
}

func intelCandidates(p *compileLink) candidates {
	var narrow []string
	if p.Language == kernel.SYCL {
		// A SYCL build takes seconds, so what most often helps comes first.
		narrow = []string{
			"-foffload-fp32-prec-sqrt", "-fdenormal-fp-math=ieee", "-foffload-fp32-prec-div",
			"-fsycl-fp32-prec-sqrt", "-fno-gpu-flush-denormals-to-zero",
		}
	}
	if !p.toolchain.isOneAPI() {
		c := clangCandidates(p)
		c.narrow = append(narrow, c.narrow...)
		return c
	}
	if p.Language != kernel.SYCL {
		narrow = []string{"-no-ftz", "-no-fma", "-fimf-precision=high"}
	}
	models := []string{"-fno-finite-math-only", "-fno-unsafe-math-optimizations", "-fno-fast-math", "-fp-model=precise"}
	return candidates{
		narrow: slices.Concat(narrow, clangMath),
		broad:  slices.Concat(models, p.afterOfast()),
		levels: slices.Concat([]string{"-fp-model=strict"}, lowerLevels),
	}
}

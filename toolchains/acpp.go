package toolchains

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// acppFamily is AdaptiveCpp, once hipSYCL and Open SYCL. Its driver adds options
// to a command of clang or of the host's compiler, which also gets --version and -###.
var acppFamily = family{
	name:    "acpp",
	version: matchVersion(`^ +(?:AdaptiveCpp|hipSYCL|Open SYCL) version: ([0-9][0-9.]*[0-9])`),
	// It answers the first that it knows.
	versionOptions: []string{"--acpp-version", "--hipsycl-version"},
	runTime:        []string{"-lacpp-rt", "-lhipSYCL-rt"},
	drivers:        []string{"acpp", "syclcc"},
	languages:      []kernel.Language{kernel.SYCL},
	adopts:         []kernel.Language{kernel.C, kernel.CXX, kernel.CUDA, kernel.HIP},
	adoptsAlways:   true,
	configure:      configureACPP,
	candidates:     acppCandidates,
	frontDriver:    "acpp",
	variables:      clangVariables,
	commonFlags:    commonHostFlags,
	dialect: dialect{
		dryRun:      "-###",
		saveTemps:   "-save-temps=obj",
		allowUnused: []string{"-Wno-unused-command-line-argument"}, // gcc passes over this spelling
		// acpp takes a command for a link unless some word ends as a source does.
		noToolkit: []string{"-nocudainc", "-nocudalib", "-I", "probe.cpp"},
	},
}

// acppTargets is an option or a variable that names the targets, under any of the project's names.
var acppTargets = regexp.MustCompile(`^(--(acpp|hipsycl|opensycl)-(targets|platform|gpu-arch)|(ACPP|HIPSYCL|OPENSYCL)_(TARGETS|PLATFORM|GPU_ARCH))$`)

func configureACPP(ctx context.Context, p *compileLink) error {
	flow, err := p.askACPP(ctx)
	if p.Target != "" && (err != nil || target.Loaded(p.Target, flow.targets) == "") && !p.namesACPPTargets() {
		// A target that is given outranks the default of the shell or the installation.
		backend := map[target.Kind]string{target.CPU: "omp", target.NVIDIA: "cuda:" + p.Target, target.AMD: "hip:" + p.Target}[target.KindOf(p.Target)]
		if backend == "" {
			return problem(verdict.Unsupported, "acpp reaches the target %s only through generic, %s", p.Target, whyNotGeneric)
		}
		p.added.both = []string{p.toolchain.acppOption("targets=" + backend)}
		if flow.generic {
			p.caveat("this is for %s, and acpp's default here is generic, whose code may differ", p.added.both[0])
		}
		flow, err = p.askACPP(ctx)
	}
	switch {
	case err != nil:
		return err
	case flow.generic:
		return problem(verdict.Unsupported, "acpp builds for generic, %s: give --acpp-targets=omp, cuda:sm_NN or hip:gfxNNN", whyNotGeneric)
	case flow.otherwise != "":
		return problem(verdict.Unsupported, "acpp builds %s, and flagmatrix reads only clang's own passes: give one GPU back end in --acpp-targets", flow.otherwise)
	}
	if err := p.chooseAmong(ctx, flow.targets); err != nil {
		return err
	}
	if p.side() == driver.Host {
		// A kernel over an nd_range runs in fibres, where the usual kind is a loop that may be vectorised.
		p.added.compile = []string{"-DFMH_PLAIN_RANGE"}
		p.added.steps = func(p *compileLink, l layout) recipe { return objectSteps(p, l) }
		return nil
	}
	p.added.steps, p.added.kernelName = offloadSteps, acppKernelName
	p.added.stubs = []string{"curand_mtgp32_kernel.h"} // as for clang's CUDA
	p.added.implied = flow.offload
	if p.side() == driver.AMD {
		p.added.ltoOptions = map[string]bool{"-fgpu-rdc": true, "-fno-gpu-rdc": false}
	}
	return nil
}

const whyNotGeneric = "whose code is made as the program runs, where flagmatrix cannot read it"

func (p *compileLink) namesACPPTargets() bool {
	for name := range p.toolchain.ownEnv {
		if acppTargets.MatchString(name) {
			return true
		}
	}
	return slices.ContainsFunc(p.allUnits(), func(u Unit) bool { name, _ := u.option(); return acppTargets.MatchString(name) })
}

// acppOption spells an option for this release.
func (t *Toolchain) acppOption(name string) string {
	if strings.Contains(t.banner, "AdaptiveCpp version") {
		return "--acpp-" + name
	}
	return "--hipsycl-" + name
}

// acppFlow is how acpp would compile a source.
type acppFlow struct {
	// targets has the GPUs first, and offload the options that name them to clang.
	targets []string
	offload []Unit
	generic bool
	// otherwise says how the GPU's code is built, if not within one command of clang.
	otherwise string
}

// askACPP leaves it to acpp to weigh its options, variables and configuration.
func (p *compileLink) askACPP(ctx context.Context) (acppFlow, error) {
	t := p.toolchain
	out, err := t.ask(ctx, slices.Concat([]string{t.acppOption("dryrun")}, p.flagsOf(p.compileUnits()), p.added.both, []string{"-c", p.row().File})...)
	if err != nil {
		return acppFlow{}, err
	}
	if out.Exit != 0 {
		return acppFlow{}, errors.New(summarise(colour.ReplaceAllString(out.Text(), "")))
	}
	return readACPPFlow(out.Stdout)
}

// readACPPFlow reads the commands of a dry run, which have no quotes.
func readACPPFlow(text string) (flow acppFlow, err error) {
	var commands [][]Unit
	for line := range strings.Lines(text) {
		if strings.Contains(line, " -D__HIPSYCL__ ") || strings.Contains(line, " -D__ACPP__ ") {
			commands = append(commands, Units(strings.Fields(line)[1:]))
		}
	}
	if len(commands) == 0 {
		return flow, problem(verdict.Failed, "acpp's dry run shows no compile: %q", shorten(firstLine(text)))
	}
	command := commands[len(commands)-1]
	enables := func(backend string) bool {
		return slices.ContainsFunc(values(command, "-D"), func(macro string) bool { return strings.HasSuffix(macro, "_ENABLE_"+backend+"_TARGET__") })
	}
	for _, list := range values(command, offloadOptions...) {
		flow.targets, flow.offload = append(flow.targets, strings.Split(list, ",")...), append(flow.offload, Unit{Words: []string{"--offload-arch=" + list}})
	}
	switch flow.generic = enables("LLVM_SSCP"); {
	case len(commands) > 1:
		flow.otherwise = "in explicit multipass mode"
	case len(flow.targets) == 0 && enables("CUDA"):
		flow.otherwise = "with nvc++"
	}
	// Beside a GPU's back end there is always a sequential one for the host, which nobody asks about.
	if !flow.generic && (len(flow.targets) == 0 || given(command, "-fopenmp")) {
		flow.targets = append(flow.targets, string(target.CPU))
	}
	return flow, nil
}

// acppKernelName is the name that acpp's plug-in gives a kernel in a listing, or is empty.
// An empty __acpp_kernel_name_template with the same arguments stands beside it.
func acppKernelName(listing, symbol string) string {
	return regexp.MustCompile(fmt.Sprintf(`\b_Z\d+__[a-z]+_kernelI(?:\w*I)?%d%sE+vv\b`, len(symbol), regexp.QuoteMeta(symbol))).FindString(listing)
}

func acppCandidates(p *compileLink) candidates {
	c := clangCandidates(p)
	switch p.side() {
	case driver.NVIDIA:
		c.narrow = slices.Concat(clangOffloadCandidates[kernel.CUDA], clangMath)
	case driver.AMD:
		c.narrow = slices.Concat(clangOffloadCandidates[kernel.HIP], clangMath)
	case driver.Host, driver.Neither, driver.SPIRV: // either compiler may be beneath, and refuses the other's
		gcc := gccCandidates(p)
		c.narrow, c.broad = slices.Concat(gcc.narrow, c.narrow), slices.Concat(c.broad, gcc.broad)
	}
	return c
}

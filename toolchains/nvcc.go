package toolchains

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

var nvccFamily = family{
	name:        "nvcc",
	version:     matchVersion(`^Cuda compilation tools, release [0-9.]+, V([0-9][0-9.]*)`),
	drivers:     []string{"nvcc"},
	languages:   []kernel.Language{kernel.CUDA},
	passesOn:    true,
	adopts:      []kernel.Language{kernel.CXX},
	configure:   configureNVCC,
	candidates:  nvccCandidates,
	listOptions: nvccOptions,
	variables:   nvccVariables,
	commonFlags: [][]string{{}, {"--use_fast_math"}},
	dialect:     dialect{dryRun: "--dryrun", hostOption: "-Xcompiler"},
}

var (
	nvccArchOptions = []string{"-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code"}
	nvccName        = regexp.MustCompile(`\b(sm|compute|lto)_[0-9]{2,3}[af]?\b`)
)

func configureNVCC(ctx context.Context, p *compileLink) error {
	t := p.toolchain
	p.added.steps = nvccSteps
	p.added.compile = []string{"-x", "cu"}
	p.added.ltoOptions = map[string]bool{"-dlto": true, "--dlink-time-opt": true}
	// nvcc reads these as if they were on its command line.
	units := slices.Concat(Units(driver.Words(t.env["NVCC_PREPEND_FLAGS"])), p.compileUnits(), Units(driver.Words(t.env["NVCC_APPEND_FLAGS"])))
	if !given(units, "-ccbin", "--compiler-bindir") && t.env["NVCC_CCBIN"] == "" {
		// An environment brings a host compiler that its nvcc accepts; the system's may be too new.
		if host := t.inPrefix("g++"); host != "" {
			p.added.both = []string{"-ccbin", host}
		} else if t.env.lookPath(t.dir, "gcc") == "" {
			return problem(verdict.Missing, "nvcc needs a host compiler, and gcc is not on PATH")
		}
	}
	if p.onHost() {
		p.added.viaHostDriver = true
		return configureHost(ctx, p)
	}
	named := nvccTargets(units)
	if !given(units, nvccArchOptions...) {
		p.chooseGPU(ctx, target.NVIDIA)
		p.added.both, named = append(p.added.both, "-arch="+p.Target), []string{p.Target}
	} else if len(named) == 0 {
		var err error
		if named, err = p.askNVCCTargets(ctx); err != nil {
			return err
		}
	}
	if err := p.chooseAmong(ctx, named); err != nil {
		return err
	}
	if p.jit { // the PTX is that of the compile, whatever the link makes for other GPUs
		p.added.ltoOptions, p.added.ignoresLTO = nil, true
	}
	return nil
}

// nvccTargets lists the GPUs that the flags name. PTX that is left to the GPU's
// driver counts as the oldest GPU that takes it.
func nvccTargets(units []Unit) []string {
	codes := values(units, "-code", "--gpu-code")
	if archs := values(units, "-arch", "--gpu-architecture"); len(codes) == 0 && len(archs) > 0 {
		codes = archs[len(archs)-1:]
	}
	for _, pair := range values(units, "-gencode", "--generate-code") {
		_, code, _ := strings.Cut(pair, "code=")
		code, _, _ = strings.Cut(code, "arch=")
		codes = append(codes, code)
	}
	var named []string
	for _, name := range nvccName.FindAllString(strings.Join(codes, " "), -1) {
		_, number, _ := strings.Cut(name, "_")
		named = append(named, "sm_"+number)
	}
	return named
}

// askNVCCTargets learns what -arch=native or -arch=all stands for.
func (p *compileLink) askNVCCTargets(ctx context.Context) ([]string, error) {
	out, err := p.askJobs(ctx)
	if err != nil {
		return nil, err
	}
	named := distinct(slices.DeleteFunc(driver.Parse(out.Text()).Images(), target.IsPTX))
	if len(named) == 0 {
		return nil, fmt.Errorf("nvcc finds no target in the flags: %s", summarise(out.Text()))
	}
	return named, nil
}

// nvccSteps keeps nvcc's own intermediate files, the PTX among them.
func nvccSteps(p *compileLink, l layout) recipe {
	keep := []string{"--keep", "--keep-dir", l.path(codeFolder)}
	r := objectSteps(p, l, keep...)
	r.link = p.linkCommand(r.object, l.path(programFile), keep...)
	r.listings = func() []string { return filesIn(l.path(codeFolder), ".ptx") }
	r.choose = nvccPTX
	if l.lto {
		// Asked for PTX, nvlink writes it under the name of its cubin, which the next tool refuses.
		r.emit = p.linkCommand(r.object, l.path(tempFolder, programFile), "-Xnvlink", "--emit-ptx", "--keep", "--keep-dir", l.path(tempFolder))
		r.listings, r.choose = func() []string { return filesIn(l.path(tempFolder), ".cubin") }, nil
	}
	return r
}

// nvccPTX picks the PTX that the target's code is made from, which may be that of an older GPU.
func nvccPTX(paths []string, jobs []driver.Job) []string {
	for _, tool := range []string{"ptxas", "cicc"} {
		for _, job := range jobs {
			if i := slices.IndexFunc(paths, job.Has); i >= 0 && job.Tool() == tool {
				return paths[i : i+1]
			}
		}
	}
	return nil
}

func nvccCandidates(p *compileLink) candidates {
	if p.onHost() {
		return gccCandidates(p)
	}
	return candidates{narrow: []string{"-prec-sqrt=true", "-prec-div=true", "-ftz=false", "-fmad=false"}}
}

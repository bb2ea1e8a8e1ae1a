package toolchains

import (
	"context"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

var hipccFamily = family{
	name:          "hipcc",
	version:       matchVersion(`^HIP version: *([0-9][0-9.]*)`),
	drivers:       []string{"hipcc"},
	languages:     []kernel.Language{kernel.HIP},
	passesOn:      true,
	mathLibraries: []string{"-lm"},
	adopts:        []kernel.Language{kernel.CXX, kernel.CUDA},
	configure:     configureHipcc,
	candidates:    clangCandidates,
	listOptions:   clangOptions,
	frontDriver:   "hipcc",
	variables:     hipccVariables,
	commonFlags:   [][]string{{}, {"-ffast-math"}},
	dialect:       clangDialect,
}

// configureHipcc adds no paths: hipcc knows where its ROCm is.
func configureHipcc(ctx context.Context, p *compileLink) error {
	if banner := p.toolchain.banner; clangVersion(banner) == "" && strings.Contains(banner, "NVIDIA") {
		return problem(verdict.Unsupported, "this hipcc hands its work to nvcc: ask about nvcc itself")
	}
	if p.onHost() {
		return configureHost(ctx, p)
	}
	p.added.implied = Units(driver.Words(p.toolchain.env["HIPCC_COMPILE_FLAGS_APPEND"]))
	if !given(p.compileUnits(), offloadOptions...) {
		if defaults := p.hipccDefaults(ctx); len(defaults) > 0 {
			p.added.both = append(p.added.both, "--offload-arch="+strings.Join(defaults, ","))
		}
	}
	return configureOffload(ctx, p, target.AMD)
}

// hipccDefaults lists the GPUs that hipcc builds for when its command line names none.
func (p *compileLink) hipccDefaults(ctx context.Context) []string {
	const variable = "HCC_AMDGPU_TARGET"
	t := p.toolchain
	// gfx000 is how rocm_agent_enumerator, whose output people put there, lists the CPU.
	listed := slices.DeleteFunc(strings.Split(t.env[variable], ","), func(arch string) bool { return arch == "" || arch == "gfx000" })
	// A target that is given outranks the shell's default, but must agree with the command's own.
	if _, own := t.ownEnv[variable]; len(listed) > 0 && (own || p.Target == "" || target.Loaded(p.Target, listed) != "") {
		p.note("%s names %s", variable, joinNames(listed))
		return listed
	}
	if given(p.added.implied, offloadOptions...) {
		return distinct(t.foundGPUs(ctx, target.AMD).targets)
	}
	return nil
}

package toolchains

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// openCLCandidates is short, since OpenCL has no option that undoes another.
var openCLCandidates = []string{"-cl-fp32-correctly-rounded-divide-sqrt", "-cl-opt-disable"}

// plumbOpenCL builds the host side only. The user's flags are the options of
// the program that the host side builds when it runs.
func plumbOpenCL(ctx context.Context, p *Plan) error {
	t := p.toolchain
	p.buildOptions = flatten(p.allUnits())
	p.both, p.compileOnly, p.linkOnly = nil, nil, nil
	p.plumbing.steps = func(p *Plan, l layout) recipe { return objectSteps(p, l) }
	p.plumbing.compile = []string{"-x", "c"}
	if p.Target == "" {
		p.Target = string(cpu)
		if t.prefix == "" && (t.foundGPU(ctx, nvidiaGPU) != "" && t.hasVendor("nvidia") || t.foundGPU(ctx, amdGPU) != "" && t.hasVendor("amd")) {
			p.Target = string(anyGPU)
		}
		p.note("no target was given, so it is %s", p.Target)
	}
	if runtime.GOOS == "darwin" {
		p.plumbing.libraries = []string{"-framework", "OpenCL"}
		return nil
	}
	return p.plumbLoader(ctx)
}

// plumbLoader finds OpenCL's header and loader: the environment's own, else the
// compiler's, else those of a GPU's toolkit.
func (p *Plan) plumbLoader(ctx context.Context) error {
	t := p.toolchain
	use := func(root string) bool {
		for _, lib := range []string{"lib", "lib64"} {
			loader := filepath.Join(root, lib, "libOpenCL.so")
			if root != "" && isFile(loader) && isFile(filepath.Join(root, "include", "CL", "cl.h")) {
				p.plumbing.compile = append(p.plumbing.compile, "-I"+filepath.Join(root, "include"))
				p.plumbing.libraries = []string{loader, "-Wl,-rpath-link," + filepath.Dir(loader)}
				return true
			}
		}
		return false
	}
	if use(t.prefix) {
		return nil
	}
	header, err := t.ask(ctx, "-M", "-x", "c", "-include", "CL/cl.h", os.DevNull)
	if err != nil {
		return err
	}
	if header.Exit == 0 {
		p.plumbing.libraries = []string{"-lOpenCL"}
		return nil
	}
	if slices.ContainsFunc(slices.Concat(t.cudaRoots(), t.rocmRoots()), use) {
		return nil
	}
	return problem(verdict.Missing, "OpenCL's header CL/cl.h was not found: install the headers and the loader, such as Debian's ocl-icd-opencl-dev")
}

// vendorsFolder is where the loader learns of OpenCL's platforms.
func (t *Toolchain) vendorsFolder() string {
	if own := filepath.Join(t.prefix, "etc", "OpenCL", "vendors"); t.prefix != "" && len(filesIn(own, ".icd")) > 0 &&
		t.ownEnv["OCL_ICD_VENDORS"] == "" && t.ownEnv["OCL_ICD_FILENAMES"] == "" {
		return own
	}
	if folder := t.env["OCL_ICD_VENDORS"]; isFolder(folder) {
		return folder
	}
	return systemVendors
}

const systemVendors = "/etc/OpenCL/vendors"

func (t *Toolchain) hasVendor(name string) bool {
	return slices.ContainsFunc(namesIn(t.vendorsFolder()), func(file string) bool { return strings.Contains(file, name) })
}

// platformLibraries lists what the files in a vendors folder name.
func platformLibraries(folder string) []string {
	var libraries []string
	for _, file := range filesIn(folder, ".icd") {
		if text, err := os.ReadFile(file); err == nil && firstLine(string(text)) != "" {
			libraries = append(libraries, firstLine(string(text)))
		}
	}
	return libraries
}

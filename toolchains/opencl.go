package toolchains

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// openCL is the front end whose kernels are compiled by the device. The user's
// flags are the options of that compile. Only the host side is built here, as
// plain C with no flags.
type openCL struct {
	*Plan
	frontEnd // of the host side, whose commands are the only ones
	platform string
	options  []string
}

func takesOpenCL(f *family, row *language.Row) bool {
	return row.Harness == language.OpenCL && slices.Contains(f.languages, kernel.C)
}

func planOpenCL(ctx context.Context, p *Plan, flags userFlags, platform string) (frontEnd, error) {
	t := p.toolchain
	if p.Target == "" {
		p.Target = string(target.CPU)
		hasGPU := func(kind target.Kind, vendor string) bool {
			return len(t.foundGPUs(ctx, kind).targets) > 0 && t.hasVendor(vendor)
		}
		if t.prefix == "" && (hasGPU(target.NVIDIA, "nvidia") || hasGPU(target.AMD, "amd")) {
			p.Target = string(target.AnyGPU)
		}
		p.note("no target was given, so it is %s", p.Target)
	}
	p.ownUpTo(t.runEnv, openCLVariables)
	host := plainHost(t)
	host.added.usesRunTime = true
	return &openCL{Plan: p, frontEnd: host, platform: platform, options: flatten(flags.allUnits())}, addOpenCLLoader(ctx, host)
}

// openCLVariables add build options, each on one platform.
var openCLVariables = []string{"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"}

// candidates has few remedies, since OpenCL has no option that undoes another. The looser ones are the standard's.
func (*openCL) candidates([]string) candidates {
	return candidates{
		narrow: []string{"-cl-fp32-correctly-rounded-divide-sqrt"}, levels: []string{"-cl-opt-disable"},
		looser: []string{
			"-cl-single-precision-constant", "-cl-denorms-are-zero", "-cl-mad-enable", "-cl-no-signed-zeros",
			"-cl-finite-math-only", "-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math",
		},
	}
}

// jobsWith has only the options to go by, since a device's compiler shows no jobs.
func (p *openCL) jobsWith(_ context.Context, appended []string) (string, error) {
	return fmt.Sprintf("%q", distinct(slices.Concat(p.options, appended))), nil
}

func (p *openCL) identify(ctx context.Context, id *identity) error {
	// The printers decide whether there is code to read.
	id.addFacts(p.platform, p.options, p.toolchain.bitcodePrinters())
	id.addArguments(p.options)
	id.addPlatforms()
	return p.frontEnd.identify(ctx, id)
}

func (p *openCL) build(ctx context.Context, dir string, source kernel.Source) (*Build, error) {
	b, err := p.frontEnd.build(ctx, dir, source)
	if err != nil {
		return nil, err
	}
	p.trace(ctx, source.Device)
	program := b.Program
	program.Language, program.Target, program.Platform = p.Language, p.Target, p.platform
	program.DeviceSource, program.BuildOptions = source.Device, p.options

	// What the host's driver did has no bearing on the kernels.
	b.Driver, b.claim = append([]string{}, driver.Options(p.options)...), claim{}
	b.claim.addRunTime("", p.options)
	b.code = emitted{absent: errors.New("OpenCL's kernels are compiled on a device, and none gave its binary")}
	b.takeBinary = func(ctx context.Context, binary []byte) error {
		return b.code.takeBinary(ctx, p.toolchain, dir, binary)
	}
	return b, nil
}

// TakeOpenCL is Loaded for a caller that holds the program's binary, which may be
// nil, and the names of the bits in each type's cl_device_fp_config.
func (b *Build) TakeOpenCL(ctx context.Context, program []byte, fpConfig map[number.Type][]string) error {
	if b.takeBinary == nil {
		return nil
	}
	b.claim.addDevice(func(t number.Type) bool { return len(fpConfig[t]) > 0 && !slices.Contains(fpConfig[t], "CL_FP_DENORM") })
	return b.takeBinary(ctx, program)
}

// addOpenCLLoader finds OpenCL's header and loader: the environment's own, else the
// compiler's, else those of a GPU's toolkit.
func addOpenCLLoader(ctx context.Context, p *compileLink) error {
	t := p.toolchain
	if runtime.GOOS == "darwin" {
		p.added.libraries = []string{"-framework", "OpenCL"}
		return nil
	}
	use := func(root string) bool {
		for _, lib := range []string{"lib", "lib64"} {
			loader := filepath.Join(root, lib, "libOpenCL.so")
			if root != "" && isFile(loader) && isFile(filepath.Join(root, "include", "CL", "cl.h")) {
				p.added.compile = append(p.added.compile, "-I"+filepath.Join(root, "include"))
				p.added.libraries = []string{loader, "-Wl,-rpath-link," + filepath.Dir(loader)}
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
		p.added.libraries = []string{"-lOpenCL"}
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
	if folder := t.runEnv["OCL_ICD_VENDORS"]; isFolder(folder) {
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

package toolchains

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/code/amdgpu"
	"github.com/flagmatrix/flagmatrix/internal/code/arm64"
	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/llvm"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx"
	"github.com/flagmatrix/flagmatrix/internal/code/spirv"
	"github.com/flagmatrix/flagmatrix/internal/code/x86"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// maxListing is the size of the largest file of emitted code that is read.
const maxListing = 256 << 20

// emitted is the code of a build's target. A compiler may split it into modules.
type emitted struct {
	modules []*module
	// absent says why there are no modules.
	absent string
}

// module is one file of emitted code. It is parsed once, when first needed.
type module struct {
	path, text string
	parse      func() (reader, error)
}

// reader is a parsed module, in any format.
type reader interface {
	Read(kernel.Signature, flow.Context) (verdict.Reading, error)
}

// emulator is a parsed module of GPU code.
type emulator interface {
	Emulate(kernel.Signature) (kernel.Runner, error)
}

func newModule(path, text string, parse func(string) (reader, error)) *module {
	return &module{path: path, text: text, parse: sync.OnceValues(func() (reader, error) { return parse(text) })}
}

var (
	ptxTarget = regexp.MustCompile(`(?m)^\.target (sm_[0-9]+)`)
	amdTarget = regexp.MustCompile(`(?m)^\s*\.amdgcn_target\s+"[^"]*-(gfx[^":]+)`)
)

// spirvMagic starts a little-endian SPIR-V module.
const spirvMagic = "\x03\x02\x23\x07"

// collect runs the recipe's twin, and keeps the listings of the plan's target.
func (b *Build) collect(ctx context.Context, r recipe) error {
	p := b.plan
	if p.Language == kernel.OpenCL {
		b.code.absent = "OpenCL's kernels are compiled on a device, and none gave its binary"
		return nil
	}
	b.code.absent = fmt.Sprintf("the compiler left no listing for %s", p.Target)
	if b.layout.deferred {
		b.code.absent = "the code is made at the link, and the linker left no listing of it"
	}
	if r.twin != nil {
		// A linker may write its listings beside its temporary files.
		env := p.toolchain.compilerEnv(b.layout.dir).with("TMPDIR", b.layout.path(codeFolder))
		_, err := b.step(ctx, env, r.twin)
		if refused := (*BuildError)(nil); errors.As(err, &refused) {
			b.code.absent += ": " + refused.Summary
		} else if err != nil {
			return err
		}
	}
	parse, wanted := b.format()
	if parse == nil {
		b.code.absent = fmt.Sprintf("flagmatrix cannot read %s code", b.arch)
		return nil
	}
	for _, path := range b.ptxOfTarget(r.listings()) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxListing {
			continue
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return problem(verdict.Failed, "cannot read the emitted code: %v", err)
		}
		if text := string(data); wanted(text) {
			b.code.modules = append(b.code.modules, newModule(path, text, parse))
		}
	}
	return nil
}

// format gives the parser of the plan's code, and tells that code from the other
// files that a compiler leaves: lists, objects and code for other targets.
func (b *Build) format() (parse func(string) (reader, error), wanted func(text string) bool) {
	p := b.plan
	targets := func(directive *regexp.Regexp) func(string) bool {
		return func(text string) bool {
			groups := directive.FindStringSubmatch(text)
			return groups != nil && isText(text) && (groups[1] == device(p.Target) || p.toolchain.Family == nvcc && !b.layout.deferred)
		}
	}
	assembly := func(text string) bool {
		return (strings.Contains(text, ".text") || strings.Contains(text, "__TEXT")) && isText(text)
	}
	switch side := p.side(); {
	case side == driver.NVIDIA:
		return b.parsePTX, targets(ptxTarget)
	case side == driver.AMD:
		return parseAMDGPU, targets(amdTarget)
	case side == driver.SPIRV:
		return parseSPIRV, func(text string) bool { return strings.HasPrefix(text, spirvMagic) }
	case b.arch == "amd64":
		return parseX86, assembly
	case b.arch == "arm64":
		return parseARM64, assembly
	}
	return nil, nil
}

// isText allows for the zero that ends a C string.
func isText(text string) bool { return !strings.Contains(strings.TrimRight(text, "\x00"), "\x00") }

var (
	parseAMDGPU = parser(amdgpu.Parse)
	parseX86    = parser(x86.Parse)
	parseARM64  = parser(arm64.Parse)
	parseLLVM   = parser(llvm.Parse)
	parseSPIRV  = parser(func(text string) (*spirv.Module, error) { return spirv.Parse([]byte(text)) })
)

func parser[M reader](parse func(string) (M, error)) func(string) (reader, error) {
	return func(text string) (reader, error) { return parse(text) }
}

func (b *Build) parsePTX(text string) (reader, error) {
	m, err := ptx.Parse(strings.TrimRight(text, "\x00"))
	if err != nil {
		return nil, err
	}
	for _, job := range b.jobs {
		if isPtxas(job) {
			m.NoFusing = job.Value("--fmad") == "false" || job.Value("-fmad") == "false"
		}
	}
	return m, nil
}

// ptxOfTarget narrows nvcc's files to the PTX that the target's code is made from,
// which may be that of an older GPU.
func (b *Build) ptxOfTarget(paths []string) []string {
	if b.plan.toolchain.Family != nvcc || b.layout.deferred {
		return paths
	}
	for _, tool := range []string{"ptxas", "cicc"} {
		for _, job := range b.jobs {
			if i := slices.IndexFunc(paths, job.Has); i >= 0 && job.Tool() == tool {
				return paths[i : i+1]
			}
		}
	}
	return nil
}

// holding finds the module that defines a kernel, and parses it.
func (b *Build) holding(sig kernel.Signature) (*module, reader, error) {
	if len(b.code.modules) == 0 {
		return nil, nil, errors.New(b.code.absent)
	}
	// A label, which link-time optimisation may have renamed, an entry of PTX, or one of SPIR-V.
	var marks []string
	for _, name := range []string{sig.Symbol, "_" + sig.Symbol, "_ZTS" + strconv.Itoa(len(sig.Symbol)) + sig.Symbol} {
		marks = append(marks, "\n"+name+":", "\n"+name+".", ".entry "+name+"(", name+"\x00")
	}
	for _, m := range b.code.modules {
		if len(b.code.modules) == 1 || slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(m.text, mark) }) {
			parsed, err := m.parse()
			return m, parsed, err
		}
	}
	return nil, nil, fmt.Errorf("the emitted code has no kernel %s", sig.Symbol)
}

// Read follows the emitted code of a kernel to its stored result. The error says
// why there is no code to read.
func (b *Build) Read(ctx context.Context, sig kernel.Signature) (*verdict.Reading, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	_, parsed, err := b.holding(sig)
	if err != nil {
		return nil, err
	}
	reading, err := parsed.Read(sig, b.flowContext())
	if err != nil {
		return nil, err
	}
	return &reading, nil
}

// Emulate returns a Runner that executes a kernel's GPU code in software. The
// error is a *kernel.NotEmulatedError.
func (b *Build) Emulate(sig kernel.Signature) (kernel.Runner, error) {
	if side := b.plan.side(); side != driver.NVIDIA && side != driver.AMD {
		return nil, &kernel.NotEmulatedError{Reason: "only PTX and AMDGPU code can be emulated"}
	}
	_, parsed, err := b.holding(sig)
	if err != nil {
		return nil, &kernel.NotEmulatedError{Reason: err.Error()}
	}
	return parsed.(emulator).Emulate(sig)
}

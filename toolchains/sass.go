package toolchains

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/sass"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// SASS is the machine code that ptxas makes of one kernel and its callees.
type SASS struct {
	Listing []verdict.Line
	// Count is the number of instructions. It is too low if Incomplete is set.
	Count      int
	Incomplete bool
	// Note is set if ptxas fuses operations that the PTX shows apart.
	Note string
}

// SASS disassembles a kernel for an NVIDIA target. The error is a
// *verdict.Problem if a tool broke down; any other says why there is no SASS.
func (b *Build) SASS(ctx context.Context, sig kernel.Signature) (*SASS, error) {
	if b.assembly == nil {
		return nil, errors.New("only NVIDIA's targets have SASS")
	}
	return b.assembly.sass(ctx, sig)
}

func (b *compilation) sass(ctx context.Context, sig kernel.Signature) (*SASS, error) {
	if b.plan.disassembler() == "" {
		return nil, errors.New("neither nvdisasm nor cuobjdump was found")
	}
	m, err := b.code.holding(sig)
	if err != nil {
		return nil, err
	}
	code, err := m.PTX()
	if err != nil {
		return nil, err
	}
	name, err := code.Entry(sig)
	if err != nil {
		return nil, err
	}
	built, err := b.machineCode(ctx, m, name)
	if err != nil {
		return nil, err
	}
	result := &SASS{Listing: built.Marked(), Count: built.Count, Incomplete: built.Incomplete}
	if code.MayFuse(sig) && !b.layout.lto {
		unfused, err := b.machineCode(ctx, m, name, "--fmad=false")
		if err != nil {
			return nil, err
		}
		result.Note = sass.Fusing(built, unfused)
	}
	return result, nil
}

// disassembler finds nvdisasm, or else cuobjdump, or nothing.
func (p *compileLink) disassembler() string {
	t := p.toolchain
	folders := []string{filepath.Dir(resolved(t.Path))}
	for _, root := range append(values(p.allUnits(), "--cuda-path"), t.cudaRoots()...) {
		folders = append(folders, filepath.Join(root, "bin"))
	}
	env := t.env.prepend("PATH", folders...)
	for _, name := range []string{"nvdisasm", "cuobjdump"} {
		if path := env.lookPath(t.dir, name); path != "" {
			return path
		}
	}
	return ""
}

// machineCode disassembles a module once for each list of extra ptxas options.
func (b *compilation) machineCode(ctx context.Context, m module, name string, extra ...string) (*sass.Kernel, error) {
	disassembly, err := b.disassemblies.get(m.path+strings.Join(extra, " "), func() (*sass.Disassembly, error) {
		cubin, err := b.cubin(ctx, m, extra)
		if err != nil {
			return nil, err
		}
		return b.disassembly(ctx, cubin)
	})
	if err != nil {
		return nil, err
	}
	return disassembly.Kernel(name)
}

// disassembly has each instruction's line of PTX, where the cubin does and the tool can print it.
func (b *compilation) disassembly(ctx context.Context, cubin string) (*sass.Disassembly, error) {
	argv := []string{b.plan.disassembler(), "-c", "-gp", cubin}
	if filepath.Base(argv[0]) == "cuobjdump" {
		argv = []string{argv[0], "-sass", cubin}
	}
	text, err := b.plan.toolchain.tool(ctx, b.layout.dir, argv...)
	if err != nil {
		return nil, err
	}
	return sass.Parse(text)
}

// cubin finds the build's own machine code, or else makes it again.
func (b *compilation) cubin(ctx context.Context, m module, extra []string) (string, error) {
	isLink := func(job driver.Job) bool { return job.Tool() == "nvlink" }
	if i := slices.IndexFunc(b.jobs, isLink); i >= 0 && b.layout.lto && !b.plan.jit {
		return b.jobs[i].Value("-o"), nil
	}
	if job, err := b.ptxas(); err == nil && len(extra) == 0 && isFile(job.Value("-o")) {
		return job.Value("-o"), nil
	}
	return b.assemble(ctx, m.path, extra)
}

// assemble repeats the driver's ptxas job on a file of PTX.
func (b *compilation) assemble(ctx context.Context, path string, extra []string) (string, error) {
	job, err := b.ptxas()
	if err != nil {
		return "", err
	}
	argv := []string{b.toolOf(job)}
	for _, arg := range job[1:] {
		if arg != "-o" && arg != "--output-file" && !strings.HasPrefix(arg, b.layout.dir+"/") {
			argv = append(argv, arg)
		}
	}
	cubin := path + strings.Join(extra, "") + ".cubin"
	_, err = b.plan.toolchain.tool(ctx, b.layout.dir, slices.Concat(argv, extra, []string{path, "-o", cubin})...)
	return cubin, err
}

// toolOf is the path of a job's program.
func (b *compilation) toolOf(job driver.Job) string {
	if strings.Contains(job[0], "/") {
		return job[0]
	}
	return b.plan.toolchain.env.with("PATH", b.toolPath).lookPath(b.plan.toolchain.dir, job[0])
}

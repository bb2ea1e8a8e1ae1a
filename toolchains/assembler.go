package toolchains

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/sass"
	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// assembler is what turns a build's PTX into machine code. It writes beside the
// modules that it is given, so those must lie in the build's folder.
type assembler struct {
	toolchain      *Toolchain
	dir, processor string
	// job is ptxas, by its path, and its options. If it is nil, absent says why.
	job    driver.Job
	absent error
	// cubin is the build's own machine code, if it was kept. atLink is set if no ptxas makes that.
	cubin  string
	atLink bool
	// disassembler is the path of nvdisasm or cuobjdump, or empty.
	disassembler string

	disassemblies keep.Memo[string, *sass.Disassembly]
	releases      keep.Memo[string, string]
}

// errNoPtxas is the absence of a ptxas for PTX that is known to go through one. The model is then assumed to hold.
var errNoPtxas = errors.New("no ptxas was found")

// newAssembler serves PTX that no driver made. ptxas is a path, or empty if there is none.
// processor is the architecture as ptxas names it, such as sm_90a, and options go after that.
func (t *Toolchain) newAssembler(dir, processor, ptxas string, options ...string) *assembler {
	a := &assembler{toolchain: t, dir: dir, processor: processor, absent: errNoPtxas}
	if ptxas != "" {
		a.job, a.absent = slices.Concat([]string{ptxas, "-arch=" + processor}, options), nil
		a.disassembler = t.disassembler(filepath.Dir(resolved(ptxas)))
	}
	return a
}

// cudaTool finds the first of these programs that there is: in folders, the conda environment, a toolkit, or on PATH.
func (t *Toolchain) cudaTool(folders []string, names ...string) string {
	for _, root := range t.cudaRoots() {
		folders = append(folders, filepath.Join(root, "bin"))
	}
	env := t.env.prepend("PATH", folders...)
	for _, name := range names {
		if path := env.lookPath(t.dir, name); path != "" {
			return path
		}
	}
	return ""
}

func (t *Toolchain) findPtxas() string { return t.cudaTool(nil, "ptxas") }

func (t *Toolchain) disassembler(folders ...string) string {
	return t.cudaTool(folders, "nvdisasm", "cuobjdump")
}

// addAssembler adds a ptxas, which may be empty, and the disassembler that newAssembler would give it.
func (s *identity) addAssembler(ptxas string) {
	if ptxas != "" {
		s.addTool(ptxas, s.toolchain.env)
		s.addFacts(ptxas, s.toolchain.disassembler(filepath.Dir(resolved(ptxas))))
	}
}

func (p *compileLink) disassembler() string {
	folders := []string{filepath.Dir(resolved(p.toolchain.Path))}
	for _, root := range values(p.allUnits(), "--cuda-path") {
		folders = append(folders, filepath.Join(root, "bin"))
	}
	return p.toolchain.disassembler(folders...)
}

// driversAssembler repeats the job that makes the machine code which the target runs.
func (b *compilation) driversAssembler() *assembler {
	p := b.plan
	a := &assembler{toolchain: p.toolchain, dir: b.layout.dir, processor: p.processor, disassembler: p.disassembler(), atLink: b.layout.lto}
	ptxas := slices.IndexFunc(b.jobs, isPtxas)
	switch {
	case a.atLink:
		a.absent = errors.New("the machine code is made at the link")
		if i := slices.IndexFunc(b.jobs, func(job driver.Job) bool { return job.Tool() == "nvlink" }); i >= 0 && !p.jit {
			a.cubin = b.jobs[i].Value("-o")
		}
	case p.jit || ptxas < 0:
		a.absent = errLeftToDriver
	default:
		job := b.jobs[ptxas]
		a.job = driver.Job{b.toolOf(job)}
		for _, arg := range job[1:] {
			if arg != "-o" && arg != "--output-file" && !strings.HasPrefix(arg, b.layout.dir+"/") {
				a.job = append(a.job, arg)
			}
		}
		if isFile(job.Value("-o")) {
			a.cubin = job.Value("-o")
		}
	}
	return a
}

var errLeftToDriver = errors.New("the build leaves its PTX for the GPU's driver to assemble")

// toolOf is the path of a job's program.
func (b *compilation) toolOf(job driver.Job) string {
	if strings.Contains(job[0], "/") {
		return job[0]
	}
	return b.plan.toolchain.env.with("PATH", b.toolPath).lookPath(b.plan.toolchain.dir, job[0])
}

// assemble runs ptxas on a file of PTX, and returns the path of the machine code.
func (a *assembler) assemble(ctx context.Context, path string, extra []string) (string, error) {
	if a.job == nil {
		return "", a.absent
	}
	cubin := path + strings.Join(extra, "") + ".cubin"
	_, err := a.toolchain.tool(ctx, a.dir, slices.Concat(a.job, extra, []string{path, "-o", cubin})...)
	return cubin, err
}

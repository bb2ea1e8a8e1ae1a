package toolchains

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/sass"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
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
	a := b.assembly
	if a.disassembler == "" {
		return nil, errors.New("neither nvdisasm nor cuobjdump was found")
	}
	m, sig, err := b.code.holding(sig)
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
	built, err := a.machineCode(ctx, m, name)
	if err != nil {
		return nil, err
	}
	result := &SASS{Listing: built.Marked(), Count: built.Count, Incomplete: built.Incomplete}
	if code.MayFuse(sig) && !a.atLink {
		unfused, err := a.machineCode(ctx, m, name, "--fmad=false")
		if err != nil {
			return nil, err
		}
		result.Note = sass.Fusing(built, unfused)
	}
	return result, nil
}

// machineCode disassembles a module once for each list of extra ptxas options.
func (a *assembler) machineCode(ctx context.Context, m module, name string, extra ...string) (*sass.Kernel, error) {
	disassembly, err := a.disassemblies.Get(m.path+strings.Join(extra, " "), func() (*sass.Disassembly, error) {
		if a.cubin != "" && (a.atLink || len(extra) == 0) {
			return a.disassembly(ctx, a.cubin)
		}
		cubin, err := a.assemble(ctx, m.path, extra)
		if err != nil {
			return nil, err
		}
		return a.disassembly(ctx, cubin)
	})
	if err != nil {
		return nil, err
	}
	return disassembly.Kernel(name)
}

// disassembly has each instruction's line of PTX, where the cubin does and the tool can print it.
func (a *assembler) disassembly(ctx context.Context, cubin string) (*sass.Disassembly, error) {
	argv := []string{a.disassembler, "-c", "-gp", cubin}
	if filepath.Base(argv[0]) == "cuobjdump" {
		argv = []string{argv[0], "-sass", cubin}
	}
	text, err := a.toolchain.tool(ctx, a.dir, argv...)
	if err != nil {
		return nil, err
	}
	return sass.Parse(text)
}

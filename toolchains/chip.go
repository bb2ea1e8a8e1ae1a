package toolchains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx"
	"github.com/flagmatrix/flagmatrix/internal/code/sass"
	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// EmulateChip is Emulate with a model of an NVIDIA GPU that has this special-function unit.
// An instruction keeps its envelope if the unit lacks its table, or if the build's ptxas is not
// known to expand it as the model does. The notes name those. With a nil unit, all keep it.
func (b *Build) EmulateChip(ctx context.Context, sig kernel.Signature, unit *sfu.Unit) (kernel.Runner, []string, error) {
	if !b.code.forGPU {
		return nil, nil, code.ErrNotEmulated
	}
	m, sig, err := b.code.holding(sig)
	if err != nil {
		return nil, nil, &kernel.NotEmulatedError{Reason: err.Error()}
	}
	decoded, err := m.PTX()
	if err != nil {
		runner, err := m.Emulate(sig)
		return runner, nil, err
	}
	var notes []string
	if forms := decoded.Forms(sig); unit != nil && len(forms) > 0 {
		var ptxas ptx.Ptxas
		ptxas, notes = b.assembly.examine(ctx, m, decoded, forms, unit)
		decoded = decoded.Under(ptxas)
	}
	if a := b.assembly; a != nil && a.disassembler != "" && !a.atLink {
		name, _ := decoded.Entry(sig) // without it, nothing is assembled
		decoded = decoded.Settled(sig, func(extra ...string) (*sass.Kernel, error) { return a.machineCode(ctx, m, name, extra...) })
	}
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	if unit == nil {
		runner, err := decoded.Emulate(sig)
		return runner, nil, err
	}
	runner, err := decoded.EmulateChip(sig, unit)
	return runner, notes, err
}

// examine finds out for which forms the model holds, and has a note for the rest. a is nil if the GPU's driver compiled the kernels.
func (a *assembler) examine(ctx context.Context, m module, decoded *ptx.Module, forms []ptx.Form, unit *sfu.Unit) (ptx.Ptxas, []string) {
	unknown := func(format string, args ...any) (ptx.Ptxas, []string) {
		return ptx.Ptxas{Refuted: forms}, []string{"approximate instructions stay a range, since " + fmt.Sprintf(format, args...)}
	}
	a = cmp.Or(a, &assembler{absent: errLeftToDriver})
	job, assumed := a.job, errors.Is(a.absent, errNoPtxas)
	if job == nil && !assumed {
		return unknown("their expansion cannot be examined: %v", a.absent)
	}
	var notes []string
	samples, unread := a.samples(ctx, m, decoded)
	switch {
	case assumed && !isConfirmed(a.processor):
		return unknown("%v, and without one the model is confirmed only for sm_%d to sm_%d", a.absent, oldestConfirmed, newestConfirmed)
	case assumed:
		notes = append(notes, fmt.Sprintf("%v, so the model takes approximate instructions to be assembled as ptxas %s do with no options",
			a.absent, joinNames(confirmedReleases)))
	case unread != nil:
		if level := fastCompile(job); level != "" && level != "0" {
			return unknown("--Ofast-compile changes what ptxas folds, and its SASS was not read: %v", unread)
		}
		if err := a.checkRelease(ctx); err != nil {
			return unknown("%v, and its SASS was not read: %v", err, unread)
		}
	}
	ptxas := ptx.Ptxas{Unoptimised: !assumed && !optimises(job)}
	model := ptxas.Model(unit)
	for _, f := range forms {
		var err error
		switch {
		case f.Type == number.BF16:
			notes = append(notes, f.Opcode+" stays a range, since the model lacks the unit's bf16 forms")
		case model(f.Instruction) == nil:
			notes = append(notes, f.Opcode+" stays a range, since its table must be measured: flagmatrix record does that beside a GPU")
		case unread == nil:
			err = f.Confirm(samples, unit, model)
		case !f.HoldsOn(target.Capability(a.processor)):
			err = errors.New("it becomes an instruction that is not modelled")
		}
		if err != nil {
			ptxas.Refuted = append(ptxas.Refuted, f)
			notes = append(notes, fmt.Sprintf("%v stays a range, since the model is not confirmed for this ptxas on %s: %v", f, m.Target, err))
		}
	}
	return ptxas, distinct(notes)
}

// optimises reports whether a job of ptxas folds constants. Its last level counts, and debugging implies level 0.
func optimises(job driver.Job) bool {
	levels := optimisationLevel.FindAllStringSubmatch(strings.Join(job, " "), -1)
	return fastCompile(job) != "max" && !job.Has("-g") && !job.Has("--device-debug") && (levels == nil || levels[len(levels)-1][1] != "0")
}

func fastCompile(job driver.Job) string {
	return cmp.Or(job.Value("--Ofast-compile"), job.Value("-Ofc"))
}

var optimisationLevel = regexp.MustCompile(` (?:-O|--opt-level)[ =]?([0-9])\b`)

// samples disassembles what the build's ptxas makes of each approximate instruction in a module.
func (a *assembler) samples(ctx context.Context, m module, decoded *ptx.Module) (*sass.Disassembly, error) {
	if a.disassembler == "" {
		return nil, errors.New("nvdisasm was not found (conda has it as cuda-nvdisasm)")
	}
	path, text := m.path+".samples.ptx", decoded.Samples()
	return a.disassemblies.Get(text, func() (*sass.Disassembly, error) { // where each kernel is a module, many have the same
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			return nil, unwritable(err)
		}
		cubin, err := a.assemble(ctx, path, nil)
		if err != nil {
			return nil, err
		}
		return a.disassembly(ctx, cubin)
	})
}

// The tests confirm the model for these releases of ptxas, on each of these architectures that they have.
var (
	confirmedReleases = []string{"12.4", "12.9", "13.0"}
	releasePattern    = regexp.MustCompile(`release ([0-9]+\.[0-9]+)`)
)

const oldestConfirmed, newestConfirmed = 70, 121

func isConfirmed(processor string) bool {
	n := target.Capability(processor)
	return n >= oldestConfirmed && n <= newestConfirmed
}

func (a *assembler) release(ctx context.Context) (string, error) {
	return a.releases.Get("ptxas", func() (string, error) {
		text, err := a.toolchain.tool(ctx, a.dir, a.job[0], "--version")
		if found := releasePattern.FindStringSubmatch(text); found != nil {
			return found[1], err
		}
		return "of an unknown release", err
	})
}

// checkRelease stands in for a look at the SASS.
func (a *assembler) checkRelease(ctx context.Context) error {
	release, err := a.release(ctx)
	if err != nil || !slices.Contains(confirmedReleases, release) || !isConfirmed(a.processor) {
		return fmt.Errorf("the model is not confirmed for ptxas %s on %s", release, a.processor)
	}
	return nil
}

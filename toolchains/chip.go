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
	m, err := b.code.holding(sig)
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
	if c := b.assembly; c != nil && c.plan.disassembler() != "" && !c.layout.lto {
		name, _ := decoded.Entry(sig) // without it, nothing is assembled
		decoded = decoded.Settled(sig, func(extra ...string) (*sass.Kernel, error) { return c.machineCode(ctx, m, name, extra...) })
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

// examine finds out for which forms the model holds, and has a note for the rest. b is nil if no driver made the code.
func (b *compilation) examine(ctx context.Context, m module, decoded *ptx.Module, forms []ptx.Form, unit *sfu.Unit) (ptx.Ptxas, []string) {
	unknown := func(format string, args ...any) (ptx.Ptxas, []string) {
		return ptx.Ptxas{Refuted: forms}, []string{"approximate instructions stay a range, since " + fmt.Sprintf(format, args...)}
	}
	job, err := b.ptxas()
	if err != nil {
		return unknown("their expansion cannot be examined: %v", err)
	}
	samples, unread := b.samples(ctx, m, decoded)
	if unread != nil {
		if level := fastCompile(job); level != "" && level != "0" {
			return unknown("--Ofast-compile changes what ptxas folds, and its SASS was not read: %v", unread)
		}
		if err := b.checkRelease(ctx, job); err != nil {
			return unknown("%v, and its SASS was not read: %v", err, unread)
		}
	}
	ptxas := ptx.Ptxas{Unoptimised: !optimises(job)}
	model := ptxas.Model(unit)
	var notes []string
	for _, f := range forms {
		var err error
		switch {
		case f.Type == number.BF16:
			notes = append(notes, f.Opcode+" stays a range, since the model lacks the unit's bf16 forms")
		case model(f.Instruction) == nil:
			notes = append(notes, f.Opcode+" stays a range, since its table must be measured: flagmatrix record does that beside a GPU")
		case unread == nil:
			err = f.Confirm(samples, unit, model)
		case !f.HoldsOn(target.Capability(b.plan.processor)):
			err = errors.New("it becomes an instruction that is not modelled")
		}
		if err != nil {
			ptxas.Refuted = append(ptxas.Refuted, f)
			notes = append(notes, fmt.Sprintf("%v stays a range, since the model is not confirmed for this ptxas on %s: %v", f, m.Target, err))
		}
	}
	return ptxas, distinct(notes)
}

// ptxas is the job that makes the machine code which the target runs.
func (b *compilation) ptxas() (driver.Job, error) {
	if b != nil && b.layout.lto {
		return nil, errors.New("the machine code is made at the link")
	}
	if b == nil || b.plan.jit || !slices.ContainsFunc(b.jobs, isPtxas) {
		return nil, errors.New("the build leaves its PTX for the GPU's driver to assemble")
	}
	return b.jobs[slices.IndexFunc(b.jobs, isPtxas)], nil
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
func (b *compilation) samples(ctx context.Context, m module, decoded *ptx.Module) (*sass.Disassembly, error) {
	if b.plan.disassembler() == "" {
		return nil, errors.New("nvdisasm was not found (conda has it as cuda-nvdisasm)")
	}
	path := m.path + ".samples.ptx"
	return b.disassemblies.get(path, func() (*sass.Disassembly, error) {
		if err := os.WriteFile(path, []byte(decoded.Samples()), 0o666); err != nil {
			return nil, unwritable(err)
		}
		cubin, err := b.assemble(ctx, path, nil)
		if err != nil {
			return nil, err
		}
		return b.disassembly(ctx, cubin)
	})
}

// The tests confirm the model for these releases of ptxas, on each of these architectures that they have.
var (
	confirmedReleases = []string{"12.4", "12.9", "13.0"}
	releasePattern    = regexp.MustCompile(`release ([0-9]+\.[0-9]+)`)
)

const oldestConfirmed, newestConfirmed = 70, 121

// checkRelease stands in for a look at the SASS.
func (b *compilation) checkRelease(ctx context.Context, job driver.Job) error {
	release, err := b.releases.get("ptxas", func() (string, error) {
		text, err := b.plan.toolchain.tool(ctx, b.layout.dir, b.toolOf(job), "--version")
		if found := releasePattern.FindStringSubmatch(text); found != nil {
			return found[1], err
		}
		return "of an unknown release", err
	})
	if n := target.Capability(b.plan.processor); err != nil || !slices.Contains(confirmedReleases, release) || n < oldestConfirmed || n > newestConfirmed {
		return fmt.Errorf("the model is not confirmed for ptxas %s on %s", release, b.plan.processor)
	}
	return nil
}

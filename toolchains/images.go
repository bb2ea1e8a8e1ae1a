package toolchains

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// images is the device code that a program holds, by the names that package target knows.
type images struct {
	names []string
	// madeFrom names the PTX that nvcc makes each machine code of.
	madeFrom map[string][]string
}

// images finds what a build for the named targets holds. For NVIDIA only the
// driver knows, since each has its own habits about embedding PTX. If it shows
// nothing, as when it refuses the flags, each name counts as machine code.
func (p *compileLink) images(ctx context.Context, named []string) (images, error) {
	built := images{names: named, madeFrom: map[string][]string{}}
	if !slices.ContainsFunc(named, isKind(target.NVIDIA)) {
		return built, nil
	}
	out, err := p.askJobs(ctx)
	if err != nil {
		return built, err
	}
	view := driver.Parse(out.Text())
	if embedded := view.Images(); len(embedded) > 0 {
		built.names = append(slices.DeleteFunc(slices.Clone(named), isKind(target.NVIDIA)), distinct(embedded)...)
	}
	for _, job := range view.Jobs {
		for _, earlier := range view.Jobs {
			if name := job.Processor(); isPtxas(job) && earlier.Tool() == "cicc" && job.Has(earlier.Value("-o")) {
				built.madeFrom[name] = distinct(append(built.madeFrom[name], earlier.Processor()))
			}
		}
	}
	return built, nil
}

// askJobs has the driver print the jobs that would build a program with the compile's flags.
func (p *compileLink) askJobs(ctx context.Context) (proc.Output, error) {
	t := p.toolchain
	return t.ask(ctx, slices.Concat([]string{t.family.dryRun}, p.flagsOf(p.compileUnits()), p.added.both,
		t.family.noToolkit, p.added.compile, []string{os.DevNull})...)
}

// loadable drops the images that NVIDIA's driver is told to pass over, and names the variable that tells it.
func (e environment) loadable(images []string) (kept []string, because string) {
	kept = slices.Clone(images)
	for _, rule := range []struct {
		// The first variable overrides the second.
		variable, general string
		dropsPTX          bool
	}{{"CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT", false}, {"CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT", true}} {
		if e[rule.variable] == "" {
			rule.variable = rule.general
		}
		if e[rule.variable] != "1" {
			continue
		}
		because = rule.variable
		kept = slices.DeleteFunc(kept, func(image string) bool {
			return target.KindOf(image) == target.NVIDIA && target.IsPTX(image) == rule.dropsPTX
		})
	}
	return kept, because
}

// xnack is the state that an AMD GPU most likely runs in, where its name gives none.
func (e environment) xnack(gpu string) string {
	switch {
	case target.KindOf(gpu) != target.AMD || strings.Contains(gpu, ":xnack"):
		return ""
	case e["HSA_XNACK"] == "1":
		return ":xnack+"
	}
	return ":xnack-"
}

// kernelJobs picks the jobs that bear on the code that the target runs.
func (p *compileLink) kernelJobs(jobs []driver.Job) []driver.Job {
	// nvcc may make a GPU's code from the PTX of an older one, and other PTX beside it.
	var assembled, virtual []string
	for _, job := range jobs {
		if isPtxas(job) && p.makesKernels(job) {
			assembled = append(assembled, job...)
		} else if job.Tool() == "cicc" {
			virtual = append(virtual, job.Processor())
		}
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(job driver.Job) bool {
		switch {
		case job.Tool() != "cicc" || p.side() != driver.NVIDIA:
			return !p.makesKernels(job)
		case len(assembled) > 0:
			return !slices.Contains(assembled, job.Value("-o"))
		case p.jit:
			return job.Processor() != p.image()
		}
		return job.Processor() != target.Loaded(p.processor, virtual) // the link makes the machine code
	})
}

// makesKernels tells the jobs for the target's code from those for the host or another GPU.
func (p *compileLink) makesKernels(job driver.Job) bool {
	switch processor := job.Processor(); {
	case job.Side() != p.side():
		return false
	case processor == "":
		return true
	case isPtxas(job):
		return processor == p.image()
	default:
		return target.Device(processor) == target.Device(p.processor)
	}
}

// image names the code that the target runs.
func (p *compileLink) image() string {
	if p.jit {
		return strings.Replace(p.processor, "sm_", "compute_", 1)
	}
	return p.processor
}

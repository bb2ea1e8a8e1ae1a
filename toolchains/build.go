package toolchains

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/code/sass"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// Build is one compiled cell. Its folder must outlive it.
type Build struct {
	// Program is nil if device code was written but no program; a note says why.
	Program *kernel.Program
	// Foreign is set if the program is for another kind of CPU than this machine's.
	Foreign bool
	// Commands are shell lines, with BUILD for the build folder.
	Commands []string
	// Driver holds the floating-point options, objects and libraries that the driver passes on.
	Driver []string
	// Warnings are the compiler's, about flags.
	Warnings []string
	// Notes are about this build, and do not repeat the plan's.
	Notes []string
	// Depends are the headers that the compile read, which Plan.Identity cannot know.
	Depends []string
	// CompilerTime is the wall time spent in the compiler's processes.
	CompilerTime time.Duration

	plan   *Plan
	layout layout
	jobs   []driver.Job // those that bear on the kernels
	arch   string       // of the host code
	code   emitted
	// startUp names the code that makes a CPU program flush, if any.
	startUp string
	// toolPath is where the driver looks for its tools.
	toolPath      string
	disassemblies memo[*sass.Disassembly]
	// lacksSubnormals marks the types that an OpenCL device always flushes.
	lacksSubnormals map[number.Type]bool
}

// BuildError is a compiler's refusal: the same command will fail again.
type BuildError struct {
	Log string
	// Summary is the line or two that name the cause.
	Summary string
	// Commands are those of the build, as in Build.
	Commands []string
}

func (e *BuildError) Error() string { return e.Summary }

// Build compiles source in dir, a folder of its own that it creates if need be, and leaves nothing
// anywhere else. The error is a *BuildError if the compiler refuses, and a
// *verdict.Problem if it crashes, times out or cannot write.
func (p *Plan) Build(ctx context.Context, dir string, source kernel.Source) (*Build, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	b := &Build{plan: p, layout: p.layout(dir)}
	err = b.perform(ctx, source)
	// Not every listing can be assembled, as when it is bundled with OpenMP's device
	// code. That is no fault of the flags.
	if refused := (*BuildError)(nil); errors.As(err, &refused) && b.linkedListing() {
		b.layout.direct = true
		err = b.perform(ctx, source)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

// linkedListing reports whether the build got as far as linking assembly.
func (b *Build) linkedListing() bool {
	object := b.plan.recipe(b.layout).object
	return filepath.Ext(object) == ".s" && isFile(object)
}

func (b *Build) perform(ctx context.Context, source kernel.Source) error {
	p := b.plan
	if err := p.prepare(b.layout, source.Main); err != nil {
		return err
	}
	compileView, err := b.view(ctx, p.recipe(b.layout).compile)
	if err != nil {
		return err
	}
	b.layout.deferred = p.defers(compileView, b.layout.deferred)
	r := p.recipe(b.layout)
	b.Commands = p.show(r, b.layout.dir)

	compileLog, linkLog, refusal := b.make(ctx, r)
	if refusal != nil && !b.mayHaveDeviceCode(r, refusal) {
		return refusal
	}
	linkView, err := b.view(ctx, r.link)
	if err != nil {
		return err
	}
	b.observe(compileView, linkView)
	if err := b.collect(ctx, r); err != nil {
		return err
	}
	if p.side() == driver.Host {
		b.startUp = b.startUpFlushing()
	}
	if b.Warnings, err = b.warnings(ctx, compileLog, linkLog); err != nil {
		return err
	}
	b.Depends = b.headers()
	if refusal == nil {
		b.Program = b.program(linkView, source)
		return nil
	}
	if len(b.code.modules) == 0 {
		return refusal
	}
	b.Notes = append(b.Notes, "the device code was written, but no program: "+refusal.Error())
	return nil
}

// defers reports whether the kernels' machine code is made at the link.
func (p *Plan) defers(compile driver.View, guess bool) bool {
	// SYCL's device code is always made at the link, and its recipes know that.
	if p.Language == kernel.SYCL || p.Language == kernel.OpenCL {
		return false
	}
	jobs := p.kernelJobs(compile.Jobs)
	for _, job := range slices.Backward(jobs) {
		if job.Tool() == "cicc" {
			// nvcc may be asked for machine code as well, and then the link chooses.
			return job.Defers() && (given(p.allUnits(), "-dlto", "--dlink-time-opt") || !slices.ContainsFunc(jobs, isPtxas))
		}
		if job.Has("-cc1") || strings.HasPrefix(job.Tool(), "cc1") {
			return job.Defers()
		}
	}
	return guess
}

func isPtxas(job driver.Job) bool { return job.Tool() == "ptxas" }

// makesKernels tells the jobs for the plan's target from those for the host or another device.
func (p *Plan) makesKernels(job driver.Job) bool {
	processor := job.Processor()
	return job.Side() == p.side() && (processor == "" || device(processor) == device(p.Target))
}

// make runs the compile and the link, and returns what each printed.
func (b *Build) make(ctx context.Context, r recipe) (compileLog, linkLog string, err error) {
	env := b.plan.toolchain.compilerEnv(b.layout.dir)
	if compileLog, err = b.step(ctx, env, r.compile); err != nil {
		return compileLog, "", err
	}
	if linkLog, err = b.step(ctx, env, r.link); err != nil {
		return compileLog, linkLog, err
	}
	if info, err := os.Stat(b.layout.path(programFile)); err != nil || info.Size() == 0 {
		return compileLog, linkLog, problem(verdict.Failed, "%s reported success but wrote no program", filepath.Base(r.link[0]))
	}
	return compileLog, linkLog, nil
}

// mayHaveDeviceCode reports whether what stopped a build comes after the making
// of device code: the link, an older ptxas, or a tool that is not installed.
func (b *Build) mayHaveDeviceCode(r recipe, stop error) bool {
	var refused *BuildError
	var absent *verdict.Problem
	return b.plan.side() != driver.Host &&
		(errors.As(stop, &refused) && (isFile(r.object) || toolkitMismatch.MatchString(refused.Log)) ||
			errors.As(stop, &absent) && absent.Status == verdict.Missing)
}

// step runs one command of the build.
func (b *Build) step(ctx context.Context, env environment, argv []string) (string, error) {
	out, err := b.run(ctx, env, argv)
	if err != nil {
		return "", err
	}
	log := plain(out.Text(), b.layout.dir)
	if out.Exit == 0 {
		return log, nil
	}
	if err := brokeDown(argv[0], out.Exit, log); err != nil {
		return log, err
	}
	// Some tools blame their input when it is the disk that is full.
	if err := os.WriteFile(b.layout.path(tempFolder, "room"), make([]byte, 1<<20), 0o666); err != nil {
		return log, unwritable(err)
	}
	return log, &BuildError{Log: log, Summary: summarise(log), Commands: b.Commands}
}

func (b *Build) run(ctx context.Context, env environment, argv []string) (proc.Output, error) {
	out, err := b.plan.toolchain.run(ctx, env, argv)
	b.CompilerTime += out.Elapsed
	return out, err
}

// view asks the driver what a command would run.
func (b *Build) view(ctx context.Context, argv []string) (driver.View, error) {
	t := b.plan.toolchain
	out, err := b.run(ctx, t.compilerEnv(b.layout.dir), t.dryRun(argv))
	if err != nil {
		return driver.View{}, err
	}
	return driver.Parse(out.Text()), brokeDown(t.Path, out.Exit, plain(out.Text(), b.layout.dir))
}

func (t *Toolchain) dryRun(argv []string) []string {
	return slices.Insert(slices.Clone(argv), 1, t.family.dryRun)
}

// observe keeps what the driver says about the kernels.
func (b *Build) observe(compile, link driver.View) {
	p := b.plan
	b.arch = architecture(compile)
	b.toolPath = cmp.Or(compile.Variables["PATH"], p.toolchain.env["PATH"])
	if p.Language == kernel.OpenCL {
		b.Driver = append([]string{}, driver.Options(p.buildOptions)...)
		return
	}
	b.jobs = p.kernelJobs(slices.Concat(compile.Jobs, link.Jobs))
	b.Driver = driver.Passed(b.jobs, func(path string) bool { return strings.HasPrefix(path, b.layout.dir+"/") })
}

// kernelJobs picks the jobs that bear on the kernels.
func (p *Plan) kernelJobs(jobs []driver.Job) []driver.Job {
	// nvcc may make a GPU's code from the PTX of an older one.
	inputs := map[string]bool{}
	for _, job := range jobs {
		if isPtxas(job) && p.makesKernels(job) {
			for _, arg := range job {
				inputs[arg] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(job driver.Job) bool {
		return !p.makesKernels(job) && (job.Tool() != "cicc" || !inputs[job.Value("-o")])
	})
}

// headers reads the compile's dependency file. Those of a conda environment are
// left out: they are many, and change only with the compiler.
func (b *Build) headers() []string {
	text, err := os.ReadFile(b.layout.path(dependsFile))
	if err != nil {
		return nil
	}
	t := b.plan.toolchain
	var headers []string
	for _, word := range strings.Fields(strings.NewReplacer("\\\n", " ", `\ `, "\x00", `\#`, "#", "$$", "$").Replace(string(text))) {
		path := absolute(t.dir, strings.ReplaceAll(word, "\x00", " "))
		if !strings.HasPrefix(path, b.layout.dir+"/") && (t.prefix == "" || !strings.HasPrefix(path, t.prefix+"/")) && isFile(path) {
			headers = append(headers, path)
		}
	}
	return distinct(headers)
}

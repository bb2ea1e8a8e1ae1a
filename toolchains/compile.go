package toolchains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// compileLink is the front end of a driver that compiles a source and links a program.
type compileLink struct {
	*Plan
	userFlags
	// processor is what the code that the target runs is built for, such as sm_80
	// for sm_89. jit is set where that code is PTX, which the GPU's driver compiles.
	processor string
	jit       bool
	// runsOn lists the GPUs on which a run answers for the target, best first.
	// noRun says why there is none.
	runsOn []string
	noRun  string
	// spirv is set where the kernels stay SPIR-V until the program runs.
	spirv bool
	// shared is set where the probe is a shared library, which a plain host loads.
	shared bool
	added  additions
}

// additions are what a family adds to the user's flags. None of it may bear on
// optimisation or floating point.
type additions struct {
	both, compile, link []string
	libraries           []string // they follow the object
	// implied are the flags that the compile gets from a variable, ahead of the user's.
	implied []Unit
	// steps makes the commands of one build.
	steps func(*compileLink, layout) recipe
	// stubs are empty headers or libraries that the compiler asks for but does not need.
	stubs []string
	// ltoOptions holds the options that switch link-time optimisation on or off.
	// ignoresLTO says that the steps are the same either way.
	ltoOptions map[string]bool
	ignoresLTO bool
	// usesRunTime is set where the program loads an OpenCL or SYCL run time.
	usesRunTime bool
	// viaHostDriver is set where the driver only calls another, whose jobs are those that matter.
	viaHostDriver bool
	// noAssembler is set where the driver cannot link the assembly that it writes.
	noAssembler bool
	// fortran is set where the compile writes modules, and lists no headers.
	fortran bool
	// kernelName, if set, finds the name that the compiler has given a kernel in a listing.
	kernelName func(listing, symbol string) string
	// host, if set, replaces the C program that loads a shared library.
	host *sharedHost
}

func takesCompileLink(f *family, row *language.Row) bool {
	return slices.Contains(f.languages, row.Name) || f.passesOn && slices.Contains(language.HostC(), row.Name)
}

func planCompileLink(ctx context.Context, plan *Plan, flags userFlags, platform string) (frontEnd, error) {
	if platform != "" {
		return nil, fmt.Errorf("platform %q picks an OpenCL platform, but the language is %s", platform, plan.Language)
	}
	if i := slices.IndexFunc(flags.allUnits(), Unit.changesOutput); i >= 0 {
		return nil, fmt.Errorf("the flags hold %s, but a whole program must be built in a folder of flagmatrix's own: leave it out", flags.allUnits()[i].Words[0])
	}
	p := &compileLink{Plan: plan, userFlags: flags}
	if err := plan.toolchain.family.configure(ctx, p); err != nil {
		return nil, err
	}
	p.configureShared()
	p.ownUpTo(plan.toolchain.env, plan.toolchain.family.variables)
	return p, nil
}

// plainHost builds C with no flags, for a program whose kernels come from elsewhere.
func plainHost(t *Toolchain) *compileLink {
	return &compileLink{
		Plan: &Plan{toolchain: t, Language: kernel.C, Target: string(target.CPU)},
		added: additions{
			compile: []string{"-x", "c"}, ignoresLTO: true,
			steps: func(p *compileLink, l layout) recipe { return objectSteps(p, l) },
		},
	}
}

// changesOutput reports whether a flag asks for another file than the program.
func (u Unit) changesOutput() bool {
	name, _ := u.option()
	return stops[name] || u.is("-o", "--output-file")
}

// onHost reports whether the kernels are plain functions.
func (p *compileLink) onHost() bool { return p.row().Harness == language.Host }

// compilation is one build of a compileLink, with what only that front end knows of it.
type compilation struct {
	*Build
	plan   *compileLink
	layout layout
	jobs   []driver.Job // those that bear on the kernels
	arch   string       // of the host code
	// toolPath is where the driver looks for its tools.
	toolPath string
	views    []driver.View // all that the driver gave
}

func (p *compileLink) build(ctx context.Context, dir string, source kernel.Source) (*Build, error) {
	b := &compilation{Build: &Build{}, plan: p, layout: p.layout(dir)}
	err := b.perform(ctx, source)
	// Not every listing can be assembled, as when it is bundled with OpenMP's device
	// code. That is no fault of the flags.
	if refused := (*BuildError)(nil); errors.As(err, &refused) && b.linkedListing() {
		b.layout.direct = true
		err = b.perform(ctx, source)
	}
	b.trace(ctx, source.Main, err)
	if err != nil {
		return nil, err
	}
	return b.Build, nil
}

// linkedListing reports whether the build got as far as linking assembly.
func (b *compilation) linkedListing() bool {
	object := b.plan.recipe(b.layout).object
	return filepath.Ext(object) == ".s" && isFile(object)
}

func (b *compilation) perform(ctx context.Context, source kernel.Source) error {
	p := b.plan
	if err := p.prepare(b.layout, source.Main); err != nil {
		return err
	}
	compileView, err := b.view(ctx, p.recipe(b.layout).compile)
	if err != nil {
		return err
	}
	b.layout.lto = p.usesLTO(compileView, b.layout.lto)
	r := p.recipe(b.layout)
	b.Commands = p.show(r, b.layout)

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
	b.recordClaim()
	if p.side() == driver.NVIDIA {
		b.assembly = b.driversAssembler()
	}
	if b.Warnings, err = b.warnings(ctx, compileLog, linkLog); err != nil {
		return err
	}
	b.Depends = b.headers()
	if refusal == nil {
		return b.finish(ctx, r, linkView)
	}
	if len(b.code.modules) == 0 {
		return refusal
	}
	b.Notes = append(b.Notes, "the device code was written, but no program: "+refusal.Error())
	return nil
}

// usesLTO reports whether the kernels' machine code is made at the link.
func (p *compileLink) usesLTO(compile driver.View, guess bool) bool {
	if p.added.ignoresLTO {
		return false
	}
	jobs := p.kernelJobs(compile.Jobs)
	for _, job := range slices.Backward(jobs) {
		if job.Tool() == "cicc" {
			// nvcc may be asked for machine code as well, and then the link chooses.
			return job.LTO() && (given(p.allUnits(), "-dlto", "--dlink-time-opt") || !slices.ContainsFunc(jobs, isPtxas))
		}
		if job.Has("-cc1") || strings.HasPrefix(job.Tool(), "cc1") || job.CompilesFortran() {
			return job.LTO()
		}
	}
	return guess
}

func isPtxas(job driver.Job) bool { return job.Tool() == "ptxas" }

// make runs the compile and the link, and returns what each printed.
func (b *compilation) make(ctx context.Context, r recipe) (compileLog, linkLog string, err error) {
	env := b.plan.toolchain.compilerEnv(b.layout.dir)
	if compileLog, err = b.step(ctx, env, r.compile); err != nil {
		return compileLog, "", err
	}
	if linkLog, err = b.step(ctx, env, r.link); err != nil {
		return compileLog, linkLog, err
	}
	if host := b.plan.hostCommand(b.layout); host != nil {
		if _, err = b.step(ctx, env, host); err != nil {
			return compileLog, linkLog, err
		}
	}
	if info, err := os.Stat(b.layout.path(programFile)); err != nil || info.Size() == 0 {
		return compileLog, linkLog, problem(verdict.Failed, "%s reported success but wrote no program", filepath.Base(r.link[0]))
	}
	return compileLog, linkLog, nil
}

// mayHaveDeviceCode reports whether what stopped a build comes after the making
// of device code: the link, an older ptxas, or a tool that is not installed.
func (b *compilation) mayHaveDeviceCode(r recipe, stop error) bool {
	var refused *BuildError
	var absent *verdict.Problem
	return b.plan.side() != driver.Host &&
		(errors.As(stop, &refused) && (isFile(r.object) || toolkitMismatch.MatchString(refused.Log)) ||
			errors.As(stop, &absent) && absent.Status == verdict.Missing)
}

// step runs one command of the build.
func (b *compilation) step(ctx context.Context, env environment, argv []string) (string, error) {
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
	return log, &BuildError{Log: log, Summary: explainUndefined(log) + summarise(log), Commands: b.Commands, Absent: absentFile(log)}
}

func (b *compilation) run(ctx context.Context, env environment, argv []string) (proc.Output, error) {
	out, err := b.plan.toolchain.run(ctx, env, argv)
	b.CompilerTime += out.Elapsed
	return out, err
}

// view asks the driver what a command would run.
func (b *compilation) view(ctx context.Context, argv []string) (driver.View, error) {
	t := b.plan.toolchain
	out, err := b.run(ctx, t.compilerEnv(b.layout.dir), t.dryRun(argv))
	if err != nil {
		return driver.View{}, err
	}
	if err := brokeDown(t.Path, out.Exit, plain(out.Text(), b.layout.dir)); err != nil {
		return driver.View{}, err
	}
	view, err := b.plan.withHostJobs(ctx, b.layout.dir, driver.Parse(out.Text()))
	b.views = append(b.views, view)
	return view, err
}

// withHostJobs adds what the host's driver would run, where the plan's only calls that.
func (p *compileLink) withHostJobs(ctx context.Context, dir string, view driver.View) (driver.View, error) {
	for _, job := range view.Jobs {
		if !p.added.viaHostDriver || !compilerName.MatchString(job.Tool()) {
			continue
		}
		out, err := p.toolchain.run(ctx, p.toolchain.compilerEnv(dir), append(slices.Clone(job), "-###"))
		if err != nil {
			return view, err
		}
		inner := driver.Parse(out.Text())
		view.Jobs, view.Triple = append(view.Jobs, inner.Jobs...), inner.Triple
	}
	return view, nil
}

func (t *Toolchain) dryRun(argv []string) []string {
	return slices.Insert(slices.Clone(argv), 1, t.family.dryRun)
}

// observe keeps what the driver says about the kernels.
func (b *compilation) observe(compile, link driver.View) {
	p := b.plan
	b.arch = architecture(compile)
	b.toolPath = cmp.Or(compile.Variables["PATH"], p.toolchain.env["PATH"])
	b.jobs = p.kernelJobs(slices.Concat(compile.Jobs, link.Jobs))
	b.Driver = driver.Passed(b.jobs, func(path string) bool { return strings.HasPrefix(path, b.layout.dir+"/") })
}

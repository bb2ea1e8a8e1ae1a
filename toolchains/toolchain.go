// Package toolchains finds, installs and drives compilers, and reads what they
// make of a kernel. It serves package matrix, and is not meant for other programs.
//
// Find gives a Toolchain, Toolchain.Plan settles the language, target and
// commands of one cell, and Plan.Build compiles it. All three types are safe
// for concurrent use.
package toolchains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/conda"
	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/places"
	"github.com/flagmatrix/flagmatrix/internal/proc"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/python"
)

// Spec says which compiler is meant.
type Spec struct {
	// Compiler is a path, or a name on PATH or, with Conda, in that environment.
	// If empty it is cc from PATH, even with Conda, as suits OpenCL's host side.
	Compiler string
	Conda    []string
	Env      map[string]string
	// Unset names the process's variables that are left out. "*" leaves out all,
	// but only for the compiler: a probe still runs as the user's program would.
	Unset []string
	// Dir is where commands run, and what relative paths start from. If empty it
	// is the current folder.
	Dir string
}

// Options are the settings of a whole run.
type Options struct {
	Install  bool          // create a conda environment that is missing
	Local    bool          // ignore Spec.Conda
	Timeout  time.Duration // for each compiler process; zero is no limit
	Progress io.Writer     // for installs; may be nil
}

// Toolchain is a compiler that has answered. It remembers what it learns about
// the machine, so find it once for all its cells, and anew for each run or search.
type Toolchain struct {
	Family  string // such as gcc, clang, intel or nvcc
	Version string
	Path    string

	family  *family
	dir     string
	env     environment // the compiler's: the process's own, less Spec.Unset, with Spec.Env
	runEnv  environment // the same for a probe, but "*" does not clear it
	unset   []string
	ownEnv  map[string]string // Spec.Env alone
	prefix  string            // of the conda environment, if any
	conda   []string          // the packages of that environment
	timeout time.Duration
	banner  string // what --version printed
	// bare is the driver's view of a link with no flags. It shows the host's
	// triple, and by its libraries the language that the driver assumes.
	bare driver.View

	answers  keep.Memo[string, proc.Output]
	needs    keep.Memo[string, []string]
	packages keep.Memo[string, python.Description]
}

// Find locates a compiler and asks it what it is. An error that settles a
// result's status is a *verdict.Problem.
func Find(ctx context.Context, spec Spec, options Options) (*Toolchain, error) {
	t, err := newToolchain(ctx, spec, options)
	if err != nil {
		return nil, err
	}
	if t.Path, err = t.locate(spec.Compiler); err != nil {
		return nil, err
	}
	if err := t.identify(ctx); err != nil {
		return nil, err
	}
	return t, nil
}

// newToolchain has the folder and the environment in which tools are found, but no compiler yet.
func newToolchain(ctx context.Context, spec Spec, options Options) (*Toolchain, error) {
	dir, err := filepath.Abs(spec.Dir)
	if err != nil {
		return nil, err
	}
	if !isFolder(dir) {
		return nil, problem(verdict.Missing, "the folder %s, where the compiler should run, does not exist", dir)
	}
	t := &Toolchain{
		dir: dir, timeout: options.Timeout,
		env: spec.compilerVariables(), runEnv: spec.probeVariables(), unset: spec.Unset, ownEnv: spec.Env,
	}
	if len(spec.Conda) > 0 && !options.Local {
		t.conda = spec.Conda
		if t.prefix, err = condaPrefix(ctx, spec.Conda, options); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func condaPrefix(ctx context.Context, specs []string, options Options) (string, error) {
	if err := conda.Check(specs); err != nil {
		return "", err
	}
	prefix, err := places.Environment(specs)
	if err != nil {
		return "", problem(verdict.Missing, "%v", err)
	}
	if conda.Complete(prefix) {
		return prefix, nil
	}
	packages := strings.Join(specs, " ")
	if !options.Install {
		return "", problem(verdict.Missing, "the conda environment of %s is not installed: "+
			"run again with --install, or with --local to use the compiler on PATH", packages)
	}
	switch err := conda.Install(ctx, prefix, specs, options.Progress); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, conda.ErrNoInstaller):
		return "", problem(verdict.Missing, "cannot install %s: %v; install one of them, or use --local", packages, err)
	case err != nil:
		return "", problem(verdict.Missing, "cannot install %s: %v", packages, err)
	}
	return prefix, nil
}

// locate never follows a link: drivers such as clang++ and ccache act on the
// name that they are called by.
func (t *Toolchain) locate(name string) (string, error) {
	switch {
	case strings.Contains(name, "/"):
		path := absolute(t.dir, name)
		if !isProgram(path) {
			return "", problem(verdict.Missing, "there is no program at %s", path)
		}
		return path, nil
	case name != "" && t.prefix != "":
		if path := t.inPrefix(name); path != "" {
			return path, nil
		}
		return "", problem(verdict.Missing, "the conda environment %s has no %s: add the package that holds it", t.prefix, name)
	}
	name = cmp.Or(name, "cc")
	if path := t.env.lookPath(t.dir, name); path != "" {
		return path, nil
	}
	if row := language.Of(kernel.Language(name)); row != nil && row.Harness == language.Python {
		return "", problem(verdict.Missing, "%s is a package, and no program: name the Python that has it, as in --language %[1]s -- python", name)
	}
	return "", problem(verdict.Missing, "%s is not on PATH", name)
}

// inPrefix finds a program in the conda environment, where gcc and its
// companions carry the name of their target.
func (t *Toolchain) inPrefix(name string) string {
	if t.prefix == "" {
		return ""
	}
	bin := filepath.Join(t.prefix, "bin")
	if path := filepath.Join(bin, name); isProgram(path) {
		return path
	}
	for _, entry := range namesIn(bin) {
		if strings.HasSuffix(entry, "-conda-linux-gnu-"+name) {
			return filepath.Join(bin, entry)
		}
	}
	return ""
}

// identify asks the compiler what it is.
func (t *Toolchain) identify(ctx context.Context) error {
	out, err := t.ask(ctx, "--version")
	if err != nil {
		return err
	}
	if t.recognise(out.Text()) && language.Of(t.family.languages[0]).Harness == language.Host { // no other driver assumes a language
		bare, err := t.ask(ctx, t.family.dryRun, os.DevNull)
		if err != nil {
			return err
		}
		t.bare = driver.Parse(bare.Text())
	}
	for _, f := range families {
		if f.versionOptions == nil || t.family != nil && !t.links(f.runTime) {
			continue
		}
		own, err := t.ask(ctx, f.versionOptions...)
		if err != nil {
			return err
		}
		if f.version(own.Text()) != "" {
			t.recognise(own.Text())
		}
	}
	name, said := filepath.Base(t.Path), firstLine(out.Text())
	switch {
	case t.family != nil:
		return nil
	case out.Exit != 0:
		return problem(verdict.Failed, "%s --version exited with status %d: %s", name, out.Exit, said)
	}
	return problem(verdict.Unsupported, "%s is not gcc, clang, icx, nvcc, hipcc, acpp, gfortran, flang or Python: its --version says %q", name, said)
}

// recognise gives t the family that knows a banner, if one does.
func (t *Toolchain) recognise(banner string) bool {
	known := slices.IndexFunc(families, func(f *family) bool { return f.version(banner) != "" })
	if known >= 0 {
		t.banner, t.family = banner, families[known]
		t.Family, t.Version = t.family.name, t.family.version(banner)
	}
	return known >= 0
}

// versionOptions ask the compiler for its banner.
func (t *Toolchain) versionOptions() []string {
	if t.family.versionOptions != nil {
		return t.family.versionOptions
	}
	return []string{"--version"}
}

// ask runs the compiler for an answer that holds for all cells.
func (t *Toolchain) ask(ctx context.Context, args ...string) (proc.Output, error) {
	return t.askTool(ctx, append([]string{t.Path}, args...)...)
}

// askTool runs a program once, and remembers what it said.
func (t *Toolchain) askTool(ctx context.Context, argv ...string) (proc.Output, error) {
	return t.answers.Get(shellwords.Quote(argv), func() (proc.Output, error) {
		dir, err := scratch()
		if err != nil {
			return proc.Output{}, err
		}
		defer discard(dir)
		// Without a target, hipcc looks for GPUs first, which is slow and may fail.
		env := t.compilerEnv(dir).with("HCC_AMDGPU_TARGET", defaultAMD)
		return t.run(ctx, env, argv)
	})
}

// compilerEnv is the environment of a compiler that works in the folder dir.
func (t *Toolchain) compilerEnv(dir string) environment {
	temp := filepath.Join(dir, tempFolder)
	env := t.env.with("LC_ALL", "C", "TMPDIR", temp, "TMP", temp, "TEMP", temp, "CCACHE_DISABLE", "1")
	if t.prefix != "" {
		env = env.prepend("PATH", filepath.Join(t.prefix, "bin"))
	}
	return env
}

// run starts a program from the user's folder. One that leaves no exit status has failed.
func (t *Toolchain) run(ctx context.Context, env environment, argv []string) (proc.Output, error) {
	out, err := proc.Run(ctx, proc.Command{Argv: argv, Dir: t.dir, Env: env.with("PWD", t.dir).list(), Timeout: t.timeout})
	if err != nil && ctx.Err() == nil {
		err = problem(verdict.Failed, "%v", err)
	}
	return out, err
}

func problem(status verdict.Status, format string, args ...any) error {
	return &verdict.Problem{Status: status, Message: fmt.Sprintf(format, args...)}
}

// tool runs a program on the files of the build in dir, and returns its standard output.
func (t *Toolchain) tool(ctx context.Context, dir string, argv ...string) (string, error) {
	out, err := t.run(ctx, t.compilerEnv(dir).prepend("PATH", filepath.Dir(argv[0])), argv)
	if err != nil {
		return "", err
	}
	log := plain(out.Stderr, dir)
	if err := brokeDown(argv[0], out.Exit, log); err != nil {
		return "", err
	}
	if out.Exit != 0 {
		return "", fmt.Errorf("%s refused: %s", filepath.Base(argv[0]), summarise(log))
	}
	return out.Stdout, nil
}

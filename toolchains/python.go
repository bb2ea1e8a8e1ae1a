package toolchains

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/python"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/python/packages/jax"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/python/packages/triton"
)

// pythonPackages lists the packages that compile kernels.
var pythonPackages = []*python.Package{&triton.Package, &jax.Package}

// pythonFamily drives no compiler itself: the language names the package that does.
var pythonFamily = family{name: "python", version: matchVersion(`^Python ([0-9][0-9a-z.]*)`), languages: language.Names(language.Python)}

var pythonName = regexp.MustCompile(`^python[0-9.]*t?$`)

// pythonPlan is the front end of those packages. One process compiles all of a cell's kernels.
type pythonPlan struct {
	*Plan
	pkg       *python.Package
	flags     []string
	described python.Description
}

func takesPython(f *family, row *language.Row) bool {
	return f == &pythonFamily && row.Harness == language.Python
}

// choosePythonLanguage takes the one package that is installed, where none is named.
func (p *Plan) choosePythonLanguage(ctx context.Context, named kernel.Language) error {
	if p.Language = named; named != "" {
		return nil
	}
	var installed []kernel.Language
	for _, pkg := range pythonPackages {
		if _, err := p.toolchain.describe(ctx, pkg); err == nil {
			installed = append(installed, pkg.Row.Name)
		} else if found := (*verdict.Problem)(nil); !errors.As(err, &found) || found.Status != verdict.Missing {
			return err
		}
	}
	switch len(installed) {
	case 0:
		return problem(verdict.Missing, "%s can import none of the packages that compile kernels: %s", p.toolchain.Path, joinNames(pythonFamily.languages))
	case 1:
		p.Language = installed[0]
		return nil
	}
	return fmt.Errorf("this Python has %s: choose one with --language", joinNames(installed))
}

func planPython(ctx context.Context, p *Plan, flags userFlags, _ string) (_ frontEnd, err error) {
	t := p.toolchain
	if len(flags.linkOnly) > 0 {
		return nil, fmt.Errorf("%s links nothing, so it has no link flags", p.Language)
	}
	pkg := pythonPackages[slices.IndexFunc(pythonPackages, func(pkg *python.Package) bool { return pkg.Row == p.row() })]
	plan := &pythonPlan{Plan: p, pkg: pkg, flags: flatten(flags.compileUnits())}
	p.Family, p.Version = string(p.Language), ""
	if plan.described, err = t.describe(ctx, pkg); err != nil {
		return nil, err
	}
	p.Version = plan.described.Versions[pkg.Modules[0]]
	p.ownUpTo(t.env, pkg.Flags)
	kinds := pkg.Row.Targets
	present := slices.IndexFunc(kinds, func(k target.Kind) bool {
		return p.Target == "" && k != target.CPU && len(t.foundGPUs(ctx, k).targets) > 0
	})
	if kind := kinds[max(0, present)]; kind != target.CPU {
		p.chooseGPU(ctx, kind)
	} else if p.Target == "" {
		p.Target = string(target.CPU)
		p.note("no target was given and no GPU was found, so the target is cpu")
	}
	if target.Features(p.Target) != "" {
		return nil, fmt.Errorf("%s cannot be told a target's features: write %s", p.Language, target.Device(p.Target))
	}
	return plan, nil
}

// describe imports a package, which shows that it works, and which copy it is.
func (t *Toolchain) describe(ctx context.Context, pkg *python.Package) (python.Description, error) {
	return t.packages.Get(pkg.Script, func() (d python.Description, err error) {
		dir, err := scratch()
		if err != nil {
			return d, err
		}
		defer discard(dir)
		if err := t.runScript(ctx, pkg, dir, append([]string{"describe"}, pkg.Modules...), &d); err != nil || d.Failure == nil {
			return d, err
		}
		return d, problem(verdict.Missing, "%s cannot import %s (%s): install it there, or name another Python", t.Path, pkg.Row.Name, shorten(d.Failure.Message))
	})
}

// pythonVariables are added to the user's, as name, value, name, value. The scripts keep JAX from
// a cloud's services too, but a Python may import it as it starts, whichever package is asked for.
func (t *Toolchain) pythonVariables() []string {
	pairs := []string{"PYTHONDONTWRITEBYTECODE", "1", "JAX_PLATFORMS", "cpu", "TPU_SKIP_MDS_QUERY", "1", "JAX_ENABLE_COMPILATION_CACHE", "false"}
	if t.prefix != "" { // a package in the user's home would hide the environment's
		pairs = append(pairs, "PYTHONNOUSERSITE", "1")
	}
	return pairs
}

// pythonEnv also finds the tools beside a Python whose environment is not activated.
func (t *Toolchain) pythonEnv(env environment) environment {
	return env.with(t.pythonVariables()...).with("PATH", strings.TrimPrefix(env["PATH"]+":"+filepath.Dir(t.Path), ":"))
}

// runScript writes a package's scripts to dir, runs one of their commands, and reads its report.
func (t *Toolchain) runScript(ctx context.Context, pkg *python.Package, dir string, words []string, report any) error {
	for name, text := range pkg.Files() {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			return unwritable(err)
		}
	}
	out, err := t.run(ctx, t.pythonEnv(t.compilerEnv(dir)), append([]string{t.Path, filepath.Join(dir, pkg.Script)}, words...))
	if err != nil {
		return err
	}
	// A package may crash as it is unloaded, when its work is done.
	if text, err := os.ReadFile(filepath.Join(dir, python.ReportFile)); err != nil || json.Unmarshal(text, report) != nil {
		if pkg.Refusal != nil && pkg.Refusal.MatchString(out.Text()) {
			return &BuildError{Log: plain(out.Text(), dir), Summary: shorten(pkg.Refusal.FindString(out.Text()))}
		}
		return problem(verdict.Failed, "%s stopped with status %d: %s", pkg.Row.Name, out.Exit, summarise(plain(out.Text(), dir)))
	}
	return nil
}

// words are those of a command of the script, after its name.
func (p *pythonPlan) words(command string) []string {
	return append([]string{command, p.Target}, p.flags...)
}

func (p *pythonPlan) command(dir, command string) []string {
	return append([]string{p.toolchain.Path, dir + "/" + p.pkg.Script}, p.words(command)...)
}

func (p *pythonPlan) commands() []string {
	return []string{shellwords.Quote(p.command(shownFolder, "build"))}
}

func (p *pythonPlan) candidates([]string) candidates {
	c := p.pkg.Candidates(target.KindOf(p.Target))
	var looser []string
	for _, flag := range slices.Concat(c.Narrow, c.Broad) {
		if opposite := otherTruth.Replace(flag); opposite != flag {
			looser = append(looser, opposite)
		}
	}
	return candidates{narrow: c.Narrow, broad: c.Broad, levels: c.Levels, looser: looser}
}

var otherTruth = strings.NewReplacer("=true", "=false", "=false", "=true", "=True", "=False", "=False", "=True")

// jobsWith has only the options to go by, of which the last of each name counts.
func (p *pythonPlan) jobsWith(_ context.Context, appended []string) (string, error) {
	options := map[string]string{}
	for _, flag := range slices.Concat(p.flags, appended) {
		name, _, _ := strings.Cut(flag, "=")
		options[name] = flag
	}
	return fmt.Sprintf("%q", options), nil
}

// identify adds every file of the package, since an editable one changes without a new version.
// A build's trace adds the other modules that it loaded.
func (p *pythonPlan) identify(_ context.Context, id *identity) error {
	id.addFacts(p.described.Versions)
	for _, folder := range p.described.Folders {
		_ = filepath.WalkDir(folder+"/", func(path string, entry fs.DirEntry, err error) error { // what cannot be listed cannot be loaded
			if err == nil && entry.Name() == "__pycache__" {
				return fs.SkipDir
			}
			id.add(path)
			return nil
		})
	}
	if t := p.toolchain; target.KindOf(p.Target) == target.NVIDIA {
		id.addAssembler(cmp.Or(t.pythonEnv(t.compilerEnv(id.scratch)).lookPath(t.dir, "ptxas"), t.findPtxas()))
	}
	return nil
}

func (p *pythonPlan) standalone(dir string, source kernel.Source, launcher []string) map[string]string {
	t := p.toolchain
	s := newRunScript(t, dir)
	here := "."
	if t.namesOwnFile(Units(p.flags)) {
		here = dir
		s.add("cd " + s.quote(t.dir))
	}
	s.setVariables(func(name string) bool { return hasAnyPrefix(name, p.pkg.Reads...) })
	for pair := range slices.Chunk(t.pythonVariables(), 2) {
		s.add("export " + s.quote(pair[0]+"="+pair[1]))
	}
	s.add(`export PATH="$PATH:$(dirname "$(command -v ` + s.quote(t.Path) + `)")"`)
	s.pkg = p.Family + " " + p.Version
	s.add(s.checkVersion(s.pkg, p.Version, "-c", fmt.Sprintf("import %s; print(%[1]s.__version__)", p.pkg.Modules[0]))...)
	files := p.pkg.Files()
	files[p.row().File] = source.Main
	files["run.sh"] = s.finish(slices.Concat(launcher, p.command(here, "repro")))
	return files
}

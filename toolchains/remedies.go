package toolchains

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// Remedies are flags that may make a result more precise when appended, each as its
// words. They are only worth a try: only a build shows what one does. The later a
// field, and the later a flag within it, the more speed it is likely to cost.
type Remedies struct {
	// Narrow flags each withdraw one liberty.
	Narrow [][]string
	// Calls make the compiler leave a function to the library.
	Calls [][]string
	// Broad flags withdraw many liberties at once.
	Broad [][]string
	// Levels optimise less, which slows the whole program.
	Levels [][]string
}

// candidates are a front end's remedies as text, before the driver is asked about them.
type candidates struct {
	narrow, calls, broad, levels []string
	// looser flags are no remedies, but give precision away. Only a menu has them.
	looser []string
}

func (c candidates) all() []string { return slices.Concat(c.narrow, c.calls, c.broad, c.levels) }

// Candidates lists the flags of every remedy that the compiler's family has, whether
// or not it would change this build: the narrowest first, and lower optimisation levels last.
func (p *Plan) Candidates() [][]string {
	var list [][]string
	for _, text := range distinct(p.frontEnd.candidates(nil).all()) {
		list = append(list, strings.Fields(text))
	}
	return list
}

// Remedies lists those for kernels with this code, and compiles nothing. It leaves out a
// flag that the driver refuses, or with which it would run the same jobs as without it,
// or as with an earlier one.
func (p *Plan) Remedies(ctx context.Context, code string) (Remedies, error) {
	c := p.frontEnd.candidates(calledIn(code))
	texts := distinct(append([]string{""}, c.all()...))
	jobs, err := iter.MapErr(texts, func(text *string) (string, error) { return p.frontEnd.jobsWith(ctx, strings.Fields(*text)) })
	if err != nil {
		return Remedies{}, err
	}
	telling := func(tier []string) (kept [][]string) {
		for _, text := range distinct(tier) {
			// A driver that shows no jobs for the line itself rules nothing out.
			if i := slices.Index(texts, text); jobs[0] == "" || jobs[i] != "" && slices.Index(jobs, jobs[i]) == i {
				kept = append(kept, strings.Fields(text))
			}
		}
		return kept
	}
	return Remedies{telling(c.narrow), telling(c.calls), telling(c.broad), telling(c.levels)}, nil
}

func (p *compileLink) candidates(called []string) candidates {
	c := p.toolchain.family.candidates(p)
	c.looser = slices.Concat(p.toolchain.family.commonFlags...)
	if !p.onHost() || p.added.fortran { // a GPU has no library to leave a call to, and an intrinsic is no builtin
		return c
	}
	for _, name := range called {
		c.calls = append(c.calls, "-fno-builtin-"+name)
		if p.row().CXX && !strings.HasSuffix(name, "f") { // an overload passes a float on
			c.calls = append(c.calls, "-fno-builtin-"+name+"f")
		}
	}
	if len(called) > 0 { // for what those call in turn
		c.calls = append(c.calls, "-fno-builtin")
	}
	for _, tier := range []*[]string{&c.narrow, &c.calls, &c.broad, &c.levels} {
		*tier = slices.Clone(*tier)
		for i, flag := range *tier {
			(*tier)[i] = strings.Join(p.toolchain.family.forHost(flag), " ")
		}
	}
	return c
}

func (p *compileLink) jobsWith(ctx context.Context, appended []string) (string, error) {
	dir, err := scratch()
	if err != nil {
		return "", err
	}
	defer discard(dir)
	longer := *p
	if len(p.compileOnly) > 0 {
		longer.compileOnly = slices.Concat(p.compileOnly, Units(appended))
	} else {
		longer.both = slices.Concat(p.both, Units(appended))
	}
	l := longer.layout(dir)
	r := longer.recipe(l)
	// A driver wants its inputs to be there, even if it is only to say what it would do.
	if err := errors.Join(longer.prepare(l, ""), os.WriteFile(r.object, nil, 0o666)); err != nil {
		return "", err
	}
	// The names of temporary files, and of the compile itself, differ from run to run.
	random := regexp.MustCompile(regexp.QuoteMeta(dir) + `[^\s,:="]*|-(cuid|fsycl-unique-prefix)=\w+`)
	var text strings.Builder
	for _, argv := range [][]string{r.compile, r.link} {
		view, err := longer.jobsOf(ctx, dir, argv)
		if err != nil || len(view.Jobs) == 0 {
			return "", err
		}
		if p.side() != driver.Host && !p.spirv { // what only the host is given cannot change a GPU's results
			view.Jobs = longer.kernelJobs(view.Jobs)
		}
		for _, job := range view.Jobs {
			text.WriteString(random.ReplaceAllString(strings.Join(job, " "), "") + "\n")
		}
	}
	return text.String(), nil
}

// jobsOf has no jobs for a command that the driver refuses.
func (p *compileLink) jobsOf(ctx context.Context, dir string, argv []string) (driver.View, error) {
	t := p.toolchain
	out, err := t.run(ctx, t.compilerEnv(dir), t.dryRun(argv))
	// An older clang's dry run exits 0 after an error.
	if err != nil || out.Exit != 0 || driverError.MatchString(out.Text()) {
		return driver.View{}, err
	}
	return p.withHostJobs(ctx, dir, driver.Parse(out.Text()))
}

var driverError = regexp.MustCompile(`(?m)^\S+: error: `)

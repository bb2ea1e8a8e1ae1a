package toolchains

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
)

// Request is one cell, as the user gave it. Language and Target may be empty.
type Request struct {
	Language kernel.Language
	Target   string
	Platform string // a part of an OpenCL platform's name
	// Flags go to the compile and to the link, and the others to one step only,
	// after Flags.
	Flags, CompileFlags, LinkFlags []string
	// Suffixes are those of a pasted command's sources. If there are any, the
	// driver says which language it takes them for, and Language is only a guess.
	Suffixes []string
	// Leading are those of Flags that stood before a pasted command's inputs.
	Leading []string
}

// Plan is a cell with its defaults settled.
type Plan struct {
	Language kernel.Language
	Target   string
	// Family and Version are the compiler's: the toolchain's own, or those of a Python's package.
	Family, Version string
	Notes           []string
	// Caveats are those of Notes that say where the build is not the one asked for.
	Caveats []string
	// File is set by PlanFile, with the kernel and the binding that it found.
	File *kernel.File
	// Kinds is what the flags make of Fortran's kinds.
	Kinds language.Kinds

	toolchain *Toolchain
	frontEnd  frontEnd
}

// frontEnd is one way to build a cell's kernels. Each of its methods serves the
// Plan's method of that name.
type frontEnd interface {
	commands() []string
	// candidates is given the functions that the kernels call.
	candidates(called []string) candidates
	// jobsWith is a text that differs if what the driver would run does. It is empty if the driver refuses.
	jobsWith(ctx context.Context, appended []string) (string, error)
	// identify adds all that could change the result of a build.
	identify(context.Context, *identity) error
	// build gives a program, the listings of its kernels, and the driver's claim.
	build(ctx context.Context, dir string, source kernel.Source) (*Build, error)
	standalone(dir string, source kernel.Source, launcher []string) map[string]string
}

// frontEnds lists the ways to build. The first that takes a language has it.
var frontEnds = []struct {
	takes func(*family, *language.Row) bool
	// plan settles the target.
	plan func(ctx context.Context, p *Plan, flags userFlags, platform string) (frontEnd, error)
}{
	{takesPython, planPython},
	{takesOpenCL, planOpenCL},
	{takesCompileLink, planCompileLink},
}

// userFlags are a cell's flags, with response files expanded.
type userFlags struct {
	both, compileOnly, linkOnly []Unit
	// leading is how many of both go before the object at the link.
	leading int
}

func (f userFlags) compileUnits() []Unit { return slices.Concat(f.both, f.compileOnly) }

func (f userFlags) allUnits() []Unit { return slices.Concat(f.both, f.compileOnly, f.linkOnly) }

func (r Request) userFlags(dir string) (flags userFlags, err error) {
	for _, list := range []struct {
		words []string
		units *[]Unit
	}{{r.Flags, &flags.both}, {r.CompileFlags, &flags.compileOnly}, {r.LinkFlags, &flags.linkOnly}} {
		words, err := expandResponses(list.words, dir)
		if err != nil {
			return flags, err
		}
		*list.units = withOrigin(Units(words), dir)
		for _, unit := range *list.units {
			if err := unit.checkWhole(); err != nil {
				return flags, err
			}
		}
	}
	// blame tries a part of the flags, which keeps their order.
	for _, unit := range withOrigin(Units(r.Leading), dir) {
		if flags.leading < len(flags.both) && slices.Equal(unit.Words, flags.both[flags.leading].Words) {
			flags.leading++
		}
	}
	return flags, nil
}

// Plan settles the language, the target and the commands of a cell. A
// *verdict.Problem means that something is not installed, or has failed. Any
// other error is a mistake in the request.
func (t *Toolchain) Plan(ctx context.Context, request Request) (*Plan, error) {
	p := &Plan{toolchain: t, Family: t.Family, Version: t.Version, Target: strings.ToLower(request.Target)}
	flags, err := request.userFlags(t.dir)
	if err != nil {
		return nil, err
	}
	if err := p.chooseLanguage(ctx, request, flags.compileUnits()); err != nil {
		return nil, err
	}
	for _, way := range frontEnds {
		if p.row() == nil || !way.takes(t.family, p.row()) {
			continue
		}
		if err := CheckTarget(p.Language, request.Target); err != nil {
			return nil, err
		}
		if p.frontEnd, err = way.plan(ctx, p, flags, request.Platform); err != nil {
			return nil, err
		}
		return p, nil
	}
	return nil, fmt.Errorf("%s cannot build %s kernels: it builds %s", t.Family, p.Language, joinNames(t.family.languages))
}

// Commands lists the commands of a build, as shell lines, and runs nothing.
func (p *Plan) Commands() []string { return p.frontEnd.commands() }

// Standalone returns the files of a folder that needs nothing of flagmatrix:
// source, and run.sh, which builds it as the plan would and starts it behind
// launcher. dir is where the folder will be.
func (p *Plan) Standalone(dir string, source kernel.Source, launcher []string) map[string]string {
	return p.frontEnd.standalone(dir, source, launcher)
}

func (p *Plan) row() *language.Row { return language.Of(p.Language) }

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// caveat is a note that the answer's first sentence must hold. It follows "but".
func (p *Plan) caveat(format string, args ...any) {
	p.note(format, args...)
	p.Caveats = append(p.Caveats, p.Notes[len(p.Notes)-1])
}

// ownUpTo names the variables that act as flags and are inherited, since the line does not show them.
func (p *Plan) ownUpTo(env environment, names []string) {
	for _, name := range names {
		if _, own := p.toolchain.ownEnv[name]; !own && strings.TrimSpace(env[name]) != "" {
			p.caveat(verdict.NoteEnvironment+"%s=%s", name, shellwords.Quote([]string{env[name]}))
		}
	}
}

// joinNames writes "a, b and c".
func joinNames[S ~string](names []S) string { return words.Join(names, "and") }

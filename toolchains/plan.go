package toolchains

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// Request is one cell, as the user gave it. Language and Target may be empty.
type Request struct {
	Language kernel.Language
	Target   string
	Platform string // a part of an OpenCL platform's name
	// Flags go to the compile and to the link, and the others to one step only,
	// after Flags.
	Flags, CompileFlags, LinkFlags []string
}

// Plan is a cell with its defaults settled.
type Plan struct {
	Language kernel.Language
	Target   string
	Notes    []string

	toolchain *Toolchain
	platform  string
	// The user's flags, with response files expanded.
	both, compileOnly, linkOnly []Unit
	// buildOptions are an OpenCL program's. Its host side gets no flags.
	buildOptions []string
	// processor is the target as the flags spell it, such as gfx90a:xnack+.
	processor string
	plumbing  plumbing
}

// plumbing is what a family adds to the user's flags. None of it may bear on
// optimisation or floating point.
type plumbing struct {
	both, compile, link []string
	libraries           []string // they follow the object
	// steps makes the commands of one build.
	steps func(*Plan, layout) recipe
	// stubs are empty headers that the compiler includes but does not need.
	stubs []string
}

// Plan settles the language, the target and the commands of a cell. A
// *verdict.Problem means that something is not installed, or has failed. Any
// other error is a mistake in the request.
func (t *Toolchain) Plan(ctx context.Context, request Request) (*Plan, error) {
	p := &Plan{toolchain: t, Target: strings.ToLower(request.Target), platform: request.Platform}
	for _, list := range []struct {
		flags []string
		units *[]Unit
	}{{request.Flags, &p.both}, {request.CompileFlags, &p.compileOnly}, {request.LinkFlags, &p.linkOnly}} {
		flags, err := expandResponses(list.flags, t.dir)
		if err != nil {
			return nil, err
		}
		*list.units = Units(flags)
		for _, unit := range *list.units {
			if err := unit.checkWhole(); err != nil {
				return nil, err
			}
		}
	}
	if err := p.chooseLanguage(request.Language); err != nil {
		return nil, err
	}
	if err := CheckTarget(p.Language, request.Target); err != nil {
		return nil, err
	}
	if request.Platform != "" && p.Language != kernel.OpenCL {
		return nil, fmt.Errorf("platform %q picks an OpenCL platform, but the language is %s", request.Platform, p.Language)
	}
	plumb := t.family.plumb
	if p.Language == kernel.OpenCL {
		plumb = plumbOpenCL
	} else if i := slices.IndexFunc(p.allUnits(), Unit.changesOutput); i >= 0 {
		return nil, fmt.Errorf("the flags hold %s, but a whole program must be built in a folder of flagmatrix's own: leave it out", p.allUnits()[i].Words[0])
	}
	if err := plumb(ctx, p); err != nil {
		return nil, err
	}
	return p, nil
}

// changesOutput reports whether a flag asks for another file than the program.
func (u Unit) changesOutput() bool {
	name, _ := u.option()
	return stops[name] || u.is("-o", "--output-file", "-shared", "--shared")
}

// languageNames maps the arguments of -x to languages.
var languageNames = map[string]kernel.Language{
	"c": kernel.C, "c++": kernel.CXX, "cu": kernel.CUDA, "cuda": kernel.CUDA, "hip": kernel.HIP,
}

// sourceSuffixes maps the suffixes of source files to languages.
var sourceSuffixes = map[string]kernel.Language{
	".c": kernel.C, ".cc": kernel.CXX, ".cpp": kernel.CXX, ".cxx": kernel.CXX, ".c++": kernel.CXX, ".C": kernel.CXX,
	".cp": kernel.CXX, ".CPP": kernel.CXX, ".cppm": kernel.CXX, ".ixx": kernel.CXX, ".cu": kernel.CUDA, ".hip": kernel.HIP,
}

// flaggedLanguage is the language that flags choose, if any.
func flaggedLanguage(units []Unit) kernel.Language {
	var language kernel.Language
	sycl := false
	for _, unit := range units {
		switch name, value := unit.option(); name {
		case "-x", "--x":
			language = cmp.Or(languageNames[value], language)
		case "-fsycl", "-fno-sycl":
			sycl = name == "-fsycl"
		}
	}
	if sycl {
		return kernel.SYCL
	}
	return language
}

func (p *Plan) chooseLanguage(asked kernel.Language) error {
	t := p.toolchain
	languages := t.family.languages
	flagged := flaggedLanguage(p.compileUnits())
	p.Language = cmp.Or(asked, flagged, p.assumedLanguage())
	switch {
	case p.Language == kernel.OpenCL && slices.Contains(languages, kernel.C):
		return nil
	case len(languages) == 1 && p.Language == kernel.CXX && flagged == "",
		t.Family == hipcc && p.Language == kernel.CUDA:
		// A pasted source's suffix cannot know what the compiler makes of it.
		p.note("the kernels are %s, the only language that flagmatrix builds with %s", languages[0], t.Family)
		p.Language = languages[0]
	case p.Language == kernel.CXX && t.linksByDefault("-lsycl") && slices.Contains(languages, kernel.SYCL):
		p.Language = kernel.SYCL
	case !slices.Contains(languages, p.Language):
		return fmt.Errorf("%s cannot build %s kernels: it builds %s", t.Family, p.Language, joinNames(languages))
	case flagged != "" && flagged != p.Language && (p.Language != kernel.SYCL || flagged != kernel.CXX):
		return fmt.Errorf("the language is %s, but the flags choose %s", p.Language, flagged)
	}
	return nil
}

// assumedLanguage is the language where neither the user nor -x names one.
func (p *Plan) assumedLanguage() kernel.Language {
	t := p.toolchain
	languages := t.family.languages
	if len(languages) == 1 {
		return languages[0]
	}
	gpu := cmp.Or(append([]string{p.Target}, values(p.compileUnits(), offloadOptions...)...)...)
	for _, choice := range []struct {
		language kernel.Language
		likely   bool
	}{
		{kernel.SYCL, t.linksByDefault("-lsycl") || gpu != "" && gpu != "cpu"},
		{kernel.CUDA, kindOf(gpu) == nvidiaGPU},
		{kernel.HIP, kindOf(gpu) == amdGPU},
		{kernel.CXX, t.drivesCXX()},
	} {
		if choice.likely && slices.Contains(languages, choice.language) {
			return choice.language
		}
	}
	return kernel.C
}

// drivesCXX reports whether the compiler was called as a C++ driver, as g++ is.
func (t *Toolchain) drivesCXX() bool { return t.linksByDefault("-lstdc++", "-lc++") }

func (p *Plan) compileUnits() []Unit { return slices.Concat(p.both, p.compileOnly) }

func (p *Plan) allUnits() []Unit { return slices.Concat(p.both, p.compileOnly, p.linkOnly) }

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// joinNames writes "a, b and c".
func joinNames[S ~string](names []S) string {
	text := ""
	for i, name := range names {
		if i == len(names)-1 && i > 0 {
			text += " and "
		} else if i > 0 {
			text += ", "
		}
		text += string(name)
	}
	return text
}

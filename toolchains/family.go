package toolchains

import (
	"context"
	"regexp"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/menu"
)

// families lists the compilers that can be driven. The first that knows a
// banner has it, so those that are built on clang come before clang.
var families = []*family{&acppFamily, &hipccFamily, &nvccFamily, &intelFamily, &flangFamily, &gfortranFamily, &clangFamily, &gccFamily, &pythonFamily}

// family is what sets one kind of compiler apart. Other code reads these fields,
// and never asks for the name.
type family struct {
	name string
	// version reads the version from what --version printed. It returns nothing
	// for a compiler of another family.
	version func(banner string) string
	// versionOptions are set where --version goes to a compiler beneath. Such a family is
	// asked them if that compiler would link one of the libraries in runTime, or is of no known family.
	versionOptions, runTime []string
	// drivers are its programs' names, less a target and a version, the plainest first. They only say
	// which programs are worth asking.
	drivers []string
	// languages are those that it compiles, the plainest first.
	languages []kernel.Language
	// passesOn says that it also has a host compiler build the plain languages.
	passesOn bool
	// adopts lists the languages that mean its first one, where no source or -x says otherwise.
	adopts []kernel.Language
	// adoptsAlways says that neither does.
	adoptsAlways bool
	// configure settles a plan's target, its steps, and what is added to the user's flags.
	configure func(context.Context, *compileLink) error
	// candidates are the flags that fix may try on any kernel.
	candidates func(*compileLink) candidates
	// listOptions asks the compiler for all its options. It is nil if there is no such list.
	listOptions func(context.Context, *compileLink, func(menu.Option) bool) ([]menu.Option, error)
	// frontDriver names the family's own program, where that starts a clang whose defaults
	// are not its own. The driver's jobs then lead past it, so only this name finds it.
	frontDriver string
	// variables add flags behind the command line's back.
	variables []string
	// commonFlags are a usual build and a fast or a careful one.
	commonFlags [][]string

	dialect
	// mathLibraries are what C's maths functions need at the link.
	mathLibraries []string
}

// dialect is how a driver spells what several families share.
type dialect struct {
	// dryRun prints the driver's jobs and runs none.
	dryRun string
	// saveTemps, if set, replaces the user's -save-temps, which would write in their folder.
	saveTemps string
	// allowUnused lets a step under -Werror be given flags that only the other needs.
	allowUnused []string
	// noToolkit lets a dry run for a GPU do without the vendor's headers and libraries.
	noToolkit []string
	// hostOption, if set, goes before an option that is meant for the host's compiler.
	hostOption string
	// cxxLink and cxxLibraries make a C driver link C++.
	cxxLink, cxxLibraries []string
	// ltoSteps builds a CPU's kernels under link-time optimisation.
	ltoSteps func(*compileLink, layout) recipe
}

// forHost spells an option of the host's compiler.
func (d dialect) forHost(option string) []string { return strings.Fields(d.hostOption + " " + option) }

var commonHostFlags = [][]string{{"-O2"}, {"-O3", "-ffast-math"}}

// matchVersion makes a family's version function from patterns with one group each.
func matchVersion(patterns ...string) func(string) string {
	either := regexp.MustCompile("(?m)" + strings.Join(patterns, "|"))
	return func(banner string) string {
		if groups := either.FindStringSubmatch(banner); groups != nil {
			return strings.Join(groups[1:], "")
		}
		return ""
	}
}

// afterOfast is the level that undoes an -Ofast in force, if there is one.
func (p *compileLink) afterOfast() []string {
	level := ""
	for _, unit := range p.compileUnits() {
		if strings.HasPrefix(unit.Words[0], "-O") || unit.Words[0] == "-fast" {
			level = unit.Words[0]
		}
	}
	if level == "-Ofast" || level == "-fast" {
		return []string{"-O3"}
	}
	return nil
}

// lowerLevels are the last resort of fix.
var lowerLevels = []string{"-O2", "-O1", "-O0"}

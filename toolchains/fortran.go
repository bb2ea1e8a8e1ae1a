package toolchains

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/depend"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// gfortranFamily is GCC's driver under another name, so it compiles C too.
var gfortranFamily = family{
	name:    "gfortran",
	version: matchVersion(`^GNU Fortran (?:95 )?\(.*?\) ([0-9]+\.[0-9][0-9.]*)`),
	drivers: []string{"gfortran"},
	configure: func(ctx context.Context, p *compileLink) error {
		return configureFortran(ctx, p, "-cpp", "-ffree-form", "-ffree-line-length-none")
	},
	languages:   append([]kernel.Language{kernel.Fortran}, language.HostC()...),
	listOptions: gccOptions,
	candidates: func(p *compileLink) candidates {
		c := gccCandidates(p)
		c.narrow = append([]string{"-fprotect-parens"}, c.narrow...)
		c.broad = append(c.broad, "-fno-frontend-optimize")
		return c
	},
	commonFlags:   [][]string{{"-O2"}, {"-Ofast"}},
	dialect:       gccFamily.dialect,
	mathLibraries: gccFamily.mathLibraries,
}

var flangFamily = family{
	name:        "flang",
	version:     matchVersion(`flang(?:-new|-\d+)? version ([0-9][0-9.]*)`),
	drivers:     []string{"flang", "flang-new", "amdflang"},
	configure:   configureFlang,
	languages:   []kernel.Language{kernel.Fortran},
	listOptions: clangOptions,
	candidates: func(p *compileLink) candidates {
		return candidates{
			narrow: slices.Concat([]string{"-fprotect-parens", "-fveclib=none", "-fno-fast-real-mod"}, clangMath),
			broad:  slices.Concat(clangModels, p.afterOfast()),
			levels: lowerLevels,
		}
	},
	variables:   flangVariables,
	commonFlags: [][]string{{"-O2"}, {"-Ofast"}},
	dialect:     dialect{dryRun: "-###", saveTemps: "-save-temps=obj", ltoSteps: clangLTOSteps},
}

// flangRunTime is a package of its own since flang 21, and conda's flang comes without it.
const flangRunTime = "flang_rt.runtime"

func configureFlang(ctx context.Context, p *compileLink) error {
	t := p.toolchain
	if err := configureFortran(ctx, p, "-cpp", "-ffree-form"); err != nil {
		return err
	}
	p.added.noAssembler = true
	folders, _ := linkInputs(slices.Concat(linkArguments(p.allUnits(), t.env), slices.Concat(t.bare.Jobs...)), t.dir)
	if !t.links([]string{"-l" + flangRunTime}) || libraryIn(slices.Concat(folders, systemLibraries), flangRunTime) != "" || given(p.allUnits(), sharedOptions...) {
		return nil
	}
	// An empty file serves the linker, and only a kernel that calls the library then fails to link.
	p.note("flang's run-time library is not installed, so the probe is linked without it")
	p.added.compile, p.added.stubs = append(p.added.compile, "-DFMH_NO_RUN_TIME"), []string{"lib" + flangRunTime + ".a"}
	p.added.steps = func(p *compileLink, l layout) recipe {
		r := hostSteps(p, l)
		r.link = append(r.link, "-L"+l.path(stubFolder))
		return r
	}
	return nil
}

// moduleOptions name the folder to which a compile writes its modules, and where it also looks for them.
var moduleOptions = []string{"-J", "-module-dir"}

// configureFortran builds for a CPU. form says how the probe's source is to be read, whatever the user's sources need.
func configureFortran(ctx context.Context, p *compileLink, form ...string) error {
	if err := configureHost(ctx, p); err != nil || p.Language != kernel.Fortran {
		return err
	}
	if standards := values(p.compileUnits(), "-std"); len(standards) > 0 && standards[len(standards)-1] == "f95" {
		return problem(verdict.Unsupported, "the probe needs Fortran 2003 to call C's library, which -std=f95 forbids: ask with -std=f2003")
	}
	if traps := values(p.compileUnits(), "-ffpe-trap"); len(traps) > 0 && traps[len(traps)-1] != "none" {
		p.caveat("the probe runs without the traps of -ffpe-trap=%s, which stop a program in place of some results", strings.Join(traps, ","))
	}
	p.both, p.compileOnly, p.linkOnly = forFortranProbe(p.both), forFortranProbe(p.compileOnly), forFortranProbe(p.linkOnly)
	p.added.compile, p.added.fortran = form, true
	for _, unit := range p.compileUnits() {
		p.Kinds.Apply(unit.Words[0])
	}
	p.added.host = &sharedHost{file: "host.F90", split: splitFortran, arguments: func(l layout) []string {
		return []string{"-J", l.dir, l.path("host.F90"), l.dir + "/" + libraryFile}
	}}
	if i := slices.IndexFunc(p.compileUnits(), func(u Unit) bool { return hasAnyPrefix(u.Words[0], "-fdefault-real", "-fdefault-double") }); i >= 0 {
		p.note("%s changes only types and literals that have no kind: a probe's operands keep theirs", p.compileUnits()[i].Words[0])
	}
	return nil
}

// forFortranProbe keeps the probe's modules out of the user's folder. What it drops changes no kernel:
// -Werror, since flang has no way to spare the harness; what says that the source is preprocessed, as CMake's are for Ninja;
// and the traps that the main program would set, which the first sample would spring.
func forFortranProbe(units []Unit) []Unit {
	units = without(units, "-Werror", "-fpreprocessed", "-nocpp", "-ffpe-trap")
	for i, unit := range units {
		if name, folder := unit.option(); slices.Contains(moduleOptions, name) {
			units[i] = Units([]string{"-I" + folder})[0]
		}
	}
	return units
}

var mainProgram = regexp.MustCompile(`(?ms)^program fmh_main$.*?^end program\n`)

// splitFortran leaves the main program to the host, which links the library.
func splitFortran(_ layout, source string) (library, host string) {
	return mainProgram.ReplaceAllString(source, ""), mainProgram.FindString(source)
}

var (
	usedModule  = regexp.MustCompile(`(?im)(?:^|;)\s*use(?:\s+|\s*(?:,\s*non_intrinsic\s*)?::\s*)(\w+)`)
	includeLeft = regexp.MustCompile(`(?im)^\s*#?\s*include\b`)
)

// traceFortran adds the places where the compile may find a module, which flang does not list. The source holds
// the files that the user's own include from beside them. Any other could include more, so nothing is known then.
func traceFortran(trace *depend.Trace, dir string, job driver.Job, source string) {
	search := depend.Search{Folders: []string{dir}}
	for _, folder := range values(Units(job[1:]), "-I", "-isystem", "-fintrinsic-modules-path") {
		search.Folders = append(search.Folders, absolute(dir, folder))
	}
	for _, groups := range usedModule.FindAllStringSubmatch(source, -1) {
		search.Names = append(search.Names, strings.ToLower(groups[1])+".mod")
	}
	trace.Add(search)
	trace.Incomplete = trace.Incomplete || includeLeft.MatchString(source)
}

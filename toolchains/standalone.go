package toolchains

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// flagVariables add flags behind the command line's back.
var flagVariables = distinct(slices.Concat(nvccVariables, hipccVariables, intelVariables, flangVariables, []string{"ACPP_TARGETS"}))

var (
	clangVariables = []string{"CCC_OVERRIDE_OPTIONS"}
	flangVariables = []string{"FCC_OVERRIDE_OPTIONS"}
	nvccVariables  = []string{"NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "PTXAS_FLAGS"}
	hipccVariables = slices.Concat([]string{"HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND"}, clangVariables)
	intelVariables = slices.Concat(clangVariables, []string{
		"__INTEL_PRE_CFLAGS", "__INTEL_POST_CFLAGS", "ICXCFG", "ICPXCFG", "SYCL_PROGRAM_COMPILE_OPTIONS", "SYCL_PROGRAM_APPEND_COMPILE_OPTIONS",
	})
)

func (p *compileLink) standalone(dir string, source kernel.Source, launcher []string) map[string]string {
	return p.folder(dir, source, launcher, nil, p.toolchain.namesOwnFile(p.allUnits()))
}

// standalone hands the program any build options that hold a path, which its source cannot keep portable.
func (p *openCL) standalone(dir string, source kernel.Source, launcher []string) map[string]string {
	var arguments []string
	if strings.Contains(strings.Join(p.options, ""), "/") {
		arguments = p.options
	}
	return p.frontEnd.(*compileLink).folder(dir, source, launcher, arguments, p.toolchain.namesOwnFile(Units(p.options)))
}

// folder is the source and its run.sh, whose commands start in the toolchain's folder if inProject is set.
func (p *compileLink) folder(dir string, source kernel.Source, launcher, arguments []string, inProject bool) map[string]string {
	t := p.toolchain
	s := newRunScript(t, dir)
	l, origin := layout{dir: "."}, layout{dir: "."}
	if inProject {
		l, origin = layout{dir: dir}, layout{dir: "$ORIGIN"} // the loader's name for the program's folder
		s.add("cd " + s.quote(t.dir))
	}
	s.setVariables(func(name string) bool { return slices.Contains(flagVariables, name) })
	s.add(s.quote(p.compileCommand(l, p.compileUnits(), l.path(objectFile), "-c")...))
	s.add(s.quote(p.linkCommand(l.path(objectFile), p.linked(l))...))
	if host := p.hostCommand(l); host != nil {
		s.add(s.quote(host...))
	}
	if t.prefix != "" {
		s.prepend("LD_LIBRARY_PATH", filepath.Join(t.prefix, "lib"))
		if vendors := t.vendorsFolder(); strings.HasPrefix(vendors, t.prefix) {
			s.add("export " + s.quote("OCL_ICD_VENDORS="+vendors, "OCL_ICD_FILENAMES="+strings.Join(platformLibraries(vendors), ":")))
		}
	}
	p.findLostLibraries(s, l)

	files := p.sources(origin, source.Main)
	files["run.sh"] = s.finish(slices.Concat(launcher, []string{l.dir + "/" + programFile}, arguments))
	return files
}

// setVariables gives the script the toolchain's own variables, and those inherited ones that matter.
func (s *runScript) setVariables(matters func(name string) bool) {
	t := s.t
	for _, name := range distinct(slices.Concat(t.unset, flagVariables)) {
		if _, set := t.env[name]; !set && len(t.unset) > 0 && name != everyVariable {
			s.add("unset " + s.quote(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.env)) {
		if value, inherited := os.LookupEnv(name); !inherited || value != t.env[name] || matters(name) {
			s.add("export " + s.quote(name+"="+t.env[name]))
		}
	}
	if t.prefix != "" {
		s.prepend("PATH", filepath.Join(t.prefix, "bin"))
	}
}

func (s *runScript) prepend(name, folder string) {
	s.add("export " + name + "=" + s.quote(folder) + `"${` + name + `:+:$` + name + `}"`)
}

// findLostLibraries has the loader search the link's folders if the program cannot
// start otherwise, as searchPath does for a probe.
func (p *compileLink) findLostLibraries(s *runScript, l layout) {
	_, libraries := linkInputs(linkArguments(p.allUnits(), p.toolchain.env), p.toolchain.dir)
	var folders []string
	for _, path := range libraries {
		if folder := filepath.Dir(path); filepath.Ext(path) != ".a" && filepath.Base(folder) != "stubs" {
			folders = append(folders, folder)
		}
	}
	if len(folders) > 0 {
		s.add("if ldd "+s.quote(l.dir+"/"+filepath.Base(p.linked(l)))+" 2>&1 | grep -q '=> not found'; then",
			`  export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}"`+s.quote(strings.Join(distinct(folders), ":")), "fi")
	}
}

// namesOwnFile reports whether the flags or the variables only work from the toolchain's folder.
func (t *Toolchain) namesOwnFile(units []Unit) bool {
	lists := slices.Collect(maps.Values(t.ownEnv))
	for _, unit := range slices.Concat(units, Units(linkArguments(units, nil))) {
		_, value := unit.option()
		lists = append(lists, value, unit.Words[0])
	}
	return slices.ContainsFunc(filepath.SplitList(strings.Join(lists, ":")), func(path string) bool {
		if path == "" || filepath.IsAbs(path) {
			return false
		}
		_, err := os.Stat(filepath.Join(t.dir, path))
		return err == nil
	})
}

package toolchains

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// flagVariables add flags behind the command line's back.
var flagVariables = []string{
	"NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "HIPCC_COMPILE_FLAGS_APPEND", "HIPCC_LINK_FLAGS_APPEND", "CCC_OVERRIDE_OPTIONS",
}

func (p *compileLink) standalone(dir string, source kernel.Source, launcher []string) map[string]string {
	t := p.toolchain
	l, enter := layout{dir: "."}, `cd "$(dirname "$0")"`
	if p.usesRelativePaths() {
		l, enter = layout{dir: dir}, "cd "+shellwords.Quote([]string{t.dir})
	}
	lines := []string{"#!/bin/sh", "set -e", enter}
	for _, name := range distinct(slices.Concat(t.unset, flagVariables)) {
		if _, set := t.env[name]; !set && len(t.unset) > 0 && name != everyVariable {
			lines = append(lines, "unset "+shellwords.Quote([]string{name}))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.env)) {
		if value, inherited := os.LookupEnv(name); !inherited || value != t.env[name] || slices.Contains(flagVariables, name) {
			lines = append(lines, "export "+shellwords.Quote([]string{name + "=" + t.env[name]}))
		}
	}
	prepend := func(name, folder string) string {
		return "export " + name + "=" + shellwords.Quote([]string{folder}) + `"${` + name + `:+:$` + name + `}"`
	}
	if t.prefix != "" {
		lines = append(lines, prepend("PATH", filepath.Join(t.prefix, "bin")))
	}
	lines = append(lines,
		shellwords.Quote(p.compileCommand(l, p.compileUnits(), l.path(objectFile), "-c")),
		shellwords.Quote(p.linkCommand(l.path(objectFile), p.linked(l))))
	if host := p.hostCommand(l); host != nil {
		lines = append(lines, shellwords.Quote(host))
	}
	if t.prefix != "" {
		lines = append(lines, prepend("LD_LIBRARY_PATH", filepath.Join(t.prefix, "lib")))
		if vendors := t.vendorsFolder(); strings.HasPrefix(vendors, t.prefix) {
			lines = append(lines, "export "+shellwords.Quote([]string{
				"OCL_ICD_VENDORS=" + vendors, "OCL_ICD_FILENAMES=" + strings.Join(platformLibraries(vendors), ":"),
			}))
		}
	}
	lines = append(lines, p.lostLibraryLines(l)...)
	lines = append(lines, shellwords.Quote(append(slices.Clone(launcher), l.dir+"/"+programFile)), "")

	files := p.sources(l, source.Main)
	files["run.sh"] = strings.Join(lines, "\n")
	return files
}

// lostLibraryLines have the loader search the link's folders if the program cannot
// start otherwise, as searchPath does for a probe.
func (p *compileLink) lostLibraryLines(l layout) []string {
	_, libraries := linkInputs(linkArguments(p.allUnits(), p.toolchain.env), p.toolchain.dir)
	var folders []string
	for _, path := range libraries {
		if folder := filepath.Dir(path); filepath.Ext(path) != ".a" && filepath.Base(folder) != "stubs" {
			folders = append(folders, folder)
		}
	}
	if len(folders) == 0 {
		return nil
	}
	return []string{
		"if ldd " + shellwords.Quote([]string{l.dir + "/" + filepath.Base(p.linked(l))}) + " 2>&1 | grep -q '=> not found'; then",
		`  export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}"` + shellwords.Quote([]string{strings.Join(distinct(folders), ":")}),
		"fi",
	}
}

// usesRelativePaths reports whether the flags or the variables only work from the toolchain's folder.
func (p *compileLink) usesRelativePaths() bool {
	lists := slices.Collect(maps.Values(p.toolchain.ownEnv))
	for _, unit := range slices.Concat(p.allUnits(), Units(linkArguments(p.allUnits(), nil))) {
		_, value := unit.option()
		lists = append(lists, value, unit.Words[0])
	}
	return slices.ContainsFunc(filepath.SplitList(strings.Join(lists, ":")), func(path string) bool {
		if path == "" || filepath.IsAbs(path) {
			return false
		}
		_, err := os.Stat(filepath.Join(p.toolchain.dir, path))
		return err == nil
	})
}

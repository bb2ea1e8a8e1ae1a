package toolchains

import (
	"context"
	"debug/elf"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// origin is how a run path names the folder of the file that has it.
var origin = regexp.MustCompile(`\$(ORIGIN\b|\{ORIGIN\})`)

// withOrigin names that folder outright, since the probe is not built where the user's file is.
func withOrigin(units []Unit, dir string) []Unit {
	units = slices.Clone(units)
	for i, unit := range units {
		if !hasAnyPrefix(unit.Words[0], "-Wl,", "-Xlinker", "--linker-options", "-rpath") {
			continue
		}
		units[i].Words = nil
		for _, word := range unit.Words {
			units[i].Words = append(units[i].Words, origin.ReplaceAllLiteralString(word, dir))
		}
	}
	return units
}

// linkInputs lists the folders that arguments give a linker to search, and the
// libraries that it would take from them or is given outright.
func linkInputs(args []string, dir string) (folders, libraries []string) {
	units := Units(args)
	for _, unit := range units {
		if word := unit.Words[0]; isLibrary(word) && !strings.HasPrefix(word, "-") {
			libraries = append(libraries, absolute(dir, word))
			folders = append(folders, resolved(filepath.Dir(absolute(dir, word))))
		}
	}
	for _, folder := range values(units, "-L") {
		folders = append(folders, resolved(absolute(dir, folder)))
	}
	for _, name := range values(units, "-l") {
		if path := libraryIn(folders, name); path != "" {
			libraries = append(libraries, path)
		}
	}
	return distinct(folders), distinct(libraries)
}

// libraryIn is the file that -lname takes from these folders, if any.
func libraryIn(folders []string, name string) string {
	files := []string{"lib" + name + ".so", "lib" + name + ".dylib", "lib" + name + ".a"}
	if file, exact := strings.CutPrefix(name, ":"); exact {
		files = []string{file}
	}
	for _, folder := range folders {
		for _, file := range files {
			if isFile(folder + "/" + file) {
				return folder + "/" + file
			}
		}
	}
	return ""
}

// linkArguments are the user's flags, with those for the linker unwrapped.
func linkArguments(units []Unit, env environment) []string {
	var args []string
	for _, word := range flatten(units) {
		if list, wrapped := strings.CutPrefix(word, "-Wl,"); wrapped {
			args = append(args, strings.Split(list, ",")...)
		} else if word != "-Xlinker" {
			args = append(args, word)
		}
	}
	for _, folder := range filepath.SplitList(env["LIBRARY_PATH"]) {
		args = append(args, "-L"+folder)
	}
	return args
}

// searchPath is the program's LD_LIBRARY_PATH. The loader must find what it would
// for the user's program, so their own path and the run path come first. After
// those come the compiler's folders, as its set-up script would have them. A
// folder of the user's link is added only if the program cannot start without it.
func (b *compilation) searchPath(ctx context.Context, link driver.View) ([]string, error) {
	p, t := b.plan, b.plan.toolchain
	file := p.linked(b.layout)
	needed, runPath := dynamicSection(file)
	own, _ := linkInputs(linkArguments(p.allUnits(), p.toolchain.env), t.dir)
	var added []string
	for _, job := range link.Jobs {
		folders, _ := linkInputs(job[1:], t.dir)
		for _, folder := range folders {
			has := func(name string) bool { return isFile(filepath.Join(folder, name)) }
			// A folder with a C library is the system's own, or a copy that serves for linking only.
			if !slices.Contains(own, folder) && slices.ContainsFunc(needed, has) && !has("libc.so.6") && !has("libc.so") && filepath.Base(folder) != "stubs" {
				added = append(added, folder)
			}
		}
	}
	if len(own) > 0 {
		lost, err := b.lostLibraries(ctx, file, needed, runPath)
		if err != nil {
			return nil, err
		}
		for _, name := range lost {
			if i := slices.IndexFunc(own, func(folder string) bool { return filepath.Base(folder) != "stubs" && isFile(folder+"/"+name) }); i >= 0 {
				added = append(added, own[i])
				b.caveat("the loader does not find %s, so the probe takes it from %s, where the link did", name, own[i])
			}
		}
	}
	if len(added) == 0 {
		return nil, nil
	}
	return distinct(slices.Concat(filepath.SplitList(t.runEnv["LD_LIBRARY_PATH"]), runPath, added)), nil
}

var notFound = regexp.MustCompile(`(?m)^\s*(\S+) => not found`)

// lostLibraries lists the libraries of a file that the loader does not find. It
// asks the loader where that can run, since only it knows its cache.
func (b *compilation) lostLibraries(ctx context.Context, file string, needed, runPath []string) ([]string, error) {
	t := b.plan.toolchain
	loader := interpreter(b.layout.path(programFile))
	if b.Foreign || !isProgram(loader) {
		return slices.DeleteFunc(slices.Clone(needed), func(name string) bool { return t.runEnv.findLibrary(t.dir, name, runPath) != "" }), nil
	}
	out, err := t.run(ctx, t.runEnv.with("LD_TRACE_LOADED_OBJECTS", "1"), []string{loader, file})
	var lost []string
	for _, groups := range notFound.FindAllStringSubmatch(out.Text(), -1) {
		lost = append(lost, groups[1])
	}
	return distinct(lost), err
}

// interpreter is the loader that an ELF program names, if it names one.
func interpreter(path string) string {
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(segment.Open()) // a part of a name is no program
			return strings.TrimRight(string(name), "\x00")
		}
	}
	return ""
}

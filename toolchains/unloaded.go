package toolchains

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/depend"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// flushingMarks show the start-up code of crtfastmath.o in a library: its name
// or, on x86-64 when that is stripped, "orl $0x8040, -4(%rsp); ldmxcsr".
var flushingMarks = []string{"set_fast_math\x00", "\x40\x80\x00\x00\x0f\xae\x54\x24"}

// maxScanned is the size of the largest library that is searched for those marks.
const maxScanned = 64 << 20

// noteUnloadedLibraries warns of a library that the linker leaves out because the
// probe calls nothing in it. The user's code does, and then the whole process flushes.
func (b *compilation) noteUnloadedLibraries(ctx context.Context, link driver.View) {
	p, t := b.plan, b.plan.toolchain
	needed, runPath := dynamicSection(p.linked(b.layout))
	folders, libraries := b.namedLibraries(link)
	seen := map[string]bool{}
	for _, path := range libraries {
		name, archive := filepath.Base(path), filepath.Ext(path) == ".a"
		loaded := slices.ContainsFunc(needed, func(n string) bool { return strings.HasPrefix(filepath.Base(n), name) })
		if loaded || len(needed) == 0 && !archive {
			continue
		}
		if trace := depend.TraceOf(ctx); trace != nil && !archive {
			trace.Add(depend.Load(t.dir, t.runEnv.list(), path))
		}
		switch cause := t.flushingLibrary(path, slices.Concat(runPath, folders), seen); {
		case cause == "":
		case archive:
			b.doubt("the probe calls nothing in %s, which holds code that turns on flushing of subnormals", name)
		case cause == path:
			b.doubt("the probe calls nothing in %s, which makes a program that loads it flush subnormals", name)
		default:
			b.doubt("the probe calls nothing in %s, which loads %s and so makes a program flush subnormals", name, filepath.Base(cause))
		}
	}
}

// namedLibraries lists the folders of the link, and the libraries that the user's flags
// name there. One that is installed for the whole system may flush like any other.
func (b *compilation) namedLibraries(link driver.View) (folders, libraries []string) {
	t := b.plan.toolchain
	args := linkArguments(b.plan.allUnits(), t.env)
	folders, libraries = linkInputs(args, t.dir)
	for _, job := range link.Jobs {
		searched, _ := linkInputs(job[1:], t.dir)
		folders = append(folders, searched...)
	}
	if !b.Foreign {
		folders = append(folders, systemLibraries...)
	}
	for _, name := range values(Units(args), "-l") {
		if path := libraryIn(folders, name); path != "" && !compilerLibrary.MatchString(name) {
			libraries = append(libraries, path)
		}
	}
	return distinct(folders), distinct(libraries)
}

// flushingLibrary finds the marks in a library or in those that it needs, and gives that file.
func (t *Toolchain) flushingLibrary(path string, folders []string, seen map[string]bool) string {
	info, err := os.Stat(path)
	if seen[path] || err != nil || !info.Mode().IsRegular() {
		return ""
	}
	seen[path] = true
	if info.Size() <= maxScanned {
		image, _ := os.ReadFile(path) // what cannot be read cannot be loaded
		if slices.ContainsFunc(flushingMarks, func(mark string) bool { return bytes.Contains(image, []byte(mark)) }) {
			return path
		}
	}
	needed, runPath := dynamicSection(path)
	for i, folder := range runPath {
		runPath[i] = origin.ReplaceAllLiteralString(folder, filepath.Dir(path))
	}
	folders = slices.Concat(runPath, folders)
	for _, name := range needed {
		if cause := t.flushingLibrary(t.runEnv.findLibrary(t.dir, name, folders), folders, seen); cause != "" {
			return cause
		}
	}
	return ""
}

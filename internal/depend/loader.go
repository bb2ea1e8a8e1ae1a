package depend

import (
	"debug/elf"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Load searches for the libraries that the dynamic loader may give to programs
// that start in dir with the variables env. Libraries that a program opens by
// itself are given with the programs.
func Load(dir string, env []string, programs ...string) Search {
	w := newWalk(dir)
	w.loader = true
	w.addFolders(systemFolders()...)
	addLibraries := func(origin string, names ...string) {
		for _, name := range expand(origin, names) {
			if strings.Contains(name, "/") {
				name = absolute(dir, name)
			}
			w.addNames(name)
		}
	}
	addLibraries(dir, strings.Fields(strings.ReplaceAll(new(Snapshot).find("/etc/ld.so.preload").text(), ":", " "))...)
	for _, variable := range env {
		switch name, value, _ := strings.Cut(variable, "="); {
		case value == "":
		case name == "LD_LIBRARY_PATH" || name == "DYLD_LIBRARY_PATH": // an empty entry is the current folder
			w.addFolders(expand(dir, strings.Split(strings.ReplaceAll(value, ";", ":"), ":"))...)
		case name == "LD_PRELOAD" || name == "LD_AUDIT" || name == "DYLD_INSERT_LIBRARIES":
			addLibraries(dir, strings.Fields(strings.ReplaceAll(value, ":", " "))...)
		}
	}
	for _, path := range programs {
		w.addFile(path)
	}
	return w.finish(func(f file) {
		d := dynamics.of(f, readDynamic)
		for _, origin := range []string{f.folder(), filepath.Dir(f.real)} {
			w.addFolders(expand(origin, d.runPath)...)
			addLibraries(origin, d.needed...)
		}
		addLibraries(dir, d.names...)
	})
}

var (
	// platforms are the values of $PLATFORM, and the subfolders that glibc searched until 2.37.
	platforms = []string{"tls", "x86_64", "haswell", "xeon_phi", "avx512_1", "i686", "sse2", "aarch64", "atomics", "power9", "power10"}
	libs      = []string{"lib", "lib32", "lib64", "lib/x86_64-linux-gnu", "lib/i386-linux-gnu", "lib/aarch64-linux-gnu"}
)

// expand gives each value that the loader may put for the tokens in paths.
func expand(origin string, paths []string) []string {
	for token, choices := range map[string][]string{"ORIGIN": {origin}, "LIB": libs, "PLATFORM": platforms} {
		var next []string
		for _, path := range paths {
			if path = strings.ReplaceAll(path, "${"+token+"}", "$"+token); !strings.Contains(path, "$"+token) {
				next = append(next, path)
				continue
			}
			for _, choice := range choices {
				next = append(next, strings.ReplaceAll(path, "$"+token, choice))
			}
		}
		paths = next
	}
	return paths
}

// withCapabilities adds the subfolders that hold libraries for certain CPUs.
func (s *Snapshot) withCapabilities(folders []string) []string {
	const deepest = 4 // as in tls/haswell/avx512_1/x86_64
	all := slices.Clone(folders)
	for _, folder := range folders {
		all = append(all, s.inside(folder+"/glibc-hwcaps")...)
	}
	for range deepest {
		var below []string
		for _, folder := range folders {
			for _, name := range platforms {
				if s.find(folder + "/" + name).isFolder {
					below = append(below, folder+"/"+name)
				}
			}
		}
		all, folders = append(all, below...), below
	}
	return all
}

var (
	cachedFolders parsed[[]string]
	cachedPath    = regexp.MustCompile(`^/[[:graph:]]+/[[:graph:]]+\.so`)
)

// systemFolders lists where the linker and the loader look without being told to.
func systemFolders() []string {
	return cachedFolders.of(new(Snapshot).find("/etc/ld.so.cache"), func(f file) []string {
		all := []string{
			"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib", "/lib64", "/lib",
			"/usr/local/lib", "/usr/local/lib64", "/usr/local/lib/x86_64-linux-gnu", "/usr/local/lib/aarch64-linux-gnu",
		}
		for path := range strings.SplitSeq(string(head(f.real, f.size)), "\x00") {
			if strings.HasPrefix(path, "/") && !slices.Contains(all, filepath.Dir(path)) && cachedPath.MatchString(path) {
				all = append(all, filepath.Dir(path))
			}
		}
		return all
	})
}

// dynamic is what an ELF file tells the loader. Any other file tells it nothing.
type dynamic struct {
	needed, runPath []string
	// names are the file's own, by which it may have been opened, and its loader's.
	names []string
}

var dynamics parsed[dynamic]

func readDynamic(f file) (d dynamic) {
	object, err := elf.Open(f.real)
	if err != nil {
		return d
	}
	defer object.Close() //nolint:errcheck // only read
	list := func(tags ...elf.DynTag) (all []string) {
		for _, tag := range tags {
			entries, _ := object.DynString(tag) // the loader would refuse a damaged file
			for _, entry := range entries {
				all = append(all, strings.Split(entry, ":")...)
			}
		}
		return all
	}
	d = dynamic{list(elf.DT_NEEDED), list(elf.DT_RPATH, elf.DT_RUNPATH), list(elf.DT_SONAME)}
	for _, segment := range object.Progs {
		if segment.Type == elf.PT_INTERP {
			path, _ := io.ReadAll(segment.Open())
			d.names = append(d.names, strings.TrimRight(string(path), "\x00"))
		}
	}
	return d
}

package audit

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/toolchains"
)

// disk tells which of a project's files a probe's build could read. It looks at
// each file and folder once.
type disk struct {
	listings map[string]*listing
	headers  map[string]header
}

// listing is a folder's names.
type listing struct {
	names map[string]bool
	// hides is set if one of them would be found in place of a header of the system's.
	hides bool
}

// header is what a file includes. It is opaque if a macro names any of that.
type header struct {
	includes []string
	opaque   bool
}

var (
	// systemHeader matches the headers that probes include, and the folders of those that these do.
	systemHeader = regexp.MustCompile(`^(bits|sys|gnu|asm|asm-generic|linux|ext|crt|hip|sycl|CL|` +
		`c(math|float|limits|std(int|io|lib|def)|string)|limits|type_traits|` +
		`(math|tgmath|fenv|float|limits|features|errno|string|strings|unistd|fcntl|time|signal|dlfcn|link|alloca|endian|inttypes|assert|` +
		`std(c-predef|io|lib|int|def|arg|bool)|.*intrin|arm_(neon|fp16)|cuda(_runtime|_fp16|_bf16)?|__clang_.*)\.h)$`)
	includeLine = regexp.MustCompile(`(?m)(?:^[ \t]*#[ \t]*(?:include_next|include|import)|__has_include(?:_next)?[ \t]*\()` +
		`[ \t]*(?:["<]([^">\n]+)|[^\s"<])`)
	includeOption = regexp.MustCompile(`^(-I|-isystem|-iquote|-idirafter|--[a-z-]+)=?`)
	// forcing matches the options that force a header, with its name if that is attached.
	forcing = regexp.MustCompile(`^--?(?:include|imacros|pre-include)(.*)`)
	// attachedPath matches the options to which a path may be joined.
	attachedPath = regexp.MustCompile(`^(@|-[BFILT]|--?(include|imacros|isystem|iquote|idirafter|isysroot))`)
)

func (d *disk) list(folder string) *listing {
	if l := d.listings[folder]; l != nil {
		return l
	}
	l := &listing{names: map[string]bool{}}
	entries, _ := os.ReadDir(folder) // one that cannot be read gives the compiler nothing either
	for _, e := range entries {
		l.names[strings.TrimSuffix(e.Name(), ".gch")] = true
		l.hides = l.hides || systemHeader.MatchString(e.Name())
	}
	d.listings[folder] = l
	return l
}

func (d *disk) has(path string) bool { return d.list(filepath.Dir(path)).names[filepath.Base(path)] }

func (d *disk) read(path string) header {
	h, known := d.headers[path]
	if known {
		return h
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		text, _ := os.ReadFile(path) // the compiler will say why it cannot be read
		for _, found := range includeLine.FindAllSubmatch(text, -1) {
			h.includes, h.opaque = append(h.includes, string(found[1])), h.opaque || len(found[1]) == 0
		}
	}
	d.headers[path] = h
	return h
}

// within leaves a path with ".." to the file system, since that may follow a link.
func within(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	if strings.Contains(path, "..") {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
	}
	return filepath.Clean(path)
}

// foldersOf gives the folders that an include option names. nvcc takes a list.
func foldersOf(unit toolchains.Unit, dir string) []string {
	list := includeOption.ReplaceAllString(unit.Words[0], "") + strings.Join(unit.Words[1:], "")
	folders := []string{within(dir, list)}
	if strings.Contains(list, ",") {
		for folder := range strings.SplitSeq(list, ",") {
			folders = append(folders, within(dir, folder))
		}
	}
	return folders
}

// pieces splits flags into what may be options and paths, also for the tools that they are handed on to.
func pieces(flags []string) []string {
	var all []string
	for _, flag := range flags {
		if !strings.HasPrefix(flag, "-D") {
			all = append(all, strings.FieldsFunc(flag, func(r rune) bool { return strings.ContainsRune("=,: ", r) })...)
		}
	}
	return slices.DeleteFunc(all, func(piece string) bool { return strings.HasPrefix(piece, "-X") || piece == "-Wp" })
}

func forcedHeaders(flags []string) []string {
	var names []string
	words := pieces(flags)
	for i, word := range words {
		switch found := forcing.FindStringSubmatch(word); {
		case found == nil || strings.HasPrefix(found[1], "-"):
		case found[1] != "":
			names = append(names, found[1])
		case i+1 < len(words):
			names = append(names, words[i+1])
		}
	}
	return names
}

// withoutIdleFlags drops what differs from file to file and cannot reach a
// probe: the include paths that give it no header, and Bazel's seed.
func (d *disk) withoutIdleFlags(flags []string, dir string) []string {
	units := toolchains.Units(flags)
	var folders []string
	for _, unit := range units {
		if unit.Include {
			folders = append(folders, foldersOf(unit, dir)...)
		}
	}
	used, sure := d.supplying(forcedHeaders(flags), dir, folders)
	sure = sure && !slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "-nostd") })
	needed := func(folder string) bool { return used[folder] || !sure && len(d.list(folder).names) > 0 }
	var kept []string
	for _, unit := range units {
		if !strings.HasPrefix(unit.Words[0], "-frandom-seed=") && (!unit.Include || slices.ContainsFunc(foldersOf(unit, dir), needed)) {
			kept = append(kept, unit.Words...)
		}
	}
	return kept
}

// supplying finds the folders that hold a forced header, one that hides the
// system's, or one that those include under any condition. It is not sure where
// it cannot follow a header.
func (d *disk) supplying(forced []string, dir string, folders []string) (used map[string]bool, sure bool) {
	used, sure = map[string]bool{}, true
	var pending []string
	seen := map[string]bool{}
	visit := func(path string) bool {
		found := seen[path] || d.has(path)
		if found && !seen[path] {
			seen[path], pending = true, append(pending, path)
		}
		return found
	}
	onPath := map[string]bool{}
	search := func(name, first string) bool {
		found, searched := onPath[name]
		if !searched && !filepath.IsAbs(name) {
			for _, folder := range folders {
				if visit(within(folder, name)) {
					found, used[folder] = true, true
				}
			}
			onPath[name] = found
		}
		return visit(within(first, name)) || found
	}
	for _, name := range forced {
		sure = search(name, dir) && sure
	}
	for _, folder := range folders {
		if l := d.list(folder); l.hides {
			used[folder] = true
			for name := range l.names {
				if systemHeader.MatchString(name) {
					visit(filepath.Join(folder, name))
				}
			}
		}
	}
	for len(pending) > 0 {
		path := pending[0]
		pending = pending[1:]
		h := d.read(path)
		// A folder such as sys is not followed into.
		sure = sure && !h.opaque && len(d.list(path).names) == 0
		for _, name := range h.includes {
			if name != "" {
				search(name, filepath.Dir(path))
			}
		}
	}
	return used, sure
}

// relativeFiles lists the files and folders that words name from dir. The same
// words may mean others in another folder.
func (d *disk) relativeFiles(words []string, dir string) []string {
	var paths []string
	for _, word := range slices.Concat(words, pieces(words)) {
		word = attachedPath.ReplaceAllString(word, "")
		if word == "" || word[0] == '-' || filepath.IsAbs(word) {
			continue
		}
		if path := within(dir, word); d.has(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

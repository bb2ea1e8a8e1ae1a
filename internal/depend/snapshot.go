package depend

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Snapshot looks at each path once. It is safe for concurrent use, and its zero
// value is ready.
type Snapshot struct{ files, listings sync.Map }

// State is what a Search finds.
type State struct {
	// Digest changes when a file is changed, replaced, added or removed, or when a
	// link on the way to it is.
	Digest string
	// Changed is the time of the latest such change that left a mark, in Unix nanoseconds.
	Changed int64
}

// State looks at all that search stands for.
func (s *Snapshot) State(search Search) State {
	hash, changed := sha256.New(), int64(0)
	for f := range s.found(search) {
		fmt.Fprintf(hash, "%s\x00%s%s\n", f.path, f.links, f.stamp)
		changed = max(changed, f.changed)
	}
	return State{fmt.Sprintf("%x", hash.Sum(nil)), changed}
}

// Stamp is the digest of some files, given by absolute paths.
func Stamp(paths ...string) string { return new(Snapshot).State(Search{Names: paths}).Digest }

// file is what a path leads to.
type file struct {
	path, real string // real is empty if there is nothing
	// stamp has the inode and its change time, which no program can set back.
	// links has the same for each link on the way.
	stamp, links        string
	changed, size       int64
	isFolder, isRegular bool
	isExecutable        bool
}

func (f file) folder() string { return f.path[:strings.LastIndexByte(f.path, '/')] }

// found yields the files that search stands for. Folders do not count, since a
// folder's times change with every report that is written to it.
func (s *Snapshot) found(search Search) iter.Seq[file] {
	return func(yield func(file) bool) {
		for _, path := range s.places(search) {
			f := s.find(path)
			if f.isRegular && !yield(f) {
				return
			}
			if !f.isFolder || !strings.HasSuffix(path, precompiled) {
				continue
			}
			for _, inner := range s.inside(path) { // gcc tries each
				if f := s.find(inner); f.isRegular && !yield(f) {
					return
				}
			}
		}
	}
}

// manyNames is where listing a folder costs less than asking for each name.
const manyNames = 100

// places lists the paths of search, less some at which there is nothing.
func (s *Snapshot) places(search Search) []string {
	var paths, names, heads []string
	for _, name := range search.Names {
		if filepath.IsAbs(name) {
			paths = append(paths, name)
			continue
		}
		head, _, _ := strings.Cut(name, "/")
		names, heads = append(names, name), append(heads, strings.ToLower(head))
	}
	folders := search.Folders
	if search.Loader {
		folders = s.withCapabilities(folders)
	}
	for _, folder := range folders {
		f := s.find(folder)
		if !f.isFolder {
			continue
		}
		var listing map[string]bool
		if len(names) >= manyNames {
			listing = s.listing(f.real)
		}
		for i, name := range names {
			if listing == nil || listing[heads[i]] {
				paths = append(paths, folder+"/"+name)
			}
		}
	}
	return paths
}

// listing is in lower case, for the file systems that ignore case. It is nil for
// a folder that cannot be listed, whose files may yet be opened.
func (s *Snapshot) listing(folder string) map[string]bool {
	if known, ok := s.listings.Load(folder); ok {
		return known.(map[string]bool)
	}
	var names map[string]bool
	if entries, err := os.ReadDir(folder); err == nil {
		names = map[string]bool{".": true, "..": true}
		for _, entry := range entries {
			names[strings.ToLower(entry.Name())] = true
		}
	}
	s.listings.Store(folder, names)
	return names
}

func (s *Snapshot) inside(folder string) []string {
	if !s.find(folder).isFolder {
		return nil
	}
	var paths []string
	entries, _ := os.ReadDir(folder) // the tools cannot list it either
	for _, entry := range entries {
		paths = append(paths, folder+"/"+entry.Name())
	}
	return paths
}

// maxLinks is Linux's limit on the links in a path.
const maxLinks = 40

func (s *Snapshot) find(path string) file { return s.follow(path, maxLinks) }

// follow resolves an absolute path a step at a time, as the kernel does.
func (s *Snapshot) follow(path string, links int) file {
	slash := strings.LastIndexByte(path, '/')
	if slash < 0 {
		return file{real: "/", isFolder: true}
	}
	if known, ok := s.files.Load(path); ok {
		return known.(file)
	}
	f := s.step(s.follow(path[:slash], links), path[slash+1:], links)
	f.path = path
	s.files.Store(path, f)
	return f
}

func (s *Snapshot) step(parent file, name string, links int) file {
	var info unix.Stat_t
	f := file{real: filepath.Join(parent.real, name), links: parent.links, changed: parent.changed}
	if !parent.isFolder || unix.Lstat(f.real, &info) != nil {
		return file{}
	}
	kind := info.Mode & unix.S_IFMT
	f.isFolder, f.isRegular, f.isExecutable, f.size = kind == unix.S_IFDIR, kind == unix.S_IFREG, info.Mode&0o111 != 0, info.Size
	// A new entry sets both of a folder's times. Moving the folder sets only one.
	if !f.isFolder || info.Ctim != info.Mtim {
		f.changed = max(f.changed, info.Ctim.Nano())
	}
	f.stamp = fmt.Sprintf("%d %d %d %d;", info.Ino, info.Size, info.Mtim.Nano(), info.Ctim.Nano())
	if kind != unix.S_IFLNK {
		return f
	}
	to, err := os.Readlink(f.real)
	if err != nil || links == 0 {
		return file{}
	}
	target := s.follow(absolute(parent.real, to), links-1)
	target.links, target.changed = f.links+f.stamp+target.links, max(f.changed, target.changed)
	return target
}

// parsed remembers what a function made of each version of a file.
type parsed[V any] struct{ versions sync.Map }

func (p *parsed[V]) of(f file, parse func(file) V) V {
	value, _ := p.versions.LoadOrStore(f.real+"\x00"+f.stamp, sync.OnceValue(func() V { return parse(f) }))
	return value.(func() V)()
}

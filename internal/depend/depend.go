// Package depend works out which files a build or a program may read, so that a
// cached result can be dropped when one of them changes.
//
// A list of the files that were read is not enough: a new inc/math.h changes a
// build that never read it. So the unit is a Search, which is every place where
// a name may be found, whether a file is there or not. Searches err on the wide
// side, and know nothing of order: a place too many costs a build at worst, and
// one too few gives a wrong answer.
package depend

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Search stands for each of Names in each of Folders. A name that is an absolute
// path stands for itself.
type Search struct {
	Folders, Names []string
	// Loader adds the subfolders in which the dynamic loader looks first.
	Loader bool
}

// Trace gathers what one build depends on.
type Trace struct {
	// Dir is the build's own folder, whose files are results and not causes.
	Dir      string
	Searches []Search
	// Incomplete is set if the outcome may have a cause that Searches do not cover.
	Incomplete bool
}

type traceKey struct{}

// WithTrace asks the build that is given the context to fill t, even if it fails.
func WithTrace(ctx context.Context, t *Trace) context.Context {
	return context.WithValue(ctx, traceKey{}, t)
}

// TraceOf is nil if nobody asked for a trace.
func TraceOf(ctx context.Context) *Trace {
	t, _ := ctx.Value(traceKey{}).(*Trace)
	return t
}

// Add records searches, less what lies in the build's folder.
func (t *Trace) Add(searches ...Search) {
	resolved, _ := filepath.EvalSymlinks(t.Dir) // the kernel names loaded files by their real paths
	own := func(path string) bool {
		return strings.HasPrefix(path+"/", t.Dir+"/") || resolved != "" && strings.HasPrefix(path+"/", resolved+"/")
	}
	for _, s := range searches {
		s.Folders, s.Names = slices.DeleteFunc(slices.Clone(s.Folders), own), slices.DeleteFunc(slices.Clone(s.Names), own)
		t.Searches = append(t.Searches, s)
	}
}

// walk is a Search that grows as the files that it finds name more.
type walk struct {
	dir            string // where relative paths start
	folders, names map[string]bool
	loader         bool
}

func newWalk(dir string) *walk {
	return &walk{dir: dir, folders: map[string]bool{}, names: map[string]bool{}}
}

func (w *walk) addFolders(folders ...string) {
	for _, folder := range folders {
		w.folders[absolute(w.dir, folder)] = true
	}
}

func (w *walk) addNames(names ...string) {
	for _, name := range names {
		w.names[name] = true
	}
}

// addFile adds a path that is not searched for.
func (w *walk) addFile(path string) { w.addNames(absolute(w.dir, path)) }

// finish shows each file that the search finds to read, until that adds no more.
func (w *walk) finish(read func(file)) Search {
	var snapshot Snapshot
	seen, tried, folders := map[string]bool{}, map[string]bool{}, 0
	for {
		if len(w.folders) > folders {
			clear(tried)
			folders = len(w.folders)
		}
		round := Search{Folders: slices.Sorted(maps.Keys(w.folders)), Loader: w.loader}
		for name := range w.names {
			if !tried[name] {
				tried[name], round.Names = true, append(round.Names, name)
			}
		}
		if len(round.Names) == 0 {
			round.Names = slices.Sorted(maps.Keys(w.names))
			return round
		}
		for f := range snapshot.found(round) {
			// Links in a circle give one file endless paths, but few folders.
			if id := snapshot.find(f.folder()).real + "\x00" + f.real; !seen[id] {
				seen[id] = true
				read(f)
			}
		}
	}
}

// absolute leaves ".." in place, since it may follow a symbolic link.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

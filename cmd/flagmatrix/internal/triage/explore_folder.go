package triage

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/matrix"
)

// inScratch is the question as it is asked from an empty folder. Many options write
// beside the user's files or in their cache, and there is no telling which.
func (q *Question) inScratch() (moved *Question, cleanUp func(), err error) {
	t, err := Anchored(q.Matrix.Toolchains[0])
	if err != nil {
		return nil, nil, err
	}
	if t.Dir, err = os.MkdirTemp("", "flagmatrix-explore-"); err != nil {
		return nil, nil, fmt.Errorf("cannot make a folder to try options in: %w", err)
	}
	t.Env = maps.Collect(maps.All(t.Env))
	// A sanitizer, or a clang that crashes, fetches symbols from the servers that the second names.
	// It must not be empty, since Debian's symbolizer then asks Debian's.
	t.Env["XDG_CACHE_HOME"], t.Env["DEBUGINFOD_URLS"] = t.Dir, "file:///dev/null"
	moved = new(*q)
	moved.Matrix.Toolchains = []matrix.Toolchain{t}
	return moved, func() { _ = os.RemoveAll(t.Dir) }, nil // one that stays harms no result
}

// Anchored is a toolchain with its paths made absolute, so that it builds in any folder.
func Anchored(t matrix.Toolchain) (matrix.Toolchain, error) {
	home, err := filepath.Abs(t.Dir)
	if strings.Contains(t.Compiler, "/") && !filepath.IsAbs(t.Compiler) {
		t.Compiler = filepath.Join(home, t.Compiler)
	}
	for _, words := range []*[]string{&t.Flags, &t.CompileFlags, &t.Leading, &t.Launcher} {
		*words = anchored(*words, home)
	}
	return t, err
}

// pathInWord splits a word where a path may start.
var pathInWord = regexp.MustCompile(`^(-[ILBJ]|-i(?:system|quote|dirafter)|@|-[^=]+=|)([^-/].*)$`)

// anchored makes absolute the words that name something in a folder.
func anchored(words []string, folder string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		parts := pathInWord.FindStringSubmatch(word)
		if parts == nil {
			continue
		}
		path := filepath.Join(folder, parts[2])
		// After "=", a bare word is more likely a value, as in -march=native, than the folder of that name.
		isValue := strings.HasSuffix(parts[1], "=") && filepath.Base(parts[2]) == parts[2] && filepath.Ext(parts[2]) == ""
		if _, err := os.Stat(path); err == nil && !isValue {
			words[i] = parts[1] + path
		}
	}
	return words
}

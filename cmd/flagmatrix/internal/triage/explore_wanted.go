package triage

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/words"
)

// Wanted has the globs of --options. With none, every option is wanted.
type Wanted []string

// Check finds a glob that is not well formed.
func (w Wanted) Check() error {
	for _, glob := range w {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("--options %q: %w", glob, err)
		}
	}
	return nil
}

func (w Wanted) has(flag string) bool {
	return len(w) == 0 || slices.ContainsFunc(w, func(glob string) bool {
		matches, _ := path.Match(glob, flag) // Check has seen that it is well formed
		return matches
	})
}

// names reports whether an option that takes a value matches a glob up to the "=".
func (w Wanted) names(option string) bool {
	names := make(Wanted, len(w))
	for i, glob := range w {
		names[i] = strings.SplitAfter(glob, "=")[0]
	}
	return names.has(option)
}

// words names the wanted options in a first sentence, which has room for few globs.
func (w Wanted) words() string {
	if len(w) > 2 {
		return "those chosen with --options"
	}
	globs := make([]string, len(w))
	for i, glob := range w {
		globs[i] = "`" + glob + "`"
	}
	return "options that match " + words.Join(globs, "or")
}

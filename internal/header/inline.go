package header

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Inline is the text of the headers, with that of each one that they include in its
// place. A diagnostic still has the header's name and line.
//
// An OpenCL program needs this: its compiler may be on another machine, or have a cache
// that does not look into included files.
func (s *Set) Inline() string {
	if s == nil {
		return ""
	}
	in := inliner{set: s}
	for _, f := range s.given {
		in.add(f, nil)
	}
	if in.text.Len() > maxSize {
		return fmt.Sprintf("#error the headers come to more than %d MiB once they are joined\n", maxSize>>20)
	}
	return in.text.String()
}

type inliner struct {
	set  *Set
	text strings.Builder
}

var (
	pragmaOnce = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*pragma[ \t]+once\b`)
	endsBranch = regexp.MustCompile(`^\s*#\s*(else|elif|endif)`)
)

// add leaves out a header that includes itself, as its guard would.
func (in *inliner) add(f *file, within []*file) {
	if slices.Contains(within, f) || in.text.Len() > maxSize {
		return
	}
	if pragmaOnce.MatchString(f.code) {
		fmt.Fprintf(&in.text, "#ifndef FMH_ONCE_%d\n#define FMH_ONCE_%[1]d\n", slices.Index(in.set.all, f))
		defer in.text.WriteString("#endif\n")
	}
	mark := func(line int) { fmt.Fprintf(&in.text, "#line %d \"%s\"\n", line, plainName(f.path)) }
	mark(1)
	for i, line := range strings.Split(pragmaOnce.ReplaceAllString(f.code, ""), "\n") {
		if included := f.includes[i]; included != nil {
			in.add(included, append(within, f))
			mark(i + 2)
			continue
		}
		in.text.WriteString(strings.TrimRight(line, " ") + "\n")
		// A mark in a branch that is not taken is skipped with it.
		if len(f.includes) > 0 && endsBranch.MatchString(line) && !strings.HasSuffix(line, `\`) {
			mark(i + 2)
		}
	}
}

var awkward = regexp.MustCompile(`["\\?[:cntrl:]]`)

// plainName is a file's name, fit to stand between quotes.
func plainName(path string) string { return awkward.ReplaceAllString(filepath.Base(path), "_") }

// Package tomlfile reads TOML so that every mistake, of syntax, type or meaning,
// can be reported with its line.
package tomlfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// maxMistakes is how many mistakes are worth showing at once.
const maxMistakes = 10

// Mistake is one thing that is wrong with a file.
type Mistake struct {
	File   string
	Line   int // from 1; 0 if the file as a whole is wrong
	Cause  string
	Source string // the line's text
}

func (m *Mistake) Error() string {
	if m.Line == 0 {
		return fmt.Sprintf("%s: %s", m.File, m.Cause)
	}
	return fmt.Sprintf("%s:%d: %.600s\n  line %d | %.120s", m.File, m.Line, m.Cause, m.Line, m.Source)
}

// File is a parsed file and the mistakes found in it so far.
type File struct {
	name     string
	lines    []string
	values   map[string]any
	places   map[string]place
	mistakes []*Mistake
}

// Parse reads text, which is UTF-8 with LF line ends.
func Parse(name, text string) (*File, error) {
	f := &File{name: name, lines: strings.Split(text, "\n")}
	statements, tooDeep := splitStatements(text)
	if tooDeep != nil {
		f.fail(tooDeep.Line, tooDeep.Cause)
		return nil, f.Err()
	}
	if _, err := toml.Decode(text, &f.values); err != nil {
		var syntax toml.ParseError
		if !errors.As(err, &syntax) {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		line := min(max(syntax.Position.Line, 1), len(f.lines))
		cause := syntax.Message
		if err := shellwords.CheckPlain(strings.TrimSpace(f.lines[line-1])); err != nil {
			cause = err.Error()
		}
		f.fail(line, cause)
		return nil, f.Err()
	}
	f.places = locate(statements)
	return f, nil
}

// Root is the top-level table.
func (f *File) Root() Table { return Table{file: f, values: f.values} }

// Err returns the mistakes in the order of their lines, or nil.
func (f *File) Err() error {
	slices.SortStableFunc(f.mistakes, func(a, b *Mistake) int { return cmp.Compare(a.Line, b.Line) })
	var errs []error
	for _, m := range f.mistakes {
		errs = append(errs, m)
	}
	return errors.Join(errs...)
}

func (f *File) fail(line int, cause string) {
	m := &Mistake{File: f.name, Line: line, Cause: cause}
	if line > 0 {
		m.Source = strings.TrimSpace(f.lines[line-1])
	}
	if len(f.mistakes) < maxMistakes && !slices.ContainsFunc(f.mistakes, func(seen *Mistake) bool { return *seen == *m }) {
		f.mistakes = append(f.mistakes, m)
	}
}

package audit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/textfile"
)

const maxDatabase = 1 << 30

// entry is one element of a compilation database.
type entry struct {
	Directory, File, Command string
	Arguments                []string
}

// readEntries leaves each entry undecoded, so that a bad one costs only itself.
func readEntries(path string) ([]json.RawMessage, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := textfile.Read(file, maxDatabase)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var entries []json.RawMessage
	err = json.Unmarshal(text, &entries)
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		return nil, fmt.Errorf("%s:%d: not JSON: %w", path, textfile.Line(text, int(syntax.Offset)), err)
	}
	if shape := (*json.UnmarshalTypeError)(nil); errors.As(err, &shape) {
		return nil, fmt.Errorf("%s:%d: %w", path, textfile.Line(text, int(shape.Offset)), wrongShape(shape))
	}
	return entries, err
}

func wrongShape(shape *json.UnmarshalTypeError) error {
	return fmt.Errorf("not a compilation database, which is a list of entries with a directory, a file "+
		"and a command or arguments: %s has the wrong type (%s)", cmp.Or(shape.Field, "this"), shape.Value)
}

// decode fills in Arguments, from Command if need be.
func (e *entry) decode(raw json.RawMessage) (err error) {
	err = json.Unmarshal(raw, e)
	if shape := (*json.UnmarshalTypeError)(nil); errors.As(err, &shape) {
		return wrongShape(shape)
	}
	if err == nil && len(e.Arguments) == 0 {
		e.Arguments, err = splitCommand(e.Command)
	}
	if err == nil && len(e.Arguments) == 0 {
		err = errors.New("it has neither a command nor arguments")
	}
	return err
}

const blanks = " \t\r\n"

// singleQuoted matches what Meson and Python's tools write, though the format has
// no such quotes: a part of a word that ends with the word, or before a quoted quote.
var singleQuoted = regexp.MustCompile(`^'([^']*)'(?:\s|$|\\'|"'")`)

// splitCommand splits as the format defines: only " and \ are special.
func splitCommand(command string) ([]string, error) {
	var words []string
	var word []byte
	begun, quoted, shellStyle := false, false, false
	for i := 0; i < len(command); i++ {
		c := command[i]
		if c == '\'' && !quoted {
			if text, ok := shellQuoted(command[i:], string(word), shellStyle); ok {
				word, begun, shellStyle = append(word, text...), true, true
				i += len(text) + 1
				continue
			}
		}
		switch {
		case c == '\\' && i+1 < len(command):
			if i++; command[i] != '\n' {
				word, begun = append(word, command[i]), true
			}
		case c == '"':
			quoted, begun = !quoted, true
		case quoted || strings.IndexByte(blanks, c) < 0:
			word, begun = append(word, c), true
		case begun:
			words, word, begun, shellStyle = append(words, string(word)), word[:0], false, false
		}
	}
	if quoted {
		return nil, errors.New(`its command has a " that is not closed`)
	}
	if begun {
		words = append(words, string(word))
	}
	return words, nil
}

// shellQuoted gives the text between the single quotes that rest starts with, if
// they are a shell's. before is the word so far. Those of -DC='a' are C's own.
func shellQuoted(rest, before string, shellStyle bool) (string, bool) {
	found := singleQuoted.FindStringSubmatch(rest)
	switch {
	case found == nil:
		return "", false
	case before == "" || shellStyle:
		return found[1], true
	case strings.HasPrefix(before, "-D"):
		return found[1], strings.HasSuffix(before, "=") && strings.ContainsAny(found[1], blanks) && !strings.Contains(found[1], " -D")
	}
	return found[1], strings.HasSuffix(before, "=") || before == "-I"
}

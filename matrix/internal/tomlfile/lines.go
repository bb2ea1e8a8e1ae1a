package tomlfile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// maxNesting bounds brackets, and the parts of a dotted key. The TOML library
// needs quadratic time and memory for deep keys.
const maxNesting = 32

// statement is one table header or one key with its whole value.
type statement struct {
	line int
	text string
}

// splitStatements cuts text at the line ends that are outside strings and
// brackets, and leaves out blank lines and comments.
func splitStatements(text string) ([]statement, *Mistake) {
	var found []statement
	start, startLine, line, depth, dots := 0, 1, 1, 0, 0
	text += "\n"
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '#':
			i += strings.IndexByte(text[i:], '\n') - 1
		case '"', '\'':
			end := stringEnd(text, i)
			line += strings.Count(text[i:end], "\n")
			i = end - 1
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '.':
			dots++
		case ',':
			dots = 0
		case '\n':
			line, dots = line+1, 0
			if depth > 0 {
				continue
			}
			if s := strings.TrimSpace(text[start:i]); s != "" && s[0] != '#' {
				found = append(found, statement{startLine, s})
			}
			start, startLine = i+1, line
		}
		if max(depth, dots) > maxNesting {
			return nil, &Mistake{Line: line, Cause: fmt.Sprintf("nested more than %d deep", maxNesting)}
		}
	}
	return found, nil
}

// stringEnd returns the offset after the string that starts at text[start].
// Text ends with a line end, which no string takes.
func stringEnd(text string, start int) int {
	quote := text[start : start+1]
	closing := quote
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[start:], triple) {
		closing = triple
	}
	for i := start + len(closing); i < len(text)-1; i++ {
		switch {
		case text[i] == '\\' && quote == `"`:
			i++
		case text[i] == '\n' && closing == quote:
			return i
		case strings.HasPrefix(text[i:], closing):
			end := i + len(closing)
			for closing != quote && text[end] == quote[0] { // up to two quotes may end the content
				end++
			}
			return end
		}
	}
	return len(text) - 1
}

// place is where a key is first written.
type place struct {
	statement
	order int
}

// locate finds every key. The TOML library keeps no public positions, so each
// statement is parsed again by itself. Paths are joined as Table.child joins them.
func locate(statements []statement) map[string]place {
	places := map[string]place{}
	counts := map[string]int{} // entries so far in each array of tables
	table := ""
	for _, s := range statements {
		var ignored map[string]any
		meta, err := toml.Decode(s.text, &ignored)
		if err != nil {
			continue
		}
		if s.text[0] == '[' {
			table = ""
		}
		for _, key := range meta.Keys() {
			path := table
			note := func(part string) {
				path = join(path, part)
				if _, seen := places[path]; !seen {
					places[path] = place{s, len(places)}
				}
			}
			for i, part := range key {
				note(part)
				if i == len(key)-1 && strings.HasPrefix(s.text, "[[") {
					counts[path]++
				}
				if n := counts[path]; n > 0 {
					note(strconv.Itoa(n - 1))
				}
			}
			if s.text[0] == '[' {
				table = path
			}
		}
	}
	return places
}

func join(path, part string) string { return path + "\x00" + part }

package tomlfile

import (
	"fmt"
	"regexp"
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

// token matches what decides where a statement ends. A string that is not closed
// is the TOML library's to report.
var token = regexp.MustCompile(strings.Join([]string{
	`#.*`,
	`(?s:"""(\\.|[^\\])*?("{3,5}|\z))`, // up to two quotes may end the content
	`(?s:'''.*?('{3,5}|\z))`,
	`"(\\.|[^"\\\n])*"?`,
	`'[^'\n]*'?`,
	`[][{}.,\n]`,
}, "|"))

// splitStatements cuts text at the line ends that are outside strings and
// brackets, and leaves out blank lines and comments.
func splitStatements(text string) ([]statement, *Mistake) {
	var found []statement
	start, startLine, line, depth, dots := 0, 1, 1, 0, 0
	text += "\n"
	for _, match := range token.FindAllStringIndex(text, -1) {
		i := match[0]
		line += strings.Count(text[i:match[1]], "\n")
		switch text[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '.':
			dots++
		case ',':
			dots = 0
		case '\n':
			dots = 0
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

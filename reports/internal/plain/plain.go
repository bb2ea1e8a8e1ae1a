// Package plain lays out text for a terminal: it makes foreign text harmless,
// wraps it, and draws tables that keep within a width.
package plain

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jedib0t/go-pretty/v6/text"
)

// Widths ignore the locale, so that output is the same everywhere.
func init() { text.OverrideRuneWidthEastAsianWidth(false) }

// Width is the number of columns that s takes.
func Width(s string) int { return text.StringWidth(s) }

// Clean spells out the characters that would act on a terminal or reorder
// text, as \x1b or \u202e. It keeps line feeds, and turns tabs into spaces.
func Clean(s string) string {
	if !strings.ContainsFunc(s, hidden) {
		return s
	}
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case r == '\t':
			b.WriteByte(' ')
		case hidden(r) && r != utf8.RuneError:
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r != '\n' && unicode.IsControl(r)
	}
	return r == utf8.RuneError || r == 0xfffe || r == 0xffff || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// OneLine is Clean with line feeds spelled out too.
func OneLine(s string) string { return strings.ReplaceAll(Clean(s), "\n", `\n`) }

// Wrap cleans s and breaks it into lines of at most width columns, at spaces
// where it can. It returns at least one line.
func Wrap(s string, width int) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(strings.Trim(Clean(s), "\n"), "\n") {
		if Width(paragraph) <= width {
			lines = append(lines, strings.TrimRight(paragraph, " "))
			continue
		}
		lines = append(lines, pack(strings.Fields(paragraph), width)...)
	}
	return lines
}

// pack fills lines with pieces, and breaks only a piece that is too wide by itself.
func pack(pieces []string, width int) []string {
	var lines []string
	line, used := "", 0
	for _, piece := range pieces {
		w := Width(piece)
		if line != "" && used+1+w <= width {
			line, used = line+" "+piece, used+1+w
			continue
		}
		if line != "" {
			lines = append(lines, line)
		}
		parts := strings.Split(text.WrapHard(piece, width), "\n")
		last := len(parts) - 1
		lines = append(lines, parts[:last]...)
		line, used = parts[last], Width(parts[last])
	}
	return append(lines, line)
}

// shellWord ends at an unquoted space, and keeps its quotes.
var shellWord = regexp.MustCompile(`(\\.|'[^']*'|"(\\.|[^"\\])*"|[^ ])+`)

// WrapCommand indents a shell command and breaks it with backslashes, so that
// it still runs when pasted.
func WrapCommand(command, indent string, width int) []string {
	const room = len(`'\`)
	var lines []string
	line, empty := indent, true
	for _, word := range shellWord.FindAllString(OneLine(command), -1) {
		if !empty && Width(line)+1+Width(word)+room > width {
			lines, line, empty = append(lines, line+` \`), indent+"  ", true
		}
		if !empty {
			line += " "
		}
		// The rest of a broken word must start in the first column.
		var state quoting
		used := Width(line)
		for _, r := range word {
			w := text.RuneWidth(r)
			if used+w+room+1 > width && !state.escaped && used+Width(word)+room > width {
				reopen := ""
				if state.quote == '\'' {
					reopen = "'"
				}
				lines, line, used = append(lines, line+reopen+`\`), reopen, len(reopen)
			}
			state.read(r)
			line, used, word = line+string(r), used+w, word[utf8.RuneLen(r):]
		}
		empty = false
	}
	return append(lines, line)
}

// quoting is a shell's state in the middle of a word.
type quoting struct {
	quote   rune
	escaped bool
}

func (q *quoting) read(r rune) {
	switch {
	case q.escaped:
		q.escaped = false
	case r == '\\' && q.quote != '\'':
		q.escaped = true
	case r == q.quote:
		q.quote = 0
	case q.quote == 0 && (r == '\'' || r == '"'):
		q.quote = r
	}
}

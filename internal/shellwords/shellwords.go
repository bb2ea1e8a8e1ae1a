// Package shellwords splits flags as a shell would, but expands and runs nothing.
package shellwords

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/runenames"
	"mvdan.cc/sh/v3/syntax"
)

// Split removes quotes and backslashes. $VAR, $(...), ~ and * stay as written.
func Split(line string) ([]string, error) {
	if err := CheckPlain(line); err != nil {
		return nil, err
	}
	var words []string
	end := uint(0)
	for word, err := range syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).WordsSeq(strings.NewReader(line)) {
		if err != nil {
			var parse syntax.ParseError
			if errors.As(err, &parse) {
				err = errors.New(parse.Text)
			}
			return nil, fmt.Errorf("cannot split %q into words: %w", line, err)
		}
		words = append(words, unquote(line, word.Parts, false))
		end = word.End().Offset()
	}
	if rest := strings.Trim(line[min(end, uint(len(line))):], " \t\r\n\\"); rest != "" && rest[0] != '#' {
		return nil, fmt.Errorf("cannot split %q into words: %q is left over", line, rest)
	}
	return words, nil
}

func unquote(line string, parts []syntax.WordPart, quoted bool) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(unescape(part.Value, quoted))
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(unquote(line, part.Parts, true))
		default:
			end := min(part.End().Offset(), uint(len(line)))
			word.WriteString(line[min(part.Pos().Offset(), end):end])
		}
	}
	return word.String()
}

func unescape(text string, quoted bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("\"\\$`", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// lookalikes are what web pages and word processors put in place of ASCII.
var lookalikes = map[rune]string{
	'\u2010': "-", '\u2011': "-", '\u2012': "-", '\u2013': "- or --", '\u2014': "- or --", '\u2015': "-", '\u2212': "-",
	'\u2018': "'", '\u2019': "'", '\u201a': "'", '\u201c': `"`, '\u201d': `"`, '\u201e': `"`,
	'\u00a0': "a plain space", '\u202f': "a plain space", '\u200b': "nothing", '\u00ad': "nothing",
}

// CheckPlain names the first typographic dash, quote or space in text. One that
// stands inside a path, where it may be meant, is let be.
func CheckPlain(text string) error {
	for i, r := range text {
		plain, found := lookalikes[r]
		if !found {
			continue
		}
		word := text[strings.LastIndexAny(text[:i], " \t\n")+1 : i]
		if strings.Contains(word, "/") && !strings.Contains(plain, "space") {
			continue
		}
		return fmt.Errorf("%q holds the typographic character %c (%U, %s): type %s instead",
			text, r, r, strings.ToLower(runenames.Name(r)), plain)
	}
	return nil
}

// Package shellwords splits and quotes words as a shell would, but expands and
// runs nothing.
package shellwords

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/flagmatrix/flagmatrix/internal/lookalike"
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

// Quote writes words as one line that a POSIX shell reads back as the same words.
// syntax.Quote would not do: it puts every -name=value in quotes, and scripts
// read these lines in reports.
func Quote(words []string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_+=,.:/@%"
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.Trim(word, plain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// CheckPlain names the first typographic dash, quote or space in text. Inside a
// path any but a space may be meant, and is allowed.
func CheckPlain(text string) error {
	for i, r := range text {
		if !strings.ContainsRune(lookalike.Dashes+lookalike.Quotes+lookalike.Spaces+lookalike.Invisible, r) {
			continue
		}
		inPath := strings.Contains(text[strings.LastIndexAny(text[:i], " \t\n")+1:i], "/")
		if !inPath || strings.ContainsRune(lookalike.Spaces, r) {
			return fmt.Errorf("%q holds %s", text, lookalike.Explain(r))
		}
	}
	return nil
}

package syntax

import "strings"

// token is a word, a string or one punctuation mark. At the end of the text it is empty.
type token struct {
	text        string
	start, line int
}

func (t token) isWord() bool { return t.text != "" && isWordByte(t.text[0]) }

func (t token) isNumber() bool { return t.text != "" && isDigit(t.text[0]) }

func (t token) isDirective() bool { return strings.HasPrefix(t.text, ".") }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c == '%' || c == '.'
}

type lexer struct {
	source       string
	offset, line int
}

func (l *lexer) next() token {
	l.skipSpace()
	start, rest := l.offset, l.source[l.offset:]
	switch {
	case rest == "":
	case isWordByte(rest[0]):
		l.offset += wordLength(rest)
	case rest[0] == '"':
		l.offset += min(2+indexOrEnd(rest[1:], `"`), indexOrEnd(rest, "\n"))
	default:
		l.offset++
	}
	return token{l.source[start:l.offset], start, l.line}
}

func (l *lexer) skipSpace() {
	for l.offset < len(l.source) {
		rest, n := l.source[l.offset:], 1
		switch {
		case rest[0] <= ' ':
		case strings.HasPrefix(rest, "//"):
			n = indexOrEnd(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			n = min(4+indexOrEnd(rest[2:], "*/"), len(rest))
		default:
			return
		}
		l.line += strings.Count(rest[:n], "\n")
		l.offset += n
	}
}

// wordLength measures a word. An opcode runs on over its dots, but a directive
// ends at the next one, as in .reg.b32.
func wordLength(s string) int {
	n := 1
	for n < len(s) {
		switch c := s[n]; {
		case c == '.' && s[0] == '.':
			return n
		case isWordByte(c):
			n++
		case strings.HasPrefix(s[n:], "::"):
			n += 2
		case (c == '+' || c == '-') && s[n-1]|0x20 == 'e' && isDigit(s[0]) && strings.Contains(s[:n], "."):
			n++ // the sign of a decimal exponent
		default:
			return n
		}
	}
	return n
}

func indexOrEnd(s, sub string) int {
	if i := strings.Index(s, sub); i >= 0 {
		return i
	}
	return len(s)
}

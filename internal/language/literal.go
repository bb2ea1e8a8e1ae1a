package language

import (
	"fmt"
	"strings"
)

// CString writes text as a C string literal.
func CString(text string) string {
	var literal strings.Builder
	for i, b := range []byte(text) {
		switch {
		case b == '\n':
			literal.WriteString(`\n`)
		case b == '"' || b == '\\' || b == '?' && i > 0 && text[i-1] == '?': // ?? starts a trigraph
			literal.WriteString(`\` + string(b))
		case b < ' ' || b > '~':
			fmt.Fprintf(&literal, `\%03o`, b)
		default:
			literal.WriteByte(b)
		}
	}
	return `"` + literal.String() + `"`
}

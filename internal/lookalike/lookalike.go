// Package lookalike knows the characters that web pages and word processors put
// in place of ASCII, so that an error can name them.
package lookalike

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/runenames"
)

// The characters, by what they stand in for.
const (
	Dashes = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"
	Quotes = "\u2018\u2019\u201a\u201c\u201d\u201e"
	// RareQuotes are more often meant than not, except where only a quote can stand.
	RareQuotes = "\u00ab\u00bb\u201f\u2033"
	Spaces     = "\u00a0\u2007\u2009\u200a\u202f"
	Invisible  = "\u00ad\u200b\ufeff"
)

// Explain names r, which is one of those characters, and what to type for it.
func Explain(r rune) string {
	meant := "nothing"
	switch {
	case strings.ContainsRune(Dashes, r):
		meant = "- or --"
	case strings.ContainsRune(Quotes+RareQuotes, r):
		meant = "a plain quote"
	case strings.ContainsRune(Spaces, r):
		meant = "a plain space"
	}
	return fmt.Sprintf("the typographic character %c (%U, %s): type %s instead", r, r, strings.ToLower(runenames.Name(r)), meant)
}

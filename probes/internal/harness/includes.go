package harness

import (
	"regexp"
	"slices"
	"strings"
)

// Mentions reports whether some kernel's code, or a header of the user's, holds word. Headers
// that only a few functions need ask this, so that other programs stay as they are.
func (u unit) Mentions(word string) bool {
	return strings.Contains(u.included, word) ||
		slices.ContainsFunc(u.Kernels, func(k kernelView) bool { return strings.Contains(k.Code, word) })
}

// halfType matches the type and its functions. It leaves alone a variable named half, with which CUDA's typedef would clash.
var halfType = regexp.MustCompile(`__half|2half|\bhalf\d*(\s+[A-Za-z_]|\s*[&*]\s*\w+\s*[,)])|\(half\)\s*[\w(]|<half>`)

// Includes is the text that brings in the user's headers.
func (u unit) Includes() string {
	var text strings.Builder
	for _, set := range u.headers {
		if u.Language.OnDevice() {
			text.WriteString(set.Inline())
		} else {
			text.WriteString(set.Directives())
		}
	}
	return text.String()
}

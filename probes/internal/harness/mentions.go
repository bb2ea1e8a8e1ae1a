package harness

import (
	"slices"
	"strings"
)

// Mentions reports whether some kernel's code holds word. Headers that only
// a few functions need ask this, so that other programs stay as they are.
func (u unit) Mentions(word string) bool {
	return slices.ContainsFunc(u.Kernels, func(k kernelView) bool { return strings.Contains(k.Code, word) })
}

package toolchains

import (
	"context"
	"slices"
)

// Preprocess returns the text of a source once the compiler has preprocessed it, with line markers.
// The flags must name no output, as those of a Pasted do not.
func (t *Toolchain) Preprocess(ctx context.Context, flags []string, source string) (string, error) {
	dir, err := scratch()
	if err != nil {
		return "", err
	}
	defer discard(dir)
	return t.tool(ctx, dir, slices.Concat([]string{t.Path}, flags, []string{"-E", source})...)
}

package toolchains

import (
	"context"

	"github.com/flagmatrix/flagmatrix/internal/code"
	"github.com/flagmatrix/flagmatrix/internal/code/sfu"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// EmulateChip is Emulate with a model of an NVIDIA GPU that has this special-function
// unit. What the model does not cover keeps its envelope, and the notes say what that is.
func (b *Build) EmulateChip(ctx context.Context, sig kernel.Signature, unit *sfu.Unit) (kernel.Runner, []string, error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	m, err := b.code.holding(sig)
	if err != nil || !b.code.forGPU || m.Format != code.PTX {
		runner, err := b.Emulate(sig)
		return runner, nil, err
	}
	decoded, err := m.PTX()
	if err != nil {
		return nil, nil, &kernel.NotEmulatedError{Reason: err.Error()}
	}
	runner, err := decoded.EmulateChip(sig, unit)
	return runner, nil, err
}

package ptx

import (
	"context"
	"math"
	"math/big"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// exactOnEveryHalf reports whether a binary16 square root, reciprocal or inverse
// root is correctly rounded for every input and choice. CUDA computes these with
// an approximate binary32 instruction, whose error the final rounding may hide.
func (m *Module) exactOnEveryHalf(sig kernel.Signature) bool {
	want := halfFunction(sig)
	if want == nil {
		return false
	}
	runner, err := m.Emulate(sig)
	if err != nil {
		return false
	}
	w, err := runner.Open(context.Background())
	if err != nil {
		return false
	}
	defer w.Close() //nolint:errcheck // an emulator's worker holds nothing to release
	const inputs = 1 << 16
	for x := range inputs {
		w.Block().Set(f16, 0, x, uint64(x))
	}
	if open, err := w.Run(context.Background(), inputs, kernel.Loop); err != nil || len(open) > 0 {
		return false
	}
	for x := range inputs {
		got, right := w.Block().Get(f16, kernel.ResultPlane, x), f16.Round(want(f16.Float64(uint64(x))))
		if got != right && (!f16.IsNaN(got) || !f16.IsNaN(right)) {
			return false
		}
	}
	return true
}

// halfFunction is the reference in binary64, if it is one of the three. None of
// them comes near enough to a tie of binary16 for a second rounding to matter.
func halfFunction(sig kernel.Signature) func(float64) float64 {
	root := sig.Reference.Root
	if sig.Type != f16 || sig.Arity != 1 || root == nil || root.Type != f16 || len(root.Args) == 0 ||
		root.Args[len(root.Args)-1].Op != formula.Operand {
		return nil
	}
	switch first := root.Args[0]; {
	case root.Op == formula.Sqrt:
		return math.Sqrt
	case root.Op == formula.Rsqrt:
		return func(x float64) float64 { return emu.InverseRoot(x).Near }
	case root.Op == formula.Div && first.Op == formula.Literal && first.Value.Cmp(big.NewRat(1, 1)) == 0:
		return func(x float64) float64 { return 1 / x }
	}
	return nil
}

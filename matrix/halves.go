package matrix

import (
	"context"
	"math/big"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
)

// settleOnEveryHalf raises a reading to exact where emulating all inputs shows
// that it is. CUDA computes the f16 square root, reciprocal and inverse root with
// an approximate f32 instruction, whose error the final rounding may hide. The
// promise is about the code, so neither the run's inputs nor a device count here.
func settleOnEveryHalf(ctx context.Context, p *program, probe probes.Probe, code *verdict.Reading) {
	if code == nil || code.Format != "ptx" || code.Flow == verdict.FlowExact || code.Flow == verdict.FlowFlushes ||
		!isHalfRootOrReciprocal(probe.Signature) {
		return
	}
	runner, err := p.Emulate(probe.Signature)
	if err != nil {
		return
	}
	probe.Domain = ""
	run, err := probes.Judge(ctx, probe, probes.Inputs{Size: "exhaustive"}, runner, probes.JudgeOptions{Jobs: 1})
	if err == nil && run.Inputs == 1<<16 && run.Misrounded+run.Flushed+run.Special+run.Open+run.Undecided == 0 {
		code.Flow = verdict.FlowExact
		code.Reason = "for all 65536 inputs, the results that the code's instructions may give round to the correct one"
	}
}

func isHalfRootOrReciprocal(sig kernel.Signature) bool {
	root := sig.Reference.Root
	if sig.Type != number.F16 || sig.Arity != 1 || root == nil || len(root.Args) == 0 || root.Args[len(root.Args)-1].Op != formula.Operand {
		return false
	}
	first := root.Args[0]
	return root.Op == formula.Sqrt || root.Op == formula.Rsqrt ||
		root.Op == formula.Div && first.Op == formula.Literal && first.Value.Cmp(big.NewRat(1, 1)) == 0
}

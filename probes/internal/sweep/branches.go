package sweep

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

// condition says whether a test holds over the whole of a model of x. It is not
// known where the answer may change.
type condition func(x taylor.Model) (holds, known bool)

// choose follows the branch that a Select takes for every input of a run.
func (f functions) choose(n *formula.Node) fit {
	test, yes, no := f.test(n.Args[0]), f.compile(n.Args[1]), f.compile(n.Args[2])
	if test == nil || yes == nil || no == nil {
		return nil
	}
	return func(x taylor.Model) taylor.Model {
		switch holds, known := test(x); {
		case !known || x.Kind == taylor.NaN: // only the reference knows of signalling ones
			return taylor.Model{}
		case holds:
			return yes(x)
		}
		return no(x)
	}
}

// test returns nil for anything but comparisons that have models, and their logic.
func (f functions) test(n *formula.Node) condition {
	switch {
	case n.Op == formula.Literal:
		holds := n.Value.Sign() != 0
		return func(taylor.Model) (bool, bool) { return holds, true }
	case n.Op == formula.Convert && n.Args[0].IsComparison():
		return f.test(n.Args[0])
	case n.IsComparison():
		return f.comparison(n)
	case n.Op != formula.Select:
		return nil
	}
	test, yes, no := f.test(n.Args[0]), f.test(n.Args[1]), f.test(n.Args[2])
	if test == nil || yes == nil || no == nil {
		return nil
	}
	return func(x taylor.Model) (bool, bool) {
		switch holds, known := test(x); {
		case !known:
			return false, false
		case holds:
			return yes(x)
		}
		return no(x)
	}
}

func (f functions) comparison(n *formula.Node) condition {
	a, b, holds := f.compile(n.Args[0]), f.compile(n.Args[1]), function.Of(n.Op).Holds
	if a == nil || b == nil {
		return nil
	}
	return func(x taylor.Model) (bool, bool) {
		gap := a(x).Add(b(x).Neg())
		if gap.Kind == taylor.NaN {
			return holds(math.NaN()), true
		}
		return holds(gap.Sign), gap.Sign != 0
	}
}

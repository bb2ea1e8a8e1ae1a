package exact_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
)

func randomFormula(r *rand.Rand, t number.Type, depth int) *formula.Node {
	below := func() *formula.Node { return randomFormula(r, t, r.IntN(depth)) }
	switch choice := r.IntN(20); {
	case depth == 0 && choice < 15:
		return formula.Var(t, r.IntN(3))
	case depth == 0:
		return &formula.Node{Op: formula.Literal, Type: t, Value: big.NewRat(r.Int64N(5), 1+r.Int64N(3))}
	case choice == 0:
		return formula.Cast(t, formula.Cast(integers[r.IntN(2)], below()))
	}
	all := function.All()
	f := all[r.IntN(len(all))]
	if choice := r.IntN(12); choice < 4 { // the operators join the rest together
		f = function.Of([]formula.Op{formula.Add, formula.Sub, formula.Mul, formula.Div}[choice])
	}
	args := []*formula.Node{randomFormula(r, t, depth-1)}
	for len(args) < f.Arity {
		args = append(args, below())
	}
	return formula.Apply(f.Op, args...)
}

func describe(n *formula.Node) string {
	if n.Op == formula.Operand {
		return formula.OperandName(n.Index)
	}
	if n.Op == formula.Literal {
		return n.Value.RatString()
	}
	text := string(n.Op) + "." + n.Type.String() + "("
	for _, arg := range n.Args {
		text += " " + describe(arg)
	}
	return text + " )"
}

// pathsAgree checks the fast path against the slow one, on one random formula.
func pathsAgree(t *testing.T, shape uint64, inputs func(r *rand.Rand, typ number.Type) []formula.Operands) {
	r := rand.New(rand.NewPCG(shape, 0))
	typ := floats[r.IntN(len(floats))]
	root := randomFormula(r, typ, 1+r.IntN(4))
	e := exact.New(formula.Reference{Root: root})
	for _, in := range inputs(r, typ) {
		fast, slow := e.Eval(in), e.Precise(in)
		if slow.State == exact.Undecided {
			continue
		}
		if fast.State != slow.State || fast.State == exact.Decided && !fast.Matches(slow.Bits) {
			t.Fatalf("%s at %#x: fast %+v, slow %+v", describe(root), in, fast, slow)
		}
		if got := fast.Bits ^ 1; fast.State == exact.Decided && math.Abs(fast.ULP(got)-slow.ULP(got)) > 0x1p-22 {
			t.Fatalf("%s at %#x: %#x is off by %v or by %v", describe(root), in, got, fast.ULP(got), slow.ULP(got))
		}
		if _, err := e.CheckBound(in); err != nil {
			t.Fatalf("%s at %#x: %v", describe(root), in, err)
		}
	}
}

func TestPathsAgreeOnRandomFormulas(t *testing.T) {
	pools := map[number.Type][2][]formula.Operands{}
	for _, typ := range floats {
		pools[typ] = [2][]formula.Operands{directed(typ, 3), random(typ, 1<<14)}
	}
	for shape := range uint64(*seeded / 4) {
		pathsAgree(t, *seed<<32+shape, func(r *rand.Rand, typ number.Type) (inputs []formula.Operands) {
			for i := range 6 {
				pool := pools[typ][min(i/2, 1)]
				inputs = append(inputs, pool[r.IntN(len(pool))])
			}
			return inputs
		})
	}
}

func FuzzPathsAgree(f *testing.F) {
	f.Add(uint64(1), 1.0, 2.0, 0.5)
	f.Add(uint64(2), -1e30, 1e-40, 3.0)
	f.Fuzz(func(t *testing.T, shape uint64, x, y, z float64) {
		pathsAgree(t, shape, func(_ *rand.Rand, typ number.Type) []formula.Operands {
			return []formula.Operands{operands(typ, x, y, z)}
		})
	})
}

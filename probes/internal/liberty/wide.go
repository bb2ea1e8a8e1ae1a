package liberty

import (
	"math/big"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// widerThan lists the precisions in which hardware may keep a type's steps: f32, f64 and the x87's.
func widerThan(t number.Type) []uint {
	if t.Precision() < 24 {
		return []uint{24}
	}
	return slices.DeleteFunc([]uint{53, 64}, func(p uint) bool { return p <= uint(t.Precision()) })
}

// wide evaluates a formula of IEEE's operations with every step rounded to at least so many bits.
// Only a cast, and the final store, round to the type.
func wide(root *formula.Node, precision uint) reading {
	return func(in inputs.Point) (uint64, bool) {
		if v := wideValue(root, precision, in); v != nil {
			return narrow(root.Type, v), true
		}
		return 0, false
	}
}

// wideValue is nil unless the value and all its steps are finite.
func wideValue(n *formula.Node, precision uint, in inputs.Point) *big.Float {
	if n.Op == formula.Select {
		switch condition := wideValue(n.Args[0], precision, in); {
		case condition == nil:
			return nil
		case condition.Sign() != 0:
			return wideValue(n.Args[1], precision, in)
		}
		return wideValue(n.Args[2], precision, in)
	}
	var args []*big.Float
	for _, arg := range n.Args {
		v := wideValue(arg, precision, in)
		if v == nil {
			return nil
		}
		args = append(args, v)
	}
	t := n.Type
	switch {
	case n.IsComparison() && function.Of(n.Op).Holds(float64(args[0].Cmp(args[1]))):
		return big.NewFloat(1)
	case n.IsComparison():
		return big.NewFloat(0)
	case n.Op == formula.Convert && n.Args[0].IsComparison():
		return args[0]
	}
	if !t.IsFloat() { // a literal, such as the 3 of x/3
		if n.Op != formula.Literal {
			return nil
		}
		return new(big.Float).SetRat(n.Value)
	}
	v := new(big.Float).SetPrec(max(precision, uint(t.Precision())))
	switch op := n.Op; {
	case op == formula.Operand:
		return finite(t, in[n.Index])
	case op == formula.Literal:
		return finite(t, narrow(t, new(big.Float).SetRat(n.Value)))
	case op == formula.Convert:
		return finite(t, narrow(t, args[0]))
	case op == formula.Neg:
		return v.Neg(args[0])
	case op == formula.Abs:
		return v.Abs(args[0])
	case op == formula.Add:
		return v.Add(args[0], args[1])
	case op == formula.Sub:
		return v.Sub(args[0], args[1])
	case op == formula.Mul:
		return v.Mul(args[0], args[1])
	case op == formula.FMA:
		return v.Add(new(big.Float).SetPrec(128).Mul(args[0], args[1]), args[2])
	case op == formula.Div && args[1].Sign() != 0:
		return v.Quo(args[0], args[1])
	case op == formula.Sqrt && args[0].Sign() >= 0:
		return v.Set(new(big.Float).SetPrec(192).Sqrt(args[0]))
	}
	return nil
}

func finite(t number.Type, bits uint64) *big.Float {
	if t.Abs(bits) >= t.Inf() {
		return nil
	}
	return big.NewFloat(t.Float64(bits))
}

func narrow(t number.Type, v *big.Float) uint64 {
	if v.Sign() != 0 && v.MantExp(nil) > t.MinExp() { // a normal number, which float64 then holds
		v = new(big.Float).SetPrec(uint(t.Precision())).Set(v)
	}
	f, _ := v.Float64()
	return t.Round(f)
}

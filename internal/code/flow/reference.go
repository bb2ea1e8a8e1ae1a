package flow

import (
	"math/big"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// reference is the normal form of code that computes the reference, or nil if
// no IEEE operations are known to.
func (n *normaliser) reference() *Value {
	r, t := n.signature.Reference, n.signature.Type
	switch {
	case r.Root == nil || !t.IsFloat():
		return nil
	case r.Stepwise:
		return n.stepwise(r.Root)
	}
	return n.roundedOnce(r.Root, t)
}

// each maps f over nodes. It is nil if any result is.
func each(nodes []*formula.Node, f func(*formula.Node) *Value) []*Value {
	var values []*Value
	for _, node := range nodes {
		v := f(node)
		if v == nil {
			return nil
		}
		values = append(values, v)
	}
	return values
}

func (n *normaliser) stepwise(node *formula.Node) *Value {
	t := node.Type
	switch {
	case node.Op == formula.Operand:
		return n.operand(node.Index)
	case node.Op == formula.Literal && t.IsFloat():
		v, _ := n.literal(node.Value, t)
		return v
	case node.Op == formula.Convert && t.IsFloat() && node.Args[0].Op == formula.Literal && !node.Args[0].Type.IsFloat():
		v, _ := n.literal(node.Args[0].Value, t)
		return v
	case node.Op == formula.Convert && t.IsFloat() && node.Args[0].Op == formula.IsNaN:
		return n.isNaN(t, node.Args[0].Args[0].Type, n.stepwise(node.Args[0].Args[0]))
	case !t.IsFloat():
		return nil
	}
	args := each(node.Args, n.stepwise)
	switch {
	case args == nil:
		return nil
	case node.Op == formula.Convert:
		return n.convert(t, node.Args[0].Type, args[0])
	case node.Op == formula.IsNaN:
		return n.isNaN(t, node.Args[0].Type, args[0])
	case arities[node.Op] == len(args):
		return n.operation(node.Op, t, args...)
	}
	return nil
}

// isNaN is 1 or 0 in the type t, for a value of the type from.
func (n *normaliser) isNaN(t, from number.Type, v *Value) *Value {
	if v == nil {
		return nil
	}
	return n.Select(n.comparison(Unordered, from, v, v), n.Float(t, 1), n.Float(t, 0))
}

// literal is the constant nearest to r, or nil, and whether it equals r.
func (n *normaliser) literal(r *big.Rat, t number.Type) (*Value, bool) {
	wide, exact := r.Float64()
	if t == number.F32 {
		narrow, exact := r.Float32()
		return n.Float(t, float64(narrow)), exact
	}
	if t != number.F64 && !exact {
		return nil, false // it would be rounded twice
	}
	v := n.Float(t, wide)
	return v, exact && t.Float64(v.Const) == wide
}

// unconverted skips the casts that leave a real number as it is.
func unconverted(node *formula.Node) *formula.Node {
	for node.Op == formula.Convert && node.Type.IsFloat() {
		node = node.Args[0]
	}
	return node
}

// roundedOnce is the real value of node, rounded to t.
func (n *normaliser) roundedOnce(node *formula.Node, t number.Type) *Value {
	node = unconverted(node)
	if v := n.unrounded(node, t); v != nil || !node.Type.IsFloat() {
		return v
	}
	exact := func(node *formula.Node) *Value { return n.unrounded(node, t) }
	if node.Op == formula.Neg || node.Op == formula.Abs {
		if v := n.roundedOnce(node.Args[0], t); v != nil {
			return n.operation(node.Op, t, v)
		}
		return nil
	}
	if args := each(node.Args, exact); args != nil && arities[node.Op] == len(args) {
		return n.operation(node.Op, t, args...)
	}
	if node.Op != formula.Add && node.Op != formula.Sub {
		return nil
	}
	// A product and a term are one fused operation.
	for side, arg := range node.Args {
		product, term := unconverted(arg), exact(node.Args[1-side])
		if product.Op != formula.Mul || !product.Type.IsFloat() || term == nil {
			continue
		}
		factors := each(product.Args, exact)
		switch {
		case factors == nil:
			continue
		case node.Op == formula.Sub && side == 0:
			term = n.negated(term)
		case node.Op == formula.Sub:
			factors[0] = n.negated(factors[0])
		}
		return n.operation(formula.FMA, t, factors[0], factors[1], term)
	}
	return nil
}

// neverRounds are the operations whose result fits the format of their argument.
var neverRounds = map[formula.Op]bool{formula.Neg: true, formula.Abs: true, formula.Floor: true}

// unrounded is the value of a node that t always holds exactly, or nil.
func (n *normaliser) unrounded(node *formula.Node, t number.Type) *Value {
	node = unconverted(node)
	switch op := node.Op; {
	case op == formula.Operand:
		return n.operand(node.Index)
	case op == formula.Literal:
		if v, exact := n.literal(node.Value, t); exact {
			return v
		}
	case op == formula.IsNaN:
		return n.isNaN(t, t, n.unrounded(node.Args[0], t))
	case neverRounds[op] && node.Type.IsFloat():
		if v := n.unrounded(node.Args[0], t); v != nil {
			return n.operation(node.Op, t, v)
		}
	}
	return nil
}

package inputs

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
)

// families lists what a kernel's sample is drawn from, in turn: about half for
// any formula, and half for the operations in this one.
func families(sig kernel.Signature) []draw.Family {
	var special []draw.Family
	for _, u := range uses(sig.Reference.Root) {
		for _, f := range function.Of(u.op).InputsIn(sig.Type).Families {
			special = append(special, u.bind(f, sig.Arity))
		}
	}
	general := []draw.Family{
		each(sig.Arity, (*draw.Source).Pattern), each(sig.Arity, (*draw.Source).Moderate), each(sig.Arity, (*draw.Source).Assorted),
	}
	return append(special, slices.Repeat(general, max(1, len(special)/len(general)))...)
}

func each(arity int, value func(*draw.Source) uint64) draw.Family {
	return func(s *draw.Source) draw.Args {
		switch arity {
		case 1:
			return draw.One(value(s))
		case 2:
			return draw.Two(value(s), value(s))
		case 3:
			return draw.Three(value(s), value(s), value(s))
		}
		return draw.Args{X: value(s), Y: value(s), Z: value(s), W: value(s)}
	}
}

// use is an operation of a formula, and the operand that feeds each of its
// arguments, or none.
type use struct {
	op       formula.Op
	operands [formula.MaxArgs]int
}

const none = -1

// uses lists the distinct uses in a formula. A sum with a product in it also
// counts as an FMA.
func uses(root *formula.Node) []use {
	var found []use
	add := func(op formula.Op, args ...*formula.Node) {
		u := use{op: op, operands: [formula.MaxArgs]int{none, none, none}}
		for i, arg := range args {
			u.operands[i] = firstOperand(arg)
		}
		if u.operands != [formula.MaxArgs]int{none, none, none} && !slices.Contains(found, u) {
			found = append(found, u)
		}
	}
	var visit func(n *formula.Node)
	visit = func(n *formula.Node) {
		if n.IsCall() {
			add(n.Op, n.Args...)
		}
		for i, arg := range n.Args {
			if (n.Op == formula.Add || n.Op == formula.Sub) && arg.Op == formula.Mul {
				add(formula.FMA, arg.Args[0], arg.Args[1], n.Args[1-i])
			}
			visit(arg)
		}
	}
	visit(root)
	return found
}

// firstOperand is exact for an argument that is an operand, and a fair guess otherwise.
func firstOperand(n *formula.Node) int {
	if n.Op == formula.Operand {
		return n.Index
	}
	for _, arg := range n.Args {
		if i := firstOperand(arg); i != none {
			return i
		}
	}
	return none
}

// bind gives f's arguments to the operands that feed them, and moderate values to the others.
func (u use) bind(f draw.Family, arity int) draw.Family {
	pick := func(s *draw.Source, args draw.Args, operand int) uint64 {
		switch {
		case operand >= arity:
			return 0
		case u.operands[0] == operand:
			return args.X
		case u.operands[1] == operand:
			return args.Y
		case u.operands[2] == operand:
			return args.Z
		}
		return s.Moderate()
	}
	return func(s *draw.Source) draw.Args {
		args := f(s)
		return draw.Args{X: pick(s, args, 0), Y: pick(s, args, 1), Z: pick(s, args, 2), W: pick(s, args, 3)}
	}
}

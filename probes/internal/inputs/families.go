package inputs

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// family draws inputs of one kind. In the tables below it draws the arguments
// of one operation, which bind turns into a kernel's operands.
type family func(*source) draw

// draw is a Point in the making. Go keeps a struct in registers, but not an array.
type draw struct{ x, y, z uint64 }

func one(x uint64) draw { return draw{x: x} }

func two(x, y uint64) draw { return draw{x: x, y: y} }

var floatFamilies = map[formula.Op][]family{
	formula.Add:   sums,
	formula.Sub:   sums,
	formula.Mul:   {shortPair, tiedProduct, hardProduct, extremeProduct},
	formula.Div:   {exactQuotient, tiedQuotient, hardQuotient, hardQuotient, extremeQuotient, hardReciprocal},
	formula.FMA:   {cancellingFMA, overlappingFMA, nearHalfStepFMA, brokenTieFMA, extremeFMA},
	formula.Sqrt:  {anyPositive, oneToFour, square, hardSquareRoot, hardReciprocalRoot},
	formula.Rsqrt: {anyPositive, oneToFour, square, hardReciprocalRoot},
	formula.Cbrt:  {oneToFour, cube},
	formula.Exp:   exponentials(ln2),
	formula.Exp2:  exponentials(1),
	formula.Log:   logarithms,
	formula.Log2:  logarithms,
	formula.Sin:   angles,
	formula.Cos:   angles,
	formula.Tanh:  {evenly(-1, 1), evenly(-20, 20), small},
	formula.Pow:   {everydayPower, finitePower, extremePower, powerNearOne, negativeBase, exactPower},
	formula.Floor: {nearWhole},
}

var integerFamilies = map[formula.Op][]family{
	formula.Pow: {fittingPower, fittingPower, fittingPower, smallPower, firstPower},
	formula.Div: {nearMultiple, nearMultiple, nearMultiple},
}

// families lists what a kernel's sample is drawn from, in turn: about half for
// any formula, and half for the operations in this one.
func families(sig kernel.Signature) []family {
	table := floatFamilies
	if !sig.Type.IsFloat() {
		table = integerFamilies
	}
	var special []family
	for _, u := range uses(sig.Reference.Root) {
		for _, f := range table[u.op] {
			special = append(special, u.bind(f, sig.Arity))
		}
	}
	general := []family{
		each(sig.Arity, (*source).pattern), each(sig.Arity, (*source).moderate), each(sig.Arity, (*source).assorted),
	}
	return append(special, slices.Repeat(general, max(1, len(special)/len(general)))...)
}

func each(arity int, value func(*source) uint64) family {
	return func(s *source) draw {
		switch arity {
		case 1:
			return one(value(s))
		case 2:
			return two(value(s), value(s))
		}
		return draw{value(s), value(s), value(s)}
	}
}

// use is an operation of a formula, and the operand that feeds each of its
// arguments, or none.
type use struct {
	op       formula.Op
	operands [3]int
}

const none = -1

// uses lists the distinct uses in a formula. A sum with a product in it also
// counts as an FMA.
func uses(root *formula.Node) []use {
	var found []use
	add := func(op formula.Op, args ...*formula.Node) {
		u := use{op: op, operands: [3]int{none, none, none}}
		for i, arg := range args {
			u.operands[i] = firstOperand(arg)
		}
		if u.operands != [3]int{none, none, none} && !slices.Contains(found, u) {
			found = append(found, u)
		}
	}
	var visit func(n *formula.Node)
	visit = func(n *formula.Node) {
		add(n.Op, n.Args...)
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
func (u use) bind(f family, arity int) family {
	pick := func(s *source, args draw, operand int) uint64 {
		switch {
		case operand >= arity:
			return 0
		case u.operands[0] == operand:
			return args.x
		case u.operands[1] == operand:
			return args.y
		case u.operands[2] == operand:
			return args.z
		}
		return s.moderate()
	}
	return func(s *source) draw {
		args := f(s)
		return draw{pick(s, args, 0), pick(s, args, 1), pick(s, args, 2)}
	}
}

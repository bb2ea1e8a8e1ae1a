package exact

import (
	"math/big"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// op is a formula.Op that is quick to switch on.
type op uint8

const (
	opOperand op = iota
	opLiteral
	opConvert
	opNeg
	opAbs
	opFloor
	opAdd
	opSub
	opMul
	opDiv
	opFMA
	opSqrt
	opRsqrt
	opCbrt
	opExp
	opExp2
	opLog
	opLog2
	opSin
	opCos
	opTanh
	opPow
	opIsNaN
)

var ops = map[formula.Op]op{
	formula.Operand: opOperand, formula.Literal: opLiteral, formula.Convert: opConvert,
	formula.Neg: opNeg, formula.Abs: opAbs, formula.Floor: opFloor,
	formula.Add: opAdd, formula.Sub: opSub, formula.Mul: opMul, formula.Div: opDiv, formula.FMA: opFMA,
	formula.Sqrt: opSqrt, formula.Rsqrt: opRsqrt, formula.Cbrt: opCbrt,
	formula.Exp: opExp, formula.Exp2: opExp2, formula.Log: opLog, formula.Log2: opLog2,
	formula.Sin: opSin, formula.Cos: opCos, formula.Tanh: opTanh, formula.Pow: opPow,
	formula.IsNaN: opIsNaN,
}

// step is a node of a formula, whose arguments are earlier steps.
type step struct {
	op    op
	typ   number.Type
	args  [3]int
	index int
	node  *formula.Node
}

// flatten lists a formula's nodes with the root last. Equal subexpressions
// become one step, which is how sin(x) - sin(x) is known to be zero. In an exact
// reference, fma and rsqrt are spelled out, since real numbers need no fusing.
func flatten(ref formula.Reference) []step {
	f := flattener{exact: !ref.Stepwise, seen: map[*formula.Node]int{}, equal: map[stepKey]int{}}
	f.add(ref.Root)
	return f.steps
}

type flattener struct {
	exact bool
	steps []step
	seen  map[*formula.Node]int
	equal map[stepKey]int
}

type stepKey struct {
	step
	literal string
}

func (f *flattener) add(n *formula.Node) int {
	if at, ok := f.seen[n]; ok {
		return at
	}
	switch {
	case f.exact && n.Op == formula.FMA:
		product := formula.Apply(formula.Mul, n.Args[0], n.Args[1])
		f.seen[n] = f.add(formula.Apply(formula.Add, product, n.Args[2]))
	case f.exact && n.Op == formula.Rsqrt:
		one := &formula.Node{Op: formula.Literal, Type: n.Type, Value: big.NewRat(1, 1)}
		f.seen[n] = f.add(formula.Apply(formula.Div, one, formula.Apply(formula.Sqrt, n.Args[0])))
	default:
		f.seen[n] = f.intern(n)
	}
	return f.seen[n]
}

func (f *flattener) intern(n *formula.Node) int {
	code, ok := ops[n.Op]
	if !ok {
		panic("exact: no such operation: " + n.Op)
	}
	key := stepKey{step: step{op: code, typ: n.Type, index: n.Index}}
	for i, arg := range n.Args {
		key.args[i] = f.add(arg)
	}
	if code == opLiteral {
		key.literal = n.Value.RatString()
	}
	at, ok := f.equal[key]
	if !ok {
		at = len(f.steps)
		f.equal[key] = at
		key.node = n
		f.steps = append(f.steps, key.step)
	}
	return at
}

// Package formula is the arithmetic that a probe is meant to compute, as a
// tree. The exact reference evaluates it, and the readers of emitted code
// compare a kernel's data flow with it.
package formula

import (
	"math/big"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Op is an operation. The set is open: each function has its row in
// probes/internal/function, and a constant here only if other code names it.
// Zeros, infinities and NaN behave as in IEEE 754.
type Op string

// The leaves and the cast, then functions.
const (
	Operand Op = "operand" // x, y, z or w, by Node.Index
	Literal Op = "literal" // Node.Value, which is never negative
	Convert Op = "convert" // a cast to Node.Type; to an integer it truncates
	Neg     Op = "neg"
	Abs     Op = "abs"
	Floor   Op = "floor"
	Add     Op = "add"
	Sub     Op = "sub"
	Mul     Op = "mul"
	Div     Op = "div" // truncates on integers, as in C
	FMA     Op = "fma"
	Sqrt    Op = "sqrt"
	Rsqrt   Op = "rsqrt"
	Cbrt    Op = "cbrt"
	Exp     Op = "exp"
	Exp2    Op = "exp2"
	Log     Op = "log"
	Log2    Op = "log2"
	Sin     Op = "sin"
	Cos     Op = "cos"
	Tan     Op = "tan"
	Tanh    Op = "tanh"
	Pow     Op = "pow"
	IsNaN   Op = "isnan" // 1 or 0
)

// The comparisons give 1 or 0, in the type of their arguments. Only NotEqual holds for a NaN.
const (
	Less      Op = "less"
	LessEqual Op = "less_equal"
	Equal     Op = "equal"
	NotEqual  Op = "not_equal"
)

// Select is C's ?: on three arguments, of which the first may have a type of its
// own. The branch that is not taken is not evaluated.
const Select Op = "select"

// MaxArgs is the most arguments that an operation takes.
const MaxArgs = 3

// OperandNames names a kernel's operands, a letter each.
const OperandNames = "xyzw"

// OperandName is the name of an operand, from 0 for x.
func OperandName(index int) string { return OperandNames[index : index+1] }

// FirstOperands names the first n operands.
func FirstOperands(n int) []string { return strings.Split(OperandNames[:n], "") }

// Operands are the bit patterns of one input. Those that a kernel lacks are zero.
type Operands = [len(OperandNames)]uint64

// Node is one operation on the results of others. Nodes are never changed.
type Node struct {
	Op Op
	// Type is the type that C gives the operation. Every change of type is an
	// explicit Convert.
	Type  number.Type
	Args  []*Node
	Index int
	Value *big.Rat
}

// IsCall reports whether n applies a function or an operator: it is no leaf and no cast.
func (n *Node) IsCall() bool { return len(n.Args) > 0 && n.Op != Convert }

// IsComparison reports whether n compares its two arguments.
func (n *Node) IsComparison() bool {
	return n.Op == Less || n.Op == LessEqual || n.Op == Equal || n.Op == NotEqual
}

// Has reports whether n, or any node below it, passes a test.
func (n *Node) Has(test func(*Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.Args, func(arg *Node) bool { return arg.Has(test) })
}

// Visit calls visit for n, and then for each node below it.
func (n *Node) Visit(visit func(*Node)) {
	visit(n)
	for _, arg := range n.Args {
		arg.Visit(visit)
	}
}

// Branches reports whether a formula compares or selects.
func (n *Node) Branches() bool {
	return n.Has(func(n *Node) bool { return n.Op == Select || n.IsComparison() })
}

// Jumps reports whether n is a test, a whole number made of a real one, or a choice among such and literals.
// The least error in its operands then changes it by a whole step.
func (n *Node) Jumps() bool {
	if n.Op == Convert || n.Op == Neg {
		return !n.Type.IsFloat() && n.Args[0].Type.IsFloat() || n.Args[0].Jumps()
	}
	if n.Op == Select {
		return !slices.ContainsFunc(n.Args[1:], func(arm *Node) bool { return !arm.Jumps() && arm.Has(func(n *Node) bool { return n.Op == Operand }) })
	}
	return n.IsComparison() || slices.Contains([]Op{IsNaN, Floor, "ceil", "trunc", "round", "rint"}, n.Op)
}

// WithoutCasts drops conversions between floats, which do not change a real number.
func (n *Node) WithoutCasts() *Node {
	for n.Op == Convert && n.Type.IsFloat() && n.Args[0].Type.IsFloat() {
		n = n.Args[0]
	}
	return n
}

// Reference is what a kernel's result is compared with.
type Reference struct {
	// Root has the kernel's type.
	Root *Node
	// Stepwise rounds each node to its Type. Otherwise the nodes are real
	// numbers, a Convert between floats changes nothing, and only the root's
	// value is rounded.
	Stepwise bool
}

// Var is an operand, from 0 for x.
func Var(t number.Type, index int) *Node { return &Node{Op: Operand, Type: t, Index: index} }

// Int is a literal whole number.
func Int(t number.Type, n uint32) *Node {
	return &Node{Op: Literal, Type: t, Value: big.NewRat(int64(n), 1)}
}

// Cast converts n to t.
func Cast(t number.Type, n *Node) *Node {
	if n.Type == t {
		return n
	}
	return &Node{Op: Convert, Type: t, Args: []*Node{n}}
}

// Choose is condition ? yes : no, for branches of one type.
func Choose(condition, yes, no *Node) *Node {
	return &Node{Op: Select, Type: yes.Type, Args: []*Node{condition, yes, no}}
}

// Apply is op on arguments of one type.
func Apply(op Op, args ...*Node) *Node { return &Node{Op: op, Type: args[0].Type, Args: args} }

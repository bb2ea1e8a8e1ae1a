package exact

import (
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
)

// role is a step's part in a formula.
type role uint8

const (
	operand role = iota
	literal
	conversion
	call
	// selfDifference is a - a, which is zero even where a is not known closely.
	selfDifference
)

// step is a node of a formula, whose arguments are earlier steps.
type step struct {
	role     role
	basic    basicOp
	typ      number.Type
	function *function.Function // of a call or a selfDifference
	args     [formula.MaxArgs]int
	index    int
	node     *formula.Node
}

// flatten lists a formula's nodes with the root last. Equal subexpressions
// become one step, which is how sin(x) - sin(x) is known to be zero. In an exact
// reference, a function that equals a formula of others is replaced by that.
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
	switch stable := function.Stable(n); {
	case f.exact && stable != n:
		f.seen[n] = f.add(stable)
	case f.exact && n.IsCall() && function.Of(n.Op).Equals != nil:
		f.seen[n] = f.add(function.Of(n.Op).Equals(n.Args))
	default:
		f.seen[n] = f.intern(n)
	}
	return f.seen[n]
}

func (f *flattener) intern(n *formula.Node) int {
	key := stepKey{step: step{basic: basicOps[n.Op], typ: n.Type, index: n.Index}}
	for i, arg := range n.Args {
		key.args[i] = f.add(arg)
	}
	switch {
	case n.Op == formula.Operand:
		key.role = operand
	case n.Op == formula.Literal:
		key.role, key.literal = literal, n.Value.RatString()
	case n.Op == formula.Convert:
		key.role = conversion
	case n.Op == formula.Sub && key.args[0] == key.args[1]:
		key.role, key.function = selfDifference, function.Of(n.Op)
	default:
		key.role, key.function = call, function.Of(n.Op)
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

package exact

import (
	"maps"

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
	// A Select is its condition, then a guard and the steps of each branch, then the choice.
	guard
	choice
)

// chosen is the argument of a Select that a condition picks.
func chosen(holds bool) int {
	if holds {
		return 1
	}
	return 2
}

func isTrue(t number.Type, bits uint64) bool { return bits != 0 && (!t.IsFloat() || !t.IsZero(bits)) }

// step is a node of a formula, whose arguments are earlier steps.
type step struct {
	role     role
	basic    basicOp
	typ      number.Type
	function *function.Function // of a call, a selfDifference or a choice
	args     [formula.MaxArgs]int
	index    int // of an operand; for a guard, of its branch among the Select's arguments
	skip     int // how many steps a guard's branch has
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
	case n.Op == formula.Select:
		f.seen[n] = f.addSelect(n)
	case f.exact && n.IsComparison() && f.add(n.Args[0]) == f.add(n.Args[1]):
		// No interval shows that a value equals itself, and only a NaN does not.
		f.seen[n] = f.add(formula.Apply(n.Op, formula.Apply(formula.IsNaN, n.Args[0]), formula.Int(n.Type, 0)))
	default:
		f.seen[n] = f.intern(n)
	}
	return f.seen[n]
}

func (f *flattener) addSelect(n *formula.Node) int {
	last := step{role: choice, typ: n.Type, function: function.Of(n.Op), node: n}
	last.args[0] = f.add(n.Args[0])
	for branch := 1; branch <= 2; branch++ {
		// A branch may be skipped, so no later step can share what it computes.
		inner := flattener{exact: f.exact, seen: maps.Clone(f.seen), equal: maps.Clone(f.equal)}
		at := len(f.steps)
		inner.steps = append(f.steps, step{role: guard, typ: n.Args[0].Type, args: last.args, index: branch})
		last.args[branch] = inner.add(n.Args[branch])
		f.steps = inner.steps
		f.steps[at].skip = len(f.steps) - at - 1
	}
	f.steps = append(f.steps, last)
	return len(f.steps) - 1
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

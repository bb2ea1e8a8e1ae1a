package flow

import "github.com/flagmatrix/flagmatrix/internal/formula"

// Captures are the values that a match gave names to.
type Captures map[string]*Value

// Pattern describes a Value, for recognising a vendor's sequence. It calls rest
// for each way in which v matches, until rest is content, so that a wrong guess
// at the order of commuted operands is taken back.
type Pattern func(v *Value, b Captures, rest func() bool) bool

// Match returns what p captures in v, and whether it matches.
func Match(p Pattern, v *Value) (Captures, bool) {
	b := Captures{}
	return b, p(v, b, func() bool { return true })
}

// Any matches every value, but the same one wherever the name recurs.
func Any(name string) Pattern { return Capture(name, Where(func(*Value) bool { return true })) }

// Capture is p, with a name for its value. Where the name recurs, so must the value.
func Capture(name string, p Pattern) Pattern {
	return func(v *Value, b Captures, rest func() bool) bool {
		if bound, ok := b[name]; ok {
			return bound == v && p(v, b, rest)
		}
		b[name] = v
		if p(v, b, rest) {
			return true
		}
		delete(b, name)
		return false
	}
}

// Where matches a value that passes a test, and whose first arguments match args.
func Where(test func(*Value) bool, args ...Pattern) Pattern {
	return func(v *Value, b Captures, rest func() bool) bool {
		if !test(v) || len(v.Args) < len(args) {
			return false
		}
		if matchAll(args, v.Args, b, rest) {
			return true
		}
		if len(args) < 2 || !commutes(v) {
			return false
		}
		return matchAll(args, append([]*Value{v.Args[1], v.Args[0]}, v.Args[2:]...), b, rest)
	}
}

func matchAll(patterns []Pattern, values []*Value, b Captures, rest func() bool) bool {
	if len(patterns) == 0 {
		return rest()
	}
	return patterns[0](values[0], b, func() bool { return matchAll(patterns[1:], values[1:], b, rest) })
}

// commutes reports whether v's first two arguments may change places.
func commutes(v *Value) bool {
	if v.Kind == Integer {
		return IntOp(v.Const) != Sub && IntOp(v.Const) < Shl
	}
	return v.Op == formula.Add || v.Op == formula.Mul || v.Op == formula.FMA
}

// OneOf matches what any of the patterns does.
func OneOf(patterns ...Pattern) Pattern {
	return func(v *Value, b Captures, rest func() bool) bool {
		for _, p := range patterns {
			if p(v, b, rest) {
				return true
			}
		}
		return false
	}
}

// IsConst matches a constant's bits.
func IsConst(c uint64) Pattern { return Where(func(v *Value) bool { return v.Is(c) }) }

// IsOp matches an IEEE operation that rounds to nearest, whether or not it
// flushes: capture it to see its Mode.
func IsOp(op formula.Op, args ...Pattern) Pattern {
	return Where(func(v *Value) bool { return v.Kind == IEEE && v.Op == op && v.Mode.Rounding == Nearest }, args...)
}

// IsInt matches an integer operation.
func IsInt(op IntOp, a, b Pattern) Pattern {
	return Where(func(v *Value) bool { return v.Kind == Integer && IntOp(v.Const) == op }, a, b)
}

// IsNamed matches an Approximate instruction or an Auxiliary step.
func IsNamed(name string, args ...Pattern) Pattern {
	return Where(func(v *Value) bool { return (v.Kind == Approximate || v.Kind == Auxiliary) && v.Name == name }, args...)
}

// IsCompare matches a comparison of floats, written either way round.
func IsCompare(r Relations, a, b Pattern) Pattern {
	is := func(r Relations) func(*Value) bool {
		return func(v *Value) bool { return v.Kind == Compare && v.Type.IsFloat() && Relations(v.Const) == r }
	}
	mirrored := r&(Equal|Unordered) | r&Less<<2 | r&Greater>>2
	return OneOf(Where(is(r), a, b), Where(is(mirrored), b, a))
}

// IsSelect matches a Select. See Graph.Select for the form of its condition.
func IsSelect(bit, yes, no Pattern) Pattern {
	return Where(func(v *Value) bool { return v.Kind == Select }, bit, yes, no)
}

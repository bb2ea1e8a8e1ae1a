package flow

import (
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// normaliser rewrites values so that equivalent ones become the same pointer.
// Every rule holds bit for bit, for all operands, if any NaN equals any other.
// The normal form has no flushing and no allowances: caveats reports those.
type normaliser struct {
	*Graph
	done map[*Value]*Value
}

// normalise gives the normal form of each root, in n.done.
func (n *normaliser) normalise(roots ...*Value) {
	for _, v := range reachable(roots, meaningfulArgs) {
		if n.done[v] == nil {
			n.done[v] = n.rewrite(v)
		}
	}
}

// meaningfulArgs are the arguments that v's value follows from.
func meaningfulArgs(v *Value) []*Value {
	if v.equivalent() != nil {
		return v.Args[:1]
	}
	return v.Args
}

func (n *normaliser) rewrite(v *Value) *Value {
	args := make([]*Value, len(meaningfulArgs(v)))
	for i := range args {
		args[i] = n.done[v.Args[i]]
	}
	switch {
	case v.equivalent() != nil:
		return args[0]
	case v.Kind == IEEE && v.Mode.Rounding == Nearest:
		return n.operation(v.Op, v.Type, args...)
	case v.Kind == Convert && v.Type.IsFloat() && v.From.IsFloat() && (v.Mode.Rounding == Nearest || v.Type == v.From || widened(v)):
		return n.convert(v.Type, v.From, args[0])
	case v.Kind == Concat && v.Bits == 32 && len(args) == 2 && args[0].Bits == 16 && args[0].Is(0):
		return n.convert(number.F32, number.BF16, args[1]) // a bfloat16 is the upper half of a binary32
	case v.Kind == Merge:
		return n.Merge(args...)
	case v.Kind == Select:
		return n.selection(args[0], args[1], args[2])
	case v.Kind == Compare && v.Type.IsFloat():
		return n.comparison(Relations(v.Const), v.Type, args[0], args[1])
	}
	return v
}

// selection drops an inner choice that the outer one has made already.
func (n *normaliser) selection(bit, yes, no *Value) *Value {
	v := n.Select(bit, yes, no)
	if v.Kind != Select || v.Args[0].ambiguous {
		return v
	}
	args := slices.Clone(v.Args)
	for side := 1; side <= 2; side++ {
		if inner := args[side]; inner.Kind == Select && inner.Args[0] == args[0] {
			args[side] = inner.Args[side]
		}
	}
	return n.Select(args[0], args[1], args[2])
}

func (n *normaliser) plain(op formula.Op, t number.Type, args ...*Value) *Value {
	return n.intern(Node{Kind: IEEE, Bits: t.Bits(), Op: op, Type: t}, args...)
}

func (n *normaliser) operation(op formula.Op, t number.Type, args ...*Value) *Value {
	switch folded := n.fold(op, t, args); {
	case folded != nil:
		return folded
	case op == formula.Neg, op == formula.Abs:
		return n.sign(op, args[0])
	case op == formula.Sub:
		return n.operation(formula.Add, t, args[0], n.negated(args[1]))
	case op == formula.Add:
		a, b := ordered(args[0], args[1])
		switch {
		case b.Is(t.Sign()):
			return a
		case a == b:
			return n.operation(formula.Mul, t, a, n.Float(t, 2))
		}
		return n.plain(op, t, a, b)
	case op == formula.Mul, op == formula.Div, op == formula.FMA:
		return n.product(op, t, args)
	}
	return n.plain(op, t, args...)
}

// sign is Neg or Abs, moved inside a widening.
func (n *normaliser) sign(op formula.Op, v *Value) *Value {
	if widened(v) {
		return n.convert(v.Type, v.From, n.signOp(op, v.Args[0]))
	}
	return n.signOp(op, v)
}

func (n *normaliser) negated(v *Value) *Value { return n.sign(formula.Neg, v) }

// product normalises Mul, Div and FMA. Only the product of the first two arguments'
// signs matters to them, so (-a)*b and a*(-b) get one form.
func (n *normaliser) product(op formula.Op, t number.Type, args []*Value) *Value {
	a, negativeA := n.unsigned(args[0])
	b, negativeB := n.unsigned(args[1])
	sign := func(v *Value) *Value {
		if negativeA != negativeB {
			return n.negated(v)
		}
		return v
	}
	if op == formula.Div {
		if b.Kind == Constant {
			divisor := t.Float64(b.Const)
			inverse := n.Float(t, 1/divisor)
			if fraction, _ := math.Frexp(divisor); fraction == 0.5 && t.Float64(inverse.Const)*divisor == 1 {
				return sign(n.product(formula.Mul, t, []*Value{a, inverse}))
			}
		}
		return sign(n.plain(op, t, a, b))
	}
	a, b = ordered(a, b)
	one := b == n.Float(t, 1)
	switch {
	case op == formula.FMA && one:
		return n.operation(formula.Add, t, sign(a), args[2])
	case op == formula.FMA && !args[2].Is(t.Sign()):
		return n.plain(op, t, sign(a), b, args[2])
	case one:
		return sign(a)
	}
	return sign(n.plain(formula.Mul, t, a, b))
}

// unsigned takes a negation off v.
func (n *normaliser) unsigned(v *Value) (*Value, bool) {
	if v.Op == formula.Neg || widened(v) && v.Args[0].Op == formula.Neg || v.Kind == Constant && v.Const>>(v.Bits-1) != 0 {
		return n.negated(v), true
	}
	return v, false
}

// ordered puts commuting arguments in one order, a constant last.
func ordered(a, b *Value) (*Value, *Value) {
	if a.Kind == Constant || b.Kind != Constant && a.id > b.id {
		return b, a
	}
	return a, b
}

// foldable are the operations that binary64 can compute for every narrower type.
var foldable = map[formula.Op]func(a, b float64) float64{
	formula.Add:  func(a, b float64) float64 { return a + b },
	formula.Mul:  func(a, b float64) float64 { return a * b },
	formula.Div:  func(a, b float64) float64 { return a / b },
	formula.Sqrt: func(a, _ float64) float64 { return math.Sqrt(a) },
}

// fold computes an operation on constants, or is nil.
func (n *normaliser) fold(op formula.Op, t number.Type, args []*Value) *Value {
	if foldable[op] == nil {
		return nil
	}
	var x [2]float64
	for i, a := range args {
		if a.Kind != Constant {
			return nil
		}
		x[i] = t.Float64(a.Const)
	}
	return n.Float(t, foldable[op](x[0], x[1]))
}

// widened reports whether v is an exact conversion from a narrower float.
func widened(v *Value) bool {
	return v.Kind == Convert && v.From.IsFloat() && v.Type.IsFloat() && narrower(v.From, v.Type)
}

func (n *normaliser) convert(to, from number.Type, v *Value) *Value {
	switch {
	case from == to:
		return v
	case v.Kind == Constant:
		return n.Float(to, from.Float64(v.Const))
	case widened(v):
		return n.convert(to, v.From, v.Args[0])
	case narrower(to, from) && (v.Op == formula.Neg || v.Op == formula.Abs):
		return n.sign(v.Op, n.convert(to, from, v.Args[0]))
	case v.Kind == Select && v.Args[1].Kind == Constant && v.Args[2].Kind == Constant:
		return n.Select(v.Args[0], n.convert(to, from, v.Args[1]), n.convert(to, from, v.Args[2]))
	case narrower(to, from) && v.Kind == IEEE && v.Mode == Mode{} && v.Op != formula.FMA && v.Op != formula.Rsqrt:
		// Rounding twice is innocuous for these operations, as each format has
		// more than twice the precision of the one before, plus two bits.
		if args := n.narrowed(to, from, v.Args); args != nil {
			return n.operation(v.Op, to, args...)
		}
	}
	return n.intern(Node{Kind: Convert, Bits: to.Bits(), Type: to, From: from}, v)
}

// narrowed is the same numbers in the narrower type t, or nil if one may not fit.
func (n *normaliser) narrowed(t, from number.Type, values []*Value) []*Value {
	var narrow []*Value
	for _, v := range values {
		fits := widened(v) && (v.From == t || narrower(v.From, t)) || v.Kind == Constant && n.convert(from, t, n.convert(t, from, v)) == v
		if !fits {
			return nil
		}
		narrow = append(narrow, n.convert(t, from, v))
	}
	return narrow
}

// comparison gives the tests for NaN one form: x against itself, Ordered or Unordered.
func (n *normaliser) comparison(r Relations, t number.Type, a, b *Value) *Value {
	if r == Ordered || r == Unordered {
		a, b = ordered(a, b)
		if b.Kind == Constant && !t.IsNaN(b.Const) {
			b = a
		}
	}
	if a == b {
		r &^= Less | Greater
		if r&Equal != 0 {
			r |= Ordered
		}
		for a.Op == formula.Abs || a.Op == formula.Neg || widened(a) {
			if widened(a) {
				t = a.From
			}
			a = a.Args[0]
		}
		b = a
	}
	return n.Compare(r, t, a, b)
}

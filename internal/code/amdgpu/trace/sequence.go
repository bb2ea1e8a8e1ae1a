package trace

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// A sequence is code that AMD's compilers emit for a correctly rounded operation.
// Its pattern holds every step and constant, so that nothing less matches.
type sequence struct {
	name    string
	op      formula.Op
	t       number.Type
	inputs  []string // as bound by the pattern
	pattern flow.Pattern
}

var sequences = slices.Concat(divisions(), roots())

// recognise replaces the last value of a sequence by what the sequence computes.
func (w *walker) recognise(v *flow.Value) *flow.Value {
	if v.Kind != flow.Select && v.Kind != flow.Auxiliary {
		return v
	}
	if known := w.recognised[v]; known != nil {
		return known
	}
	w.recognised[v] = v
	for _, s := range sequences {
		if v.Bits != s.t.Bits() {
			continue
		}
		if bound, ok := flow.Match(s.pattern, v); ok {
			inputs := make([]*flow.Value, len(s.inputs))
			for i, name := range s.inputs {
				inputs[i] = bound[name]
			}
			mode := flow.Mode{Flush: flushes(v, s.t, inputs, map[*flow.Value]bool{})}
			declare := w.Sequence
			if s.op == formula.Div && s.t == number.F64 && mayMisroundTie(inputs[0], inputs[1]) {
				declare = w.TyingSequence
			}
			w.recognised[v] = declare(s.name, w.IEEE(s.op, s.t, mode, inputs...), v)
			break
		}
	}
	return w.recognised[v]
}

// flushes reports whether a step between the inputs and v flushes subnormals of type t.
func flushes(v *flow.Value, t number.Type, inputs []*flow.Value, seen map[*flow.Value]bool) bool {
	if seen[v] || slices.Contains(inputs, v) {
		return false
	}
	seen[v] = true
	own := v.Mode.Flush || v.Kind == flow.Auxiliary && v.Args[len(v.Args)-1].Is(flushingBit)
	if own && (v.Bits == t.Bits() || v.From == t) {
		return true
	}
	return slices.ContainsFunc(v.Args, func(a *flow.Value) bool { return flushes(a, t, inputs, seen) })
}

// steps builds the patterns of one type's arithmetic, which rounds to nearest.
type steps struct {
	t number.Type
	// mayFlush admits steps that flush subnormals.
	mayFlush bool
}

func (s steps) op(op formula.Op, args ...flow.Pattern) flow.Pattern {
	return flow.Where(func(v *flow.Value) bool {
		return v.Kind == flow.IEEE && v.Op == op && v.Type == s.t && v.Mode.Rounding == flow.Nearest && (s.mayFlush || !v.Mode.Flush)
	}, args...)
}

func (s steps) mul(a, b flow.Pattern) flow.Pattern    { return s.op(formula.Mul, a, b) }
func (s steps) fma(a, b, c flow.Pattern) flow.Pattern { return s.op(formula.FMA, a, b, c) }
func (s steps) constant(f float64) flow.Pattern       { return flow.IsConst(s.t.Round(f)) }

// residual is c - a*b.
func (s steps) residual(a, b, c flow.Pattern) flow.Pattern {
	return flow.OneOf(s.fma(negated(a), b, c), s.fma(a, negated(b), c))
}

func negated(a flow.Pattern) flow.Pattern { return flow.IsOp(formula.Neg, a) }

// helper is an Auxiliary step that rounds to nearest, and may flush.
func helper(name string, args ...flow.Pattern) flow.Pattern {
	return flow.IsNamed(name, append(args, flow.OneOf(flow.IsConst(0), flow.IsConst(flushingBit)))...)
}

func (s steps) estimate(name string, a flow.Pattern) flow.Pattern {
	return flow.IsNamed("v_"+name+"_"+s.t.String(), a)
}

// once is flow.Capture for a step that a sequence uses several times. Where the name
// recurs only the value is compared, which keeps matching linear.
func once(name string, p flow.Pattern) flow.Pattern {
	first := flow.Capture(name, p)
	return func(v *flow.Value, b flow.Captures, rest func() bool) bool {
		if bound, ok := b[name]; ok {
			return bound == v && rest()
		}
		return first(v, b, rest)
	}
}

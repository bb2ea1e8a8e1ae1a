package ptx

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

var (
	ieeeOps = map[string]formula.Op{
		"add": formula.Add, "sub": formula.Sub, "mul": formula.Mul, "div": formula.Div,
		"fma": formula.FMA, "mad": formula.FMA, "sqrt": formula.Sqrt,
	}
	directions = map[fpu.Mode]flow.Rounding{fpu.Nearest: flow.Nearest, fpu.Zero: flow.TowardZero, fpu.Down: flow.Down, fpu.Up: flow.Up}
)

func (r *reader) mode(in *instruction) flow.Mode {
	return flow.Mode{Rounding: directions[in.rounding], Flush: in.flush, Fusable: in.fusible && !r.module.NoFusing}
}

func (r *reader) floatResult(in *instruction) *flow.Value {
	t, scalar := in.typ, in.typ.Number
	var results []*flow.Value
	for low := 0; low < t.Width; low += scalar.Bits() {
		var args []*flow.Value
		for i := range in.sources {
			args = append(args, r.Extract(r.source(in, i), low, scalar.Bits()))
		}
		results = append(results, r.saturated(in, r.scalarResult(in, scalar, args)))
	}
	return r.Concat(results...)
}

func (r *reader) scalarResult(in *instruction, t number.Type, args []*flow.Value) *flow.Value {
	switch name := in.Name; {
	case in.kind == approximateKind:
		// Even a coarse seed counts as accurate: the libraries refine it at third
		// order, inside small corrections, which flow would take for too little.
		return r.Approximate(in.Opcode, t, 0, args...)
	case ieeeOps[name] != "":
		return r.IEEE(ieeeOps[name], t, r.mode(in), args...)
	case name == "rcp":
		return r.IEEE(formula.Div, t, r.mode(in), r.Float(t, 1), args[0])
	case name == "neg":
		return r.Neg(r.flushed(in, args[0]))
	case name == "abs":
		return r.Abs(r.flushed(in, args[0]))
	case name == "testp" && in.variant == "notanumber":
		return r.Compare(flow.Unordered, t, args[0], args[0])
	case name == "testp" && in.variant == "number":
		return r.Compare(flow.Ordered, t, args[0], args[0])
	case name == "testp":
		return r.Auxiliary(in.Opcode, 1, args...)
	}
	return r.Auxiliary(in.Opcode, t.Bits(), args...)
}

// flushed is v as an instruction with .ftz reads it: a flushing product with 1.
func (r *reader) flushed(in *instruction, v *flow.Value) *flow.Value {
	t := in.typ.Number
	if !in.flush {
		return v
	}
	return r.IEEE(formula.Mul, t, flow.Mode{Flush: true}, v, r.Float(t, 1))
}

func (r *reader) saturated(in *instruction, v *flow.Value) *flow.Value {
	if in.saturate {
		return r.Auxiliary("saturation", v.Bits, v)
	}
	return v
}

func (r *reader) comparison(in *instruction) *flow.Value {
	asked, t, a, b := in.relation, in.typ, r.source(in, 0), r.source(in, 1)
	if !isFloat(t) {
		return r.CompareInt(asked&flow.Ordered, t.Class == syntax.Signed, a, b)
	}
	scalar := t.Number
	// Nothing is above infinity, so CUDA's isnan is a comparison with it.
	if b.Is(scalar.Inf()) && asked == flow.Greater|flow.Unordered {
		asked, b = flow.Unordered, a
	} else if b.Is(scalar.Inf()) && asked == flow.Less|flow.Equal {
		asked, b = flow.Ordered, a
	}
	if asked == flow.Ordered || asked == flow.Unordered {
		return r.Compare(asked, scalar, nanSource(a), nanSource(b))
	}
	return r.Compare(asked, scalar, r.flushed(in, a), r.flushed(in, b))
}

// nanSource skips the steps that keep a NaN a NaN and a number a number, so
// that their flushing does not count against a test for NaN.
func nanSource(v *flow.Value) *flow.Value {
	for v.Op == formula.Abs || v.Op == formula.Neg || v.Op == formula.Mul && v.Args[1].Is(v.Type.Round(1)) {
		v = v.Args[0]
	}
	return v
}

// truthValue is what set or setp writes for an outcome.
func (r *reader) truthValue(t syntax.Type, outcome *flow.Value) *flow.Value {
	if t.Class == syntax.Predicate {
		return outcome
	}
	if isFloat(t) {
		return r.Select(outcome, r.Float(t.Number, 1), r.Const(t.Width, 0))
	}
	return r.Mask(outcome, t.Width)
}

func (r *reader) convert(in *instruction) {
	var parts []*flow.Value
	for _, o := range slices.Backward(in.sources) {
		parts = append(parts, r.saturated(in, r.converted(in, r.value(o.Operand, in.typ))))
	}
	r.assignExtended(in.results[0], in.to, r.Concat(parts...))
}

func (r *reader) converted(in *instruction, v *flow.Value) *flow.Value {
	to, from, mode := in.to, in.typ, r.mode(in)
	switch {
	case !isFloat(to) && !isFloat(from) && !in.saturate:
		return r.resize(v, from, to.Width)
	case to == from && in.integral && in.rounding == fpu.Down:
		return r.IEEE(formula.Floor, to.Number, flow.Mode{Flush: mode.Flush}, v)
	case to == from && in.integral:
	case to == from && isFloat(to):
		return r.flushed(in, v)
	case isFloat(to) && isFloat(from):
		// .ftz only touches binary32, whose subnormals lie far below binary16's.
		mode.Flush = mode.Flush && to.Number != f16 && from.Number != f16
		return r.Convert(to.Number, from.Number, mode, v)
	case isFloat(to) && from.Number != 0:
		return r.Convert(to.Number, from.Number, flow.Mode{Rounding: mode.Rounding}, v)
	case isFloat(to) && from.Width < 64:
		return r.Convert(to.Number, number.I64, flow.Mode{Rounding: mode.Rounding}, r.resize(v, from, 64))
	case isFloat(from) && to.Number != 0:
		return r.Convert(to.Number, from.Number, mode, v)
	}
	return r.Auxiliary(in.Opcode, to.Width, v)
}

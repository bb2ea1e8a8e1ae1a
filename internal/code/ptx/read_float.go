package ptx

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

var (
	ieeeOps = map[string]formula.Op{
		"add": formula.Add, "sub": formula.Sub, "mul": formula.Mul, "div": formula.Div,
		"fma": formula.FMA, "mad": formula.FMA, "sqrt": formula.Sqrt,
	}
	directions = map[string]flow.Rounding{
		"rz": flow.TowardZero, "rm": flow.Down, "rp": flow.Up, "rzi": flow.TowardZero, "rmi": flow.Down, "rpi": flow.Up,
	}
)

func (r *reader) mode(in *syntax.Instruction) flow.Mode {
	m := flow.Mode{Flush: has(in, "ftz"), Fusable: mayFuse(in) && !r.decoder.module.NoFusing}
	for _, modifier := range in.Modifiers() {
		if direction, ok := directions[modifier]; ok {
			m.Rounding = direction
		}
	}
	return m
}

func (r *reader) floatResult(in *syntax.Instruction, t syntax.Type) *flow.Value {
	scalar := scalarOf(t)
	var results []*flow.Value
	for low := 0; low < t.Width; low += scalar.Bits() {
		var args []*flow.Value
		for _, o := range in.Operands[1:] {
			args = append(args, r.Extract(r.value(o, t), low, scalar.Bits()))
		}
		results = append(results, r.saturated(in, r.scalarResult(in, scalar, args)))
	}
	return r.Concat(results...)
}

func (r *reader) scalarResult(in *syntax.Instruction, t number.Type, args []*flow.Value) *flow.Value {
	switch name := in.Name(); {
	case isApproximate(in):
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
	case name == "testp" && has(in, "notanumber"):
		return r.Compare(flow.Unordered, t, args[0], args[0])
	case name == "testp" && has(in, "number"):
		return r.Compare(flow.Ordered, t, args[0], args[0])
	case name == "testp":
		return r.Auxiliary(in.Opcode, 1, args...)
	}
	return r.Auxiliary(in.Opcode, t.Bits(), args...)
}

// flushed is v as an instruction with .ftz reads it: a flushing product with 1.
func (r *reader) flushed(in *syntax.Instruction, v *flow.Value) *flow.Value {
	t := flow.FloatOf(v.Bits)
	if !has(in, "ftz") {
		return v
	}
	return r.IEEE(formula.Mul, t, flow.Mode{Flush: true}, v, r.Float(t, 1))
}

func (r *reader) saturated(in *syntax.Instruction, v *flow.Value) *flow.Value {
	if has(in, "sat") {
		return r.Auxiliary("saturation", v.Bits, v)
	}
	return v
}

func (r *reader) comparison(in *syntax.Instruction, t syntax.Type) *flow.Value {
	var asked flow.Relations
	for ours, theirs := range map[relation]flow.Relations{equal: flow.Equal, less: flow.Less, greater: flow.Greater, unordered: flow.Unordered} {
		if relations[in.Modifiers()[0]]&ours != 0 {
			asked |= theirs
		}
	}
	a, b := r.value(in.Operands[1], t), r.value(in.Operands[2], t)
	if !isFloat(t) {
		return r.CompareInt(asked&flow.Ordered, t.Class == syntax.Signed, a, b)
	}
	scalar := scalarOf(t)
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

// truthValue is what set writes for an outcome.
func (r *reader) truthValue(t syntax.Type, outcome *flow.Value) *flow.Value {
	if isFloat(t) {
		return r.Select(outcome, r.Float(scalarOf(t), 1), r.Const(t.Width, 0))
	}
	return r.Mask(outcome, t.Width)
}

// signedInteger is t as a number.Type, or zero if it is not one.
func signedInteger(t syntax.Type) number.Type {
	return map[syntax.Type]number.Type{{Class: syntax.Signed, Width: 32}: number.I32, {Class: syntax.Signed, Width: 64}: number.I64}[t]
}

func (r *reader) convert(in *syntax.Instruction, to, from syntax.Type) {
	var parts []*flow.Value
	for _, o := range slices.Backward(in.Operands[1:]) {
		parts = append(parts, r.saturated(in, r.converted(in, to, from, r.value(o, from))))
	}
	r.assignExtended(in.Operands[0], to, r.Concat(parts...))
}

func (r *reader) converted(in *syntax.Instruction, to, from syntax.Type, v *flow.Value) *flow.Value {
	mode := r.mode(in)
	switch integral := slices.ContainsFunc([]string{"rni", "rzi", "rpi"}, func(m string) bool { return has(in, m) }); {
	case !isFloat(to) && !isFloat(from) && !has(in, "sat"):
		return r.resize(v, from, to.Width)
	case to == from && has(in, "rmi"):
		return r.IEEE(formula.Floor, scalarOf(to), flow.Mode{Flush: mode.Flush}, v)
	case to == from && integral:
	case to == from && isFloat(to):
		return r.flushed(in, v)
	case isFloat(to) && isFloat(from):
		// .ftz only touches binary32, whose subnormals lie far below binary16's.
		mode.Flush = mode.Flush && max(to.Width, from.Width) == 64
		return r.Convert(scalarOf(to), scalarOf(from), mode, v)
	case isFloat(to) && signedInteger(from) != 0:
		return r.Convert(scalarOf(to), signedInteger(from), flow.Mode{Rounding: mode.Rounding}, v)
	case isFloat(to) && from.Width < 64:
		return r.Convert(scalarOf(to), number.I64, flow.Mode{Rounding: mode.Rounding}, r.resize(v, from, 64))
	case isFloat(from) && signedInteger(to) != 0:
		return r.Convert(signedInteger(to), scalarOf(from), mode, v)
	}
	return r.Auxiliary(in.Opcode, to.Width, v)
}

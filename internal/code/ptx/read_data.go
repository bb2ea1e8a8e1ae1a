package ptx

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

// follow gives the meaning of a known instruction that does not jump.
func (r *reader) follow(in *syntax.Instruction) {
	t, o := lastType(in), in.Operands
	switch name := in.Name(); {
	case name == "ld" || name == "ldu":
		address := r.target(o[1])
		for i, element := range elements(o[0]) {
			r.assignExtended(element, t, r.Load(r.Offset(address, int64(i*t.Width/8)), t.Width))
		}
	case name == "st":
		for i, element := range elements(o[1]) {
			r.Store(r.Offset(r.target(o[0]), int64(i*t.Width/8)), r.value(element, t))
		}
	case name == "mov" || name == "cvta":
		r.move(o[0], o[1], t)
	case name == "selp":
		r.assign(o[0], r.Select(r.value(o[3], predicateType), r.value(o[1], t), r.value(o[2], t)))
	case name == "setp" && o[0].Kind == syntax.Register && len(o) == 3 && t.Class != syntax.HalfPair:
		r.assign(o[0], r.comparison(in, t))
	case name == "set" && len(o) == 3 && t.Class != syntax.HalfPair:
		r.assign(o[0], r.truthValue(firstType(in), r.comparison(in, t)))
	case name == "setp" || name == "set" || name == "slct":
		r.unknown(in)
	case name == "cvt":
		r.convert(in, firstType(in), t)
	case isFloat(t):
		r.assign(o[0], r.floatResult(in, t))
	default:
		r.assign(o[0], r.integerResult(in, t))
	}
}

func firstType(in *syntax.Instruction) syntax.Type {
	return (&instruction{Instruction: in, modifiers: in.Modifiers()}).takeType()
}

func has(in *syntax.Instruction, modifier string) bool {
	return slices.Contains(in.Modifiers(), modifier)
}

func elements(o syntax.Operand) []syntax.Operand {
	if o.Kind == syntax.Vector {
		return o.Parts
	}
	return []syntax.Operand{o}
}

func (r *reader) target(address syntax.Operand) *flow.Value {
	return r.Offset(r.value(address.Parts[0], syntax.Type{Class: syntax.Unsigned, Width: 64}), int64(address.Value))
}

// resize extends v, a value of type t, as its sign demands, or cuts it.
func (r *reader) resize(v *flow.Value, t syntax.Type, width int) *flow.Value {
	if t.Class == syntax.Signed {
		return r.SignExtend(v, width)
	}
	return r.Resize(v, width)
}

func (r *reader) assignExtended(o syntax.Operand, t syntax.Type, v *flow.Value) {
	r.assign(o, r.resize(v, t, widened(o, t).Width))
}

func (r *reader) move(to, from syntax.Operand, t syntax.Type) {
	var parts []*flow.Value
	for _, o := range elements(from) {
		parts = append(parts, r.value(o, syntax.Type{Class: t.Class, Width: t.Width / len(elements(from))}))
	}
	whole, width := r.Concat(parts...), t.Width/len(elements(to))
	for i, o := range elements(to) {
		r.assign(o, r.Extract(whole, i*width, width))
	}
}

var integerOps = map[string]flow.IntOp{
	"add": flow.Add, "sub": flow.Sub, "and": flow.And, "or": flow.Or, "xor": flow.Xor, "shl": flow.Shl, "shr": flow.Shr,
}

func (r *reader) integerResult(in *syntax.Instruction, t syntax.Type) *flow.Value {
	name, o := in.Name(), in.Operands
	op, simple := integerOps[name]
	switch {
	case has(in, "cc") || has(in, "sat") || name == "addc" || name == "subc" || name == "madc":
		const carry = "carry"
		arguments := r.arguments(in)
		if name[len(name)-1] == 'c' {
			arguments = append(arguments, r.Get(carry, 1))
		}
		if has(in, "cc") {
			r.Set(carry, r.Auxiliary("the carry of "+in.Text, 1, arguments...))
		}
		return r.Auxiliary(in.Text, t.Width, arguments...)
	case name == "shl" || name == "shr":
		if name == "shr" && t.Class == syntax.Signed {
			op = flow.Sar
		}
		// PTX clamps the count, where other instruction sets wrap it.
		if n := r.value(o[2], u32Type); n.Kind == flow.Constant && n.Const < uint64(t.Width) {
			return r.Int(op, r.value(o[1], t), r.Const(t.Width, n.Const))
		}
	case simple:
		return r.Int(op, r.value(o[1], t), r.value(o[2], t))
	case name == "not":
		return r.Not(r.value(o[1], t))
	case name == "neg":
		return r.Int(flow.Sub, r.Const(t.Width, 0), r.value(o[1], t))
	case (name == "mul" || name == "mad") && !has(in, "hi"):
		result := syntax.Type{Class: t.Class, Width: t.Width << bit(has(in, "wide"))}
		v := r.Int(flow.Mul, r.resize(r.value(o[1], t), t, result.Width), r.resize(r.value(o[2], t), t, result.Width))
		if name == "mad" {
			v = r.Int(flow.Add, v, r.value(o[3], result))
		}
		return v
	}
	// The text is the name, since it holds the literal operands.
	return r.IntOther(in.Text, widened(o[0], syntax.Type{Width: 1}).Width, r.arguments(in)...)
}

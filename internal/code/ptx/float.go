package ptx

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

var roundings = map[string]fpu.Mode{"rn": fpu.Nearest, "rz": fpu.Zero, "rm": fpu.Down, "rp": fpu.Up}

// format is a floating-point type, with the modifiers that go with it.
type format struct {
	typ      syntax.Type // of the registers
	scalar   number.Type
	mode     fpu.Mode
	rounded  bool // the mode is explicit
	flush    bool
	saturate bool
	// The scalar's patterns, at hand for the inner loops.
	signBit, infinity uint64
}

func newFormat(t syntax.Type, flush bool) *format {
	scalar := scalarOf(t)
	return &format{typ: t, scalar: scalar, flush: flush, signBit: scalar.Sign(), infinity: scalar.Inf()}
}

func scalarOf(t syntax.Type) number.Type {
	switch {
	case t.Class == syntax.HalfPair || t.Width == 16:
		return number.F16
	case t.Width == 32:
		return number.F32
	}
	return number.F64
}

// takeFormat takes a floating-point type and .ftz.
func (in *instruction) takeFormat() *format {
	return newFormat(in.takeType(syntax.Float, syntax.HalfPair), in.take("ftz"))
}

// takeRoundedFormat also takes a rounding modifier and .sat.
func (in *instruction) takeRoundedFormat() *format {
	f := in.takeFormat()
	f.mode, f.rounded = roundings[in.takeOne("rn", "rz", "rm", "rp")]
	f.saturate = in.take("sat")
	if f.flush {
		f.mode |= fpu.FlushTiny
	}
	return f
}

func (f *format) packed() bool { return f.typ.Class == syntax.HalfPair }

// sign has the sign bit of each element set.
func (f *format) sign() uint64 { return f.signBit | bit(f.packed())<<31 }

// input is an operand as the instruction reads it.
func (f *format) input(a uint64) uint64 {
	if f.flush && a&f.infinity == 0 {
		return a & f.signBit
	}
	return a
}

// output finishes a rounded result. Only binary64 keeps the payload of a NaN.
func (f *format) output(r uint64) uint64 {
	if f.saturate {
		r = fpu.Saturate(f.scalar, r)
	}
	return f.input(f.canonical(r))
}

func (f *format) canonical(r uint64) uint64 {
	if r&^f.signBit > f.infinity && f.scalar != f64 {
		return f.signBit - 1
	}
	return r
}

// lift applies the modifiers around a scalar function, and spreads it over a pair.
func (f *format) lift(scalar function) function {
	switch {
	case f.flush || f.saturate:
		return f.spread(func(a, b, c uint64) uint64 { return f.output(scalar(f.input(a), f.input(b), f.input(c))) })
	case f.scalar == f64:
		return scalar
	}
	return f.spread(func(a, b, c uint64) uint64 { return f.canonical(scalar(a, b, c)) })
}

func (f *format) spread(scalar function) function {
	if !f.packed() {
		return scalar
	}
	const low = 0xffff
	return func(a, b, c uint64) uint64 { return scalar(a>>16, b>>16, c>>16)<<16 | scalar(a&low, b&low, c&low) }
}

// arithmetic returns a correctly rounded operation by its name, and its number of operands.
func (f *format) arithmetic(name string) (function, int) {
	t, m := f.scalar, f.mode
	switch name {
	case "add":
		return f.lift(func(a, b, _ uint64) uint64 { return fpu.Add(t, m, a, b) }), 2
	case "sub":
		return f.lift(func(a, b, _ uint64) uint64 { return fpu.Sub(t, m, a, b) }), 2
	case "mul":
		return f.lift(func(a, b, _ uint64) uint64 { return fpu.Mul(t, m, a, b) }), 2
	case "div":
		return f.lift(func(a, b, _ uint64) uint64 { return fpu.Div(t, m, a, b) }), 2
	case "rcp":
		return f.lift(func(a, _, _ uint64) uint64 { return fpu.Div(t, m, fpu.One(t), a) }), 1
	case "sqrt":
		return f.lift(func(a, _, _ uint64) uint64 { return fpu.Sqrt(t, m, a) }), 1
	}
	return f.lift(func(a, b, c uint64) uint64 { return fpu.FMA(t, m, a, b, c) }), 3
}

// decodeArithmetic handles add, sub, mul, fma and mad, and the exact div, rcp and sqrt.
func decodeArithmetic(in *instruction) operation {
	f, name := in.takeRoundedFormat(), in.Name()
	in.require(f.rounded || name == "add" || name == "sub" || name == "mul")
	compute, n := f.arithmetic(name)
	dst, sources := in.result(f.typ), in.sources(n, f.typ)
	if mayFuse(in.Instruction) && name != "mul" && slices.ContainsFunc(sources, in.mayHoldProduct) {
		return in.fusibleSum(f, compute, dst, sources)
	}
	if scale, source := foldedScale(in.Instruction); scale != 0 && in.mayHoldProduct(sources[source-1]) {
		return in.fusibleScaling(f, scale, dst, sources[source-1])
	}
	return apply(compute, dst, sources...)
}

func decodeRoundedOrApproximate(in *instruction) operation {
	if isApproximate(in.Instruction) {
		return decodeApproximate(in)
	}
	return decodeArithmetic(in)
}

// decodeFloatSign handles abs and neg.
func decodeFloatSign(in *instruction) operation {
	f := in.takeFormat()
	sign := f.signBit
	if in.Name() == "abs" {
		return in.compute(f.typ, 1, f.spread(func(a, _, _ uint64) uint64 { return f.input(a) &^ sign }))
	}
	return in.compute(f.typ, 1, f.spread(func(a, _, _ uint64) uint64 { return f.input(a) ^ sign }))
}

// decodeCopySign takes the sign from the first source, unlike C's function.
func decodeCopySign(in *instruction) operation {
	t := in.takeType(syntax.Float)
	sign := scalarOf(t).Sign()
	return in.compute(t, 2, func(a, b, _ uint64) uint64 { return a&sign | b&^sign })
}

// decodeFloatExtreme handles min and max.
func decodeFloatExtreme(in *instruction) operation {
	f, keepNaN, extreme := in.takeFormat(), in.take("NaN"), fpu.Min
	if in.Name() == "max" {
		extreme = fpu.Max
	}
	t := f.scalar
	two := f.lift(func(a, b, _ uint64) uint64 {
		if keepNaN && (t.IsNaN(a) || t.IsNaN(b)) {
			return t.NaN()
		}
		return extreme(t, a, b)
	})
	if len(in.Operands) == 4 {
		return in.compute(f.typ, 3, func(a, b, c uint64) uint64 { return two(two(a, b, 0), c, 0) })
	}
	return in.compute(f.typ, 2, two)
}

func isFloat(t syntax.Type) bool { return t.Class == syntax.Float || t.Class == syntax.HalfPair }

package ptx

import (
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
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
	flush    bool
	saturate bool
	// The scalar's patterns, at hand for the inner loops.
	signBit, infinity uint64
}

// format is the float type t, under the instruction's modifiers.
func (in *instruction) format(t syntax.Type) *format {
	f := &format{typ: t, scalar: t.Number, mode: in.rounding, flush: in.flush, saturate: in.saturate}
	f.signBit, f.infinity = f.scalar.Sign(), f.scalar.Inf()
	if f.flush {
		f.mode |= fpu.FlushTiny
	}
	return f
}

// takeFormat takes the instruction's floating-point type and .ftz.
func (d *decoder) takeFormat() *format {
	d.takeType(syntax.Float, syntax.HalfPair)
	d.flush = d.take("ftz")
	return d.format(d.typ)
}

// takeRounding takes a rounding modifier. Those that end in i round to a whole number.
func (d *decoder) takeRounding() {
	modifier, integral := strings.CutSuffix(d.takeOne("rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"), "i")
	d.rounding, d.rounded = roundings[modifier]
	d.integral = integral
}

func (f *format) packed() bool { return f.typ.Class == syntax.HalfPair }

// sign has the sign bit of each element set.
func (f *format) sign() uint64 { return f.signBit | emu.Bit(f.packed())*f.signBit<<16 }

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
	case "fma", "mad":
		return f.lift(func(a, b, c uint64) uint64 { return fpu.FMA(t, m, a, b, c) }), 3
	}
	panic("ptx: no arithmetic is named " + name)
}

// decodeArithmetic handles add, sub, mul, fma, mad, div, rcp and sqrt.
func decodeArithmetic(d *decoder) function {
	if slices.Contains(d.modifiers, "approx") || slices.Contains(d.modifiers, "full") {
		return decodeApproximate(d)
	}
	d.takeRounding()
	d.saturate = d.take("sat")
	sum := d.Name == "add" || d.Name == "sub"
	d.require(!d.integral && (d.rounded || sum || d.Name == "mul"))
	d.fusible = !d.rounded && (sum || !d.saturate)
	eval, n := d.takeFormat().arithmetic(d.Name)
	return d.compute(d.typ, n, eval)
}

// decodeFloatSign handles abs and neg.
func decodeFloatSign(d *decoder) function {
	f := d.takeFormat()
	sign := f.signBit
	if d.Name == "abs" {
		return d.compute(f.typ, 1, f.spread(func(a, _, _ uint64) uint64 { return f.input(a) &^ sign }))
	}
	return d.compute(f.typ, 1, f.spread(func(a, _, _ uint64) uint64 { return f.input(a) ^ sign }))
}

// decodeCopySign takes the sign from the first source, unlike C's function.
func decodeCopySign(d *decoder) function {
	t := d.takeType(syntax.Float)
	sign := t.Number.Sign()
	return d.compute(t, 2, func(a, b, _ uint64) uint64 { return a&sign | b&^sign })
}

// decodeFloatExtreme handles min and max.
func decodeFloatExtreme(d *decoder) function {
	f, keepNaN, extreme := d.takeFormat(), d.take("NaN"), fpu.Min
	if d.Name == "max" {
		extreme = fpu.Max
	}
	t := f.scalar
	two := f.lift(func(a, b, _ uint64) uint64 {
		if keepNaN && (t.IsNaN(a) || t.IsNaN(b)) {
			return t.NaN()
		}
		return extreme(t, a, b)
	})
	if len(d.Operands) == 4 {
		return d.compute(f.typ, 3, func(a, b, c uint64) uint64 { return two(two(a, b, 0), c, 0) })
	}
	return d.compute(f.typ, 2, two)
}

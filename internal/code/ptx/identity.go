package ptx

import (
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

// ptxas simplifies before it fuses. So an instruction whose constants make it a copy does not
// stand between a product and a sum, and a division by a power of two is a scaling.

// copying is how an instruction gives back another register's value, but for flushing.
type copying struct {
	from              operand
	negates, absolute bool
}

// copies reports whether in copies a register to its result v, but for the sign.
func (f *facts) copies(in *instruction, v *syntax.Variable) (c copying, ok bool) {
	if v == nil || len(in.sources) == 0 {
		return c, false
	}
	c.from = in.sources[0]
	switch factor, source := f.multiplier(in); {
	case factor != 0:
		c, ok = copying{from: in.sources[source], negates: factor < 0}, math.Abs(factor) == 1 && !in.saturate
	case in.kind == moveKind && len(in.results) > 1:
		c.from, ok = f.packedPart(in, v)
	case in.kind == moveKind && len(in.sources) > 1:
		c.from, ok = f.unpackedWhole(in)
	case in.kind == moveKind:
		ok = in.Name == "mov"
	case in.kind == floatKind:
		c.negates, c.absolute = in.Name == "neg", in.Name == "abs"
		ok = c.negates || c.absolute || (in.Name == "min" || in.Name == "max") && len(in.sources) == 2 && c.from.Variable == in.sources[1].Variable
	case in.kind == convertKind && (isFloat(in.to) || isFloat(in.typ)):
		ok = in.to == in.typ && !in.integral && !in.saturate
	case in.kind == convertKind, in.kind == integerKind, in.kind == selectKind, in.kind == opaqueKind:
		c.from, ok = f.unchanged(in)
	}
	return c, ok && c.from.Kind == syntax.Register
}

// packedPart is the register that was packed where in unpacks v.
func (f *facts) packedPart(in *instruction, v *syntax.Variable) (operand, bool) {
	pack := f.writer[in.sources[0].Variable]
	if pack == nil || pack.kind != moveKind || len(pack.sources) != len(in.results) {
		return operand{}, false
	}
	part := pack.sources[slices.IndexFunc(in.results, func(o operand) bool { return o.Variable == v })]
	return part, f.writer[part.Variable] != nil
}

// unpackedWhole is the register whose parts in packs again, each in its place.
func (f *facts) unpackedWhole(in *instruction) (whole operand, ok bool) {
	for i, part := range in.sources {
		unpack := f.writer[part.Variable]
		if part.Kind != syntax.Register || unpack == nil || unpack.kind != moveKind || len(unpack.results) != len(in.sources) ||
			unpack.results[i].Variable != part.Variable || i > 0 && unpack.sources[0].Variable != whole.Variable {
			return whole, false
		}
		whole = unpack.sources[0]
	}
	return whole, f.writer[whole.Variable] != nil
}

// unchanged is the source whose bits in gives back. A binary32 may pass through a wider register.
func (f *facts) unchanged(in *instruction) (operand, bool) {
	to := in.results[0].typ
	for i, o := range in.sources {
		mask := o.typ.Mask() & to.Mask()
		if o.Kind == syntax.Register && (o.typ.Width == to.Width || min(o.typ.Width, to.Width) == 32) &&
			f.always(in, func(s [3]uint64) bool { return (in.eval(s[0], s[1], s[2])^s[i])&mask == 0 }) {
			return o, true
		}
	}
	return operand{}, false
}

// ignores reports whether constants keep the register v from in's result, as in an and with 0.
func (f *facts) ignores(in *instruction, v *syntax.Variable) bool {
	return (in.kind == integerKind || in.kind == selectKind) && f.always(in, func(s [3]uint64) bool {
		result := in.eval(s[0], s[1], s[2])
		for i, o := range in.sources {
			if o.Variable == v {
				s[i] = 0
			}
		}
		return result == in.eval(s[0], s[1], s[2])
	})
}

// always reports whether a property of in's sources holds, with those that are not known set to telling
// patterns in every combination. That is no proof, but a wrong yes only adds a choice.
func (f *facts) always(in *instruction, holds func(sources [3]uint64) bool) bool {
	var s [3]uint64
	var from func(i int) bool
	from = func(i int) bool {
		if i == len(in.sources) {
			return holds(s)
		}
		o := in.sources[i]
		mask := o.typ.Mask()
		patterns := []uint64{0x9e3779b97f4a7c15, 0, 1, mask >> 1, mask>>1 + 1, mask}
		if bits, known := f.value(o); known {
			patterns = []uint64{bits}
		} else if first := slices.IndexFunc(in.sources, func(p operand) bool { return p.Variable == o.Variable }); o.Kind == syntax.Register && first < i {
			patterns = []uint64{s[first]}
		}
		return !slices.ContainsFunc(patterns, func(bits uint64) bool {
			s[i] = bits & mask
			return !from(i + 1)
		})
	}
	return in.eval != nil && len(in.sources) <= len(s) && from(0)
}

// multiplier is the constant by which a mul or an approximate div multiplies in.sources[source], or 0.
func (f *facts) multiplier(in *instruction) (factor float64, source int) {
	constant := func(o operand) float64 {
		bits, known := f.value(o)
		if o.typ.Class == syntax.HalfPair {
			known, bits = known && bits>>16 == bits&0xffff, bits&0xffff
		}
		if !known {
			return 0
		}
		return in.typ.Number.Float64(bits)
	}
	switch {
	case in.kind == approximateKind && in.Name == "div" && constant(in.sources[1]) != 0:
		return 1 / constant(in.sources[1]), 0
	case in.kind != floatKind || in.Name != "mul" || in.rounding != fpu.Nearest:
		return 0, 0
	case constant(in.sources[1]) != 0:
		return constant(in.sources[1]), 0
	}
	return constant(in.sources[0]), 1
}

// foldedScale returns n if in multiplies in.sources[source] by a 2^n that ptxas
// can fold into a binary32 product before it, and else 0.
func (f *facts) foldedScale(in *instruction) (n, source int) {
	factor, source := f.multiplier(in)
	if fraction, exponent := math.Frexp(factor); in.typ.Number == f32 && fraction == 0.5 && exponent >= -2 && exponent <= 4 {
		return exponent - 1, source
	}
	return 0, 0
}

package ptx

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

// ptxas simplifies before it fuses. So an instruction whose constants make it a copy does not
// stand between a product and a sum, and a division by a power of two is a scaling.

// copying is how an instruction gives back one of its sources, but for flushing.
type copying struct {
	source            int
	negates, absolute bool
}

// copies reports whether in copies one register to another, but for the sign.
func (f *facts) copies(in *instruction) (c copying, ok bool) {
	if len(in.results) != 1 || in.Operands[0].Kind != syntax.Register || len(in.sources) == 0 {
		return c, false
	}
	same := len(in.sources) > 1 && in.sources[0].Variable == in.sources[1].Variable
	switch factor, source := f.multiplier(in); {
	case factor != 0:
		c, ok = copying{source: source, negates: factor < 0}, math.Abs(factor) == 1 && !in.saturate
	case in.kind == moveKind:
		ok = in.Name == "mov" && in.Operands[1].Kind == syntax.Register
	case in.kind == floatKind:
		c.negates, c.absolute = in.Name == "neg", in.Name == "abs"
		ok = c.negates || c.absolute || (in.Name == "min" || in.Name == "max") && same && len(in.sources) == 2
	case in.kind == convertKind:
		ok = isFloat(in.to) && in.to == in.typ && !in.integral && !in.saturate
	case in.kind == selectKind:
		condition, known := f.value(in.sources[2])
		c.source, ok = int(in.eval(0, 1, condition)), known || same
	case in.Name == "or" || in.Name == "xor":
		bits, known := f.value(in.sources[1])
		ok = known && bits == 0
	}
	return c, ok && in.sources[c.source].Kind == syntax.Register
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

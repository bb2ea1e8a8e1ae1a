package ptx

import (
	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

func decodeConvert(d *decoder) function {
	to := d.takeType(syntax.Signed, syntax.Unsigned, syntax.Float, syntax.HalfPair)
	from := d.takeType(syntax.Signed, syntax.Unsigned, syntax.Float)
	if d.err != nil {
		return nil
	}
	d.to, d.saturate = to, d.take("sat")
	if isFloat(to) || isFloat(from) {
		d.flush = d.take("ftz")
		d.takeRounding()
	}
	var convert func(a uint64) uint64
	switch {
	case to.Class == syntax.HalfPair:
		d.require(from.Number == f32)
		convert = d.floatToFloat(to, from)
		d.signature(to, from, from)
		return func(a, b, _ uint64) uint64 { return convert(a)<<16 | convert(b) }
	case to.Class == syntax.Float && from.Class == syntax.Float:
		convert = d.floatToFloat(to, from)
	case to.Class == syntax.Float:
		convert = d.integerToFloat(to, from)
	case from.Class == syntax.Float:
		convert = d.floatToInteger(to, from)
	default:
		convert = d.integerToInteger(to, from)
	}
	held := widened(d.operand(0), to)
	mask := held.Mask()
	d.signature(held, widened(d.operand(1), from))
	return func(a, _, _ uint64) uint64 { return extend(to, convert(extend(from, a))) & mask }
}

// convertedFormat is one side of a conversion, where .ftz only touches binary32.
func (d *decoder) convertedFormat(t syntax.Type) *format {
	f := d.format(t)
	f.flush = f.flush && f.scalar == f32
	return f
}

func (d *decoder) floatToFloat(to, from syntax.Type) func(uint64) uint64 {
	dst, source, mode := d.convertedFormat(to), d.convertedFormat(from), d.rounding
	if d.integral {
		d.require(to == from)
		return func(a uint64) uint64 { return dst.output(fpu.RoundToIntegral(dst.scalar, mode, source.input(a))) }
	}
	d.require(d.rounded || dst.scalar.Bits() >= from.Width)
	if dst.flush {
		mode |= fpu.FlushTiny
	}
	return func(a uint64) uint64 {
		return dst.output(fpu.Convert(dst.scalar, source.scalar, mode, source.input(a)))
	}
}

func (d *decoder) integerToFloat(to, from syntax.Type) func(uint64) uint64 {
	dst, mode := d.convertedFormat(to), d.rounding
	d.require(d.rounded && !d.integral)
	return func(a uint64) uint64 {
		return dst.output(fpu.FromInteger(dst.scalar, mode, a, from.Class == syntax.Signed))
	}
}

// floatToInteger clamps, with .sat or without.
func (d *decoder) floatToInteger(to, from syntax.Type) func(uint64) uint64 {
	source, mode := d.convertedFormat(from), d.rounding
	d.require(d.integral)
	// NaN gives 0, or only the top bit if either side has 64 bits.
	fromNaN := emu.Bit(from.Width == 64 || to.Width == 64) << (to.Width - 1)
	return func(a uint64) uint64 {
		if source.scalar.IsNaN(a) {
			return fromNaN
		}
		return fpu.ToInteger(source.scalar, mode, source.input(a), to.Width, to.Class == syntax.Signed)
	}
}

func (d *decoder) integerToInteger(to, from syntax.Type) func(uint64) uint64 {
	if !d.saturate {
		return func(a uint64) uint64 { return a }
	}
	least, most := -int64(orderBias(to)), to.Mask()^orderBias(to)
	return func(a uint64) uint64 {
		if from.Class == syntax.Signed && int64(a) < 0 {
			return uint64(max(int64(a), least))
		}
		return min(a, most)
	}
}

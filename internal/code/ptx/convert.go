package ptx

import (
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

var integerRoundings = map[string]fpu.Mode{"rni": fpu.Nearest, "rzi": fpu.Zero, "rmi": fpu.Down, "rpi": fpu.Up}

func decodeConvert(in *instruction) operation {
	to := in.takeType(syntax.Signed, syntax.Unsigned, syntax.Float, syntax.HalfPair)
	from := in.takeType(syntax.Signed, syntax.Unsigned, syntax.Float)
	var convert func(a uint64) uint64
	switch {
	case to.Class == syntax.HalfPair:
		in.require(from == syntax.Type{Class: syntax.Float, Width: 32})
		convert = in.floatToFloat(to, from)
		return apply(func(a, b, _ uint64) uint64 { return convert(a)<<16 | convert(b) }, in.result(to), in.sources(2, from)...)
	case to.Class == syntax.Float && from.Class == syntax.Float:
		convert = in.floatToFloat(to, from)
	case to.Class == syntax.Float:
		convert = in.integerToFloat(to, from)
	case from.Class == syntax.Float:
		convert = in.floatToInteger(to, from)
	default:
		convert = in.integerToInteger(to, from)
	}
	held := widened(in.operand(0), to)
	mask := held.Mask()
	f := func(a, _, _ uint64) uint64 { return extend(to, convert(extend(from, a))) & mask }
	return apply(f, in.result(held), in.source(1, widened(in.operand(1), from)))
}

// convertedFormat is one side of a conversion, where .ftz only touches binary32.
func convertedFormat(t syntax.Type, flush bool) *format {
	return newFormat(t, flush && scalarOf(t) == f32)
}

func (in *instruction) floatToFloat(to, from syntax.Type) func(uint64) uint64 {
	flush := in.take("ftz")
	dst, source := convertedFormat(to, flush), convertedFormat(from, flush)
	dst.saturate = in.take("sat")
	if mode, ok := integerRoundings[in.takeOne("rni", "rzi", "rmi", "rpi")]; ok {
		in.require(to == from)
		return func(a uint64) uint64 { return dst.output(fpu.RoundToIntegral(dst.scalar, mode, source.input(a))) }
	}
	mode, rounded := roundings[in.takeOne("rn", "rz", "rm", "rp")]
	in.require(rounded || dst.scalar.Bits() >= from.Width)
	if dst.flush {
		mode |= fpu.FlushTiny
	}
	return func(a uint64) uint64 {
		return dst.output(fpu.Convert(dst.scalar, source.scalar, mode, source.input(a)))
	}
}

func (in *instruction) integerToFloat(to, from syntax.Type) func(uint64) uint64 {
	dst := convertedFormat(to, in.take("ftz"))
	dst.saturate = in.take("sat")
	mode, rounded := roundings[in.takeOne("rn", "rz", "rm", "rp")]
	in.require(rounded)
	if from.Class == syntax.Signed {
		return func(a uint64) uint64 { return dst.output(fpu.FromInt(dst.scalar, mode, int64(a))) }
	}
	return func(a uint64) uint64 { return dst.output(fpu.FromUint(dst.scalar, mode, a)) }
}

func (in *instruction) floatToInteger(to, from syntax.Type) func(uint64) uint64 {
	source := convertedFormat(from, in.take("ftz"))
	mode, rounded := integerRoundings[in.takeOne("rni", "rzi", "rmi", "rpi")]
	in.require(rounded)
	in.take("sat") // the conversion clamps in any case
	// NaN gives 0, or only the top bit if either side has 64 bits.
	fromNaN := bit(from.Width == 64 || to.Width == 64) << (to.Width - 1)
	return func(a uint64) uint64 {
		switch a = source.input(a); {
		case source.scalar.IsNaN(a):
			return fromNaN
		case to.Class == syntax.Signed:
			return uint64(fpu.ToInt(source.scalar, mode, a, to.Width))
		}
		return fpu.ToUint(source.scalar, mode, a, to.Width)
	}
}

func (in *instruction) integerToInteger(to, from syntax.Type) func(uint64) uint64 {
	if !in.take("sat") {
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

package fpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/mpfr"
)

var (
	floats = []number.Type{number.F16, number.F32, number.F64, number.BF16}
	modes  = map[Mode]mpfr.Rounding{Nearest: mpfr.Nearest, Zero: mpfr.Zero, Down: mpfr.Down, Up: mpfr.Up}
)

func edges(t number.Type) []uint64 {
	if !t.IsFloat() {
		return []uint64{0, 1, t.Mask(), t.Sign(), t.Sign() - 1, 2049, 2051, 65519, 65520, 1<<24 + 1, 1<<24 + 3, (1<<53 + 1) & t.Mask()}
	}
	one, halfULP := One(t), t.Round(math.Ldexp(1, -t.Precision()))
	var values []uint64
	for _, v := range []uint64{
		0, 1, 3, t.MinNormal() - 1, t.MinNormal(), 2*t.MinNormal() - 1, halfULP, halfULP + 1, t.Round(0.5),
		one - 1, one, one + 1, t.Round(2.5), t.Round(0x1p31), t.Round(0x1p63), t.Inf() - 1, t.Inf(), t.NaN(),
	} {
		values = append(values, v, v|t.Sign())
	}
	return values
}

// operands are every tuple of edge values, and seeded ones that favour ties,
// cancellation and underflow.
func operands(t number.Type, arity int) []formula.Operands {
	inputs := []formula.Operands{{}}
	for position := range arity {
		var longer []formula.Operands
		for _, in := range inputs {
			for _, in[position] = range edges(t) {
				longer = append(longer, in)
			}
		}
		inputs = longer
	}
	r := rand.New(rand.NewPCG(uint64(t), uint64(arity)))
	draw := func() uint64 {
		v := r.Uint64() & t.Mask()
		if !t.IsFloat() {
			return uint64(t.Int(v)>>r.IntN(t.Bits())) & t.Mask()
		}
		switch r.IntN(4) {
		case 0:
			v = t.Round(math.Ldexp(r.NormFloat64(), r.IntN(64)-32))
		case 1:
			v &= t.Sign() | (4*t.MinNormal() - 1)
		case 2:
			v = t.Round(r.NormFloat64())
		}
		return v &^ (1<<(r.IntN(2)*r.IntN(t.Precision())) - 1)
	}
	for i := range 8000 {
		in := formula.Operands{draw(), draw(), draw()}
		if nudge := uint64(r.IntN(5) - 2); t.IsFloat() && i%4 == 0 {
			in[2] = (t.Round(-t.Float64(in[0])*t.Float64(in[1])) + nudge) & t.Mask()
		} else if i%4 == 1 {
			in[1] = (in[0] ^ t.Sign() + nudge) & t.Mask()
		}
		inputs = append(inputs, in)
	}
	return inputs
}

func agree(t *testing.T, oracle *mpfr.Oracle, root *formula.Node, inputs []formula.Operands, f func(Mode, formula.Operands) uint64) {
	t.Helper()
	typ := root.Type
	for mode, rounding := range modes {
		for i, want := range oracle.Round(t, root, rounding, inputs) {
			got := f(mode, inputs[i])
			if typ.IsFloat() && typ.IsNaN(got) && typ.IsNaN(want.Bits) || !typ.IsFloat() && !want.Fits {
				continue
			}
			if got != want.Bits {
				t.Fatalf("mode %d, operands %#x: got %#x, MPFR has %#x", mode, inputs[i], got, want.Bits)
			}
		}
	}
}

func TestArithmeticAgreesWithMPFR(t *testing.T) {
	t.Parallel()
	oracle := mpfr.New(t)
	for _, typ := range floats {
		vars := []*formula.Node{formula.Var(typ, 0), formula.Var(typ, 1), formula.Var(typ, 2)}
		for _, c := range []struct {
			op    formula.Op
			arity int
			f     func(Mode, formula.Operands) uint64
		}{
			{formula.Add, 2, func(m Mode, x formula.Operands) uint64 { return Add(typ, m, x[0], x[1]) }},
			{formula.Sub, 2, func(m Mode, x formula.Operands) uint64 { return Sub(typ, m, x[0], x[1]) }},
			{formula.Mul, 2, func(m Mode, x formula.Operands) uint64 { return Mul(typ, m, x[0], x[1]) }},
			{formula.Div, 2, func(m Mode, x formula.Operands) uint64 { return Div(typ, m, x[0], x[1]) }},
			{formula.Sqrt, 1, func(m Mode, x formula.Operands) uint64 { return Sqrt(typ, m, x[0]) }},
			{formula.FMA, 3, func(m Mode, x formula.Operands) uint64 { return FMA(typ, m, x[0], x[1], x[2]) }},
		} {
			t.Run(fmt.Sprint(c.op, ".", typ), func(t *testing.T) {
				agree(t, oracle, formula.Apply(c.op, vars[:c.arity]...), operands(typ, c.arity), c.f)
			})
		}
		t.Run(fmt.Sprint("ldexp.", typ), func(t *testing.T) {
			inputs := operands(typ, 1)
			for i := range inputs {
				inputs[i][1] = typ.Round(math.Ldexp(1, i%40-24))
			}
			agree(t, oracle, formula.Apply(formula.Mul, vars[:2]...), inputs, func(m Mode, x formula.Operands) uint64 {
				return Ldexp(typ, m, x[0], math.Ilogb(typ.Float64(x[1])))
			})
		})
	}
}

func TestConversionsAgreeWithMPFR(t *testing.T) {
	t.Parallel()
	oracle := mpfr.New(t)
	for _, float := range floats {
		for _, other := range []number.Type{number.F16, number.F32, number.F64, number.I32, number.I64, number.BF16} {
			if other == float {
				continue
			}
			t.Run(fmt.Sprint(other, " to ", float), func(t *testing.T) {
				agree(t, oracle, formula.Cast(float, formula.Var(other, 0)), operands(other, 1), func(m Mode, x formula.Operands) uint64 {
					if other.IsFloat() {
						return Convert(float, other, m, x[0])
					}
					return FromInteger(float, m, uint64(other.Int(x[0])), true)
				})
			})
			if other.IsFloat() {
				continue
			}
			t.Run(fmt.Sprint(float, " to ", other), func(t *testing.T) {
				root, inputs := formula.Cast(other, formula.Var(float, 0)), operands(float, 1)
				agree(t, oracle, root, inputs, func(m Mode, x formula.Operands) uint64 {
					return ToInteger(float, m, x[0], other.Bits(), true) & other.Mask()
				})
				agree(t, oracle, root, inputs, func(m Mode, x formula.Operands) uint64 {
					return uint64(int64(float.Float64(RoundToIntegral(float, m, x[0])))) & other.Mask()
				})
			})
		}
	}
}

// Away from underflow, FlushTiny changes nothing, and below it nothing is left.
func TestFlushTinyOnlyTouchesTinyResults(t *testing.T) {
	for _, typ := range floats {
		for _, x := range operands(typ, 2) {
			for mode := range modes {
				plain, flushed := FMA(typ, mode, x[0], x[1], x[2]), FMA(typ, mode|FlushTiny, x[0], x[1], x[2])
				if flushed != typ.Flush(plain) && (typ.Abs(plain) != typ.MinNormal() || flushed != plain&typ.Sign()) {
					t.Fatalf("%v, mode %d, operands %#x: got %#x from %#x", typ, mode, x, flushed, plain)
				}
			}
		}
	}
}

func TestDirected(t *testing.T) {
	const f16, f32, f64 = number.F16, number.F32, number.F64
	for name, c := range map[string][2]uint64{
		"rounds up to normal on the subnormal grid": {Mul(f32, Nearest, 0x00ffffff, 0x3f000000), 0x00800000},
		"but is tiny at full precision":             {Mul(f32, FlushTiny, 0x00ffffff, 0x3f000000), 0},
		"rounds up to normal at full precision":     {Mul(f32, FlushTiny, 0x00800001, 0x3f7ffffe), 0x00800000},
		"binary64 lands on a tie of binary32":       {FMA(f32, Nearest, 0x3f800800, 0x3f800800, 0x0d800000), 0x3f801001},
		"scaled fma rounds once":                    {ScaledFMA(f32, Nearest, 0x3f800000, 0x3f000000, 0x0d800000, -149), 1},
		"huge scale":                                {Ldexp(f64, Zero, 1, math.MaxInt), 0x7fefffffffffffff},
		"default NaN":                               {Sub(f64, Nearest, f64.Inf(), f64.Inf()), 0x7ff8000000000000},
		"first NaN, made quiet":                     {Add(f32, Nearest, 0xff800001, 0x7fc00002), 0xffc00001},
		"NaN narrowed":                              {Convert(f16, f32, Nearest, 0xffa00000), 0xff00},
		"negative zero from rounding":               {RoundToIntegral(f32, Up, 0xbf000000), 0x80000000},
		"largest unsigned":                          {FromInteger(f32, Zero, math.MaxUint64, false), 0x5f7fffff},
		"unsigned above the signed range":           {ToInteger(f32, Zero, 0x5f7fffff, 64, false), 0xffffff0000000000},
		"unsigned clamps above":                     {ToInteger(f32, Zero, 0x4f800000, 32, false), math.MaxUint32},
		"unsigned clamps below":                     {ToInteger(f32, Down, 0xbf000000, 32, false), 0},
		"signed clamps above":                       {ToInteger(f64, Zero, f64.Inf(), 64, true), math.MaxInt64},
		"signed clamps below":                       {-ToInteger(f32, Zero, 0xff800000, 16, true), 1 << 15},
		"NaN to integer":                            {ToInteger(f32, Zero, f32.NaN(), 32, true), 0},
		"saturate above":                            {Saturate(f32, f32.Inf()), 0x3f800000},
		"saturate negative zero":                    {Saturate(f32, 0x80000000), 0},
		"saturate NaN":                              {Saturate(f16, f16.NaN()), 0},
		"min of zeros":                              {Min(f32, 0, 0x80000000), 0x80000000},
		"max of zeros":                              {Max(f32, 0x80000000, 0), 0},
		"max ignores NaN":                           {Max(f32, f32.NaN(), 0xbf800000), 0xbf800000},
		"min ignores NaN":                           {Min(f32, 0x3f800000, 0xffc00000), 0x3f800000},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %#x, want %#x", name, c[0], c[1])
		}
	}
}

package emu

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/mpfr"
)

const f32, f64 = number.F32, number.F64

func TestSets(t *testing.T) {
	for name, c := range map[string]struct {
		got             Set
		low, near, high uint64
	}{
		"an exact result has neighbours": {ULPs(f32, Root(9), 1), 0x403fffff, 0x40400000, 0x40400001},
		"an inexact one has two":         {ULPs(f32, Root(2), 1), 0x3fb504f3, 0x3fb504f3, 0x3fb504f4},
		"one step below a power of two":  {ULPs(f32, Root(4), 1), 0x3fffffff, 0x40000000, 0x40000001},
		"negative":                       {ULPs(f32, Reciprocal(-3), 2), 0xbeaaaaac, 0xbeaaaaab, 0xbeaaaaa9},
		"keeps its sign":                 {ULPs(f32, Value{Near: -0x1p-200}, 2), 0x80000002, 0x80000000, 0x80000000},
		"may overflow":                   {ULPs(f32, Value{Near: math.MaxFloat32}, 1), 0x7f7ffffe, 0x7f7fffff, 0x7f800000},
		"must overflow":                  {ULPs(f32, Value{Near: 0x1p130}, 2), 0x7f800000, 0x7f800000, 0x7f800000},
		"zero is special":                {ULPs(f32, Root(0), 1), 0, 0, 0},
		"binary64, true value below":     {ULPs(f64, Root(2), 1), 0x3ff6a09e667f3bcc, 0x3ff6a09e667f3bcd, 0x3ff6a09e667f3bcd},
		"binary64, negative":             {ULPs(f64, Reciprocal(-3), 1), 0xbfd5555555555556, 0xbfd5555555555555, 0xbfd5555555555555},
		"steps":                          {Steps(f32, Exp2(0.5), 2), 0x3fb504f1, 0x3fb504f3, 0x3fb504f5},
		"steps far below the range":      {Steps(f32, Exp2(-5000), 2), 0, 0, 2},
		"relative, at a power of two":    {Relative(f32, Root(4), 0x1p-23), 0x3ffffffe, 0x40000000, 0x40000001},
		"absolute crosses zero":          {Absolute(f32, Log2(1), 0x1p-22), 0xb4800000, 0, 0x34800000},
	} {
		if s := c.got; s.Low != c.low || s.Near != c.near || s.High != c.high {
			t.Errorf("%s: got %#x %#x %#x, want %#x %#x %#x", name, s.Low, s.Near, s.High, c.low, c.near, c.high)
		}
	}
}

// The floats within one ULP of an inexact value are its roundings down and up.
func TestValuesAgreeWithMPFR(t *testing.T) {
	oracle, r := mpfr.New(t), rand.New(rand.NewPCG(1, 2))
	x32, x64 := formula.Var(f32, 0), formula.Var(f64, 0)
	for _, c := range []struct {
		root     *formula.Node
		estimate func(float64) Value
		from, to uint64
	}{
		{formula.Apply(formula.Sqrt, x64), Root, 1, f64.Inf()},
		{formula.Apply(formula.Rsqrt, x64), InverseRoot, 1, f64.Inf()},
		{formula.Apply(formula.Div, formula.Int(f64, 1), x64), Reciprocal, f64.MinNormal(), f64.Inf()},
		{formula.Apply(formula.Exp2, x32), Exp2, f32.Round(0x1p-10), f32.Round(127)},
		{formula.Apply(formula.Log2, x32), Log2, 1, f32.Inf()},
		{formula.Apply(formula.Log2, x32), Log2, f32.Round(0.99), f32.Round(1.01)},
	} {
		typ, inputs := c.root.Type, make([]formula.Operands, 5000)
		for i := range inputs {
			inputs[i][0] = c.from + r.Uint64N(c.to-c.from)
		}
		down, near, up := oracle.Round(t, c.root, mpfr.Down, inputs), oracle.Round(t, c.root, mpfr.Nearest, inputs), oracle.Round(t, c.root, mpfr.Up, inputs)
		for i, in := range inputs {
			want := Set{Type: typ, Low: down[i].Bits, Near: near[i].Bits, High: up[i].Bits}
			if got := ULPs(typ, c.estimate(typ.Float64(in[0])), 1); got != want && want.Low != want.High {
				t.Fatalf("%s of %#x: got %#v, want %#v", c.root.Op, in[0], got, want)
			}
		}
	}
}

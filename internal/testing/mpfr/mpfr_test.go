package mpfr

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

func TestRoundingModes(t *testing.T) {
	oracle := New(t)
	f16, f32 := number.F16, number.F32
	x, y := formula.Var(f32, 0), formula.Var(f32, 1)
	for _, c := range []struct {
		name string
		root *formula.Node
		in   formula.Operands
		want [4]uint64 // nearest, zero, up, down
	}{
		{"a third", formula.Apply(formula.Div, x, y), formula.Operands{0x3f800000, 0x40400000}, [4]uint64{0x3eaaaaab, 0x3eaaaaaa, 0x3eaaaaab, 0x3eaaaaaa}},
		{"subnormal tie", formula.Apply(formula.Mul, x, y), formula.Operands{0x80000003, 0x3f000000}, [4]uint64{0x80000002, 0x80000001, 0x80000001, 0x80000002}},
		{"underflow", formula.Apply(formula.Mul, x, x), formula.Operands{1}, [4]uint64{0, 0, 1, 0}},
		{"overflow", formula.Cast(f16, x), formula.Operands{0x47800000}, [4]uint64{0x7c00, 0x7bff, 0x7c00, 0x7bff}},
		{"sign of zero", formula.Apply(formula.Sub, x, x), formula.Operands{0x3f800000}, [4]uint64{0, 0, 0, 0x80000000}},
		{"to an integer", formula.Cast(number.I32, x), formula.Operands{0xbfc00000}, [4]uint64{0xfffffffe, 0xffffffff, 0xffffffff, 0xfffffffe}},
		{"from an integer", formula.Cast(f16, formula.Var(number.I64, 0)), formula.Operands{2049}, [4]uint64{0x6800, 0x6800, 0x6801, 0x6800}},
	} {
		for mode, want := range c.want {
			if got := oracle.Round(t, c.root, Rounding(mode), []formula.Operands{c.in})[0]; got.Bits != want || !got.Fits {
				t.Errorf("%s in mode %d: got %+v, want %#x", c.name, mode, got, want)
			}
		}
	}
}

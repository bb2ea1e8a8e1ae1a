package exact_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

// A product is exact in a wider type, so a value that is given must measure as the formula's does.
func TestAGivenValueMeasuresAsTheExactOne(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, typ := range []number.Type{number.F16, number.BF16, number.F32, number.F64} {
		product := exact.New(formula.Reference{Root: formula.Apply(formula.Mul, formula.Var(typ, 0), formula.Var(typ, 1))})
		for i := range 5000 {
			in := formula.Operands{random.Uint64N(typ.Inf()) | random.Uint64()&typ.Sign(), random.Uint64N(typ.Inf())}
			if i%4 == 0 { // just below a power of two
				in[0], in[1] = typ.Round(1)+1+random.Uint64N(3), typ.Round(2)-2-2*random.Uint64N(3)
			}
			want, x, y := product.Precise(in), typ.Float64(in[0]), typ.Float64(in[1])
			var got exact.Value
			if typ == number.F64 {
				got = exact.GivenPair(x*y, restOfProduct(x, y))
			} else {
				got = exact.GivenDouble(typ, x*y)
			}
			if got.Bits != want.Bits {
				t.Fatalf("%s: %x gives %x, want %x", typ, in, got.Bits, want.Bits)
			}
			for _, result := range []uint64{want.Bits, want.Bits + 1, want.Bits + 3} {
				if g, w := got.ULP(result), want.ULP(result); g != w && math.Abs(g-w) > 1e-9 {
					t.Fatalf("%s: at %x, %x is %v ULP off, want %v", typ, in, result, g, w)
				}
			}
		}
	}
}

func restOfProduct(x, y float64) float64 {
	near := float64(x * y)
	if math.IsInf(near, 0) {
		return math.NaN()
	}
	rest := new(big.Float).SetPrec(200).Mul(big.NewFloat(x), big.NewFloat(y))
	unit := near
	if near == 0 {
		unit = math.SmallestNonzeroFloat64
	}
	f, _ := rest.Quo(rest.Sub(rest, big.NewFloat(near)), big.NewFloat(unit)).Float64()
	return f
}

package inputs

import (
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

// census counts the kinds of result in a quick sample.
type census struct{ exact, ties, hard, subnormal, overflow, ordinary, outside int }

func takeCensus(t *testing.T, typ number.Type, code string) (c census, all []Point) {
	t.Helper()
	sig := parse(t, typ, code)
	_, all = points(t, sig, Request{Size: "quick"})
	reference := exact.New(sig.Reference)
	for _, p := range all {
		v := reference.Eval(p)
		switch {
		case v.State != exact.Decided:
			c.outside++
		case !typ.IsFloat():
		case typ.IsInf(v.Bits) && !typ.IsInf(p[0]) && !typ.IsInf(p[1]):
			c.overflow++
		case typ.Abs(v.Bits) >= typ.Inf() || typ.IsZero(v.Bits):
		default:
			switch ulp := v.ULP(v.Bits); {
			case ulp == 0:
				c.exact++
			case ulp == 0.5:
				c.ties++
			case 0.5-ulp < math.Ldexp(1, -typ.Precision()/2):
				c.hard++
			case typ.IsSubnormal(v.Bits):
				c.subnormal++
			default:
				c.ordinary++
			}
		}
	}
	return c, all
}

func TestSamplesHoldEveryKindOfResult(t *testing.T) {
	const some = 20
	for code, least := range map[string]census{
		"x + y":        {exact: some, ties: some, overflow: some},
		"x * y":        {exact: some, ties: some, hard: some, subnormal: some, overflow: some},
		"x / y":        {exact: some, ties: some, hard: some, subnormal: some, overflow: some},
		"1 / x":        {exact: some, hard: some, subnormal: 1, overflow: some},
		"fma(x, y, z)": {exact: some, ties: 1, hard: some, subnormal: some, overflow: some},
		"sqrt(x)":      {exact: some, hard: some},
		"rsqrt(x)":     {exact: 10, hard: some},
		"cbrt(x)":      {exact: some},
		"exp(x)":       {subnormal: some, overflow: some},
		"exp2(x)":      {exact: some, subnormal: some, overflow: some},
		"log(x)":       {},
		"sin(x)":       {},
		"tanh(x)":      {},
		"pow(x, y)":    {exact: some, ties: 1, subnormal: some, overflow: some},
	} {
		for _, typ := range []number.Type{f16, f32, f64} {
			c, all := takeCensus(t, typ, code)
			if c.exact < least.exact || c.ties < least.ties || c.hard < least.hard || c.subnormal < least.subnormal ||
				c.overflow < least.overflow || c.ordinary < Quick/8 {
				t.Errorf("%s in %s: %+v", code, typ, c)
			}
			for _, b := range []uint64{0, typ.Sign(), 1, typ.MinNormal(), typ.Inf() - 1, typ.Inf(), typ.Inf() | typ.Sign(), typ.NaN()} {
				if !slices.ContainsFunc(all, func(p Point) bool { return p[0] == b }) {
					t.Errorf("%s in %s: x is never %s", code, typ, typ.Format(b))
				}
			}
		}
	}
}

func TestIntegerSamplesMostlyFit(t *testing.T) {
	for _, typ := range []number.Type{i32, i64} {
		c, all := takeCensus(t, typ, "pow((double)x, (double)y)")
		if c.outside > Quick*3/5 || !slices.Contains(all, Point{117, 1}) {
			t.Errorf("powers in %s: %+v", typ, c)
		}
	}
}

func TestNegativeBasesHaveWholePowers(t *testing.T) {
	_, all := points(t, parse(t, f32, "pow(x, y)"), Request{Size: "quick"})
	count := 0
	for _, p := range all {
		if x, y := f32.Float64(p[0]), f32.Float64(p[1]); x < 0 && x != math.Floor(x) && math.Abs(y) < 100 && y == math.Floor(y) {
			count++
		}
	}
	if count < 500 {
		t.Errorf("only %d", count)
	}
}

// Rounding first to a wider format is wrong on about one input in 2^(extra bits)
// by chance, so it takes constructed inputs to show.
func TestHardCasesDefeatRoundingTwice(t *testing.T) {
	const ample = 400
	wide := func(f float64) *big.Float { return new(big.Float).SetPrec(ample).SetFloat64(f) }
	product := func(x, y, _ float64) *big.Float { return wide(0).Mul(wide(x), wide(y)) }
	quotient := func(x, y, _ float64) *big.Float { return wide(0).Quo(wide(x), wide(y)) }
	root := func(x, _, _ float64) *big.Float { return wide(0).Sqrt(wide(x)) }
	reciprocal := func(x, _, _ float64) *big.Float { return quotient(1, x, 0) }
	reciprocalRoot := func(x, _, _ float64) *big.Float { return wide(0).Quo(wide(1), root(x, 0, 0)) }
	fma := func(x, y, z float64) *big.Float { return wide(0).Add(product(x, y, 0), wide(z)) }
	for _, c := range []struct {
		t     number.Type
		code  string
		first uint // the precision of the first rounding
		value func(x, y, z float64) *big.Float
	}{
		{f64, "x * y", 90, product}, {f64, "x / y", 100, quotient}, {f64, "1 / x", 90, reciprocal},
		{f64, "sqrt(x)", 100, root}, {f64, "rsqrt(x)", 90, reciprocalRoot},
		{f16, "fma(x, y, z)", 24, fma}, {f32, "fma(x, y, z)", 53, fma}, {f64, "fma(x, y, z)", 113, fma},
	} {
		sig := parse(t, c.t, c.code)
		_, all := points(t, sig, Request{Size: "quick"})
		reference, failures := exact.New(sig.Reference), 0
		for _, p := range all {
			want := reference.Eval(p).Bits
			if slices.ContainsFunc(append(p[:sig.Arity:sig.Arity], want), func(b uint64) bool { return c.t.Abs(b)-1 >= c.t.Inf()-1 }) {
				continue // a zero, an infinity or a NaN
			}
			value := c.value(c.t.Float64(p[0]), c.t.Float64(p[1]), c.t.Float64(p[2]))
			if twice, _ := value.SetPrec(c.first).Float64(); c.t.Round(twice) != want {
				failures++
			}
		}
		if failures < 10 {
			t.Errorf("%s in %s: rounding through %d bits fails on only %d inputs", c.code, c.t, c.first, failures)
		}
	}
}

package exact_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

const (
	f16 = number.F16
	f32 = number.F32
	f64 = number.F64
)

func operands(t number.Type, values ...float64) (in formula.Operands) {
	for i, v := range values {
		in[i] = t.Round(v)
	}
	return in
}

// No interval, however narrow, can round these.
func TestExactResultsAndTiesEnd(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	for _, c := range []struct {
		text            string
		typ             number.Type
		x, y, want, ulp float64
	}{
		{"pow(x,y)", f64, 2, 10, 1024, 0},
		{"pow(x,y)", f64, 81, 0.75, 27, 0},
		{"pow(x,y)", f64, 0.25, -1.5, 8, 0},
		{"pow(x,y)", f64, 2, -1075, 0, 0.5},
		{"pow(x,y)", f64, -0x1p-215, 5, negativeZero, 0.5},
		{"pow(x,y)", f32, 4097, 2, 16785408, 0.5},
		{"pow(x,y)", f32, 257 * 257, 1.5, 16974592, 0.5},
		{"pow(x,y)", f64, 0x1p1000, 0x1p-3, 0x1p125, 0},
		{"pow(x,1.0/3)", f64, 27, 0, 3, 0},
		{"pow(sqrt(x),y)-9", f64, 3, 4, 0, 0},
		{"pow(x,y)*pow(x,1-y)-x", f32, 5, 0.25, 0, 0},
		{"cbrt(x)", f64, -27, 0, -3, 0},
		{"exp2(x)", f32, -150, 0, 0, 0.5},
		{"exp2(x)*exp2(x)-2", f64, 0.5, 0, 0, 0},
		{"log2(x)-y", f64, 0x1p-1074, -1074, 0, 0},
		{"sqrt(x)*sqrt(x)", f64, 2, 0, 2, 0},
		{"sqrt(x)*sqrt(x)+y", f64, 3, 0x1p-52, 3, 0.5},
		{"sqrt(x)*sqrt(x)-x", f64, 1e300, 0, 0, 0},
		{"sqrt(x)*sqrt(y)-sqrt(x*y)", f64, 0.1, 1e-310, 0, 0},
		{"sqrt(x+y+2*sqrt(x*y))-sqrt(x)-sqrt(y)", f64, 0.3, 7.1, 0, 0},
		{"cbrt(x)*cbrt(x)*cbrt(x)-x", f64, 0.7, 0, 0, 0},
		{"floor(sqrt(x)*sqrt(x))", f32, 7, 0, 7, 0},
		{"1/(x*rsqrt(x)-sqrt(x))", f32, 7, 0, math.Inf(1), 0},
		{"x-x", f32, 0.1, 0, 0, 0},
		{"-(sqrt(x)-sqrt(x))", f32, 2, 0, negativeZero, 0},
		{"sin(x)-sin(x)", f64, 1, 0, 0, 0},
		{"x/3*3-x", f64, 1, 0, 0, 0},
		{"log(exp(x))", f64, 4, 0, 4, 0},
		{"sin(x)*sin(x)+cos(x)*cos(x)", f32, 3, 0, 1, 0},
		{"rsqrt(x)", f16, negativeZero, 0, math.Inf(-1), 0},
		{"log10(x)-y", f64, 1e22, 22, 0, 0},
		{"floor(log10(1/x))", f32, 1000, 0, -3, 0},
		{"exp10(x)-y", f32, 3, 1000, 0, 0},
		{"exp10(x)", f64, 23, 0, 1e23, 0.5},
		{"hypot(x,y)-5", f64, 3, -4, 0, 0},
		{"hypot(x,y)", f32, 4097*4097 - 128*128, 2 * 4097 * 128, 4097*4097 + 128*128 - 1, 0.5},
		{"atan2(x,y)", f64, 0x3p-1074, 2, 0x1p-1074, 0.5},
		{"acos(x)+acosh(x)", f64, 1, 0, 0, 0},
		{"fmod(x/3,y/3)", f64, -6, 2, negativeZero, 0},
		{"fmod(sqrt(x)*y,sqrt(x))", f64, 2, 3, 0, 0},
		{"rint(sqrt(x)*sqrt(x))", f32, 2.5, 0, 2, 0},
		{"round(x/3*3)", f32, -2.5, 0, -3, 0},
		{"ceil(x/3)", f64, -1, 0, negativeZero, 0},
		{"fmax(sqrt(x)*sqrt(x),y)-2", f64, 2, 2, 0, 0},
		{"fmin(exp(x),exp(y))/exp(x)", f32, 3, 3, 1, 0},

		// Beyond every format, on the way or at the end.
		{"exp(x)", f64, 1e300, 0, math.Inf(1), 0},
		{"pow(x,y)", f64, -0.9, 1e300, 0, 0},
		{"exp(exp(x))", f64, 1e300, 0, math.Inf(1), 0},
		{"-exp(-exp(x))", f64, 1e300, 0, negativeZero, 0},
		{"log(1+exp(x))", f64, 1e300, 0, 1e300, 0},
		{"log(1+exp(x))", f64, -1e300, 0, 0, 0},
		{"exp(x)/(1+exp(x))", f32, 1e30, 0, 1, 0},
		{"floor(exp2(x))-exp2(x)", f32, 65504, 0, 0, 0},
		{"floor(tanh(x))", f64, 1e300, 0, 0, 0},
		{"x*(1+erf(x/sqrt(2)))", f64, -1e300, 0, negativeZero, 0},
		{"log1p(exp(x))", f64, 1e300, 0, 1e300, 0},
		{"log1p(exp(x))", f32, -1e30, 0, 0, 0},
		{"trunc(erf(x))", f64, 1e300, 0, 0, 0},
		{"sinh(-exp(x))", f64, 1e300, 0, math.Inf(-1), 0},
		{"x+exp(y)+0x1p-53", f64, 1, -1e300, 1 + 0x1p-52, 0.5},
	} {
		e, in := exact.New(parse(t, c.text, c.typ, false)), operands(c.typ, c.x, c.y)
		for _, v := range []exact.Value{e.Eval(in), e.Precise(in)} {
			if want := c.typ.Round(c.want); v.State != exact.Decided || v.Bits != want || math.Abs(v.ULP(want)-c.ulp) > 0x1p-50 {
				t.Errorf("%s at %v, %v: got %#x in state %d, off by %v; want %#x, off by %v", c.text, c.x, c.y, v.Bits, v.State, v.ULP(want), want, c.ulp)
			}
		}
	}
}

func TestWhatCannotBeDecidedIsNotGuessed(t *testing.T) {
	for _, text := range []string{"exp(log(x))-x", "sin(exp(exp(x)))", "1/(sin(2*x)-2*sin(x)*cos(x))"} {
		if v := exact.New(parse(t, text, f32, false)).Eval(operands(f32, 30)); v.State != exact.Undecided {
			t.Errorf("%s: got %#x in state %d", text, v.Bits, v.State)
		}
	}
}

func TestPowMayIgnoreOnlyAQuietNaN(t *testing.T) {
	e := exact.New(parse(t, "pow(x,y)", f32, false))
	for in, want := range map[formula.Operands]exact.State{
		{0x7fc00000, 0}: exact.Decided, {0x7f800001, 0}: exact.Outside, {0x3f800000, 0xff800001}: exact.Outside, {0x7f800001, 1}: exact.Decided,
	} {
		if got := e.Eval(in).State; got != want {
			t.Errorf("at %#x: state %d, want %d", in, got, want)
		}
	}
}

func TestKnownValues(t *testing.T) {
	for text, c := range map[string]struct {
		x    float64
		want uint64
	}{
		"erf(x)": {0.125, 0x3e0faf0d}, "expm1(x)": {0x1p-10, 0x3a801001}, "cosh(x)": {1, 0x3fc583ab}, "log1p(x)": {0x1p-12, 0x397ff800},
	} {
		if v := exact.New(parse(t, text, f32, false)).Eval(operands(f32, c.x)); v.State != exact.Decided || v.Bits != c.want {
			t.Errorf("%s at %v: got %#x in state %d, want %#x", text, c.x, v.Bits, v.State, c.want)
		}
	}
}

func TestTheSignOfTheGreaterZeroIsFree(t *testing.T) {
	const minus, subnormal = 0x80000000, 0x80000001
	for _, stepwise := range []bool{false, true} {
		eval := func(text string, x, y uint64) exact.Value {
			return exact.New(parse(t, text, f32, stepwise)).Eval(formula.Operands{x, y})
		}
		for _, text := range []string{"fmin(x,y)", "fmax(x,y)", "fmax(x,0.0)", "fmin(fmax(x,y),y)", "fmax(x,0)+x", "2*fmax(x,y)"} {
			if v := eval(text, minus, 0); v.State != exact.Decided || !v.Matches(0) || !v.Matches(minus) || v.Matches(1) {
				t.Errorf("%s does not allow just the two zeros: %+v", text, v)
			}
		}
		if v := eval("fmax(x,y)", minus, minus); v.State != exact.Decided || v.Matches(0) {
			t.Errorf("equal zeros leave no choice: %+v", v)
		}
		for _, text := range []string{"1/fmax(x,y)", "atan2(fmin(x,y),-1)", "fmax(x,y) + 1/fmin(x,y)"} {
			if v := eval(text, minus, 0); v.State != exact.Outside {
				t.Errorf("%s is not left out: %+v", text, v)
			}
		}
		for text, want := range map[string]uint64{"fmax(x,0)+1": 0x3f800000, "fmin(fmax(x,y),-1)": 0xbf800000, "fmax(x,0)+y": 0} {
			if v := eval(text, minus, 0); v.State != exact.Decided || !v.Matches(want) || v.Matches(want^minus) {
				t.Errorf("%s does not depend on the choice of a zero: %+v", text, v)
			}
		}
		if !exact.New(parse(t, "fmax(x,y)", f32, stepwise)).Flushed(formula.Operands{subnormal, 0}, minus, exact.FlushingBoth) {
			t.Error("a flushed operand may be the result")
		}
	}
}

func TestErrorInULP(t *testing.T) {
	for _, c := range []struct {
		text           string
		typ            number.Type
		in             formula.Operands
		got            uint64
		ulp, low, near float64
	}{
		{"x/y", f32, operands(f32, 2, 1), 0x3fffffff, 0.5, 1, 0},
		{"x/y", f32, operands(f32, 2, 1), 0xc0000000, 1 << 24, 1 << 25, 0},
		{"x*y", f32, operands(f32, 0x1p-126, 1), 0x007fffff, 1, 1, 0},
		{"x+y", f64, operands(f64, 1, 0x1p-53+0x1p-81), 0x3ff0000000000000, 0.5 + 0x1p-29, 0.5 + 0x1p-29, 0},
		{"x", f64, operands(f64, 5e-324), f64.Round(1e300), math.MaxFloat64, math.MaxFloat64, 0},
		{"pow(x,y)", f64, operands(f64, 9, 0.5), f64.Round(3) + 1, 1, 1, 0},
		{"pow(x,y)", f32, operands(f32, 9, 0), 0x3f800001, 1, 2, 0},
		{"exp(x)", f64, formula.Operands{0xbf931000000000d0}, 0x3fef68e9226f16ce, 3.0077, 3.0077, 1e-4},
		// Which side of 1 these lie on decides the unit.
		{"cos(x)", f64, operands(f64, 1e-300), 0x3fefffffffffffff, 1, 1, 0},
		{"tanh(x)", f32, operands(f32, 1e30), 0x3f7fffff, 1, 1, 0},
		{"exp(x)", f32, operands(f32, 1e-40), 0x3f7fffff, 0.5, 0.5, 0},
		{"1/(1+exp(-x))", f32, operands(f32, 1e30), 0x3f7fffff, 1, 1, 1e-15},
		{"exp(x)/(1+exp(x))", f32, operands(f32, 200), 0x3f7fffff, 1, 1, 1e-15},
		{"sqrt(x)*sqrt(x)", f32, operands(f32, 2), 0x3fffffff, 0.5, 1, 0},
		{"x", number.I64, formula.Operands{1 << 63}, 1<<63 - 1, 0x1p64, 0x1p64, 0},
		{"x", number.I32, formula.Operands{0xffffffff}, 2, 3, 3, 0},
	} {
		v := exact.New(parse(t, c.text, c.typ, false)).Eval(c.in)
		if ulp, low := v.ULP(c.got), v.ULPLow(c.got); math.Abs(ulp-c.ulp) > c.near || math.Abs(low-c.low) > c.near {
			t.Errorf("%s at %#x: %#x is off by %v and %v, want %v and %v", c.text, c.in, c.got, ulp, low, c.ulp, c.low)
		}
	}
}

func TestFlushed(t *testing.T) {
	const one, half, least, minus, large = 0x3f800000, 0x3f000000, 0x00800000, 0x80000000, 0x7e800000
	for _, c := range []struct {
		name, text string
		stepwise   bool
		in         formula.Operands
		got        uint64
		want       bool
	}{
		{"result", "x*y", false, formula.Operands{least, half}, 0, true},
		{"result with the wrong sign", "x*y", false, formula.Operands{least, half}, minus, false},
		{"result that rounds up to normal", "x*y", false, formula.Operands{least, one - 1}, 0, true},
		{"normal result", "x*y", false, formula.Operands{least, one}, 0, false},
		{"result just below normal", "sin(x)", false, formula.Operands{least}, 0, true},
		{"exact zero with the wrong sign", "x-y", false, formula.Operands{one, one}, minus, false},
		{"operand", "x*y", false, formula.Operands{minus | 5, large}, minus, true},
		{"one operand of two", "x/y", false, formula.Operands{3, 5}, 0x7f800000, true},
		{"both operands", "x/y", false, formula.Operands{3, 5}, 0xffc00000, true},
		{"another error", "x/y", false, formula.Operands{3, 5}, one, false},
		{"operand, then result", "fma(x,y,z)", false, formula.Operands{least, half, least - 1}, 0, true},
		{"no step in an exact reference", "x*y*z", false, formula.Operands{least, half, large}, 0, false},
		{"step", "x*y*z", true, formula.Operands{least, half, large}, 0, true},
		{"step that rounds up to normal", "x*y+z", true, formula.Operands{least, one - 1, least}, least, true},
		{"one use of an operand", "((x+y)-x)-y", true, formula.Operands{least, 1}, minus | 1, true},
		{"fused step", "x*y+z", true, formula.Operands{0x3f800800, 0x3f800800, 0xbf801000}, 0x33800000, false},
	} {
		if got := exact.New(parse(t, c.text, f32, c.stepwise)).Flushed(c.in, c.got, exact.FlushingBoth); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestIntegerArithmetic(t *testing.T) {
	divide := func(z, x, y *big.Int, f func(z, x, y *big.Int) *big.Int) *big.Int {
		if y.Sign() == 0 {
			return nil
		}
		return f(z, x, y)
	}
	for text, want := range map[string]func(z, x, y *big.Int) *big.Int{
		"x+y": (*big.Int).Add, "x-y": (*big.Int).Sub, "x*y": (*big.Int).Mul,
		"x/y": func(z, x, y *big.Int) *big.Int { return divide(z, x, y, (*big.Int).Quo) },
		"floor((double)x/y)": func(z, x, y *big.Int) *big.Int {
			return divide(z, new(big.Int).Mul(x, y), new(big.Int).Mul(y, y), (*big.Int).Div)
		},
		"sqrt(x)": func(z, x, _ *big.Int) *big.Int {
			if x.Sign() < 0 {
				return nil
			}
			return z.Sqrt(x)
		},
		"pow(x,y)": func(z, x, y *big.Int) *big.Int {
			n := new(big.Int).Abs(y)
			if n.BitLen() > 7 {
				n.SetInt64(64 + int64(n.Bit(0))) // as far out, and as odd
			}
			if z.Exp(x, n, nil); y.Sign() < 0 {
				return divide(new(big.Int), big.NewInt(1), z, (*big.Int).Quo)
			}
			return z
		},
	} {
		for _, typ := range integers {
			e, inputs := exact.New(parse(t, text, typ, false)), random(typ, *seeded)
			edges := []int64{0, 1, -1, 2, -2, 3, 31, 63, typ.Int(typ.Sign()), typ.Int(typ.Sign() + 1), typ.Int(typ.Sign() - 1), 3037000499, 46341}
			for _, x := range edges {
				for _, y := range edges {
					inputs = append(inputs, formula.Operands{uint64(x) & typ.Mask(), uint64(y) & typ.Mask()})
				}
			}
			for i, in := range inputs {
				x, y := typ.Int(in[0]), typ.Int(in[1])
				n := want(new(big.Int), big.NewInt(x), big.NewInt(y))
				fits := n != nil && n.IsInt64() && typ.Int(uint64(n.Int64())) == n.Int64()
				values := []exact.Value{e.Eval(in)}
				if i%17 == 0 || i >= *seeded {
					values = append(values, e.Precise(in))
				}
				for path, v := range values {
					if fits && (v.State != exact.Decided || v.Bits != uint64(n.Int64())&typ.Mask()) || !fits && v.State != exact.Outside {
						t.Fatalf("%s in %s at %d, %d on path %d: got %d in state %d, want %v", text, typ, x, y, path, typ.Int(v.Bits), v.State, n)
					}
				}
			}
		}
	}
}

func TestDividingByARootRoundsTwice(t *testing.T) {
	once, twice := exact.New(parse(t, "rsqrt(x)", f64, false)), exact.New(parse(t, "1/sqrt(x)", f64, true))
	if a, b := once.Eval(operands(f64, 2)).Bits, twice.Eval(operands(f64, 2)).Bits; a != 0x3fe6a09e667f3bcd || b != 0x3fe6a09e667f3bcc {
		t.Errorf("at 2: rounded once %#x, twice %#x", a, b)
	}
}

func TestDividingByARootFromOneToFour(t *testing.T) {
	testenv.Slow(t)
	once, misrounded, worst := exact.New(parse(t, "1/sqrt(x)", f32, false)), 0, 0.0
	for b := f32.Round(1); b < f32.Round(4); b++ {
		v, got := once.Eval(formula.Operands{b}), uint64(math.Float32bits(1/float32(math.Sqrt(f32.Float64(b)))))
		if got != v.Bits {
			misrounded, worst = misrounded+1, max(worst, v.ULP(got))
		}
	}
	if misrounded != 4362792 || math.Abs(worst-1.490349) > 1e-6 {
		t.Errorf("from 1 to 4, 1.0f/sqrtf(x) misrounds %d inputs, by up to %v ULP", misrounded, worst)
	}
}

func TestHalfDivisionThroughWiderTypesIsCorrect(t *testing.T) {
	once, thrice := exact.New(parse(t, "x/y", f16, false)), exact.New(parse(t, "(float)((double)x/y)", f16, true))
	if v := once.Eval(formula.Operands{0x090a, 0xd780}); v.Bits != 0x8016 || v.ULP(0x8016) != 0.5 || v.ULP(0x8015) != 0.5 {
		t.Errorf("a tie between subnormals gives %#x, off by %v", v.Bits, v.ULP(v.Bits))
	}
	for _, in := range random(f16, 50**seeded) {
		if a, b := once.Eval(in), thrice.Eval(in); !a.Matches(b.Bits) {
			t.Fatalf("at %#x: rounded once %#x, three times %#x", in, a.Bits, b.Bits)
		}
	}
}

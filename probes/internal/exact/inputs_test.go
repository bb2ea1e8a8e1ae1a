package exact_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/probes/internal/expr"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
)

var (
	seeded = flag.Int("seeded", defaultSeeded(), "seeded inputs for each function and type")
	seed   = flag.Uint64("seed", 1, "seed of those inputs")
)

var (
	floats   = []number.Type{number.F16, number.F32, number.F64}
	integers = []number.Type{number.I32, number.I64}
)

// functions has a text for every row, so that a new function is compared with MPFR unasked.
var functions = func() []string {
	texts := []string{"x+y", "x-y", "x*y", "x/y", "-x", "1/x", "x/13"}
	for _, f := range function.All() {
		if !f.Operator {
			texts = append(texts, f.Spelling.Name+"("+"x,y,z"[:2*f.Arity-1]+")")
		}
	}
	return texts
}()

// defaultSeeded keeps all but the full run quick.
func defaultSeeded() int {
	if testenv.Required() {
		return 4000
	}
	return 500
}

func parse(tb testing.TB, text string, t number.Type, stepwise bool) formula.Reference {
	tb.Helper()
	ref, err := expr.Parse(text, expr.Options{Type: t, Stepwise: stepwise})
	if err != nil {
		tb.Fatalf("%s: %v", text, err)
	}
	return ref
}

// around appends the values and their neighbours up to reach steps away, with both signs.
func around(patterns []uint64, t number.Type, reach int64, values ...float64) []uint64 {
	for _, v := range values {
		for step := -reach; step <= reach; step++ {
			if b := t.FromRank(t.Rank(t.Round(v)) + step); !t.IsNaN(b) {
				patterns = append(patterns, b, b^t.Sign())
			}
		}
	}
	return patterns
}

// directed is the cross product of special values, fewer for more operands.
func directed(t number.Type, arity int) []formula.Operands {
	p, lowest, top := float64(t.Precision()), float64(t.MinExp()), float64(t.MaxExp()+1)
	values := around([]uint64{t.NaN()}, t, 0, 0, math.Inf(1), 1.5, 3, math.Exp2(-p), t.Float64(1), t.Float64(t.Inf()-1))
	values = around(values, t, 1, 1, math.Exp2(lowest))
	if arity < 3 {
		values = around(values, t, 1, 0.5, 2, 4, math.Exp2(p), math.Exp2(top/2), math.Exp2(math.Floor((lowest-p)/2)), top, p-lowest)
		values = around(values, t, 0, 0.25, 5, 9, 10, 27, 81, 34, 15, 4097, 94906267, 208067*208067)
	}
	if arity == 1 {
		for e := lowest - p; e < top; e++ {
			if testenv.Required() || math.Abs(e) < 70 || e < lowest-p+4 || e > top-4 || int(e)%64 == 0 {
				values = around(values, t, 1, math.Exp2(e))
			}
		}
		values = around(values, t, 3, top*math.Ln2, lowest*math.Ln2, (lowest-p)*math.Ln2, (lowest-p+1)*math.Ln2, lowest, math.E)
		// The binary64 nearest to a multiple of pi/2, and known hard cases of exp, log and sin.
		values = around(values, t, 0, 0x1.6ac5b262ca1ffp+849, 0x1.f37c8ap+95, 0x1.9e9cbbfd6080bp-31, 0x1.62a88613629b6p+678, 0x1.fe767739d0f6dp-2)
		// Where sinh and exp10 overflow, and where erfc's table ends and its results underflow.
		values = around(values, t, 2, (top+1)*math.Ln2, top*math.Log10(2), (lowest-p)*math.Log10(2), 31, 10.054195, 27.226017111108364)
		for k := 1.0; k < 100; k++ {
			if testenv.Required() || k < 24 {
				values = around(values, t, 1, k*math.Pi/2, k, k*k, k*k*k, k+0.5, math.Pow10(int(k)), (2*k+1)/128)
			}
		}
	}
	inputs := []formula.Operands{{}}
	for operand := range arity {
		var longer []formula.Operands
		for _, in := range inputs {
			for _, in[operand] = range values {
				longer = append(longer, in)
			}
		}
		inputs = longer
	}
	return inputs
}

// random mixes bit patterns with modest, short and nearly equal values, where
// the functions are not saturated and exact results, ties and cancellation occur.
func random(t number.Type, n int) []formula.Operands {
	r := rand.New(rand.NewPCG(*seed, uint64(t)))
	inputs := make([]formula.Operands, n)
	for i := range inputs {
		in := &inputs[i]
		for j := range in {
			switch sign := float64(1 - 2*r.IntN(2)); {
			case !t.IsFloat():
				in[j] = uint64(int64(r.Uint64())>>(64-t.Bits()+r.IntN(t.Bits()))) & t.Mask()
			case i%8 < 3:
				in[j] = r.Uint64() & t.Mask()
			case i%8 == 3:
				in[j] = t.Round(math.Ldexp(sign*float64(r.Int64N(2<<r.IntN(t.Precision()))), r.IntN(7)-4))
			case i%8 == 4:
				in[j] = t.Round(math.Ldexp(sign*(1+r.Float64()), r.IntN(80)-66))
			default:
				in[j] = t.Round(math.Ldexp(sign*(1+r.Float64()), r.IntN(14)-4))
			}
		}
		if t.IsFloat() && i%8 == 7 {
			x := 1 + math.Ldexp(r.Float64()-0.5, -r.IntN(t.Precision()))
			y := (2*r.Float64() - 1) * float64(t.MaxExp()+t.Precision()) / math.Log2(x)
			in[0], in[1] = t.Round(x), t.Round(y)
			in[2] = t.Round(-t.Float64(in[0]) * t.Float64(in[1]))
		}
		for j, b := range in {
			if t.IsFloat() && t.IsNaN(b) {
				in[j] |= t.NaN()
			}
		}
	}
	return inputs
}

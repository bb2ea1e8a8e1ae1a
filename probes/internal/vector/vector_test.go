package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

var paths = []Path{Best, Portable}

func TestRampSetsJustItsElements(t *testing.T) {
	for _, typ := range []number.Type{number.F16, number.F32, number.F64} {
		for _, n := range []int{1, 63, 64, 1000} {
			for step := range uint64(2) {
				b, first := kernel.NewBlock(), typ.Mask()-uint64(n-1)
				Ramp(b, typ, 1, 3, n, first, step)
				for i := -3; i < n+70; i++ {
					want := first + uint64(i)*step
					if i < 0 || i >= n {
						want = 0
					}
					if got := b.Get(typ, 1, 3+i); got != want {
						t.Fatalf("%s, %d by %d: element %d is %#x", typ, n, step, i, got)
					}
				}
			}
		}
	}
}

func testWithin[W uint16 | uint32](t *testing.T) {
	for _, p := range paths {
		words := slices.Repeat([]W{0x105, 0x07}, 45)
		if !Within(p, words, 0xff, 5, 7) {
			t.Errorf("path %d rejects good words", p)
		}
		for i, kept := range words {
			for _, words[i] = range []W{4, 8} {
				if Within(p, words, 0xff, 5, 7) {
					t.Errorf("path %d misses %d at %d", p, words[i], i)
				}
			}
			words[i] = kept
		}
	}
}

func TestWithin(t *testing.T) {
	testWithin[uint16](t)
	testWithin[uint32](t)
}

func TestPolynomialAndCombine(t *testing.T) {
	for _, p := range paths {
		values, sums := make([]float64, 45), make([]float64, 45)
		p.Polynomial(values, &[Degree + 1]float64{1, 4, 6, 4, 1}, -1, 1.0/32)
		p.Combine(sums, 2, values, -3, slices.Repeat([]float64{5}, 45))
		for i := range values {
			if want := float64(i*i*i*i) / (1 << 20); values[i] != want || sums[i] != 2*want-15 {
				t.Errorf("path %d, element %d: %v and %v", p, i, values[i], sums[i])
			}
		}
	}
}

// A screen must flag every result that is wrong or beyond the limit, and is of
// no use unless it passes nearly all of the others.
func TestScreens(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, typ := range []number.Type{number.F16, number.F32} {
		var fine, flaggedFine int
		for range 400 {
			e := typ.MinExp() - typ.Precision() + random.IntN(2*typ.MaxExp()+typ.Precision()+2)
			limit, radius := []float64{0.5, 0.3}[random.IntN(2)], math.Ldexp(1, e-40)
			if typ == number.F16 && random.IntN(2) == 0 {
				radius = 0
			}
			n := Chunk - random.IntN(9)
			values, halves, singles := make([]float64, n), make([]uint16, n), make([]uint32, n)
			for i := range values {
				values[i] = math.Ldexp(float64(random.IntN(1<<(typ.Precision()+4))-1<<(typ.Precision()+3)), e-typ.Precision()-2)
				right := typ.Round(values[i])
				got := []uint64{right, right, right, right + 1, right - 1, right ^ typ.Sign(), typ.NaN(), typ.Inf() - 1}[random.IntN(8)]
				halves[i], singles[i] = uint16(got), uint32(got)
			}
			for _, p := range paths {
				var flags Flags
				if typ == number.F16 {
					p.Screen16(&flags, halves, values, radius, limit)
				} else {
					p.Screen32(&flags, singles, values, radius, limit)
				}
				for i, v := range values {
					got, flagged := uint64(singles[i])&typ.Mask(), flags[i/64]>>(i%64)&1 != 0
					ulp := math.Ldexp(math.Abs(typ.Float64(got)-v), typ.Precision()-1-max(math.Ilogb(v), typ.MinExp()))
					switch isFine := got == typ.Round(v-radius) && got == typ.Round(v+radius) && (typ.IsInf(got) || ulp <= limit); {
					case !isFine && !flagged:
						t.Fatalf("path %d passes %s for %x within %v ULP", p, typ.Format(got), v, limit)
					case isFine && flagged:
						flaggedFine++
					case isFine:
						fine++
					}
				}
			}
		}
		if flaggedFine > fine/100 {
			t.Errorf("%s: %d fine results were flagged, and %d passed", typ, flaggedFine, fine)
		}
	}
}

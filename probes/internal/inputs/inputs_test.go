package inputs

import (
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/expr"
)

const (
	f16 = number.F16
	f32 = number.F32
	f64 = number.F64
	i32 = number.I32
	i64 = number.I64
)

func parse(tb testing.TB, t number.Type, code string) kernel.Signature {
	tb.Helper()
	reference, err := expr.Parse(code, expr.Options{Type: t})
	if err != nil {
		tb.Fatal(err)
	}
	return kernel.Signature{Type: t, Arity: max(1, expr.Arity(code)), Reference: reference}
}

// points lists a set in the order of Batch.First.
func points(tb testing.TB, sig kernel.Signature, r Request) (*Set, []Point) {
	tb.Helper()
	set, err := New(sig, r)
	if err != nil {
		tb.Fatal(err)
	}
	return set, listed(set)
}

func listed(set *Set) []Point {
	sig := set.sig
	all, block := make([]Point, set.Len), kernel.NewBlock()
	var batch Batch
	n := 0
	for stream := set.Stream(); stream.Next(block, &batch); n += batch.Len {
		for i := range batch.Len {
			for operand := range sig.Arity {
				all[batch.First+uint64(i)][operand] = block.Get(sig.Type, operand, i)
			}
		}
	}
	return all[:n]
}

func distinct(all []Point) int {
	return len(slices.Compact(slices.SortedFunc(slices.Values(all), Point.Compare)))
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		t    number.Type
		text string
		want uint64
	}{
		{f32, "0x3F800000", 0x3f800000}, {f32, "0x1", 1}, {f32, " 0x1.8p-3 ", 0x3e400000}, {f32, "-0x1p-149f", 0x80000001},
		{f32, "0.1", 0x3dcccccd}, {f32, "2.f", 0x40000000}, {f32, "-0", 0x80000000}, {f32, "1e-60", 0},
		{f32, "-Inf", 0xff800000}, {f32, "nan", 0x7fc00000}, {f64, "5e-324", 1}, {f16, "0x090a", 0x090a}, {f16, "65519", 0x7bff},
		// These are ties in float64, so that rounding twice would go to the even side.
		{f16, "1.00048828125", 0x3c00}, {f16, "1.00048828125000000000001", 0x3c01}, {f16, "1.00146484374999999999999", 0x3c01},
		{f32, "16777217.0000000000000001", 0x4b800001}, {f32, "0x1.000001000000000001p0", 0x3f800001},
		{i32, "-1", 0xffffffff}, {i32, "010", 10}, {i64, "9223372036854775807", 1<<63 - 1},
	} {
		if got, err := number.Parse(c.t, c.text); got != c.want || err != nil {
			t.Errorf("%s %q: got %#x, %v; want %#x", c.t, c.text, got, err, c.want)
		}
	}
}

func TestBadRequests(t *testing.T) {
	at := func(text string) Request { return Request{At: []string{text}} }
	domain := func(texts ...string) Request { return Request{Domains: texts} }
	for _, c := range []struct {
		t    number.Type
		r    Request
		want string
	}{
		{f32, Request{Size: "all"}, "use quick, standard, exhaustive"},
		{f32, Request{Size: "0"}, "a count from 1"},
		{f32, Request{Size: "-5"}, "a count from 1"},
		{f32, at("1"), "takes 2 operands, as in --at X,Y"},
		{f32, at("1,2,3,4,5"), "repeat --at"},
		{f32, at("1,"), `"" is not an f32`},
		{f32, at("1,one"), `"one" is not an f32`},
		{f32, at("1,0x3ff0000000000000"), "has 16 hex digits, but the bit pattern of an f32 has 8"},
		{f64, at("0x3f800000,1"), "has 8 hex digits"},
		{f16, at("1,65520"), "65520 is out of range for f16"},
		{f32, at("1,1e999999999999"), "out of range"},
		{i32, at("1,2.5"), "whole number"},
		{i32, at("1,2147483648"), "out of range for i32"},
		{f32, Request{At: []string{"5,5"}, Domains: []string{"x=1:2"}}, "outside the domain"},
		{f32, domain("1:2"), "write x=LO:HI"},
		{f32, domain("x=1"), "write x=LO:HI"},
		{f32, domain("v=1:2"), `unknown operand "v"`},
		{f32, domain("x=1:2,x=3:4"), "x has two ranges"},
		{f32, domain("x=2:1"), "lower end first"},
		{f32, domain("x=0:nan"), "NaN"},
		{f16, domain("x=1e5:1e6"), "no f16 lies between"},
		{i32, domain("x=1.2:1.8"), "no i32 lies between"},
		{f32, domain("y=1:2", "y=3:4"), "no f32 is left for y"},
	} {
		if _, err := New(parse(t, c.t, "x*y"), c.r); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %v: got %v, want %q", c.t, c.r, err, c.want)
		}
	}
}

func TestSurplusOperandsAreIgnored(t *testing.T) {
	set, got := points(t, parse(t, f32, "sqrt(x)"), Request{At: []string{"2,1", "1,3", "2,5"}, Domains: []string{"y=7:8"}})
	if !slices.Equal(got, []Point{{0x3f800000}, {0x40000000}}) || set.Exhaustive || set.Note != "" {
		t.Errorf("got %x, %+v", got, set)
	}
}

func TestSizes(t *testing.T) {
	for _, c := range []struct {
		t                  number.Type
		code, size, domain string
		want               uint64
		exhaustive, note   bool
	}{
		{f32, "x", "", "", 1 << 20, false, false},
		{f32, "x", "quick", "", 1 << 14, false, false},
		{f32, "x", "12345", "", 12345, false, false},
		{f32, "x", "exhaustive", "", 1 << 32, true, false},
		{f16, "x", "standard", "", 1 << 16, true, false},
		{f16, "x/y", "exhaustive", "", 1 << 32, true, false},
		{f16, "x/y", "exhaustive", "x=0x0001:65504,y=1e-30:1e30", 1007618049, true, false},
		{f64, "x", "exhaustive", "", 1 << 24, false, true},
		{f64, "x+y+z", "exhaustive", "x=-inf:inf", 1 << 24, false, true},
		{f32, "x", "exhaustive", "x=1:4", 1<<24 + 1, true, false},
		{f32, "x", "", "x=1:4", 1 << 20, false, false},
		{f32, "x", "", "x=0:0", 1, true, false},
		{f32, "x", "", "x=-0:0", 2, true, false},
		{f16, "x", "", "x=-inf:inf", 2 * 0x7c01, true, false},
		{i64, "x*y", "", "x=-2.5:1e3,y=1:2", 2 * 1003, true, false},
		{i32, "x", "exhaustive", "x=0:inf", 1 << 31, true, false},
	} {
		set, err := New(parse(t, c.t, c.code), Request{Size: c.size, Domains: []string{c.domain}})
		if err != nil || set.Len != c.want || set.Exhaustive != c.exhaustive || (set.Note != "") != c.note {
			t.Errorf("%+v: got %+v, %v", c, set, err)
		}
	}
}

func TestExhaustiveSetsHoldEachInputOnce(t *testing.T) {
	for _, c := range []struct {
		t            number.Type
		code, domain string
	}{
		{f16, "x", ""},
		{f16, "x/y", "x=-1e-7:1e-7"},
		{f32, "x", "x=-1e-40:2e-40"},
		{f64, "x*y+z", "x=-2e-323:0,y=1:1.000000000000001,z=-1.0000000000001:-1"},
		{i32, "x*y", "x=-200:200,y=-300:-1"},
	} {
		set, all := points(t, parse(t, c.t, c.code), Request{Size: "exhaustive", Domains: []string{c.domain}})
		for i, p := range all {
			if !set.space.contains(p) || set.Index(p) != uint64(i) || i > 0 && all[i-1].Compare(p) >= 0 {
				t.Fatalf("%+v: input %d is %x", c, i, p)
			}
		}
	}
}

func TestSamplesAreDistinctAndInTheDomain(t *testing.T) {
	for _, c := range []struct {
		t                  number.Type
		code, size, domain string
	}{
		{f32, "sqrt(x)", "100000", ""},
		{f16, "x", "65535", ""},
		{f16, "fma(x, y, z)", "quick", ""},
		{f32, "pow(x, y)", "quick", "x=1:1e6,y=-inf:-2"},
		{f64, "sin(x)", "quick", "x=-1e308:1e308"},
		{f32, "exp(x)", "quick", "x=1:1.002"},
		{i32, "pow(x, y)", "quick", ""},
		{i64, "x / y", "7", "y=1:9"},
	} {
		set, all := points(t, parse(t, c.t, c.code), Request{Size: c.size, Domains: []string{c.domain}})
		outside := slices.IndexFunc(all, func(p Point) bool { return !set.space.contains(p) })
		if set.Exhaustive || distinct(all) != len(all) || outside >= 0 {
			t.Errorf("%+v: %d distinct of %d, first outside %d", c, distinct(all), len(all), outside)
		}
	}
}

func TestSamplesFollowTheSeed(t *testing.T) {
	sig := parse(t, f64, "x/y")
	_, first := points(t, sig, Request{Size: "quick", Seed: 1})
	sig.Symbol = "another_spelling"
	_, longer := points(t, sig, Request{Size: "20000", Seed: 1})
	_, other := points(t, sig, Request{Size: "quick", Seed: 2})
	if !slices.Equal(first, longer[:len(first)]) {
		t.Error("one seed gave two samples")
	}
	if n := distinct(append(first, other...)); n < Quick*3/2 {
		t.Errorf("two seeds gave only %d inputs between them", n)
	}
}

func FuzzRequest(f *testing.F) {
	f.Add(uint8(1), "quick", "0x3f800000,0x1.8p-3", "x=0:1e6,y=-inf:inf")
	f.Add(uint8(0), "100", "", "x=1e-9:1e9")
	f.Add(uint8(2), "exhaustive", "nan,1e-400", "")
	f.Add(uint8(4), "7", "", "x=-1e30:2.5,y=9223372036854775807:inf")
	block := kernel.NewBlock()
	f.Fuzz(func(t *testing.T, typ uint8, size, at, domain string) {
		r := Request{Size: size, Domains: []string{domain}}
		if at != "" {
			r.At = []string{at}
		}
		sig := parse(t, number.Type(typ%5+1), "x/y")
		set, err := New(sig, r)
		if err != nil {
			return
		}
		var batch Batch
		set.Len = min(set.Len, 300)
		if !set.Stream().Next(block, &batch) {
			t.Fatal("the set is empty")
		}
		for i := range batch.Len {
			if p := (Point{block.Get(sig.Type, 0, i), block.Get(sig.Type, 1, i)}); !set.space.contains(p) {
				t.Fatalf("%x is outside the domain", p)
			}
		}
	})
}

func BenchmarkSample(b *testing.B) {
	for _, code := range []string{"sqrt(x)", "x/y", "fma(x, y, z)", "pow(x, y)"} {
		b.Run(code, func(b *testing.B) {
			set, err := New(parse(b, f64, code), Request{})
			if err != nil {
				b.Fatal(err)
			}
			block, batch := kernel.NewBlock(), Batch{}
			for b.Loop() {
				for stream := set.Stream(); stream.Next(block, &batch); {
					continue
				}
			}
		})
	}
}

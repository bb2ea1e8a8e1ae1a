package inputs

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

func typicalOf(t *testing.T, sig kernel.Signature, r Request) *Typical {
	t.Helper()
	set, err := New(sig, r)
	if err != nil {
		t.Fatal(err)
	}
	sample, err := set.Typical(t.Context(), ValuesOf(exact.New(sig.Reference)))
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

// Each case gives the share of the first operand's values that should lie in a range.
func TestTypicalSampleFollowsItsDistribution(t *testing.T) {
	expRange := 63*math.Ln2 + 64*math.Ln2
	for _, c := range []struct {
		t                          number.Type
		code, domain, distribution string
		low, high, share           float64
	}{
		{f32, "-x", "", "", 0, math.Inf(1), 0.5},
		{f32, "-x", "", "", 0x1p-63, 1, 63.0 / 254},
		{f32, "-x", "", "", -0x1p64, 0x1p64, 1},
		{f16, "-x", "", "", 0x1p-7, 1, 7.0 / 30},
		{f64, "-x", "x=1:2", "log-uniform", 1, math.Sqrt2, 0.5},
		{f32, "-x", "x=-0x1p-60:0x1p-62", "", 0, 1, 0.25},
		{f32, "-x", "x=3:3", "", 3, 3, 1},
		{f32, "sqrt(x)", "", "", 0, math.Inf(1), 1},
		{f32, "exp(x)", "", "", -43.7, 44.4, 1},
		{f32, "x*y+z", "y=1:2", "", 0, math.Inf(1), 0.5},
		{f32, "-x", "x=-1:3", "uniform", -1, 0, 0.25},
		{f32, "exp(x)", "", "uniform", 0, 10, 10 / expRange},
		{f64, "-x", "", "normal:5:2", 3, 7, 0.6827},
		{f64, "-x", "", "normal:0:1", 2, math.Inf(1), 0.02275},
		{f32, "log(x)", "", "normal:0:1", 0, 1, 0.6827},
		{i32, "x+0", "x=1:3", "", 1, 1, 6.0 / 11},
		{i64, "x+0", "", "", 0x1p32, 0x1p63, 31 * math.Ln2 / (2*(63*math.Ln2+0.5772) + 1)},
		{i32, "x+0", "x=1:4", "uniform", 1, 1, 0.25},
		{i32, "x+0", "", "normal:0:1", 0, 0, 0.3829},
	} {
		sample := typicalOf(t, parse(t, c.t, c.code), Request{Domains: []string{c.domain}, Distribution: c.distribution})
		in := 0.0
		for _, p := range sample.Points {
			if x := c.t.Float64(p[0]); c.low <= x && x <= c.high {
				in++
			}
		}
		if share := in / mostTypical; len(sample.Points) != mostTypical || math.Abs(share-c.share) > 4*math.Sqrt(c.share*(1-c.share)/mostTypical) {
			t.Errorf("%+v: %d inputs, with a share of %g", c, len(sample.Points), share)
		}
	}
}

func TestTypicalSampleIsSeeded(t *testing.T) {
	sig := parse(t, f64, "pow(x, y)")
	draw := func(seed uint64) []Point { return typicalOf(t, sig, Request{Size: "quick", Seed: seed}).Points }
	if first := draw(1); len(first) != Quick/4 || !slices.Equal(first, draw(1)) || slices.Equal(first, draw(2)) {
		t.Errorf("%d inputs, which do not follow from the seed alone", len(first))
	}
}

func TestWhereThereIsNoTypicalSample(t *testing.T) {
	for _, c := range []struct {
		code string
		r    Request
		note string
	}{
		{"-x", Request{At: []string{"1"}}, ""},
		{"-x", Request{Size: "100"}, ""},
		{"-x", Request{Regions: []verdict.Region{verdict.Extreme}}, ""},
		{"-x", Request{Domains: []string{"x=0:1e-30"}}, ""},
		{"exp(x)", Request{Domains: []string{"x=50:80"}}, ""},
		{"x+y", Request{Domains: []string{"y=0:0"}, Distribution: "uniform"}, "no ordinary y"},
		{"-x", Request{Domains: []string{"x=100:200"}, Distribution: "normal:0:1"}, "hardly any input"},
		{"sqrt(x)", Request{Distribution: "normal:-100:1"}, "hardly any input"},
	} {
		sample := typicalOf(t, parse(t, f32, c.code), c.r)
		if len(sample.Points) > 0 || !strings.Contains(sample.Note, c.note) || (c.note == "") != (sample.Note == "") {
			t.Errorf("%+v: %d inputs, and the note %q", c, len(sample.Points), sample.Note)
		}
	}
}

func TestUniformWithoutARangeWarns(t *testing.T) {
	for domain, warns := range map[string]bool{"": true, "x=0:inf": true, "x=0:1": false} {
		sample := typicalOf(t, parse(t, f32, "sqrt(x)"), Request{Size: "quick", Domains: []string{domain}, Distribution: "uniform"})
		if len(sample.Points) == 0 || strings.Contains(sample.Note, "nearly always huge") != warns {
			t.Errorf("%q: %d inputs, and the note %q", domain, len(sample.Points), sample.Note)
		}
	}
}

func TestBadDistributions(t *testing.T) {
	for text, want := range map[string]string{
		"unifrom": "uniform", "uniform:0:1": "takes no numbers", "normal": "normal:MEAN:SD", "normal:0:1:2": "normal:MEAN:SD", ":": "use log-uniform",
		"normal:a:1": `"a" is not a finite number`, "normal:0:inf": "finite", "normal:nan:1": "finite", "normal:0:0": "above 0", "normal:0:-1": "above 0",
	} {
		if _, err := New(parse(t, f32, "-x"), Request{Distribution: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

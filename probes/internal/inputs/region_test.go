package inputs

import (
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

func regions(names string) (list []verdict.Region) {
	for name := range strings.FieldsSeq(names) {
		list = append(list, verdict.Region(name))
	}
	return list
}

func TestASampleOfRegionsKeepsItsSize(t *testing.T) {
	for _, c := range []struct {
		t                   number.Type
		code, domain, names string
		want                int
	}{
		{f32, "sqrt(x)", "", "ordinary", Quick},
		{f32, "sqrt(x)", "", "subnormal", Quick},
		{f64, "x/y", "", "extreme special", Quick},
		{f16, "fma(x, y, z)", "", "subnormal", Quick},
		{f64, "pow(x, y)", "", "extreme", Quick},
		// Only the result puts these in their region.
		{f32, "exp(x)", "x=-1e6:-1", "extreme", Quick},
		{f32, "x*y", "x=1e-19:1,y=1e-19:1", "subnormal", Quick},
		// These have no more.
		{f32, "sqrt(x)", "x=-0:1", "special", 2},
		{f32, "log(x)", "x=0.5:2", "special", 1},
		{f32, "sqrt(x)", "x=1:4", "subnormal", 0},
	} {
		sig := parse(t, c.t, c.code)
		set, all := points(t, sig, Request{Size: "quick", Domains: []string{c.domain}, Regions: regions(c.names)})
		if len(all) != c.want || distinct(all) != c.want || (set.Shortfall(uint64(len(all))) == "") != (c.want == Quick) {
			t.Errorf("%+v: %d inputs, %d of them distinct", c, len(all), distinct(all))
		}
		reference := exact.New(sig.Reference)
		for _, p := range all {
			if r := set.regionOf(&p, reference.Eval(p)); !slices.Contains(regions(c.names), r) || !set.space.contains(p) {
				t.Fatalf("%+v: %x is %s", c, p, r)
			}
		}
	}
}

func TestAllRegionsAreTheWholeSample(t *testing.T) {
	sig := parse(t, f32, "x/y")
	_, whole := points(t, sig, Request{Size: "quick"})
	if _, all := points(t, sig, Request{Size: "quick", Regions: verdict.Regions}); !slices.Equal(all, whole) {
		t.Error("the samples differ")
	}
}

func TestRegionsNarrowGivenOperands(t *testing.T) {
	set, all := points(t, parse(t, f32, "exp(x)"), Request{At: []string{"1", "-100", "0"}, Regions: regions("subnormal")})
	if !slices.Equal(all, []Point{{f32.Round(-100)}}) || !strings.Contains(set.Note, "not subnormal: 2") {
		t.Errorf("got %x, and the note %q", all, set.Note)
	}
}

func TestBadRegions(t *testing.T) {
	for want, c := range map[string]struct {
		t number.Type
		r Request
	}{
		`region "normal": use ordinary, extreme, subnormal or special`: {f32, Request{Regions: regions("normal")}},
		"every integer input is ordinary":                              {i32, Request{Regions: regions("special")}},
		"every input of --at is special":                               {f32, Request{At: []string{"0,1"}, Regions: regions("ordinary")}},
		"no input is ordinary or extreme, since the domain has no such y": {
			f32, Request{Domains: []string{"y=0:1e-40"}, Regions: regions("ordinary extreme")},
		},
	} {
		if _, err := New(parse(t, c.t, "x+y"), c.r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

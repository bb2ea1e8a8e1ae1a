package judge

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// oracle works out a quotient's precision from the definitions, in big floats.
type oracle struct {
	t       number.Type
	regions map[verdict.Region]*figures
	over    uint64 // of oracleBudget
}

type figures struct {
	inputs, wrong, nonFinite uint64
	ulp, abs, rel            float64
}

var oracleBudget = verdict.Budget{MaxULP: new(1.3), MaxAbs: new(0.001)}

func wide(f float64) *big.Float { return new(big.Float).SetPrec(300).SetFloat64(f) }

// regionOf takes a finite number that is not zero.
func (o *oracle) regionOf(f *big.Float) verdict.Region {
	middle := map[number.Type][2]int{f16: {-7, 8}, f32: {-63, 64}, f64: {-511, 512}}[o.t]
	switch exponent := f.MantExp(nil) - 1; {
	case exponent < o.t.MinExp():
		return verdict.Subnormal
	case exponent < middle[0] || exponent >= middle[1]:
		return verdict.Extreme
	}
	return verdict.Ordinary
}

func (o *oracle) add(in inputs.Point, got uint64) {
	t := o.t
	x, y, result := t.Float64(in[0]), t.Float64(in[1]), t.Float64(got)
	want := t.Round(x / y) // rounding a quotient twice does no harm at these widths
	region, exact := verdict.Special, wide(0)
	if !math.IsNaN(x*y) && x != 0 && y != 0 && !math.IsInf(x, 0) && !math.IsInf(y, 0) && !t.IsInf(want) {
		exact.Quo(wide(x), wide(y))
		all := []verdict.Region{o.regionOf(wide(x)), o.regionOf(wide(y)), o.regionOf(exact)}
		region = slices.MaxFunc(all, func(a, b verdict.Region) int {
			return slices.Index(verdict.Regions, a) - slices.Index(verdict.Regions, b)
		})
	}
	if o.regions[region] == nil {
		o.regions[region] = &figures{}
	}
	f, wrong := o.regions[region], got != want && (!t.IsNaN(got) || !t.IsNaN(want))
	if f.inputs++; wrong {
		f.wrong++
	}
	if max(t.Abs(got), t.Abs(want)) >= t.Inf() {
		if wrong {
			f.nonFinite++
			o.over++
		}
		return
	}
	float := func(b *big.Float) float64 {
		f, _ := b.Float64()
		return min(math.Abs(f), math.MaxFloat64)
	}
	distance, binade := wide(0).Sub(wide(result), exact), t.MinExp()
	if exact.Sign() != 0 {
		binade = max(binade, exact.MantExp(nil)-1)
	}
	ulp, abs := float(wide(0).SetMantExp(distance, t.Precision()-1-binade)), float(distance)
	f.ulp, f.abs = max(f.ulp, ulp), max(f.abs, abs)
	if distance.Sign() != 0 {
		rel := float(wide(0).Quo(distance, exact))
		if result != 0 && float(wide(0).SetMantExp(exact, t.Precision()-1-binade)) < 0x1p-60 {
			rel = math.MaxFloat64
		}
		f.rel = max(f.rel, rel)
	}
	if ulp > *oracleBudget.MaxULP && abs > *oracleBudget.MaxAbs {
		o.over++
	}
}

// anyValue favours the numbers next to the regions' borders.
func anyValue(t number.Type, random *rand.Rand) uint64 {
	middle := (t.MaxExp() + 1) / 2
	borders := []uint64{0, t.MinNormal(), t.Round(number.Pow2(1 - middle)), t.Round(1), t.Round(number.Pow2(middle)), t.Inf()}
	if random.IntN(3) == 0 {
		return (borders[random.IntN(len(borders))] + random.Uint64N(3) - 1 + random.Uint64()&t.Sign()) & t.Mask()
	}
	return random.Uint64() & t.Mask()
}

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(a, b) }

func TestPrecisionFollowsItsDefinitions(t *testing.T) {
	t.Parallel()
	for _, typ := range []number.Type{f16, f32, f64} {
		sig := parse(t, typ, "x/y", false)
		for name, fault := range faults(typ) {
			t.Run(typ.String()+"/"+name, func(t *testing.T) {
				random, seen := rand.New(rand.NewPCG(uint64(typ), uint64(len(name)))), map[inputs.Point]bool{}
				o := oracle{t: typ, regions: map[verdict.Region]*figures{}}
				var points []string
				for len(points) < 2000 {
					if in := (inputs.Point{anyValue(typ, random), anyValue(typ, random)}); !seen[in] {
						seen[in], points = true, append(points, strings.Join(formatOperands(sig, in), ","))
					}
				}
				quotient := inDouble(typ, func(x, y, _ float64) float64 { return x / y })
				k := newKernel(sig, func(in inputs.Point) uint64 { return fault(in, quotient(in)) })
				for in := range seen {
					o.add(in, k.loop()(in))
				}
				task := taskOf(t, k, at(points...))
				task.Budgets = []verdict.Budget{oracleBudget}
				tally := run(t, task)
				for region, want := range o.regions {
					got := tally.Precision.In(region)
					if got.Inputs != want.inputs || got.Wrong != want.wrong || got.NonFinite != want.nonFinite ||
						!near(*got.MaxULP, want.ulp) || !near(*got.MaxAbs, want.abs) || !near(*got.MaxRel, want.rel) {
						t.Errorf("%s is %s, want %+v", region, show(t, got), *want)
					}
				}
				if got := tally.Precision.Budgets[0]; got.Over != o.over || got.Inputs != tally.Inputs || len(o.regions) != 4 {
					t.Errorf("%d miss the budget, not as in %s", o.over, show(t, got))
				}
				checkSums(t, tally)
				checkWorstInputs(t, k, tally.Precision)
			})
		}
	}
}

// checkSums checks that the regions, the histogram and the map agree with all, and that with the older counts.
func checkSums(t *testing.T, tally *verdict.Tally) {
	t.Helper()
	p, all := tally.Precision, tally.Precision.All
	var sum verdict.Errors
	var ulp, abs, rel float64
	for _, region := range verdict.Regions {
		if e := p.In(region); e != nil {
			sum.Inputs, sum.Wrong, sum.Open = sum.Inputs+e.Inputs, sum.Wrong+e.Wrong, sum.Open+e.Open
			sum.NonFinite, sum.Flushed, sum.Unbounded = sum.NonFinite+e.NonFinite, sum.Flushed+e.Flushed, sum.Unbounded || e.Unbounded
			if e.MaxULP != nil {
				ulp, abs, rel = max(ulp, *e.MaxULP), max(abs, *e.MaxAbs), max(rel, *e.MaxRel)
			}
		}
	}
	counts := func(e verdict.Errors) [5]uint64 { return [5]uint64{e.Inputs, e.Wrong, e.Open, e.Flushed, e.NonFinite} }
	older := [5]uint64{tally.Inputs, tally.Misrounded + tally.Flushed + tally.Special, tally.Open, tally.Flushed, all.NonFinite}
	if counts(sum) != counts(all) || counts(all) != older || sum.Unbounded != all.Unbounded ||
		ulp != *all.MaxULP || abs != *all.MaxAbs || rel != *all.MaxRel || tally.MaxULP != nil && *tally.MaxULP > ulp*(1+1e-9) {
		t.Errorf("the regions do not add up: %s", show(t, tally))
	}
	var bars verdict.Bar
	for _, b := range p.Histogram {
		bars = verdict.Bar{UpTo: b.UpTo, Right: bars.Right + b.Right, Wrong: bars.Wrong + b.Wrong, Open: bars.Open + b.Open}
	}
	if bars.Right != all.Inputs-all.Wrong-all.Open || bars.Wrong != all.Wrong-all.NonFinite ||
		(bars.Open < all.Open) != all.Unbounded || ulp > bars.UpTo*(1+1e-9) {
		t.Errorf("the histogram %s does not add up to %s", show(t, p.Histogram), show(t, all))
	}
	if m := p.Map; len(m.MaxULP) != (len(m.X)-1)*max(len(m.Y)-1, 1) || len(m.X) > 71 || len(m.Y) > 18 || slices.Max(m.MaxULP) > ulp*1.005+0.001 {
		t.Errorf("the map is %s, and the largest error %v", show(t, m), ulp)
	}
}

// checkWorstInputs runs the input behind each figure alone.
func checkWorstInputs(t *testing.T, k *goKernel, p *verdict.Precision) {
	t.Helper()
	for _, region := range verdict.Regions {
		e := p.In(region)
		if e == nil || e.MaxULP == nil {
			continue
		}
		alone := func(example *verdict.Example) *verdict.Errors {
			one := run(t, taskOf(t, k, at(strings.Join(example.Inputs, ",")))).Precision.In(region)
			if one == nil || show(t, one.Worst) != show(t, example) {
				t.Fatalf("%s: %s alone gives %s", region, show(t, example), show(t, one))
			}
			return one
		}
		if worst := alone(e.Worst); worst.MaxULP == nil && e.Wrong != e.NonFinite || worst.MaxULP != nil && *worst.MaxULP != *e.MaxULP {
			t.Errorf("%s: %s alone gives %s", region, show(t, e), show(t, worst))
		}
		if *alone(e.WorstAbs).MaxAbs != *e.MaxAbs || *alone(e.WorstRel).MaxRel != *e.MaxRel {
			t.Errorf("%s: the inputs of %s do not give its figures", region, show(t, e))
		}
	}
}

func TestPrecisionOfASample(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		typ      number.Type
		code     string
		stepwise bool
		fault    string
	}{
		{f32, "exp(x)", false, "common"}, {f64, "exp(x)", false, "wild"}, {f16, "sqrt(x)", false, "rare"},
		{f32, "x*y + z", true, "flush"}, {f32, "isnan(x)", false, "common"}, {number.I64, "x/y", false, "common"},
	} {
		sig := parse(t, c.typ, c.code, c.stepwise)
		k := faulty(sig, faults(c.typ)[c.fault])
		if c.code == "exp(x)" {
			k.open = func(in inputs.Point) (kernel.Outcome, bool) {
				got := c.typ.Round(math.Exp(c.typ.Float64(in[0])))
				return kernel.Outcome{Low: got - 1, High: got + 3}, scramble(in)%3 == 0 && got > 0 && got <= c.typ.Inf()
			}
		}
		task := taskOf(t, k, quick)
		tally := run(t, task)
		checkSums(t, tally)
		checkWorstInputs(t, k, tally.Precision)
		if (tally.Precision.Source == verdict.FromBound) != (k.open != nil) {
			t.Errorf("%s: the source is %q", c.code, tally.Precision.Source)
		}
	}
}

func TestPrecisionOfOneInput(t *testing.T) {
	const none, huge = -1, math.MaxFloat64
	for _, c := range []struct {
		name, code, at string
		typ            number.Type
		got            uint64
		region         verdict.Region
		wrong          uint64
		ulp, abs, rel  float64
	}{
		{"an exact zero", "x - y", "1,1", f32, 0, verdict.Special, 0, 0, 0, 0},
		{"the other zero", "x - y", "1,1", f32, 0x80000000, verdict.Special, 1, 0, 0, 0},
		{"a number for zero", "x - y", "1,1", f32, 2, verdict.Special, 1, 2, 0x1p-148, huge},
		{"an underflow is no exact zero", "exp(x)", "-1000", f32, 0, verdict.Subnormal, 0, 0, 5e-324, 1},
		{"a flushed result", "x*y", "0x1p-126,0.5", f32, 0, verdict.Subnormal, 1, 0x1p22, 0x1p-127, 1},
		{"rounds up to the least normal", "x*y", "0x1p-126,0x3f7fffff", f32, 0x00800000, verdict.Subnormal, 0, 0.5, 0x1p-150, 1.0 / (1<<24 - 1)},
		{"rounds up to 2^8", "x + y", "255.875,0.09375", f16, 0x5c00, verdict.Ordinary, 0, 0.25, 0.03125, 0.03125 / 255.96875},
		{"is 2^8", "x + y", "255,1", f16, 0x5c00, verdict.Extreme, 0, 0, 0, 0},
		{"rounds to infinity", "x + y", "65504,16", f16, 0x7c00, verdict.Special, 0, 0, 0, 0},
		{"a wrong NaN", "x + y", "1,2", f32, 0x7fc00000, verdict.Ordinary, 1, none, none, none},
		{"too many ULP for a float64", "x*y", "0x1p-1000,0x1p-20", f64, f64.Round(8), verdict.Extreme, 1, huge, 8, 0x1p1023},
		{"an integer", "x/y", "0,-7", number.I32, 0, verdict.Ordinary, 0, 0, 0, 0},
		{"a wrong integer", "x/y", "-28,7", number.I32, 1, verdict.Ordinary, 1, 5, 5, 1.25},
	} {
		p := run(t, taskOf(t, newKernel(parse(t, c.typ, c.code, false), always(c.got)), at(c.at))).Precision
		e := p.In(c.region)
		switch {
		case e == nil || e.Wrong != c.wrong || e.Worst.Got != c.typ.Format(c.got):
		case c.ulp == none && e.MaxULP == nil && e.NonFinite == 1:
			continue
		case near(*e.MaxULP, c.ulp) && near(*e.MaxAbs, c.abs) && near(*e.MaxRel, c.rel):
			continue
		}
		t.Errorf("%s: %s", c.name, show(t, p))
	}
}

func TestBudgetsAndTheMap(t *testing.T) {
	sig := parse(t, f32, "1/x", false)
	k := faulty(sig, func(in inputs.Point, right uint64) uint64 {
		if f32.IsSubnormal(in[0]) {
			return f32.Inf()
		}
		return map[uint64]uint64{f32.Round(1): right + 4, f32.Round(1024): right + 8, f32.Round(4): right}[in[0]]
	})
	k.open = func(in inputs.Point) (kernel.Outcome, bool) {
		return kernel.Outcome{Low: f32.Round(0.25) - 2, High: f32.Round(0.25) + 3}, in[0] == f32.Round(4)
	}
	task := taskOf(t, k, at("1", "4", "1024", "0x1p127", "0x1p-127")) // the last two are flushed
	ordinary := []verdict.Region{verdict.Ordinary}
	cases := []struct {
		verdict.Budget
		inputs, over, open uint64
		worst              float64
	}{
		{verdict.Budget{MaxULP: new(1e30)}, 5, 1, 0, 0x1p-127},
		{verdict.Budget{MaxULP: new(8.0), AllowFlush: true}, 5, 0, 0, 0},
		{verdict.Budget{MaxULP: new(2.0), Regions: ordinary}, 3, 2, 1, 1024},
		{verdict.Budget{MaxULP: new(2.0), MaxAbs: new(1e-8), Regions: ordinary}, 3, 1, 1, 1},
		{verdict.Budget{MaxULP: new(4.0), MaxAbs: new(1e-8), Regions: ordinary}, 3, 0, 0, 0},
		{verdict.Budget{AllowFlush: true}, 5, 2, 1, 1024},
	}
	for _, c := range cases {
		task.Budgets = append(task.Budgets, c.Budget)
	}
	p := run(t, task).Precision
	for i, c := range cases {
		o := p.Budgets[i]
		if o.Inputs != c.inputs || o.Over != c.over || o.Open != c.open || (o.Worst == nil) != (c.worst == 0) ||
			o.Worst != nil && o.Worst.Inputs[0] != f32.Format(f32.Round(c.worst)) {
			t.Errorf("budget %d: %s", i, show(t, o))
		}
	}
	if all := p.All; all.Flushed != 2 || all.FlushedNonFinite != 1 || *all.MaxULP != 0x1p22 || *all.Unflushed.MaxULP != 8 || p.Ordinary.Unflushed != nil {
		t.Error(show(t, all))
	}
	tileOf := func(exponent int) int {
		i, _ := slices.BinarySearch(p.Map.X, exponent+1)
		return i - 1
	}
	for exponent, want := range map[int]float64{-127: -1, 0: 4, 2: 3, 10: 8, 50: -1, 127: 4.19e6} {
		if p.Map.MaxULP[tileOf(exponent)] != want || !slices.Equal(p.Map.NonFinite, []int{tileOf(-127)}) {
			t.Errorf("the tile of 2^%d is not %v: %s", exponent, want, show(t, p.Map))
		}
	}
}

func TestOnlySomeRegionsAreTried(t *testing.T) {
	t.Parallel()
	sig := parse(t, f32, "exp(x)", false)
	task := taskOf(t, faulty(sig, faults(f32)["common"]), all(around(f32.Round(-87.33655), 3000)))
	task.alwaysSweep = true
	whole := run(t, task).Precision
	for _, region := range []verdict.Region{verdict.Extreme, verdict.Subnormal} {
		task.Regions = []verdict.Region{region}
		if got := run(t, task); show(t, got.Precision.All) != show(t, whole.In(region)) || got.Inputs != whole.In(region).Inputs {
			t.Errorf("only %s gives %s, not %s", region, show(t, got), show(t, whole.In(region)))
		}
	}
	task.Regions = []verdict.Region{verdict.Ordinary, verdict.Special}
	if _, err := Run(t.Context(), task); !errors.Is(err, ErrNoInputs) || !strings.Contains(err.Error(), "ordinary or special") {
		t.Errorf("with no input in the regions: %v", err)
	}
}

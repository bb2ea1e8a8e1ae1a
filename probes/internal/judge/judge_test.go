package judge

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

func wantNote(t *testing.T, tally *verdict.Tally, part string) {
	t.Helper()
	if !slices.ContainsFunc(tally.Notes, func(note string) bool { return strings.Contains(note, part) }) {
		t.Errorf("no note says %q: %q", part, tally.Notes)
	}
}

func always(got uint64) function { return func(inputs.Point) uint64 { return got } }

func TestClasses(t *testing.T) {
	const unmeasured = -1
	for _, c := range []struct {
		name, at string
		got      uint64
		counts   [3]uint64 // misrounded, flushed, special
		ulp, low float64
		steps    uint64
	}{
		{"exact", "2,1", 0x40000000, [3]uint64{}, 0, 0, 0},
		{"rounded", "1,3", 0x3eaaaaab, [3]uint64{}, 1.0 / 3, 1.0 / 3, 0},
		{"below a power of two", "2,1", 0x3fffffff, [3]uint64{1, 0, 0}, 0.5, 1, 1},
		{"any NaN", "0,0", 0xffc01234, [3]uint64{}, 0, 0, 0},
		{"overflow", "1e38,1e-3", 0x7f800000, [3]uint64{}, 0, 0, 0},
		{"wrong sign", "0x00000001,1", 0x80000001, [3]uint64{1, 0, 0}, 2, 2, 2},
		{"normal result lost", "0x00800000,1", 0, [3]uint64{1, 0, 0}, 0x1p23, 0x1p23, 1 << 23},
		{"result flushed", "0x00800000,2", 0, [3]uint64{0, 1, 0}, unmeasured, 0, 0},
		{"operand flushed, before special", "1,0x00400000", 0x7f800000, [3]uint64{0, 1, 0}, unmeasured, 0, 0},
		{"NaN for a number", "1,3", 0x7fc00000, [3]uint64{0, 0, 1}, unmeasured, 0, 0},
		{"number for an infinity", "1,0", 0x7f7fffff, [3]uint64{0, 0, 1}, unmeasured, 0, 0},
		{"sign of zero", "-0,1", 0, [3]uint64{0, 0, 1}, unmeasured, 0, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := run(t, taskOf(t, newKernel(parse(t, f32, "x/y", false), always(c.got)), at(c.at)))
			if [3]uint64{got.Misrounded, got.Flushed, got.Special} != c.counts || got.Inputs != 1 || got.Exhaustive ||
				got.Worst.Got != f32.Format(c.got) || got.BoundULP != nil {
				t.Fatal(show(t, got))
			}
			if c.ulp == unmeasured {
				if got.MaxULP != nil || got.MaxULPLow != nil || got.MaxSteps != nil || got.Histogram != nil {
					t.Error(show(t, got))
				}
			} else if math.Abs(*got.MaxULP-c.ulp) > 1e-15 || math.Abs(*got.MaxULPLow-c.low) > 1e-15 || *got.MaxSteps != c.steps {
				t.Error(show(t, got))
			}
		})
	}
}

func TestWorstInput(t *testing.T) {
	sig := parse(t, f32, "x*1", false)
	one := f32.Round(1)
	for _, c := range []struct {
		name  string
		wrong map[uint64]uint64
		want  uint64
	}{
		{"a tie goes to the lowest pattern", nil, 5},
		{"the first flushed", map[uint64]uint64{6: 0, 0x80000005: 0x80000000}, 6},
		{"misrounded before flushed", map[uint64]uint64{5: 0, one: one + 1}, one},
		{"the largest error", map[uint64]uint64{5: 6, one: one + 2}, one},
		{"special before all", map[uint64]uint64{5: 900, one: f32.NaN(), 0x80000005: f32.NaN()}, one},
	} {
		k := faulty(sig, func(in inputs.Point, right uint64) uint64 {
			if got, ok := c.wrong[in[0]]; ok {
				return got
			}
			return right
		})
		got := run(t, taskOf(t, k, at("0x80000005", "1", "0x00000006", "0x00000005", "1")))
		if got.Inputs != 4 || got.Worst.Inputs[0] != f32.Format(c.want) {
			t.Errorf("%s: %s", c.name, show(t, got))
		}
	}
}

func TestEqualErrorsTie(t *testing.T) {
	got := run(t, taskOf(t, faulty(parse(t, f32, "x/13", false), flawless), all("x=1:1.2")))
	// The errors are thirteenths: the significand times 16, modulo 13.
	first := uint64(0x3f800000)
	for rest := (first&0x7fffff | 1<<23) * 16 % 13; rest != 6 && rest != 7; rest = (rest + 16) % 13 {
		first++
	}
	if got.Worst.Inputs[0] != f32.Format(first) || math.Abs(*got.MaxULP-6.0/13) > 1e-15 {
		t.Errorf("want %#x: %s", first, show(t, got))
	}
}

func TestHistogramAndBinades(t *testing.T) {
	steps := map[uint64]uint64{f32.Round(1.5): 1, f32.Round(-5): 3, f32.Round(6): 2}
	k := faulty(parse(t, f32, "x*1", false), func(in inputs.Point, right uint64) uint64 { return right + steps[in[0]] })
	got := run(t, taskOf(t, k, at("0x00000003", "1.5", "-5", "6", "0", "nan")))
	wantBinades := []verdict.Binade{{Exponent: -148}, {Exponent: 0, MaxULP: 1}, {Exponent: 2, MaxULP: 3}}
	filled := slices.DeleteFunc(slices.Clone(got.Histogram), func(b verdict.Bucket) bool { return b.Count == 0 })
	wantFilled := []verdict.Bucket{{UpTo: 0.5, Count: 3}, {UpTo: 1, Count: 1}, {UpTo: 2, Count: 1}, {UpTo: 3, Count: 1}}
	if !slices.Equal(got.Binades, wantBinades) || !slices.Equal(filled, wantFilled) {
		t.Error(show(t, got))
	}
}

func TestBucketOf(t *testing.T) {
	for i, end := range bucketEnds[:len(bucketEnds)-1] {
		if at, above := bucketOf(end), bucketOf(math.Nextafter(end, 2*end)); int(at) != i || int(above) != i+1 {
			t.Errorf("around %v: buckets %d and %d", end, at, above)
		}
	}
}

func TestHugeErrorsStayFiniteAndF64BinadesFew(t *testing.T) {
	got := run(t, taskOf(t, newKernel(parse(t, f64, "x*1", false), always(f64.Inf()-1)), quick))
	if text := show(t, got); *got.MaxULP < 1e300 || len(got.Binades) > mostBinades || len(got.Binades) < 100 {
		t.Error(text)
	}
}

func TestOpenInputs(t *testing.T) {
	three := f32.Round(3)
	for _, c := range []struct {
		name, at  string
		outcome   kernel.Outcome
		bound     float64
		unbounded bool
		farthest  uint64
	}{
		{"the farther end", "6,2", kernel.Outcome{Low: three - 2, High: three + 1}, 2, false, three - 2},
		{"no stated bound", "6,2", kernel.Outcome{Low: three, High: three + 1, Unbounded: true}, 0, true, three + 1},
		{"maybe NaN", "6,2", kernel.Outcome{Low: three, High: three, NaN: true}, 0, true, f32.NaN()},
		{"maybe infinite", "6,2", kernel.Outcome{Low: three, High: f32.Inf()}, 0, true, f32.Inf()},
		{"at the edge of overflow", "0x7f7fffff,1", kernel.Outcome{Low: f32.Inf() - 1, High: f32.Inf()}, 1, false, f32.Inf()},
		{"flushing is no error", "0x00ffffff,2", kernel.Outcome{Low: 0, High: 0x00800001}, 1.5, false, 0x00800001},
	} {
		k := newKernel(parse(t, f32, "x/y", false), always(0))
		k.open = func(inputs.Point) (kernel.Outcome, bool) { return c.outcome, true }
		got := run(t, taskOf(t, k, at(c.at)))
		if got.Open != 1 || got.Inputs != 1 || got.Misrounded != 0 || got.Worst != nil || got.MaxULP != nil ||
			got.WorstOpen.Got != f32.Format(c.farthest) ||
			got.WorstOpen.Low != f32.Format(c.outcome.Low) || got.WorstOpen.High != f32.Format(c.outcome.High) ||
			got.Unbounded != c.unbounded || (got.BoundULP == nil) != c.unbounded || !c.unbounded && *got.BoundULP != c.bound {
			t.Errorf("%s: %s", c.name, show(t, got))
		}
	}
}

func TestUndecidedInputsAreCounted(t *testing.T) {
	sig := parse(t, f32, "sin(x)*sin(x) + cos(x)*cos(x) - 1", false)
	got := run(t, taskOf(t, newKernel(sig, always(0)), at("0", "1")))
	if got.Inputs != 2 || got.Undecided != 1 || got.Misrounded != 0 {
		t.Error(show(t, got))
	}
	wantNote(t, got, "could not decide the rounding of 1 of the 2 inputs")
}

func TestIntegersOutsideTheDomain(t *testing.T) {
	k := newKernel(parse(t, number.I32, "(int)pow((double)x, (double)y)", false), always(116))
	got := run(t, taskOf(t, k, at("117,1", "10,100")))
	want := verdict.Example{Inputs: []string{"117", "1"}, Got: "116", Want: "117"}
	if got.Inputs != 1 || got.Misrounded != 1 || *got.MaxULP != 1 || show(t, got.Worst) != show(t, want) {
		t.Error(show(t, got))
	}
	if _, err := Run(t.Context(), taskOf(t, k, at("10,100"))); !errors.Is(err, ErrNoInputs) {
		t.Errorf("got %v", err)
	}
}

func TestAnInputCountsOnceByItsWorseMode(t *testing.T) {
	k := newKernel(parse(t, f32, "x/y", false), always(0x3fffffff))
	k.single = always(0x40000000)
	got := run(t, taskOf(t, k, at("2,1")))
	if got.Inputs != 1 || got.Misrounded != 1 {
		t.Error(show(t, got))
	}
	wantNote(t, got, "the loop is worse")

	k.single = always(f32.NaN())
	if got = run(t, taskOf(t, k, at("2,1"))); got.Inputs != 1 || got.Misrounded != 0 || got.Special != 1 {
		t.Error(show(t, got))
	}
	wantNote(t, got, "one at a time is worse")
}

func TestExplanations(t *testing.T) {
	for _, c := range []struct {
		code     string
		stepwise bool
		kernel   func(x, y, z float64) float64
		note     string
	}{
		{"x*y + z", true, math.FMA, "fused: a multiply-add with one rounding gives all "},
		{"z - x*y", true, func(x, y, z float64) float64 { return math.FMA(-x, y, z) }, "fused"},
		{"x*x - y*z", true, func(x, y, z float64) float64 { return math.FMA(-y, z, float64(x*x)) }, "fused"},
		{"(x*y + z)*x + y", true, func(x, y, z float64) float64 { return math.FMA(math.FMA(x, y, z), x, y) }, "fused"},
		{"1/sqrt(x)", false, func(x, _, _ float64) float64 { return 1 / math.Sqrt(x) }, "as written, rounding each step, gives all "},
		{"1/sqrt(x)", false, func(x, _, _ float64) float64 { return math.Sqrt(1 / x) }, ""},
		{"x*y + z", true, func(x, y, z float64) float64 { return float64(x*(y+1)) + z - x }, ""},
	} {
		got := run(t, taskOf(t, newKernel(parse(t, f64, c.code, c.stepwise), inDouble(f64, c.kernel)), quick))
		if got.Misrounded == 0 || (c.note == "") != (len(got.Notes) == 0) {
			t.Errorf("%s: %d misrounded, notes %q", c.code, got.Misrounded, got.Notes)
		} else if c.note != "" {
			wantNote(t, got, c.note)
		}
	}
}

func TestJobsChangeNothing(t *testing.T) {
	sig := parse(t, f32, "x*y", false)
	var want string
	for _, jobs := range []int{1, 5} {
		k := faulty(sig, faults(f32)["rare"])
		task := taskOf(t, k, inputs.Request{Size: "400000", Seed: 7})
		task.Jobs = jobs
		got := show(t, run(t, task))
		if opened := k.opened.Load(); opened != k.closed.Load() || int(opened) > jobs || jobs > 1 && opened < 2 {
			t.Errorf("%d jobs opened %d workers and closed %d", jobs, opened, k.closed.Load())
		}
		if jobs == 1 {
			want = got
		} else if got != want {
			t.Errorf("%d jobs: %s\none job: %s", jobs, got, want)
		}
	}
}

func TestASmallSetOpensOneWorker(t *testing.T) {
	k := faulty(parse(t, f16, "sqrt(x)", false), flawless)
	task := taskOf(t, k, inputs.Request{})
	task.Jobs = 8
	if got := run(t, task); k.opened.Load() != 1 || got.Inputs != 1<<16 || !got.Exhaustive {
		t.Errorf("%d workers: %s", k.opened.Load(), show(t, got))
	}
}

func TestAKernelThatStoresNothingFails(t *testing.T) {
	sig := parse(t, f32, "sqrt(x)", false)
	// Running one at a time comes first, and leaves the right result behind.
	k := &goKernel{Signature: sig, single: always(f32.NaN())}
	if _, err := Run(t.Context(), taskOf(t, k, at("-1"))); !errors.Is(err, errNoStore) {
		t.Errorf("got %v", err)
	}
	poison := f32.Format(poisons[0] & f32.Mask())
	if got := run(t, taskOf(t, faulty(parse(t, f32, "x*1", false), flawless), at(poison))); got.Worst.Got != poison {
		t.Error(show(t, got))
	}
}

func TestErrorsComeBackAsTheyAre(t *testing.T) {
	k := faulty(parse(t, f32, "sqrt(x)", false), flawless)
	k.err = &kernel.NotEmulatedError{Reason: "unknown instruction"}
	if _, err := Run(t.Context(), taskOf(t, k, quick)); err != k.err || k.closed.Load() != 1 { //nolint:errorlint // it must not be wrapped
		t.Errorf("got %v, with %d workers closed", err, k.closed.Load())
	}

	k.err = nil
	ctx, cancel := context.WithCancel(t.Context())
	task := taskOf(t, k, all(""))
	task.Progress = func(uint64, uint64) { cancel() }
	if _, err := Run(ctx, task); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// opensOnce is a device that is lost after its first worker.
type opensOnce struct {
	kernel.Runner
	opened bool
}

var errLost = errors.New("the device is lost")

func (r *opensOnce) Open(ctx context.Context) (kernel.Worker, error) {
	if r.opened {
		return nil, errLost
	}
	r.opened = true
	return r.Runner.Open(ctx)
}

func TestNoCauseIsGivenWhereTheWitnessesCannotRun(t *testing.T) {
	task := taskOf(t, faulty(parse(t, f32, "x*1", false), func(inputs.Point, uint64) uint64 { return 0 }), at("0x00000006"))
	task.Runner, task.Jobs = kernel.Witnessed{Runner: &opensOnce{Runner: task.Runner}}, 1
	if got, err := Run(t.Context(), task); !errors.Is(err, errLost) {
		t.Errorf("got %+v and %v, want the device's error", got, err)
	}
}

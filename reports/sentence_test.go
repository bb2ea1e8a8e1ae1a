package reports

import (
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

func TestErrorsAreRoundedUp(t *testing.T) {
	for v, want := range map[float64]string{
		0: "0", 1e-9: "0.001", 0.1: "0.1", 0.49999997: "0.5", 0.5: "0.5", 0.500000002: "0.501", 1.490349: "1.491", 2: "2",
		9.9999: "10", 12.01: "12.1", 100: "100", 1000.5: "1001", 1 << 23: "8.39e6", 9.999e9: "1e10", math.MaxFloat64: "1.8e308",
	} {
		if got := ulp(v); got != want {
			t.Errorf("%v: got %s, want %s", v, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Float64Range(0, 1e300).Draw(t, "error")
		if shown, err := strconv.ParseFloat(ulp(v), 64); err != nil || shown < v || shown > v*1.011+0.001 {
			t.Fatalf("%v is shown as %s", v, ulp(v))
		}
	})
}

func TestARateIsZeroOrWholeOnlyIfItIs(t *testing.T) {
	for n, want := range map[uint64]string{0: "0%", 1: "0.0015%", 60: "0.092%", 2000: "3.1%", 17760: "27%", 65476: "99.91%", 65535: "99.998%", 65536: "100%"} {
		if got := percent(n, 65536); got != want {
			t.Errorf("%d: got %s, want %s", n, got, want)
		}
	}
}

// precise gives a result the precision of a sample, with these figures on ordinary inputs.
func precise(r *Result, source verdict.Source, maxULP float64, wrongPercent uint64, edges ...string) {
	ordinary := Errors{Inputs: 8000, Wrong: 80 * wrongPercent, Maxima: verdict.Maxima{MaxULP: &maxULP, Worst: r.Worst}}
	typical := &verdict.Typical{Distribution: logUniform, Inputs: 10000, Wrong: 100 * wrongPercent, P50ULP: maxULP / 4, P99ULP: maxULP / 2}
	if source == verdict.FromBound {
		ordinary.Open, typical.Open = 7000, 9000
	}
	r.Precision = &Precision{Source: source, All: ordinary, Ordinary: &ordinary, Typical: typical}
	r.Precision.All.Inputs = r.Inputs
	for _, edge := range edges {
		r.Precision.Edges = append(r.Precision.Edges, verdict.Edge{Text: edge, Inputs: 1})
	}
}

func TestARegionThatLeavesOutGivenOperandsIsNamed(t *testing.T) {
	r := &Report{At: []string{"1", "0"}, Region: []Region{verdict.Ordinary}}
	wantAll(t, r.Sentence(made("cc", "cpu", "", "exp.f32", verdict.Correct, "a")), "Yes: exp.f32, tried only on ordinary inputs,")
}

func TestApproximateCodeThatGetsEveryInputRight(t *testing.T) {
	r := made("nvcc", "sm_90", "", "fmod.f32", verdict.Approximate, "a")
	r.Measured = &Measured{Inputs: 16384, Worst: &Example{Inputs: []string{"0x00000000", "0x00000000"}, Got: "0x7fffffff", Want: "0x7fc00000"}}
	precise(&r, verdict.FromModel, 0, 0)
	wantAll(t, Sentence(r), "though it is correctly rounded on 16,384 sampled inputs")
	if line := r.worstLine(); line != "" {
		t.Errorf("a right result is shown as the worst: %s", line)
	}
	r.Precision.All.Wrong = 1
	wantAll(t, Sentence(r), "though it is correctly rounded on ordinary inputs")
}

func TestManyEdgesAreCounted(t *testing.T) {
	if got, want := someEdges([]string{"a", "b", "c", flushesSubnormals, "d"}), "a; b; flushes subnormals; and 2 more"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSentence(t *testing.T) {
	const reason = ": op decides the result."
	const advice = " A sample can miss a rare input: `--inputs exhaustive` tries them all."
	const device, model, bound = verdict.FromDevice, verdict.FromModel, verdict.FromBound
	for _, c := range []struct {
		verdict    Verdict
		change     func(*Report, *Result)
		want, cell string
	}{
		{verdict.Correct, func(*Report, *Result) {},
			"Yes: p.f32 is correctly rounded on 16,384 sampled inputs, as run on the CPU" + reason, "correct"},
		{verdict.Correct, func(q *Report, r *Result) { q.At, r.Inputs, r.Layers = []string{"1", "2"}, 2, nil },
			"Yes: p.f32 is correctly rounded on the 2 inputs given, as run on the CPU.", "correct"},
		{verdict.Correct, func(q *Report, r *Result) { q.Region, q.Domain, r.Layers = []Region{verdict.Ordinary}, "x=0:1", nil },
			"Yes: p.f32, tried only on ordinary inputs with x=0:1, is correctly rounded on 16,384 sampled inputs, as run on the CPU.", "correct"},
		{verdict.Correct, func(_ *Report, r *Result) { r.Inputs, r.Exhaustive, r.Layers = 1<<32, true, nil },
			"Yes: p.f32 is correctly rounded on all 4,294,967,296 inputs, as run on the CPU.", "correct"},
		{verdict.Correct, func(_ *Report, r *Result) { r.Promise, r.Layers.Code = verdict.Approximate, verdict.Approximate },
			"Yes: p.f32 is correct here, not promised: it is correctly rounded on 16,384 sampled inputs, as run on the CPU" + reason + advice, notPromised},
		// A vendor's sequence: the run left inputs open, so it is not what shows this.
		{verdict.Correct, func(_ *Report, r *Result) { r.Basis = verdict.Code; precise(r, bound, 1, 0) },
			"Yes: p.f32 is correctly rounded, as read from the emitted code" + reason, "correct"},
		{verdict.Misrounds, func(_ *Report, r *Result) { precise(r, device, 2.9, 31, "zero where |y| > 2^126", flushesSubnormals) },
			"No: p.f32 is up to 2.9 ULP off on ordinary inputs, and is not correctly rounded on 31% of them, as run on the CPU" + reason +
				" Edge cases: zero where |y| > 2^126; flushes subnormals.", "2.9 ULP, 31% wrong, zero where |y| > 2^126, flushes subnormals"},
		{verdict.Misrounds, func(_ *Report, r *Result) { precise(r, device, 0.500000002, 1); r.Precision.Typical.Wrong = 0 },
			"No: p.f32 is up to 0.501 ULP off on ordinary inputs, and is not correctly rounded on a rare few of them (none of 10,000 typical ones), " +
				"as run on the CPU" + reason, "0.501 ULP, rarely wrong"},
		// A negative subnormal's root is NaN, and flushed it is zero: that is one edge, not two.
		{verdict.Misrounds, func(_ *Report, r *Result) {
			precise(r, device, 2, 30, flushesSubnormals)
			r.Precision.All.NonFinite, r.Precision.All.FlushedNonFinite, r.Precision.All.Flushed, r.Layers = 5, 5, 9, nil
		}, "No: p.f32 is up to 2 ULP off on ordinary inputs, and is not correctly rounded on 30% of them, as run on the CPU. " +
			"Edge cases: flushes subnormals.", "2 ULP, 30% wrong, flushes subnormals"},
		// No edge has words, so the region's figure stands in.
		{verdict.Misrounds, func(_ *Report, r *Result) {
			precise(r, device, 0.5, 0)
			r.Precision.All.Wrong, r.Precision.Extreme = 9, &Errors{Inputs: 90, Wrong: 9, Maxima: verdict.Maxima{MaxULP: new(7.0)}}
		}, "No: p.f32 is not correctly rounded on some inputs, though on no ordinary one, as run on the CPU" + reason +
			" Edge cases: up to 7 ULP off on extreme inputs.", "correct but for edges, up to 7 ULP off on extreme inputs"},
		{verdict.Misrounds, func(_ *Report, r *Result) {
			precise(r, device, 3.68e46, 24)
			r.Reference, r.Precision.Liberties, r.Layers = "x*y+z, each step rounded", []verdict.Liberty{verdict.Fuses}, nil
		}, "No: p.f32 fuses, and differs from x*y+z, each step rounded, on 24% of ordinary inputs, as run on the CPU.", "fuses, 24% differ"},
		{verdict.Misrounds, func(q *Report, r *Result) {
			q.At, r.Probe, r.Basis, r.Layers = []string{"117,1"}, "ipow.i32", verdict.Emulated, nil
			r.Measured = &Measured{Inputs: 1, Misrounded: 1, Worst: &Example{Inputs: []string{"117", "1"}, Got: "116", Want: "117"}}
		}, "No: ipow.i32 is not exact on the 1 input given (at x = 117, y = 1 it gives 116, not 117), with the emitted code emulated in software.", "not exact"},
		{verdict.Approximate, func(_ *Report, r *Result) { r.Basis = verdict.Emulated; precise(r, bound, 2, 0) },
			"No: p.f32 is approximate, and may be up to 2 ULP off on ordinary inputs (a bound, not a measurement), " +
				"with the emitted code emulated in software" + reason, "bound 2 ULP"},
		{verdict.Approximate, func(_ *Report, r *Result) { r.Basis = verdict.Emulated; precise(r, model, 1.4, 13) },
			"No: p.f32 is approximate, up to 1.4 ULP off on ordinary inputs, and is not correctly rounded on 13% of them, " +
				"with the emitted code emulated on a model of the GPU" + reason, "1.4 ULP, 13% wrong"},
		{verdict.Approximate, func(_ *Report, r *Result) {
			r.Basis, r.Measured, r.Layers = verdict.Driver, nil, &Layers{DriverReason: "-fast"}
		}, "No: p.f32 is approximate, going only by the driver's output: it passes -fast.", "approximate"},
		{verdict.Unknown, func(_ *Report, r *Result) {
			r.Basis, r.Measured, r.Layers, r.File, r.Notes = verdict.Driver, nil, nil, &File{}, []string{"it was not emulated"}
		}, "Unknown: p.f32 is not shown to be correctly rounded, nor to be wrong: it was not emulated.", "unknown"},
		{verdict.Unknown, func(_ *Report, r *Result) {
			r.Basis, r.Measured, r.Layers, r.Language, r.Expression, r.Notes = verdict.Driver, nil, nil, "jax", "", []string{"XLA split it"}
		}, "Unknown: p.f32 is not shown to be correctly rounded, nor to be wrong: XLA split it.", "unknown"},
		{verdict.Flushes, func(*Report, *Result) {},
			"No: p.f32 flushes subnormals to zero, and is otherwise correctly rounded on 16,384 sampled inputs, as run on the CPU" + reason, "flushes"},
		{verdict.Unknown, func(_ *Report, r *Result) { r.Layers.CodeReason = "it calls expf" },
			"Unknown: p.f32 is not shown to be correctly rounded, nor to be wrong, as read from the emitted code: it calls expf.", "unknown"},
		{verdict.Unknown, func(_ *Report, r *Result) {
			*r = notOK("cc", "cpu", "", "p.f32", verdict.Rejected, "no such flag\nusage")
		}, "Unknown: p.f32 has no verdict, as the compiler rejected the flags: no such flag.", "rejected"},

		// With a budget, Yes and No are about that.
		{verdict.Misrounds, func(q *Report, r *Result) {
			precise(r, device, 0.502, 1)
			q.Budget, r.Budget, r.Layers = &Budget{Budget: verdict.Budget{MaxULP: new(1.0)}}, &BudgetAnswer{Met: true}, nil
		}, "Yes: p.f32 is within 1 ULP, on 16,384 sampled inputs. It is up to 0.502 ULP off on ordinary inputs, " +
			"and is not correctly rounded on 1% of them, as run on the CPU." + advice, "0.502 ULP, 1% wrong"},
		{verdict.Correct, func(q *Report, r *Result) {
			q.Budget, r.Budget, r.Layers = &Budget{Budget: verdict.Budget{MaxAbs: new(1e-9), AllowFlush: true}}, &BudgetAnswer{Reason: "it is 2 off"}, nil
		}, "No: p.f32 is not within an absolute error of 1e-09, flushing allowed: it is 2 off. " +
			"It is correctly rounded on 16,384 sampled inputs, as run on the CPU.", "correct"},

		// A report from before precision was measured has counts, and no rates.
		{verdict.Misrounds, func(*Report, *Result) {},
			"No: p.f32 is up to 1.491 ULP off on 16,384 sampled inputs, and is not correctly rounded on 4,260 of them " +
				"(at x = 2 it gives 1.4142134, not 1.4142135), as run on the CPU" + reason, "1.491 ULP, 4,260 of 16,384 wrong"},
		{verdict.Approximate, func(_ *Report, r *Result) {
			r.Basis, r.BoundULP, r.Unbounded, r.Flushed = verdict.Emulated, nil, true, 1
		},
			"No: p.f32 is approximate, and may be off by any amount on 16,384 sampled inputs (no bound is known), " +
				"with the emitted code emulated in software" + reason + " Edge cases: flushes subnormals.", "unbounded, flushes subnormals"},
	} {
		asked, r := &Report{Inputs: "quick"}, made("cc", "cpu", "", "p.f32", c.verdict, "op")
		c.change(asked, &r)
		if got := asked.Sentence(r); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
		figure, rate, edges := r.PrecisionWords()
		if got := joinPresent(", ", append([]string{figure, rate}, edges...)...); got != c.cell {
			t.Errorf("got the cell %q, want %q", got, c.cell)
		}
	}
}

func TestAFigureNamesTheModeThatItComesFrom(t *testing.T) {
	r := measured("", "tanh.f32", verdict.Misrounds, verdict.FromDevice, 2, 35)
	r.Precision.Edges = []verdict.Edge{{Text: "NaN where x < 0", Only: verdict.InLoop}}
	r.Precision.Modes = &verdict.Modes{
		Loop:   verdict.ModeErrors{Ordinary: verdict.Misses{Wrong: 9, MaxULP: 1}, TypicalWrong: 210},
		Single: verdict.ModeErrors{Ordinary: verdict.Misses{Wrong: 90, MaxULP: 2}, TypicalWrong: 3300},
	}
	wantAll(t, Sentence(r), "up to 2 ULP off", "on 33% of them, one at a time (in a vectorised loop: 1 ULP, 2.1% wrong)",
		"NaN where x < 0 (only in a vectorised loop)")
	if _, rate, _ := r.PrecisionWords(); rate != "33% wrong one at a time" {
		t.Errorf("the rate is %q", rate)
	}
}

func TestThePageCountsEdgesAsTheTextDoes(t *testing.T) {
	r := measured("", "div.f32", verdict.Misrounds, verdict.FromDevice, 2, 35)
	for _, text := range []string{"a", "b", flushesSubnormals, "c", "d", "e"} {
		r.Precision.Edges = append(r.Precision.Edges, verdict.Edge{Text: text})
	}
	wantAll(t, Sentence(r), "; and 3 more")
	if c := of(r).arrange().pageCell(0); len(c.MoreEdges) != 3 {
		t.Errorf("the page has %q, and counts %q", c.Edges, c.MoreEdges)
	}
}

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

func TestSentence(t *testing.T) {
	const reason = ": op decides the result."
	for _, c := range []struct {
		verdict Verdict
		change  func(*Result)
		want    string
	}{
		{verdict.Correct, func(*Result) {},
			"Yes: p.f32 is correctly rounded on 16,384 sampled inputs, as run on the device" + reason},
		{verdict.Correct, func(r *Result) { r.Exhaustive, r.Layers = true, nil },
			"Yes: p.f32 is correctly rounded on all 16,384 inputs of the domain given, as run on the device."},
		{verdict.Correct, func(r *Result) { r.Inputs, r.Exhaustive, r.Layers = 1<<32, true, nil },
			"Yes: p.f32 is correctly rounded on all 4,294,967,296 inputs, as run on the device."},
		{verdict.Correct, func(r *Result) { r.Promise, r.Layers.Code = verdict.Approximate, verdict.Approximate },
			"Yes: p.f32 is correct here, not promised: it is correctly rounded on 16,384 sampled inputs, as run on the device" + reason},
		// A vendor's sequence: the run left inputs open, so it is not what shows this.
		{verdict.Correct, func(r *Result) { r.Basis, r.Open = verdict.Code, 3 },
			"Yes: p.f32 is correctly rounded, as read from the emitted code" + reason},
		{verdict.Misrounds, func(r *Result) { r.MaxULP, r.Layers.Code = new(0.500000002), verdict.Correct },
			"No: p.f32 is not correctly rounded (max 0.501 ULP) on 4,260 of 16,384 sampled inputs, as run on the device."},
		{verdict.Misrounds, func(r *Result) { r.Misrounded, r.Special, r.Worst.Got, r.Layers = 0, 2, "0xff800000", nil },
			"No: p.f32 is not correctly rounded on 2 of 16,384 sampled inputs, with the wrong NaN, infinity or sign of zero " +
				"(at 2 it gives -inf for 1.4142135), as run on the device."},
		{verdict.Misrounds, func(r *Result) {
			r.Probe, r.Basis, r.Layers = "ipow.i32", verdict.Emulated, nil
			r.Measured = &Measured{Inputs: 1, Misrounded: 1, Worst: &Example{Inputs: []string{"117", "1"}, Got: "116", Want: "117"}}
		}, "No: ipow.i32 is not exact on the 1 input tried (at 117, 1 it gives 116 for 117), with the emitted code emulated in software."},
		{verdict.Approximate, func(r *Result) { r.Basis = verdict.Emulated },
			"No: p.f32 is approximate (the documented bounds allow an error of 2.001 ULP on 16,384 sampled inputs), with the emitted code emulated in software" + reason},
		{verdict.Approximate, func(r *Result) { r.Basis, r.BoundULP, r.Unbounded, r.Flushed = verdict.Emulated, nil, true, 1 },
			"No: p.f32 is approximate (unbounded: the documented bounds allow any error) and flushes subnormals, with the emitted code emulated in software" + reason},
		{verdict.Approximate, func(r *Result) { r.Basis, r.Measured, r.Layers = verdict.Driver, nil, &Layers{DriverReason: "-fast"} },
			"No: p.f32 is approximate, going only by the driver's output: it passes -fast."},
		{verdict.Flushes, func(*Result) {},
			"No: p.f32 flushes subnormals to zero on 120 of 16,384 sampled inputs and is correctly rounded on the rest, as run on the device" + reason},
		{verdict.Unknown, func(r *Result) { r.Layers.CodeReason = "it calls expf" },
			"Unknown: the evidence does not show whether p.f32 is correctly rounded, as read from the emitted code: it calls expf."},
		{verdict.Unknown, func(r *Result) { *r = notOK("cc", "cpu", "", "p.f32", verdict.Rejected, "no such flag\nusage") },
			"Unknown: p.f32 has no verdict, as the compiler rejected the flags: no such flag."},
	} {
		r := made("cc", "cpu", "", "p.f32", c.verdict, "op")
		c.change(&r)
		if got := Sentence(r); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

package matrix

import (
	"encoding/json"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

// precisionOf is a result's precision as a reader of the JSON has it, from the source that is wanted.
func precisionOf(t *testing.T, r reports.Result, source verdict.Source) verdict.Precision {
	t.Helper()
	var read struct{ Precision verdict.Precision }
	text, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(text, &read)
	}
	if p := read.Precision; err != nil || p.Source != source || p.All.Inputs != r.Inputs || (p.All.Open > 0) != (source == verdict.FromBound) {
		t.Fatalf("%s with %q: want every input, from the source %s: %v %s", r.Probe, r.Flags, source, err, text)
	}
	return read.Precision
}

func checkBetween(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if got < low || got > high {
		t.Errorf("%s is %g, want %g to %g", what, got, low, high)
	}
}

func rateOf(p verdict.Precision) float64 { return float64(p.Typical.Wrong) / float64(p.Typical.Inputs) }

func TestFastDivisionOnACPUIsAFewULPOff(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only x86 divides by an estimate")
	}
	m := &Matrix{Probes: []string{"div.f32"}, Inputs: "quick", Toolchains: []Toolchain{onPath(t, "gcc", "-O3 -ffast-math")}}
	p := precisionOf(t, runMatrix(t, m, Options{}).Results[0], verdict.FromDevice)
	checkBetween(t, "the ordinary error", *p.Ordinary.MaxULP, 1.5, 4)
	checkBetween(t, "the rate", rateOf(p), 0.1, 0.6)
	if p.Ordinary.NonFinite > 0 || *p.Extreme.MaxULP < 1e6 || p.Special.NonFinite == 0 {
		t.Errorf("the zeros and NaNs should be apart from the ordinary inputs: %+v, %+v, %+v", p.Ordinary, p.Extreme, p.Special)
	}
}

func TestFastDivisionOnAGPUIsTwoULPOff(t *testing.T) {
	t.Parallel()
	nvcc := inConda(t, testenv.NVCC, "nvcc", "-arch=sm_90 --use_fast_math")
	r := runMatrix(t, &Matrix{Probes: []string{"div.f32"}, Toolchains: []Toolchain{nvcc}}, emulated).Results[0]
	p := precisionOf(t, r, verdict.FromModel)
	checkBetween(t, "the ordinary error", *p.Ordinary.MaxULP, 1.7, 2.1)
	worst := p.Extreme.Worst
	divisor, _ := number.Parse(number.F32, worst.Inputs[1])
	if got, _ := number.Parse(number.F32, worst.Got); !number.F32.IsZero(got) || math.Abs(number.F32.Float64(divisor)) <= 0x1p126 {
		t.Errorf("the worst extreme input should give zero for a divisor above 2^126: %+v", worst)
	}
	if p.Subnormal.Flushed == 0 || p.Ordinary.Flushed > 0 || p.Typical.Inputs != 1<<16 {
		t.Errorf("got %+v and %+v", p.Subnormal, p.Typical)
	}
}

func TestFastMathMakesSiLUWorse(t *testing.T) {
	t.Parallel()
	nvcc := inConda(t, testenv.NVCC, "nvcc", "-arch=sm_90")
	nvcc.Axes = axis("", "--use_fast_math")
	silu := Expression{Name: "silu", Type: "f32", Code: "x / (1.0f + expf(-x))", Domain: "x=-20:20"}
	report := runMatrix(t, &Matrix{Expressions: []Expression{silu}, Toolchains: []Toolchain{nvcc}}, emulated)
	plain, fast := precisionOf(t, report.Results[0], verdict.FromModel), precisionOf(t, report.Results[1], verdict.FromModel)
	checkBetween(t, "the error without the flag", *plain.Ordinary.MaxULP, 2.8, 3.8)
	checkBetween(t, "the error with it", *fast.Ordinary.MaxULP, 15, 19)
	if plain.Typical.P99ULP >= fast.Typical.P99ULP {
		t.Errorf("got %+v without the flag, and %+v with it", plain.Typical, fast.Typical)
	}
}

func TestTheGPUsInverseRootIsRightMoreOftenThanTheQuotient(t *testing.T) {
	t.Parallel()
	nvcc := inConda(t, testenv.NVCC, "nvcc", "-arch=sm_90")
	m := &Matrix{Probes: []string{"rsqrt.f64", "inv_sqrt.f64"}, Inputs: "262144", Toolchains: []Toolchain{nvcc}}
	report := runMatrix(t, m, emulated)
	rsqrt := precisionOf(t, find(t, report, "", "-arch=sm_90", "rsqrt.f64"), verdict.FromModel)
	checkBetween(t, "rsqrt's rate", rateOf(rsqrt), 0.0005, 0.002)
	checkBetween(t, "rsqrt's error", *rsqrt.Ordinary.MaxULP, 0.5, 0.52)
	checkBetween(t, "the quotient's rate", rateOf(precisionOf(t, find(t, report, "", "-arch=sm_90", "inv_sqrt.f64"), verdict.FromEmulator)), 0.26, 0.28)
}

func TestEachModelSettingHasItsSource(t *testing.T) {
	t.Parallel()
	nvcc := inConda(t, testenv.NVCC, "nvcc", "-arch=sm_90 --use_fast_math")
	// The model has no table for sqrt.approx.
	names := []string{"fma.f32", "rsqrt.f32", "sqrt.f32"}
	for _, inputs := range []string{"quick", "exhaustive"} {
		o := emulated
		if inputs == "exhaustive" {
			o.Domain = "x=1:1.13,y=3:3,z=5:5" // more than the standard sample
		}
		results := map[string][]reports.Result{}
		for _, model := range []string{"auto", "only", "off"} {
			results[model] = runMatrix(t, &Matrix{Probes: names, Inputs: inputs, Toolchains: []Toolchain{nvcc}, Model: model}, o).Results
		}
		for i, source := range []verdict.Source{verdict.FromEmulator, verdict.FromModel, verdict.FromBound} {
			auto, only, off := results["auto"][i], results["only"][i], results["off"][i]
			a, b := precisionOf(t, auto, source), precisionOf(t, only, source)
			if !reflect.DeepEqual(a, b) || a.Typical == nil || !reflect.DeepEqual(auto.Measured, off.Measured) {
				t.Errorf("%s: auto should have the precision of only, and the other figures of off:\n%+v\n%+v", auto.Probe, a, b)
			}
			if source == verdict.FromEmulator {
				continue
			}
			precisionOf(t, off, verdict.FromBound)
			hasGap := slices.ContainsFunc(auto.Model.Gaps, func(gap string) bool { return strings.Contains(gap, "sqrt.approx") })
			if auto.Model.Used || auto.Model.Architectures == "" || hasGap != (source == verdict.FromBound) {
				t.Errorf("%s: %+v", auto.Probe, auto.Model)
			}
		}
	}
}

func TestAMDsPrecisionIsABound(t *testing.T) {
	hipcc := onPath(t, "hipcc", "-O2 -fno-hip-fp32-correctly-rounded-divide-sqrt --offload-arch=gfx906")
	testenv.Slow(t)
	p := precisionOf(t, run(t, "sqrt.f32", emulated, hipcc).Results[0], verdict.FromBound)
	if p.Typical.Open == 0 || p.Typical.Wrong > 0 || p.Typical.P50ULP <= 0.5 {
		t.Errorf("got %+v", p.Typical)
	}
}

package matrix

import (
	"strings"
	"testing"

	"github.com/flagmatrix/flagmatrix/reports"
)

func TestExpectationsNeedEvidence(t *testing.T) {
	type measured = reports.Measured
	result := func(probe string, v reports.Verdict, m *measured) reports.Result {
		if m != nil && m.Inputs == 0 {
			m.Inputs = 100
		}
		return reports.Result{
			Toolchain: "nvcc@13.0", Target: "sm_90", Flags: []string{"-Xcompiler", "-O2"},
			Probe: probe, Status: "ok", Verdict: v, Basis: "device", Promise: "unknown", Measured: m,
		}
	}
	off := func(ulp float64, steps uint64) *measured {
		return &measured{Misrounded: 1, MaxULP: &ulp, MaxULPLow: &ulp, MaxSteps: &steps}
	}
	open := func(ulp float64, steps uint64) *measured {
		m := off(0, 0)
		m.Misrounded, m.Open, m.BoundULP, m.BoundULPLow, m.BoundSteps = 0, 9, &ulp, &ulp, &steps
		return m
	}
	with := func(m *measured, change func(*measured)) *measured { change(m); return m }
	correct := result("sqrt.f32", "correct", with(off(0.5, 0), func(m *measured) { m.Misrounded = 0 }))
	flushed := func() *measured { return with(off(0.5, 0), func(m *measured) { m.Misrounded, m.Flushed = 0, 3 }) }
	overflows := func(ulp float64) *measured {
		return with(off(1, 1), func(m *measured) { m.Special, m.OverflowULP = 2, &ulp })
	}
	missing := reports.Result{Probe: "sqrt.f32", Status: "missing", Message: "not installed"}

	for _, c := range []struct {
		expect  string
		result  reports.Result
		failure string
	}{
		{`verdict = "correct"`, correct, ""},
		{`verdict = ["flushes", "correct"]` + "\n" + `toolchain = "nvcc"` + "\n" + `with = "-Xcompiler -O2"`, correct, ""},
		{`verdict = "correct"` + "\n" + `without = "-Xcompiler -O3"`, correct, ""},
		{`verdict = "correct"` + "\n" + `target = "gfx*"`, correct, "selects no result"},
		{`verdict = "flushes"`, correct, "the verdict is correct, not flushes"},
		{`promise = "correct"`, correct, "the promise is unknown"},
		{`basis = "emulated"`, correct, "the basis is device"},
		{`status = "rejected"`, correct, "the status is ok"},
		{`min_inputs = 101`, correct, "only 100 inputs"},
		{`min_inputs = 1`, result("sqrt.f32", "correct", nil), "nothing ran"},
		{`verdict = "correct"`, missing, "the result is missing"},
		{`status = "missing"`, missing, ""},
		{`status = "ok"`, result("exp.f32", "unknown", nil), "the verdict is unknown"},
		{`verdict = "unknown"`, result("exp.f32", "unknown", nil), ""},

		{`max_ulp = 0.5`, correct, ""},
		{`max_ulp = 0.5`, result("exp.f32", "misrounds", off(0.500000002, 1)), "0.501 ULP"},
		{`max_ulp = 9`, result("sqrt.f32", "correct", nil), "nothing ran"},
		{`max_ulp = 9`, result("sqrt.f32", "misrounds", with(off(1, 1), func(m *measured) { m.Special = 1 })), "wrong NaN"},
		{`max_ulp = 9`, result("sqrt.f32", "flushes", flushed()), "flushes on 3 inputs"},
		{"max_ulp = 9\nallow_flush = true", result("sqrt.f32", "flushes", flushed()), ""},
		{"max_ulp = 9\nallow_flush = true", result("sqrt.f32", "flushes", &measured{Flushed: 100}), "not measured"},
		{`max_ulp = 1`, result("sqrt.f32", "approximate", open(2, 2)), "the bound is 2 ULP"},
		{`max_ulp = 2`, result("sqrt.f32", "approximate", open(2, 2)), ""},
		{`max_ulp = 9`, result("sin.f32", "approximate", with(open(2, 2), func(m *measured) { m.Unbounded = true })), "any error"},
		{`max_ulp = 9`, result("sin.f32", "approximate", with(open(2, 2), func(m *measured) { m.BoundULP = nil })), "not measured"},

		{`spec = "ieee754"`, correct, ""},
		{`spec = "ieee754"`, result("sqrt.f32", "flushes", flushed()), "flushes"},
		{`spec = "ieee754"`, result("div.f32", "misrounds", off(0.5, 1)), "not correctly rounded"},
		{`spec = "ieee754"`, result("exp.f32", "correct", off(0.5, 0)), "no limit for exp.f32"},
		{`spec = "opencl"`, result("std_sqrt.f32", "misrounds", off(3, 3)), ""},
		{`spec = "opencl"`, result("sqrt.f32", "misrounds", off(3.1, 3)), "3.1 ULP"},
		{`spec = "opencl"`, result("sqrt.f32", "misrounds", with(off(2, 4), func(m *measured) { m.MaxULPLow = new(4.0) })), "4 ULP"},
		{`spec = "opencl"`, result("div.f32", "misrounds", overflows(2.5)), ""},
		{`spec = "opencl"`, result("div.f32", "misrounds", overflows(2.6)), "2.6 ULP"},
		{`spec = "opencl"`, result("div.f32", "misrounds", with(overflows(1), func(m *measured) { m.MaxULPLow = new(3.0) })), "3 ULP"},
		{`spec = "opencl"`, result("mul.f32", "misrounds", overflows(0.6)), "wrong NaN"},
		{`spec = "cuda"`, result("exp.f32", "misrounds", overflows(1)), "wrong NaN"},
		{`spec = "opencl-embedded"`, result("sqrt.f32", "misrounds", off(3.1, 3)), ""},
		{`spec = "opencl-embedded"`, result("pow.f32", "misrounds", off(17, 17)), "above 16"},
		{`spec = "opencl"`, result("mul.f32", "flushes", flushed()), ""},
		{`spec = "opencl"`, result("mul.f64", "flushes", flushed()), "flushes"},
		{`spec = "opencl"`, result("sqrt.f32", "approximate", nil), "nothing ran"},
		{`spec = "cuda"`, result("exp.f32", "misrounds", off(2.4, 2)), ""},
		{`spec = "cuda"`, result("log.f32", "misrounds", off(1.6, 2)), "2 steps"},
		{`spec = "cuda"`, result("sqrt.f32", "approximate", open(1, 1)), "does not ensure correct rounding"},
		{`spec = "cuda"`, result("add.f16", "correct", off(0.5, 0)), "no limit"},
		{`spec = "cuda-fast"`, result("sqrt.f32", "approximate", open(1, 1)), ""},
		{`spec = "cuda-fast"`, result("sqrt.f32", "approximate", open(2, 2)), "the bound is 2 steps"},
		{`spec = "cuda-fast"`, result("mul.f32", "flushes", flushed()), ""},
	} {
		m, err := parse("[toolchains.cc]\ncompiler = \"cc\"\n[[expect]]\n" + c.expect)
		if err != nil {
			t.Fatal(err)
		}
		report := &reports.Report{Expectations: m.Expectations, Results: []reports.Result{c.result}}
		Check(report)
		got := ""
		for _, failure := range report.Expectations[0].Failures {
			got += failure.Message
		}
		if (got == "") != (c.failure == "") || !strings.Contains(got, c.failure) {
			t.Errorf("%s on %s %s: fails with %q, want %q", c.expect, c.result.Probe, c.result.Verdict, got, c.failure)
		}
	}
}

package triage

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

func TestAWideBoundDoesNotBeatRealBits(t *testing.T) {
	of := func(v verdict.Verdict, e verdict.Errors, ulp float64) trial {
		e.Inputs, e.MaxULP = 1000, &ulp
		return trial{&reports.Report{Results: []reports.Result{{Status: verdict.OK, Verdict: v, Precision: &verdict.Precision{Ordinary: &e}}}}}
	}
	near, bound := of(verdict.Misrounds, verdict.Errors{Wrong: 9}, 0.6), of(verdict.Approximate, verdict.Errors{Open: 900}, 900)
	if bound.beats(near) {
		t.Error("a bound of 900 ULP is called more precise than 0.6 ULP")
	}
	if far := of(verdict.Misrounds, verdict.Errors{Wrong: 9}, 5000); !bound.beats(far) {
		t.Error("a bound of 900 ULP is not called more precise than 5000 ULP")
	}
}

package triage

import (
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

func TestAnOptionIsJudgedByTheResultsThatCanBeCompared(t *testing.T) {
	read := func(v verdict.Verdict) reports.Result { return reports.Result{Status: verdict.OK, Verdict: v} }
	ran := func(wrong uint64) reports.Result {
		r := read(verdict.Misrounds)
		r.Precision = &verdict.Precision{}
		r.Precision.All.Wrong = wrong
		return r
	}
	build := func(results ...reports.Result) trial { return trial{&reports.Report{Results: results}} }
	unknown := read(verdict.Unknown)
	for name, c := range map[string]struct {
		line, with trial
		want       bool
	}{
		"other figures":                       {build(ran(1)), build(ran(2)), true},
		"beside a probe that now runs":        {build(ran(1), read(verdict.Approximate)), build(ran(2), ran(1)), true},
		"beside a probe that no longer runs":  {build(ran(1), ran(1)), build(ran(2), unknown), true},
		"beside a probe that failed":          {build(ran(1), ran(1)), build(ran(2), reports.Result{Status: verdict.Failed}), false},
		"only no longer run":                  {build(ran(1)), build(read(verdict.Approximate)), false},
		"another verdict, read from the code": {build(read(verdict.Correct)), build(read(verdict.Approximate)), true},
	} {
		if got := c.with.departsFrom(c.line); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

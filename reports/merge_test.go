package reports

import (
	"slices"
	"strings"
	"testing"
)

// split deals a report's results out to shards.
func split(whole *Report, count int) []*Report {
	var shards []*Report
	for n := range count {
		r := *whole
		r.Results, r.Findings, r.Shard = nil, nil, &Shard{Index: n + 1, Count: count, Total: len(whole.Results)}
		for i := n; i < len(whole.Results); i += count {
			r.Results, r.Shard.Positions = append(r.Results, whole.Results[i]), append(r.Shard.Positions, i)
		}
		r.Expectations = nil
		for _, e := range whole.Expectations {
			own := e
			own.Selected, own.Failures = nil, nil
			for _, i := range e.Selected {
				if i%count == n {
					own.Selected = append(own.Selected, i/count)
				}
			}
			for _, f := range e.Failures {
				if f.Result != nil && *f.Result%count == n {
					own.Failures = append(own.Failures, Failure{new(*f.Result / count), f.Message})
				}
			}
			r.Expectations = append(r.Expectations, own)
		}
		shards = append(shards, &r)
	}
	return shards
}

func TestShardsMergeIntoTheWhole(t *testing.T) {
	whole := sample()
	whole.Expectations = append(whole.Expectations, Expectation{Spec: "cuda", Failures: []Failure{{Message: selectsNothing}}})
	for _, count := range []int{1, 4, 40} {
		var saved []*Report
		for _, shard := range slices.Backward(split(whole, count)) {
			saved = append(saved, mustRead(t, render(t, shard, JSON)))
		}
		merged, err := Merge(saved)
		if err != nil {
			t.Fatal(err)
		}
		if render(t, merged, JSON) != render(t, whole, JSON) {
			t.Errorf("%d shards give another report", count)
		}
	}
}

func TestMergeRefuses(t *testing.T) {
	for want, change := range map[string]func(s []*Report){
		"shard 1 of 3 is repeated":  func(s []*Report) { s[1] = s[0] },
		"report 2 is partial":       func(s []*Report) { s[1].Partial = true },
		"report 1 is not a shard":   func(s []*Report) { s[0].Shard = nil },
		"differ in their matrix":    func(s []*Report) { s[1].Matrix = "other" },
		"differ in the seed":        func(s []*Report) { s[1].Seed++ },
		"differ in their inputs":    func(s []*Report) { s[1].Inputs = "standard" },
		"the number of shards":      func(s []*Report) { s[1].Shard.Count = 4 },
		"the version of flagmatrix": func(s []*Report) { s[1].Flagmatrix = "v2" },
		"their expectations":        func(s []*Report) { s[1].Expectations = nil },
		"icpx has version 1.2 in":   func(s []*Report) { s[1].Results[0].Version = "2" },
		"both claim position 0":     func(s []*Report) { s[1].Shard.Positions[0] = 0 },
		"10 positions for 9":        func(s []*Report) { s[2].Results, s[2].Expectations = s[2].Results[1:], nil },
		"but the matrix has 32": func(s []*Report) {
			for _, r := range s {
				r.Shard.Total++
			}
		},
	} {
		shards := split(sample(), 3)
		change(shards)
		if _, err := Merge(shards); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for want, shards := range map[string][]*Report{"no reports": nil, "shards 1 and 3 of 3 are missing": split(sample(), 3)[1:2]} {
		if _, err := Merge(shards); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

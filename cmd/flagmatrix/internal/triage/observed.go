package triage

import (
	"context"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// Work is Ask, Blame or Fix.
type Work func(context.Context, *Question, matrix.Options) (*reports.Report, error)

// IfObserved answers --observed for the line as it is, before a search. The search
// is made only if the line can return that value, since else it is not the line to study.
func IfObserved(search Work) Work {
	return func(ctx context.Context, q *Question, o matrix.Options) (*reports.Report, error) {
		if o.Observed == "" {
			return search(ctx, q, o)
		}
		asked, err := Ask(ctx, q, searchOptions(o))
		if err != nil || asked.Observed != verdict.Given && asked.Observed != verdict.Allowed {
			return asked, err
		}
		o.Observed = ""
		report, err := search(ctx, q, o)
		if err != nil {
			return report, err
		}
		for _, r := range slices.Backward(asked.Results) {
			lead, _, _ := strings.Cut(asked.Sentence(r), "\n")
			report.Summary = lead + "\n" + report.Summary
		}
		report.Observed = asked.Observed
		return report, nil
	}
}

// leastObserved is the least favourable of the results' answers to --observed.
func leastObserved(results []reports.Result) verdict.Observed {
	for _, answer := range []verdict.Observed{verdict.Impossible, "", verdict.Allowed, verdict.Given} {
		if slices.ContainsFunc(results, func(r reports.Result) bool { return r.Observed == answer }) {
			return answer
		}
	}
	return ""
}

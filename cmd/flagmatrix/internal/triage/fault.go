package triage

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

// fault is a way in which a line is worse than the default. It reports whether a part of the line has it too.
type fault func(reports.Result) bool

// faultOf returns the plainest fault, or nil: a missed budget, a worse verdict, or a larger error.
func faultOf(bare, whole reports.Result) fault {
	if whole.Budget != nil && meets(bare) && !meets(whole) {
		return func(r reports.Result) bool { return !meets(r) && r.Budget.Unsettled == whole.Budget.Unsettled }
	}
	ranking := verdict.Rank(bare.Precision, whole.Precision)
	if verdictTells(bare.Verdict, whole.Verdict, ranking) {
		return func(r reports.Result) bool { return r.Verdict == whole.Verdict }
	}
	i := slices.IndexFunc(ranking.Differences, isWorse)
	if i < 0 {
		return nil
	}
	// A part has the weightiest loss if it loses in that region, and by no less than the whole.
	region := ranking.Differences[i].Region
	differs := func(base, r reports.Result, worse bool) bool {
		return slices.ContainsFunc(verdict.Rank(base.Precision, r.Precision).Differences, func(d verdict.Difference) bool {
			return d.Region == region && d.Worse == worse && (worse || d.Aspect == ranking.Differences[i].Aspect)
		})
	}
	return func(r reports.Result) bool { return differs(bare, r, true) && !differs(whole, r, false) }
}

// verdictTells reports whether the verdicts alone show a loss.
// Between inexact ones it is left to the figures, where they compare.
func verdictTells(bare, whole verdict.Verdict, ranking verdict.Ranking) bool {
	switch {
	case bare == whole:
		return false
	case inexact(bare) && inexact(whole):
		return ranking.Standing == verdict.Incomparable
	}
	return bare == verdict.Unknown || worseVerdict(bare, whole)
}

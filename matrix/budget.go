package matrix

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/spec"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

func (w *work) budgets() []verdict.Budget { return w.counted }

// countedBudgets are those with several limits. One limit is judged on the maxima, so that it costs no new run.
func countedBudgets(asked *reports.Budget, expectations []reports.Expectation) []verdict.Budget {
	var counted []verdict.Budget
	add := func(b verdict.Budget) {
		if limitCount(b) > 1 && !slices.ContainsFunc(counted, func(other verdict.Budget) bool { return sameBudget(b, other) }) {
			counted = append(counted, b)
		}
	}
	if asked != nil {
		add(asked.Budget)
	}
	for i := range expectations {
		add(budgetOf(&expectations[i]))
	}
	return counted
}

func budgetOf(e *reports.Expectation) verdict.Budget {
	return verdict.Budget{MaxULP: e.MaxULP, MaxAbs: e.MaxAbs, MaxRel: e.MaxRel, AllowFlush: e.AllowFlush, Regions: e.Region}
}

func limitCount(b verdict.Budget) int {
	return len(slices.DeleteFunc([]*float64{b.MaxULP, b.MaxAbs, b.MaxRel}, func(limit *float64) bool { return limit == nil }))
}

func sameBudget(a, b verdict.Budget) bool {
	sameRegions := slices.Equal(a.Regions, b.Regions) // nil or empty
	a.Regions, b.Regions = nil, nil
	return sameRegions && reflect.DeepEqual(a, b)
}

func checkLimit(name string, limit *float64) error {
	if limit != nil && !(*limit >= 0 && *limit <= math.MaxFloat64) {
		return fmt.Errorf("%s needs a finite number from 0 up", name)
	}
	return nil
}

// checkBudget refuses a budget that no build could meet.
func checkBudget(o Options, selected []probes.Probe) error {
	b := o.Budget
	switch {
	case b == nil:
		return nil
	case o.Observed != "":
		return errors.New("--observed and a budget are two questions: ask one at a time")
	case limitCount(b.Budget) == 0 && b.Spec == "" && !b.AllowFlush:
		return errors.New("the budget allows nothing: leave it out to ask for correct rounding")
	}
	_, err := verdict.ParseRegions(b.Regions)
	err = cmp.Or(err, checkLimit("--max-ulp", b.MaxULP), checkLimit("--max-abs", b.MaxAbs), checkLimit("--max-rel", b.MaxRel))
	if err != nil || b.Spec == "" {
		return err
	}
	for _, p := range selected {
		if p.AgainstBuild {
			return fmt.Errorf("%s: %w", p.Name, errSpecOfBuild)
		}
		if _, err := specLimit(b.Spec, p.Name); err != nil {
			return err
		}
	}
	return nil
}

// answerBudget gives each result that is ok its answer to the report's budget.
func answerBudget(report *reports.Report) {
	for i := range report.Results {
		r := &report.Results[i]
		if r.Budget = nil; report.Budget == nil || r.Status != verdict.OK {
			continue
		}
		r.Budget = &reports.BudgetAnswer{Met: true}
		if err := meetsBudget(r, report.Budget); err != nil {
			r.Budget = &reports.BudgetAnswer{Unsettled: isUnsettled(err), Reason: reasonFor(r, err)}
		}
	}
}

// reasonFor words a missed limit for the kind of reference that r has.
func reasonFor(r *reports.Result, missed error) string {
	if r.Baseline == nil || errors.Is(missed, errSpecOfBuild) {
		return missed.Error()
	}
	return words.AgainstBuild(missed.Error())
}

func meetsBudget(r *reports.Result, b *reports.Budget) error {
	var own, standard error
	halfULP := limitCount(b.Budget) == 0 || b.MaxULP != nil && *b.MaxULP >= 0.5
	if (b.Spec == "" || limitCount(b.Budget) > 0) && (!halfULP || !roundsCorrectly(r, b.AllowFlush)) {
		own = rule{Budget: b.Budget}.check(r)
	}
	if b.Spec != "" {
		standard = meetsSpec(r, b.Spec, b.Budget)
	}
	return surest(own, standard)
}

// roundsCorrectly holds whichever layer showed it, unless the figures say otherwise.
func roundsCorrectly(r *reports.Result, mayFlush bool) bool {
	if p := r.Precision; p != nil && p.All.Wrong > p.All.Flushed {
		return false
	}
	return r.Verdict == verdict.Correct || r.Verdict == verdict.Flushes && mayFlush && (r.Measured == nil || r.Undecided == 0)
}

func specLimit(name, probe string) (spec.Limit, error) {
	s, err := spec.Find(name)
	if err != nil {
		return spec.Limit{}, err
	}
	limit, ok := s.Limit(probe)
	if !ok {
		return limit, unsettledf("the spec %s has no limit for %s", name, probe)
	}
	return limit, nil
}

var errSpecOfBuild = unsettledf("a spec limits the error against exact arithmetic, and this is compared with a second build")

// meetsSpec takes from b only its regions, and its leave to flush.
func meetsSpec(r *reports.Result, name string, b verdict.Budget) error {
	if r.Baseline != nil {
		return errSpecOfBuild
	}
	limit, err := specLimit(name, r.Probe)
	if err != nil {
		return err
	}
	b = verdict.Budget{AllowFlush: b.AllowFlush || limit.MayFlush, Regions: b.Regions}
	if len(b.Regions) == 0 && roundsCorrectly(r, b.AllowFlush) {
		return nil
	}
	if !limit.CorrectlyRounded {
		b.MaxULP = &limit.Max
	}
	if err := (rule{Budget: b, strict: true, unit: limit.Unit, mayOverflow: limit.MayOverflow}).check(r); err != nil {
		return fmt.Errorf("by the spec %s, %w", name, err)
	}
	return nil
}

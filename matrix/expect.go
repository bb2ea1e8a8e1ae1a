package matrix

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/reports"
)

// Check evaluates a report's budget and expectations on its results, and records what
// each selects and why it fails. Run calls it; call it again on merged shards.
func Check(report *reports.Report) {
	answerBudget(report)
	all := indexProbes(report.Results)
	for i := range report.Expectations {
		e := &report.Expectations[i]
		e.Selected, e.Failures = []int{}, nil
		for _, j := range all.matching(e.Probe) {
			r := &report.Results[j]
			if !selectsBuild(e.Selector, r) {
				continue
			}
			e.Selected = append(e.Selected, j)
			if err := holds(e, r); err != nil {
				e.Failures = append(e.Failures, reports.Failure{Result: &j, Message: err.Error()})
			}
		}
		// What a part of a run lacks, the rest may have.
		if !report.Partial && (report.Shard == nil || report.Shard.Count == 1) {
			e.Failures = append(e.Failures, unselected(e, report.Results)...)
			if e.SameAsPrevious && len(e.Selected) > 0 {
				e.Failures = append(e.Failures, changesSincePrevious(report, e.Selected)...)
			}
		}
	}
	report.FindCheapest()
}

// holds never passes for want of evidence: a result without an answer meets
// only an expectation that asks for just that.
func holds(e *reports.Expectation, r *reports.Result) error {
	switch {
	case r.Status != verdict.OK && slices.Contains(e.Status, r.Status):
		return nil
	case r.Status != verdict.OK:
		return fmt.Errorf("the result is %s: %s", r.Status, r.Message)
	case r.Verdict == verdict.Unknown && !slices.Contains(e.Verdict, verdict.Unknown):
		return errors.New("the verdict is unknown")
	}
	checks := []error{
		oneOf("status", r.Status, e.Status), oneOf("verdict", r.Verdict, e.Verdict),
		oneOf("promise", r.Promise, e.Promise), oneOf("basis", r.Basis, e.Basis),
	}
	if e.MinInputs > 0 {
		checks = append(checks, enoughInputs(r.Measured, e.MinInputs))
	}
	if b := budgetOf(e); limitCount(b) > 0 {
		// max_ulp by itself has always refused a flush, a zero of the wrong sign, and a run that shows nothing but flushing.
		strict := b.MaxAbs == nil && b.MaxRel == nil
		checks = append(checks, rule{Budget: b, strict: strict}.check(r))
		if strict && b.AllowFlush && len(b.Regions) == 0 && r.Measured != nil && r.Flushed == r.Inputs {
			checks = append(checks, errors.New("the error was not measured, since every input is flushed"))
		}
	}
	if e.Spec != "" {
		checks = append(checks, meetsSpec(r, e.Spec, verdict.Budget{Regions: e.Region}))
	}
	var reasons []string
	for _, err := range checks {
		if err != nil {
			reasons = append(reasons, reasonFor(r, err))
		}
	}
	if reasons == nil {
		return nil
	}
	return errors.New(strings.Join(reasons, "; "))
}

func oneOf[T ~string](what string, got T, allowed []T) error {
	if len(allowed) == 0 || slices.Contains(allowed, got) {
		return nil
	}
	return fmt.Errorf("the %s is %s, not %s", what, got, words.Join(allowed, "or"))
}

var errNothingRan = unsettledf("nothing ran, so nothing was measured")

func enoughInputs(m *reports.Measured, least uint64) error {
	switch {
	case m == nil:
		return errNothingRan
	case m.Inputs < least:
		return fmt.Errorf("only %d inputs were tried, not %d", m.Inputs, least)
	}
	return nil
}

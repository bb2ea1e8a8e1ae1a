package matrix

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix/internal/spec"
	"github.com/flagmatrix/flagmatrix/reports"
)

// Check evaluates a report's expectations on its results, and records what each
// selects and why it fails. Run calls it; call it again on merged shards.
func Check(report *reports.Report) {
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
		}
	}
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
	if e.MaxULP != nil {
		checks = append(checks, withinULP(r.Measured, *e.MaxULP, e.AllowFlush))
	}
	if e.Spec != "" {
		checks = append(checks, meetsSpec(r, e.Spec))
	}
	var reasons []string
	for _, err := range checks {
		if err != nil {
			reasons = append(reasons, err.Error())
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
	return fmt.Errorf("the %s is %s, not %s", what, got, strings.Join(asStrings(allowed), " or "))
}

func asStrings[T ~string](values []T) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = string(v)
	}
	return names
}

var errNothingRan = errors.New("nothing ran, so nothing was measured")

func enoughInputs(m *reports.Measured, least uint64) error {
	switch {
	case m == nil:
		return errNothingRan
	case m.Inputs < least:
		return fmt.Errorf("only %d inputs were tried, not %d", m.Inputs, least)
	}
	return nil
}

func withinULP(m *reports.Measured, limit float64, mayFlush bool) error {
	if err := measurable(m, mayFlush); err != nil {
		return err
	}
	return within(m, m.MaxULP, m.BoundULP, limit, "ULP")
}

// measurable fails if some inputs are wrong in a way that no error figure shows.
func measurable(m *reports.Measured, mayFlush bool) error {
	switch {
	case m == nil:
		return errNothingRan
	case m.Special > 0:
		return fmt.Errorf("%d inputs give the wrong NaN, infinity or sign of zero", m.Special)
	case m.Flushed > 0 && !mayFlush:
		return fmt.Errorf("%d inputs are flushed", m.Flushed)
	case m.Undecided > 0:
		return fmt.Errorf("the reference could not decide %d inputs", m.Undecided)
	case m.Unbounded:
		return errors.New("an approximate instruction allows any error")
	}
	return nil
}

// within compares the error of the real bits, and the bound on the open inputs.
func within[T float64 | uint64](m *reports.Measured, worst, bound *T, limit float64, unit string) error {
	switch {
	case worst == nil && (bound == nil || m.Inputs > m.Open+m.Flushed):
		return errors.New("the error was not measured")
	case bound == nil && m.Open > 0:
		return fmt.Errorf("%d inputs are open, with no bound on their error", m.Open)
	case worst != nil && float64(*worst) > limit:
		return fmt.Errorf("the error is %v %s, above %v", *worst, unit, limit)
	case bound != nil && float64(*bound) > limit:
		return fmt.Errorf("the approximate instructions allow %v %s, above %v", *bound, unit, limit)
	}
	return nil
}

func meetsSpec(r *reports.Result, name string) error {
	s, err := spec.Find(name)
	if err != nil {
		return err
	}
	limit, ok := s.Limit(r.Probe)
	if !ok {
		return fmt.Errorf("the spec %s has no limit for %s", name, r.Probe)
	}
	if err := withinLimit(r, limit); err != nil {
		return fmt.Errorf("outside the spec %s: %w", name, err)
	}
	return nil
}

func withinLimit(r *reports.Result, limit spec.Limit) error {
	// Correct rounding meets every limit, whichever layer showed it.
	if r.Verdict == verdict.Correct || r.Verdict == verdict.Flushes && limit.MayFlush && (r.Measured == nil || r.Undecided == 0) {
		return nil
	}
	m := r.Measured
	if m != nil && m.OverflowULP != nil && limit.MayOverflow {
		// The special inputs are overflows, whose errors count as any other's.
		counted := *m
		counted.Special, counted.MaxULPLow = 0, new(max(*m.OverflowULP, *cmp.Or(m.MaxULPLow, m.OverflowULP)))
		m = &counted
	}
	if err := measurable(m, limit.MayFlush); err != nil {
		return err
	}
	switch {
	case limit.CorrectlyRounded:
		return fmt.Errorf("it needs correct rounding, and the verdict is %s", r.Verdict)
	case limit.Unit == spec.Steps:
		return within(m, m.MaxSteps, m.BoundSteps, limit.Max, "steps from the correctly rounded result")
	}
	return within(m, m.MaxULPLow, m.BoundULPLow, limit.Max, "ULP")
}

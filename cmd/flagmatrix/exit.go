package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

// exitCode is the exit status. As an error, it ends a command that has already
// said all that it has to say.
type exitCode int

const (
	exitOK          exitCode = 0
	exitNo          exitCode = 1
	exitUsage       exitCode = 2
	exitUnknown     exitCode = 3
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func isOK(r reports.Result) bool { return r.Status == verdict.OK }

func missesBudget(r reports.Result) bool { return r.Budget != nil && !r.Budget.Met }

// runExit is the exit status of run, audit and merge.
func runExit(report *reports.Report, strict bool, log io.Writer) exitCode {
	// With more shards than cells, a shard may have nothing to do.
	emptyShard := report.Shard != nil && len(report.Results) == 0
	if !emptyShard && !slices.ContainsFunc(report.Results, isOK) {
		return exitUsage
	}
	if strict {
		if failures := strictFailures(report); len(failures) > 0 {
			first := failures[0]
			fmt.Fprintf(log, "flagmatrix: --strict: results without an answer: %d. The first is %s under %s, which is %s.\n",
				len(failures), first.Probe, first.Toolchain, first.Status)
			return exitNo
		}
	}
	if slices.ContainsFunc(report.Expectations, func(e reports.Expectation) bool { return len(e.Failures) > 0 }) ||
		slices.ContainsFunc(report.Results, missesBudget) {
		return exitNo
	}
	return observedExit(report)
}

// observedExit is exitOK without --observed.
func observedExit(report *reports.Report) exitCode {
	code := exitOK
	for _, r := range report.Results {
		switch {
		case r.Observed == verdict.Impossible:
			return exitNo
		case r.Observation != nil && r.Observed == "":
			code = exitUnknown
		}
	}
	return code
}

func askExit(report *reports.Report) exitCode {
	code := observedExit(report)
	for _, r := range report.Results {
		switch {
		case !isOK(r):
			return exitUsage
		case missesBudget(r):
			code = exitNo
		case r.Observation != nil, r.Budget != nil: // that is the question, not the verdict
		case r.Verdict == verdict.Unknown || r.Baseline != nil && verdict.OnlyOpen(r.Verdict, r.Precision):
			code = cmp.Or(code, exitUnknown)
		case r.Verdict != verdict.Correct:
			code = exitNo
		}
	}
	return code
}

// searchExit is the exit status of blame and fix.
func searchExit(report *reports.Report) exitCode {
	switch {
	case report.Answer != nil:
		return exitOK
	case slices.ContainsFunc(report.Results, func(r reports.Result) bool { return !isOK(r) }):
		return exitUsage
	}
	return cmp.Or(observedExit(report), exitNo)
}

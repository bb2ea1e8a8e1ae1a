package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

// strictFailures lists the results that --strict does not let pass. A compiler may well
// lack one type, so an unsupported result passes, unless it leaves a whole cell or
// one of the user's expressions without an answer.
func strictFailures(report *reports.Report) []reports.Result {
	named := map[int]bool{}
	for _, e := range report.Expectations {
		for _, i := range e.Selected {
			named[i] = true
		}
	}
	cellOf := func(r reports.Result) string {
		return fmt.Sprintf("%q %q %q %q %q", r.Toolchain, r.Target, r.Flags, r.CompileFlags, r.Env)
	}
	answeredCells, answeredProbes := map[string]bool{}, map[string]bool{}
	for _, r := range report.Results {
		if isOK(r) {
			answeredCells[cellOf(r)], answeredProbes[r.Probe] = true, true
		}
	}
	whole := report.Shard == nil || report.Shard.Count == 1
	var failures []reports.Result
	for i, r := range report.Results {
		fails := false
		switch r.Status {
		case verdict.OK:
		case verdict.Missing, verdict.Failed:
			fails = true
		case verdict.Rejected:
			fails = !named[i]
		case verdict.Unsupported:
			fails = !named[i] && (!answeredCells[cellOf(r)] || whole && !answeredProbes[r.Probe] && !isBuiltin(r))
		}
		if fails {
			failures = append(failures, r)
		}
	}
	return failures
}

// isBuiltin looks at the reference too, since an expression may hide a newer probe of its name.
func isBuiltin(r reports.Result) bool {
	return slices.ContainsFunc(probes.All(), func(p probes.Probe) bool {
		return p.Name == r.Probe && (p.Since() == 1 || strings.HasPrefix(r.Reference, p.Exact))
	})
}

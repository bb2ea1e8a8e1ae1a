package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/triage"
	"github.com/flagmatrix/flagmatrix/reports"
)

func blameCommand() *cobra.Command {
	return question(&cobra.Command{
		Use:   "blame [OPTION...] PROBE -- COMPILER FLAG...",
		Short: "Find the flags that cause a verdict",
		Long: `Blame finds the fewest of the given flags that still give the whole line's verdict,
by building with parts of the line. Flags that choose the target always stay.`,
		Example: `  flagmatrix blame div_const.f32 -- gcc -O2 -g -Wall -fPIC -freciprocal-math`,
	}, triage.Blame, searchExit)
}

// searchExit is the exit status of blame and fix.
func searchExit(report *reports.Report) exitCode {
	switch {
	case report.Answer != nil:
		return exitOK
	case slices.ContainsFunc(report.Results, func(r reports.Result) bool { return !isOK(r) }):
		return exitUsage
	}
	return exitNo
}

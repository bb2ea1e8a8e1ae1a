package main

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

func reportCommand() *cobra.Command {
	var o output
	return onSavedReports(&cobra.Command{
		Use:   "report REPORT.json",
		Short: "Render a saved report again",
		Example: `  flagmatrix report report.json --format markdown
  flagmatrix report report.json -o report.html -o report.csv`,
		Args: cobra.ExactArgs(1),
	}, &o, func(cmd *cobra.Command, saved []*reports.Report) error {
		return o.writeReport(cmd, saved[0])
	})
}

func diffCommand() *cobra.Command {
	o := output{formats: []reports.Format{reports.Text, reports.JSON, reports.Markdown, reports.JUnit}}
	var tolerance *float64
	cmd := onSavedReports(&cobra.Command{
		Use:   "diff OLD.json NEW.json",
		Short: "Show what changed between two reports",
		Long: `Diff lists regressions, improvements and changed instructions. It exits 1 if there
is a regression, and 2 if a report is partial, their inputs differ too much, or no
result has an answer in both and none has regressed. A result that is gone has.`,
		Example: `  flagmatrix diff last-release.json candidate.json --format markdown
  flagmatrix diff last-release.json candidate.json --tolerance 0.5 -o junit.xml`,
		Args: cobra.ExactArgs(2),
	}, &o, func(cmd *cobra.Command, pair []*reports.Report) error {
		changes, err := reports.DiffWithin(pair[0], pair[1], *cmp.Or(tolerance, new(0.0)))
		if err != nil {
			return err
		}
		err = o.write(cmd, func(w io.Writer, format reports.Format, style reports.Style) error {
			return reports.WriteDiff(w, changes, format, style)
		})
		if err == nil && changes.Regressed() {
			return exitNo
		}
		return err
	})
	cmd.Flags().Var(limit{&tolerance}, "tolerance", "let an error grow by this many `ULP` without being a regression")
	return cmd
}

func mergeCommand() *cobra.Command {
	var o output
	var strict bool
	cmd := &cobra.Command{
		Use:   "merge REPORT.json...",
		Short: "Join the shards of one run",
		Long: `Merge joins the reports of run --shard, and checks the expectations on the whole.
It refuses a shard that is missing, repeated, partial or from another matrix.`,
		Example: `  flagmatrix merge shard-*.json -o report.json -o junit.xml`,
		Args:    cobra.MinimumNArgs(1),
	}
	registerStrict(cmd, &strict)
	return onSavedReports(cmd, &o, func(cmd *cobra.Command, shards []*reports.Report) error {
		whole, err := reports.Merge(shards)
		if err != nil {
			return err
		}
		matrix.Check(whole)
		if err := o.writeReport(cmd, whole); err != nil {
			return err
		}
		return runExit(whole, strict, cmd.ErrOrStderr())
	})
}

// onSavedReports completes cmd as a command whose arguments are reports saved as JSON.
func onSavedReports(cmd *cobra.Command, o *output, work func(*cobra.Command, []*reports.Report) error) *cobra.Command {
	o.register(cmd)
	cmd.ValidArgsFunction = completeFiles("json")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		err := o.check(paths...)
		if err != nil {
			return err
		}
		saved := make([]*reports.Report, len(paths))
		for i, path := range paths {
			if saved[i], err = readReport(path); err != nil {
				return err
			}
		}
		return work(cmd, saved)
	}
	return cmd
}

func readReport(path string) (*reports.Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	report, err := reports.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/reports"
)

func diffCommand() *cobra.Command {
	o := output{formats: []reports.Format{reports.Text, reports.JSON, reports.Markdown}}
	cmd := &cobra.Command{
		Use:   "diff OLD.json NEW.json",
		Short: "Show what changed between two reports",
		Long: `Diff lists regressions, improvements and changed instructions. It exits 1 if there
is a regression, and 2 if a report is partial or their inputs differ too much.`,
		Example:           `  flagmatrix diff last-release.json candidate.json --format markdown`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeFiles("json"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.check(args...); err != nil {
				return err
			}
			pair, err := readReports(args)
			if err != nil {
				return err
			}
			changes, err := reports.Diff(pair[0], pair[1])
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
		},
	}
	o.register(cmd)
	return cmd
}

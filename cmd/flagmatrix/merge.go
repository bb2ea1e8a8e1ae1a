package main

import (
	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

func mergeCommand() *cobra.Command {
	var o output
	var strict bool
	cmd := &cobra.Command{
		Use:   "merge REPORT.json...",
		Short: "Join the shards of one run",
		Long: `Merge joins the reports of run --shard, and checks the expectations on the whole.
It refuses a shard that is missing, repeated, partial or from another matrix.`,
		Example:           `  flagmatrix merge shard-*.json -o report.json -o junit.xml`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeFiles("json"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.check(args...); err != nil {
				return err
			}
			shards, err := readReports(args)
			if err != nil {
				return err
			}
			whole, err := reports.Merge(shards)
			if err != nil {
				return err
			}
			matrix.Check(whole)
			if err := o.writeReport(cmd, whole); err != nil {
				return err
			}
			return runExit(whole, strict)
		},
	}
	o.register(cmd)
	registerStrict(cmd, &strict)
	return cmd
}

func readReports(paths []string) ([]*reports.Report, error) {
	all := make([]*reports.Report, len(paths))
	for i, path := range paths {
		var err error
		if all[i], err = readReport(path); err != nil {
			return nil, err
		}
	}
	return all, nil
}

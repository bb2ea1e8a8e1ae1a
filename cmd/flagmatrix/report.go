package main

import "github.com/spf13/cobra"

func reportCommand() *cobra.Command {
	var o output
	cmd := &cobra.Command{
		Use:   "report REPORT.json",
		Short: "Render a saved report again",
		Example: `  flagmatrix report report.json --format markdown
  flagmatrix report report.json -o report.html -o report.csv`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFiles("json"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.check(args...); err != nil {
				return err
			}
			report, err := readReport(args[0])
			if err != nil {
				return err
			}
			return o.writeReport(cmd, report)
		},
	}
	o.register(cmd)
	return cmd
}

package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/audit"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

func auditCommand() *cobra.Command {
	var s settings
	var k toolchainOptions
	cmd := &cobra.Command{
		Use:   "audit compile_commands.json",
		Short: "Say which files of a project get which liberty, and from what",
		Long: `Audit says which files of a compilation database get which floating-point liberty,
and which flag, pragma or link gives it. It runs the compilers that the file names,
and reads the links of the build tree that holds it.`,
		Example: `  flagmatrix audit build/compile_commands.json
  flagmatrix audit build --probes 'sqrt.*,div.*' -o audit.html`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFiles("json"),
		RunE: func(cmd *cobra.Command, args []string) error {
			given, err := k.toolchain()
			if err != nil {
				return err
			}
			project, err := audit.Read(args[0], given)
			if err != nil {
				return err
			}
			if err := s.check(cmd, project.Path); err != nil {
				return err
			}
			if s.dryRun {
				s.apply(&project.Matrix)
				return cmp.Or(s.listCells(cmd, &project.Matrix), project.Unread())
			}
			return s.answer(cmd, &project.Matrix, func(o matrix.Options) (*reports.Report, error) {
				return project.Run(cmd.Context(), o)
			}, s.runExit)
		},
	}
	s.register(cmd)
	s.registerShard(cmd)
	k.register(cmd)
	return cmd
}

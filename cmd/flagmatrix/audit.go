package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/audit"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

const howToMakeDatabase = "CMake writes compile_commands.json with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, and so does bear -- make"

func auditCommand() *cobra.Command {
	var s settings
	var k toolchainOptions
	cmd := &cobra.Command{
		Use:   "audit compile_commands.json",
		Short: "Say which files of a project get fast math or the like, and from what",
		Long: `Audit says which files of a compilation database get which floating-point liberty,
and which flag, pragma or link gives it. It runs the compilers that the file names,
and reads the links of the build tree that holds it. A liberty is a departure from
IEEE 754 arithmetic, such as to flush subnormals or to reassociate.

` + howToMakeDatabase + ".",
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
			if errors.Is(err, fs.ErrNotExist) || errors.As(err, new(*json.SyntaxError)) {
				return fmt.Errorf("%w\n%s", err, howToMakeDatabase)
			} else if err != nil {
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

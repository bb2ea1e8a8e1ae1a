package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

func runCommand() *cobra.Command {
	var s settings
	cmd := &cobra.Command{
		Use:   "run [MATRIX.toml]",
		Short: "Run a matrix of toolchains and flags",
		Long: `Run builds each cell of a matrix file, and reports the precision of each probe.
With no file, it tries a few common flags on the compilers that it finds on PATH.

A matrix file runs programs, as a Makefile does: run only those that you trust.`,
		Example: `  flagmatrix run
  flagmatrix run --install configs/sycl.toml -o report.json -o report.html
  flagmatrix run configs/host.toml --probes sqrt.f32 --inputs exhaustive`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeFiles("toml"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := s.check(cmd); err != nil {
				return err
			}
			var m *matrix.Matrix
			var err error
			if len(args) == 0 {
				m, err = matrix.Builtin(cmd.Context())
			} else {
				m, err = matrix.LoadWithCatalogue(args[0], s.catalogue)
			}
			if err != nil {
				return err
			}
			return s.answer(cmd, m, func(o matrix.Options) (*reports.Report, error) {
				return matrix.Run(cmd.Context(), m, o)
			}, s.runExit)
		},
	}
	s.register(cmd)
	s.registerShard(cmd)
	return cmd
}

func (s *settings) runExit(report *reports.Report) exitCode {
	return runExit(report, s.strict, s.run.Log)
}

// answer does the work of a command on m, writes its report, and gives the exit
// status. Work may return a report with its error, and then it is written too.
func (s *settings) answer(cmd *cobra.Command, m *matrix.Matrix,
	work func(matrix.Options) (*reports.Report, error), exit func(*reports.Report) exitCode,
) error {
	s.apply(m)
	if err := s.output.check(m.Profile); err != nil { // -o must not replace it
		return err
	}
	if s.dryRun {
		return s.listCells(cmd, m)
	}
	options := s.run
	stop := showProgress(&options)
	report, err := work(options)
	stop()
	if report == nil {
		return err
	}
	if err := s.writeReport(cmd, report); err != nil {
		return err
	}
	if err != nil {
		return err
	}
	return exit(report)
}

func (s *settings) listCells(cmd *cobra.Command, m *matrix.Matrix) error {
	cells, err := matrix.Cells(cmd.Context(), m, s.run)
	if err != nil {
		return err
	}
	// No report was made, so the files of -o stay as they are.
	listing := output{format: s.format}
	return listing.writeListing(cmd, map[string]any{"cells": cells}, func(w io.Writer) error {
		for _, c := range cells {
			build := strings.Join(strings.Fields(c.Toolchain+" "+c.Version+" "+c.Target), " ")
			fmt.Fprintf(w, "%s: %s\n", build, cmp.Or(shellwords.Quote(c.Flags), "(no flags)"))
			fmt.Fprintf(w, "  probes: %s\n", strings.Join(c.Probes, " "))
			for _, command := range c.Commands {
				fmt.Fprintf(w, "  $ %s\n", command)
			}
			if c.Message != "" {
				fmt.Fprintf(w, "  %s: %s\n", c.Status, c.Message)
			}
		}
		_, err := fmt.Fprintf(w, "Cells: %d. Nothing was compiled.\n", len(cells))
		return err
	})
}

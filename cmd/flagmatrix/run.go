package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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
flagmatrix init writes a file to start from.

It exits 1 if an expectation of the file fails, or a result misses the budget.

A matrix file runs programs, as a Makefile does: run only those that you trust.`,
		Example: `  flagmatrix run
  flagmatrix init && flagmatrix run host.toml -o report.json -o report.html
  flagmatrix run host.toml --probes sqrt.f32 --inputs exhaustive
  flagmatrix init sycl && flagmatrix run --install sycl.toml`,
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
				m, err = loadMatrix(args[0], s.catalogue)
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

// loadMatrix names the way out where path is not there, or is another command's file.
func loadMatrix(path string, catalogue int) (*matrix.Matrix, error) {
	m, err := matrix.LoadWithCatalogue(path, catalogue)
	if err == nil {
		return m, nil
	}
	if _, absent := os.Stat(path); errors.Is(absent, fs.ErrNotExist) {
		if ready, ok := readyMatrixNamed(path); ok {
			return nil, fmt.Errorf("%w; flagmatrix init %s writes the ready matrix %[2]s.toml", err, ready.name())
		}
		return nil, fmt.Errorf("%w; flagmatrix init writes a matrix to start from", err)
	}
	if strings.EqualFold(filepath.Ext(path), ".json") {
		return nil, fmt.Errorf("%w\nA matrix is TOML. flagmatrix report shows a saved report, and flagmatrix audit reads compile_commands.json", err)
	}
	return nil, err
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
	if advice := adviceOnLine(cmd, report); advice != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "flagmatrix:", advice)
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

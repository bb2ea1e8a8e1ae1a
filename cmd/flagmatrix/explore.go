package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/triage"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

func exploreCommand() *cobra.Command {
	e := exploring{asking: asking{defaultProbes: triage.ExploredProbes}}
	cmd := &cobra.Command{
		Use:   "explore [OPTION...] [PROBE...] -- COMPILER FLAG...",
		Short: "Find which of a compiler's options change a result",
		Long: `Explore asks the compiler for its options, and finds those that change a result when
they are appended to the line. It groups them by their effect. Without probes it tries
ten that show every liberty, on the quick inputs. It makes some hundred builds, with the
likeliest options first, and Ctrl-C prints what it has found so far.

-o FILE.toml writes a matrix with one flag for each effect.`,
		Example: `  flagmatrix explore -- gcc -O2
  flagmatrix explore sqrt.f32 div.f32 -- nvcc -arch=sm_90 --use_fast_math
  flagmatrix explore --options '-m*' -o found.toml -- clang -O2`,
		RunE: e.explore,
	}
	e.register(cmd)
	cmd.Flags().StringArrayVar((*[]string)(&e.wanted), "options", nil, "try only the compiler's options that match `GLOB`, such as '-f*'; repeatable")
	cmd.Flags().Lookup("dry-run").Usage = "list the options that would be tried, and compile nothing"
	cmd.Flags().Lookup("inputs").Usage = "the `SET` of inputs: quick (the default), standard, exhaustive or a number"
	withhold(cmd, "write a matrix with -o FILE.toml, and run that with it", "cost", "repro", "observed", "constants", "strict")
	return cmd
}

// exploring has the options of explore.
type exploring struct {
	asking
	wanted triage.Wanted
	// matrices are the files of -o that get a matrix, and no report.
	matrices []string
}

func (e *exploring) explore(cmd *cobra.Command, args []string) error {
	if err := e.checkOwn(); err != nil {
		return err
	}
	q, err := e.read(cmd, args)
	if err != nil {
		return err
	}
	if e.dryRun {
		return e.listOptions(cmd, q)
	}
	var unwritten error
	err = e.answer(cmd, &q.Matrix, func(o matrix.Options) (*reports.Report, error) {
		report, err := triage.Explore(cmd.Context(), q, o, e.wanted)
		if report != nil && report.Answer != nil {
			for _, file := range e.matrices {
				unwritten = errors.Join(unwritten, writeFound(file, q.Matrix, o, report))
			}
		}
		return report, err
	}, searchExit)
	if unwritten != nil {
		return unwritten
	}
	return err
}

// listOptions leaves the files of -o as they are, since no report is made.
func (e *exploring) listOptions(cmd *cobra.Command, q *triage.Question) error {
	e.apply(&q.Matrix)
	flags, err := triage.ListOptions(cmd.Context(), q, e.run, e.wanted)
	if err != nil {
		return err
	}
	listing := output{format: e.format}
	return listing.writeListing(cmd, map[string]any{"options": flags}, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "%s\nOptions: %d. Nothing was compiled.\n", strings.Join(flags, "\n"), len(flags))
		return err
	})
}

func (e *exploring) checkOwn() error {
	if err := e.wanted.Check(); err != nil {
		return err
	}
	isMatrix := func(file string) bool { return strings.EqualFold(filepath.Ext(file), ".toml") }
	for _, file := range e.files {
		if !isMatrix(file) {
			continue
		}
		if err := checkWritable(file); err != nil {
			return err
		}
		e.matrices = append(e.matrices, file)
	}
	e.files = slices.DeleteFunc(e.files, isMatrix)
	return nil
}

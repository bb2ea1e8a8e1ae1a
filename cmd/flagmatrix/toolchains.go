package main

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/sourcegraph/conc/iter"
	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/internal/conda"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	wording "github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

func toolchainsCommand() *cobra.Command {
	o := output{formats: []reports.Format{reports.Text, reports.JSON}}
	var sizes bool
	cmd := &cobra.Command{
		Use:     "toolchains",
		Short:   "List the compilers on PATH and the installed conda toolchains",
		Example: "  flagmatrix toolchains\n  flagmatrix toolchains --sizes --format json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.check(); err != nil {
				return err
			}
			found, err := toolchains.Discover(cmd.Context())
			if err != nil {
				return err
			}
			places := []place{listPlace("", nil, found.Compilers, found.Platforms)}
			places = append(places, iter.Map(found.Environments, func(e *toolchains.Environment) place {
				p := listPlace(e.Prefix, e.Specs, e.Compilers, e.Platforms)
				if sizes {
					p.Bytes = conda.Size(e.Prefix)
				}
				return p
			})...)
			value := map[string]any{"path": places[0], "environments": places[1:]}
			return o.writeListing(cmd, value, func(w io.Writer) error { return writePlaces(w, places) })
		},
	}
	o.register(cmd)
	cmd.Flags().BoolVar(&sizes, "sizes", false, "add each environment's size on disk")
	cmd.AddCommand(removeCommand())
	return cmd
}

func removeCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "remove ENVIRONMENT...",
		Short: "Remove conda environments that flagmatrix installed",
		Long: `Remove deletes environments that toolchains lists, and no other folder. Name each by its
folder, or by all its packages as they are listed. Either may be a glob.`,
		Example: "  flagmatrix toolchains remove gcc_impl_linux-64=9\n  flagmatrix toolchains remove --dry-run 'gcc_impl*'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			chosen, err := environmentsNamed(names)
			if err != nil {
				return err
			}
			for _, e := range chosen {
				size, done := conda.Size(e.Prefix), "Would remove"
				if !dryRun {
					if err := e.Remove(cmd.Context(), cmd.ErrOrStderr()); err != nil {
						return err
					}
					done = "Removed"
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%s %s (%s), in %s\n", done, strings.Join(e.Specs, " "), wording.Bytes(size), e.Prefix)
			}
			if !dryRun {
				fmt.Fprintf(cmd.OutOrStdout(), "The installer's cache still holds the packages: %s frees that space.\n", conda.CleanCommand())
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list them, and remove nothing")
	return cmd
}

// environmentsNamed gives none if any name is wrong. A name that is an environment's own, as gcc=12.* may be, is no glob.
func environmentsNamed(names []string) ([]conda.Environment, error) {
	installed, chosen := conda.Installed(), map[string]bool{}
	choose := func(matches func(own string) bool) (found bool) {
		for _, e := range installed {
			if slices.ContainsFunc([]string{e.Prefix, filepath.Base(e.Prefix), strings.Join(e.Specs, " ")}, matches) {
				chosen[e.Prefix], found = true, true
			}
		}
		return found
	}
	for _, name := range names {
		folder, _ := filepath.Abs(name) // on an error it is no environment's
		found := name != "" && (choose(func(own string) bool { return own == name || own == folder }) || choose(func(own string) bool {
			matches, _ := path.Match(name, own) // a bad glob matches nothing
			return matches
		}))
		if !found {
			return nil, fmt.Errorf("%q is no environment that flagmatrix installed, so nothing was removed; flagmatrix toolchains lists them", name)
		}
	}
	return slices.DeleteFunc(installed, func(e conda.Environment) bool { return !chosen[e.Prefix] }), nil
}

// place is PATH, or one conda environment.
type place struct {
	Prefix    string           `json:"prefix,omitempty"`
	Conda     []string         `json:"conda,omitempty"`
	Bytes     int64            `json:"bytes,omitempty"`
	Compilers []listedCompiler `json:"compilers"`
	Platforms []string         `json:"opencl_platforms"`
}

type listedCompiler struct {
	Name      string            `json:"name"`
	Family    string            `json:"family"`
	Version   string            `json:"version"`
	Path      string            `json:"path"`
	Languages []kernel.Language `json:"languages"`
}

func listPlace(prefix string, specs []string, compilers []toolchains.Compiler, platforms []string) place {
	p := place{prefix, specs, 0, []listedCompiler{}, append([]string{}, platforms...)}
	for _, c := range compilers {
		p.Compilers = append(p.Compilers, listedCompiler{c.Name, c.Family, c.Version, c.Path, c.Languages})
	}
	return p
}

func writePlaces(w io.Writer, places []place) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, p := range places {
		if p.Prefix == "" {
			fmt.Fprintln(table, "On PATH")
		} else {
			fmt.Fprintf(table, "\nconda: %s\n  in %s\n", strings.Join(p.Conda, " "), p.Prefix)
		}
		if p.Bytes > 0 {
			fmt.Fprintf(table, "  %s on disk\n", wording.Bytes(p.Bytes))
		}
		for _, c := range p.Compilers {
			path := c.Path
			if p.Prefix != "" {
				path = strings.TrimPrefix(path, p.Prefix+"/")
			}
			fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", c.Name, c.Family, c.Version, path)
		}
		if len(p.Compilers) == 0 {
			fmt.Fprintln(table, "  no compiler")
		}
		for _, library := range p.Platforms {
			fmt.Fprintf(table, "  OpenCL platform: %s\n", strings.TrimPrefix(library, p.Prefix+"/lib/"))
		}
	}
	return table.Flush()
}

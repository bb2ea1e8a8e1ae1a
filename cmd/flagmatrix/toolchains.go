package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

func toolchainsCommand() *cobra.Command {
	o := output{formats: []reports.Format{reports.Text, reports.JSON}}
	cmd := &cobra.Command{
		Use:     "toolchains",
		Short:   "List the compilers on PATH and the installed conda toolchains",
		Example: "  flagmatrix toolchains\n  flagmatrix toolchains --format json",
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
			for _, e := range found.Environments {
				places = append(places, listPlace(e.Prefix, e.Specs, e.Compilers, e.Platforms))
			}
			value := map[string]any{"path": places[0], "environments": places[1:]}
			return o.writeListing(cmd, value, func(w io.Writer) error { return writePlaces(w, places) })
		},
	}
	o.register(cmd)
	return cmd
}

// place is PATH, or one conda environment.
type place struct {
	Prefix    string           `json:"prefix,omitempty"`
	Conda     []string         `json:"conda,omitempty"`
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
	p := place{prefix, specs, []listedCompiler{}, append([]string{}, platforms...)}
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

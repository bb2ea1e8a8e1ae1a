package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

func probesCommand() *cobra.Command {
	o := output{formats: []reports.Format{reports.Text, reports.JSON}}
	cmd := &cobra.Command{
		Use:   "probes [PATTERN...]",
		Short: "List the catalogue of probes",
		Long: `Probes lists the kernels that flagmatrix can build, each named for an operation and a type.
A PATTERN is a name, such as sqrt or sqrt.f32, or a glob. For other code, ask has --expr.`,
		Example:   "  flagmatrix probes\n  flagmatrix probes '*.f16' --format json",
		ValidArgs: probeNames(),
		Args:      cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, patterns []string) error {
			if err := o.check(); err != nil {
				return err
			}
			if len(patterns) == 0 {
				patterns = []string{"*"}
			}
			selected, err := probes.SelectFrom(probes.LatestCatalogue, patterns, nil)
			if err != nil {
				return err
			}
			list := listProbes(selected)
			return o.writeListing(cmd, map[string]any{"probes": list}, func(w io.Writer) error { return writeProbes(w, list) })
		},
	}
	o.register(cmd)
	return cmd
}

type listedProbe struct {
	Name        string                     `json:"name"`
	Description string                     `json:"description"`
	Exact       string                     `json:"exact"`
	Reference   string                     `json:"reference"`
	Spellings   map[kernel.Language]string `json:"spellings"`
	Catalogue   int                        `json:"catalogue"`
}

func listProbes(selected []probes.Probe) []listedProbe {
	var list []listedProbe
	for _, p := range selected {
		entry := listedProbe{p.Name, p.Description(), p.Exact, "exact", map[kernel.Language]string{}, p.Since()}
		if p.Reference.Stepwise {
			entry.Reference = "stepwise"
		}
		for _, name := range language.Names() {
			if code, ok := p.Spelling(name); ok {
				entry.Spellings[name] = code
			}
		}
		list = append(list, entry)
	}
	return list
}

func writeProbes(w io.Writer, list []listedProbe) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PROBE\tCOMPUTES\tREFERENCE\tCATALOGUE\tWHAT")
	for _, p := range list {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", p.Name, p.Exact, p.Reference, p.Catalogue, p.Description)
	}
	return table.Flush()
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/matrix"
)

func cacheCommand() *cobra.Command {
	var clearIt bool
	cmd := &cobra.Command{
		Use:   "cache [show|clear]",
		Short: "Show or clear the cache of results",
		Long: `The cache is in the user's cache folder, or in FLAGMATRIX_CACHE. Clearing it leaves
installed toolchains as they are.`,
		Example:   "  flagmatrix cache\n  flagmatrix cache clear",
		ValidArgs: []string{"show", "clear"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, entries, bytes, err := matrix.CacheUsage()
			if err != nil {
				return err
			}
			state := "holds"
			if clearIt || len(args) > 0 && args[0] == "clear" {
				if err := matrix.ClearCache(); err != nil {
					return err
				}
				state = "is cleared of"
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The cache in %s %s %d entries (%.1f MB).\n", dir, state, entries, float64(bytes)/1e6)
			return nil
		},
	}
	cmd.Flags().BoolVar(&clearIt, "clear", false, "the same as cache clear")
	return cmd
}

package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/internal/buildinfo"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  flagmatrix version",
		Args:    cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "flagmatrix %s %s/%s\n", buildinfo.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

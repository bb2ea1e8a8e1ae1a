package main

import (
	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/triage"
)

func fixCommand() *cobra.Command {
	return question(&cobra.Command{
		Use:   "fix [OPTION...] PROBE... -- COMPILER FLAG...",
		Short: "Find the flags to append for correct rounding",
		Long: `Fix finds the fewest flags to append that make every probe correct. Each candidate
is built and judged, on the standard inputs at least. It exits 1 if it finds none.`,
		Example: `  flagmatrix fix sqrt.f32 -- nvcc -arch=sm_90 --use_fast_math
  flagmatrix fix sqrt.f32 div.f32 --target sm_80 -- icpx -fsycl`,
	}, triage.Fix, searchExit)
}

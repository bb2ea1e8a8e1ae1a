package main

import (
	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/triage"
)

func askCommand() *cobra.Command {
	return question(&cobra.Command{
		Use:   "ask [OPTION...] PROBE... -- COMPILER FLAG...",
		Short: "Answer whether one command line rounds correctly",
		Long: `Ask answers for one command line, which may be pasted from a build log as it is.
Its sources, outputs and -Werror are dropped, and a note lists them.

It exits 0 if every probe is correct, 1 if one is not, 3 if one is unknown, and 2
if one could not be built.`,
		Example: `  flagmatrix ask sqrt.f32 -- nvcc -arch=sm_90 -prec-sqrt=false
  flagmatrix ask div.f32 --at 2,1 -- gcc -O3 -ffast-math
  flagmatrix ask --expr 'x / 13.0f' --type f32 -- clang -O2 -freciprocal-math
  flagmatrix ask div.f32 --language opencl -- cc -cl-fast-relaxed-math`,
	}, triage.Ask, askExit)
}

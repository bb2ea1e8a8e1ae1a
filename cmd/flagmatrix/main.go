// Flagmatrix reports the floating-point precision that compiler flags really give.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/internal/buildinfo"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second interrupt ends the program at once
	os.Exit(int(execute(ctx, os.Args[1:], os.Stdout, os.Stderr)))
}

// execute is the whole command, as a function of its arguments and writers.
func execute(ctx context.Context, args []string, stdout, stderr io.Writer) exitCode {
	root := rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := checkOptionsArePlain(args)
	if err == nil {
		err = root.ExecuteContext(ctx)
	}
	var code exitCode
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, &code):
		return code
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "flagmatrix: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(stderr, "flagmatrix:", err)
	return exitUsage
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "flagmatrix",
		Short: "Report the floating-point precision that compiler flags really give",
		Long: `flagmatrix says whether compiler flags give correct rounding, and if not, how far off.
It builds small kernels, called probes, with your compilers, reads the emitted code,
runs or emulates it, and compares every result with an exact reference.

Exit status: 0 all is well; 1 the answer is no, an expectation fails or there is a
regression; 2 bad usage or no answer; 3 the answer is unknown; 130 interrupted.`,
		Example: `  flagmatrix run
  flagmatrix ask div.f32 -- cc -O3 -ffast-math
  flagmatrix ask sqrt.f32 -- nvcc -arch=sm_90 -prec-sqrt=false
  flagmatrix init sycl && flagmatrix run --install sycl.toml`,
		Version:       buildinfo.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("flagmatrix {{.Version}}\n")
	root.SetUsageFunc(writeUsage)
	root.AddCommand(
		runCommand(), askCommand(), blameCommand(), fixCommand(), exploreCommand(), historyCommand(), judgeCommand(), auditCommand(),
		diffCommand(), mergeCommand(), reportCommand(),
		recordCommand(), initCommand(), toolchainsCommand(), probesCommand(), cacheCommand(), versionCommand(),
	)
	explainMistakes(root)
	return root
}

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

package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/record"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

func recordCommand() *cobra.Command {
	var path, arch string
	var spec toolchains.Spec
	options := toolchains.Options{Timeout: matrix.DefaultTimeout}
	cmd := &cobra.Command{
		Use:   "record -o FILE",
		Short: "Measure an NVIDIA GPU's approximate instructions, for --profile",
		Long: `Record compares the GPU model with this machine's NVIDIA GPU on all inputs. It fits
the tables that are missing or different, checks the fit on all inputs, and writes
them as a profile. With --profile, a machine with no GPU then gives that GPU's bits.

It takes a few minutes, and writes nothing unless every result is reproduced.`,
		Example: `  flagmatrix record -o gpu.json
  flagmatrix ask sqrt.f32 --model only --profile gpu.json -- nvcc -arch=sm_90 --use_fast_math`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if path == "" {
				return errors.New("name the profile to write, as in: flagmatrix record -o gpu.json")
			}
			file, err := pending(path)
			if err != nil {
				return err
			}
			defer file.Cleanup() //nolint:errcheck // it only removes what was not kept
			options.Progress = cmd.ErrOrStderr()
			profile, err := record.Run(cmd.Context(), spec, arch, options)
			if err != nil {
				return err
			}
			if _, err := file.Write(profile.Encode()); err != nil {
				return err
			}
			if err := file.CloseAtomicallyReplace(); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s, for %s (%s).\n", path, profile.GPU, profile.Target)
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVarP(&path, "output", "o", "", "write the profile to `FILE`")
	f.StringVar(&spec.Compiler, "compiler", "nvcc", "the CUDA `COMPILER` that builds the kernels")
	f.StringVar(&arch, "target", "", "the GPU `sm_NN` to measure (default: the first)")
	f.StringArrayVar(&spec.Conda, "conda", nil, "take the compiler from the conda package `SPEC`; repeatable")
	f.BoolVar(&options.Install, "install", false, "install missing conda toolchains")
	f.BoolVar(&options.Local, "local", false, "ignore conda packages and use the compilers on PATH")
	return cmd
}

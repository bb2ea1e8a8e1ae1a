package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/triage"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

func askCommand() *cobra.Command {
	return question(&cobra.Command{
		Use:   "ask [OPTION...] PROBE... -- COMPILER FLAG...",
		Short: "Answer whether one command line rounds correctly, or within a budget",
		Long: `Ask answers for one command line, which may be pasted from a build log as it is.
Its sources, outputs and -Werror are dropped, and a note lists them. A PROBE is an
operation and a type, such as sqrt.f32: flagmatrix probes lists them.

It exits 0 if every probe is correct, 1 if one is not, 3 if one is unknown, and 2
if one could not be built. With a budget, such as --max-ulp, it exits 0 if that is
shown to be met, and else 1. With --observed it exits 0 if the build gives or may give
that value, 1 if it cannot, and 3 if that is unknown.`,
		Example: `  flagmatrix ask sqrt.f32 -- nvcc -arch=sm_90 -prec-sqrt=false
  flagmatrix ask exp.f32 --max-ulp 1 -- gcc -O2
  flagmatrix ask exp.f32 --model only --conda cuda-nvcc=13.0 --install -- nvcc -arch=sm_90
  flagmatrix ask div.f32 --at 2,1 -- gcc -O3 -ffast-math
  flagmatrix ask --expr 'x / 13.0f' --type f32 -- clang -O2 -freciprocal-math
  flagmatrix ask div.f32 --language opencl -- cc -cl-fast-relaxed-math`,
	}, triage.Ask, askExit)
}

func blameCommand() *cobra.Command {
	return question(&cobra.Command{
		Use:   "blame [OPTION...] PROBE -- COMPILER FLAG...",
		Short: "Find the flags that cost precision",
		Long: `Blame finds the fewest of the given flags that do what the line does beyond the
compiler's default: a missed budget, a worse verdict, or else a larger error. It builds
with parts of the line. Flags that choose the target, or that the code needs to compile,
always stay. It also tries without the line's variables, the inherited ones, and a
wrapper of the compiler.`,
		Example: `  flagmatrix blame div_const.f32 -- gcc -O2 -g -Wall -fPIC -freciprocal-math
  flagmatrix blame exp.f32 --max-ulp 1 -- gcc -O3 -g -Wall -ffast-math`,
	}, triage.IfObserved(triage.Blame), searchExit)
}

func fixCommand() *cobra.Command {
	return question(&cobra.Command{
		Use:   "fix [OPTION...] PROBE... -- COMPILER FLAG...",
		Short: "Find the flags to append for correct rounding, or to meet a budget",
		Long: `Fix finds the cheapest flags to append that make every probe correct, or bring it
within the budget. The answer is built and judged, on the standard inputs too; with
--reference build, --inputs takes their place. If there is none, it shows the most
precise flags and exits 1. Ctrl-C prints the best so far.`,
		Example: `  flagmatrix fix sqrt.f32 -- nvcc -arch=sm_90 --use_fast_math
  flagmatrix fix exp.f32 --max-ulp 1 -- gcc -O3 -ffast-math
  flagmatrix fix sqrt.f32 div.f32 --target sm_80 -- icpx -fsycl`,
	}, triage.IfObserved(triage.Fix), searchExit)
}

// toolchainOptions stand for the keys of a matrix file's toolchain, in the
// commands that read no such file.
type toolchainOptions struct {
	matrix.Toolchain
	launcher string
}

func (k *toolchainOptions) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&k.Language, "language", "", "the kernels' `LANGUAGE`: "+language.Choices()+" (default: by compiler and flags)")
	f.StringSliceVar(&k.Targets, "target", nil, "the `TARGET`, such as cpu, sm_90 or gfx906 (default: by flags or device)")
	f.StringArrayVar(&k.Conda, "conda", nil, "take the compiler from the conda package `SPEC`; repeatable")
	f.StringVar(&k.Platform, "platform", "", "use the OpenCL platform with `TEXT` in its name")
	f.StringVar(&k.launcher, "launcher", "", "start the kernels through `COMMAND`, such as qemu-aarch64 or srun")
	var languages []string
	for _, l := range language.Names() {
		languages = append(languages, string(l))
	}
	complete(cmd, "language", languages...)
	complete(cmd, "target", "cpu", "gpu", "sm_80", "sm_90", "gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100")
}

func (k *toolchainOptions) toolchain() (t matrix.Toolchain, err error) {
	t = k.Toolchain
	t.Launcher, err = shellwords.Split(k.launcher)
	return t, err
}

// asking has the options of a command of the form PROBE... -- COMPILER FLAG...
type asking struct {
	settings
	toolchainOptions
	// defaultProbes, if there are any, let the command be given none.
	defaultProbes []string
}

func (a *asking) register(cmd *cobra.Command) {
	a.settings.register(cmd)
	a.toolchainOptions.register(cmd)
	cmd.DisableFlagsInUseLine = true
	cmd.ValidArgsFunction = cobra.FixedCompletions(probeNames(), cobra.ShellCompDirectiveNoFileComp)
}

// withhold hides those of ask's options that are about one build, and refuses them with advice.
func withhold(cmd *cobra.Command, advice string, names ...string) {
	for _, name := range names {
		cobra.CheckErr(cmd.Flags().MarkHidden(name))
	}
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if i := slices.IndexFunc(names, cmd.Flags().Changed); i >= 0 {
			return fmt.Errorf("%s has no --%s: %s", cmd.Name(), names[i], advice)
		}
		return nil
	}
}

// read checks the options, and reads the probes and the command line.
func (a *asking) read(cmd *cobra.Command, args []string) (*triage.Question, error) {
	dash := cmd.ArgsLenAtDash()
	if dash < 0 || dash == len(args) {
		return nil, fmt.Errorf("give the compiler and its flags after --, as in: flagmatrix %s sqrt.f32 -- gcc -O2", cmd.Name())
	}
	var named []string
	for _, arg := range args[:dash] {
		named = append(named, strings.Split(arg, ",")...)
	}
	a.run.Probes = append(named, a.run.Probes...)
	if len(a.run.Probes) == 0 && a.expression.Code == "" {
		if a.run.Probes = a.defaultProbes; len(a.run.Probes) == 0 {
			return nil, fmt.Errorf("name a probe before --, such as sqrt.f32, or give --expr; flagmatrix probes lists them")
		}
	}
	if err := a.check(cmd); err != nil {
		return nil, err
	}
	given, err := a.toolchain()
	if err != nil {
		return nil, err
	}
	q, err := triage.Paste(args[dash:], given)
	if err != nil {
		return nil, err
	}
	return q, checkIsNoCode(named)
}

// checkIsNoCode catches code or a file in the place of a probe.
func checkIsNoCode(named []string) error {
	for _, name := range named {
		if _, err := probes.SelectFrom(probes.LatestCatalogue, []string{name}, nil); err == nil || name == "expr" {
			continue
		}
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			return fmt.Errorf("%s is a file, and no probe: flagmatrix judge takes built code or a table, and --include a header", name)
		}
		if strings.ContainsAny(name, "(/+") {
			return fmt.Errorf("unknown probe %q: give code of your own as in --expr 'x / 3' --type f32; flagmatrix probes lists the probes", name)
		}
	}
	return nil
}

// question completes cmd as such a command.
func question(cmd *cobra.Command, work triage.Work, exit func(*reports.Report) exitCode) *cobra.Command {
	var a asking
	a.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q, err := a.read(cmd, args)
		if err != nil {
			return err
		}
		return a.answer(cmd, &q.Matrix, func(o matrix.Options) (*reports.Report, error) {
			return work(cmd.Context(), q, o)
		}, exit)
	}
	return cmd
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	wording "github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/reports"
)

// explainMistakes makes every command name the way out of a wrong option or argument.
func explainMistakes(root *cobra.Command) {
	root.SetFlagErrorFunc(explainFlagError)
	explainArguments(root)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = func(_ *cobra.Command, args []string) error { // or it would exit 0 for a command that there is not
			_, _, err := root.Find(args)
			return err
		}
	}
}

// checkOptionsArePlain catches an option, or the "--", whose dashes a web page
// made typographic. It would otherwise be taken for a probe or a file.
func checkOptionsArePlain(args []string) error {
	for _, arg := range args {
		first, _ := utf8.DecodeRuneInString(arg)
		if _, err := os.Stat(arg); err != nil && shellwords.CheckPlain(string(first)) != nil {
			return shellwords.CheckPlain(arg)
		}
	}
	return nil
}

// explainArguments has cmd, and the commands under it, say what they take where cobra would give a count.
func explainArguments(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		explainArguments(sub)
	}
	check := cmd.Args
	if check == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if check(cmd, args) == nil {
			return nil
		}
		_, takes, _ := strings.Cut(cmd.Use, " ")
		for _, sub := range cmd.Commands() {
			takes = cmp.Or(takes, "no argument") + " or " + sub.Use
		}
		example, _, _ := strings.Cut(strings.TrimSpace(cmd.Example), "\n")
		advice := "for example: " + example
		if cmd.ArgsLenAtDash() >= 0 {
			advice = "for a compiler and its flags after --, use flagmatrix ask"
		}
		return fmt.Errorf("%s takes %s, and was given %s; %s",
			cmd.Name(), cmp.Or(takes, "no argument"), cmp.Or(shellwords.Quote(args), "nothing"), advice)
	}
}

// explainFlagError adds the likely cause to an unknown option.
func explainFlagError(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	hint := ""
	if unknown.GetSpecifiedShortnames() == "" {
		name := unknown.GetSpecifiedName()
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				names = append(names, "--"+f.Name)
			}
		})
		hint = cmp.Or(optionElsewhere(cmd, name), suggest.Hint("--"+name, names))
	}
	if hint == "" && strings.Contains(cmd.Use, " -- ") {
		hint = "; the compiler and its flags go after --"
	}
	return fmt.Errorf("%w%s", err, hint)
}

// toolchainKeys are the keys of a matrix file that stand for toolchainOptions.
var toolchainKeys = map[string]string{
	"language": "language", "target": "targets", "conda": "conda", "platform": "platform", "launcher": "launcher", "versions": "versions",
}

// optionElsewhere says where an option that cmd lacks belongs, to end an error with.
func optionElsewhere(cmd *cobra.Command, name string) string {
	if key := toolchainKeys[name]; key != "" && cmd.Name() == "run" {
		return fmt.Sprintf("; in a matrix file, that is the key %s of a toolchain", key)
	}
	var owners []string
	for _, other := range cmd.Root().Commands() {
		if f := other.Flags().Lookup(name); f != nil && !f.Hidden {
			owners = append(owners, other.Name())
		}
	}
	if len(owners) == 0 {
		return ""
	}
	return "; it is an option of " + wording.Join(owners, "and")
}

// condaPackages hold the compilers that a machine most often lacks.
var condaPackages = map[string][]string{
	"nvcc":     {"cuda-nvcc=13.0", "cuda-cuobjdump", "cuda-nvdisasm"},
	"icpx":     {"dpcpp_linux-64=2025.3.2", "intel-opencl-rt=2025.3.2"},
	"gfortran": {"gfortran=16.2"},
}

// adviceOnLine names the way out where the line after -- gave no answer, by a mistake that the report cannot see.
func adviceOnLine(cmd *cobra.Command, report *reports.Report) string {
	dash := cmd.ArgsLenAtDash()
	if dash < 0 || cmd.Flags().Lookup("conda") == nil || slices.ContainsFunc(report.Results, isOK) {
		return ""
	}
	for _, r := range report.Results {
		if r.Status == verdict.Missing && r.Message == r.Toolchain+" is not on PATH" {
			if packages := condaPackages[r.Toolchain]; packages != nil && !cmd.Flags().Changed("local") {
				return fmt.Sprintf("to fetch %s from conda-forge, put before the --: --install --conda %s", r.Toolchain, strings.Join(packages, " --conda "))
			}
			return "flagmatrix toolchains lists the compilers that are here"
		}
		for _, word := range cmd.Flags().Args()[dash:] {
			option, _, _ := strings.Cut(word, "=")
			name, isLong := strings.CutPrefix(option, "--")
			// A compiler's own --target or --include may be refused for its value.
			if isLong && !slices.Contains(compilersOptions, name) && cmd.Flags().Lookup(name) != nil && strings.Contains(r.Message, name) {
				return option + " went to the compiler: flagmatrix's own options go before the --"
			}
		}
	}
	return ""
}

// compilersOptions are those that compilers have too.
var compilersOptions = []string{"target", "include", "language", "profile"}

package main

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flagmatrix/flagmatrix/configs"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	if cmd.Name() != "help" {
		visit(cmd)
	}
	for _, sub := range cmd.Commands() {
		eachCommand(sub, visit)
	}
}

func TestHelpListsEachOptionAndCommandOnce(t *testing.T) {
	eachCommand(rootCommand(), func(cmd *cobra.Command) {
		listed := map[string]int{}
		for line := range strings.Lines(cmd.UsageString()) {
			// The lines of a wrapped text are indented further.
			if len(line) > 6 && (line[2] != ' ' || line[6] == '-') {
				fields := strings.Fields(line)
				listed[fields[0]]++
				if strings.HasSuffix(fields[0], ",") {
					listed[fields[1]]++
				}
			}
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if n := listed["--"+f.Name]; f.Hidden && n != 0 || !f.Hidden && n != 1 {
				t.Errorf("%s lists --%s %d times", cmd.CommandPath(), f.Name, n)
			}
		})
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() && listed[sub.Name()] != 1 {
				t.Errorf("%s lists %s %d times", cmd.CommandPath(), sub.Name(), listed[sub.Name()])
			}
		}
	})
}

// An example must not need a clone, which go install leaves none of.
func TestEachCommandHasExamplesThatParse(t *testing.T) {
	eachCommand(rootCommand(), func(cmd *cobra.Command) {
		if cmd.Example == "" || strings.Contains(cmd.Example, "configs/") {
			t.Errorf("%s has the examples %q", cmd.CommandPath(), cmd.Example)
		}
		for example := range strings.Lines(strings.ReplaceAll(cmd.Example, " && ", "\n")) {
			args, err := shellwords.Split(example)
			if err != nil {
				t.Fatal(err)
			}
			shown, rest, err := rootCommand().Find(args[1:])
			if err == nil {
				err = shown.ParseFlags(rest)
			}
			if err == nil {
				err = shown.ValidateArgs(shown.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: %v", example, err)
			}
		}
	})
}

func TestInitOffersEveryReadyMatrix(t *testing.T) {
	var carried, offered []string
	if err := fs.WalkDir(configs.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			carried = append(carried, path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for _, m := range readyMatrices {
		offered = append(offered, m.path)
	}
	slices.Sort(carried)
	if slices.Sort(offered); !slices.Equal(offered, carried) {
		t.Errorf("init offers %q of %q", offered, carried)
	}
}

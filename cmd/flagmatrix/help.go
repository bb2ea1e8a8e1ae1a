package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// helpWidth is the column at which an option's help wraps.
const helpWidth = 100

// topic is a heading of the help, with the names under it in the order that they are shown.
type topic struct {
	heading string
	names   []string
}

var commandTopics = []topic{
	{"One command line", []string{"ask", "blame", "fix", "explore", "history"}},
	{"What is built already", []string{"judge", "audit"}},
	{"A matrix of flags", []string{"init", "run"}},
	{"Saved reports", []string{"report", "diff", "merge"}},
}

var optionTopics = []topic{
	{"What is computed", []string{"probes", "catalogue", "as", "expr", "exact", "type", "include", "reference", "baseline"}},
	{"What is allowed", []string{"max-ulp", "max-abs", "max-rel", "allow-flush", "spec", "strict"}},
	{"Inputs", []string{"inputs", "at", "constants", "observed", "domain", "region", "distribution", "seed"}},
	{"Toolchain and device", []string{"language", "target", "conda", "install", "local", "platform", "launcher", "emulate", "model", "profile"}},
	{"Output", []string{"format", "output", "verbose", "cost", "repro"}},
	{"Running", []string{"dry-run", "jobs", "timeout", "no-cache", "shard"}},
}

func inTopics(topics []topic, name string) bool {
	return slices.ContainsFunc(topics, func(t topic) bool { return slices.Contains(t.names, name) })
}

// writeUsage writes what follows a command's description in its help.
func writeUsage(cmd *cobra.Command) error {
	var b, options strings.Builder
	writeOptions(&options, cmd.LocalFlags())
	b.WriteString("Usage:\n")
	if cmd.Runnable() {
		line, addsFlags := strings.CutSuffix(cmd.UseLine(), " [flags]")
		if addsFlags && options.Len() > 0 {
			line += " [OPTION...]"
		}
		fmt.Fprintf(&b, "  %s\n", line)
	}
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&b, "  %s COMMAND\n", cmd.CommandPath())
	}
	section(&b, "Examples", cmd.Example)
	writeCommands(&b, cmd)
	b.WriteString(options.String())
	if !cmd.HasParent() {
		b.WriteString("\nflagmatrix help COMMAND gives a command's options, with examples.\n")
	}
	_, err := io.WriteString(cmd.OutOrStderr(), b.String())
	return err
}

func section(b *strings.Builder, heading, body string) {
	if body != "" {
		fmt.Fprintf(b, "\n%s:\n%s\n", heading, strings.TrimSuffix(body, "\n"))
	}
}

func writeCommands(b *strings.Builder, parent *cobra.Command) {
	lines := map[string]string{}
	others := topic{heading: "Other commands"}
	if parent.HasParent() {
		others.heading = "Commands"
	}
	for _, c := range parent.Commands() {
		if c.IsAvailableCommand() {
			lines[c.Name()] = fmt.Sprintf("  %-*s %s\n", c.NamePadding(), c.Name(), c.Short)
			if !inTopics(commandTopics, c.Name()) {
				others.names = append(others.names, c.Name())
			}
		}
	}
	for _, t := range slices.Concat(commandTopics, []topic{others}) {
		body := ""
		for _, name := range t.names {
			body += lines[name]
		}
		section(b, t.heading, body)
	}
}

// writeOptions lists a command's own options first, and then the shared ones by topic. A short list has no topics.
func writeOptions(b *strings.Builder, flags *pflag.FlagSet) {
	const short = 8
	var all []string
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Name != "help" {
			all = append(all, f.Name)
		}
	})
	topics := []topic{{"Options", all}}
	if len(all) > short {
		own := slices.DeleteFunc(all, func(name string) bool { return inTopics(optionTopics, name) })
		topics = append([]topic{{"Options", own}}, optionTopics...)
	}
	for _, t := range topics {
		var group pflag.FlagSet // its zero value does not sort
		for _, name := range t.names {
			if f := flags.Lookup(name); f != nil {
				group.AddFlag(f)
			}
		}
		section(b, t.heading, group.FlagUsagesWrapped(helpWidth))
	}
}

package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/triage"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// foundMatrix is the part of a matrix file that an exploration fills.
type foundMatrix struct {
	Title        string                     `toml:"title"`
	Probes       []string                   `toml:"probes,omitempty"`
	Inputs       string                     `toml:"inputs"`
	Distribution string                     `toml:"distribution,omitempty"`
	Model        string                     `toml:"model,omitempty"`
	Profile      string                     `toml:"profile,omitempty"`
	Toolchains   map[string]foundToolchain  `toml:"toolchains"`
	Expressions  map[string]foundExpression `toml:"expressions,omitempty"`
}

type foundToolchain struct {
	Compiler     string              `toml:"compiler,omitempty"`
	Language     string              `toml:"language"`
	Targets      []string            `toml:"targets"`
	Conda        []string            `toml:"conda,omitempty"`
	Platform     string              `toml:"platform,omitempty"`
	Launcher     []string            `toml:"launcher,omitempty"`
	Flags        string              `toml:"flags,omitempty"`
	CompileFlags string              `toml:"compile_flags,omitempty"`
	Baseline     *string             `toml:"baseline"`
	Env          map[string]string   `toml:"env,omitempty"`
	Axes         map[string][]string `toml:"axes,omitempty"`
}

type foundExpression struct {
	Type      string   `toml:"type"`
	Code      string   `toml:"code"`
	Exact     string   `toml:"exact,omitempty"`
	Reference string   `toml:"reference,omitempty"`
	Include   []string `toml:"include,omitempty"`
}

// writeFound writes a matrix of the line, alone and with the first flag of each effect. Its paths are absolute.
func writeFound(path string, m matrix.Matrix, o matrix.Options, report *reports.Report) error {
	t, err := triage.Anchored(m.Toolchains[0])
	if err != nil {
		return err
	}
	first, line := report.Results[0], shellwords.Quote(slices.Concat(t.Flags, t.CompileFlags))
	toolchain := foundToolchain{
		Compiler: t.Compiler, Language: first.Language, Targets: []string{first.Target}, Conda: t.Conda, Platform: t.Platform,
		Launcher: t.Launcher, Env: t.Env,
	}
	if t.Baseline != nil {
		toolchain.Baseline = new(shellwords.Quote(t.Baseline))
	}
	choices, toolchains := []string{""}, map[string]foundToolchain{}
	for _, effect := range report.Effects {
		choices = append(choices, effect.Flags[0])
	}
	if len(t.CompileFlags) == 0 {
		toolchain.Flags, toolchain.Axes = line, map[string][]string{"found": choices}
		toolchains[t.Name] = toolchain
	} else { // an axis would reach the link too
		for _, choice := range choices {
			toolchain.CompileFlags = strings.TrimSpace(line + " " + choice)
			toolchains[strings.TrimSpace(t.Name+" "+choice)] = toolchain
		}
	}
	pasted := slices.Concat([]string{t.Name}, m.Toolchains[0].Flags, m.Toolchains[0].CompileFlags)
	file := foundMatrix{
		Title: "What each flag that explore found does to " + shellwords.Quote(pasted), Inputs: report.Inputs,
		Distribution: m.Distribution, Model: m.Model, Profile: absolute(m.Profile),
		Toolchains: toolchains, Expressions: map[string]foundExpression{},
	}
	for _, r := range report.Results {
		if !r.Own && !slices.Contains(file.Probes, r.Probe) {
			file.Probes = append(file.Probes, r.Probe)
		}
	}
	for _, e := range m.Expressions {
		own := foundExpression{Type: e.Type, Code: e.Code, Exact: e.Exact, Reference: e.Reference}
		for header := range strings.Lines(e.Include) {
			own.Include = append(own.Include, absolute(strings.TrimSuffix(header, "\n")))
		}
		file.Expressions[e.Name] = own
	}
	return replace(path, func(w io.Writer) error {
		if report.Partial {
			fmt.Fprintln(w, "# The search was interrupted, so other flags may matter too.")
		}
		if chosen := inputOptions(o); len(chosen) > 0 {
			fmt.Fprintln(w, "# To try the inputs on which these flags were found, give run:", strings.Join(strings.Fields(shellwords.Quote(chosen)), " "))
		}
		encoder := toml.NewEncoder(w)
		encoder.Indent = ""
		return encoder.Encode(file)
	})
}

// inputOptions spells the options that chose the inputs, and that a matrix has no key for.
func inputOptions(o matrix.Options) (options []string) {
	for _, operands := range o.At {
		options = append(options, "--at="+operands)
	}
	if o.Domain != "" {
		options = append(options, "--domain="+o.Domain)
	}
	for _, region := range o.Regions {
		options = append(options, "--region="+string(region))
	}
	if o.Seed != 0 {
		options = append(options, fmt.Sprint("--seed=", o.Seed))
	}
	return options
}

// absolute leaves as it is a path that is empty, or that cannot be made so.
func absolute(path string) string {
	if path == "" {
		return ""
	}
	whole, _ := filepath.Abs(path)
	return cmp.Or(whole, path)
}

package triage

import (
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// influence is something besides its flags that may shape a build.
type influence struct {
	kind influenceKind
	// name and value are a variable's, or else the wrapper and the compiler that it starts.
	name, value string
}

type influenceKind uint8

const (
	pastedVariable influenceKind = iota
	inheritedVariable
	wrapper
)

// word is how the influence stands in a command.
func (i influence) word() string {
	if i.kind == wrapper {
		return i.name
	}
	return i.name + "=" + i.value
}

// likely reports whether the influence was written in the line, or seems to hold an option.
func (i influence) likely() bool {
	return i.kind != inheritedVariable || slices.ContainsFunc(strings.Fields(i.value), func(word string) bool {
		return strings.HasPrefix(strings.TrimLeft(word, "+^"), "-")
	})
}

func (i influence) String() string {
	variable := "the variable `" + i.name + "=" + shellwords.Quote([]string{i.value}) + "`"
	switch i.kind {
	case wrapper:
		return "the wrapper " + quoted([]string{i.name})
	case inheritedVariable:
		return variable + " (inherited from the environment)"
	case pastedVariable:
	}
	return variable
}

var (
	// allotting variables say which devices are ours to use, so no build goes without them.
	allotting = regexp.MustCompile(`_VISIBLE_DEVICES$|^(GPU_DEVICE_ORDINAL|ZE_AFFINITY_MASK|ONEAPI_DEVICE_SELECTOR)$`)
	// basic variables are those that any program may count on.
	basic = regexp.MustCompile(`^(PATH|HOME|TMPDIR)$`)
)

// influences are those of a line that gave results. Without the needed ones, it does not
// build, or builds with another compiler or for another device. They are not to blame.
type influences struct {
	*Question
	results          []reports.Result
	optional, needed []influence
}

// findInfluences builds the line with fewer and fewer of them, until only the needed are left.
func (q *Question) findInfluences(ctx context.Context, b *builder, results []reports.Result) (*influences, error) {
	found, t := &influences{Question: q, results: results}, q.Matrix.Toolchains[0]
	var all []influence
	for _, name := range slices.Sorted(maps.Keys(t.Env)) {
		if !allotting.MatchString(name) {
			all = append(all, influence{pastedVariable, name, t.Env[name]})
		}
	}
	for _, pair := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(pair, "=")
		// A launcher reads in the environment where it may run.
		if _, pasted := t.Env[name]; !pasted && !allotting.MatchString(name) && !basic.MatchString(name) && len(t.Launcher) == 0 {
			all = append(all, influence{inheritedVariable, name, value})
		}
	}
	buildsWithout := func(dropped ...influence) (bool, error) {
		tried, err := b.try(ctx, found.without(dropped), sample{fewInputs, b.options.At}, q.flags())
		return err == nil && slices.EqualFunc(tried.Results, results, sameBuild), err
	}
	needed, err := minimise(indexes(all), func(kept []int) (bool, error) {
		_, dropped := split(all, kept)
		return buildsWithout(dropped...)
	})
	if err != nil {
		return nil, err
	}
	found.needed, found.optional = split(all, needed)

	// The wrapper comes after the variables, of which it may need some itself.
	toolchain, err := q.find(ctx, b.options)
	if err != nil {
		return nil, err
	}
	compiler, wraps := toolchain.Wraps(ctx)
	i, optional := influence{wrapper, t.Compiler, compiler}, false
	if compiler != "" {
		optional, err = buildsWithout(append(slices.Clip(found.optional), i)...)
	}
	if optional {
		found.optional = append(found.optional, i)
	} else if wraps {
		found.needed = append(found.needed, i)
	}
	return found, err
}

// fewInputs are enough to show that a build runs.
const fewInputs = "100"

func sameBuild(a, b reports.Result) bool {
	return a.Status == verdict.OK && a.Family == b.Family && a.Version == b.Version && a.Target == b.Target && a.Device == b.Device
}

// without is the question with some influences taken away.
func (in *influences) without(dropped []influence) *Question {
	q, t := *in.Question, in.Matrix.Toolchains[0]
	t.Env, t.Unset = maps.Clone(t.Env), slices.Clone(t.Unset)
	for _, i := range dropped {
		if i.kind == wrapper {
			t.Compiler, t.Language = i.value, in.results[0].Language
			if len(t.Targets) == 0 {
				t.Targets = []string{in.results[0].Target}
			}
		} else if rest := targetFlags(i.value); rest != "" {
			t.Env = maps.Collect(maps.All(t.Env))
			t.Env[i.name] = rest
		} else {
			delete(t.Env, i.name)
			if _, inherited := os.LookupEnv(i.name); inherited && !basic.MatchString(i.name) {
				t.Unset = append(t.Unset, i.name)
			}
		}
	}
	q.Matrix.Toolchains = []matrix.Toolchain{t}
	return &q
}

// targetFlags is what stays of a variable that holds flags, as it would of the line's own.
func targetFlags(value string) string {
	var kept []string
	for _, unit := range toolchains.Units(strings.Fields(value)) {
		if unit.Target || unit.Include {
			kept = append(kept, unit.Words...)
		}
	}
	return strings.Join(kept, " ")
}

func describe(list []influence) []string {
	phrases := make([]string, len(list))
	for n, i := range list {
		phrases[n] = i.String()
	}
	return phrases
}

package triage

import (
	"context"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// Sample is the first result of m with t as its toolchain, on few inputs. Of o, only what finds and runs a compiler counts.
func Sample(ctx context.Context, m matrix.Matrix, t matrix.Toolchain, o matrix.Options) (reports.Result, error) {
	m.Toolchains, m.Inputs = []matrix.Toolchain{t}, "quick"
	report, err := matrix.Run(ctx, &m, matrix.Options{
		Probes: m.Probes, Install: o.Install, Local: o.Local, Emulate: o.Emulate, Jobs: o.Jobs, Timeout: o.Timeout, NoCache: o.NoCache, Log: o.Log,
	})
	if err != nil || len(report.Results) == 0 {
		return reports.Result{}, err
	}
	return report.Results[0], nil
}

// Takes reports whether a result shows a liberty.
func Takes(r reports.Result, liberty verdict.Liberty) bool {
	return r.Precision != nil && slices.Contains(r.Precision.Liberties, liberty)
}

// Cause is the fewest of a toolchain's flags that give a liberty. It has none if the compiler's default does.
type Cause struct {
	// Flags lacks an optimisation level that the others only need.
	Flags, LinkFlags []string
	// Found is false if a sample does not show the liberty.
	Found bool
}

// CauseOf searches t's flags for the cause of a liberty that m's one probe shows.
func CauseOf(ctx context.Context, m matrix.Matrix, t matrix.Toolchain, liberty verdict.Liberty, o matrix.Options) (Cause, error) {
	type flag struct {
		toolchains.Unit
		list int
	}
	var flags []flag
	var suspects []int
	for list, words := range [][]string{t.Flags, t.CompileFlags, t.LinkFlags} {
		for _, unit := range toolchains.Units(words) {
			if !unit.Target && !unit.Include && unit.Words[0] != "-shared" {
				suspects = append(suspects, len(flags))
			}
			flags = append(flags, flag{unit, list})
		}
	}
	gives := func(subset []int) (bool, error) {
		var lists [3][]string
		for i, f := range flags {
			if slices.Contains(subset, i) || !slices.Contains(suspects, i) {
				lists[f.list] = append(lists[f.list], f.Words...)
			}
		}
		part := t
		part.Flags, part.CompileFlags, part.LinkFlags, part.Leading = lists[0], lists[1], lists[2], nil
		result, err := Sample(ctx, m, part, o)
		return Takes(result, liberty), err
	}
	if shown, err := gives(suspects); !shown {
		return Cause{}, err
	}
	culprits, err := inForce(suspects, gives, func(i int) bool { return plainLevel.MatchString(flags[i].Words[0]) })
	cause := Cause{Found: true}
	for _, i := range culprits {
		if f := flags[i]; f.list == 2 {
			cause.LinkFlags = append(cause.LinkFlags, f.Words...)
		} else if len(culprits) == 1 || !plainLevel.MatchString(f.Words[0]) {
			cause.Flags = append(cause.Flags, f.Words...)
		}
	}
	return cause, err
}

// inForce is minimise, but passes over flags that a later one undoes, as in
// -ffast-math -fno-fast-math -freciprocal-math. Two causes may share a level.
func inForce(suspects []int, gives predicate, isLevel func(int) bool) ([]int, error) {
	without := func(some []int) []int {
		return slices.DeleteFunc(slices.Clone(suspects), func(i int) bool { return slices.Contains(some, i) && (len(some) == 1 || !isLevel(i)) })
	}
	first, err := minimise(suspects, gives)
	rest := without(first)
	if err != nil || len(rest) == len(suspects) {
		return first, err
	}
	if another, err := gives(rest); !another {
		return first, err
	}
	second, err := inForce(rest, gives, isLevel)
	if err != nil {
		return nil, err
	}
	if holds, err := gives(without(second)); holds {
		return first, err
	} else if err != nil {
		return nil, err
	}
	return second, nil
}

package triage

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

const (
	// maxAppended is the longest list that is built up one flag at a time.
	maxAppended = 5
	// beamWidth is how many lists of each length are extended. Single flags all are.
	beamWidth = 2
)

// optimisationLevels are tried last, since they slow the whole program.
var optimisationLevels = []string{"-O2", "-O1", "-O0", "-cl-opt-disable"}

// fix is a search for flags to append.
type fix struct {
	*Question
	trials
	// seen holds the outcomes so far. A list with a known outcome leads nowhere new.
	seen map[string]bool
	best *trial
}

func newFix(q *Question, o matrix.Options) *fix {
	return &fix{Question: q, trials: newTrials(q, searchOptions(o)), seen: map[string]bool{}}
}

// Fix finds the fewest flags to append that make every probe correct.
func Fix(ctx context.Context, q *Question, o matrix.Options) (*reports.Report, error) {
	f := newFix(q, o)
	tried, err := f.try(ctx, [][]int{nil})
	if err != nil {
		return nil, err
	}
	start := tried[0]
	if !start.built() {
		start.report.Summary = sentences(start.report.Results)
		return start.report, nil
	}
	if !start.correct() {
		if f.candidates, err = f.listCandidates(ctx, start.report.Results[0]); err != nil {
			return nil, err
		}
	}
	found, err := f.search(ctx, start)
	if err != nil {
		return nil, err
	}
	return f.conclude(ctx, o, start, found)
}

func (f *fix) listCandidates(ctx context.Context, r reports.Result) ([][]string, error) {
	t := f.Matrix.Toolchains[0]
	toolchain, err := f.find(ctx, f.options)
	if err != nil {
		return nil, err
	}
	plan, err := toolchain.Plan(ctx, toolchains.Request{
		Language: kernel.Language(r.Language), Target: r.Target, Flags: t.Flags, CompileFlags: t.CompileFlags, Suffixes: t.Suffixes,
	})
	if err != nil {
		return nil, err
	}
	return plan.Candidates(), nil
}

func (f *fix) choices() (usual, lastResort []int) {
	for i, words := range f.candidates {
		if slices.Contains(optimisationLevels, words[0]) {
			lastResort = append(lastResort, i)
		} else {
			usual = append(usual, i)
		}
	}
	return usual, lastResort
}

// search returns nil if it finds nothing.
func (f *fix) search(ctx context.Context, start *trial) (*trial, error) {
	f.best, f.seen[start.outcome()] = start, true
	if start.correct() {
		return start, nil
	}
	usual, lastResort := f.choices()
	found, err := f.grow(ctx, start, usual)
	if found == nil && err == nil {
		// Some flags have no effect one by one, so try all of them together.
		found, err = f.first(ctx, [][]int{f.accepted(usual)})
	}
	for _, base := range [][]int{nil, f.best.appended} {
		if found == nil && err == nil {
			found, err = f.first(ctx, extensions(base, lastResort))
		}
	}
	if found == nil || err != nil {
		return nil, err
	}
	return f.shrink(ctx, found)
}

// grow tries lists of one flag, then of two, and so on. It extends only the
// lists that changed something, the most hopeful first.
func (f *fix) grow(ctx context.Context, start *trial, choices []int) (*trial, error) {
	frontier := []*trial{start}
	for length := 1; length <= maxAppended && len(frontier) > 0; length++ {
		var next []*trial
		for _, from := range frontier {
			lists := extensions(from.appended, f.accepted(choices))
			if found, err := f.first(ctx, lists); found != nil || err != nil {
				return found, err
			}
			for _, list := range lists {
				if t := f.known(list); t.built() && !f.seen[t.outcome()] {
					f.seen[t.outcome()], next = true, append(next, t)
				}
			}
		}
		slices.SortStableFunc(next, compareTrials)
		frontier = next
		if length > 1 {
			frontier = next[:min(len(next), beamWidth)]
		}
	}
	return nil, nil
}

// extensions puts each choice after base, and then before it: a later flag may undo an earlier one.
func extensions(base, choices []int) [][]int {
	var after, before [][]int
	for _, choice := range choices {
		if slices.Contains(base, choice) {
			continue
		}
		after = append(after, append(slices.Clone(base), choice))
		if len(base) > 0 {
			before = append(before, append([]int{choice}, base...))
		}
	}
	return append(after, before...)
}

// accepted leaves out the choices that the compiler has refused.
func (f *fix) accepted(choices []int) []int {
	return slices.DeleteFunc(slices.Clone(choices), func(choice int) bool {
		t := f.known([]int{choice})
		return t != nil && !t.built()
	})
}

// first returns the earliest of lists that is correct and promised, else the
// earliest that is correct. It builds a few at a time, so that it can stop early.
func (f *fix) first(ctx context.Context, lists [][]int) (*trial, error) {
	var found *trial
	for batch := range slices.Chunk(lists, cmp.Or(f.options.Jobs, runtime.GOMAXPROCS(0))) {
		tried, err := f.try(ctx, batch)
		if err != nil {
			return nil, err
		}
		for _, t := range tried {
			switch {
			case t.correct() && t.promised():
				return t, nil
			case t.correct():
				found = cmp.Or(found, t)
			case t.built() && compareTrials(t, f.best) < 0:
				f.best = t
			}
		}
	}
	return found, nil
}

// shrink drops the flags that a correct list can do without.
func (f *fix) shrink(ctx context.Context, found *trial) (*trial, error) {
	pick := func(subset []int) []int {
		list, _ := split(found.appended, subset)
		return list
	}
	needed, err := minimise(indexes(found.appended), func(subset []int) (bool, error) {
		tried, err := f.try(ctx, [][]int{pick(subset)})
		return err == nil && tried[0].correct(), err
	})
	return f.known(pick(needed)), err
}

// lead is the start of the summary, up to the results.
func (f *fix) lead(ctx context.Context, start, found, shown *trial) (string, error) {
	appended, caveats := quoted(f.words(shown.appended)), but(slices.Concat(start.report.Results, shown.report.Results)...)
	if found == start {
		return "Nothing needs fixing: the line is correct as it is" + caveats + ".", nil
	}
	var reason, advice string
	var err error
	if _, lastResort := f.choices(); found == nil || slices.ContainsFunc(found.appended, func(i int) bool { return slices.Contains(lastResort, i) }) {
		reason, advice, err = f.overridden(ctx, start)
	}
	switch {
	case found != nil && advice != "":
		return "Append " + appended + reason + " milder flags" + caveats + "." + advice + " With " + appended + ":", err
	case found != nil:
		return "Append " + appended + caveats + ". With that:", err
	case advice != "":
		reason += " what is appended"
	}
	lead := "No fix was found" + reason + caveats + "." + advice
	if advice != "" {
		lead += " As things are, the"
	} else {
		lead += " The"
	}
	if shown == start {
		return lead + " line does no better with any flag that was tried:", err
	}
	return lead + " best was to append " + appended + ":", err
}

func (f *fix) conclude(ctx context.Context, o matrix.Options, start, found *trial) (*reports.Report, error) {
	shown := cmp.Or(found, f.best)
	appended, report := f.words(shown.appended), shown.report
	lead, err := f.lead(ctx, start, found, shown)
	if err != nil {
		return nil, err
	}
	summary := lead + "\n" + sentencesAfter(report.Results, start.report.Results...)
	if o.Cost || o.Repro != "" {
		lines := [][]string{f.line(shown.appended)}
		if shown != start { // the original line is the baseline of the cost, and has the fault to reproduce
			lines = append(lines, f.flags())
		}
		o.At = report.At
		if report, err = f.run(ctx, o, report.Inputs, lines...); err != nil {
			return nil, err
		}
	}
	report.Summary = summary
	if found != nil {
		report.Answer = appended
	}
	report.Notes = append(report.Notes, fmt.Sprintf("Flag lists built: %d.", len(f.done)))
	return report, nil
}

package triage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// standardSize is about how many inputs the standard set has.
const standardSize = 1 << 20

// stage is one set of inputs that a fix must pass.
type stage struct {
	inputs string
	at     []string
}

// trials builds a line with candidates appended, and remembers how each list did.
type trials struct {
	question   *Question
	options    matrix.Options
	stages     []stage
	candidates [][]string
	done       map[string]*trial
}

// newTrials makes a fix pass both the inputs asked for and the standard ones. The
// smaller set comes first, so that most lists fail cheaply.
func newTrials(q *Question, o matrix.Options) trials {
	asked, standard := stage{strings.ToLower(q.Matrix.Inputs), o.At}, stage{inputs: "standard"}
	stages := []stage{asked, standard}
	count, _ := strconv.ParseUint(asked.inputs, 10, 64)
	switch {
	case len(asked.at) > 0:
	case asked.inputs == "" || asked.inputs == standard.inputs:
		stages = stages[1:]
	case asked.inputs == "exhaustive" || count > standardSize:
		slices.Reverse(stages)
	}
	return trials{question: q, options: o, stages: stages, done: map[string]*trial{}}
}

// trial is the line with some candidates appended.
type trial struct {
	appended []int
	// report is that of the first stage that is not all correct, or else of the last.
	report *reports.Report
	passed int // stages
}

func (ts *trials) words(list []int) []string {
	words := []string{}
	for _, i := range list {
		words = append(words, ts.candidates[i]...)
	}
	return words
}

func (ts *trials) line(list []int) []string { return append(ts.question.flags(), ts.words(list)...) }

func (ts *trials) known(list []int) *trial { return ts.done[fmt.Sprint(list)] }

// try builds the lists that are new, in parallel.
func (ts *trials) try(ctx context.Context, lists [][]int) ([]*trial, error) {
	var all, pending []*trial
	for _, list := range lists {
		if ts.known(list) == nil {
			ts.done[fmt.Sprint(list)] = &trial{appended: list}
			pending = append(pending, ts.known(list))
		}
		all = append(all, ts.known(list))
	}
	for _, s := range ts.stages {
		if len(pending) == 0 {
			break
		}
		lines := make([][]string, len(pending))
		for i, t := range pending {
			lines[i] = ts.line(t.appended)
		}
		o := ts.options
		o.At = s.at
		report, err := ts.question.run(ctx, o, s.inputs, lines...)
		if err != nil {
			return nil, err
		}
		each := len(report.Results) / len(pending)
		for i, t := range pending {
			own := *report
			own.Results = slices.Clip(report.Results[i*each : (i+1)*each])
			own.Findings = reports.Findings(own.Results)
			t.report = &own
			if t.correct() {
				t.passed++
			}
		}
		pending = slices.DeleteFunc(pending, func(t *trial) bool { return !t.correct() })
	}
	return all, nil
}

func (t *trial) every(holds func(reports.Result) bool) bool {
	return !slices.ContainsFunc(t.report.Results, func(r reports.Result) bool { return !holds(r) })
}

func (t *trial) built() bool {
	return t.every(func(r reports.Result) bool { return r.Status == verdict.OK })
}

func (t *trial) correct() bool {
	return t.every(func(r reports.Result) bool { return r.Verdict == verdict.Correct })
}

func (t *trial) promised() bool {
	return t.every(func(r reports.Result) bool { return r.Promise == verdict.Correct })
}

// outcome is equal for trials that do the same arithmetic, as far as can be told.
func (t *trial) outcome() string {
	var text strings.Builder
	for _, r := range t.report.Results {
		fmt.Fprintln(&text, r.Verdict, r.Promise, r.Instructions, inputsNotCorrect(r))
	}
	return text.String()
}

func inputsNotCorrect(r reports.Result) uint64 {
	if r.Measured == nil {
		return 0
	}
	return r.Misrounded + r.Flushed + r.Special + r.Open
}

// compareTrials puts first the trial that is nearer to correct.
func compareTrials(a, b *trial) int {
	distance := func(t *trial) (verdicts int, inputs uint64) {
		for _, r := range t.report.Results {
			verdicts, inputs = verdicts+slices.Index(verdict.Verdicts, r.Verdict), inputs+inputsNotCorrect(r)
		}
		return verdicts, inputs
	}
	aVerdicts, aInputs := distance(a)
	bVerdicts, bInputs := distance(b)
	return cmp.Or(cmp.Compare(b.passed, a.passed), cmp.Compare(aVerdicts, bVerdicts), cmp.Compare(aInputs, bInputs))
}

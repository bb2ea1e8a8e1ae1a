package triage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// sample is a set of inputs: a size, or else the operands themselves.
type sample struct {
	size string
	at   []string
}

// A Watcher is a log that shows what a search is doing.
type Watcher interface{ Doing(step string) }

// builder makes the builds of one search, each once.
type builder struct {
	options matrix.Options
	built   map[string]trial
	// baseline is that of some result, if any has one, and anyExact is set if some has none.
	baseline *reports.Baseline
	anyExact bool
}

func newBuilder(o matrix.Options) *builder {
	return &builder{options: searchOptions(o), built: map[string]trial{}}
}

// asked is the sample that the user chose.
func (b *builder) asked(q *Question) sample {
	return sample{strings.ToLower(q.Matrix.Inputs), b.options.At}
}

func (b *builder) try(ctx context.Context, q *Question, s sample, flags []string) (trial, error) {
	tried, err := b.tryAll(ctx, q, s, [][]string{flags})
	if err != nil {
		return trial{}, err
	}
	return tried[0], nil
}

func buildKey(q *Question, s sample, flags []string) string {
	t := q.Matrix.Toolchains[0]
	return fmt.Sprintf("%q %q %q %q %q %q", t.Compiler, t.Env, t.Unset, t.Targets, s, flags)
}

// tryAll builds q with each list in place of its flags, in parallel.
func (b *builder) tryAll(ctx context.Context, q *Question, s sample, lists [][]string) ([]trial, error) {
	key := func(flags []string) string { return buildKey(q, s, flags) }
	var fresh [][]string
	for _, flags := range lists {
		isCopy := func(other []string) bool { return slices.Equal(flags, other) }
		if _, known := b.built[key(flags)]; !known && !slices.ContainsFunc(fresh, isCopy) {
			fresh = append(fresh, flags)
		}
	}
	if len(fresh) > 0 {
		b.announce(q, fresh)
		o := b.options
		o.At, o.RunTimeOnly = s.at, true
		report, err := q.run(ctx, o, s.size, fresh...)
		if err != nil {
			return nil, err
		}
		for _, r := range report.Results {
			b.baseline, b.anyExact = cmp.Or(b.baseline, r.Baseline), b.anyExact || r.Baseline == nil && r.Status == verdict.OK
		}
		each := len(report.Results) / len(fresh)
		for i, flags := range fresh {
			own := *report
			own.Results = slices.Clip(report.Results[i*each : (i+1)*each])
			own.Findings = reports.Findings(own.Results)
			b.built[key(flags)] = trial{&own}
		}
	}
	tried := make([]trial, len(lists))
	for i, flags := range lists {
		tried[i] = b.built[key(flags)]
	}
	return tried, nil
}

// withConstants adds to a trial on the user's operands what they give where the compiler can see
// them. That takes another build, so it is only for the trial that is shown.
func (b *builder) withConstants(ctx context.Context, q *Question, t trial, flags []string) (trial, error) {
	if o := b.options; len(o.At) == 0 || o.Constants || !slices.Equal(t.At, o.At) {
		return t, nil
	}
	report, err := q.run(ctx, b.options, t.Inputs, flags)
	if err != nil {
		return t, err
	}
	report.Matrix = t.Matrix // it is the same question, though its inputs are now spelt out
	return trial{report}, nil
}

func (b *builder) announce(q *Question, lists [][]string) {
	watcher, watched := b.options.Log.(Watcher)
	if !watched {
		return
	}
	first, line, flags := len(b.built)+1, q.flags(), lists[0]
	switch {
	case len(lists) > 1:
		watcher.Doing(fmt.Sprintf("builds %d to %d", first, first+len(lists)-1))
	case slices.Equal(flags, line):
		watcher.Doing(fmt.Sprintf("build %d, the whole line", first))
	case len(flags) > len(line):
		watcher.Doing(fmt.Sprintf("build %d, adding %s", first, shellwords.Quote(flags[len(line):])))
	default:
		watcher.Doing(fmt.Sprintf("build %d, with %d of %d words", first, len(flags), len(line)))
	}
}

// finish gives a search's report its summary. The builds' own reports stay as they are.
func (b *builder) finish(t trial, summary string) *reports.Report {
	report := *t.Report
	report.Summary = summary
	report.Notes = append(slices.Clip(report.Notes), fmt.Sprintf("Builds: %d.", len(b.built)))
	return &report
}

// trial is the report of one build, on one sample.
type trial struct{ *reports.Report }

func (t trial) every(holds func(reports.Result) bool) bool {
	return !slices.ContainsFunc(t.Results, func(r reports.Result) bool { return !holds(r) })
}

func (t trial) ok() bool {
	return t.every(func(r reports.Result) bool { return r.Status == verdict.OK })
}

// meets reports whether every result is within the budget or, without one, correct.
func (t trial) meets() bool { return t.every(meets) }

func meets(r reports.Result) bool {
	if r.Budget != nil {
		return r.Budget.Met
	}
	return r.Verdict == verdict.Correct
}

func isFormulasOwn(r reports.Result) bool {
	return r.Baseline == nil && verdict.IsFormulasOwn(r.Precision, r.Notes)
}

func (t trial) promised() bool {
	return t.every(func(r reports.Result) bool { return r.Promise == verdict.Correct })
}

// standing ranks two results by precision, and by verdict where that shows nothing.
func standing(base, r reports.Result) verdict.Ranking {
	ranking := verdict.Rank(base.Precision, r.Precision)
	if ranking.Standing != verdict.Incomparable || base.Verdict == r.Verdict || inexact(base.Verdict) && inexact(r.Verdict) {
		return ranking
	}
	if r.Status != verdict.OK || worseVerdict(base.Verdict, r.Verdict) {
		return verdict.Ranking{Standing: verdict.Worse}
	}
	return verdict.Ranking{Standing: verdict.Better}
}

// inexact verdicts say only that a result is not correctly rounded, so neither is the worse.
func inexact(v verdict.Verdict) bool { return v == verdict.Approximate || v == verdict.Misrounds }

func isWorse(d verdict.Difference) bool { return d.Worse }

func worseVerdict(base, v verdict.Verdict) bool {
	return slices.Index(verdict.Verdicts, v) > slices.Index(verdict.Verdicts, base)
}

// beats reports whether t meets the aim for more probes than base or else, on balance, is more precise.
func (t trial) beats(base trial) bool {
	met, precise := 0, 0
	for i, r := range t.Results {
		switch before := base.Results[i]; {
		case meets(r) && !meets(before):
			met++
		case !meets(r) && meets(before):
			met--
		case !meets(r):
			precise += map[verdict.Standing]int{verdict.Better: 1, verdict.Worse: -1}[standing(before, r).Lead()]
		}
	}
	return t.ok() && (met > 0 || met == 0 && precise > 0)
}

// loses reports whether t is worse than base in any way, whatever it gains in others.
func (t trial) loses(base trial) bool {
	return !slices.EqualFunc(base.Results, t.Results, func(before, r reports.Result) bool {
		s := standing(before, r)
		return meets(r) || !meets(before) && s.Standing != verdict.Worse && !slices.ContainsFunc(s.Differences, isWorse)
	})
}

// roundsMore reports whether t rounds where base kept more digits, which may add to an error.
func (t trial) roundsMore(base trial) bool {
	return !slices.EqualFunc(base.Results, t.Results, func(before, r reports.Result) bool {
		return !slices.ContainsFunc([]verdict.Liberty{verdict.Fuses, verdict.Widens}, func(l verdict.Liberty) bool {
			return Takes(before, l) && !Takes(r, l)
		})
	})
}

// instructions counts a GPU's machine code, and is 0 for any other. PTX is not what runs, and
// a CPU's count misleads: a vector loop is longer than a plain one, and a call is one instruction.
func (t trial) instructions() (count int) {
	for _, r := range t.Results {
		switch {
		case r.SASS != nil:
			count += r.SASS.Count
		case r.Code != nil && r.Code.Format == string(code.AMDGPU):
			count += r.Code.Count
		default:
			return 0
		}
	}
	return count
}

// witnesses are the operands behind a trial's worst figures, written as for --at.
func (t trial) witnesses() (operands []string) {
	var examples []*verdict.Example
	for _, r := range t.Results {
		if r.Measured != nil {
			examples = append(examples, r.Worst, r.WorstOpen)
		}
		if r.Precision == nil {
			continue
		}
		for _, region := range verdict.Regions {
			if e := r.Precision.In(region); e != nil {
				examples = append(examples, e.Worst, e.WorstAbs, e.WorstRel, e.WorstNonFinite)
				if e.Disjoint != nil {
					examples = append(examples, e.Disjoint.AtLeast.Worst)
				}
				if e.Unflushed != nil {
					examples = append(examples, e.Unflushed.Worst)
				}
			}
		}
		for _, edge := range r.Precision.Edges {
			examples = append(examples, edge.Example)
		}
		for _, outcome := range r.Precision.Budgets {
			examples = append(examples, outcome.Worst)
		}
	}
	for _, example := range examples {
		if example != nil && len(example.Inputs) > 0 {
			operands = append(operands, strings.Join(example.Inputs, ","))
		}
	}
	return operands
}

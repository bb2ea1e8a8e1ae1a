package triage

import (
	"context"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// fix is a search, and what it came to.
type fix struct {
	*search
	found *attempt
	obstacle
	// rewrite is a clause that names other code for a probe, where no flag will do and that does better.
	rewrite string
}

// Fix finds the cheapest flags to append that bring every probe within the budget or, without
// one, make it correct. If ctx ends, it returns the best so far, together with ctx's error.
func Fix(ctx context.Context, q *Question, o matrix.Options) (*reports.Report, error) {
	ctx, release := keep.With(ctx)
	defer release()
	f := &fix{search: newSearch(q, newBuilder(o))}
	if err := f.begin(ctx); err != nil {
		return nil, err
	}
	if !f.start.ok() {
		f.start.Summary = sentences(f.start.Report)
		return f.start.Report, nil
	}
	err := f.solve(ctx)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	shown, lead := f.conclusion(err != nil)
	if err == nil {
		if shown.trial, err = f.withConstants(ctx, q, shown.trial, f.line(shown.list)); err != nil && ctx.Err() == nil {
			return nil, err
		}
	}
	summary := lead + "\n" + sentencesAfter(shown.Report, f.start.Results...)
	if err == nil && (o.Cost || o.Repro != "") {
		lines := [][]string{f.line(shown.list)}
		if len(shown.list) > 0 { // the original line is the baseline of the cost, and has the fault to reproduce
			lines = append(lines, f.flags())
		}
		o.At = shown.At
		var measured *reports.Report
		if measured, err = f.Question.run(ctx, o, shown.Inputs, lines...); err == nil {
			shown.Report = measured
		} else if ctx.Err() == nil {
			return nil, err
		}
	}
	report := f.finish(shown.trial, summary)
	report.Partial = err != nil
	if f.found != nil || f.local != nil && f.hope == nil {
		report.Answer = f.words(shown.list)
	}
	return report, err
}

func (f *fix) solve(ctx context.Context) (err error) {
	if f.start.meets() {
		f.found = &f.start
		return nil
	}
	if err := f.listRemedies(ctx, f.start.trial); err != nil {
		return err
	}
	if f.found, err = f.run(ctx, f.anyList); err != nil {
		return err
	}
	switch {
	case f.found != nil && slices.ContainsFunc(f.found.list, func(i int) bool { return slices.Contains(f.levels, i) }):
		f.obstacle, err = f.findObstacle(ctx, false)
	case f.found == nil && f.local == nil:
		if err = f.shrinkBest(ctx); err == nil {
			f.obstacle, err = f.findObstacle(ctx, true)
		}
		if err == nil {
			f.rewrite, err = f.respell(ctx)
		}
	}
	return err
}

// respell judges the other spellings that the language has for the probes that miss the aim.
func (f *fix) respell(ctx context.Context) (string, error) {
	var clauses []string
	for i, r := range f.start.Results {
		row := language.Of(kernel.Language(r.Language))
		if meets(r) || r.Own || row == nil || row.OtherSpellings[r.Probe] == "" {
			continue
		}
		q, o, code := *f.Question, f.options, row.OtherSpellings[r.Probe]
		t := q.Matrix.Toolchains[0]
		t.Targets = []string{r.Target}
		q.Matrix.Toolchains, o.Probes = []matrix.Toolchain{t}, []string{"expr"}
		q.Matrix.Expressions = []matrix.Expression{{Name: "expr", Type: r.Probe[strings.LastIndex(r.Probe, ".")+1:], Code: code}}
		o.At, o.RunTimeOnly = f.startSample.at, true
		report, err := q.run(ctx, o, f.startSample.size, f.flags())
		if err != nil {
			return "", err
		}
		own := *f.start.Report
		own.Results = []reports.Result{r}
		before, after := trial{&own}, trial{report}
		if meets(f.best.Results[i]) || !after.beats(before) {
			continue
		}
		report.Results[0].Probe = r.Probe
		clause := "`" + code + "` in place of `" + r.Expression + "`, which takes " + changes(before, after)
		if after.meets() {
			clause += confirmedOn(after)
		}
		clauses = append(clauses, clause)
	}
	return strings.Join(clauses, "; and "), nil
}

// conclusion picks the attempt to show, and gives the summary up to its results.
func (f *fix) conclusion(interrupted bool) (shown attempt, lead string) {
	switch {
	case f.found != nil:
		shown = *f.found
	case f.hope != nil:
		shown = *f.hope
	case f.local != nil:
		shown = *f.local
	default:
		shown = f.best
	}
	appended := quoted(f.words(shown.list))
	first := func(sentence string) string {
		return limited(sentence, slices.Concat(f.start.Results, shown.Results)...)
	}
	switch {
	case f.found != nil && len(shown.list) == 0:
		return shown, first("Nothing needs fixing: the line is " + f.aim() + " as it is" + confirmedOn(shown.trial))
	case f.found != nil && f.cause != "":
		return shown, first("Append "+appended+", since "+f.cause+" milder flags") + " " + f.advice + " With " + appended + ":"
	case f.found != nil:
		return shown, first("Append "+appended+", and the line is "+f.aim()+confirmedOn(shown.trial)+": that takes "+
			changes(f.start.trial, f.outcome(shown))) + " With that:"
	case f.hope != nil:
		return shown, first("Interrupted: the best so far is to append "+appended+", which is not yet confirmed on all the inputs") + " With that:"
	case f.local != nil:
		reach := "no flags that were tried mend all inputs"
		if interrupted {
			reach = "the search for more was interrupted"
		}
		return shown, first("Append "+appended+" for the operands given, though "+reach) + " On " + f.sampled() + " it leaves " +
			figures(f.beyond) + ". With " + appended + ":"
	}
	return shown, f.failure(interrupted, first)
}

// confirmedOn limits a yes to the inputs that bear it out, unless the code promises it for all.
func confirmedOn(t trial) string {
	if t.promised() || t.every(func(r reports.Result) bool { return r.Measured == nil || r.Exhaustive }) {
		return ""
	}
	return ", on the inputs tried"
}

// sampled names the inputs that an answer must pass beside the operands given.
func (f *fix) sampled() string {
	if size := f.samples[len(f.samples)-1].size; size != "standard" {
		return "`--inputs " + size + "`"
	}
	return "the standard inputs"
}

// failure leads a summary that has no answer.
func (f *fix) failure(interrupted bool, first func(string) string) string {
	lead := "No fix was found: no flags that were tried make the line " + f.aim()
	switch {
	case interrupted:
		lead = "Interrupted before a fix was found"
	case f.cause != "":
		lead = "No fix was found, since " + f.cause + " what is appended"
	case f.rewrite != "":
		lead = "No fix was found among flags: write " + f.rewrite
	case f.removal != "":
		lead = "No fix was found among flags to append: it does better to remove " + f.removal
	case f.start.every(isFormulasOwn):
		lead += ", since the error is the formula's own"
	case len(f.options.At) > 0 && len(f.startSample.at) == 0:
		lead = "No fix was found: the line is " + f.aim() + " for the operands given, but no flags that were tried make it so on " + f.sampled()
	}
	lead = first(lead) + " "
	if f.advice != "" {
		lead += f.advice + " "
	}
	if f.rewrite != "" {
		lead += "What follows is for the code as it is. "
	}
	if len(f.best.list) == 0 {
		return lead + "Nothing that was appended is more precise than the line as it is:"
	}
	return lead + "The most precise was to append " + quoted(f.words(f.best.list)) + ", which takes " + changes(f.start.trial, f.best.trial) + ". With that:"
}

// outcome is how a confirmed list did: on the operands given, if the line failed on those, and else as it is shown.
func (f *fix) outcome(a attempt) trial {
	if len(f.startSample.at) == 0 {
		return a.trial
	}
	return f.built[buildKey(f.Question, f.startSample, f.line(a.list))]
}

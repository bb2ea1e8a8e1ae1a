package triage

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// blame is a search for the parts of a line that make it worse than the compiler's default.
type blame struct {
	*parts
	// whole is the line as it is, and bare has only what the code needs.
	whole, bare trial
}

// Blame finds the fewest of the line's flags and variables that do what it does beyond the default.
func Blame(ctx context.Context, q *Question, o matrix.Options) (*reports.Report, error) {
	if cells, err := matrix.Cells(ctx, &q.Matrix, o); err != nil {
		return nil, err
	} else if len(cells) != 1 || len(cells[0].Probes) != 1 {
		return nil, errors.New("blame takes one probe, such as sqrt.f32, and one target")
	}
	ctx, release := keep.With(ctx)
	defer release()
	builds := newBuilder(o)
	b := &blame{parts: newParts(&influences{Question: q}, builds, builds.asked(q))}
	shown, _ := b.suspects()
	var err error
	if b.whole, err = b.build(ctx, shown); err != nil {
		return nil, err
	}
	result := b.whole.Results[0]
	if result.Status != verdict.OK {
		b.whole.Summary = sentences(b.whole.Report)
		return b.whole.Report, nil
	}

	var culprits []int
	lead, more := b.explainNothing(), ""
	if !meets(result) {
		if culprits, shown, err = b.search(ctx); err != nil {
			return nil, err
		}
		if lead, more, err = b.explain(ctx, culprits, shown); err != nil {
			return nil, err
		}
	}
	t, err := b.build(ctx, shown)
	if o.Cost || o.Repro != "" {
		t.Report, err = b.question(shown).run(ctx, o, q.Matrix.Inputs, b.line(shown))
	} else if err == nil {
		t, err = b.withConstants(ctx, b.question(shown), t, b.line(shown))
	}
	if err != nil {
		return nil, err
	}
	report := b.finish(t, limited(lead, result)+more+"\n"+sentencesAfter(t.Report, result))
	flags, others := b.members(culprits)
	report.Answer = []string{}
	for _, i := range others {
		report.Answer = append(report.Answer, i.word())
	}
	report.Answer = append(report.Answer, flags...)
	return report, nil
}

// suspects are what may be dropped: written in the line, or else around it.
func (b *blame) suspects() (written, around []int) {
	written, others := b.byKind()
	for i, n := range others {
		if b.optional[i].kind == pastedVariable {
			written = append(written, n)
		} else {
			around = append(around, n)
		}
	}
	return written, around
}

// search shortens the line first, and then its surroundings, which seldom matter and
// then cost one build. shown is the shortened line, in its whole surroundings.
func (b *blame) search(ctx context.Context) (culprits, shown []int, err error) {
	if b.influences, err = b.findInfluences(ctx, b.builder, b.whole.Results); err != nil {
		return nil, nil, err
	}
	if err := b.findNeeded(ctx, nil); err != nil {
		return nil, nil, err
	}
	if b.bare, err = b.build(ctx, nil); err != nil {
		return nil, nil, err
	}
	written, around := b.suspects()
	bare, whole := b.bare.Results[0], b.whole.Results[0]
	isAtFault := faultOf(bare, whole)
	if isAtFault == nil {
		if bare.Verdict != whole.Verdict || standing(bare, whole).Standing != verdict.Same {
			around = slices.Concat(written, around) // the default's figures are not the line's
		}
		return nil, around, nil
	}
	beside := func(fixed []int) predicate {
		return func(subset []int) (bool, error) {
			if len(subset)+len(fixed) == 0 {
				return false, nil
			}
			r, err := b.result(ctx, slices.Concat(subset, fixed))
			return r.Status == verdict.OK && isAtFault(r), err
		}
	}
	if written, err = smallest(written, beside(around)); err != nil {
		return nil, nil, err
	}
	outside, err := minimise(around, beside(written))
	if err != nil {
		return nil, nil, err
	}
	culprits, err = b.withoutSupport(ctx, slices.Concat(written, outside))
	return culprits, slices.Concat(written, around), err
}

// withoutSupport leaves out a flag that only lets the others build, as -I does for -include.
func (b *blame) withoutSupport(ctx context.Context, found []int) (culprits []int, err error) {
	_, around := b.suspects()
	for _, n := range found {
		others := slices.DeleteFunc(without(found, n), func(other int) bool { return slices.Contains(around, other) })
		if n < len(b.units) && len(found) > 1 {
			if t, err := b.build(ctx, slices.Concat(others, around)); err != nil {
				return nil, err
			} else if !t.ok() {
				continue
			}
		}
		culprits = append(culprits, n)
	}
	if len(culprits) == 0 { // each needs another
		return found, nil
	}
	return culprits, nil
}

// result is that of a subset. The compiler may reject one, since a flag may need another.
// A crash or a time-out says nothing either way, so it ends the search.
func (b *blame) result(ctx context.Context, subset []int) (reports.Result, error) {
	t, err := b.build(ctx, subset)
	if err != nil {
		return reports.Result{}, err
	}
	r := t.Results[0]
	if r.Status != verdict.Failed {
		return r, nil
	}
	// One variable may need another too, and a tool then crashes where a compiler would refuse.
	_, others := b.byKind()
	if _, kept := b.members(subset); len(kept) < len(others) {
		flags := slices.DeleteFunc(slices.Clone(subset), func(n int) bool { return n >= len(b.units) })
		_, err := b.result(ctx, slices.Concat(flags, others))
		return r, err
	}
	return r, fmt.Errorf("cannot go on, since the build with %s failed: %s", quoted(b.line(subset)), r.Message)
}

func (b *blame) explainNothing() string {
	lead, r := "Nothing is wrong", b.whole.Results[0]
	if r.Budget != nil || r.Baseline != nil {
		lead = "The line is " + b.aim()
	}
	if r.Measured != nil && !r.Exhaustive && r.Promise != verdict.Correct {
		lead += " on the inputs tried"
	}
	lead += ", so no flag is to blame"
	rewrites := []verdict.Liberty{verdict.Fuses, verdict.Reassociates, verdict.UsesReciprocal, verdict.Widens}
	if r.Own && r.Expression == r.Reference && slices.ContainsFunc(rewrites, func(l verdict.Liberty) bool { return Takes(r, l) }) {
		lead += "; but that is against exact arithmetic, and the line rewrites the formula: `--reference stepwise` finds the flag for that"
	}
	return lead
}

// plainLevel matches an optimisation level that takes no liberty by its name.
var plainLevel = regexp.MustCompile(`^-O[0-9gsz]?$`)

// explain gives the first sentence, without its full stop, and any others.
func (b *blame) explain(ctx context.Context, culprits, shown []int) (lead, more string, err error) {
	if len(culprits) == 0 {
		lead, more = b.explainDefault()
		return lead, more, nil
	}
	chief, level := culprits, ""
	isLevel := func(n int) bool { return n < len(b.units) && plainLevel.MatchString(b.units[n].Words[0]) }
	if i := slices.IndexFunc(culprits, isLevel); i >= 0 && len(culprits) > 1 {
		chief, level = without(culprits, culprits[i]), quoted(b.units[culprits[i]].Words)
	}
	flags, others := b.members(chief)
	names := describe(others)
	if len(flags) > 0 {
		names = append(names, quoted(flags))
	}
	verdictOf, helper, effect := " is to blame", " that it needs", ": it takes "
	if len(chief) > 1 {
		verdictOf, helper, effect = " are to blame", " that they need", ": together they take "
	}
	lead = capitalised(words.Join(names, "and")) + verdictOf
	if level != "" {
		lead += ", with the " + level + helper
	}
	alone, err := b.build(ctx, shown)
	if err != nil {
		return "", "", err
	}
	lead += effect + changes(b.bare, alone)
	if b.baseline != nil && (b.options.Budget == nil || !meets(b.bare.Results[0])) {
		lead += ", compared with " + b.baseline.Name()
	}
	switch bare, whole := b.bare.Results[0], b.whole.Results[0]; {
	case whole.Budget != nil && meets(bare) && whole.Budget.Unsettled:
		lead += ", so it is not shown to be " + b.aim()
	case whole.Budget != nil && meets(bare):
		lead += ", so it is no longer " + b.aim()
	case whole.Budget != nil:
		more = " The default is not " + b.aim() + " either."
	}

	rest, err := b.result(ctx, slices.DeleteFunc(slices.Concat(b.suspects()), func(n int) bool { return slices.Contains(chief, n) }))
	if rest.Status == verdict.OK && faultOf(b.bare.Results[0], rest) != nil && !meets(rest) {
		more += " The rest of the line is worse than the default too, so dropping that is not enough."
	}
	return lead, more, err
}

// explainDefault owns up to what could not be taken away.
func (b *blame) explainDefault() (lead, more string) {
	lead = "The compiler's default is to blame"
	kept, _ := b.members(b.required)
	for _, i := range b.needed {
		if i.kind == wrapper {
			lead = capitalised(i.String()) + " is to blame, or else the compiler that it starts"
		} else {
			kept = append(kept, i.name)
		}
	}
	bare, whole := b.bare.Results[0], b.whole.Results[0]
	comparison := standing(bare, whole).Standing
	if isFormulasOwn(bare) && isFormulasOwn(whole) {
		return "The formula is to blame, and not the compiler: IEEE arithmetic on its steps leaves " + figures(b.bare), ""
	}
	switch {
	case len(kept) > 0:
		more = " Every build kept " + quoted(kept) + ", without which the same one cannot be made."
	case len(b.Matrix.Toolchains[0].Launcher) > 0:
		more = " Every build kept the inherited variables, which the launcher may need."
	}
	if more != "" || comparison == verdict.Incomparable {
		lead += ", as far as can be told"
	}
	if comparison == verdict.Better {
		return lead + ": the line does better, and takes " + changes(b.bare, b.whole), more
	}
	return lead + ": the line is no worse than the default, which leaves " + figures(b.bare), more
}

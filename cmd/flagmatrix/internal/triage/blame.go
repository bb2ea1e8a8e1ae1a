package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// blame is a search among the flags of one line, and its other influences. A subset
// holds indexes of units, and from len(units) on, of the optional influences.
type blame struct {
	*influences
	options matrix.Options
	units   []toolchains.Unit
	want    reports.Verdict
	built   map[string]*reports.Report
}

// Blame finds the fewest of the line's flags and variables that still give its verdict.
func Blame(ctx context.Context, q *Question, o matrix.Options) (*reports.Report, error) {
	if cells, err := matrix.Cells(ctx, &q.Matrix, o); err != nil {
		return nil, err
	} else if len(cells) != 1 || len(cells[0].Probes) != 1 {
		return nil, errors.New("blame takes one probe, such as sqrt.f32, and one target")
	}
	b := &blame{
		influences: &influences{Question: q}, options: searchOptions(o),
		units: toolchains.Units(q.flags()), built: map[string]*reports.Report{},
	}
	shown, _ := b.suspects()
	whole, err := b.build(ctx, shown)
	if err != nil {
		return nil, err
	}
	result := whole.Results[0]
	if result.Status != verdict.OK {
		whole.Summary = reports.Sentence(result)
		return whole, nil
	}

	var culprits []int
	lead, more := "Nothing is wrong, so no flag is to blame", ""
	if result.Measured != nil && !result.Exhaustive && result.Promise != verdict.Correct {
		lead = "Nothing is wrong on the inputs tried, so no flag is to blame"
	}
	if b.want = result.Verdict; b.want != verdict.Correct {
		if b.influences, err = q.findInfluences(ctx, b.options, whole.Results); err != nil {
			return nil, err
		}
		if culprits, shown, err = b.search(ctx); err != nil {
			return nil, err
		}
		if lead, more, err = b.explain(ctx, culprits); err != nil {
			return nil, err
		}
	}
	report, err := b.build(ctx, shown)
	if o.Cost || o.Repro != "" {
		report, err = b.without(b.dropped(shown)).run(ctx, o, q.Matrix.Inputs, b.line(shown))
	}
	if err != nil {
		return nil, err
	}
	flags, others := b.members(culprits)
	report.Answer = []string{}
	for _, i := range others {
		report.Answer = append(report.Answer, i.word())
	}
	report.Answer = append(report.Answer, flags...)
	report.Summary = lead + but(result) + "." + more + "\n" + sentencesAfter(report.Results, result)
	report.Notes = append(report.Notes, fmt.Sprintf("Flag lists built: %d.", len(b.built)))
	return report, nil
}

// suspects are what may be dropped: written in the line, or else around it.
func (b *blame) suspects() (written, around []int) {
	for n, unit := range b.units {
		if !unit.Target {
			written = append(written, n)
		}
	}
	for n, i := range b.optional {
		if i.kind == pastedVariable {
			written = append(written, len(b.units)+n)
		} else {
			around = append(around, len(b.units)+n)
		}
	}
	return written, around
}

// search shortens the line first, and then its surroundings, which seldom matter and
// then cost one build. shown is the shortened line, in its whole surroundings.
func (b *blame) search(ctx context.Context) (culprits, shown []int, err error) {
	beside := func(fixed []int) predicate {
		return func(subset []int) (bool, error) { return b.gives(ctx, slices.Concat(subset, fixed)) }
	}
	written, around := b.suspects()
	if written, err = smallest(written, beside(around)); err != nil {
		return nil, nil, err
	}
	outside, err := minimise(around, beside(written))
	return slices.Concat(written, outside), slices.Concat(written, around), err
}

// line gives the flags of subset, and those that choose the target, in the line's order.
func (b *blame) line(subset []int) []string {
	var flags []string
	for i, unit := range b.units {
		if unit.Target || slices.Contains(subset, i) {
			flags = append(flags, unit.Words...)
		}
	}
	return flags
}

func (b *blame) members(subset []int) (flags []string, others []influence) {
	for _, n := range subset {
		if n < len(b.units) {
			flags = append(flags, b.units[n].Words...)
		} else {
			others = append(others, b.optional[n-len(b.units)])
		}
	}
	return flags, others
}

func (b *blame) dropped(subset []int) []influence {
	_, kept := b.members(subset)
	return slices.DeleteFunc(slices.Clone(b.optional), func(i influence) bool { return slices.Contains(kept, i) })
}

func (b *blame) build(ctx context.Context, subset []int) (*reports.Report, error) {
	flags, dropped := b.line(subset), b.dropped(subset)
	key := fmt.Sprintf("%q %q", flags, dropped)
	if report, ok := b.built[key]; ok {
		return report, nil
	}
	report, err := b.without(dropped).run(ctx, b.options, b.Matrix.Inputs, flags)
	if err == nil {
		b.built[key] = report
	}
	return report, err
}

// gives reports whether subset has the whole line's verdict. A list that the compiler
// rejects does not, since one flag may need another. A crash or a time-out says
// nothing either way, so it ends the search.
func (b *blame) gives(ctx context.Context, subset []int) (bool, error) {
	report, err := b.build(ctx, subset)
	if err != nil {
		return false, err
	}
	result := report.Results[0]
	if result.Status == verdict.Failed {
		// One variable may need another too, and a tool then crashes where a compiler would refuse.
		if len(b.dropped(subset)) > 0 {
			whole := slices.Clone(subset)
			for n := range b.optional {
				whole = append(whole, len(b.units)+n)
			}
			_, err := b.gives(ctx, whole)
			return false, err
		}
		return false, fmt.Errorf("cannot go on, since the build with %s failed: %s", quoted(b.line(subset)), result.Message)
	}
	return result.Verdict == b.want, nil
}

// explain gives the first sentence, without its full stop, and any others.
func (b *blame) explain(ctx context.Context, culprits []int) (lead, more string, err error) {
	if len(culprits) == 0 {
		lead, more = b.explainDefault()
		return lead, more, nil
	}
	flags, others := b.members(culprits)
	names := describe(others)
	if len(flags) > 0 {
		names = append(names, quoted(flags))
	}
	subject := capitalised(strings.Join(names, " and "))
	lead = fmt.Sprintf("%s is to blame: alone, it gives the whole line's verdict, %q", subject, b.want)
	if len(culprits) > 1 {
		lead = fmt.Sprintf("%s are to blame: together they give the whole line's verdict, %q, and each is needed", subject, b.want)
	}
	rest := slices.DeleteFunc(slices.Concat(b.suspects()), func(n int) bool { return slices.Contains(culprits, n) })
	again, err := b.gives(ctx, rest)
	if again {
		more = " The rest of the line gives it too, so dropping that is not enough."
	}
	return lead, more, err
}

// explainDefault owns up to what could not be taken away.
func (b *blame) explainDefault() (lead, more string) {
	lead = "The compiler's default is to blame"
	var variables []string
	for _, i := range b.needed {
		if i.kind == wrapper {
			lead = capitalised(i.String()) + " is to blame, or else the compiler that it starts"
		} else {
			variables = append(variables, i.name)
		}
	}
	switch {
	case len(variables) > 0:
		lead += ", as far as can be told"
		more = " Every build kept " + quoted(variables) + ", without which the same one cannot be made."
	case len(b.Matrix.Toolchains[0].Launcher) > 0:
		lead += ", as far as can be told"
		more = " Every build kept the inherited variables, which the launcher may need."
	}
	return fmt.Sprintf("%s: the verdict is %q with none of these flags too", lead, b.want), more
}

package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// blame is a search among the flags of one line.
type blame struct {
	*Question
	options matrix.Options
	units   []toolchains.Unit
	// suspects index the units that may be dropped.
	suspects []int
	built    map[string]*reports.Report
}

// Blame finds the fewest of the line's flags that still give its verdict.
func Blame(ctx context.Context, q *Question, o matrix.Options) (*reports.Report, error) {
	if cells, err := matrix.Cells(ctx, &q.Matrix, o); err != nil {
		return nil, err
	} else if len(cells) != 1 || len(cells[0].Probes) != 1 {
		return nil, errors.New("blame takes one probe, such as sqrt.f32, and one target")
	}
	b := &blame{Question: q, options: searchOptions(o), units: toolchains.Units(q.flags()), built: map[string]*reports.Report{}}
	for i, unit := range b.units {
		if !unit.Target {
			b.suspects = append(b.suspects, i)
		}
	}
	whole, err := b.build(ctx, b.suspects)
	if err != nil {
		return nil, err
	}
	want := whole.Results[0]
	if want.Status != verdict.OK {
		whole.Summary = reports.Sentence(want)
		return whole, nil
	}

	var culprits []int
	shown, lead := b.suspects, "Nothing is wrong, so no flag is to blame."
	if want.Verdict != verdict.Correct {
		same := func(subset []int) (bool, error) { return b.gives(ctx, subset, want.Verdict) }
		if culprits, err = smallest(b.suspects, same); err != nil {
			return nil, err
		}
		shown = culprits
		if lead, err = b.explain(culprits, want.Verdict, same); err != nil {
			return nil, err
		}
	}
	report, err := b.build(ctx, shown)
	if o.Cost || o.Repro != "" {
		report, err = q.run(ctx, o, q.Matrix.Inputs, b.line(shown))
	}
	if err != nil {
		return nil, err
	}
	report.Answer = []string{}
	for _, i := range culprits {
		report.Answer = append(report.Answer, b.units[i].Words...)
	}
	report.Summary = lead + "\n" + reports.Sentence(report.Results[0])
	report.Notes = append(report.Notes, fmt.Sprintf("Flag lists built: %d.", len(b.built)))
	return report, nil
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

func (b *blame) build(ctx context.Context, subset []int) (*reports.Report, error) {
	flags := b.line(subset)
	if report, ok := b.built[quoted(flags)]; ok {
		return report, nil
	}
	report, err := b.run(ctx, b.options, b.Matrix.Inputs, flags)
	if err == nil {
		b.built[quoted(flags)] = report
	}
	return report, err
}

// gives reports whether subset has the verdict want. A list that the compiler
// rejects does not, since one flag may need another. A crash or a time-out says
// nothing either way, so it ends the search.
func (b *blame) gives(ctx context.Context, subset []int, want reports.Verdict) (bool, error) {
	report, err := b.build(ctx, subset)
	if err != nil {
		return false, err
	}
	result := report.Results[0]
	if result.Status == verdict.Failed {
		return false, fmt.Errorf("cannot go on, since the build with %s failed: %s", quoted(b.line(subset)), result.Message)
	}
	return result.Verdict == want, nil
}

func (b *blame) explain(culprits []int, want reports.Verdict, same predicate) (string, error) {
	if len(culprits) == 0 {
		return fmt.Sprintf("The compiler's default is to blame: the verdict is %q with none of these flags too.", want), nil
	}
	var flags []string
	rest := b.suspects
	for _, i := range culprits {
		flags, rest = append(flags, b.units[i].Words...), without(rest, i)
	}
	lead := fmt.Sprintf("%s is to blame: alone, it gives the whole line's verdict, %q.", quoted(flags), want)
	if len(culprits) > 1 {
		lead = fmt.Sprintf("%s are to blame: together they give the whole line's verdict, %q, and each is needed.", quoted(flags), want)
	}
	again, err := same(rest)
	if again {
		lead += " The rest of the line gives it too, so dropping that is not enough."
	}
	return lead, err
}

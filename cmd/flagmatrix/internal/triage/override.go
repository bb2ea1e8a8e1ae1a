package triage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// overridden explains a search that found nothing mild, where a variable or a wrapper undoes
// the flags that would do. It returns a clause that lacks its object, and what to do, or nothing.
func (f *fix) overridden(ctx context.Context, start *trial) (reason, advice string, err error) {
	in, err := f.findInfluences(ctx, f.options, start.report.Results)
	if err != nil || len(in.optional) == 0 {
		return "", "", err
	}
	without := func(dropped []influence) *fix {
		other := newFix(in.without(dropped), f.options)
		other.candidates = f.candidates
		return other
	}

	// A second search is dear, so first see whether these influences change anything.
	usual, _ := f.choices()
	bare, lists := without(in.optional), [][]int{nil, f.accepted(usual), f.best.appended}
	with, err := f.try(ctx, lists)
	if err != nil {
		return "", "", err
	}
	alone, err := bare.try(ctx, lists)
	if err != nil || slices.EqualFunc(with, alone, func(a, b *trial) bool { return a.outcome() == b.outcome() }) {
		return "", "", err
	}
	found, err := bare.search(ctx, alone[0])
	if found == nil || err != nil {
		return "", "", err
	}

	guilty, err := minimise(indexes(in.optional), func(subset []int) (bool, error) {
		dropped, _ := split(in.optional, subset)
		tried, err := without(dropped).try(ctx, [][]int{found.appended})
		return err == nil && tried[0].correct(), err
	})
	culprits, _ := split(in.optional, guilty)
	if len(culprits) == 0 || err != nil {
		return "", "", err
	}
	verb := "overrides"
	if len(culprits) > 1 {
		verb = "override"
	}
	if len(found.appended) > 0 {
		advice = "append " + quoted(f.words(found.appended))
	}
	return fmt.Sprintf(", since %s %s", strings.Join(describe(culprits), " and "), verb),
		" Without that, " + cmp.Or(advice, "the line is correct as it is") + ".", nil
}

package triage

import (
	"context"
	"slices"
	"strings"
)

// obstacle is a part of the line that stands in the way of a fix. The zero value is none.
type obstacle struct {
	// cause is a clause that lacks its object, and advice a sentence.
	cause, advice string
	// removal names flags without which the line still misses the aim, but does better.
	removal string
}

// findObstacle explains a search that found nothing mild. A variable or a wrapper may undo the flags
// that would do. If there is no answer at all, it may also be a flag that no other undoes.
func (s *search) findObstacle(ctx context.Context, amongFlags bool) (obstacle, error) {
	in, err := s.findInfluences(ctx, s.builder, s.start.Results)
	if err != nil {
		return obstacle{}, err
	}
	found, err := s.overriding(ctx, in)
	if found.cause != "" || err != nil || !amongFlags {
		return found, err
	}
	return s.lasting(ctx, in)
}

// overriding looks for a fix without the influences, and then for those of them that undo it.
func (s *search) overriding(ctx context.Context, in *influences) (obstacle, error) {
	if len(in.optional) == 0 {
		return obstacle{}, nil
	}
	bare := newSearch(in.without(in.optional), s.builder)
	bare.screen = s.screen
	if err := bare.listRemedies(ctx, s.start.trial); err != nil {
		return obstacle{}, err
	}
	found, err := bare.run(ctx, func(ctx context.Context) (*attempt, error) { return bare.first(ctx, bare.mild()) })
	if found == nil || err != nil {
		return obstacle{}, err
	}
	// These inputs must be ones that the fix fails on, with all the influences in place.
	flags, on := bare.line(found.list), bare.screen
	undone := func(dropped []influence) (bool, error) {
		t, err := s.try(ctx, in.without(dropped), on, flags)
		return err == nil && !t.meets(), err
	}
	if caught, err := undone(nil); err != nil {
		return obstacle{}, err
	} else if !caught {
		on = s.startSample
	}
	cleared := func(subset []int) (bool, error) {
		dropped, _ := split(in.optional, subset)
		still, err := undone(dropped)
		return !still && err == nil, err
	}
	// Most of an environment has nothing to do with a compiler, and bisecting it all takes builds.
	suspects := slices.DeleteFunc(indexes(in.optional), func(n int) bool { return !in.optional[n].likely() })
	if enough, err := cleared(suspects); err != nil {
		return obstacle{}, err
	} else if !enough {
		suspects = indexes(in.optional)
	}
	guilty, err := minimise(suspects, cleared)
	culprits, _ := split(in.optional, guilty)
	if len(culprits) == 0 || err != nil {
		return obstacle{}, err
	}
	verb, advice := " overrides", "the line is "+s.aim()+" as it is"
	if len(culprits) > 1 {
		verb = " override"
	}
	if len(found.list) > 0 {
		advice = "append " + quoted(bare.words(found.list))
	}
	return obstacle{cause: strings.Join(describe(culprits), " and ") + verb, advice: "Without that, " + advice + "."}, nil
}

// lasting finds the fewest flags to take out of the line, so that it meets the aim or else comes nearer to it.
func (s *search) lasting(ctx context.Context, in *influences) (obstacle, error) {
	p := newParts(in, s.builder, s.screen)
	_, others := p.byKind()
	if err := p.findNeeded(ctx, others); err != nil {
		return obstacle{}, err
	}
	flags, _ := p.byKind()
	rest := func(removed []int) []int {
		return slices.Concat(slices.DeleteFunc(slices.Clone(flags), func(n int) bool { return slices.Contains(removed, n) }), others)
	}
	// The screen may pass a line by luck. Then the search is made again, on what that fails.
	for _, p.sample = range []sample{s.screen, s.startSample} {
		clears := func(removed []int) (bool, error) {
			if len(removed) == 0 {
				return false, nil
			}
			t, err := p.build(ctx, rest(removed))
			return err == nil && t.meets(), err
		}
		if enough, err := clears(flags); err != nil {
			return obstacle{}, err
		} else if !enough {
			break
		}
		removed, err := minimise(flags, clears)
		if err != nil {
			return obstacle{}, err
		}
		confirmed := true
		for _, on := range s.samples {
			t, err := s.try(ctx, s.Question, on, p.line(rest(removed)))
			if err != nil {
				return obstacle{}, err
			}
			confirmed = confirmed && t.meets()
		}
		if words, _ := p.members(removed); confirmed {
			return obstacle{advice: "Remove " + quoted(words) + " instead: without that, the line is " + s.aim() + "."}, nil
		}
	}

	// No removal meets the aim, but one may still do better than anything that was appended.
	p.sample = s.startSample
	helps := func(removed []int) (bool, error) {
		if len(removed) == 0 {
			return false, nil
		}
		t, err := p.build(ctx, rest(removed))
		return err == nil && t.beats(s.best.trial), err
	}
	if enough, err := helps(flags); !enough || err != nil {
		return obstacle{}, err
	}
	removed, err := minimise(flags, helps)
	if err != nil {
		return obstacle{}, err
	}
	t, err := p.build(ctx, rest(removed))
	if err != nil {
		return obstacle{}, err
	}
	words, _ := p.members(removed)
	return obstacle{removal: quoted(words) + ", which takes " + changes(s.start.trial, t)}, nil
}

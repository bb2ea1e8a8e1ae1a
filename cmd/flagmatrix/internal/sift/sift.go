// Package sift finds, in few builds, the options of a long list that each change something.
//
// Options are tried in groups, and only a group that is not quiet is taken apart. So whatever
// is reported of an option was seen with it alone. One option can hide another's effect, so
// a group holds no two that are likely to: not two values of one setting, none that is about floating
// point and changes a setting, and of those that change one, not one that enables beside one that disables.
package sift

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"github.com/flagmatrix/flagmatrix/internal/menu"
)

// Outcome is what a build with some options showed.
type Outcome struct {
	// Quiet says that it built, ran and changed nothing.
	Quiet bool
	// Complaint is the compiler's, if it refused.
	Complaint string
}

// Try builds with a group. Several calls run at once.
type Try func(group []menu.Option) (Outcome, error)

// Findings hold what is known so far, even after an error.
type Findings struct {
	// Quiet options changed nothing, and Eventful ones were not quiet alone.
	Quiet, Eventful []menu.Option
	// Joint groups were not quiet, though the parts that were searched for the cause were.
	Joint [][]menu.Option
}

// class orders options, the likeliest to matter first. A group is of one class.
type class uint8

const (
	likely class = iota
	likelyInForce
	enabling
	disabling
	idle // a warning, or a setting that is in force
)

// groupSizes suit the share of eventful options in each class.
var groupSizes = [...]int{likely: 1, likelyInForce: 32, enabling: 16, disabling: 32, idle: 256}

func classOf(o menu.Option) class {
	switch {
	case o.Likely() && o.InForce:
		return likelyInForce
	case o.Likely():
		return likely
	case o.InForce || o.Warning():
		return idle
	case o.Negative():
		return disabling
	}
	return enabling
}

// group is the options of one build.
type group struct {
	options []menu.Option
	// rest, if the group is half of some that are not quiet, is the other half.
	rest []menu.Option
	// whole is the last group that built and was not quiet, if this is a step in the search for the cause.
	whole []menu.Option
}

// waiting is an option that is in no group.
type waiting struct {
	menu.Option
	class        class
	setting, kin string
}

func newWaiting(o menu.Option) waiting { return waiting{o, classOf(o), o.Setting(), kinOf(o)} }

// kinOf is equal for options that are named alike, as -mavx512f and -mavx512bw are. They tend to act alike.
func kinOf(o menu.Option) string {
	const stem = 8
	name := o.Setting()
	if name = name[:min(len(name), stem)]; o.Negative() {
		return "no" + name
	}
	return name
}

type sieve struct {
	Findings
	pending []waiting
	parts   []group
	// eventfulKin has the kin of each eventful option.
	eventfulKin map[string]bool
}

// suspects reports whether an option would likely spoil a group, and is better built alone.
func (s *sieve) suspects(o waiting) bool {
	return s.eventfulKin[o.kin] && o.class != idle && o.class != likelyInForce
}

// attempt is a group that is being built.
type attempt struct {
	group
	outcome Outcome
	err     error
	done    chan struct{}
}

// Run sifts options, with at most jobs builds at a time.
func Run(options []menu.Option, jobs int, try Try) (Findings, error) {
	s := &sieve{eventfulKin: map[string]bool{}}
	s.queue(options)
	builders := pool.New().WithMaxGoroutines(jobs)
	defer builders.Wait()
	// Outcomes are taken in the order of their groups, so the groups do not depend on which build is faster.
	// A few more than the jobs are under way, so that one slow build leaves no job idle.
	var underWay []*attempt
	for {
		for len(underWay) < max(6, 2*jobs) && len(s.pending)+len(s.parts) > 0 {
			a := &attempt{group: s.next(), done: make(chan struct{})}
			underWay = append(underWay, a)
			builders.Go(func() {
				defer close(a.done)
				a.outcome, a.err = try(a.options)
			})
		}
		if len(underWay) == 0 {
			return s.Findings, nil
		}
		oldest := underWay[0]
		if <-oldest.done; oldest.err != nil {
			return s.Findings, oldest.err
		}
		s.learn(oldest.group, oldest.outcome)
		underWay = underWay[1:]
	}
}

// queue puts options ahead of the others of their class.
func (s *sieve) queue(options []menu.Option) {
	added := make([]waiting, len(options))
	for i, o := range options {
		added[i] = newWaiting(o)
	}
	s.pending = append(added, s.pending...)
	slices.SortStableFunc(s.pending, func(a, b waiting) int { return cmp.Compare(a.class, b.class) })
}

// next takes a part of an earlier group, or else makes a new one.
func (s *sieve) next() (g group) {
	if len(s.parts) > 0 {
		g, s.parts = s.parts[0], s.parts[1:]
		return g
	}
	first, taken := s.pending[0], map[string]bool{}
	size := groupSizes[first.class]
	if s.suspects(first) {
		size = 1
	}
	s.pending = slices.DeleteFunc(s.pending, func(o waiting) bool {
		if len(g.options) == size || o.class != first.class || taken[o.setting] || size > 1 && s.suspects(o) {
			return false
		}
		g.options, taken[o.setting] = append(g.options, o.Option), true
		return true
	})
	return g
}

// learn settles a group, or plans the search for its cause. Each search settles at least one option, so sifting ends.
func (s *sieve) learn(g group, outcome Outcome) {
	if outcome.Quiet {
		s.Quiet = append(s.Quiet, g.options...)
		if len(g.rest) > 0 { // the cause is there, so it needs no build as a whole
			s.halve(g.rest, g.whole)
		} else if g.whole != nil {
			s.Joint = append(s.Joint, g.whole)
		}
		return
	}
	s.queue(g.rest) // nothing is known of it
	if len(g.options) == 1 {
		s.Eventful, s.eventfulKin[kinOf(g.options[0])] = append(s.Eventful, g.options[0]), true
		return
	}
	// Those that the complaint names, and other suspects, are built alone. Only if there is none is the group halved.
	named := flagPattern.FindAllString(outcome.Complaint, -1)
	others := slices.DeleteFunc(slices.Clone(g.options), func(o menu.Option) bool {
		suspect := s.suspects(newWaiting(o)) ||
			slices.ContainsFunc(named, func(flag string) bool { return menu.Option{Flag: flag}.Setting() == o.Setting() })
		if suspect {
			s.parts = append(s.parts, group{options: []menu.Option{o}})
		}
		return suspect
	})
	switch {
	case len(others) < len(g.options):
		s.queue(others)
	case outcome.Complaint == "":
		s.halve(g.options, g.options)
	default:
		s.halve(g.options, nil)
	}
}

// halve tries the first half of some options that are not quiet together.
func (s *sieve) halve(options, whole []menu.Option) {
	half := (len(options) + 1) / 2
	s.parts = append(s.parts, group{options: options[:half], rest: options[half:], whole: whole})
}

var flagPattern = regexp.MustCompile(`\B--?[A-Za-z][\w+-]*`)

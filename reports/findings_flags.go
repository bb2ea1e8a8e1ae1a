package reports

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"reflect"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// flagUnits joins each option with its argument, and quotes them as typed.
func flagUnits(flags []string) []string {
	var units []string
	for i := 0; i < len(flags); {
		end := i + 1
		if passesOn(flags[i]) && end < len(flags) {
			end++
		}
		for end < len(flags) && !strings.HasPrefix(flags[end], "-") && !strings.HasPrefix(flags[end], "@") {
			end++
		}
		units, i = append(units, shellLine(flags[i:end])), end
	}
	return units
}

// passesOn reports whether an option's argument is itself an option.
func passesOn(flag string) bool {
	if strings.HasPrefix(flag, "-Xsycl-target-") || strings.HasPrefix(flag, "-Xopenmp-target") {
		return true
	}
	return !strings.Contains(flag, "=") && (strings.HasPrefix(flag, "-X") || flag == "-mllvm" || strings.HasSuffix(flag, "-options"))
}

// units are a build's flags of all three kinds, in one list.
func (r *Result) units() []string {
	units := flagUnits(r.Flags)
	for _, unit := range flagUnits(r.CompileFlags) {
		units = append(units, unit+" (at compile only)")
	}
	for _, unit := range flagUnits(r.LinkFlags) {
		units = append(units, unit+" (at link only)")
	}
	return units
}

// trial holds every pair of builds in one grid that differ only by one flag.
type trial struct {
	grid  *grid
	flag  string
	pairs []pair // those with the fewest other flags come first
}

type pair struct {
	without, with *row
	others        []string
}

// One value of an axis may be several flags, up to this many.
const longestRun = 4

func (l *layout) trials() []trial {
	var trials []trial
	for _, g := range l.grids {
		for flag, pairs := range g.pairs().all {
			slices.SortStableFunc(pairs, func(a, b pair) int { return len(a.others) - len(b.others) })
			trials = append(trials, trial{g, flag, pairs})
		}
	}
	return trials
}

// pairs looks each build up with one flag taken out, so that the work grows with
// the number of builds and not with its square.
func (g *grid) pairs() *groups[string, pair] {
	type key struct {
		env string
		sum uint64 // of the flags' hashes, so that taking one out is a subtraction
	}
	seed := maphash.MakeSeed()
	units, keys, byKey := map[*row][]string{}, map[*row]key{}, map[key][]*row{}
	for _, w := range g.rows {
		k := key{env: w.first.envLine()}
		units[w] = w.first.units()
		for _, unit := range units[w] {
			k.sum += maphash.String(seed, unit)
		}
		keys[w], byKey[k] = k, append(byKey[k], w)
	}

	var pairs groups[string, pair]
	for _, with := range g.rows {
		all := units[with]
		// A run counts as one flag only if no part of it can be taken out alone.
		taken := make([]bool, len(all))
		var found []*row
		for length := 1; length <= longestRun; length++ {
			for start := 0; start+length <= len(all); start++ {
				end, k := start+length, keys[with]
				if slices.Contains(taken[start:end], true) {
					continue
				}
				for _, unit := range all[start:end] {
					k.sum -= maphash.String(seed, unit)
				}
				for _, without := range byKey[k] {
					rest := units[without]
					if len(rest) == len(all)-length && slices.Equal(rest[:start], all[:start]) &&
						slices.Equal(rest[start:], all[end:]) && !slices.Contains(found, without) {
						pairs.add(strings.Join(all[start:end], " "), pair{without, with, rest})
						taken[start], taken[end-1], found = true, true, append(found, without)
						break
					}
				}
			}
		}
	}
	return &pairs
}

// effect is what adding a flag did to one probe.
type effect struct {
	before, after *Result
	index         int // of after
	others        []string
}

// effects leaves out the pairs in which either build lacks a verdict for the probe.
func (s *study) effects(t trial, probe string) []effect {
	var effects []effect
	for _, p := range t.pairs {
		i, hasBefore := p.without.byProbe[probe]
		j, hasAfter := p.with.byProbe[probe]
		if hasBefore && hasAfter && s.results[i].decided() && s.results[j].decided() {
			effects = append(effects, effect{&s.results[i], &s.results[j], j, p.others})
		}
	}
	return effects
}

func (e effect) changesVerdict() bool { return e.before.Verdict != e.after.Verdict }

// told is a sentence, and the number of results that it speaks of.
type told struct {
	message string
	size    int
}

func widestFirst(all []told) []string {
	slices.SortStableFunc(all, func(a, b told) int { return b.size - a.size })
	messages := make([]string, len(all))
	for i, t := range all {
		messages[i] = t.message
	}
	return messages
}

// needsAnother finds a flag that does nothing to a verdict, or stops short of
// correct, until another flag is there too.
func (s *study) needsAnother() []string {
	type story struct {
		flag, base, partner string
		alone, together     Verdict
	}
	var same groups[story, int]
	for _, t := range s.trials {
		for _, probe := range t.grid.probes {
			effects := s.effects(t, probe)
			if len(effects) < 2 {
				continue
			}
			alone := effects[0]
			for _, e := range effects[1:] {
				if !e.changesVerdict() || e.after.Verdict == alone.after.Verdict || alone.changesVerdict() && e.after.Verdict != verdict.Correct {
					continue
				}
				if partner := extraUnits(e.others, alone.others); partner != "" {
					same.add(story{t.flag, strings.Join(alone.others, " "), partner, alone.after.Verdict, e.after.Verdict}, alone.index)
					break
				}
			}
		}
	}
	var all []told
	for k, results := range same.all {
		for _, b := range s.blocks(results, false) {
			where := b.builds() + labelled(", added to ", shorten(k.base, 160))
			all = append(all, told{fmt.Sprintf("%s alone leaves %s %s under %s; together with %s, the verdict is %q.",
				k.flag, s.probesOf(b), adjective(k.alone), where, k.partner, k.together), b.size})
		}
	}
	return widestFirst(all)
}

// extraUnits returns what more has beyond base, or nothing unless it has all of base.
func extraUnits(more, base []string) string {
	var extra []string
	for _, unit := range more {
		if len(base) > 0 && unit == base[0] {
			base = base[1:]
		} else {
			extra = append(extra, unit)
		}
	}
	if len(base) > 0 {
		return ""
	}
	return strings.Join(extra, " ")
}

// verdictUnchanged finds a flag that looks like a cure and is none: it changes
// the floating-point instructions, and never the verdict.
func (s *study) verdictUnchanged() []string {
	type story struct {
		flag string
		left Verdict
	}
	var same groups[story, int]
	for _, t := range s.trials {
		for _, probe := range t.grid.probes {
			effects := s.effects(t, probe)
			if slices.ContainsFunc(effects, effect.changesVerdict) {
				continue
			}
			for _, e := range effects {
				a, b := e.before.Instructions, e.after.Instructions
				if e.after.Verdict != verdict.Correct && len(a) > 0 && len(b) > 0 && !sameSet(a, b) {
					same.add(story{t.flag, e.after.Verdict}, e.index)
				}
			}
		}
	}
	var all []told
	for k, results := range same.all {
		for _, b := range s.blocks(results, false) {
			all = append(all, told{fmt.Sprintf("%s changes the code of %s under %s, but leaves %s %s.", k.flag, s.probesOf(b),
				b.builds(), agree(len(b.lists[byProbe]), "it", "them"), adjective(k.left)), b.size})
		}
	}
	return widestFirst(all)
}

func sameSet(a, b []string) bool {
	return len(absent(a, b)) == 0 && len(absent(b, a)) == 0
}

// absent returns the items of list that other lacks.
func absent(list, other []string) []string {
	has := make(map[string]bool, len(other))
	for _, item := range other {
		has[item] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return has[item] })
}

// noEffect finds a flag that left code and figures as they were, wherever it was added.
func (s *study) noEffect() []string {
	var same groups[string, int]
	for _, t := range s.trials {
		if results, idle := s.idle(t); idle && len(results) > 0 {
			same.add(t.flag, results...)
		}
	}
	var places groups[string, string]
	for flag, results := range same.all {
		places.add(describe(s.blocks(results, false), 3, func(b block) string { return s.probesOf(b) + " under " + b.builds() }), flag)
	}
	var messages []string
	for place, flags := range places.all {
		messages = append(messages, fmt.Sprintf("%s changed nothing for %s: the code and the results are the same without %s.",
			joinSome(flags, "and", 12), place, agree(len(flags), "it", "each")))
	}
	return messages
}

func (s *study) idle(t trial) (results []int, idle bool) {
	for _, p := range t.pairs {
		for _, j := range p.with.results {
			i, ok := p.without.byProbe[s.results[j].Probe]
			if !ok {
				continue
			}
			before, after := &s.results[i], &s.results[j]
			if before.Status != verdict.OK && after.Status == before.Status {
				continue
			}
			if !identical(before, after) {
				return nil, false
			}
			results = append(results, j)
		}
	}
	return results, true
}

// identical needs the code's digest: equal figures alone do not show equal code.
// Where nothing ran it needs the driver to agree too, since an option may act
// after the code that was read.
func identical(a, b *Result) bool {
	digest := func(l *Listing) string { return cmp.Or(l, &Listing{}).Digest }
	return a.Status == b.Status && a.Verdict == b.Verdict && a.Promise == b.Promise && a.Basis == b.Basis &&
		digest(a.Code) != "" && digest(a.Code) == digest(b.Code) && digest(a.SASS) == digest(b.SASS) &&
		reflect.DeepEqual(a.Measured, b.Measured) && (a.Measured != nil || slices.Equal(a.Driver, b.Driver))
}

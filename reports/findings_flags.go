package reports

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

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

// sizedMessage is a sentence, and the number of results that it speaks of.
type sizedMessage struct {
	message string
	size    int
}

func widestFirst(all []sizedMessage) []string {
	slices.SortStableFunc(all, func(a, b sizedMessage) int { return b.size - a.size })
	messages := make([]string, len(all))
	for i, t := range all {
		messages[i] = t.message
	}
	return messages
}

// needsAnother finds a flag that does nothing to a verdict, or stops short of
// correct, until another flag is there too.
func (s *study) needsAnother() []string {
	type finding struct {
		flag, base, partner string
		alone, together     Verdict
	}
	var same groups[finding, int]
	for _, t := range s.trials {
		for _, probe := range t.grid.probes {
			effects := s.effects(t, probe)
			for _, alone := range effects[:min(len(effects), mostBases)] {
				if len(alone.others) > len(effects[0].others) {
					break
				}
				if partner, together := partnerOf(alone, effects); partner != "" {
					same.add(finding{t.flag, strings.Join(alone.others, " "), partner, alone.after.Verdict, together}, alone.index)
				}
			}
		}
	}
	var all []sizedMessage
	for k, results := range same.all {
		for _, b := range s.blocks(results, false) {
			where := b.builds() + labelled(", added to ", shorten(k.base, 160))
			all = append(all, sizedMessage{fmt.Sprintf("%s alone leaves %s %s under %s; together with %s, the verdict is %q.",
				k.flag, s.probesOf(b), s.adjective(k.alone), where, k.partner, k.together), b.size})
		}
	}
	return widestFirst(all)
}

// A flag is alone in the builds with the fewest other flags. Only this many of
// them are tried, to keep the work linear.
const mostBases = 8

// partnerOf finds the fewest further flags beside which the flag does more than alone.
func partnerOf(alone effect, effects []effect) (flags string, together Verdict) {
	for _, e := range effects {
		if e.changesVerdict() && e.after.Verdict != alone.after.Verdict && e.after.standing(alone.after) != verdict.Same &&
			(!alone.changesVerdict() || e.after.Verdict == verdict.Correct) {
			if flags = extraUnits(e.others, alone.others); flags != "" {
				return flags, e.after.Verdict
			}
		}
	}
	return "", ""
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
	type finding struct {
		flag, when string
		left       Verdict
		asWritten  bool
	}
	var same groups[finding, effect]
	for _, t := range s.trials {
		for _, probe := range t.grid.probes {
			effects := s.effects(t, probe)
			if slices.ContainsFunc(effects, effect.changesVerdict) {
				continue
			}
			var left groups[Verdict, effect]
			for _, e := range effects {
				a, b := e.before.Instructions, e.after.Instructions
				if e.after.Verdict != verdict.Correct && len(a) > 0 && len(b) > 0 && !sameSet(a, b) {
					left.add(e.after.Verdict, e)
				}
			}
			for v, some := range left.all {
				when := ""
				if slices.ContainsFunc(effects, func(e effect) bool { return e.after.Verdict != v }) {
					var bases []string
					for _, e := range some {
						bases = append(bases, cmp.Or(strings.Join(e.others, " "), noFlags))
					}
					when = ", when added to " + flagSets(bases)
				}
				same.add(finding{t.flag, when, v, some[0].after.asWritten()}, some...)
			}
		}
	}
	var all []sizedMessage
	for k, effects := range same.all {
		results := make([]int, len(effects))
		for i, e := range effects {
			results[i] = e.index
		}
		effects = slices.DeleteFunc(effects, func(e effect) bool { return !e.changesPrecision() })
		left := s.adjective(k.left)
		if k.asWritten && k.left == verdict.Misrounds {
			left = "not as written"
		}
		for _, b := range s.blocks(results, false) {
			message := fmt.Sprintf("%s changes the code of %s under %s, but leaves %s %s.", k.flag, s.probesOf(b),
				b.builds()+k.when, agree(len(b.lists[byProbe]), "it", "them"), left)
			// The same verdict may hide a far larger error.
			if felt := slices.DeleteFunc(slices.Clone(effects), func(e effect) bool { return !s.holds(b, e.index) }); len(felt) > 0 {
				message += map[bool]string{false: " The precision does change: ", true: " The results do change: "}[k.asWritten] + s.instance(felt) + "."
			}
			all = append(all, sizedMessage{message, b.size})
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

// noEffect finds a flag that left code and figures as they were: first those that
// did so wherever they were added, then those that did so only beside certain flags.
func (s *study) noEffect() []string {
	type finding struct{ flag, when string }
	var always, sometimes groups[finding, int]
	for _, t := range s.trials {
		var results []int
		var bases []string
		active := false
		for _, p := range t.pairs {
			same, unchanged := s.unchanged(p)
			active = active || !unchanged
			if len(same) > 0 {
				results, bases = append(results, same...), append(bases, p.without.label)
			}
		}
		if len(results) > 0 && !active {
			always.add(finding{flag: t.flag}, results...)
		} else if len(results) > 0 {
			when := ", when added to " + flagSets(bases)
			if len(bases) == 1 && bases[0] == noFlags {
				when = ", when given alone"
			}
			sometimes.add(finding{t.flag, when}, results...)
		}
	}
	var places groups[string, string]
	for _, same := range []*groups[finding, int]{&always, &sometimes} {
		for k, results := range same.all {
			places.add(describe(s.blocks(results, false), 3, func(b block) string {
				return strings.Replace(s.probesOf(b), everyProbe, "any probe", 1) + " under " + b.builds()
			})+k.when, k.flag)
		}
	}
	var messages []string
	for place, flags := range places.all {
		messages = append(messages, fmt.Sprintf("%s changed nothing for %s: the code and the results are the same without %s.",
			joinSome(flags, "and", 12), place, agree(len(flags), "it", "each")))
	}
	return messages
}

// unchanged returns the results that a pair shares, if no result differs.
func (s *study) unchanged(p pair) (same []int, ok bool) {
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
		same = append(same, j)
	}
	return same, true
}

// identical reports whether two builds gave the same code and the same figures.
// Where nothing ran, the drivers' options must be equal too, since an option may
// act on a later step than the code that was read.
func identical(a, b *Result) bool {
	digest := func(l *Listing) string { return cmp.Or(l, &Listing{}).Digest }
	return a.Status == b.Status && a.Verdict == b.Verdict && a.Promise == b.Promise && a.Basis == b.Basis &&
		digest(a.Code) != "" && digest(a.Code) == digest(b.Code) && digest(a.SASS) == digest(b.SASS) &&
		reflect.DeepEqual(a.Measured, b.Measured) && (a.Measured != nil || slices.Equal(a.Driver, b.Driver))
}

// precisionEffects says which probes each flag makes less or more precise.
func (s *study) precisionEffects() []string {
	type finding struct {
		flag string
		by   verdict.Standing
	}
	var same groups[finding, effect]
	for _, t := range s.trials {
		for _, probe := range t.grid.probes {
			for _, e := range s.effects(t, probe) {
				if e.changesPrecision() {
					same.add(finding{t.flag, e.direction()}, e)
				}
			}
		}
	}
	var all []sizedMessage
	for k, effects := range same.all {
		var probes groups[string, bool]
		for _, e := range effects {
			probes.add(e.after.Probe)
		}
		names := joinSome(probes.keys, "and", 5)
		change := "can make " + names + " " + morePrecise[k.by]
		if k.by == verdict.Incomparable {
			change = "changes the result of " + names
		}
		all = append(all, sizedMessage{fmt.Sprintf("%s %s: %s.", k.flag, change, s.instance(effects)), len(probes.keys)})
	}
	return widestFirst(all)
}

var morePrecise = map[verdict.Standing]string{verdict.Worse: "less precise", verdict.Better: "more precise"}

func (e effect) changesPrecision() bool { return morePrecise[e.after.standing(e.before)] != "" }

// direction is none for a stepwise probe: to leave the steps as written may well bring it nearer to the truth.
func (e effect) direction() verdict.Standing {
	if e.after.asWritten() {
		return verdict.Incomparable
	}
	return e.after.standing(e.before)
}

// instance tells one of a flag's effects: one on ordinary inputs, if there is any.
func (s *study) instance(effects []effect) string {
	e := effects[max(0, slices.IndexFunc(effects, func(e effect) bool {
		differences := verdict.Rank(e.before.Precision, e.after.Precision).Differences
		return len(differences) > 0 && differences[0].Region == verdict.Ordinary
	}))]
	return fmt.Sprintf("under %s%s%s, it takes %s from %s to %s", s.rowOf[e.index].grid.name, labelled(" on ", e.after.Target),
		labelled(", added to ", shorten(strings.Join(e.others, " "), 160)), e.after.Probe, e.before.beside(e.after), e.after.beside(e.before))
}

// beside gives as much of a result's precision as it takes to tell it from other's.
func (r *Result) beside(other *Result) string {
	figure, rate, edges := r.PrecisionWords()
	otherFigure, otherRate, otherEdges := other.PrecisionWords()
	switch {
	case figure != otherFigure && r.asWritten():
		return strconv.Quote(figure)
	case figure != otherFigure:
		return figure
	case rate != otherRate:
		return joinPresent(", ", figure, rate)
	}
	if own := absent(edges, otherEdges); len(own) > 0 {
		return figure + " (" + own[0] + ")"
	}
	return figure
}

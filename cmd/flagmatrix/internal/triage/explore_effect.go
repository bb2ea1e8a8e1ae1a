package triage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports"
)

// effect is one way in which options change the results.
type effect struct {
	reports.Effect
	trial // of the first flag
}

// effects groups the flags found by their results: those that only gain precision first, then the narrowest.
func (e *exploration) effects() (effects []effect) {
	// The shortest flag is most often the one that the others imply.
	for _, flag := range slices.SortedStableFunc(slices.Values(append(e.found(), e.joint...)), func(a, b string) int { return len(a) - len(b) }) {
		t := e.builtWith[flag]
		i := slices.IndexFunc(effects, func(known effect) bool { return outcomeOf(known.trial) == outcomeOf(t) })
		if i < 0 {
			i, effects = len(effects), append(effects, newEffect(e.start, t))
		}
		effects[i].Flags = append(effects[i].Flags, e.alike(flag)...)
	}
	slices.SortStableFunc(effects, func(a, b effect) int {
		return cmp.Or(slices.Index(directions, a.Precision)-slices.Index(directions, b.Precision), len(a.Probes)-len(b.Probes))
	})
	return effects
}

// The values of an Effect's Precision.
const (
	better = string(verdict.Better)
	worse  = string(verdict.Worse)
	mixed  = string(verdict.Mixed)
)

var directions = []string{better, worse, mixed}

func newEffect(line, t trial) effect {
	found := effect{trial: t}
	found.Gained, found.Lost = libertyChanges(line, t)
	var leads, leanings []verdict.Standing
	for i, r := range t.Results {
		if before := line.Results[i]; differs(before, r) {
			found.Probes, leads = append(found.Probes, r.Probe), append(leads, direction(before, r))
			leanings = append(leanings, leaning(before, r))
		}
	}
	liberties := slices.Concat(found.Gained, found.Lost)
	switch gains, loses := slices.Contains(leads, verdict.Better), slices.Contains(leads, verdict.Worse); {
	case gains && slices.Contains(leanings, verdict.Worse), loses && slices.Contains(leanings, verdict.Better):
		found.Precision = mixed
	case gains == loses || len(liberties) > 0 && onlyDigits(liberties):
		found.Precision = mixed
	case gains:
		found.Precision = better
	default:
		found.Precision = worse
	}
	return found
}

// onlyDigits reports whether liberties do no more than keep more digits between steps. To take those
// departs from the code as written, which alone makes a result neither less precise nor more.
func onlyDigits(liberties []verdict.Liberty) bool {
	return !slices.ContainsFunc(liberties, func(l verdict.Liberty) bool { return l != verdict.Fuses && l != verdict.Widens })
}

// direction says whether a changed result is the more precise, where anything shows that. A second
// build does not, nor does the code as written, unless a liberty explains the departure from it.
func direction(before, r reports.Result) verdict.Standing {
	if r.Baseline != nil || before.Verdict == verdict.Unknown && before.Precision == nil || r.Verdict == verdict.Unknown && r.Precision == nil {
		return verdict.Incomparable
	}
	if r.Precision != nil && strings.HasSuffix(r.Reference, verdict.StepwiseSuffix) && onlyDigits(slices.Concat(takenOnlyBy(r, before), takenOnlyBy(before, r))) {
		return verdict.Incomparable
	}
	return standing(before, r).Lead()
}

// leaning compares a bound on ordinary inputs with a real error. That proves no direction, but speaks against the other.
func leaning(before, r reports.Result) verdict.Standing {
	if before.Precision == nil || r.Precision == nil || before.Precision.Ordinary == nil || r.Precision.Ordinary == nil {
		return verdict.Incomparable
	}
	switch from, to := before.Precision.Ordinary, r.Precision.Ordinary; {
	case from.LargestIsBound() && verdict.Exceeds(from.Largest(), to.Largest()):
		return verdict.Better
	case to.LargestIsBound() && verdict.Exceeds(to.Largest(), from.Largest()):
		return verdict.Worse
	}
	return verdict.Incomparable
}

// takenOnlyBy lists the liberties that r shows, and other does not.
func takenOnlyBy(r, other reports.Result) []verdict.Liberty {
	if r.Precision == nil || other.Precision == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Precision.Liberties), func(l verdict.Liberty) bool { return Takes(other, l) })
}

// libertyChanges lists the liberties that some changed result has gained, and those that one has lost.
func libertyChanges(before, after trial) (gained, lost []verdict.Liberty) {
	for i, r := range after.Results {
		gained, lost = append(gained, newlyTaken(before.Results[i], r)...), append(lost, newlyTaken(r, before.Results[i])...)
	}
	return slices.Compact(slices.Sorted(slices.Values(gained))), slices.Compact(slices.Sorted(slices.Values(lost)))
}

// newlyTaken lists the liberties of r that old did not take, and cannot have hidden. A gross
// liberty hides a slight one: a sum that is reassociated to zero is not seen to flush.
func newlyTaken(old, r reports.Result) []verdict.Liberty {
	if !differs(old, r) {
		return nil
	}
	came, went := takenOnlyBy(r, old), takenOnlyBy(old, r)
	if len(went) == 0 || onlyDigits(slices.Concat(came, went)) {
		return came
	}
	grosser := standing(old, r).Lead() == verdict.Better
	return slices.DeleteFunc(came, func(l verdict.Liberty) bool {
		if l == verdict.FlushesToZero {
			return old.Precision.All.Flushed > 0
		}
		return grosser
	})
}

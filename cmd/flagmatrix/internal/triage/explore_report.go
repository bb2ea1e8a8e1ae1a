package triage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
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
			i, effects = len(effects), append(effects, e.newEffect(t))
		}
		effects[i].Flags = append(effects[i].Flags, e.alike(flag)...)
	}
	slices.SortStableFunc(effects, func(a, b effect) int {
		return cmp.Or(slices.Index(directions, a.Precision)-slices.Index(directions, b.Precision), len(a.Probes)-len(b.Probes))
	})
	return effects
}

// directions are the values of an Effect's Precision, and headings what the summary calls them.
var (
	directions = []string{"better", "worse", "mixed"}
	headings   = map[string]string{"better": "More precise:", "worse": "Less precise:", "mixed": "Different, and not simply more or less precise:"}
)

func (e *exploration) newEffect(t trial) effect {
	found := effect{trial: t}
	found.Gained, found.Lost = libertyChanges(e.start, t)
	// A result that only keeps more digits between steps, or fewer, departs from the code as written, or returns to it.
	// That alone makes it neither less precise nor more.
	onlyDigits := !slices.ContainsFunc(slices.Concat(found.Gained, found.Lost), func(l verdict.Liberty) bool { return l != verdict.Fuses && l != verdict.Widens })
	var leads []verdict.Standing
	for i, r := range t.Results {
		if before := e.start.Results[i]; resultOf(r) != resultOf(before) {
			found.Probes, leads = append(found.Probes, r.Probe), append(leads, standing(before, r).Lead())
		}
	}
	switch better, worse := slices.Contains(leads, verdict.Better), slices.Contains(leads, verdict.Worse); {
	case better == worse || onlyDigits && len(found.Gained)+len(found.Lost) > 0:
		found.Precision = "mixed"
	case better:
		found.Precision = "better"
	default:
		found.Precision = "worse"
	}
	return found
}

// libertyChanges lists the liberties that some changed result has gained, and those that one has lost.
func libertyChanges(before, after trial) (gained, lost []verdict.Liberty) {
	for i, r := range after.Results {
		old := before.Results[i]
		if r.Precision == nil || old.Precision == nil || resultOf(r) == resultOf(old) {
			continue
		}
		gained = append(gained, slices.DeleteFunc(slices.Clone(r.Precision.Liberties), func(l verdict.Liberty) bool { return Takes(old, l) })...)
		lost = append(lost, slices.DeleteFunc(slices.Clone(old.Precision.Liberties), func(l verdict.Liberty) bool { return Takes(r, l) })...)
	}
	return slices.Compact(slices.Sorted(slices.Values(gained))), slices.Compact(slices.Sorted(slices.Values(lost)))
}

// report has the line's results, and those of each effect's first flag. asked is the line in its own folder.
func (e *exploration) report(asked *Question, line *reports.Report, interrupted bool) *reports.Report {
	report, effects, counts := *line, e.effects(), e.tally()
	report.Answer, report.Tried, report.Partial = []string{}, counts.tried(), interrupted
	report.SetAside = &reports.SetAside{Rejected: counts[rejected], Failed: counts[failed], OtherCPU: counts[otherCPU], NotRun: counts[notRun]}
	var lines []string
	for i, found := range effects {
		if i == 0 || found.Precision != effects[i-1].Precision {
			lines = append(lines, headings[found.Precision])
		}
		lines = append(lines, "- "+e.describe(found))
		report.Answer, report.Effects = append(report.Answer, found.Flags...), append(report.Effects, found.Effect)
		for _, r := range found.Results {
			r.Env = line.Results[0].Env
			if asked.compileOnly {
				r.CompileFlags = slices.Concat(asked.flags(), r.CompileFlags[len(line.Results[0].CompileFlags):])
			} else {
				r.Flags = slices.Concat(asked.flags(), r.Flags[len(line.Results[0].Flags):])
			}
			report.Results = append(slices.Clip(report.Results), r)
		}
	}
	report.Summary = strings.Join(slices.Concat([]string{e.lead(asked, effects, interrupted)}, lines), "\n")
	report.Notes, report.Findings = slices.Concat(report.Notes, e.notes(line)), nil
	return &report
}

// lead is the first sentence. It names the probes, since an option may well change others.
func (e *exploration) lead(asked *Question, effects []effect, interrupted bool) string {
	counts, better := e.tally(), 0
	alone := counts[changing]
	for _, found := range effects {
		if found.Precision == "better" {
			better += len(slices.DeleteFunc(slices.Clone(found.Flags), isJoint))
		}
	}
	first, subject := e.start.Results[0], words.Join(e.options.Probes, "or")
	if n := len(e.options.Probes); n > 3 {
		subject = fmt.Sprintf("%s of %d probes", cmp.Or(map[int]string{0: "any"}[alone], "one or more"), n)
	} else if first.Own && n == 1 {
		subject = "`" + first.Expression + "`"
	}
	what, verb := "results", "change"
	if first.Measured == nil {
		what = "verdict, read from code that was not run,"
	}
	if alone <= 1 {
		verb = "changes"
	}
	lead := fmt.Sprintf("Appended to %s, %s of the %s tried %s the %s of %s", quoted(append([]string{first.Toolchain}, asked.flags()...)),
		cmp.Or(map[int]string{0: "none"}[alone], words.Thousands(alone)), words.Count(counts.tried(), "option"), verb, what, subject)
	if better > 0 {
		lead += fmt.Sprintf(", %d of them for the better", better)
	}
	if len(e.joint) > 0 {
		lead += "; some more do so together"
	}
	if !e.Listed {
		lead += "; these were a fixed list of candidates, since this toolchain does not list its options"
	}
	if interrupted {
		lead = "Interrupted. " + lead
	}
	return limited(lead, e.start.Results...)
}

// isJoint reports whether an entry of found has several options, and not one with an argument.
func isJoint(flag string) bool { return strings.Contains(flag, " -") && !strings.HasPrefix(flag, "-X") }

// mostNamed keeps an effect's line short. The JSON has all.
const mostNamed = 6

// describe names an effect's flags, its liberties and the errors that change.
func (e *exploration) describe(found effect) string {
	var clauses []string
	if len(found.Gained) > 0 {
		clauses = append(clauses, "now "+words.Join(found.Gained, "and"))
	}
	if len(found.Lost) > 0 {
		clauses = append(clauses, "no longer "+words.Join(found.Lost, "or"))
	}
	clauses = append(clauses, "takes "+e.errorChanges(found))
	if budget := e.options.Budget; budget != nil && found.meets() != e.start.meets() {
		clauses = append(clauses, map[bool]string{true: "meets", false: "misses"}[found.meets()]+" the budget")
	}
	return nameFlags(found.Flags) + ": " + strings.Join(clauses, "; ") + "."
}

// mostChanges is how many pairs of errors an effect's line gives.
const mostChanges = 3

// errorChanges is changes, with the probes that change alike named together, and figures first.
func (e *exploration) errorChanges(found effect) string {
	var phrases []string
	probes := map[string][]string{}
	for i, r := range found.Results {
		if !slices.Contains(found.Probes, r.Probe) {
			continue
		}
		before, after := trial{new(*e.start.Report)}, trial{new(*found.Report)}
		before.Results, after.Results = before.Results[i:i+1], after.Results[i:i+1]
		phrase := strings.Replace(strings.TrimPrefix(changes(before, after), after.subject(r)), " (fewer edge cases) to ", " to ", 1)
		if probes[phrase] == nil {
			phrases = append(phrases, phrase)
		}
		probes[phrase] = append(probes[phrase], after.subject(r))
	}
	slices.SortStableFunc(phrases, func(a, b string) int { return newFigures(b) - newFigures(a) })
	var shown, others []string
	for i, phrase := range phrases {
		if i < mostChanges {
			shown = append(shown, words.Join(probes[phrase], "and")+phrase)
		} else {
			others = append(others, probes[phrase]...)
		}
	}
	if len(others) > 0 {
		shown = append(shown, "and also changes "+words.Join(others, "and"))
	}
	return strings.Join(shown, "; ")
}

var inULP = regexp.MustCompile(`\S+ ULP`)

// newFigures is 1 if a change is to or from an error in ULP, -1 if that stays as it was, and else 0.
func newFigures(change string) int {
	figures := inULP.FindAllString(change, -1)
	if len(figures) == 2 && figures[0] == figures[1] {
		return -1
	}
	return min(len(figures), 1)
}

// nameFlags gives an option with many values once.
func nameFlags(flags []string) string {
	var names []string
	for rest := slices.Clone(flags); len(rest) > 0; {
		first, count := rest[0], len(rest)
		option, _, valued := strings.Cut(first, "=")
		rest = slices.DeleteFunc(rest[1:], func(flag string) bool { return valued && strings.HasPrefix(flag, option+"=") })
		name := "`" + first + "`"
		if others := count - len(rest) - 1; others > 0 {
			name += " (and " + words.Count(others, "other value") + ")"
		} else if isJoint(first) {
			name += " (only together)"
		}
		names = append(names, name)
	}
	if len(names) > mostNamed+1 {
		names = append(names[:mostNamed], fmt.Sprintf("%d more", len(names)-mostNamed))
	}
	return words.Join(names, "or")
}

func (e *exploration) notes(line *reports.Report) (notes []string) {
	var aside []string
	counts := e.tally()
	for _, kind := range []struct {
		count int
		what  string
	}{
		{counts[rejected], "rejected"}, {counts[otherCPU], "for another CPU"},
		{counts[failed], "with which the compiler or the program broke down"}, {counts[notRun], "whose code could not be run"},
	} {
		if kind.count > 0 {
			aside = append(aside, words.Thousands(kind.count)+" "+kind.what)
		}
	}
	if len(aside) > 0 {
		notes = append(notes, "Set aside among those tried: "+words.Join(aside, "and")+".")
	}
	if len(e.unvalued) > 0 {
		notes = append(notes, "Not tried, since their values are not listed: "+strings.Join(e.unvalued, " ")+".")
	}
	for _, r := range line.Results {
		if r.Status != verdict.OK {
			notes = append(notes, fmt.Sprintf("Left out, since it is %s under the line itself: %s.", r.Status, r.Probe))
		}
	}
	return append(notes, fmt.Sprintf("Probes: %s. Builds: %d.", strings.Join(e.options.Probes, " "), e.builds+1))
}

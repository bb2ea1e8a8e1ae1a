package triage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/reports"
)

// heading stands above the effects of one direction.
func (e *exploration) heading(direction string) string {
	switch {
	case direction == better:
		return "More precise:"
	case direction == worse:
		return "Less precise:"
	case e.start.every(func(r reports.Result) bool { return r.Baseline != nil }):
		return "Different (a figure is the distance from the baseline build, which may be the less precise):"
	}
	return "Different, and not simply more or less precise:"
}

// report has the line's results, and those of each effect's first flag. asked is the line in its own folder.
func (e *exploration) report(asked *Question, line *reports.Report, interrupted bool) *reports.Report {
	report, effects, counts := *line, e.effects(), e.tally()
	report.Answer, report.Tried, report.Partial = []string{}, counts.tried(), interrupted
	report.SetAside = &reports.SetAside{Rejected: counts[rejected], Failed: counts[failed], OtherCPU: counts[otherCPU], NotRun: counts[notRun]}
	for _, found := range effects {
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
	report.Summary = strings.Join(slices.Concat([]string{e.lead(asked, effects, interrupted)}, e.lines(effects)), "\n")
	report.Notes, report.Findings = slices.Concat(report.Notes, e.notes(line)), nil
	return &report
}

// lines has a line for each effect, under headings.
func (e *exploration) lines(effects []effect) (lines []string) {
	firstWith := map[string]string{}
	for i, found := range effects {
		if i == 0 || found.Precision != effects[i-1].Precision {
			lines = append(lines, e.heading(found.Precision))
		}
		text := e.describe(found)
		if like, known := firstWith[text]; known {
			text = "as `" + like + "`, but with other results on some inputs"
		} else {
			firstWith[text] = found.Flags[0]
		}
		lines = append(lines, "- "+nameFlags(found.Flags, "or")+": "+text+".")
	}
	return lines
}

// lead is the first sentence. It says all that narrowed the search, since an option may well change what was not watched.
func (e *exploration) lead(asked *Question, effects []effect, interrupted bool) string {
	counts, first := e.tally(), e.start.Results[0]
	opening := "Appended"
	if left := counts[untried] + e.unasked; interrupted && left > 0 {
		opening = "Interrupted with about " + words.Count(left, "option") + " to go: appended"
	} else if interrupted {
		opening = "Interrupted: appended"
	}
	clauses := []string{fmt.Sprintf("%s to %s, %s %s", opening, nameLine(first, asked.flags()), howManyChange(counts[changing], counts.tried()), e.watched(counts[changing] > 0))}
	gains := 0
	for _, found := range effects {
		if found.Precision == better {
			gains += len(slices.DeleteFunc(slices.Clone(found.Flags), isJoint))
		}
	}
	if gains > 0 && gains == counts[changing] {
		clauses[0] += ", for the better"
	} else if gains > 0 {
		clauses[0] += fmt.Sprintf(", %d of them for the better", gains)
	}
	if len(e.joint) > 0 {
		clauses = append(clauses, map[bool]string{true: "some more do so together", false: "but some do together"}[counts[changing] > 0])
	}
	if aside := counts.tried() - counts[quiet]; counts[changing] == 0 && aside > 0 {
		clauses = append(clauses, words.Thousands(aside)+" gave no results to compare")
	}
	if first.Measured == nil {
		clauses = append(clauses, "nothing was run, so only the verdicts read from the code were compared")
	} else if first.Basis == verdict.Emulated {
		clauses[0] += ", in emulation"
	}
	if !e.Listed {
		clauses = append(clauses, "these were a fixed list of candidates, since this toolchain does not list its options")
	}
	if len(e.chosen) > 0 {
		clauses = append(clauses, "only "+e.chosen.words()+" were tried")
	}
	return limited(strings.Join(clauses, "; "), e.start.Results...)
}

// nameLine says what the options were appended to, with a target that the flags do not show.
func nameLine(r reports.Result, flags []string) string {
	line := quoted(append([]string{r.Toolchain}, flags...))
	if r.Language == string(kernel.OpenCL) { // the compiler builds only the host side
		if line = "OpenCL's build options"; len(flags) > 0 {
			line += " " + quoted(flags)
		}
		return line + " on " + cmp.Or(r.Platform, r.Device, r.Target)
	}
	if r.Target != "cpu" && !strings.Contains(line, r.Target) {
		line += " for " + r.Target
	}
	return line
}

func howManyChange(changing, tried int) string {
	switch {
	case tried == 1 && changing == 0:
		return "the one option tried does not change"
	case tried == 1:
		return "the one option tried changes"
	}
	verb := "change"
	if changing <= 1 {
		verb = "changes"
	}
	return fmt.Sprintf("%s of the %s tried %s", cmp.Or(map[int]string{0: "none"}[changing], words.Thousands(changing)), words.Count(tried, "option"), verb)
}

// watched names what was compared: which probes, and on which inputs, if the user chose them.
func (e *exploration) watched(someChange bool) string {
	first, subject := e.start.Results[0], words.Join(e.options.Probes, "or")
	if n := len(e.options.Probes); n > 3 {
		subject = fmt.Sprintf("%s of %d probes", map[bool]string{true: "one or more", false: "any"}[someChange], n)
	} else if first.Own && n == 1 {
		subject = e.start.subject(first)
	}
	switch o := e.options; {
	case first.Measured == nil:
		return "the verdict on " + subject
	case len(o.At) > 0:
		subject += " on the operands given"
	case len(o.Regions) > 0 && o.Domain != "":
		subject += " on " + words.Join(o.Regions, "or") + " inputs in " + o.Domain
	case len(o.Regions) > 0:
		subject += " on " + words.Join(o.Regions, "or") + " inputs"
	case o.Domain != "":
		subject += " on inputs in " + o.Domain
	}
	return "the results of " + subject
}

// isJoint reports whether an entry of found has several options, and not one with an argument.
func isJoint(flag string) bool { return strings.Contains(flag, " -") && !strings.HasPrefix(flag, "-X") }

// mostNamed keeps an effect's line short. The JSON has all.
const mostNamed = 6

// describe names an effect's liberties, and the errors that change.
func (e *exploration) describe(found effect) string {
	var clauses []string
	if len(found.Gained) > 0 {
		clauses = append(clauses, "now "+words.Join(libertyVerbs(found.Gained, e.start, found.trial), "and"))
	}
	if len(found.Lost) > 0 {
		clauses = append(clauses, "no longer "+words.Join(libertyVerbs(found.Lost, found.trial, e.start), "or"))
	}
	clauses = append(clauses, e.errorChanges(found)...)
	if budget := e.options.Budget; budget != nil && found.meets() != e.start.meets() {
		clauses = append(clauses, map[bool]string{true: "meets", false: "misses"}[found.meets()]+" the budget")
	}
	return strings.Join(clauses, "; ")
}

// libertyVerbs words the liberties that with takes and without does not. Where other results of without do, it names the probes.
func libertyVerbs(liberties []verdict.Liberty, without, with trial) []string {
	verbs := words.Liberties(liberties)
	for n, liberty := range liberties {
		if without.every(func(r reports.Result) bool { return !Takes(r, liberty) }) {
			continue
		}
		var probes []string
		for i, r := range with.Results {
			if slices.Contains(newlyTaken(without.Results[i], r), liberty) {
				probes = append(probes, with.subject(r))
			}
		}
		if len(probes) > mostChanges {
			probes = []string{words.Count(len(probes), "probe")}
		}
		verbs[n] += " (in " + words.Join(probes, "and") + ")"
	}
	return verbs
}

// mostChanges is how many pairs of errors an effect's line gives.
const mostChanges = 3

const longestOldFigure = len(`a bound of 1.234 ULP (flushes subnormals)`)

// errorChanges is changes, with the probes that change alike named together, and figures first.
func (e *exploration) errorChanges(found effect) (clauses []string) {
	var phrases, steady, others []string
	probes := map[string][]string{}
	for i, r := range found.Results {
		if !slices.Contains(found.Probes, r.Probe) {
			continue
		}
		before, after := trial{new(*e.start.Report)}, trial{new(*found.Report)}
		before.Results, after.Results = before.Results[i:i+1], after.Results[i:i+1]
		name := after.subject(r)
		phrase := strings.ReplaceAll(strings.TrimPrefix(changes(before, after), name), " (fewer edge cases)", "")
		// The line's own edge cases can be many, and would stand again for each effect.
		if old := before.Results[0]; figure(old, &old) != figure(r, &r) && len(figure(old, &r)) > longestOldFigure {
			phrase = strings.Replace(phrase, figure(old, &r), figure(old, &old), 1)
		}
		// The clause on liberties tells of flushing.
		_, span, _ := strings.Cut(strings.ReplaceAll(phrase, " ("+verdict.FlushesSubnormals+")", ""), " from ")
		if still := figure(r, &r); span == "" || span == still+" to "+still {
			if len(steady) < mostChanges {
				steady = append(steady, name+" (still "+still+")")
			} else {
				others = append(others, name)
			}
			continue
		}
		phrase = strings.ReplaceAll(phrase, strconv.Quote(string(verdict.Flushes)), onlyFlushes(r))
		if probes[phrase] == nil {
			phrases = append(phrases, phrase)
		}
		probes[phrase] = append(probes[phrase], name)
	}
	slices.SortStableFunc(phrases, func(a, b string) int { return newFigures(b) - newFigures(a) })
	for i, phrase := range phrases {
		if i < mostChanges {
			clauses = append(clauses, words.Join(probes[phrase], "and")+phrase)
		} else {
			others = append(others, probes[phrase]...)
		}
	}
	if others = append(steady, others...); len(clauses) == 0 {
		return []string{"changes some results of " + words.Join(others, "and")}
	}
	clauses[0] = "takes " + clauses[0]
	if len(others) > 0 {
		clauses = append(clauses, "also changes "+words.Join(others, "and"))
	}
	return clauses
}

// onlyFlushes spells out the verdict flushes, which beside an error in ULP would read as a new fault.
func onlyFlushes(r reports.Result) string {
	switch {
	case r.Baseline != nil:
		return `"same bits but for flushing"`
	case strings.HasSuffix(r.Reference, verdict.StepwiseSuffix):
		return `"as written but for flushing"`
	}
	return `"correct but for flushing"`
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

// mostValues is how many values of one option are each named.
const mostValues = 3

// nameFlags gives an option with many values once.
func nameFlags(flags []string, conjunction string) string {
	var names []string
	for rest := slices.Clone(flags); len(rest) > 0; {
		first := rest[0]
		option, _, valued := strings.Cut(first, "=")
		others := slices.DeleteFunc(slices.Clone(rest[1:]), func(flag string) bool { return valued && strings.HasPrefix(flag, option+"=") })
		name := "`" + first + "`"
		if isJoint(first) {
			name, rest = name+" (only together)", rest[1:]
		} else if values := len(rest) - len(others); values > mostValues {
			name, rest = name+" (and "+words.Count(values-1, "other value")+")", others
		} else {
			rest = rest[1:]
		}
		names = append(names, name)
	}
	if len(names) > mostNamed+1 {
		names = append(names[:mostNamed], fmt.Sprintf("%d more", len(names)-mostNamed))
	}
	return words.Join(names, conjunction)
}

func (e *exploration) notes(line *reports.Report) (notes []string) {
	flags := map[fate][]string{}
	for _, o := range e.entries {
		flags[e.fateOf(o)] = append(flags[e.fateOf(o)], o.Flag)
	}
	for _, kind := range []struct {
		fate fate
		why  string
	}{
		{failed, "since the compiler or the program crashed or hung"}, {otherCPU, "for need of another CPU"},
		{notRun, "since the results cannot be compared with the line's"}, {rejected, "as rejected by the compiler"},
	} {
		// A few names out of hundreds that were rejected would tell nothing.
		if aside := flags[kind.fate]; kind.fate == rejected && len(aside) > mostNamed {
			notes = append(notes, "Set aside "+kind.why+": "+words.Count(len(aside), "option")+".")
		} else if len(aside) > 0 {
			notes = append(notes, "Set aside "+kind.why+": "+nameFlags(aside, "and")+".")
		}
	}
	if len(e.unvalued) > 0 {
		notes = append(notes, "Not tried, since their values are not listed: "+strings.Join(e.unvalued, " ")+".")
	}
	for _, r := range line.Results {
		if r.Status != verdict.OK {
			notes = append(notes, fmt.Sprintf("Left out, since it is %s under the line itself: %s.", r.Status, r.Probe))
		}
	}
	first := e.start.Results[0]
	if first.Language != string(kernel.OpenCL) {
		notes = append(notes, "Compiler: "+strings.TrimSpace(first.Toolchain+" "+first.Version)+".")
	}
	if first.Device != "" {
		notes = append(notes, "Device: "+first.Device+".")
	}
	return append(notes, fmt.Sprintf("Probes: %s. Builds: %d.", strings.Join(e.options.Probes, " "), e.builds+1))
}

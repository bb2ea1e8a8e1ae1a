package triage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/cmd/flagmatrix/internal/bisect"
	"github.com/flagmatrix/flagmatrix/internal/release"
	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// mostToldInFull is how many changes may each have the whole answer of both sides.
const mostToldInFull = 2

// telling gathers sentences, so that probes of which the same is true share one.
type telling struct {
	predicates []string
	probes     map[string][]string
}

func (t *telling) add(probe, predicate string) {
	if t.probes == nil {
		t.probes = map[string][]string{}
	}
	if t.probes[predicate] == nil {
		t.predicates = append(t.predicates, predicate)
	}
	t.probes[predicate] = append(t.probes[predicate], probe)
}

// lines has each predicate with its probes in place of the first %s.
func (t *telling) lines() (lines []string) {
	for _, predicate := range t.predicates {
		lines = append(lines, strings.Replace(predicate, "%s", words.Join(t.probes[predicate], "and"), 1))
	}
	return lines
}

// report has the results of every version tried. Its Boundaries are nil if no probe could be compared.
func (h *History) report(o matrix.Options, partial bool) *reports.Report {
	report := *h.tried[0].report
	report.Matrix, report.Results, report.Partial = "", nil, partial
	for _, v := range h.versions {
		if v.report == nil {
			report.Untried = append(report.Untried, v.label)
			continue
		}
		for _, r := range v.report.Results {
			r.Toolchain = h.name + "@" + v.label
			report.Results = append(report.Results, r)
		}
	}
	// The boundaries tell the changes, and go by the budget and by the order given.
	report.Findings = slices.DeleteFunc(reports.Findings(report.Results), func(f reports.Finding) bool { return f.Kind == "changed-in-version" })

	var changed, steady, unanswered telling
	var sides, notes []string
	for probe, first := range h.tried[0].report.Results {
		answered := h.answering(probe)
		if len(answered) < 2 {
			unanswered.add(first.Probe, "There is nothing to compare for %s: "+h.tooFew(probe, answered)+".")
			continue
		}
		if report.Boundaries == nil {
			report.Boundaries = []reports.Boundary{}
		}
		before, subject := len(report.Boundaries), words.Subject(first.Probe, answered[len(answered)-1].result(probe).Expression)
		for n, newer := range answered[1:] {
			older := answered[n]
			a, b := older.result(probe), newer.result(probe)
			text := change(a, b)
			if text == "" {
				continue
			}
			if report.Budget != nil {
				text += "; the budget is to be " + report.Budget.String()
			}
			between := h.between(older, newer)
			boundary := reports.Boundary{Probe: b.Probe, Last: older.label, First: newer.label, LastVersion: a.Version, FirstVersion: b.Version, Change: text}
			for _, v := range between {
				boundary.Between = append(boundary.Between, v.label)
			}
			report.Boundaries = append(report.Boundaries, boundary)
			changed.add(subject, fmt.Sprintf("%%s changed between %s %s and %s%s: %s%s.",
				h.name, older.number(probe), newer.number(probe), h.conditions(&report, a, b), text, gap(between)))
			for _, side := range []string{older.side(probe), newer.side(probe)} {
				if !slices.Contains(sides, side) {
					sides = append(sides, side)
				}
			}
			notes = append(notes, h.finer(older, newer))
		}
		if len(report.Boundaries) == before {
			steady.add(subject, h.steady(&report, probe, answered))
		}
	}
	lines := changed.lines()
	if len(report.Boundaries) <= mostToldInFull {
		lines = append(lines, sides...)
	}
	report.Summary = strings.Join(slices.Concat(lines, steady.lines(), unanswered.lines()), "\n")
	for _, note := range slices.Concat([]string{h.coverage(partial, report.Boundaries != nil)}, h.steppedRound(o), h.notes, notes) {
		if note != "" && !slices.Contains(report.Notes, note) {
			report.Notes = append(report.Notes, note)
		}
	}
	return &report
}

func (h *History) answering(probe int) (answered []*version) {
	for i, state := range h.states(probe) {
		if state == bisect.Answered {
			answered = append(answered, h.versions[i])
		}
	}
	return answered
}

func (h *History) between(older, newer *version) []*version {
	return h.versions[slices.Index(h.versions, older)+1 : slices.Index(h.versions, newer)]
}

// number is the compiler's own, which is finer than a range's. It stands beside a label that means something else.
func (v *version) number(probe int) string {
	own := v.result(probe).Version
	if release.Within(own, v.label) {
		return own
	} else if own == "" {
		return v.label
	}
	return v.label + " (version " + own + ")"
}

// side is one version's whole answer, as an item of a list.
func (v *version) side(probe int) string {
	r := v.result(probe)
	if r.Status != verdict.OK {
		return "- " + v.number(probe) + ": " + r.Probe + " is " + refusal(r) + "."
	}
	return "- " + v.number(probe) + ": " + v.report.Sentence(*r)
}

// gap keeps two sides from passing for neighbours.
func gap(between []*version) string {
	if len(between) == 0 {
		return ""
	}
	return "; there is no answer from " + labelsOf(between) + " between them"
}

// conditions are what a sentence about these results must not be quoted without.
func (h *History) conditions(report *reports.Report, results ...*reports.Result) string {
	text := " with no flags"
	if flags := h.line.flags(); len(flags) > 0 {
		text = " with " + shellwords.Quote(flags)
	}
	var targets, limits []string
	for _, r := range results {
		if r.Target != "default" && !slices.Contains(targets, r.Target) {
			targets = append(targets, r.Target)
		}
		switch r.Basis {
		case verdict.Emulated:
			limits = append(limits, "emulated")
		case verdict.Code, verdict.Driver:
			limits = append(limits, "not run")
		case verdict.Device, verdict.Table: // real results
		}
		if len(r.Caveats) > 0 {
			limits = append(limits, "with a caveat")
		}
		if r.Baseline != nil {
			limits = append(limits, "compared with "+r.Baseline.Name())
		}
	}
	if len(targets) > 0 {
		text += " on " + strings.Join(targets, " and then ")
	}
	if len(report.At) > 0 {
		limits = append(limits, "only for the "+words.Count(len(report.At), "input")+" given")
	} else if report.Domain != "" {
		limits = append(limits, "only for "+report.Domain)
	}
	if len(report.Region) > 0 {
		limits = append(limits, "only for "+words.Join(report.Region, "and")+" inputs")
	}
	if slices.Sort(limits); len(limits) > 0 {
		text += " (" + strings.Join(slices.Compact(limits), "; ") + ")"
	}
	return text
}

// steady names only the versions that answered, and in the same sentence those that did not.
func (h *History) steady(report *reports.Report, probe int, answered []*version) string {
	var numbers []string
	var results []*reports.Result
	for _, v := range answered {
		numbers, results = append(numbers, v.number(probe)), append(results, v.result(probe))
	}
	text := fmt.Sprintf("No change was found for %%s in %s %s%s: %s", h.name, words.Join(numbers, "and"), h.conditions(report, results...), sameness(report.Budget, results))
	rest := slices.DeleteFunc(slices.Clone(h.versions), func(v *version) bool { return slices.Contains(answered, v) })
	if untried := slices.DeleteFunc(slices.Clone(rest), (*version).wasTried); len(untried) > 0 {
		text += "; " + labelsOf(untried) + " " + wereNotTried(len(untried))
	}
	if silent := slices.DeleteFunc(rest, func(v *version) bool { return !v.wasTried() }); len(silent) > 0 {
		text += "; " + labelsOf(silent) + " gave no answer"
	}
	return text + "."
}

// sameness says what results that show no change have in common. It claims no more than was compared.
func sameness(budget *reports.Budget, results []*reports.Result) string {
	r := results[len(results)-1]
	some := func(is func(*reports.Result) bool) bool { return slices.ContainsFunc(results, is) }
	switch {
	case r.Status != verdict.OK:
		_, reason, _ := strings.Cut(refusal(r), ": ")
		return "each is " + string(r.Status) + " (" + reason + ")"
	case r.Budget != nil && r.Budget.Met:
		return "each is " + budget.String()
	case r.Budget != nil:
		return "none is " + budget.String()
	case some(func(r *reports.Result) bool { return r.Precision == nil }):
		return "the verdict is the same"
	case some(func(r *reports.Result) bool { return r.Precision.All.Open > 0 }):
		return "the code or its bounds are the same"
	case some(func(other *reports.Result) bool {
		return verdict.Figures(other.Precision) != verdict.Figures(r.Precision)
	}):
		return "the code is the same"
	}
	return "every figure is the same"
}

func wereNotTried(n int) string {
	if n == 1 {
		return "was not tried"
	}
	return "were not tried"
}

func (v *version) wasTried() bool { return v.report != nil }

func (h *History) tooFew(probe int, answered []*version) string {
	if len(answered) == 1 {
		return "only " + h.name + " " + answered[0].number(probe) + " gave an answer"
	}
	return "no version of " + h.name + " that was tried gave an answer"
}

// coverage says what was not tried, and what that may hide.
func (h *History) coverage(partial, compared bool) string {
	untried := slices.DeleteFunc(slices.Clone(h.versions), (*version).wasTried)
	switch {
	case len(untried) == 0:
		return ""
	case partial:
		return "Not tried before the interrupt: " + labelsOf(untried) + ". The same command goes on from here."
	case !compared:
		return "Not tried: " + labelsOf(untried) + ". --all tries every version."
	}
	return "Not tried: " + labelsOf(untried) + ". A change that a later version undid would be missed there; --all tries every version."
}

// steppedRound gives the reason of each version that was tried in vain.
func (h *History) steppedRound(o matrix.Options) []string {
	var notes []string
	var uninstalled []*version
	for _, v := range h.versions {
		if !v.wasTried() {
			continue
		}
		if !o.Install && v.uninstalled(o) {
			uninstalled = append(uninstalled, v)
			continue
		}
		var reasons telling
		for _, r := range v.report.Results {
			if why := whyNoAnswer(&r); why != "" {
				reasons.add(r.Probe, fmt.Sprintf("No answer for %%s from %s: %s.", v.label, why))
			}
		}
		notes = append(notes, reasons.lines()...)
	}
	if len(uninstalled) > 0 {
		notes = append(notes, "Not installed: "+labelsOf(uninstalled)+". With --install, history installs those that it needs.")
	}
	return notes
}

// finer names the range that narrows a change down, if conda has releases between its sides.
func (h *History) finer(older, newer *version) string {
	depth := release.Depth(newer.label) + 1
	all := h.shelf.In(release.Range{From: older.label + strings.Repeat(".0", max(depth-release.Depth(older.label), 0)), To: newer.label})
	// A version stands for its newest release.
	from := slices.IndexFunc(all, func(v string) bool { return !release.Within(v, older.label) }) - 1
	if from < 0 || len(h.between(older, newer)) > 0 || len(all)-from <= 2 {
		return ""
	}
	inside := all[from+1 : len(all)-1]
	return fmt.Sprintf("conda-forge also has %s, which %s: --versions %s narrows it down.",
		words.Join(inside, "and"), wereNotTried(len(inside)), release.Range{From: all[from], To: all[len(all)-1]})
}

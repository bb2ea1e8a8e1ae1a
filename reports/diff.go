package reports

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Changes is what differs between two reports.
type Changes struct {
	// Compared counts the results that both reports have.
	Compared int `json:"compared"`
	// Unanswered counts those of them that are unknown, or not ok, in both.
	Unanswered int `json:"unanswered,omitempty"`
	// Notes point out changed versions and devices.
	Notes []string `json:"notes"`
	// Changes holds the regressions, then the improvements, then the others.
	Changes []Change `json:"changes"`
	// Tolerance is how many ULP an error may grow without being a regression.
	Tolerance float64 `json:"tolerance,omitempty"`
	// same has the results that did not change.
	same []*Result
}

// ChangeKind says which way a result moved.
type ChangeKind string

// The kinds of change. A result that is worse in any way is a regression,
// however else it improved.
const (
	Regression  ChangeKind = "regression"
	Improvement ChangeKind = "improvement"
	OtherChange ChangeKind = "other"
)

var changeKinds = []ChangeKind{Regression, Improvement, OtherChange}

// Change is one result that differs. Old or New is nil where that report lacks
// it. Neither carries listings or plots.
type Change struct {
	Kind    ChangeKind `json:"kind"`
	Reasons []string   `json:"reasons"`
	Old     *Result    `json:"old"`
	New     *Result    `json:"new"`
	// deciding counts the first Reasons, those of its Kind.
	deciding int
}

// Regressed reports whether there is a regression.
func (c *Changes) Regressed() bool {
	return slices.ContainsFunc(c.Changes, func(c Change) bool { return c.Kind == Regression })
}

// Diff compares two whole reports. It matches results by toolchain name, target,
// flags and probe, and ignores a name's @version where that leaves one match.
// Two answers of ask are compared whatever their compilers and flags, and two audits also file by file.
// It refuses a partial report, a shard,
// reports whose inputs differ, a model against an envelope, and reports that have no answer to compare.
func Diff(older, newer *Report) (*Changes, error) { return DiffWithin(older, newer, 0) }

// DiffWithin is Diff, but an error or a bound that grows by at most tolerance, in ULP, is no regression.
func DiffWithin(older, newer *Report, tolerance float64) (*Changes, error) {
	if err := cmp.Or(older.whole("old"), newer.whole("new")); err != nil {
		return nil, err
	}
	if len(older.Results) == 0 {
		return nil, errors.New("the old report has no results to compare with")
	}
	older, newer, settingNotes := alike(older, newer)
	olds := distinct(older.Results)
	m, err := match(olds, distinct(newer.Results))
	if err != nil {
		return nil, err
	}
	if older.Summary != "" && newer.Summary != "" {
		m.pairCommands()
	}
	c := &Changes{Changes: []Change{}, Tolerance: tolerance}
	oldFiles, newFiles := readAudits(older.Results, newer.Results)
	moved := moves(oldFiles, newFiles, m.partner)
	var compared []move
	for _, a := range olds {
		switch b := m.partner[a]; {
		case oldFiles.dispersed(a, b, newFiles):
		case b == nil:
			c.add(a, nil, []difference{{Regression, "the result is gone"}})
		default:
			c.add(a, b, compare(a, b, tolerance))
			compared = append(compared, move{a, b})
		}
	}
	var notes groups[string, bool]
	for _, pair := range compared {
		for _, note := range circumstances(pair.from, pair.to) {
			notes.add(note)
		}
	}
	for _, note := range m.replacements() {
		notes.add(note)
	}
	for pair, files := range moved.all {
		c.addMove(pair, files)
		for _, caveat := range absent(pair.to.Caveats, pair.from.Caveats) {
			notes.add(newCaveat(joinSome(files, "and", 8), caveat))
		}
		compared = append(compared, pair)
	}
	c.addNew(newer, m, peers(olds), oldFiles, newFiles)
	c.Compared, c.Notes = len(compared), slices.Concat([]string{}, settingNotes, notes.keys, fileNotes(oldFiles, newFiles, moved))
	slices.SortStableFunc(c.Changes, func(a, b Change) int { return rank(changeKinds, a.Kind) - rank(changeKinds, b.Kind) })
	if err := c.checkEvidence(older, newer, compared); err != nil {
		return nil, err
	}
	return c, nil
}

// addNew reports the results, and an audit's files, that the old report lacks.
func (c *Changes) addNew(newer *Report, m *matching, peersOf func(*Result) []*Result, oldFiles, newFiles *audited) {
	unmatched := map[*Result]bool{}
	for _, b := range m.newer {
		unmatched[b] = true
	}
	for i := range newer.Results {
		b := &newer.Results[i]
		if !c.addNewFiles(b, peersOf(b), oldFiles, newFiles) && unmatched[b] && !newFiles.dispersed(b, nil, oldFiles) {
			c.add(nil, b, []difference{{OtherChange, "the result is new"}})
		}
	}
}

// checkEvidence refuses a comparison that would pass, or fail, for no reason that the builds give.
func (c *Changes) checkEvidence(older, newer *Report, compared []move) error {
	evidence := false
	var unanswered []string
	var unlike error
	for _, pair := range compared {
		a, b := pair.from, pair.to
		if unlikeReferences(a, b) {
			unlike = fmt.Errorf("the reports cannot be compared: %s is judged against %s in the old one, and against %s in the new; "+
				"give both the same --exact and --reference", b.Probe, shorten(a.Reference, 200), shorten(b.Reference, 200))
			continue
		}
		if why := incomparable(older, newer, a, b); why != "" {
			return fmt.Errorf("the reports' inputs differ too much to compare: %s; run both with the same --inputs, --seed, --at, --domain and --region", why)
		}
		if why := unlikeModels(older, newer, a, b); why != "" {
			return fmt.Errorf("the reports cannot be compared: %s; run both with the same --model", why)
		}
		// What is correct cannot have got worse, whatever it was.
		evidence = evidence || a.answered() && b.answered() || b.Verdict == verdict.Correct
		if !a.answered() && !b.answered() {
			c.Unanswered, unanswered = c.Unanswered+1, append(unanswered, b.Toolchain+" ("+b.word()+")")
		}
	}
	if !evidence && !c.Regressed() {
		return cmp.Or(unlike, errors.New("there is nothing to compare: no result has an answer in both reports; flagmatrix report shows why"))
	}
	if c.Unanswered > 0 {
		c.Notes = append(c.Notes, "Without an answer in either report: results of "+
			joinSome(slices.Compact(slices.Sorted(slices.Values(unanswered))), "and", 8)+".")
	}
	return nil
}

func (r *Result) answered() bool { return r.Status == verdict.OK && r.Verdict != verdict.Unknown }

func (r *Report) whole(which string) error {
	switch {
	case r.Partial:
		return fmt.Errorf("the %s report is partial: its run was interrupted; run it again to the end", which)
	case r.isPart():
		return fmt.Errorf("the %s report is only shard %d of %d; merge the shards first", which, r.Shard.Index, r.Shard.Count)
	}
	return nil
}

func (c *Changes) add(a, b *Result, differences []difference) {
	if len(differences) == 0 {
		c.same = append(c.same, withoutBulk(b))
		return
	}
	slices.SortStableFunc(differences, func(a, b difference) int { return rank(changeKinds, a.kind) - rank(changeKinds, b.kind) })
	change := Change{Kind: differences[0].kind, Old: withoutBulk(a), New: withoutBulk(b)}
	for _, d := range differences {
		change.Reasons = append(change.Reasons, d.reason)
		if d.kind == change.Kind {
			change.deciding++
		}
	}
	c.Changes = append(c.Changes, change)
}

func withoutBulk(r *Result) *Result {
	if r == nil {
		return nil
	}
	r = withLists(*r)
	r.Code, r.SASS = nil, nil
	if r.Measured != nil {
		m := *r.Measured
		m.Histogram, m.Binades, r.Measured = nil, nil, &m
	}
	if r.Precision != nil {
		p := *r.Precision
		p.Histogram, p.Map, r.Precision = nil, nil, &p
	}
	return r
}

// incomparable says why two results' figures would differ by their inputs
// alone. A report need not record its settings, so the counts are checked too.
func incomparable(older, newer *Report, a, b *Result) string {
	m, n := a.figures(), b.figures()
	if m.Inputs == 0 || n.Inputs == 0 {
		return ""
	}
	versus := func(option, old, now string) string {
		return fmt.Sprintf("%s is %s in the old one and %s in the new", option, cmp.Or(old, "not given"), cmp.Or(now, "not given"))
	}
	// The same setting may give a run on a device more inputs than an emulated one.
	byBasis := a.Basis != b.Basis && older.Inputs != "" && older.Inputs == newer.Inputs
	switch {
	case a.Table.operands() != b.Table.operands():
		return "the operands of " + a.Table.name() + " are not those of " + b.Table.name()
	case !sameSet(older.At, newer.At):
		return versus("--at", joinSome(older.At, "and", 4), joinSome(newer.At, "and", 4))
	case older.Domain != newer.Domain:
		return versus("--domain", older.Domain, newer.Domain)
	case !sameSet(asStrings(older.Region), asStrings(newer.Region)):
		return versus("--region", strings.Join(asStrings(older.Region), ","), strings.Join(asStrings(newer.Region), ","))
	case max(m.Inputs, n.Inputs)-min(m.Inputs, n.Inputs) > max(m.Inputs, n.Inputs)/10 && !byBasis:
		return fmt.Sprintf("%s had %s, and now has %s", a.name(), count(m.Inputs, "input"), thousands(n.Inputs))
	case older.Seed != newer.Seed && older.recordsSeed() && newer.recordsSeed() && len(older.At) == 0 && (!m.Exhaustive || !n.Exhaustive):
		return versus("--seed", fmt.Sprint(older.Seed), fmt.Sprint(newer.Seed))
	}
	return ""
}

// recordsSeed tells a seed of 0 from none.
func (r *Report) recordsSeed() bool { return r.Seed != 0 || r.Inputs != "" }

// circumstances are what changed around a result, and may explain it.
func circumstances(a, b *Result) []string {
	var notes []string
	if a.Toolchain != b.Toolchain || a.Version != b.Version && a.Version != "" && b.Version != "" {
		notes = append(notes, fmt.Sprintf("%s is compared with %s.", joinPresent(" ", a.Toolchain, a.Version), joinPresent(" ", b.Toolchain, b.Version)))
	}
	if old, now := a.settledTarget(), b.settledTarget(); old != now && old != "" && now != "" {
		notes = append(notes, fmt.Sprintf("The target %s is compared with %s.", old, now))
	}
	where := b.Toolchain + labelled(" on ", b.Target)
	if a.Device != b.Device && a.Verdict != "" && b.Verdict != "" {
		notes = append(notes, fmt.Sprintf("The device changed for %s: from %s to %s. Changes may come from it, not from the toolchain.",
			where, cmp.Or(a.Device, "none"), cmp.Or(b.Device, "none")))
	}
	notes = slices.Concat(notes, modelChange(a, b, where), precisionNotes(a, b, where))
	if a.Basis == b.Basis && !b.repeats(a) && b.doubtSince(a) != "" {
		notes = append(notes, fmt.Sprintf("For %s under %s, a change may be only because %s.", b.Probe, where, b.doubtSince(a)))
	}
	if old, now := a.question().flags, b.question().flags; old != now {
		notes = append(notes, fmt.Sprintf("The flags changed for %s: from %s to %s.", where, cmp.Or(old, "none"), cmp.Or(now, "none")))
	}
	for _, caveat := range absent(b.Caveats, a.Caveats) {
		notes = append(notes, newCaveat(where, caveat))
	}
	settings := func(r *Result) string {
		return cmp.Or(joinPresent("; ", labelled("compile: ", shellwords.Quote(r.CompileFlags)), labelled("link: ", shellwords.Quote(r.LinkFlags)),
			labelled("env: ", r.envLine()), labelled("platform: ", r.Platform)), "none")
	}
	if old, now := settings(a), settings(b); old != now {
		notes = append(notes, fmt.Sprintf("The other settings changed for %s: from %s to %s.", where, old, strings.TrimSuffix(now, ".")))
	}
	return notes
}

func newCaveat(where, caveat string) string {
	return fullStop("There is a new caveat for " + where + ": " + caveat)
}

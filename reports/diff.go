package reports

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
)

// Changes is what differs between two reports.
type Changes struct {
	// Compared counts the results that both reports have.
	Compared int `json:"compared"`
	// Notes point out changed versions and devices.
	Notes []string `json:"notes"`
	// Changes holds the regressions, then the improvements, then the others.
	Changes []Change `json:"changes"`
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
}

// Regressed reports whether there is a regression.
func (c *Changes) Regressed() bool {
	return slices.ContainsFunc(c.Changes, func(c Change) bool { return c.Kind == Regression })
}

// Diff compares two whole reports. It matches results by toolchain name, target,
// flags and probe, and ignores a name's @version where that leaves one match.
// It refuses a partial report, a shard, and reports whose inputs differ.
func Diff(older, newer *Report) (*Changes, error) {
	if err := cmp.Or(older.whole("old"), newer.whole("new")); err != nil {
		return nil, err
	}
	if len(older.Results) == 0 {
		return nil, errors.New("the old report has no results to compare with")
	}
	olds := distinct(older.Results)
	m, err := match(olds, distinct(newer.Results))
	if err != nil {
		return nil, err
	}
	c := &Changes{Compared: len(m.partner), Notes: []string{}, Changes: []Change{}}
	var notes groups[string, bool]
	for _, a := range olds {
		b := m.partner[a]
		if b == nil {
			c.add(a, nil, []difference{{Regression, "the result is gone"}})
			continue
		}
		if why := incomparable(older, newer, a, b); why != "" {
			return nil, fmt.Errorf("the reports' inputs differ too much to compare: %s; run both with the same --inputs, --seed, --at and --domain", why)
		}
		c.add(a, b, compare(a, b))
		for _, note := range circumstances(a, b) {
			notes.add(note)
		}
	}
	for _, b := range m.newer {
		c.add(nil, b, []difference{{OtherChange, "the result is new"}})
	}
	c.Notes = append(c.Notes, notes.keys...)
	slices.SortStableFunc(c.Changes, func(a, b Change) int { return rank(changeKinds, a.Kind) - rank(changeKinds, b.Kind) })
	return c, nil
}

func (r *Report) whole(which string) error {
	switch {
	case r.Partial:
		return fmt.Errorf("the %s report is partial: its run was interrupted; run it again to the end", which)
	case r.Shard != nil && r.Shard.Count != 1:
		return fmt.Errorf("the %s report is only shard %d of %d; merge the shards first", which, r.Shard.Index, r.Shard.Count)
	}
	return nil
}

func (c *Changes) add(a, b *Result, differences []difference) {
	if len(differences) == 0 {
		return
	}
	slices.SortStableFunc(differences, func(a, b difference) int { return rank(changeKinds, a.kind) - rank(changeKinds, b.kind) })
	change := Change{Kind: differences[0].kind, Old: withoutBulk(a), New: withoutBulk(b)}
	for _, d := range differences {
		change.Reasons = append(change.Reasons, d.reason)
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
	case !sameSet(older.At, newer.At):
		return versus("--at", joinSome(older.At, "and", 4), joinSome(newer.At, "and", 4))
	case older.Domain != newer.Domain:
		return versus("--domain", older.Domain, newer.Domain)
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
	where := b.Toolchain + labelled(" on ", b.Target)
	if a.Device != b.Device && a.Verdict != "" && b.Verdict != "" {
		notes = append(notes, fmt.Sprintf("The device changed for %s: from %s to %s. Changes may come from it, not from the toolchain.",
			where, cmp.Or(a.Device, "none"), cmp.Or(b.Device, "none")))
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

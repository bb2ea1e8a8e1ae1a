package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// A kind of finding gives at most this many, and then a count of the rest.
const mostFindings = 10

// rules are the kinds of finding, in the order in which they are told.
var rules = []struct {
	kind string
	most int // or 0 for all
	find func(*study) []string
}{
	{"changed-in-version", 0, (*study).versionChanges},
	{"needs-another-flag", mostFindings, (*study).needsAnother},
	{"verdict-unchanged", mostFindings, (*study).verdictUnchanged},
	{"no-effect", mostFindings, (*study).noEffect},
	{"spellings-differ", mostFindings, (*study).spellings},
	{"layers-disagree", mostFindings, (*study).disagreements},
	{"not-promised", mostFindings, (*study).unpromised},
	{"flag-warning", mostFindings, (*study).warnings},
}

// study is the results, and the comparisons that several rules need.
type study struct {
	*layout
	trials []trial
}

// Findings says what the results show together. It draws on nothing but them.
func Findings(results []Result) []Finding {
	l := arrange(results)
	s := &study{l, l.trials()}
	var findings []Finding
	for _, rule := range rules {
		messages := rule.find(s)
		if rule.most > 0 && len(messages) > rule.most+1 {
			rest := fmt.Sprintf("There are %s more findings of the kind %s; a smaller matrix shows them.", thousands(len(messages)-rule.most), rule.kind)
			messages = append(messages[:rule.most], rest)
		}
		for _, message := range messages {
			findings = append(findings, Finding{rule.kind, message})
		}
	}
	return findings
}

// decided reports whether a result has a verdict that can be compared.
func (r *Result) decided() bool { return r.Status == verdict.OK && r.Verdict != verdict.Unknown }

// settled reports whether the verdict alone says how precise a result is. Of the others,
// approximate may be better or worse than misrounds.
func (r *Result) settled() bool { return r.Verdict == verdict.Correct || r.Verdict == verdict.Flushes }

// is writes a verdict as a predicate of one probe.
func is(v Verdict) string {
	if v == verdict.Flushes || v == verdict.Misrounds {
		return string(v)
	}
	return "is " + string(v)
}

// adjective writes a verdict as what a flag makes or leaves a probe.
func (l *layout) adjective(v Verdict) string {
	switch v {
	case verdict.Flushes:
		return "flushing subnormals"
	case verdict.Misrounds:
		return l.says("not correctly rounded")
	case verdict.Correct, verdict.Approximate, verdict.Unknown: // adjectives already
	}
	return string(v)
}

// otherSpelling pairs the operations that have the same exact value.
var otherSpelling = map[string]string{"sqrt": "std_sqrt", "rsqrt": "inv_sqrt"}

func (s *study) spellings() []string {
	var differing groups[string, int]
	for i := range s.results {
		a := &s.results[i]
		operation, t, _ := strings.Cut(a.Probe, ".")
		other, ok := otherSpelling[operation]
		if !ok {
			continue
		}
		if j, ok := s.rowOf[i].byProbe[other+"."+t]; ok {
			if b := &s.results[j]; a.decided() && b.decided() && a.Verdict != b.Verdict {
				contrast := fmt.Sprintf("%s %s but %s %s", a.Probe, is(a.Verdict), b.Probe, is(b.Verdict))
				if by := morePrecise[b.standing(a)]; by != "" && !a.settled() && !b.settled() {
					contrast += " and is " + by
				}
				differing.add(contrast, i)
			}
		}
	}
	var messages []string
	for contrast, results := range differing.all {
		messages = append(messages, fmt.Sprintf("Two spellings differ: %s, under %s.", contrast, describe(s.blocks(results, true), 3, block.builds)))
	}
	return messages
}

func (s *study) disagreements() []string {
	var same groups[string, int]
	for i := range s.results {
		if l := s.results[i].Layers; l != nil && l.Disagreement != "" {
			same.add(l.Disagreement, i)
		}
	}
	var messages []string
	for sentence, results := range same.all {
		messages = append(messages, fmt.Sprintf("For %s, %s", s.scope(results, 3), fullStop(sentence)))
	}
	return messages
}

func (s *study) unpromised() []string {
	var results []int
	for i := range s.results {
		if s.results[i].unpromised() {
			results = append(results, i)
		}
	}
	if len(results) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("These are %s, so another device or driver may differ: %s.", notPromised, s.scope(results, 6))}
}

func (s *study) warnings() []string {
	var same groups[string, int]
	for i := range s.results {
		for _, warning := range s.results[i].Warnings {
			same.add(warning, i)
		}
	}
	var messages []string
	for warning, results := range same.all {
		// A warning is about a build, whichever of its probes kept it.
		var builds []string
		for _, b := range s.blocks(results, true) {
			if name := b.builds(); !slices.Contains(builds, name) && len(builds) < 3 {
				builds = append(builds, name)
			}
		}
		messages = append(messages, fmt.Sprintf("The compiler warns, under %s: %s", strings.Join(builds, "; "), warning))
	}
	return messages
}

package matrix

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/spec"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/matrix/internal/tomlfile"
	"github.com/flagmatrix/flagmatrix/reports"
)

var (
	selectorKeys  = []string{"toolchain", "target", "probe", "with", "without"}
	conditionKeys = []string{"status", "verdict", "promise", "basis", "min_inputs", "spec", "max_ulp", "max_abs", "max_rel", "same_as_previous"}
)

func readSelector(t tomlfile.Table, own *ownProbes) reports.Selector {
	s := reports.Selector{
		Toolchain: readGlobs(t, "toolchain"), Target: readGlobs(t, "target"),
		With: t.Words("with"), Without: t.Words("without"),
	}
	// Patterns become names, so that every spelling that probes takes works here.
	for _, pattern := range t.Strings("probe") {
		selected, err := own.choose(pattern)
		if err != nil {
			t.FailItem("probe", pattern, err)
		}
		for _, p := range selected {
			s.Probe = append(s.Probe, p.Name)
		}
	}
	// An empty selector would select everything, which is not what it says.
	for key, list := range map[string][]string{
		"toolchain": s.Toolchain, "target": s.Target, "probe": t.Strings("probe"), "with": s.With, "without": s.Without,
	} {
		if t.Has(key) && len(list) == 0 {
			t.Failf(key, "%s is empty: leave it out to select everything", key)
		}
	}
	return s
}

func readGlobs(t tomlfile.Table, key string) []string {
	globs := t.Strings(key)
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil {
			t.FailItem(key, glob, fmt.Errorf("%q is not a glob: %w", glob, err))
		}
	}
	return globs
}

func readExpectation(t tomlfile.Table, own *ownProbes) reports.Expectation {
	t.Allow(slices.Concat(selectorKeys, conditionKeys, []string{"allow_flush", "region"})...)
	e := reports.Expectation{
		Line: t.Line(), Selector: readSelector(t, own),
		Status: readChoices(t, "status", verdict.Statuses), Verdict: readChoices(t, "verdict", verdict.Verdicts),
		Promise: readChoices(t, "promise", verdict.Promises), Basis: readChoices(t, "basis", verdict.Bases),
		Spec: t.String("spec"), AllowFlush: t.Bool("allow_flush"), Region: readChoices(t, "region", verdict.Regions),
		MaxULP: readLimit(t, "max_ulp"), MaxAbs: readLimit(t, "max_abs"), MaxRel: readLimit(t, "max_rel"),
		SameAsPrevious: t.Bool("same_as_previous"),
	}
	e.ProbePatterns = map[string][]string{}
	for _, pattern := range t.Strings("probe") {
		selected, _ := own.choose(pattern) // readSelector has checked it
		for _, p := range selected {
			e.ProbePatterns[pattern] = append(e.ProbePatterns[pattern], p.Name)
		}
	}
	if !slices.ContainsFunc(conditionKeys, t.Has) {
		t.Failf("", "an [[expect]] needs a condition: %s", strings.Join(conditionKeys, ", "))
	}
	if t.Value("same_as_previous") == false {
		t.Failf("same_as_previous", "same_as_previous = false would check nothing: leave it out")
	}
	if t.Has("spec") {
		if _, err := spec.Find(e.Spec); err != nil {
			t.Failf("spec", "%v", err)
		}
	}
	if t.Has("min_inputs") {
		n := t.Float("min_inputs")
		if !(n >= 1 && n <= 1<<53 && n == math.Trunc(n)) {
			t.Failf("min_inputs", "min_inputs needs a whole number from 1 up")
		}
		e.MinInputs = uint64(n)
	}
	limited := limitCount(budgetOf(&e)) > 0
	if t.Has("allow_flush") && !limited {
		t.Failf("allow_flush", "allow_flush only applies to max_ulp, max_abs and max_rel; a spec has its own rule for subnormals")
	}
	if t.Has("region") && !limited && !t.Has("spec") {
		t.Failf("region", "region only applies to max_ulp, max_abs, max_rel and spec")
	}
	return e
}

func readLimit(t tomlfile.Table, key string) *float64 {
	if !t.Has(key) {
		return nil
	}
	limit := t.Float(key)
	if err := checkLimit(key, &limit); err != nil {
		t.Failf(key, "%v", err)
	}
	return &limit
}

func readChoices[T ~string](t tomlfile.Table, key string, allowed []T) []T {
	names := words.Strings(allowed)
	var chosen []T
	for _, name := range t.Strings(key) {
		if !slices.Contains(names, strings.ToLower(name)) {
			t.FailItem(key, name, fmt.Errorf("unknown %s %q (there are %s)%s",
				key, name, strings.Join(names, ", "), suggest.Hint(name, names)))
		}
		chosen = append(chosen, T(strings.ToLower(name)))
	}
	if t.Has(key) && len(chosen) == 0 {
		t.Failf(key, "%s needs at least one of %s", key, strings.Join(names, ", "))
	}
	return chosen
}

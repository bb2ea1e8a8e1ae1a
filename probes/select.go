package probes

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
)

// Select is SelectFrom for catalogue 1.
func Select(patterns []string, own []Probe) ([]Probe, error) { return SelectFrom(1, patterns, own) }

// SelectFrom returns the probes that patterns name, among the built-in ones and
// own, in the patterns' order and each once. A pattern is NAME.TYPE, where either
// part may be a glob, or a bare NAME for all its types.
//
// Catalogue 0 means 1. A probe of a later catalogue is selected only by a pattern
// that is no glob and would otherwise select nothing. One of own hides a built-in
// probe of the same name.
func SelectFrom(catalogue int, patterns []string, own []Probe) ([]Probe, error) {
	if catalogue < 0 || catalogue > LatestCatalogue {
		return nil, fmt.Errorf("there is no catalogue %d: use 1 or %d", catalogue, LatestCatalogue)
	}
	hidden, ownByName := map[string]bool{}, byOperation(own)
	for _, p := range own {
		hidden[strings.ToLower(p.Name)] = true
	}
	shown := func(builtIn []Probe) []Probe {
		return slices.DeleteFunc(slices.Clone(builtIn), func(p Probe) bool { return hidden[p.Name] && p.Since() > 1 })
	}
	var chosen []Probe
	seen := map[string]bool{}
	for _, pattern := range patterns {
		pattern = strings.TrimSpace(pattern)
		// Only a glob or a mistake needs a look at every probe.
		name, _ := splitProbeName(strings.ToLower(pattern))
		candidates := append(shown(catalogueByOperation()[name]), ownByName[name]...)
		if len(candidates) == 0 {
			candidates = append(shown(All()), own...)
		}
		matches, err := matchInCatalogue(catalogue, pattern, candidates)
		if err != nil {
			return nil, err
		}
		for _, p := range matches {
			if !seen[p.Name] {
				seen[p.Name] = true
				chosen = append(chosen, p)
			}
		}
	}
	return chosen, nil
}

// byOperation indexes probes by their names, in lower case and without the type.
func byOperation(list []Probe) map[string][]Probe {
	index := map[string][]Probe{}
	for _, p := range list {
		name, _ := splitProbeName(strings.ToLower(p.Name))
		index[name] = append(index[name], p)
	}
	return index
}

var catalogueByOperation = sync.OnceValue(func() map[string][]Probe { return byOperation(catalogue()) })

func matchInCatalogue(catalogue int, pattern string, known []Probe) ([]Probe, error) {
	if catalogue == LatestCatalogue {
		return matchProbes(pattern, known)
	}
	if matches, err := matchProbes(pattern, inFirstCatalogue(known)); err == nil {
		return matches, nil
	}
	matches, err := matchProbes(pattern, known)
	if err == nil && strings.ContainsAny(pattern, `*?[\`) {
		return nil, fmt.Errorf("%q matches only probes of catalogue %d, such as %s: name them in full, "+
			"or use --catalogue %[2]d, or catalogue = %[2]d in a matrix file", pattern, LatestCatalogue, matches[0].Name)
	}
	return matches, err
}

func matchProbes(pattern string, known []Probe) ([]Probe, error) {
	if pattern == "" {
		return nil, fmt.Errorf("a probe's name is empty: use NAME.TYPE, such as sqrt.f32")
	}
	nameGlob, typeGlob := splitProbeName(pattern)
	if t, err := number.ParseType(typeGlob); err == nil {
		typeGlob = t.String()
	}
	for _, glob := range []string{nameGlob, typeGlob} {
		if _, err := path.Match(glob, ""); err != nil {
			return nil, fmt.Errorf("probe %q is not a valid glob: check its brackets and backslashes", pattern)
		}
	}
	named := slices.DeleteFunc(slices.Clone(known), func(p Probe) bool {
		name, _ := splitProbeName(p.Name)
		return !globMatches(nameGlob, name)
	})
	// Case matters only where it tells two of the user's expressions apart.
	if exact := slices.DeleteFunc(slices.Clone(named), func(p Probe) bool {
		return !strings.HasPrefix(p.Name, nameGlob+".")
	}); len(inFirstCatalogue(exact)) > 0 {
		named = exact
	}
	var matches []Probe
	var otherTypes []string
	for _, p := range named {
		if globMatches(typeGlob, p.Type.String()) {
			matches = append(matches, p)
		} else if !slices.Contains(otherTypes, p.Type.String()) {
			otherTypes = append(otherTypes, p.Type.String())
		}
	}
	switch {
	case len(matches) > 0:
		return matches, nil
	case len(named) > 0:
		return nil, fmt.Errorf("unknown probe %q: %s has the types %s%s",
			pattern, nameGlob, strings.Join(otherTypes, ", "), nearestProbe(nameGlob, typeGlob, named))
	}
	return nil, fmt.Errorf("unknown probe %q%s", pattern, nearestProbe(nameGlob, typeGlob, known))
}

// nearestProbe suggests a name in the form that was typed, with a type or without.
func nearestProbe(name, typeName string, known []Probe) string {
	var bare, full []string
	for _, p := range known {
		own, _ := splitProbeName(p.Name)
		bare, full = append(bare, own), append(full, p.Name)
	}
	switch {
	case typeName == "*":
		return suggest.Hint(name, append(bare, full...)) // sqrt_f32 is nearest to a full name
	case suggest.Hint(name, bare) == "":
		return "" // a shared type alone does not make two names alike
	}
	return suggest.Hint(name+"."+typeName, full)
}

// splitProbeName splits NAME.TYPE. A bare NAME has the type *.
func splitProbeName(full string) (name, typeName string) {
	if i := strings.LastIndexByte(full, '.'); i >= 0 {
		return full[:i], full[i+1:]
	}
	return full, "*"
}

func globMatches(glob, name string) bool {
	ok, _ := path.Match(strings.ToLower(glob), strings.ToLower(name)) // the glob has been checked
	return ok
}

package matrix

import (
	"strings"

	"github.com/flagmatrix/flagmatrix/probes"
)

// maxHints is more than the mistakes that are shown. Each hint costs a look at every probe.
const maxHints = 20

// ownProbes are a file's expressions, indexed so that a pattern that names one
// costs the same however many there are.
type ownProbes struct {
	all       []probes.Probe
	byName    map[string][]probes.Probe // in lower case, without the type
	mistakes  int
	catalogue int
}

func (o *ownProbes) add(name string, p probes.Probe) {
	name = strings.ToLower(name)
	o.all, o.byName[name] = append(o.all, p), append(o.byName[name], p)
}

// choose is probes.SelectFrom for one pattern.
func (o *ownProbes) choose(pattern string) ([]probes.Probe, error) {
	name, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(pattern)), ".")
	if isGlob(name) {
		return probes.SelectFrom(o.catalogue, []string{pattern}, o.all)
	}
	selected, err := probes.SelectFrom(o.catalogue, []string{pattern}, o.byName[name])
	if err != nil && o.mistakes < maxHints {
		o.mistakes++
		return probes.SelectFrom(o.catalogue, []string{pattern}, o.all)
	}
	return selected, err
}

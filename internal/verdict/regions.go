package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/suggest"
)

// ParseRegions checks the names of regions, and gives each once, in the order of Regions.
func ParseRegions(names []Region) ([]Region, error) {
	var known []string
	for _, region := range Regions {
		known = append(known, string(region))
	}
	named := map[Region]bool{}
	for _, name := range names {
		plain := strings.ToLower(strings.TrimSpace(string(name)))
		if !slices.Contains(known, plain) {
			return nil, fmt.Errorf("unknown region %q (there are %s)%s", name, strings.Join(known, ", "), RegionHint(plain))
		}
		named[Region(plain)] = true
	}
	if len(named) == 0 {
		return nil, nil
	}
	return slices.DeleteFunc(slices.Clone(Regions), func(region Region) bool { return !named[region] }), nil
}

// RegionHint ends the error for a name that is no region's.
func RegionHint(typed string) string {
	var known []string
	for _, region := range Regions {
		known = append(known, string(region))
	}
	if strings.HasPrefix(strings.ToLower(typed), "norm") { // by its letters it is nearest to its opposite
		typed = string(Ordinary)
	}
	return suggest.Hint(typed, known)
}

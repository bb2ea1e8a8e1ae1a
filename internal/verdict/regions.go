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
			return nil, fmt.Errorf("unknown region %q (there are %s)%s", name, strings.Join(known, ", "), suggest.Hint(plain, known))
		}
		named[Region(plain)] = true
	}
	if len(named) == 0 {
		return nil, nil
	}
	return slices.DeleteFunc(slices.Clone(Regions), func(region Region) bool { return !named[region] }), nil
}

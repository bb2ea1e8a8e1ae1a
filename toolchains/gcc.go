package toolchains

import (
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

var gccFamily = family{
	name:       gcc,
	version:    gccVersion,
	languages:  []kernel.Language{kernel.C, kernel.CXX},
	dryRun:     "-###",
	plumb:      plumbHost,
	candidates: gccCandidates,
}

var gccRelease = matchVersion(`^\S+ \(.*?\) ([0-9]+\.[0-9][0-9.]*)`)

// gccVersion leaves out the other GNU programs, whose banners look much the same.
func gccVersion(banner string) string {
	if !strings.Contains(banner, "Free Software Foundation") || !strings.Contains(banner, "see the source for copying conditions") ||
		strings.Contains(banner, "GNU Fortran") {
		return ""
	}
	return gccRelease(banner)
}

func gccCandidates(p *Plan) []string {
	return slices.Concat([]string{
		"-fno-reciprocal-math", "-fno-associative-math", "-ffp-contract=off", "-fsigned-zeros", "-fno-finite-math-only",
		"-fno-single-precision-constant", "-mno-daz-ftz", "-mrecip=none", "-mno-low-precision-div", "-mno-low-precision-sqrt",
		"-mno-low-precision-recip-sqrt", "-fexcess-precision=standard", "-mfpmath=sse", "-msse2",
		"-fno-unsafe-math-optimizations", "-fno-fast-math",
	}, p.afterOfast(), []string{"-fno-tree-vectorize"}, lowerLevels)
}

package toolchains

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// The names of the families.
const (
	gcc   = "gcc"
	clang = "clang"
	intel = "intel"
	nvcc  = "nvcc"
	hipcc = "hipcc"
)

// families lists the compilers that can be driven. The first that knows a
// banner has it, so those that are built on clang come before clang.
var families = []*family{&hipccFamily, &nvccFamily, &intelFamily, &clangFamily, &gccFamily}

// family is what sets one kind of compiler apart.
type family struct {
	name string
	// version reads the version from what --version printed. It returns nothing
	// for a compiler of another family.
	version   func(banner string) string
	languages []kernel.Language
	// dryRun is the option that prints the driver's jobs and runs none.
	dryRun string
	// plumb settles a plan's target and its plumbing.
	plumb func(context.Context, *Plan) error
	// candidates are the flags that fix may try, best first.
	candidates func(*Plan) []string
}

// matchVersion makes a family's version function from patterns with one group each.
func matchVersion(patterns ...string) func(string) string {
	either := regexp.MustCompile("(?m)" + strings.Join(patterns, "|"))
	return func(banner string) string {
		if groups := either.FindStringSubmatch(banner); groups != nil {
			return strings.Join(groups[1:], "")
		}
		return ""
	}
}

// Candidates lists the flags that may make a probe correct when appended, each
// as its words: the narrowest first, and lower optimisation levels last. They are
// only worth a try: a compiler may reject one, and only a build shows what it does.
func (p *Plan) Candidates() [][]string {
	list := openCLCandidates
	if p.Language != kernel.OpenCL {
		list = p.toolchain.family.candidates(p)
	}
	var candidates [][]string
	for i, text := range list {
		if !slices.Contains(list[:i], text) {
			candidates = append(candidates, strings.Fields(text))
		}
	}
	return candidates
}

// afterOfast is the level that undoes an -Ofast in force, if there is one.
func (p *Plan) afterOfast() []string {
	level := ""
	for _, unit := range p.compileUnits() {
		if strings.HasPrefix(unit.Words[0], "-O") || unit.Words[0] == "-fast" {
			level = unit.Words[0]
		}
	}
	if level == "-Ofast" || level == "-fast" {
		return []string{"-O3"}
	}
	return nil
}

// lowerLevels are the last resort of fix.
var lowerLevels = []string{"-O2", "-O1", "-O0"}

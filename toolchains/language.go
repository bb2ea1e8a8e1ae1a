package toolchains

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/driver"
)

// flaggedLanguage is the language that flags choose, if any.
func flaggedLanguage(units []Unit) kernel.Language {
	var chosen kernel.Language
	sycl := false
	for _, unit := range units {
		switch name, value := unit.option(); name {
		case "-x", "--x":
			if row := language.OfX(value); row != nil {
				chosen = row.Name
			}
		case "-fsycl", "-fno-sycl":
			sycl = name == "-fsycl"
		}
	}
	if sycl {
		return kernel.SYCL
	}
	return chosen
}

// chooseLanguage settles the language from what was asked, the compile's flags and the driver.
func (p *Plan) chooseLanguage(asked kernel.Language, units []Unit) error {
	t := p.toolchain
	own := t.family.languages
	flagged := flaggedLanguage(units)
	gpu := cmp.Or(append([]string{p.Target}, values(units, offloadOptions...)...)...)
	p.Language = cmp.Or(asked, flagged, t.assumedLanguage(gpu))
	switch {
	case slices.Contains(t.family.adopts, p.Language) && (p.Language != kernel.CXX || flagged == ""):
		// A pasted source's suffix cannot know what the compiler makes of it.
		p.note("the kernels are %s, the only language that flagmatrix builds with %s", own[0], t.Family)
		p.Language = own[0]
	case p.Language == kernel.CXX && t.assumedLanguage("") == kernel.SYCL:
		p.Language = kernel.SYCL
	case slices.Contains(own, p.Language) && flagged != "" && flagged != p.Language && (p.Language != kernel.SYCL || flagged != kernel.CXX):
		return fmt.Errorf("the language is %s, but the flags choose %s", p.Language, flagged)
	}
	return nil
}

// assumedLanguage is the language where neither the user nor -x names one: the
// last of the family's that has such a GPU or that the driver assumes.
func (t *Toolchain) assumedLanguage(gpu string) kernel.Language {
	for _, name := range slices.Backward(t.family.languages) {
		row := language.Of(name)
		hasGPU := slices.Contains(row.Targets, target.KindOf(gpu)) || slices.Contains(row.Targets, target.AnyGPU)
		if t.assumes(row) || gpu != "" && gpu != string(target.CPU) && hasGPU {
			return name
		}
	}
	return t.family.languages[0]
}

// assumes reports whether the driver links a language's library unasked, as g++ does.
func (t *Toolchain) assumes(row *language.Row) bool {
	return slices.ContainsFunc(t.bare.Jobs, func(job driver.Job) bool { return slices.ContainsFunc(row.Libraries, job.Has) })
}

package reports

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/places"
)

// paths are folders that are the author's own, each with what others read in its place.
type paths []struct {
	folder *regexp.Regexp
	shown  string
}

// ownPaths has the inner folders first. A conda environment is known by its name,
// so it is hidden in a report from another machine too.
func ownPaths() paths {
	var p paths
	add := func(pattern, shown string) {
		// A path starts a word or follows an option, as in -I/home; and /home/al is no part of /home/alice.
		folder := regexp.MustCompile(`((?:^|[\s=,:@'"(\[` + "`" + `])(?:--?[A-Za-z-]+)?)` + pattern + `(/|[^\w.+-]|\.?$|\.\s)`)
		p = append(p, paths{{folder, "${1}" + strings.ReplaceAll(shown, "$", "$$") + "${2}"}}...)
	}
	const environment = `/[\w.-]+-[0-9a-f]{12}`
	if root, err := places.Toolchains(); err == nil {
		add(regexp.QuoteMeta(root)+environment, "$CONDA_PREFIX")
	}
	add(`/\S*/flagmatrix/toolchains`+environment, "$CONDA_PREFIX")

	home, _ := os.UserHomeDir() // each is empty if it is not known
	working, _ := os.Getwd()
	shown := map[string]string{}
	for _, own := range [][2]string{{working, "."}, {os.TempDir(), "/tmp"}, {home, "~"}, {os.Getenv("CONDA_PREFIX"), "$CONDA_PREFIX"}} {
		if folder := filepath.Clean(own[0]); filepath.IsAbs(folder) && folder != "/" {
			shown[folder] = own[1]
		}
	}
	delete(shown, "/tmp")
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(shown))) {
		add(regexp.QuoteMeta(folder), shown[folder])
	}
	return p
}

func (p paths) hide(s string) string {
	for _, own := range p {
		// Twice, since one separator may end a folder and start the next.
		for range 2 {
			if strings.Contains(s, "/") {
				s = own.folder.ReplaceAllString(s, own.shown)
			}
		}
	}
	return s
}

// hider hides paths in copies of lists. It remembers, since results repeat their build's text.
type hider struct {
	paths
	seen map[string]string
}

func (h hider) text(fields ...*string) {
	for _, s := range fields {
		hidden, ok := h.seen[*s]
		if !ok {
			hidden = h.hide(*s)
			h.seen[*s] = hidden
		}
		*s = hidden
	}
}

func (h hider) lists(lists ...*[]string) {
	for _, list := range lists {
		*list = withEach(*list, func(s *string) { h.text(s) })
	}
}

func withEach[T any](list []T, edit func(*T)) []T {
	list = slices.Clone(list)
	for i := range list {
		edit(&list[i])
	}
	return list
}

func (h hider) result(r *Result) {
	h.text(&r.Toolchain, &r.Message, &r.Device)
	h.lists(&r.Flags, &r.CompileFlags, &r.LinkFlags, &r.Files, &r.Driver, &r.Warnings, &r.Notes, &r.Caveats, &r.Commands)
	r.Env = maps.Clone(r.Env)
	for name, value := range r.Env {
		r.Env[name] = h.hide(value)
	}
	if r.Baseline != nil {
		r.Baseline = new(*r.Baseline)
		h.lists(&r.Baseline.Flags, &r.Baseline.Commands)
	}
	if r.Layers != nil {
		r.Layers = new(*r.Layers)
		h.text(&r.Layers.DriverReason, &r.Layers.CodeReason, &r.Layers.Disagreement)
	}
}

// hideIn returns a copy of a report without the paths.
func (p paths) hideIn(report *Report) *Report {
	h, r := hider{p, map[string]string{}}, *report
	h.text(&r.Summary)
	h.lists(&r.Notes, &r.Answer)
	r.Results = withEach(r.Results, h.result)
	r.Findings = withEach(r.Findings, func(f *Finding) { h.text(&f.Message) })
	r.Expectations = withEach(r.Expectations, func(e *Expectation) {
		h.lists(&e.With, &e.Without)
		e.Failures = withEach(e.Failures, func(f *Failure) { h.text(&f.Message) })
	})
	return &r
}

func (p paths) hideInChanges(changes *Changes) *Changes {
	h, c := hider{p, map[string]string{}}, *changes
	h.lists(&c.Notes)
	c.Changes = withEach(c.Changes, func(change *Change) {
		h.lists(&change.Reasons)
		for _, side := range []**Result{&change.Old, &change.New} {
			if *side != nil {
				*side = new(**side)
				h.result(*side)
			}
		}
	})
	return &c
}

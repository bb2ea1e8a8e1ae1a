package matrix

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

const maxCells = 100_000

var errTooManyCells = errors.New("the matrix has more than 100,000 cells (toolchains, times targets, times each axis): " +
	"split it, or merge axes")

// cell is one toolchain, one target and one ordered list of flags.
type cell struct {
	toolchain *Toolchain
	target    string // empty: the toolchain's default
	flags     []string
	probes    []probes.Probe
	// position is that of its first result among the whole matrix's.
	position int
}

// countCells stops counting once it is over maxCells, so it cannot overflow.
func (t *Toolchain) countCells() int {
	n := max(len(t.Targets), 1)
	for _, axis := range t.Axes {
		n = min(n*len(axis), maxCells+1)
	}
	return n
}

// expand lists the cells in the file's order.
func (m *Matrix) expand() ([]*cell, error) {
	count := 0
	for i := range m.Toolchains {
		count += m.Toolchains[i].countCells()
	}
	if count > maxCells {
		return nil, errTooManyCells
	}
	cells := make([]*cell, 0, count)
	for i := range m.Toolchains {
		t := &m.Toolchains[i]
		targets := distinct(t.Targets, func(target string) string { return target })
		if len(targets) == 0 {
			targets = []string{""}
		}
		lists := t.flagLists()
		for _, target := range targets {
			for _, flags := range lists {
				cells = append(cells, &cell{toolchain: t, target: target, flags: flags})
			}
		}
	}
	return cells, nil
}

// flagLists gives each list once, even if two choices of the axes make it.
func (t *Toolchain) flagLists() [][]string {
	lists := [][]string{append([]string{}, t.Flags...)}
	for _, axis := range t.Axes {
		var longer [][]string
		for _, list := range lists {
			for _, choice := range axis {
				longer = append(longer, append(slices.Clip(list), choice...))
			}
		}
		lists = longer
	}
	return distinct(lists, func(flags []string) string { return fmt.Sprintf("%q", flags) })
}

func distinct[T any](items []T, key func(T) string) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		k := key(item)
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

// describe fills what a result says of its cell, as far as the file tells.
func (c *cell) describe() reports.Result {
	t := c.toolchain
	return reports.Result{
		Toolchain: t.Name, Target: c.target, Flags: c.flags, CompileFlags: t.CompileFlags, LinkFlags: t.LinkFlags,
		Env: t.Env, Platform: t.Platform,
	}
}

// remaining returns the probes that no exclude takes from a cell.
func remaining(all []probes.Probe, cell *reports.Result, excludes []reports.Selector) []probes.Probe {
	var excluded []string
	for _, exclude := range excludes {
		if !selectsCell(exclude, cell) {
			continue
		}
		if len(exclude.Probe) == 0 {
			return nil
		}
		excluded = append(excluded, exclude.Probe...)
	}
	if len(excluded) == 0 {
		return all
	}
	matches := probeMatcher(excluded)
	return slices.DeleteFunc(slices.Clone(all), func(p probes.Probe) bool { return matches(p.Name) })
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, `*?[\`) }

// probeMatcher is matchesAny for a long list, most of which is plain names.
func probeMatcher(patterns []string) func(name string) bool {
	names := map[string]bool{}
	var globs []string
	for _, pattern := range patterns {
		names[pattern] = true
		if isGlob(pattern) {
			globs = append(globs, pattern)
		}
	}
	return func(name string) bool {
		return len(patterns) == 0 || names[name] || len(globs) > 0 && matchesAny(globs, name)
	}
}

// selectsCell applies every part of a selector but the probe.
func selectsCell(s reports.Selector, r *reports.Result) bool {
	if !matchesToolchain(s.Toolchain, r.Toolchain) || !matchesAny(s.Target, r.Target) {
		return false
	}
	has := func(u toolchains.Unit) bool {
		return containsRun(r.Flags, u.Words) || containsRun(r.CompileFlags, u.Words) || containsRun(r.LinkFlags, u.Words)
	}
	lacks := func(u toolchains.Unit) bool { return !has(u) }
	return !slices.ContainsFunc(toolchains.Units(s.With), lacks) && !slices.ContainsFunc(toolchains.Units(s.Without), has)
}

// matchesToolchain lets a plain name stand for all of its versions.
func matchesToolchain(globs []string, name string) bool {
	plain, _, _ := strings.Cut(name, "@")
	return matchesAny(globs, name) || slices.Contains(globs, plain)
}

func matchesAny(globs []string, name string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
		// A name is no path, so * must match its slashes too.
		matched, _ := path.Match(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
		return matched || glob == name
	})
}

func containsRun(words, run []string) bool {
	for i := 0; i+len(run) <= len(words); i++ {
		if slices.Equal(words[i:i+len(run)], run) {
			return true
		}
	}
	return false
}

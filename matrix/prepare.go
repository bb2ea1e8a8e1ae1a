package matrix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix/internal/cache"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// work is a matrix that has been checked and expanded. Nothing is compiled yet.
type work struct {
	Options
	inputs probes.Inputs
	model  gpuModel
	// counted are the budgets that the judge must count input by input.
	counted []verdict.Budget
	cells   []*cell // of this shard
	total   int     // results in all shards
	// identity is the same for the shards of one run, on whatever machine.
	identity string
	finder   finder
}

// prepare finds every mistake that can be found without a compiler.
func prepare(ctx context.Context, m *Matrix, o Options) (*work, error) {
	o.Jobs, o.Timeout = cmp.Or(o.Jobs, runtime.GOMAXPROCS(0)), cmp.Or(o.Timeout, DefaultTimeout)
	o.Log = cmp.Or(o.Log, io.Discard)
	switch {
	case o.Jobs < 0 || o.Timeout < 0:
		return nil, errors.New("the number of jobs and the time-out must be positive")
	case o.Shards != 0 && (o.Shard < 1 || o.Shard > o.Shards):
		return nil, fmt.Errorf("there is no shard %d of %d: they count from 1", o.Shard, o.Shards)
	}
	var err error
	if o.Regions, err = verdict.ParseRegions(o.Regions); err != nil {
		return nil, err
	}
	w := &work{
		Options: o, counted: countedBudgets(o.Budget, m.Expectations),
		inputs: probes.Inputs{
			Size: cmp.Or(strings.ToLower(m.Inputs), "standard"), Seed: o.Seed, At: o.At, Domain: o.Domain,
			Regions: o.Regions, Distribution: m.Distribution,
		},
		finder: finder{
			options: toolchains.Options{Install: o.Install, Local: o.Local, Timeout: o.Timeout, Progress: o.Log},
			found:   keep.Zero[memo[cache.Key, *toolchains.Toolchain]](ctx),
		},
	}
	selected, err := m.selectProbes(o.Probes, w.inputs)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkObserved(o, selected), checkBudget(o, selected), checkConstants(o), m.checkBaselines(), m.checkFiles(o, selected)); err != nil {
		return nil, err
	}
	if w.model, err = m.gpuModel(); err != nil {
		return nil, err
	}
	if err := m.checkToolchains(o.Local); err != nil {
		return nil, err
	}
	cells, err := m.expand()
	if err != nil {
		return nil, err
	}
	w.assign(ctx, cells, selected, m.Excludes)
	if w.total == 0 {
		return nil, errors.New("nothing is left to run: the matrix has no cell that is not excluded")
	}
	w.identity = m.identity(w.inputs, w.model, o)
	return w, nil
}

// selectProbes adds the expressions, which run without being listed.
func (m *Matrix) selectProbes(instead []string, inputs probes.Inputs) ([]probes.Probe, error) {
	var own []probes.Probe
	patterns := slices.Clone(m.Probes)
	for _, e := range m.Expressions {
		probe, err := e.probe()
		if err != nil {
			return nil, err
		}
		own, patterns = append(own, probe), append(patterns, probe.Name)
	}
	if len(instead) > 0 {
		patterns = instead
	}
	if len(patterns) == 0 {
		return nil, errors.New(`no probes: name some, as in probes = ["sqrt.f32"] or --probes sqrt.f32`)
	}
	selected, err := probes.SelectFrom(m.Catalogue, patterns, own)
	if err != nil {
		return nil, err
	}
	for _, p := range selected {
		if err := inputs.Check(p); err != nil {
			return nil, err
		}
	}
	return selected, nil
}

func (m *Matrix) checkToolchains(local bool) error {
	versionOf := map[cache.Key]string{}
	for _, t := range m.Toolchains {
		language, err := t.language()
		if err != nil {
			return err
		}
		if len(t.Suffixes) > 0 && language == kernel.CXX {
			language = "" // only the driver can say: to acpp and hipcc, such a source is a GPU's
		}
		for _, target := range t.Targets {
			if err := toolchains.CheckTarget(language, target); err != nil {
				return err
			}
		}
		plain, _, versioned := strings.Cut(t.Name, "@")
		if !local || !versioned {
			continue
		}
		name := t.Name
		t.Name, t.Conda = plain, nil
		if other, same := versionOf[cache.KeyOf(t)]; same {
			return fmt.Errorf("--local cannot be used here: without their conda environments, %s and %s would both be the %s on PATH",
				other, name, cmp.Or(t.Compiler, "compiler"))
		}
		versionOf[cache.KeyOf(t)] = name
	}
	return nil
}

// assign gives each cell its probes, and keeps this shard's cells. Shards take
// cells in turn, since neighbours cost about the same.
func (w *work) assign(ctx context.Context, cells []*cell, selected []probes.Probe, excludes []reports.Selector) {
	byTarget := slices.ContainsFunc(excludes, func(s reports.Selector) bool { return len(s.Target) > 0 })
	turn := 0
	for _, c := range cells {
		described := c.describe()
		if byTarget && c.target == "" {
			_, described, _ = w.finder.plan(ctx, c) // an error is reported when the cell runs
		}
		c.probes, c.position = remaining(selected, &described, excludes), w.total
		if len(c.probes) == 0 {
			continue
		}
		if w.Shards == 0 || turn%w.Shards == w.Shard-1 {
			w.cells = append(w.cells, c)
		}
		w.total, turn = w.total+len(c.probes), turn+1
	}
}

func (m *Matrix) identity(inputs probes.Inputs, model gpuModel, o Options) string {
	portable := *m
	portable.Title = "" // it changes no result
	portable.Model, portable.Profile = model.setting(), model.checksum()
	portable.Expressions = withPortableHeaders(m.Expressions)
	portable.Toolchains = slices.Clone(m.Toolchains)
	for i := range portable.Toolchains {
		portable.Toolchains[i].Dir = ""
	}
	portable.Expectations = slices.Clone(m.Expectations)
	for i := range portable.Expectations {
		portable.Expectations[i].ProbePatterns = nil // a matrix keeps the identity that its stored reports have
	}
	parts := []any{portable, inputs, o.Probes, o.Local, o.Emulate, o.Cost}
	if o.Observed != "" {
		parts = append(parts, o.Observed)
	}
	if o.Constants {
		parts = append(parts, "constants")
	}
	if o.Budget != nil {
		parts = append(parts, o.Budget)
	}
	return string(cache.KeyOf(parts...)[:16])
}

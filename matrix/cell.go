package matrix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
	"github.com/flagmatrix/flagmatrix/toolchains"
)

// maxKernels is the most that one program holds, since a compiler's time and
// memory grow faster than its source.
const maxKernels = 1000

// cellRun is one cell under way.
type cellRun struct {
	*runner
	cell *cell
	plan *toolchains.Plan
	// described is what all of the cell's results have in common.
	described reports.Result
	cached    *cellCache
	results   map[string]*reports.Result // by probe
	// sound is set once some program has built, which clears the flags of blame.
	sound bool
}

// runCell returns a result for each of the cell's probes, or nil for those that
// an interrupt cut short.
func (r *runner) runCell(ctx context.Context, c *cell) []*reports.Result {
	run := &cellRun{runner: r, cell: c, results: map[string]*reports.Result{}}
	if ctx.Err() == nil {
		r.active.Add(1)
		r.quiet.RLock()
		run.fail(ctx, c.probes, run.answerAll(ctx))
		r.quiet.RUnlock()
		r.active.Add(-1)
	}
	results := make([]*reports.Result, len(c.probes))
	for i, p := range c.probes {
		if results[i] = run.results[p.Name]; results[i] != nil {
			run.addCounts(results[i])
			run.addReproducer(results[i], p)
		}
	}
	return results
}

// answerAll's error is that of every probe that has no result yet.
func (c *cellRun) answerAll(ctx context.Context) (err error) {
	if c.plan, c.described, err = c.finder.plan(ctx, c.cell); err != nil {
		return err
	}
	var spelled []probes.Probe
	for _, p := range c.cell.probes {
		if c.plan.File != nil { // its kernel is written already
			spelled = append(spelled, p)
			continue
		}
		p, err := p.ReadAs(c.plan.Language, c.plan.Kinds)
		if _, ok := p.Spelling(c.plan.Language); !ok {
			err = fmt.Errorf("the language %s has no function for this probe", c.plan.Language)
		}
		if err != nil {
			c.fail(ctx, []probes.Probe{p}, &verdict.Problem{Status: verdict.Unsupported, Message: err.Error()})
			continue
		}
		spelled = append(spelled, p)
	}
	if err := c.recall(ctx, spelled); err != nil {
		return err
	}
	for _, group := range c.programs(spelled) {
		c.buildOrIsolate(ctx, group)
	}
	return nil
}

// recall takes what results it can from the cache. The key has the whole source,
// since one kernel's code may depend on its neighbours.
func (c *cellRun) recall(ctx context.Context, spelled []probes.Probe) error {
	// Nothing is known of the machine behind a launcher.
	if c.store.Cache == nil || len(c.cell.toolchain.Launcher) > 0 || len(spelled) == 0 {
		return nil
	}
	identity, err := c.plan.Identity(ctx)
	if err != nil {
		return err
	}
	ofBaselines, err := c.baselineIdentity(ctx, spelled)
	if err != nil {
		return err
	}
	unnamed := c.described
	unnamed.Toolchain = ""
	c.cached = c.store.forCell(c.budgets(), identity, c.cell.toolchain.Dir, unnamed, spelled, c.inputs, c.Emulate, c.Observed, c.Constants, c.triesConstants(),
		c.model.mode, c.model.checksum(), ofBaselines)
	for _, p := range spelled {
		if result := c.cached.get(p.Name); result != nil {
			result.Toolchain = c.described.Toolchain
			c.results[p.Name] = result
			c.meter.add(1)
		}
	}
	return nil
}

// wanted reports whether p still needs a build.
func (c *cellRun) wanted(p probes.Probe) bool {
	result := c.results[p.Name]
	return result == nil || c.Cost && result.Basis == verdict.Device && result.Cost == nil
}

// newResult starts p's result.
func (c *cellRun) newResult(p probes.Probe) *reports.Result {
	result := resultOf(p, c.described)
	if c.plan != nil && c.plan.File == nil {
		result.Expression, _ = p.Spelling(c.plan.Language)
	}
	return result
}

// resultOf adds what is asked to what is known of where the answer comes from.
func resultOf(p probes.Probe, result reports.Result) *reports.Result {
	result.Probe, result.Reference, result.Include = p.Name, p.Exact, p.Include.Names()
	result.Own, result.Domain = p.Code != "", p.Domain
	result.Discrete = result.Own && p.Reference.Root != nil && p.Reference.Root.Jumps()
	if p.Reference.Stepwise {
		result.Reference += verdict.StepwiseSuffix
	}
	result.Instructions, result.Driver, result.Notes = []string{}, []string{}, append([]string{}, result.Notes...)
	return &result
}

// fail gives err's status to those of group that have no result. It is never
// cached, since whatever went wrong may be transient.
func (c *cellRun) fail(ctx context.Context, group []probes.Probe, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	for _, p := range slices.DeleteFunc(slices.Clone(group), c.has) {
		result := c.newResult(p)
		result.Status, result.Message = statusOf(err), err.Error()
		c.results[p.Name] = result
		c.meter.add(1)
	}
}

func (c *cellRun) has(p probes.Probe) bool { return c.results[p.Name] != nil }

func statusOf(err error) verdict.Status {
	if problem := (*verdict.Problem)(nil); errors.As(err, &problem) {
		return problem.Status
	}
	return verdict.Failed
}

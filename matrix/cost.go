package matrix

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

// time measures the kernels that ran on real hardware, once every other cell is
// at rest. Times are never cached: they only compare within one run.
func (c *cellRun) time(ctx context.Context, p *program, group []probes.Probe) {
	if !c.Cost || p.device == nil || len(group) == 0 {
		return
	}
	c.quiet.RUnlock()
	defer c.quiet.RLock()
	c.quiet.Lock()
	defer c.quiet.Unlock()
	for _, probe := range group {
		if !c.has(probe) || c.results[probe.Name].Basis != verdict.Device {
			continue
		}
		timed := *c.results[probe.Name] // the cache keeps the one without a time
		timed.Cost = &reports.Cost{}
		var err error
		if timed.Cost.Nanoseconds, err = p.device.Time(ctx, probe); err != nil {
			addNote(&timed, fmt.Sprintf("it could not be timed: %v", err))
		}
		c.results[probe.Name] = &timed
	}
}

// addCounts gives the cost in instructions, of the deepest code that there is.
func (c *cellRun) addCounts(result *reports.Result) {
	code := cmp.Or(result.SASS, result.Code)
	if !c.Cost || code == nil {
		return
	}
	result.Cost = cmp.Or(result.Cost, &reports.Cost{})
	result.Cost.Instructions, result.Cost.CountedIn = code.Count, code.Format
}

// addNote never writes into a list that another result may share.
func addNote(result *reports.Result, note string) {
	result.Notes = append(slices.Clip(result.Notes), note)
}

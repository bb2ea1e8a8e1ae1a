package matrix

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/flagmatrix/flagmatrix/internal/buildinfo"
	"github.com/flagmatrix/flagmatrix/internal/keep"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix/internal/cache"
	"github.com/flagmatrix/flagmatrix/matrix/internal/scratch"
	"github.com/flagmatrix/flagmatrix/reports"
)

// runner is the state that the cells of one run share.
type runner struct {
	*work
	*site
	store  *store
	meter  meter
	active atomic.Int64 // cells under way
	// sweeping lets one long sweep at a time have every job.
	sweeping sync.Mutex
	// quiet is read-locked by each cell, and locked to time a kernel.
	quiet sync.RWMutex
}

// site is where builds are made, and since when. The runs of a search share it, as they do their baselines.
type site struct {
	scratch *scratch.Folder
	began   time.Time
	// tallies lets cells with the same program share one sweep.
	tallies memo[cache.Key, *verdict.Tally]
	// cellCount is that of all the runs so far.
	cellCount atomic.Int64
}

func newSite(ctx context.Context) (*site, error) {
	folder, err := scratch.New()
	if err != nil {
		return nil, fmt.Errorf("cannot make a folder to build in: %w", err)
	}
	keep.AtRelease(ctx, folder.Remove)
	return &site{scratch: folder, began: time.Now()}, nil
}

// Run builds, inspects, runs and judges every cell. What goes wrong in one cell
// becomes the status of its results, and is no error. If ctx ends, Run returns
// the results so far, marked as partial, together with ctx's error.
func Run(ctx context.Context, m *Matrix, o Options) (*reports.Report, error) {
	ctx, release := keep.With(ctx)
	defer release()
	w, err := prepare(ctx, m, o)
	if err != nil {
		return nil, err
	}
	r := &runner{work: w, meter: meter{tell: o.Progress}}
	if r.store, err = openStore(w.NoCache, w.Log); err != nil {
		return nil, err
	}
	if w.Repro != "" {
		if err := os.MkdirAll(w.Repro, 0o777); err != nil {
			return nil, fmt.Errorf("cannot make the folder for reproducers: %w", err)
		}
	}

	if w.Install {
		w.forecastInstalls(ctx)
	}
	// Installs come first, so that their progress is not mixed with the run's.
	for _, c := range w.cells {
		r.meter.total += len(c.probes)
		if w.Install && len(c.toolchain.Conda) > 0 {
			_, _, _ = w.finder.plan(ctx, c) // an error is reported when the cell runs
		}
	}
	r.meter.add(0)
	if r.site, err = keep.Get(ctx, "", func() (*site, error) { return newSite(ctx) }); err != nil {
		return nil, err
	}
	r.store.began = r.began
	r.cellCount.Add(int64(len(w.cells)))

	results := make([][]*reports.Result, len(w.cells))
	jobs := pool.New().WithMaxGoroutines(w.Jobs)
	for i, c := range w.cells {
		jobs.Go(func() { results[i] = r.runCell(ctx, c) })
	}
	jobs.Wait()

	report := w.report(m, results)
	if report.Partial {
		return report, ctx.Err()
	}
	return report, nil
}

// report gathers the cells' results, of which an interrupt leaves some nil.
func (w *work) report(m *Matrix, results [][]*reports.Result) *reports.Report {
	report := &reports.Report{
		Schema: reports.Schema, Flagmatrix: buildinfo.Version(), Title: m.Title, Matrix: w.identity,
		Seed: w.Seed, Inputs: w.inputs.Size, At: w.At, Domain: w.Domain, Region: w.Regions, Budget: w.Budget,
		Model: w.model.setting(), Profile: w.model.described(),
		Expectations: withPatterns(m.Expectations), Results: []reports.Result{},
	}
	positions := []int{}
	for i, c := range w.cells {
		for j, result := range results[i] {
			if result == nil {
				report.Partial = true
				continue
			}
			report.Results, positions = append(report.Results, *result), append(positions, c.position+j)
		}
	}
	if w.Shards > 0 {
		report.Shard = &reports.Shard{Index: w.Shard, Count: w.Shards, Positions: positions, Total: w.total}
	}
	report.Findings = reports.Findings(report.Results)
	Check(report)
	return report
}

// meter adds up progress.
type meter struct {
	mu    sync.Mutex
	tell  func(done float64, total int)
	done  float64
	total int
}

func (m *meter) add(results float64) {
	if m.tell == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += results
	m.tell(m.done, m.total)
}

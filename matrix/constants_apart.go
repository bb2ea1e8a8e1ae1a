package matrix

import (
	"context"
	"errors"
	"os"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes"
)

// buildsApart reports whether each of a probe's kernels needs a program to itself. A CPU's compiler
// inlines a long static function only if it has one caller, and what it then vectorises, fuses
// or folds changes the bits. So a second kernel that calls the user's function would change the first.
func (c *cellRun) buildsApart(p probes.Probe) bool {
	return p.Include != nil && language.Of(c.plan.Language).Harness == language.Host
}

// runApart builds and runs one of the kernels for visible operands. It keeps the results and
// not the program, so that a launcher is never asked for many at once.
func (c *cellRun) runApart(ctx context.Context, k probes.Probe) (_ kernel.Runner, err error) {
	dir, err := c.scratch.Sub()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the run's whole folder goes at its end
	build, err := c.build(ctx, dir, []probes.Probe{k})
	if refused := (*refusal)(nil); errors.As(asRefusal(err, nil), &refused) {
		return nil, &verdict.Problem{Status: verdict.Unsupported, Message: refused.summary}
	} else if err != nil {
		return nil, err
	}
	p := &program{Build: build, dir: dir}
	if err := c.connect(ctx, p); err != nil {
		return nil, err
	}
	if p.device == nil {
		return nil, errors.New(p.noDevice)
	}
	defer p.closeDevice()
	c.cached.depend(p.libraries())
	runner, err := p.device.Runner(k)
	if err != nil {
		return nil, err
	}
	worker, err := runner.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, worker.Close()) }()
	r := recording{t: k.Type, modes: runner.Modes(), bits: map[kernel.Mode]uint64{}}
	for _, mode := range r.modes {
		if _, err := worker.Run(ctx, 1, mode); err != nil {
			return nil, err
		}
		r.bits[mode] = worker.Block().Get(k.Type, kernel.ResultPlane, 0)
	}
	return r, nil
}

// recording stands in for a kernel that has run, and that reads no operand.
type recording struct {
	t     number.Type
	modes []kernel.Mode
	bits  map[kernel.Mode]uint64
	block kernel.Block
}

func (r recording) Modes() []kernel.Mode { return r.modes }
func (r recording) Block() kernel.Block  { return r.block }
func (r recording) Close() error         { return nil }

func (r recording) Open(context.Context) (kernel.Worker, error) {
	r.block = kernel.NewBlock()
	return r, nil
}

func (r recording) Run(_ context.Context, n int, mode kernel.Mode) ([]kernel.Outcome, error) {
	for i := range n {
		r.block.Set(r.t, kernel.ResultPlane, i, r.bits[mode])
	}
	return nil, nil
}

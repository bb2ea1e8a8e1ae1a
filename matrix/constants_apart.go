package matrix

import (
	"context"
	"errors"
	"slices"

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

// folded is a kernel for visible operands. It is never in the run-time kernel's program, whose
// listing would change with it: compilers number labels and constants through a whole program.
type folded struct {
	// program is for the emulator, and is nil if the kernel did not build.
	program *program
	// recorded has what the device returned, or else err says why there is none.
	recorded kernel.Runner
	err      error
}

// fold builds and runs the kernels for visible operands of line's probes. It ends each program
// before line's is started, so that a launcher or a GPU is never asked for two at once.
func (c *cellRun) fold(ctx context.Context, line *program, group []probes.Probe) {
	line.folded = map[string]folded{}
	var together []probes.Probe
	for _, p := range group {
		if !c.buildsApart(p) {
			together = append(together, c.visible(p)...)
			continue
		}
		for _, k := range c.visible(p) {
			c.foldTogether(ctx, line, []probes.Probe{k})
		}
	}
	for kernels := range slices.Chunk(together, maxKernels) {
		c.foldTogether(ctx, line, kernels)
	}
}

// foldTogether goes on to a program for each probe if the compiler refuses one for all.
func (c *cellRun) foldTogether(ctx context.Context, line *program, kernels []probes.Probe) {
	p, err := c.startFolded(ctx, line, kernels)
	if refused := (*refusal)(nil); errors.As(err, &refused) {
		if n := slices.IndexFunc(kernels, func(k probes.Probe) bool { return k.Name != kernels[0].Name }); n > 0 {
			c.foldTogether(ctx, line, kernels[:n])
			c.foldTogether(ctx, line, kernels[n:])
			return
		}
		err = &verdict.Problem{Status: verdict.Unsupported, Message: refused.summary}
	}
	for _, k := range kernels {
		f := folded{program: p, err: err}
		if err == nil {
			f.recorded, f.err = p.record(ctx, k)
		}
		line.folded[k.Symbol] = f
	}
	if err == nil && p.device != nil {
		p.closeDevice()
		c.cached.depend(p.libraries())
	}
}

func (c *cellRun) startFolded(ctx context.Context, line *program, kernels []probes.Probe) (*program, error) {
	dir, err := c.scratch.Sub()
	if err != nil {
		return nil, err
	}
	line.others = append(line.others, dir)
	build, err := c.build(ctx, dir, kernels)
	if err != nil {
		return nil, asRefusal(err, nil)
	}
	p := &program{Build: build, dir: dir}
	if err := c.connect(ctx, p); err != nil {
		return nil, asRefusal(err, nil)
	}
	return p, nil
}

// record runs a kernel that reads no operand.
func (p *program) record(ctx context.Context, k probes.Probe) (_ kernel.Runner, err error) {
	if p.device == nil {
		return nil, errors.New(p.noDevice)
	}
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
	lent
}

func (r recording) Modes() []kernel.Mode { return r.modes }

func (r recording) Open(context.Context) (kernel.Worker, error) {
	r.lent = borrowBlock()
	return &r, nil
}

func (r recording) Run(_ context.Context, n int, mode kernel.Mode) ([]kernel.Outcome, error) {
	for i := range n {
		r.block.Set(r.t, kernel.ResultPlane, i, r.bits[mode])
	}
	return nil, nil
}

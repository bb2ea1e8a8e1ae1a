package main

import (
	"cmp"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/flagmatrix/flagmatrix/matrix"
)

// steps is the bar's length in its own units. It is never filled, since blame
// and fix start it again for each build.
const steps = 1000

// showProgress gives o a progress bar if its log is a terminal. The bar appears
// with the first news of progress, after any install, and goes when stop is called.
func showProgress(o *matrix.Options) (stop func()) {
	terminal := o.Log
	if !isTerminal(terminal) {
		return func() {}
	}
	p := &progress{terminal: terminal}
	o.Progress, o.Log = p.update, p
	return p.stop
}

type progress struct {
	terminal io.Writer
	bars     atomic.Pointer[mpb.Progress]
	bar      *mpb.Bar
	label    atomic.Value
	step     string // of a search, which says more than a count of results
}

// stepWidth leaves room for the bar on a line of 80 columns.
const stepWidth = 50

// Doing is called between a search's runs.
func (p *progress) Doing(step string) { p.step = text.Snip(step, stepWidth, "...") }

func (p *progress) update(done float64, total int) {
	p.label.Store(cmp.Or(p.step, fmt.Sprintf("%d of %d results", int(done+1e-6), total)) + " ")
	if p.bar == nil {
		bars := mpb.New(mpb.WithOutput(p.terminal), mpb.WithWidth(40))
		p.bar = bars.AddBar(steps+1,
			mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return fmt.Sprint(p.label.Load()) })),
			mpb.AppendDecorators(decor.Percentage(decor.WC{W: 5}), decor.Elapsed(decor.ET_STYLE_GO, decor.WC{W: 8})))
		p.bars.Store(bars)
	}
	p.bar.SetCurrent(min(int64(done*steps)/int64(max(total, 1)), steps))
}

// Write prints above the bar.
func (p *progress) Write(b []byte) (int, error) {
	if bars := p.bars.Load(); bars != nil {
		return bars.Write(b)
	}
	return p.terminal.Write(b)
}

func (p *progress) stop() {
	if bars := p.bars.Swap(nil); bars != nil {
		p.bar.Abort(true)
		bars.Wait()
	}
}

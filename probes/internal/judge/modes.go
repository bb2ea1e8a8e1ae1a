package judge

import (
	"context"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/edge"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// only says which mode alone gives a result. Zero is for one that both give.
type only uint8

const (
	onlyInLoop only = 1 + iota
	onlySingly
)

func (o only) mode() verdict.Mode {
	return [...]verdict.Mode{onlyInLoop: verdict.InLoop, onlySingly: verdict.OneAtATime}[o]
}

// countMode adds one mode's result to that mode's figures.
func (w *worker) countMode(to *verdict.ModeErrors, f *finding, v exact.Value) {
	if f.class == correct || f.class == flushed {
		return
	}
	miss := verdict.Misses{Wrong: 1, MaxULP: f.ulp}
	addMisses(&to.All, miss)
	if w.borders.Input(f.in[:w.task.Arity], v) == exact.Ordinary {
		addMisses(&to.Ordinary, miss)
	}
}

func addMisses(to *verdict.Misses, more verdict.Misses) {
	to.Wrong, to.MaxULP = to.Wrong+more.Wrong, max(to.MaxULP, more.MaxULP)
}

func mergeMode(to, other *verdict.ModeErrors) {
	addMisses(&to.All, other.All)
	addMisses(&to.Ordinary, other.Ordinary)
}

// modesOf is nil where the two fare alike.
func modesOf(set *inputs.Set, r *remarks, rates *typical) *verdict.Modes {
	m := &verdict.Modes{Loop: r.loop, Single: r.single, Sampled: set.Len > inputs.Standard && r.compared < set.Len}
	if rates != nil {
		m.Loop.TypicalWrong, m.Single.TypicalWrong = rates.wrongIn[kernel.Loop], rates.wrongIn[kernel.Single]
	}
	if r.compared == 0 || m.Loop == m.Single {
		return nil
	}
	return m
}

// apart judges the real results of each mode by themselves.
func (x *experiment) apart(ctx context.Context, points []inputs.Point) (loop, single []edge.Result) {
	x.each(ctx, points, x.run, func(mode, i int, got uint64, open *kernel.Outcome) {
		v := x.value(i, &points[i])
		if open != nil || v.State != exact.Decided {
			return
		}
		if r := x.edgeResult(new(x.judge(points[i], v, got))); x.task.Runner.Modes()[mode] == kernel.Loop {
			loop = append(loop, r)
		} else if !x.agreesAlone(i, got) {
			single = append(single, r)
		}
	})
	return loop, single
}

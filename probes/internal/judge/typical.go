package judge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// The typical sample gives rates, and is counted in no other figure. But an answer must not
// say "correct" beside a rate of wrong results, or meet a budget that a known input misses.
// So where the sample finds what the inputs did not, the input that shows it joins them.

// typical is what the typical sample showed. A nil one adds nothing.
type typical struct {
	figures *verdict.Typical // or nil
	notes   []string         // some may be empty
	wrongIn map[kernel.Mode]uint64
}

// trial is the worst result that one input of the sample has, or may have.
type trial struct {
	got      uint64
	ulp      float64 // infinite if the error is not finite
	standing standing
}

// typical tries the sample. The inputs have been judged.
func (p *pool) typical(ctx context.Context) (*typical, error) {
	seen := newPrecision(p.task)
	for _, w := range p.idle {
		seen.merge(w.precision)
	}
	w := p.idle[0]
	sample, err := p.task.Set.Typical(ctx, w.valuesAt)
	if err == nil && len(sample.Points) == 0 {
		return &typical{notes: []string{sample.Note}}, nil
	}
	var trials []trial
	wrongIn := map[kernel.Mode]uint64{}
	if err == nil {
		trials, err = w.try(ctx, sample, wrongIn)
	}
	if errors.As(err, new(*kernel.NotEmulatedError)) {
		return &typical{notes: []string{fmt.Sprintf("there is no typical sample, since it was not emulated: %v", err)}}, nil
	} else if err != nil {
		return nil, err
	}

	t := &typical{figures: summarise(sample.Distribution, trials), notes: []string{sample.Note}, wrongIn: wrongIn}
	if p.task.Set.Exhaustive {
		return t, nil
	}
	missed := w.missed(seen, sample, trials, t.figures)
	if len(missed) == 0 {
		return t, nil
	}
	t.notes = append(t.notes,
		fmt.Sprintf("the typical sample found an error that the other inputs did not, so %d of its inputs joined them", len(missed)))
	w.load(missed)
	return t, w.judgeInFull(ctx)
}

func (w *worker) valuesAt(ctx context.Context, values []exact.Value, points []inputs.Point) (_ []exact.Value, err error) {
	if w.baseline == nil {
		return inputs.ValuesOf(w.reference)(ctx, values, points)
	}
	values, _, err = w.baseline.at(ctx, values, points)
	return values, err
}

func (w *worker) load(points []inputs.Point) {
	w.batch = inputs.Batch{Len: len(points)}
	w.task.Set.Store(w.block, 0, points)
}

// try runs the sample. As with the other inputs, the worse of the two modes counts. wrongIn gets the count of each.
func (w *worker) try(ctx context.Context, sample *inputs.Typical, wrongIn map[kernel.Mode]uint64) ([]trial, error) {
	w.load(sample.Points)
	trials := slices.Repeat([]trial{{ulp: -1}}, len(sample.Points))
	var wants []exact.Value
	offer := func(i int, v exact.Value, got uint64, s standing) {
		t := &trials[i]
		if s == right && got != v.Bits {
			s = wrong
		}
		if ulp := v.ULP(got); ulp > t.ulp || ulp == t.ulp && s != right {
			*t = trial{got: got, ulp: ulp, standing: s}
		}
	}
	for _, mode := range w.task.Runner.Modes() {
		if err := w.run(ctx, mode); err != nil {
			return nil, err
		}
		for i := range trials {
			got := w.result(i)
			if mode == kernel.Single && w.agreesAlone(i, got) {
				continue
			}
			if got != sample.Values[i].Bits {
				wrongIn[mode]++
			}
			if mode == kernel.Loop || !w.task.swept() { // a sweep has not tried them all singly
				offer(i, sample.Values[i], got, right)
			}
		}
		for _, o := range w.open {
			trials[o.Index] = trial{got: o.Low, ulp: math.Inf(1), standing: open}
			if !o.NaN && !o.Unbounded {
				trials[o.Index].ulp = -1
				wants = w.references(wants[:0], o.Index, sample.Values[o.Index])
				for _, want := range wants {
					offer(o.Index, want, o.Low, open)
					offer(o.Index, want, o.High, open)
				}
			}
		}
	}
	return trials, nil
}

// summarise takes the percentiles over the finite errors, as every figure in ULP is. It is nil if there are none.
func summarise(distribution string, trials []trial) *verdict.Typical {
	var counts [standings]uint64
	finite := make([]float64, 0, len(trials))
	for _, t := range trials {
		counts[t.standing]++
		if !math.IsInf(t.ulp, 1) {
			finite = append(finite, t.ulp)
		}
	}
	if len(finite) == 0 {
		return nil
	}
	slices.Sort(finite)
	percentile := func(p int) float64 { return finite[(len(finite)*p+99)/100-1] }
	return &verdict.Typical{
		Distribution: distribution, Inputs: uint64(len(trials)), Wrong: counts[wrong], Open: counts[open],
		P50ULP: percentile(50), P99ULP: percentile(99),
	}
}

// missed lists inputs of the sample that contradict what was seen: the worst for each contradiction.
func (w *worker) missed(seen *precision, sample *inputs.Typical, trials []trial, figures *verdict.Typical) (points []inputs.Point) {
	takeWorst := func(shows func(i int, t *trial) bool) {
		worst := -1
		for i := range trials {
			if (worst < 0 || trials[i].ulp > trials[worst].ulp) && shows(i, &trials[i]) {
				worst = i
			}
		}
		if worst >= 0 && !slices.Contains(points, sample.Points[worst]) {
			points = append(points, sample.Points[worst])
		}
	}
	ordinary := &seen.regions[exact.Ordinary]
	if ordinary.wrong == 0 {
		takeWorst(func(_ int, t *trial) bool { return t.standing == wrong })
	}
	if ordinary.open == 0 {
		takeWorst(func(_ int, t *trial) bool { return t.standing == open })
	}
	largest := max(ordinary.unflushedMaxima.ulp.figure, ordinary.flushedMaxima.ulp.figure)
	if figures != nil && figures.P99ULP > largest+verdict.SampledResolution {
		takeWorst(func(_ int, t *trial) bool { return t.standing != right && !math.IsInf(t.ulp, 1) })
	}
	for _, b := range seen.budgets {
		if b.over+b.open > 0 || !b.regions.has(exact.Ordinary) {
			continue
		}
		takeWorst(func(i int, t *trial) bool {
			v, e := sample.Values[i], infinite
			if !math.IsInf(t.ulp, 1) {
				e = v.Error(t.got)
			}
			return b.judge(&specimen{finding: w.judge(sample.Points[i], v, t.got)}, e, new(record))
		})
	}
	return points
}

// addTo puts the figures in a result.
func (t *typical) addTo(result *verdict.Tally) {
	if t == nil {
		return
	}
	result.Notes = append(result.Notes, slices.DeleteFunc(t.notes, func(note string) bool { return note == "" })...)
	if t.figures == nil || result.Precision == nil || result.Precision.Ordinary == nil {
		return
	}
	result.Precision.Typical = t.figures
	// A maximum is refined, and a percentile is not.
	if largest := result.Precision.Ordinary.MaxULP; largest != nil {
		t.figures.P50ULP, t.figures.P99ULP = min(t.figures.P50ULP, *largest), min(t.figures.P99ULP, *largest)
	}
}

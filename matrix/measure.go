package matrix

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix/internal/cache"
	"github.com/flagmatrix/flagmatrix/probes"
)

const (
	// longSweep is the number of inputs from which a probe is worth every job.
	longSweep = 1 << 24
	// envelopeShare is about how much of a probe's time the envelope takes, if a pass on the model follows.
	envelopeShare = 0.8
)

// measurement is the passes over one probe's inputs. The first gives every figure. Under
// --model auto, a second on the model gives the precision where the first left inputs open.
type measurement struct {
	*cellRun
	p        *program
	probe    probes.Probe
	baseline *baseline // or nil
	// counted is the share of the probe that the meter has been told of.
	counted float64
	// pilot is the envelope's tally of a quick sample, or nil if it cannot run.
	pilot func() *verdict.Tally
	// onChip runs the kernel on the model, if the cell is modelled.
	onChip func() (execution, error)
}

func (c *cellRun) newMeasurement(ctx context.Context, p *program, probe probes.Probe) *measurement {
	m := &measurement{cellRun: c, p: p, probe: probe, baseline: p.baselines.built[probe.Name]}
	m.pilot = sync.OnceValue(func() *verdict.Tally {
		envelope, err := p.Emulate(probe.Signature)
		if err != nil {
			return nil
		}
		run, err := m.asAsked(ctx, execution{Runner: envelope})
		if err != nil {
			return nil
		}
		return m.quickly(ctx, run)
	})
	m.onChip = sync.OnceValues(func() (e execution, err error) {
		e.basis, e.onModel = verdict.Emulated, true
		if e.Runner, e.model, err = c.chip(ctx, p, probe); err != nil {
			return e, err
		}
		return m.asAsked(ctx, e)
	})
	return m
}

// reach moves the meter to a share of this probe.
func (m *measurement) reach(share float64) {
	m.meter.add(share - m.counted)
	m.counted = share
}

// measure returns a tally that the caller may change, down to the fields of its Precision.
func (m *measurement) measure(ctx context.Context, run execution) (*verdict.Tally, error) {
	share, handOver := 1.0, func() bool { return false }
	if m.p.device == nil && m.model.mode == modelAuto && m.modelled() {
		share, handOver = envelopeShare, func() bool { return m.modelNarrows(ctx) }
	}
	first, err := m.pass(ctx, run, share, m.forecast(m.p, m.probe), handOver)
	if err != nil {
		return nil, err
	}
	precise, fromModel := first, false
	switch {
	case run.model != nil && run.model.Used:
		fromModel = m.pilot() == nil || m.pilot().Open > 0
	case first.Precision == nil:
		fromModel = true
		if precise, err = m.secondPass(ctx, run); err != nil {
			return nil, err
		}
	}

	tally := *first
	tally.Conduct = precise.Conduct
	tally.Precision = new(*precise.Precision)
	switch source := &tally.Precision.Source; {
	case precise.Open > 0:
		*source = verdict.FromBound
	case fromModel:
		*source = verdict.FromModel
	case run.basis == verdict.Device:
		*source = verdict.FromDevice
	default:
		*source = verdict.FromEmulator
	}
	return &tally, nil
}

// modelNarrows reports whether the model can run the kernel, and leaves less open than the envelope.
func (m *measurement) modelNarrows(ctx context.Context) bool {
	chip, err := m.onChip()
	if err == nil {
		_, err = m.reference(ctx, chip) // which adds the baseline's gaps
	}
	if err != nil || len(chip.model.Gaps) == 0 {
		return err == nil
	}
	// Where inputs stay open the model is as slow as the envelope, so a small sample shows whether it helps.
	pilot := m.pilot()
	return pilot == nil || pilot.Open == 0 || !reflect.DeepEqual(pilot, m.quickly(ctx, chip))
}

// secondPass measures the precision on the model, or on the envelope after all if the model meets a limit.
func (m *measurement) secondPass(ctx context.Context, envelope execution) (tally *verdict.Tally, err error) {
	chip, err := m.onChip()
	if err == nil {
		tally, err = m.pass(ctx, chip, 1, m.forecastOfModel(m.probe), nil)
	}
	if errors.As(err, new(*kernel.NotEmulatedError)) {
		return m.pass(ctx, envelope, 1, nil, nil)
	}
	return tally, err
}

// quickly judges a quick sample, or the given operands. It is nil on any error, and has no precision if an input is open.
func (m *measurement) quickly(ctx context.Context, run execution) *verdict.Tally {
	baseline, err := m.reference(ctx, run)
	if err != nil {
		return nil
	}
	sample := m.inputs
	sample.Size = "quick"
	tally, _ := probes.Judge(ctx, m.probe, sample, run.Runner, probes.JudgeOptions{Jobs: 1, Baseline: baseline, HandOver: func() bool { return true }})
	return tally
}

// pass runs and judges the kernel, unless another cell has the same program. It takes the meter up to share.
func (m *measurement) pass(ctx context.Context, run execution, share float64, forecast *forecast, handOver func() bool,
) (*verdict.Tally, error) {
	baseline, err := m.reference(ctx, run)
	if err != nil {
		return nil, err
	}
	witnessed := m.p.Claim(m.probe.Signature).Flushing == ""
	if witnessed {
		run.Runner = kernel.Witnessed{Runner: run.Runner}
	}
	from := m.counted
	options := probes.JudgeOptions{Budgets: m.budgets(), Typical: true, HandOver: handOver, Progress: func(done, total uint64) {
		m.reach(from + (share-from)*float64(done)/float64(max(total, 1)))
		forecast.update(time.Now(), done, total)
	}}
	options.Baseline = baseline
	options.KeepInputs = m.cellCount.Load() > 1 || m.modelled()
	judge := func() (*verdict.Tally, error) {
		options.Jobs = max(m.Jobs/int(m.active.Load()), 1)
		if n, _ := strconv.ParseUint(m.inputs.Size, 10, 64); len(m.At) == 0 && (n >= longSweep || m.inputs.Size == "exhaustive") {
			m.sweeping.Lock()
			defer m.sweeping.Unlock()
			options.Jobs = m.Jobs
		}
		return probes.Judge(ctx, m.probe, m.inputs, run.Runner, options)
	}
	programs := []cache.Key{m.p.key}
	if m.baseline != nil {
		programs = append(programs, m.baseline.key)
	}
	if slices.Contains(programs, "") || m.judgesConstants() { // its kernels may be in other programs
		return judge()
	}
	own := false
	tally, err := m.tallies.get(cache.KeyOf(programs, m.probe, m.inputs, run.model, witnessed, handOver == nil, options.Budgets), func() (*verdict.Tally, error) {
		own = true
		return judge()
	})
	if err != nil && !own { // one cell's failure costs that cell alone
		tally, err = judge()
	}
	return tally, err
}

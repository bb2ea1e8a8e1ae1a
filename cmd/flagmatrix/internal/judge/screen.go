package judge

import (
	"context"
	"errors"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/reports"
)

// A result is far off if it misses both limits. The second spares an error term that was folded to zero.
const farRelative, farAbsolute = verdict.FarRelative, 1.0 / 256

// screening is a kernel's result on a few plain inputs.
type screening struct{ reports.Result }

func (q Question) screen(ctx context.Context, args []string) (screening, error) {
	o := q.Options
	q.Matrix = new(*q.Matrix)
	q.Matrix.Inputs, q.Matrix.Distribution, q.Matrix.Model = "200", "", "only"
	q.Options = matrix.Options{
		Probes: o.Probes, Install: o.Install, Local: o.Local, Jobs: o.Jobs, Timeout: o.Timeout, NoCache: o.NoCache, Log: o.Log,
		Domain: q.plainDomain(), Regions: []reports.Region{verdict.Ordinary},
		Budget: &reports.Budget{Budget: verdict.Budget{MaxRel: new(farRelative), MaxAbs: new(farAbsolute)}},
	}
	report, err := q.run(ctx, args)
	if err != nil && ctx.Err() == nil && !errors.As(err, new(refusal)) { // the question itself will show the mistake, if it is the user's
		return screening{}, nil
	} else if err != nil {
		return screening{}, err
	}
	return screening{report.Results[0]}, nil
}

// plainDomain is the user's, since an approximation may be meant for that alone, and else small positive numbers.
func (q Question) plainDomain() string {
	plain, ranges := "=0.125:2", []string{}
	if !q.Probe.Type.IsFloat() {
		plain = "=2:9"
	}
	if q.Options.Domain != "" {
		ranges = append(ranges, q.Options.Domain)
	}
	for _, name := range formula.FirstOperands(q.Probe.Arity) {
		if !strings.Contains(strings.ReplaceAll(q.Options.Domain, " ", ""), name+"=") {
			ranges = append(ranges, name+plain)
		}
	}
	return strings.Join(ranges, ",")
}

// broke reports whether the kernel crashed or hung. A probe may also just have no plain input.
func (s screening) broke() bool {
	return s.Status == verdict.Failed && strings.Contains(s.Message, verdict.ProbeProgram)
}

// outcome is nil if nothing ran.
func (s screening) outcome() *verdict.Outcome {
	if s.Precision == nil || len(s.Precision.Budgets) == 0 {
		return nil
	}
	return &s.Precision.Budgets[0]
}

func (s screening) far() bool {
	o := s.outcome()
	return o != nil && 2*o.Over > o.Inputs
}

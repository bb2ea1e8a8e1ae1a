package inputs

import (
	"context"
	"fmt"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

const (
	// mostTypical is the size of the typical sample at standard inputs. It is one block.
	mostTypical = kernel.Plane
	// triesPerTypical keeps the search for ordinary results from costing more than the standard sample.
	triesPerTypical = Standard / mostTypical
	// fewestTypical is the smallest sample that is worth a rate.
	fewestTypical = 100
	// pilotSize is how many draws show where the ordinary results are, or that there are hardly any.
	pilotSize = 1 << 13
	// drawnTogether makes it worth a call of a reference that is another program. It divides pilotSize.
	drawnTogether = 1 << 9
	// triesPerOperand gives up on a normal distribution that lies almost wholly outside the domain.
	triesPerOperand = 256
)

// Typical is a sample of ordinary inputs that seeks no faults. An input may come twice.
type Typical struct {
	Distribution string
	Points       []Point
	Values       []exact.Value // the reference's, for each of Points
	// Note says why there are no points, or what would mislead about them.
	Note string
}

// Reference appends to values the reference at each of points, which fit in a block.
type Reference func(ctx context.Context, values []exact.Value, points []Point) ([]exact.Value, error)

// ValuesOf is the Reference of a formula.
func ValuesOf(e *exact.Evaluator) Reference {
	return func(ctx context.Context, values []exact.Value, points []Point) ([]exact.Value, error) {
		for _, p := range points {
			values = append(values, e.Eval(p))
		}
		return values, ctx.Err()
	}
}

// Typical draws the sample. It is empty for given operands, for a handful of inputs, and for regions that lack the ordinary one.
func (s *Set) Typical(ctx context.Context, reference Reference) (*Typical, error) {
	sample := &Typical{Distribution: s.distribution.String()}
	if s.points != nil || s.typical < fewestTypical || len(s.regions) > 0 && !slices.Contains(s.regions, verdict.Ordinary) {
		return sample, nil
	}
	values := make([][]interval, s.sig.Arity)
	for i, v := range s.space.ranges {
		if values[i] = v.operandsOf(s.sig.Type, verdict.Ordinary); len(values[i]) == 0 {
			return s.noTypical("the domain has no ordinary " + operandNames[i]), nil
		}
	}
	// The seed is not the main sample's, or the two would share their draws.
	d := typicalDraws{Set: s, source: draw.NewSource(s.sig.Type, ^s.seed), reference: reference}
	if s.distribution.shape == uniform && s.sig.Type.IsFloat() {
		if err := d.trim(ctx, values); err != nil {
			return nil, err
		}
		sample.Note = s.hugeNote(values)
	}
	if err := d.fill(ctx, sample, s.distribution, values, s.typical, max(triesPerTypical*s.typical, pilotSize)); err != nil {
		return nil, err
	}
	if len(sample.Points) < fewestTypical {
		sample = s.noTypical("hardly any input that it gives is in the domain and ordinary, with an ordinary result")
	}
	return sample, nil
}

// noTypical is an empty sample. It says why only to someone who chose a distribution.
func (s *Set) noTypical(reason string) *Typical {
	if s.distribution.shape == logUniform {
		return &Typical{}
	}
	return &Typical{Note: fmt.Sprintf("there is no typical sample from the distribution %s, since %s", s.distribution, reason)}
}

// typicalDraws draws inputs, and keeps the ordinary ones.
type typicalDraws struct {
	*Set
	source    *draw.Source
	reference Reference
}

func (d typicalDraws) fill(ctx context.Context, sample *Typical, from distribution, values [][]interval, n, tries int) (err error) {
	var operands []operandDraw
	for _, v := range values {
		operands = append(operands, from.over(d.sig.Type, v))
	}
	sample.Points, sample.Values = make([]Point, 0, n), make([]exact.Value, 0, n)
	var points []Point
	var results []exact.Value
	for try := 0; try < tries && len(sample.Points) < n && (try < pilotSize || len(sample.Points) > 0); {
		points = points[:0]
		for end := min(try+drawnTogether, tries); try < end; try++ {
			if p, ok := d.point(operands); ok {
				points = append(points, p)
			}
		}
		if len(points) == 0 {
			continue
		}
		if results, err = d.reference(ctx, results[:0], points); err != nil {
			return err
		}
		for i, v := range results {
			if len(sample.Points) < n && v.State == exact.Decided && d.regionOf(&points[i], v) == verdict.Ordinary {
				sample.Points, sample.Values = append(sample.Points, points[i]), append(sample.Values, v)
			}
		}
	}
	return ctx.Err()
}

func (d typicalDraws) point(operands []operandDraw) (p Point, ok bool) {
	for i, operand := range operands {
		ok = false
		for try := 0; !ok; try++ {
			if try == triesPerOperand {
				return p, false
			}
			p[i], ok = operand(d.source)
		}
	}
	return p, true
}

// trim cuts off the magnitudes that are too large for an ordinary result, such as exp's above 45.
// A uniform draw would find little else. What is kept has the same distribution.
func (d typicalDraws) trim(ctx context.Context, values [][]interval) error {
	var pilot Typical
	if err := d.fill(ctx, &pilot, distribution{shape: logUniform}, values, pilotSize, pilotSize); err != nil || len(pilot.Points) < fewestTypical {
		return err
	}
	t := d.sig.Type
	for i := range values {
		var largest uint64
		for _, p := range pilot.Points {
			largest = max(largest, t.Abs(p[i]))
		}
		limit := largest + 2*t.MinNormal() // four times as large, in case the pilot fell short
		values[i] = intersectAll(values[i], interval{t.Rank(limit | t.Sign()), t.Rank(limit)})
	}
	return nil
}

// hugeNote warns of a uniform operand that only the end of the ordinary numbers bounds.
func (s *Set) hugeNote(values [][]interval) string {
	all := everything(s.sig.Type).operandsOf(s.sig.Type, verdict.Ordinary)
	for i, v := range values {
		if v[0].low == all[0].low || v[len(v)-1].high == all[len(all)-1].high {
			return fmt.Sprintf("the typical sample's %s is uniform up to the largest ordinary number, and so nearly always huge: "+
				"--domain gives it a range", operandNames[i])
		}
	}
	return ""
}

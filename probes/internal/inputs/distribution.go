package inputs

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
)

// shape is a kind of distribution.
type shape string

const (
	logUniform shape = "log-uniform"
	uniform    shape = "uniform"
	normal     shape = "normal"
)

// distribution is a parsed --distribution. Each operand is drawn from it on its own.
type distribution struct {
	shape    shape
	mean, sd float64
}

func parseDistribution(text string) (distribution, error) {
	fields := strings.Split(strings.ToLower(strings.TrimSpace(text)), ":")
	d := distribution{shape: shape(fields[0])}
	switch d.shape {
	case logUniform, uniform:
		if len(fields) > 1 {
			return d, fmt.Errorf("distribution %q: %s takes no numbers, since the domain gives its range", text, d.shape)
		}
		return d, nil
	case normal:
		if len(fields) != 3 {
			return d, fmt.Errorf("distribution %q: write normal:MEAN:SD, such as normal:0:1", text)
		}
		for i, parameter := range []*float64{&d.mean, &d.sd} {
			value, err := strconv.ParseFloat(strings.TrimSpace(fields[1+i]), 64)
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				return d, fmt.Errorf("distribution %q: %q is not a finite number", text, fields[1+i])
			}
			*parameter = value
		}
		if d.sd <= 0 {
			return d, fmt.Errorf("distribution %q: the standard deviation must be above 0", text)
		}
		return d, nil
	}
	if strings.TrimSpace(text) == "" {
		return distribution{shape: logUniform}, nil
	}
	return d, fmt.Errorf("distribution %q: use log-uniform, uniform or normal:MEAN:SD%s",
		text, suggest.Hint(fields[0], []string{string(logUniform), string(uniform), string(normal)}))
}

func (d distribution) String() string {
	if d.shape == normal {
		return fmt.Sprintf("%s:%g:%g", d.shape, d.mean, d.sd)
	}
	return string(d.shape)
}

// operandDraw draws one operand, or reports that this try has missed.
type operandDraw func(*draw.Source) (uint64, bool)

// over restricts d to some values, which are in order. A seed must give the same ones on every
// machine, so none comes from a function of package math, whose last bits vary.
func (d distribution) over(t number.Type, values []interval) operandDraw {
	hull := interval{values[0].low, values[len(values)-1].high}
	within := func(b uint64) (uint64, bool) {
		rank := t.Rank(b)
		return b, slices.ContainsFunc(values, func(v interval) bool { return v.low <= rank && rank <= v.high })
	}
	switch {
	case d.shape == logUniform:
		return logUniformOver(t, values)
	case d.shape == uniform && t.IsFloat():
		low, high := t.Float64(t.FromRank(hull.low)), t.Float64(t.FromRank(hull.high))
		return func(s *draw.Source) (uint64, bool) { return within(s.Uniform(low, high)) }
	case d.shape == uniform:
		return func(s *draw.Source) (uint64, bool) { return within(hull.random(s)) }
	}
	return func(s *draw.Source) (uint64, bool) {
		x := d.mean + float64(d.sd*s.Normal())
		if t.IsFloat() {
			return within(t.Round(x))
		}
		if x = math.Round(x); math.Abs(x) >= math.Ldexp(1, t.Bits()-1) {
			return 0, false
		}
		return within(t.FromRank(int64(x)))
	}
}

// logUniformOver makes every binade as likely as any other, and within one keeps a value
// with a chance of one over its significand. An integer zero counts as a binade.
func logUniformOver(t number.Type, values []interval) operandDraw {
	var (
		pieces []interval
		ends   []float64 // of their shares of the total
		total  float64
	)
	add := func(v interval, weight float64) {
		if v.low <= v.high {
			total += float64((float64(v.last()) + 1) * weight)
			pieces, ends = append(pieces, v), append(ends, total)
		}
	}
	for _, v := range values {
		if t.IsFloat() { // every binade has as many values
			add(v, 1)
			continue
		}
		add(v.intersect(interval{0, 0}), 1)
		for e := range t.Bits() - 1 {
			low, high := int64(1)<<e, int64(uint64(2)<<e-1)
			add(v.intersect(interval{low, high}), number.Pow2(-e))
			add(v.intersect(interval{-high, -low}), number.Pow2(-e))
		}
	}
	if len(pieces) == 0 { // only the most negative integer
		add(values[0], 1)
	}
	fraction := t.Precision() - 1
	return func(s *draw.Source) (uint64, bool) {
		b := pieces[sort.SearchFloat64s(ends, s.Fraction()*total)].random(s)
		significand := b << ((63 - fraction) & 63)
		if !t.IsFloat() {
			magnitude := uint64(max(t.Int(b), -t.Int(b)))
			significand = magnitude << bits.LeadingZeros64(magnitude)
		}
		product, _ := bits.Mul64(significand|1<<63, s.Word())
		return b, product < 1<<63
	}
}

package ball

import (
	"math"
	"math/big"

	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

// Series is a Maclaurin series with its first coefficients at hand.
type Series struct {
	Exact precise.Maclaurin
	c     [7]Pair // of z, z^2 and so on
}

func NewSeries(m precise.Maclaurin) *Series {
	s, c := &Series{Exact: m}, big.NewRat(1, 1)
	for k := range s.c {
		if c.Mul(c, big.NewRat(m.Ratio(int64(k+1)))); m.Alternating {
			c.Neg(c)
		}
		s.c[k] = lowerEnd(precise.RatInterval(c, tablePrecision))
	}
	return s
}

// Covers reports whether a is small enough for Sum: z must be below 2^-12.
func (s *Series) Covers(a Ball) bool { return a.Tiny(-24>>s.Exact.Step) && !a.Failed() }

// Sum is the series at an a that it covers.
func (s *Series) Sum(a Ball) Ball {
	step, c := int32(s.Exact.Step), &s.c
	switch tiny := a.Tiny(-124 >> step); { // z is below 2^-62
	case tiny && s.Exact.Even:
		return One.Add(a.tail(c[0].Hi, step))
	case a.Reach != 0 && s.Exact.Even:
		return Failed
	case a.Reach != 0:
		return Far(a.Hi, a.Exp, a.Reach)
	case tiny:
		return a.Add(a.tail(c[0].Hi, step+1))
	}
	x, radius := a.Unscaled()
	z := x
	if step == 2 {
		z = x.Mul(x)
	}
	rest := float64(z.Hi * (c[2].Hi + z.Hi*(c[3].Hi+z.Hi*(c[4].Hi+z.Hi*(c[5].Hi+z.Hi*c[6].Hi)))))
	p := Unity.AddProduct(z, c[0].AddProduct(z, c[1].AddSmall(rest)))
	if !s.Exact.Even {
		p = p.Mul(x)
	}
	// Four roundings in the term of z^3 are far more than the terms left out.
	return New(p, math.Abs(p.Hi)*(0x1p-99+0x1p-50*math.Abs(z.Hi*z.Hi*z.Hi))+2*radius, 0)
}

package sweep

import (
	"math"

	"github.com/flagmatrix/flagmatrix/probes/internal/vector"
)

// polynomial holds coefficients, the constant first.
type polynomial [vector.Degree + 1]float64

type modelKind uint8

const (
	unknown    modelKind = iota
	finite               // within radius of the polynomial
	huge                 // of a magnitude above floor
	notANumber           // everywhere
)

// model is a Taylor model: it encloses a function of a variable from -1 to 1.
type model struct {
	kind   modelKind
	c      polynomial
	radius float64
	floor  float64
	// sign is 1 or -1 if the function has that sign and is never zero, and else 0.
	sign float64
}

const (
	// slack, as a share of a result's size, covers the roundings of one operation.
	slack = 0x1p-49
	// far keeps magnitudes well within float64. 1/far covers any underflow.
	far = 0x1p900
)

// finiteModel is unknown if its numbers are too large to compute with.
func finiteModel(c polynomial, radius float64) model {
	m := model{kind: finite, c: c, radius: radius}
	if !(m.greatest() < far) {
		return model{}
	}
	if m.least() > 0 {
		m.sign = math.Copysign(1, c[0])
	}
	return m
}

// constantModel is a constant that has been rounded a few times.
func constantModel(f float64) model { return finiteModel(polynomial{f}, math.Abs(f)*slack) }

// tiny is a model of which only the sign and a bound are known.
func tiny(sign, bound float64) model { return model{kind: finite, radius: bound + 1/far, sign: sign} }

// swing bounds the distance of a finite model from its constant term.
func (m model) swing() float64 {
	sum := m.radius
	for _, c := range m.c[1:] {
		sum += math.Abs(c)
	}
	return sum * (1 + slack)
}

// greatest bounds the magnitude of a finite model from above.
func (m model) greatest() float64 { return (math.Abs(m.c[0]) + m.swing()) * (1 + slack) }

// least bounds the magnitude of a finite or huge model from below. It may be negative.
func (m model) least() float64 {
	if m.kind == huge {
		return m.floor
	}
	return (math.Abs(m.c[0]) - m.swing()) * (1 - slack)
}

func hugeModel(sign, floor float64) model {
	if sign == 0 || floor <= 1 {
		return model{}
	}
	return model{kind: huge, sign: sign, floor: min(floor*(1-slack), far)}
}

// unusable returns the result of an operation on a and b if one is unknown or NaN.
func unusable(a, b model) (model, bool) {
	switch {
	case a.kind == unknown || b.kind == unknown:
		return model{}, true
	case a.kind == notANumber || b.kind == notANumber:
		return model{kind: notANumber}, true
	}
	return model{}, false
}

func (m model) neg() model {
	for k := range m.c {
		m.c[k] = -m.c[k]
	}
	m.sign = -m.sign
	return m
}

func (m model) abs() model {
	switch {
	case m.sign < 0:
		return m.neg()
	case m.sign == 0 && m.kind == finite:
		return model{}
	}
	return m
}

func (m model) add(n model) model {
	if r, ok := unusable(m, n); ok {
		return r
	}
	if n.kind == huge {
		m, n = n, m
	}
	switch {
	case m.kind == huge && m.sign == n.sign:
		return m
	case n.kind == huge:
		return model{}
	case m.kind == huge:
		return hugeModel(m.sign, m.floor-n.greatest())
	}
	var c polynomial
	radius := (m.radius + n.radius) * (1 + slack)
	for k := range c {
		c[k] = m.c[k] + n.c[k]
		radius += math.Abs(c[k]) * slack
	}
	r := finiteModel(c, radius)
	if r.kind == finite && m.sign == n.sign && m.sign != 0 {
		r.sign = m.sign
	}
	return r
}

func (m model) mul(n model) model {
	if r, ok := unusable(m, n); ok {
		return r
	}
	if m.kind == huge || n.kind == huge {
		return hugeModel(m.sign*n.sign, m.least()*n.least())
	}
	var c polynomial
	radius := m.radius*n.greatest() + n.radius*m.greatest()
	for i, a := range m.c {
		for j, b := range n.c {
			if i+j < len(c) {
				c[i+j] += a * b
			} else {
				radius += math.Abs(a * b)
			}
		}
	}
	r := finiteModel(c, (radius+m.greatest()*n.greatest()*slack)*(1+2*slack)+1/far)
	if r.kind == finite && m.sign*n.sign != 0 {
		r.sign = m.sign * n.sign
	}
	return r
}

// offset is a finite model less its constant term.
func (m model) offset() model {
	m.c[0] = 0
	return finiteModel(m.c, m.radius)
}

// series is the sum of a[k] * d^k, give or take rest * |d|^5.
func series(d model, a polynomial, rest float64) model {
	sum := constantModel(a[len(a)-1])
	for k := len(a) - 2; k >= 0; k-- {
		sum = sum.mul(d).add(constantModel(a[k]))
	}
	if sum.kind != finite {
		return model{}
	}
	r := d.greatest()
	return finiteModel(sum.c, sum.radius+rest*r*r*r*r*r*(1+4*slack))
}

// Package taylor is the arithmetic of Taylor models: polynomials that follow a
// function over a range of inputs, each with a bound on its error.
package taylor

import (
	"math"

	"github.com/flagmatrix/flagmatrix/probes/internal/vector"
)

// Polynomial holds coefficients, the constant first.
type Polynomial [vector.Degree + 1]float64

type ModelKind uint8

const (
	Unknown ModelKind = iota
	Finite            // within Radius of the polynomial
	Huge              // of a magnitude above floor
	NaN               // everywhere
)

// Model is a Taylor model: it encloses a function of a variable from -1 to 1.
type Model struct {
	Kind   ModelKind
	C      Polynomial
	Radius float64
	floor  float64
	// Sign is 1 or -1 if the function has that sign and is never zero, and else 0.
	Sign float64
}

const (
	// Slack, as a share of a result's size, covers the roundings of one operation.
	Slack = 0x1p-49
	// Far keeps magnitudes well within float64. 1/Far covers any underflow.
	Far = 0x1p900
)

// New is unknown if its numbers are too large to compute with.
func New(c Polynomial, radius float64) Model {
	m := Model{Kind: Finite, C: c, Radius: radius}
	if !(m.Greatest() < Far) {
		return Model{}
	}
	if m.Least() > 0 {
		m.Sign = math.Copysign(1, c[0])
	}
	return m
}

// Constant is a constant that has been rounded a few times.
func Constant(f float64) Model { return New(Polynomial{f}, math.Abs(f)*Slack) }

// One is exact.
var One = New(Polynomial{1}, 0)

// Tiny is a model of which only the sign and a bound are known.
func Tiny(sign, bound float64) Model { return Model{Kind: Finite, Radius: bound + 1/Far, Sign: sign} }

// Swing bounds the distance of a finite model from its constant term.
func (m Model) Swing() float64 {
	sum := m.Radius
	for _, c := range m.C[1:] {
		sum += math.Abs(c)
	}
	return sum * (1 + Slack)
}

// Greatest bounds the magnitude of a finite model from above.
func (m Model) Greatest() float64 { return (math.Abs(m.C[0]) + m.Swing()) * (1 + Slack) }

// Least bounds the magnitude of a finite or huge model from below. It may be negative.
func (m Model) Least() float64 {
	if m.Kind == Huge {
		return m.floor
	}
	return (math.Abs(m.C[0]) - m.Swing()) * (1 - Slack)
}

// huge is a model of which only the sign and a least magnitude are known.
func huge(sign, floor float64) Model {
	if sign == 0 || floor <= 1 {
		return Model{}
	}
	return Model{Kind: Huge, Sign: sign, floor: min(floor*(1-Slack), Far)}
}

// unusable returns the result of an operation on a and b if one is unknown or NaN.
func unusable(a, b Model) (Model, bool) {
	switch {
	case a.Kind == Unknown || b.Kind == Unknown:
		return Model{}, true
	case a.Kind == NaN || b.Kind == NaN:
		return Model{Kind: NaN}, true
	}
	return Model{}, false
}

func (m Model) Neg() Model {
	for k := range m.C {
		m.C[k] = -m.C[k]
	}
	m.Sign = -m.Sign
	return m
}

func (m Model) Abs() Model {
	switch {
	case m.Sign < 0:
		return m.Neg()
	case m.Sign == 0 && m.Kind == Finite:
		return Model{}
	}
	return m
}

func (m Model) Add(n Model) Model {
	if r, ok := unusable(m, n); ok {
		return r
	}
	if n.Kind == Huge {
		m, n = n, m
	}
	switch {
	case m.Kind == Huge && m.Sign == n.Sign:
		return m
	case n.Kind == Huge:
		return Model{}
	case m.Kind == Huge:
		return huge(m.Sign, m.floor-n.Greatest())
	}
	var c Polynomial
	radius := (m.Radius + n.Radius) * (1 + Slack)
	for k := range c {
		c[k] = m.C[k] + n.C[k]
		radius += math.Abs(c[k]) * Slack
	}
	r := New(c, radius)
	if r.Kind == Finite && m.Sign == n.Sign && m.Sign != 0 {
		r.Sign = m.Sign
	}
	return r
}

func (m Model) Mul(n Model) Model {
	if r, ok := unusable(m, n); ok {
		return r
	}
	if m.Kind == Huge || n.Kind == Huge {
		return huge(m.Sign*n.Sign, m.Least()*n.Least())
	}
	var c Polynomial
	radius := m.Radius*n.Greatest() + n.Radius*m.Greatest()
	for i, a := range m.C {
		for j, b := range n.C {
			if i+j < len(c) {
				c[i+j] += a * b
			} else {
				radius += math.Abs(a * b)
			}
		}
	}
	r := New(c, (radius+m.Greatest()*n.Greatest()*Slack)*(1+2*Slack)+1/Far)
	if r.Kind == Finite && m.Sign*n.Sign != 0 {
		r.Sign = m.Sign * n.Sign
	}
	return r
}

// Greater is C's fmax. It is unknown where the two may cross.
func (m Model) Greater(n Model) Model {
	switch gap := m.Add(n.Neg()); {
	case n.Kind == NaN || gap.Sign > 0:
		return m
	case m.Kind == NaN || gap.Sign < 0:
		return n
	}
	return Model{}
}

// Offset is a finite model less its constant term.
func (m Model) Offset() Model {
	m.C[0] = 0
	return New(m.C, m.Radius)
}

// Series is the sum of a[k] * d^k, give or take rest * |d|^5.
func Series(d Model, a Polynomial, rest float64) Model {
	sum := Constant(a[len(a)-1])
	for k := len(a) - 2; k >= 0; k-- {
		sum = sum.Mul(d).Add(Constant(a[k]))
	}
	if sum.Kind != Finite {
		return Model{}
	}
	r := d.Greatest()
	return New(sum.C, sum.Radius+rest*r*r*r*r*r*(1+4*Slack))
}

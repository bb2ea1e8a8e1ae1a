package ball

import "math"

// Pair is the sum of two floats, of which Hi is the rounded value.
//
// A product that is added to something is converted to float64 first wherever
// the result depends on its rounding, since Go may otherwise fuse the two.
type Pair struct{ Hi, Lo float64 }

// TwoSum is a+b exactly.
func TwoSum(a, b float64) Pair {
	s := a + b
	v := s - a
	return Pair{s, (a - (s - v)) + (b - v)}
}

// OrderedSum is a+b exactly, for |a| >= |b|.
func OrderedSum(a, b float64) Pair {
	s := a + b
	return Pair{s, b - (s - a)}
}

// TwoProduct is a*b exactly.
func TwoProduct(a, b float64) Pair {
	p := float64(a * b)
	return Pair{p, math.FMA(a, b, -p)}
}

func (a Pair) Neg() Pair { return Pair{-a.Hi, -a.Lo} }

// times is exact for a power of two.
func (a Pair) times(f float64) Pair { return Pair{float64(a.Hi * f), float64(a.Lo * f)} }

// Mul has a relative error below 2^-102.
func (a Pair) Mul(b Pair) Pair {
	p := TwoProduct(a.Hi, b.Hi)
	return OrderedSum(p.Hi, p.Lo+(a.Hi*b.Lo+a.Lo*b.Hi))
}

// add has an error below 2^-103 of the larger term.
func (a Pair) add(b Pair) Pair {
	s := TwoSum(a.Hi, b.Hi)
	return TwoSum(s.Hi, s.Lo+(a.Lo+b.Lo))
}

// AddProduct is a + b*c, to 2^-103 of it, for a product well below a.
func (a Pair) AddProduct(b, c Pair) Pair {
	p := TwoProduct(b.Hi, c.Hi)
	s := OrderedSum(a.Hi, p.Hi)
	return OrderedSum(s.Hi, s.Lo+(a.Lo+p.Lo+(b.Hi*c.Lo+b.Lo*c.Hi)))
}

// AddSmall is a + f, for an f well below a.
func (a Pair) AddSmall(f float64) Pair {
	s := OrderedSum(a.Hi, f)
	return Pair{s.Hi, s.Lo + a.Lo}
}

package exact

import "math"

// pair is the sum of two floats, of which hi is the rounded value.
//
// A product that is added to something is converted to float64 first wherever
// the result depends on its rounding, since Go may otherwise fuse the two.
type pair struct{ hi, lo float64 }

// twoSum is a+b exactly.
func twoSum(a, b float64) pair {
	s := a + b
	v := s - a
	return pair{s, (a - (s - v)) + (b - v)}
}

// orderedSum is a+b exactly, for |a| >= |b|.
func orderedSum(a, b float64) pair {
	s := a + b
	return pair{s, b - (s - a)}
}

// twoProduct is a*b exactly.
func twoProduct(a, b float64) pair {
	p := float64(a * b)
	return pair{p, math.FMA(a, b, -p)}
}

func (a pair) neg() pair { return pair{-a.hi, -a.lo} }

// times is exact for a power of two.
func (a pair) times(f float64) pair { return pair{float64(a.hi * f), float64(a.lo * f)} }

// mul has a relative error below 2^-102.
func (a pair) mul(b pair) pair {
	p := twoProduct(a.hi, b.hi)
	return orderedSum(p.hi, p.lo+(a.hi*b.lo+a.lo*b.hi))
}

// add has an error below 2^-103 of the larger term.
func (a pair) add(b pair) pair {
	s := twoSum(a.hi, b.hi)
	return twoSum(s.hi, s.lo+(a.lo+b.lo))
}

// addProduct is a + b*c, to 2^-103 of it, for a product well below a.
func (a pair) addProduct(b, c pair) pair {
	p := twoProduct(b.hi, c.hi)
	s := orderedSum(a.hi, p.hi)
	return orderedSum(s.hi, s.lo+(a.lo+p.lo+(b.hi*c.lo+b.lo*c.hi)))
}

// addSmall is a + f, for an f well below a.
func (a pair) addSmall(f float64) pair {
	s := orderedSum(a.hi, f)
	return pair{s.hi, s.lo + a.lo}
}

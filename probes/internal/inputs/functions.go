package inputs

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// This file has the families of the library functions, and those of integers.

const ln2 = math.Ln2

func evenly(low, high float64) family {
	return func(s *source) Point { return Point{s.uniform(low, high)} }
}

// small draws from the sizes at which a series is cut short.
func small(s *source) Point { return Point{s.signed(s.binades(-s.t.Precision()-2, -1))} }

// resultEdges are the binary logarithms of the results that overflow, turn
// subnormal, are the smallest, and round to zero.
func resultEdges(t number.Type) [4]float64 {
	return [4]float64{float64(t.MaxExp() + 1), float64(t.MinExp()), float64(leastExp(t)), float64(leastExp(t) - 1)}
}

// exponentials are the families of a function that doubles when its argument grows by unit.
func exponentials(unit float64) []family {
	finite := func(s *source) Point {
		return Point{s.uniform(float64(leastExp(s.t)-2)*unit, float64(s.t.MaxExp()+2)*unit)}
	}
	extreme := func(s *source) Point {
		return Point{s.nudge(s.t.Round(resultEdges(s.t)[s.between(0, 3)]*unit), s.t.Precision()/2)}
	}
	// Argument reduction changes its mind at the halves.
	nearHalves := func(s *source) Point {
		return Point{s.nudge(s.t.Round(float64(2*s.exponent()+s.between(0, 1))*unit/2), s.t.Precision()/2)}
	}
	return []family{finite, finite, evenly(-1, 1), small, extreme, nearHalves}
}

var logarithms = []family{anyPositive, anyPositive, evenly(0.5, 2), nearOne}

func nearOne(s *source) Point {
	return Point{s.nudge(s.t.Round(1), min(s.t.Precision()-2, 32))}
}

var angles = []family{
	evenly(-math.Pi, math.Pi), evenly(-2*math.Pi, 2*math.Pi), evenly(-100*math.Pi, 100*math.Pi),
	small, largeAngle, nearRightAngles,
}

func largeAngle(s *source) Point { return Point{s.signed(s.binades(8, min(s.t.MaxExp(), 64)))} }

// nearRightAngles makes argument reduction cancel.
func nearRightAngles(s *source) Point {
	turns := s.upTo(s.t.Precision())
	return Point{s.signed(s.nudge(s.t.Round(float64(turns)*(math.Pi/2)), 3))}
}

func nearWhole(s *source) Point {
	return Point{s.signed(s.nudge(s.whole(s.upTo(s.t.Precision()), 0), 2))}
}

func everydayPower(s *source) Point { return Point{s.uniform(0, 10), s.uniform(-10, 10)} }

// exponentFor is the y for which x^y is about 2^target.
func (s *source) exponentFor(x uint64, target float64) uint64 {
	return s.t.Round(target / math.Log2(s.t.Float64(x)))
}

func (s *source) finiteTarget() float64 { return float64(s.exponent()) + float64(s.word()>>11)*0x1p-53 }

func finitePower(s *source) Point {
	x := s.binades(leastExp(s.t), s.t.MaxExp())
	return Point{x, s.exponentFor(x, s.finiteTarget())}
}

func extremePower(s *source) Point {
	x := s.t.Abs(s.moderate())
	return Point{x, s.nudge(s.exponentFor(x, resultEdges(s.t)[s.between(0, 3)]), 4)}
}

// powerNearOne has a huge exponent, which magnifies any error in the logarithm.
func powerNearOne(s *source) Point {
	x := nearOne(s)[0]
	return Point{x, s.exponentFor(x, s.finiteTarget())}
}

func negativeBase(s *source) Point {
	return Point{s.binades(-2, 2) | s.t.Sign(), s.signed(s.whole(s.upTo(6), 0))}
}

// exactPower is a short number, or the root of its square, to a small whole
// power. The result is often exact, and now and then a tie.
func exactPower(s *source) Point {
	n := s.between(1, 8)
	root, shift := s.upTo(min(s.t.Precision()/n+1, s.t.Precision())), s.between(-4, 4)
	if s.coin() || 2*bits.Len64(root) > s.t.Precision() {
		return Point{s.signed(s.whole(root, shift)), s.t.Round(float64(n))}
	}
	return Point{s.whole(root*root, 2*shift), s.t.Round(float64(n) / 2)}
}

// fittingPower is an integer power that fits the type, or nearly.
func fittingPower(s *source) Point {
	room := s.t.Bits() - 1
	n := s.between(2, 1+int(s.upTo(bits.Len(uint(room))-1)))
	base := s.wide(s.between(max(room/n/2, 1), room/n+1))
	if s.between(0, 3) == 0 {
		base = -base & s.t.Mask()
	}
	return Point{base, uint64(n)}
}

func smallPower(s *source) Point { return Point{s.integer(10), uint64(s.between(0, 6))} }

func firstPower(s *source) Point { return Point{s.assortedInteger(), 1} }

// nearMultiple has a quotient that is whole or as near to whole as can be. With
// 64 bits, a double cannot tell these apart.
func nearMultiple(s *source) Point {
	room := s.t.Bits() - 1
	n := s.between(1, room-1)
	divisor, quotient := s.wide(n), s.wide(s.between((room-n+1)/2, room-n))
	p := Point{divisor*quotient + uint64(s.between(0, 2)) - 1, divisor}
	for i := range 2 {
		if s.coin() {
			p[i] = -p[i] & s.t.Mask()
		}
	}
	return p
}

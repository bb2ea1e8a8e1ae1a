package inputs

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// This file has the families of the library functions, and those of integers.

const ln2 = math.Ln2

func evenly(low, high float64) family {
	return func(s *source) draw { return one(s.uniform(low, high)) }
}

// small draws from the sizes at which a series is cut short.
func small(s *source) draw { return one(s.signed(s.binades(-s.precision-2, -1))) }

// resultEdges are the binary logarithms of the results that overflow, turn
// subnormal, are the smallest, and round to zero.
func resultEdges(t number.Type) [4]float64 {
	return [4]float64{float64(t.MaxExp() + 1), float64(t.MinExp()), float64(leastExp(t)), float64(leastExp(t) - 1)}
}

// exponentials are the families of a function that doubles when its argument grows by unit.
func exponentials(unit float64) []family {
	finite := func(s *source) draw {
		return one(s.uniform(float64(leastExp(s.t)-2)*unit, float64(s.maxExp+2)*unit))
	}
	extreme := func(s *source) draw {
		return one(s.nudge(s.t.Round(resultEdges(s.t)[s.between(0, 3)]*unit), s.precision/2))
	}
	// Argument reduction changes its mind at the halves.
	nearHalves := func(s *source) draw {
		return one(s.nudge(s.t.Round(float64(2*s.exponent()+s.between(0, 1))*unit/2), s.precision/2))
	}
	return []family{finite, finite, evenly(-1, 1), small, extreme, nearHalves}
}

var logarithms = []family{anyPositive, anyPositive, evenly(0.5, 2), nearOne}

func nearOne(s *source) draw {
	return one(s.nudge(s.t.Round(1), min(s.precision-2, 32)))
}

var angles = []family{
	evenly(-math.Pi, math.Pi), evenly(-2*math.Pi, 2*math.Pi), evenly(-100*math.Pi, 100*math.Pi),
	small, largeAngle, nearRightAngles,
}

func largeAngle(s *source) draw { return one(s.signed(s.binades(8, min(s.maxExp, 64)))) }

// nearRightAngles makes argument reduction cancel.
func nearRightAngles(s *source) draw {
	turns := s.upTo(s.precision)
	return one(s.signed(s.nudge(s.t.Round(float64(turns)*(math.Pi/2)), 3)))
}

func nearWhole(s *source) draw {
	return one(s.signed(s.nudge(s.whole(s.upTo(s.precision), 0), 2)))
}

func everydayPower(s *source) draw { return two(s.uniform(0, 10), s.uniform(-10, 10)) }

// exponentFor is the y for which x^y is about 2^target.
func (s *source) exponentFor(x uint64, target float64) uint64 {
	return s.t.Round(target / math.Log2(s.t.Float64(x)))
}

func (s *source) finiteTarget() float64 { return float64(s.exponent()) + float64(s.word()>>11)*0x1p-53 }

func finitePower(s *source) draw {
	x := s.binades(leastExp(s.t), s.maxExp)
	return two(x, s.exponentFor(x, s.finiteTarget()))
}

func extremePower(s *source) draw {
	x := s.t.Abs(s.moderate())
	return two(x, s.nudge(s.exponentFor(x, resultEdges(s.t)[s.between(0, 3)]), 4))
}

// powerNearOne has a huge exponent, which magnifies any error in the logarithm.
func powerNearOne(s *source) draw {
	x := nearOne(s).x
	return two(x, s.exponentFor(x, s.finiteTarget()))
}

func negativeBase(s *source) draw {
	return two(s.binades(-2, 2)|s.sign, s.signed(s.whole(s.upTo(6), 0)))
}

// exactPower is a short number, or the root of its square, to a small whole
// power. The result is often exact, and now and then a tie.
func exactPower(s *source) draw {
	n := s.between(1, 8)
	root, shift := s.upTo(min(s.precision/n+1, s.precision)), s.between(-4, 4)
	if s.coin() || 2*bits.Len64(root) > s.precision {
		return two(s.signed(s.whole(root, shift)), s.t.Round(float64(n)))
	}
	return two(s.whole(root*root, 2*shift), s.t.Round(float64(n)/2))
}

// fittingPower is an integer power that fits the type, or nearly.
func fittingPower(s *source) draw {
	room := s.t.Bits() - 1
	n := s.between(2, 1+int(s.upTo(bits.Len(uint(room))-1)))
	base := s.wide(s.between(max(room/n/2, 1), room/n+1))
	if s.between(0, 3) == 0 {
		base = -base & s.mask
	}
	return two(base, uint64(n))
}

func smallPower(s *source) draw { return two(s.integer(10), uint64(s.between(0, 6))) }

func firstPower(s *source) draw { return two(s.assortedInteger(), 1) }

// nearMultiple has a quotient that is whole or as near to whole as can be. With
// 64 bits, a double cannot tell these apart.
func nearMultiple(s *source) draw {
	room := s.t.Bits() - 1
	n := s.between(1, room-1)
	divisor, quotient := s.wide(n), s.wide(s.between((room-n+1)/2, room-n))
	return two(s.signedInteger(divisor*quotient+uint64(s.between(0, 2))-1), s.signedInteger(divisor))
}

package ball

import (
	"math"
	"math/big"
	"sync"

	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
)

// The fast path's constants and tables come from the slow path, when first used.
// Each entry is within 2^-101 of its value, relatively.

const (
	tablePrecision = 128

	expBits    = 12
	logEntries = 1024
	sineBits   = 11
	// maxAngle is the largest exponent of an angle, that of a product of two float64s.
	maxAngle = 2048
	// turnPadding is the number of zero bits before the point of 1/(2*pi).
	turnPadding = 128
)

// lowerEnd is the lower end of an interval, of modest magnitude.
func lowerEnd(a precise.Interval) Pair {
	rest := new(big.Float).SetInt(a.Lo)
	rest.SetMantExp(rest, precise.Clamped(a.Exp))
	hi, _ := rest.Float64()
	lo, _ := rest.Sub(rest, big.NewFloat(hi)).Float64()
	return OrderedSum(hi, lo)
}

// entry takes the result of a function that cannot fail on a narrow, modest argument.
func entry(a precise.Interval, ok bool) Pair {
	if !ok {
		panic("ball: cannot compute a table")
	}
	return lowerEnd(a)
}

func fractionPair(num, den int64) Pair {
	return lowerEnd(precise.RatInterval(big.NewRat(num, den), tablePrecision))
}

// constant takes a narrow interval of modest magnitude.
func constant(a precise.Interval) Ball {
	p := lowerEnd(a)
	return New(p, math.Abs(p.Hi)*0x1p-103, 0)
}

var (
	HalfPi   = constant(precise.HalfPi.To(tablePrecision))
	Ln10     = constant(precise.Ln10.To(tablePrecision))
	ErfSlope = constant(precise.ErfSlope.To(tablePrecision))
)

var Third, sixth = fractionPair(1, 3), fractionPair(1, 6)

type expTable struct {
	ln2    Pair
	powers [1 << expBits]Pair // 2^(i/2^expBits)
}

var expTables = sync.OnceValue(func() *expTable {
	const side = 1 << (expBits / 2)
	power := func(i int) Pair { return entry(precise.Int(i).Ldexp(-expBits).Exponential(true, tablePrecision)) }
	t := &expTable{ln2: lowerEnd(precise.Ln2.To(tablePrecision))}
	for i := range t.powers {
		if fine := i % side; i < side || fine == 0 {
			t.powers[i] = power(i)
		} else {
			t.powers[i] = t.powers[i-fine].Mul(t.powers[fine])
		}
	}
	return t
})

type logTable struct {
	ln2, log2e Pair
	entries    [logEntries + 1]logEntry
}

// logEntry serves the significands around 1/inverse. In the upper half, log is
// that of half the significand, so that nothing cancels just below 1.
type logEntry struct {
	inverse float64
	log     Pair
}

var logTables = sync.OnceValue(func() *logTable {
	two := precise.Ln2.To(tablePrecision)
	t := &logTable{ln2: lowerEnd(two), log2e: lowerEnd(precise.Int(1).Div(two, tablePrecision))}
	for i := range t.entries {
		inverse := logEntries / float64(logEntries+i)
		argument := precise.FromFloat(inverse).Interval(tablePrecision)
		if i >= logEntries/2 {
			argument = argument.Ldexp(1)
		}
		t.entries[i] = logEntry{inverse, entry(argument.Logarithm(false, tablePrecision)).Neg()}
	}
	return t
})

type sineTable struct {
	turn  Pair                // 2*pi
	sines [1 << sineBits]Pair // of i/2^sineBits turns
	// inverse is the bits of 1/(2*pi), the highest first.
	inverse [(turnPadding+maxAngle)/64 + 5]uint64
}

var sineTables = sync.OnceValue(func() *sineTable {
	const half = 1 << (sineBits - 1)
	t := &sineTable{}
	fraction := 64*len(t.inverse) - turnPadding
	turn := precise.HalfPi.To(fraction + 64).Ldexp(2)
	t.turn = lowerEnd(turn)

	bits := precise.Int(1).Div(turn, fraction+64).Fixed(fraction).Lo
	for i := range t.inverse {
		word := precise.ShiftDown(bits, -64*(len(t.inverse)-1-i))
		t.inverse[i] = word.Mod(word, precise.ShiftDown(precise.BigOne, 64)).Uint64()
	}
	for i := 1; i <= half/2; i++ {
		s := Pair{Hi: 1}
		if i < half/2 {
			s = entry(turn.Mul(precise.Int(i), tablePrecision).Ldexp(-sineBits).Sine(0, tablePrecision))
		}
		t.sines[i], t.sines[half-i], t.sines[half+i], t.sines[2*half-i] = s, s, s.Neg(), s.Neg()
	}
	return t
})

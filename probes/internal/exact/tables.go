package exact

import (
	"math/big"
	"sync"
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

// pair is the lower end of an interval, of modest magnitude.
func (a interval) pair() pair {
	rest := new(big.Float).SetInt(a.lo)
	rest.SetMantExp(rest, clamped(a.exp))
	hi, _ := rest.Float64()
	lo, _ := rest.Sub(rest, big.NewFloat(hi)).Float64()
	return orderedSum(hi, lo)
}

// entry takes the result of a function that cannot fail on a narrow, modest argument.
func entry(a interval, ok bool) pair {
	if !ok {
		panic("exact: cannot compute a table")
	}
	return a.pair()
}

func fractionPair(num, den int64) pair {
	return ratInterval(big.NewRat(num, den), tablePrecision).pair()
}

var third, sixth = fractionPair(1, 3), fractionPair(1, 6)

type expTable struct {
	ln2    pair
	powers [1 << expBits]pair // 2^(i/2^expBits)
}

var expTables = sync.OnceValue(func() *expTable {
	const side = 1 << (expBits / 2)
	power := func(i int) pair { return entry(small(i).doubled(-expBits).exponential(true, tablePrecision)) }
	t := &expTable{ln2: ln2.to(tablePrecision).pair()}
	for i := range t.powers {
		if fine := i % side; i < side || fine == 0 {
			t.powers[i] = power(i)
		} else {
			t.powers[i] = t.powers[i-fine].mul(t.powers[fine])
		}
	}
	return t
})

type logTable struct {
	ln2, log2e pair
	entries    [logEntries + 1]logEntry
}

// logEntry serves the significands around 1/inverse. In the upper half, log is
// that of half the significand, so that nothing cancels just below 1.
type logEntry struct {
	inverse float64
	log     pair
}

var logTables = sync.OnceValue(func() *logTable {
	two := ln2.to(tablePrecision)
	t := &logTable{ln2: two.pair(), log2e: small(1).div(two, tablePrecision).pair()}
	for i := range t.entries {
		inverse := logEntries / float64(logEntries+i)
		argument := fromFloat(inverse).interval(tablePrecision)
		if i >= logEntries/2 {
			argument = argument.doubled(1)
		}
		t.entries[i] = logEntry{inverse, entry(argument.logarithm(false, tablePrecision)).neg()}
	}
	return t
})

type sineTable struct {
	turn  pair                // 2*pi
	sines [1 << sineBits]pair // of i/2^sineBits turns
	// inverse is the bits of 1/(2*pi), the highest first.
	inverse [(turnPadding+maxAngle)/64 + 5]uint64
}

var sineTables = sync.OnceValue(func() *sineTable {
	const half = 1 << (sineBits - 1)
	t := &sineTable{}
	fraction := 64*len(t.inverse) - turnPadding
	turn := halfPi.to(fraction + 64).doubled(2)
	t.turn = turn.pair()

	bits := small(1).div(turn, fraction+64).fixed(fraction).lo
	for i := range t.inverse {
		word := shiftDown(bits, -64*(len(t.inverse)-1-i))
		t.inverse[i] = word.Mod(word, shiftDown(bigOne, 64)).Uint64()
	}
	for i := 1; i <= half/2; i++ {
		s := pair{hi: 1}
		if i < half/2 {
			s = entry(turn.mul(small(i), tablePrecision).doubled(-sineBits).sine(0, tablePrecision))
		}
		t.sines[i], t.sines[half-i], t.sines[half+i], t.sines[2*half-i] = s, s, s.neg(), s.neg()
	}
	return t
})

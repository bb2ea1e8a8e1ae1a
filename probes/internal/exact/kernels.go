package exact

import (
	"math"
	"math/bits"
)

// Each function here reduces its argument to a small r with a table, and sums
// a Taylor series: the last terms in float64, whose roundings make most of the
// error, and the first in pairs. None takes a zero, an infinity or NaN.

var unity = pair{hi: 1}

// tiny reports whether the magnitude is below 2^exp.
func (a ball) tiny(exp int32) bool { return a.exp < exp && a.reach <= 0 }

// huge reports whether the magnitude is about 2^exp or more.
func (a ball) huge(exp int32) bool { return a.exp >= exp && a.reach >= 0 }

// tail is the rest of a series that goes on with c*a^n, for an a so tiny that
// later terms add less than 2^-58 of that, and an n of at most 3.
func (a ball) tail(c float64, n int32) ball {
	for range n {
		c *= a.hi
	}
	if a.reach != 0 || a.exp < -maxExp/4 {
		return farBall(c, a.exp+1, -1)
	}
	return newBall(pair{hi: c}, math.Abs(c)*(0x1p-49+4*a.err), n*a.exp)
}

// exponential is exp(a), or 2^a if binary.
func (a ball) exponential(binary bool) ball {
	const far = 16 // from 2^far on, the argument only gives a bound
	switch {
	case a.tiny(-60) && binary:
		return one.add(a.tail(math.Ln2, 1))
	case a.tiny(-60):
		return one.add(a.tail(1, 1))
	case a.huge(far):
		return farBall(1, int32(signOf(a.hi))<<far, signOf(a.hi))
	case a.reach != 0:
		return failed
	}
	t := expTables()
	x, radius := a.unscaled()
	var k float64
	var r pair // below 2^-13.5
	if binary {
		k = math.RoundToEven(x.hi * (1 << expBits))
		if a.plain() && x.hi == math.Floor(x.hi) {
			return ball{hi: 1, place: place{exp: int32(x.hi)}}
		}
		r = twoSum(x.hi-k/(1<<expBits), x.lo).mul(t.ln2)
	} else {
		k = math.RoundToEven(x.hi * (1 << expBits / math.Ln2))
		p := twoProduct(k/(1<<expBits), t.ln2.hi)
		r = twoSum(x.hi-p.hi, float64(x.lo-p.lo-k/(1<<expBits)*t.ln2.lo))
	}
	// Three roundings in a term of r^3/6 come to 2^-94.
	rest := float64(r.hi * (1./6 + r.hi*(1./24+r.hi*(1./120+r.hi*(1./720)))))
	p := unity.addProduct(r, unity.addProduct(r, orderedSum(0.5, rest)))
	p = p.mul(t.powers[int32(k)&(1<<expBits-1)])
	return newBall(p, p.hi*(0x1p-92+math.Abs(x.hi)*0x1p-102+radius), int32(k)>>expBits)
}

// logarithm is log(a), or log2(a) if binary, for a positive a.
func (a ball) logarithm(binary bool) ball {
	if a.plain() && a.hi == 1 && (binary || a.exp == 0) {
		return floatBall(float64(a.exp))
	}
	t := logTables()
	i := int((a.hi-1)*logEntries + 0.5)
	e, k := &t.entries[i], float64(a.exp)
	if i >= logEntries/2 {
		k++
	}
	// r is at most 2^-11. It is exact next to 1, and else off by 2^-105, of a
	// result of at least 2^-12.
	near := twoProduct(a.hi, e.inverse)
	r := twoSum(near.hi-1, float64(near.lo+a.lo*e.inverse))
	rest := float64(r.hi * (-1./4 + r.hi*(1./5+r.hi*(-1./6+r.hi*(1./7+r.hi*(-1./8+r.hi*(1./9)))))))
	p := e.log.add(r.mul(unity.addProduct(r, pair{hi: -0.5}.addProduct(r, third.addSmall(rest)))))
	// Four roundings in a term of r^4/4, and the argument's own error.
	square := r.hi * r.hi
	err := 0x1p-52*max(square, minPart)*square + a.err
	if binary {
		p, err = p.mul(t.log2e).add(pair{hi: k}), err*1.5
	} else if k != 0 {
		p = p.add(t.ln2.mul(pair{hi: k}))
	}
	return newBall(p, err+math.Abs(p.hi)*0x1p-92, 0)
}

// turns is a fraction of a turn, in 192 bits.
type turns struct{ hi, mid, lo uint64 }

func (a turns) add(b turns) turns {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	mid, carry := bits.Add64(a.mid, b.mid, carry)
	return turns{a.hi + b.hi + carry, mid, lo}
}

// neg is off by one in the last place.
func (a turns) neg() turns { return turns{^a.hi, ^a.mid, ^a.lo} }

// reduce is an angle of f*2^exp, to 2^-190 turns. The bits of 1/(2*pi) that would
// only add whole turns are skipped, as Payne and Hanek do.
func (t *sineTable) reduce(f float64, exp int32) turns {
	b := floatBall(f)
	m := uint64(int64(math.Abs(b.hi) * 0x1p52))
	at := uint(b.exp + exp - 52 + turnPadding)
	w, shift := (*[5]uint64)(t.inverse[at/64:]), at%64
	word := func(i int) uint64 { return w[i]<<shift | w[i+1]>>1>>(63-shift) }
	hi1, lo1 := bits.Mul64(m, word(1))
	hi2, lo2 := bits.Mul64(m, word(2))
	hi3, _ := bits.Mul64(m, word(3))
	angle := turns{m * word(0), lo1, lo2}.add(turns{hi1, hi2, hi3})
	if f < 0 {
		return angle.neg()
	}
	return angle
}

// pair is the fraction, from -1/2 to 1/2, to 2^-104 of it or 2^-190.
func (a turns) pair() pair {
	const piece = 1<<48 - 1
	sign := 1.0
	if int64(a.hi) < 0 {
		a, sign = a.neg(), -1
	}
	part := func(n uint64, unit float64) float64 { return float64(float64(int64(n&piece)) * unit) }
	high := twoSum(part(a.hi>>16, 0x1p-48), part(a.hi<<32|a.mid>>32, 0x1p-96))
	low := twoSum(part(a.mid<<16|a.lo>>48, 0x1p-144), part(a.lo, 0x1p-192))
	return high.add(low).times(sign)
}

// sine is sin(a + quarters*pi/2), for no quarter or one.
func (a ball) sine(quarters uint64) ball {
	const quarter, mask = 1 << (sineBits - 2), 1<<sineBits - 1
	switch {
	case a.tiny(-31) && quarters == 1:
		return one.add(a.tail(-1./2, 2))
	case a.tiny(-31):
		return a.withTail(-1. / 6)
	case a.reach != 0 || a.exp > maxAngle || a.err != 0 && a.exp > maxFraction:
		return failed
	}
	t := sineTables()
	angle, radius := t.reduce(a.hi, a.exp), 0x1p-180
	if a.err != 0 {
		radius += a.err * pow2(int(a.exp))
	}
	var direct float64 // a lower part that is too small to need reducing
	if a.lo != 0 && floatBall(a.lo).exp+a.exp >= -40 {
		angle = angle.add(t.reduce(a.lo, a.exp))
	} else if a.lo != 0 {
		direct = float64(a.lo * pow2(int(a.exp)))
		radius += math.Abs(direct) * 0x1p-102
	}
	k := (angle.hi + 1<<(63-sineBits)) >> (64 - sineBits)
	angle.hi -= k << (64 - sineBits)
	r := angle.pair().mul(t.turn) // below 2^-9.3
	if direct != 0 {
		r = r.add(pair{hi: direct})
	}
	// Three roundings in a term of r^4/24 come to 2^-93, and the sum may cancel two bits.
	z := r.mul(r)
	cos := unity.addProduct(z, orderedSum(-0.5, float64(z.hi*(1./24+z.hi*(-1./720+z.hi*(1./40320))))))
	sin := r.mul(unity.addProduct(z, sixth.neg().addSmall(float64(z.hi*(1./120+z.hi*(-1./5040+z.hi*(1./362880)))))))
	k += quarters * quarter
	p := t.sines[k&mask].mul(cos).add(t.sines[(k+quarter)&mask].mul(sin))
	return newBall(p, math.Abs(p.hi)*0x1p-89+radius, 0)
}

// withTail is a + c*a^3 + ..., for a tiny a.
func (a ball) withTail(c float64) ball {
	if a.reach != 0 {
		return a // the series only shrinks it
	}
	return a.add(a.tail(c, 3))
}

func (a ball) tanh() ball {
	switch {
	case a.tiny(-31):
		return a.withTail(-1. / 3)
	case a.huge(5): // 2*exp(-64) is below 2^-91
		return ball{hi: math.Copysign(1, a.hi), err: 0x1p-91, place: place{side: -signOf(a.hi)}}
	case a.reach != 0:
		return failed
	case a.tiny(-10):
		// Three roundings in a term of 2*x^4/15 come to 2^-94.
		x, radius := a.unscaled()
		z := x.mul(x)
		p := x.mul(unity.addProduct(z, third.neg().addSmall(float64(z.hi*(2./15+z.hi*(-17./315+z.hi*(62./2835)))))))
		return newBall(p, math.Abs(p.hi)*0x1p-92+radius, 0)
	}
	twice := a.abs()
	twice.exp++
	e := twice.exponential(false)
	if e.failed() {
		return failed
	}
	t := one.add(ball{hi: -1, place: place{exp: 1}}.div(e.add(one)))
	if a.hi < 0 {
		return t.neg()
	}
	return t
}

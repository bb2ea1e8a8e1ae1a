package ball

import (
	"math"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Each function here reduces its argument to a small r with a table, and sums
// a Taylor series: the last terms in float64, whose roundings make most of the
// error, and the first in pairs. Only Logarithm takes a zero, an infinity or NaN.

var Unity = Pair{Hi: 1}

// Tiny reports whether the magnitude is below 2^exp.
func (a Ball) Tiny(exp int32) bool { return a.Exp < exp && a.Reach <= 0 }

// Huge reports whether the magnitude is about 2^exp or more.
func (a Ball) Huge(exp int32) bool { return a.Exp >= exp && a.Reach >= 0 }

// tail is the rest of a series that goes on with c*a^n, for an a so tiny that
// later terms add less than 2^-58 of that, and an n of at most 3.
func (a Ball) tail(c float64, n int32) Ball {
	for range n {
		c *= a.Hi
	}
	if a.Reach != 0 || a.Exp < -maxExp/4 {
		return Far(c, a.Exp+1, -1)
	}
	return New(Pair{Hi: c}, math.Abs(c)*(0x1p-49+4*a.Err), n*a.Exp)
}

// Exponential is exp(a), or 2^a if binary.
func (a Ball) Exponential(binary bool) Ball {
	const far = 16 // from 2^far on, the argument only gives a bound
	switch {
	case a.Failed():
		return Failed
	case a.Tiny(-60) && binary:
		return One.Add(a.tail(math.Ln2, 1))
	case a.Tiny(-60):
		return One.Add(a.tail(1, 1))
	case a.Huge(far):
		return Far(1, int32(SignOf(a.Hi))<<far, SignOf(a.Hi))
	case a.Reach != 0:
		return Failed
	}
	t := expTables()
	x, radius := a.Unscaled()
	var k float64
	var r Pair // below 2^-13.5
	if binary {
		k = math.RoundToEven(x.Hi * (1 << expBits))
		if a.plain() && x.Hi == math.Floor(x.Hi) {
			return Ball{Hi: 1, Place: Place{Exp: int32(x.Hi)}}
		}
		r = TwoSum(x.Hi-k/(1<<expBits), x.Lo).Mul(t.ln2)
	} else {
		k = math.RoundToEven(x.Hi * (1 << expBits / math.Ln2))
		p := TwoProduct(k/(1<<expBits), t.ln2.Hi)
		r = TwoSum(x.Hi-p.Hi, float64(x.Lo-p.Lo-k/(1<<expBits)*t.ln2.Lo))
	}
	// Three roundings in a term of r^3/6 come to 2^-94.
	rest := float64(r.Hi * (1./6 + r.Hi*(1./24+r.Hi*(1./120+r.Hi*(1./720)))))
	p := Unity.AddProduct(r, Unity.AddProduct(r, OrderedSum(0.5, rest)))
	p = p.Mul(t.powers[int32(k)&(1<<expBits-1)])
	return New(p, p.Hi*(0x1p-92+math.Abs(x.Hi)*0x1p-102+radius), int32(k)>>expBits)
}

// Logarithm is log(a), or log2(a) if binary, for an a that is not negative.
func (a Ball) Logarithm(binary bool) Ball {
	switch {
	case a.Reach != 0 || a.Failed():
		return Failed
	case a.Special():
		return Ball{Hi: math.Log(a.Hi)}
	case a.plain() && a.Hi == 1 && (binary || a.Exp == 0):
		return FromFloat(float64(a.Exp))
	}
	t := logTables()
	i := int((a.Hi-1)*logEntries + 0.5)
	e, k := &t.entries[i], float64(a.Exp)
	if i >= logEntries/2 {
		k++
	}
	// r is at most 2^-11. It is exact next to 1, and else off by 2^-105, of a
	// result of at least 2^-12.
	near := TwoProduct(a.Hi, e.inverse)
	r := TwoSum(near.Hi-1, float64(near.Lo+a.Lo*e.inverse))
	rest := float64(r.Hi * (-1./4 + r.Hi*(1./5+r.Hi*(-1./6+r.Hi*(1./7+r.Hi*(-1./8+r.Hi*(1./9)))))))
	p := e.log.add(r.Mul(Unity.AddProduct(r, Pair{Hi: -0.5}.AddProduct(r, Third.AddSmall(rest)))))
	// Four roundings in a term of r^4/4, and the argument's own error.
	square := r.Hi * r.Hi
	err := 0x1p-52*max(square, MinPart)*square + a.Err
	if binary {
		p, err = p.Mul(t.log2e).add(Pair{Hi: k}), err*1.5
	} else if k != 0 {
		p = p.add(t.ln2.Mul(Pair{Hi: k}))
	}
	return New(p, err+math.Abs(p.Hi)*0x1p-92, 0)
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
	b := FromFloat(f)
	m := uint64(int64(math.Abs(b.Hi) * 0x1p52))
	at := uint(b.Exp + exp - 52 + turnPadding)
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
func (a turns) pair() Pair {
	const piece = 1<<48 - 1
	sign := 1.0
	if int64(a.hi) < 0 {
		a, sign = a.neg(), -1
	}
	part := func(n uint64, unit float64) float64 { return float64(float64(int64(n&piece)) * unit) }
	high := TwoSum(part(a.hi>>16, 0x1p-48), part(a.hi<<32|a.mid>>32, 0x1p-96))
	low := TwoSum(part(a.mid<<16|a.lo>>48, 0x1p-144), part(a.lo, 0x1p-192))
	return high.add(low).times(sign)
}

// Sine is sin(a + quarters*pi/2), for no quarter or one.
func (a Ball) Sine(quarters uint64) Ball {
	switch {
	case a.Tiny(-31) && quarters == 1:
		return One.Add(a.tail(-1./2, 2))
	case a.Tiny(-31):
		return a.WithTail(-1. / 6)
	}
	var r reduced
	if !r.set(a) {
		return Failed
	}
	return r.sine(quarters)
}

// Tangent is tan(a).
func (a Ball) Tangent() Ball {
	if a.Tiny(-31) {
		return a.WithTail(1. / 3)
	}
	var r reduced
	if !r.set(a) {
		return Failed
	}
	return r.sine(0).Div(r.sine(1))
}

// reduced is an angle as an entry of the table, and the sine and cosine of the rest.
type reduced struct {
	table    *sineTable
	k        uint64
	sin, cos Pair
	radius   float64
}

func (d *reduced) set(a Ball) bool {
	if a.Reach != 0 || a.Failed() || a.Exp > maxAngle || a.Err != 0 && a.Exp > maxFraction {
		return false
	}
	t := sineTables()
	angle, radius := t.reduce(a.Hi, a.Exp), 0x1p-180
	if a.Err != 0 {
		radius += a.Err * number.Pow2(int(a.Exp))
	}
	var direct float64 // a lower part that is too small to need reducing
	if a.Lo != 0 && FromFloat(a.Lo).Exp+a.Exp >= -40 {
		angle = angle.add(t.reduce(a.Lo, a.Exp))
	} else if a.Lo != 0 {
		direct = float64(a.Lo * number.Pow2(int(a.Exp)))
		radius += math.Abs(direct) * 0x1p-102
	}
	k := (angle.hi + 1<<(63-sineBits)) >> (64 - sineBits)
	angle.hi -= k << (64 - sineBits)
	r := angle.pair().Mul(t.turn) // below 2^-9.3
	if direct != 0 {
		r = r.add(Pair{Hi: direct})
	}
	z := r.Mul(r)
	d.cos = Unity.AddProduct(z, OrderedSum(-0.5, float64(z.Hi*(1./24+z.Hi*(-1./720+z.Hi*(1./40320))))))
	d.sin = r.Mul(Unity.AddProduct(z, sixth.Neg().AddSmall(float64(z.Hi*(1./120+z.Hi*(-1./5040+z.Hi*(1./362880)))))))
	d.table, d.k, d.radius = t, k, radius
	return true
}

func (d *reduced) sine(quarters uint64) Ball {
	const quarter, mask = 1 << (sineBits - 2), 1<<sineBits - 1
	k := d.k + quarters*quarter
	// Three roundings in a term of r^4/24 come to 2^-93, and the sum may cancel two bits.
	p := d.table.sines[k&mask].Mul(d.cos).add(d.table.sines[(k+quarter)&mask].Mul(d.sin))
	return New(p, math.Abs(p.Hi)*0x1p-89+d.radius, 0)
}

// WithTail is a + c*a^3 + ..., for a tiny a.
func (a Ball) WithTail(c float64) Ball {
	if a.Reach != 0 {
		return Far(a.Hi, a.Exp, a.Reach)
	}
	return a.Add(a.tail(c, 3))
}

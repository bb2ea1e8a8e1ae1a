// Package sfu computes what NVIDIA's special-function unit returns: the MUFU
// instructions of SASS, on bit patterns.
//
// The unit splits a function's range into segments, and evaluates a quadratic in
// fixed point (Oberman and Siu, 2005). The top bits of a 23-bit fraction choose a
// table's row, and the rest are the distance k into that segment. It flushes
// subnormal operands and results.
package sfu

import (
	"math/bits"
	"sync"
)

// Row is the coefficients c0, c1 and c2 of one segment.
type Row [3]int64

// Table has a row for each segment.
type Table []Row

// Unit is one chip's tables. An instruction must not be called if its table is nil.
type Unit struct {
	RCP, RSQ, EX2, LG2, SIN, SQRT, TANH Table
}

// Parts of a binary32.
const (
	sign      = 1 << 31
	minNormal = 1 << 23
	fraction  = minNormal - 1
	bias      = 127
	one       = bias << 23
	infinity  = 0xff << 23
	nan       = 0x7fffffff
)

// squares holds about k²/2^19 for each 17-bit k, from a squarer that leaves out
// the low columns of its partial products.
var squares = sync.OnceValue(func() *[1 << 17]uint16 {
	var table [1 << 17]uint16
	for k := range uint32(len(table)) {
		var sum uint32
		for rest := k; rest != 0; rest &= rest - 1 {
			sum += k >> (18 - bits.TrailingZeros32(rest))
		}
		table[k] = uint16(sum / 2)
	}
	return &table
})

// datapath is how one instruction weighs a row's terms.
type datapath struct {
	width  uint  // of k
	c0, c2 uint  // the terms' shifts to the left
	bias   int64 // which is added to their sum
}

var (
	rcpPath  = datapath{width: 16, c0: 13, bias: 0x47e7}
	rsqPath  = datapath{width: 17, c0: 14, c2: 2, bias: 0x7fff}
	ex2Path  = datapath{width: 17, c0: 13, bias: 0x77e2}
	lg2Path  = datapath{width: 17, c0: 12, c2: 1, bias: 0x3345}
	sinPath  = datapath{width: 17, c0: 12}
	sqrtPath = datapath{width: 17, c0: 15, c2: 1, bias: 0xffff}
)

// at evaluates a table at an index: a row's number, and below it k.
func (d *datapath) at(t Table, index uint32) int64 {
	return d.sum(&t[index>>d.width], index&(1<<d.width-1))
}

func (d *datapath) sum(r *Row, k uint32) int64 {
	return r[0]<<d.c0 + r[1]*int64(k) + r[2]*int64(squares()[k<<(17-d.width)])<<d.c2 + d.bias
}

// cut is the binary32 of v 2^scale, rounded toward zero and flushed.
func cut(v int64, scale int) uint32 {
	length := bits.Len64(uint64(v))
	switch field := length - 1 + scale + bias; {
	case v <= 0 || field <= 0:
		return 0
	case field >= 0xff:
		return infinity
	default:
		return uint32(field)<<23 | uint32(uint64(v)<<(64-length)>>40)&fraction
	}
}

func exponent(x uint32) int { return int(x>>23&0xff) - bias }

// fixed is the low bits of trunc(|x| 2^point), for a finite x.
func fixed(x uint32, point int) uint32 {
	significand, shift := x&fraction|minNormal, exponent(x)-23+point
	if shift < 0 {
		return significand >> -shift
	}
	return significand << shift
}

// Rcp is MUFU.RCP.
func (u *Unit) Rcp(x uint32) uint32 {
	switch size := x &^ sign; {
	case size > infinity:
		return nan
	case size == infinity:
		return x & sign
	case size < minNormal:
		return x&sign | infinity
	}
	return x&sign | cut(rcpPath.at(u.RCP, x&fraction)>>15, -24-exponent(x))
}

// rootIndex puts the odd exponents in a table's second half.
func rootIndex(x uint32) uint32 { return (x - one) & (minNormal | fraction) }

// Rsq is MUFU.RSQ.
func (u *Unit) Rsq(x uint32) uint32 {
	switch {
	case x&^sign < minNormal:
		return x&sign | infinity
	case x > infinity:
		return nan
	case x == infinity:
		return 0
	case rootIndex(x) == 0:
		return cut(1, -(exponent(x) >> 1))
	}
	return cut(rsqPath.at(u.RSQ, rootIndex(x))>>16, -24-exponent(x)>>1)
}

// Sqrt is MUFU.SQRT.
func (u *Unit) Sqrt(x uint32) uint32 {
	switch {
	case x&^sign < minNormal:
		return x & sign
	case x > infinity:
		return nan
	case x == infinity:
		return infinity
	}
	return cut(sqrtPath.at(u.SQRT, rootIndex(x))>>17, -23+exponent(x)>>1)
}

// Ex2 is MUFU.EX2.
func (u *Unit) Ex2(x uint32) uint32 {
	switch {
	case x&^sign > infinity:
		return nan
	case exponent(x) >= 7 && x&sign != 0:
		return 0
	case exponent(x) >= 7:
		return infinity
	}
	n := int32(fixed(x, 23))
	if x&sign != 0 && n&fraction == 0 {
		n = -n
	} else if x&sign != 0 {
		n = ^n
	}
	return cut(ex2Path.at(u.EX2, uint32(n)&fraction)>>15, int(n>>23)-23)
}

// Lg2 is MUFU.LG2.
func (u *Unit) Lg2(x uint32) uint32 {
	switch {
	case x&^sign < minNormal:
		return sign | infinity
	case x > infinity:
		return nan
	case x == infinity:
		return infinity
	case x == one:
		return 0
	}
	v := lg2Path.at(u.LG2, x&fraction)>>2 + int64(exponent(x))<<36
	if v < 0 {
		return sign | cut(^v, -36)
	}
	return cut(v, -36)
}

// Sin is MUFU.SIN, whose operand is in turns.
func (u *Unit) Sin(turns uint32) uint32 { return u.sinusoid(turns, 0, turns&sign) }

// Cos is MUFU.COS, whose operand is in turns.
func (u *Unit) Cos(turns uint32) uint32 { return u.sinusoid(turns, quarterTurn, 0) }

const quarterTurn = 1 << 23

func (u *Unit) sinusoid(turns, phase, negative uint32) uint32 {
	if turns&^sign >= infinity {
		return nan
	}
	n := fixed(turns, 25) + phase
	if n&(2*quarterTurn) != 0 {
		negative ^= sign
	}
	if n&quarterTurn != 0 {
		n = ^n
	}
	return negative | cut(sinPath.at(u.SIN, n&fraction), -37)
}

// tanhRowBits is, for each binade from 2^-8 to 8, how many of the fraction's top
// bits choose a row. The next 17 are k, and the unit ignores the rest.
var tanhRowBits = [...]int{0, 0, 0, 1, 1, 2, 2, 2, 3, 4, 3}

const tanhFirstExponent = -8

// tanhPoint is the number of fraction bits of a row of TANH.
const tanhPoint = 60

var tanhPath = datapath{width: 17}

// Tanh is MUFU.TANH. Unlike the others, it keeps subnormals.
func (u *Unit) Tanh(x uint32) uint32 {
	binade := exponent(x) - tanhFirstExponent
	switch {
	case x&^sign > infinity:
		return nan
	case binade < 0:
		return x
	case binade >= len(tanhRowBits):
		return x&sign | one
	}
	index := x & fraction >> (23 - 17 - tanhRowBits[binade])
	for _, rowBits := range tanhRowBits[:binade] {
		index += 1 << (17 + rowBits)
	}
	return x&sign | cut(tanhPath.at(u.TANH, index), -tanhPoint)
}

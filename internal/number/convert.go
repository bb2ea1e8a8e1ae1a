package number

import "math"

// Float64 returns the value of a pattern. It is exact for every float type.
func (t Type) Float64(b uint64) float64 {
	if t == F32 { // apart from the rest, so that it is inlined into sweeps
		return float64(math.Float32frombits(uint32(b)))
	}
	return t.otherFloat64(b)
}

func (t Type) otherFloat64(b uint64) float64 {
	switch {
	case t == F64:
		return math.Float64frombits(b)
	case t.IsFloat():
		return narrows[t].value(b)
	}
	return float64(t.Int(b))
}

// Round returns the pattern of the value of type t nearest to f, ties to even.
// It rounds once, also for binary16. For an integer type, f must be in range.
func (t Type) Round(f float64) uint64 {
	switch {
	case t == F32:
		return uint64(math.Float32bits(float32(f)))
	case t == F64:
		return math.Float64bits(f)
	case t.IsFloat():
		return narrows[t].round(f)
	}
	return uint64(int64(math.RoundToEven(f))) & t.Mask()
}

// Pow2 is 2^n, for n from -1022 to 1023.
func Pow2(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }

// narrow converts between binary64 and a smaller float that Go has no type for.
type narrow struct {
	sign, inf, minNormal uint64 // patterns

	shift  uint   // aligns the fraction with binary64's
	rebias uint64 // the difference of the exponent biases, in binary64's exponent field

	least, perLeast float64 // the smallest subnormal number, and its reciprocal
	normal          float64 // the smallest normal number
	overflow        float64 // halfway from the largest number to the next power of two
}

var narrows = func() (all [len(formats)]narrow) {
	for t := range Type(len(formats)) {
		if t.IsFloat() && t.Bits() < 32 {
			all[t] = newNarrow(t.Precision(), t.MaxExp())
		}
	}
	return all
}()

func newNarrow(precision, maxExp int) narrow {
	minNormal, leastExp := uint64(1)<<(precision-1), 2-maxExp-precision
	inf := uint64(2*maxExp+1) * minNormal
	return narrow{
		sign: inf + minNormal, inf: inf, minNormal: minNormal,
		shift: uint(53 - precision), rebias: uint64(1023-maxExp) << 52,
		least: Pow2(leastExp), perLeast: Pow2(-leastExp), normal: Pow2(1 - maxExp),
		overflow: Pow2(maxExp+1) - Pow2(maxExp-precision),
	}
}

func (n *narrow) value(b uint64) float64 {
	sign, abs := -(b&n.sign)&(1<<63), b&(n.sign-1)
	wide := abs<<(n.shift&63) + n.rebias // the mask tells the compiler that the shift is in range
	if abs >= n.inf {
		wide |= 0x7ff << 52
	} else if abs < n.minNormal {
		wide = math.Float64bits(float64(int64(abs)) * n.least)
	}
	return math.Float64frombits(sign | wide)
}

func (n *narrow) round(f float64) uint64 {
	sign, abs := -(math.Float64bits(f)>>63)&n.sign, math.Abs(f)
	switch {
	case math.IsNaN(f):
		return sign | n.inf | n.minNormal>>1
	case abs >= n.overflow:
		return sign | n.inf
	case abs < n.normal:
		return sign | uint64(int64(math.RoundToEven(abs*n.perLeast)))
	}
	b, shift := math.Float64bits(abs)-n.rebias, n.shift&63
	return sign | (b+(1<<shift>>1-1)+b>>shift&1)>>shift
}

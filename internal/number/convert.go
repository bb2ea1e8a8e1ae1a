package number

import "math"

// Float64 returns the value of a pattern. It is exact for every float type.
func (t Type) Float64(b uint64) float64 {
	switch t {
	case F16:
		return halfValue(b)
	case F32:
		return float64(math.Float32frombits(uint32(b)))
	case F64:
		return math.Float64frombits(b)
	default:
		return float64(t.Int(b))
	}
}

// Round returns the pattern of the float of type t nearest to f, ties to even.
// It rounds once, also for binary16.
func (t Type) Round(f float64) uint64 {
	switch t {
	case F16:
		return roundHalf(f)
	case F32:
		return uint64(math.Float32bits(float32(f)))
	default:
		return math.Float64bits(f)
	}
}

// halfShift aligns binary16's fraction with binary64's, and halfRebias is the
// difference of their exponent biases, in binary64's exponent field.
const (
	halfShift  = 52 - 10
	halfRebias = (1023 - 15) << 52
)

func halfValue(b uint64) float64 {
	sign, abs := b>>15<<63, b&0x7fff
	switch {
	case abs >= 0x7c00:
		return math.Float64frombits(sign | 0x7ff<<52 | abs<<halfShift)
	case abs < 0x400:
		return math.Float64frombits(sign | math.Float64bits(float64(abs)*0x1p-24))
	}
	return math.Float64frombits(sign | (abs<<halfShift + halfRebias))
}

func roundHalf(f float64) uint64 {
	sign, abs := math.Float64bits(f)>>63<<15, math.Abs(f)
	switch {
	case math.IsNaN(f):
		return sign | 0x7e00
	case abs >= 65520: // halfway from the largest half to 2^16
		return sign | 0x7c00
	case abs < 0x1p-14:
		return sign | uint64(math.RoundToEven(abs*0x1p24))
	}
	b := math.Float64bits(abs) - halfRebias
	return sign | (b+(1<<(halfShift-1)-1)+b>>halfShift&1)>>halfShift
}

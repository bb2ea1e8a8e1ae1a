// Package number describes the types that a probe computes in: the IEEE 754
// binary formats, bfloat16 and two integers. A value travels as its bit pattern, in the
// low bits of a uint64 whose other bits are zero.
package number

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Type is the type of a probe's operands and result.
type Type uint8

// The types. The zero Type is none of them.
const (
	F16 Type = iota + 1
	F32
	F64
	I32
	I64
	BF16
)

// format is all that is particular to one type. A float of less than 32 bits
// needs nothing else: its conversions follow from its precision and exponents.
type format struct {
	name      string
	bits      int
	precision int // zero for an integer
	maxExp    int
	aliases   []string
}

var formats = [...]format{
	F16:  {"f16", 16, 11, 15, []string{"half", "fp16", "float16", "_float16", "binary16"}},
	F32:  {"f32", 32, 24, 127, []string{"float", "fp32", "float32", "single", "binary32"}},
	F64:  {"f64", 64, 53, 1023, []string{"double", "fp64", "float64", "binary64"}},
	I32:  {"i32", 32, 0, 0, []string{"int", "int32", "int32_t"}},
	I64:  {"i64", 64, 0, 0, []string{"int64", "int64_t"}},
	BF16: {"bf16", 16, 8, 127, []string{"bfloat16", "__bf16", "__nv_bfloat16"}},
}

// ParseType reads a type's name or one of its common spellings, in any case.
func ParseType(name string) (Type, error) {
	lower := strings.ToLower(name)
	for t := Type(1); int(t) < len(formats); t++ {
		if lower == formats[t].name || slices.Contains(formats[t].aliases, lower) {
			return t, nil
		}
	}
	return 0, fmt.Errorf("unknown type %q: use %s", name, Choices())
}

// Names lists the types.
func Names() []string {
	var names []string
	for _, f := range formats[1:] {
		names = append(names, f.name)
	}
	return names
}

// Choices lists the types for a message, as "f16, f32 or f64".
func Choices() string {
	names := Names()
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

func (t Type) String() string { return formats[t].name }

// IsFloat reports whether t is a floating-point format.
func (t Type) IsFloat() bool { return int(t) < len(formats) && formats[t].precision != 0 }

// Bits is the width in bits.
func (t Type) Bits() int { return formats[t].bits }

// Size is the width in bytes.
func (t Type) Size() int { return formats[t].bits / 8 }

// Precision is the number of significand bits, the hidden one included.
func (t Type) Precision() int { return formats[t].precision }

// MaxExp is the exponent of the highest binade, and also the bias.
func (t Type) MaxExp() int { return formats[t].maxExp }

// MinExp is the exponent of the smallest normal number.
func (t Type) MinExp() int { return 1 - formats[t].maxExp }

// Mask has all of the type's bits set.
func (t Type) Mask() uint64 { return math.MaxUint64 >> (64 - t.Bits()) }

// Sign is the sign bit.
func (t Type) Sign() uint64 { return 1 << (t.Bits() - 1) }

// MinNormal is the pattern of the smallest positive normal number.
func (t Type) MinNormal() uint64 { return 1 << (t.Precision() - 1) }

// Inf is the pattern of positive infinity.
func (t Type) Inf() uint64 { return t.Sign() - t.MinNormal() }

// NaN is the pattern of the default quiet NaN.
func (t Type) NaN() uint64 { return t.Inf() | t.MinNormal()>>1 }

// Abs clears a float's sign.
func (t Type) Abs(b uint64) uint64 { return b &^ t.Sign() }

// IsNaN reports whether the float b is a NaN.
func (t Type) IsNaN(b uint64) bool { return t.Abs(b) > t.Inf() }

// IsInf reports whether the float b is an infinity.
func (t Type) IsInf(b uint64) bool { return t.Abs(b) == t.Inf() }

// IsZero reports whether the float b is a zero of either sign.
func (t Type) IsZero(b uint64) bool { return t.Abs(b) == 0 }

// IsSubnormal reports whether the float b is subnormal. Zero is not.
func (t Type) IsSubnormal(b uint64) bool { return t.Abs(b)-1 < t.MinNormal()-1 }

// Flush replaces a subnormal float by the zero of its sign.
func (t Type) Flush(b uint64) uint64 {
	if t.IsSubnormal(b) {
		return b & t.Sign()
	}
	return b
}

// Int sign-extends an integer's pattern.
func (t Type) Int(b uint64) int64 {
	shift := 64 - t.Bits()
	return int64(b<<shift) >> shift
}

// Rank maps patterns to integers in numeric order, so that neighbours differ
// by one. Negative zero ranks just below zero, and NaNs beyond the infinities.
func (t Type) Rank(b uint64) int64 {
	switch {
	case !t.IsFloat():
		return t.Int(b)
	case b&t.Sign() != 0:
		return -int64(t.Abs(b)) - 1
	}
	return int64(b)
}

// FromRank is the inverse of Rank.
func (t Type) FromRank(r int64) uint64 {
	if t.IsFloat() && r < 0 {
		return uint64(-(r + 1)) | t.Sign()
	}
	return uint64(r) & t.Mask()
}

// Format writes a value as reports do: a float as its full-width pattern in
// hex, an integer in decimal.
func (t Type) Format(b uint64) string {
	if !t.IsFloat() {
		return strconv.FormatInt(t.Int(b), 10)
	}
	return fmt.Sprintf("0x%0*x", t.Bits()/4, b)
}

package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

var (
	integerPattern = regexp.MustCompile(`^(0x[0-9a-f]+|0b[01]+|\d+)(u?l{0,2}|l{1,2}u)$`)
	// Its groups are the number, the hex or the decimal exponent, and the suffix.
	floatPattern = regexp.MustCompile(`^(0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)p([+-]?\d+)|` +
		`(?:\d+\.\d*|\.\d+|\d+)(?:e([+-]?\d+))?)(|f|h|l|f16|f32|f64)$`)
	floatSuffixes = map[string]number.Type{
		"h": number.F16, "f16": number.F16, "f": number.F32, "f32": number.F32,
		"": number.F64, "f64": number.F64, "l": number.F64,
	}
)

// maxExponent keeps a literal's digits few. It is beyond binary64 in either base.
const maxExponent = 2000

// constants are the macros of math.h and float.h.
var constants = map[string]string{
	"M_E": "2.7182818284590452354", "M_LOG2E": "1.4426950408889634074", "M_LOG10E": "0.43429448190325182765",
	"M_LN2": "0.69314718055994530942", "M_LN10": "2.30258509299404568402",
	"M_PI": "3.14159265358979323846", "M_PI_2": "1.57079632679489661923", "M_PI_4": "0.78539816339744830962",
	"M_1_PI": "0.31830988618379067154", "M_2_PI": "0.63661977236758134308", "M_2_SQRTPI": "1.12837916709551257390",
	"M_SQRT2": "1.41421356237309504880", "M_SQRT1_2": "0.70710678118654752440",
	"FLT_MIN": "0x1p-126f", "FLT_MAX": "0x1.fffffep127f", "FLT_EPSILON": "0x1p-23f",
	"DBL_MIN": "0x1p-1022", "DBL_MAX": "0x1.fffffffffffffp1023", "DBL_EPSILON": "0x1p-52",
}

// literal gives a number the value and the type that a compiler gives it. Only a
// long double, which has no one format, keeps all its digits.
func literal(written string, stepwise bool) (*formula.Node, error) {
	text := strings.ToLower(strings.ReplaceAll(written, "'", ""))
	if parts := integerPattern.FindStringSubmatch(text); parts != nil {
		return integer(parts[1], parts[2])
	}
	parts := floatPattern.FindStringSubmatch(text)
	if parts == nil || !strings.ContainsAny(parts[1], ".ep") {
		return nil, errors.New("this is not a number of C, such as 13, 0.5f, 1e-3 or 0x1.8p-3")
	}
	if exponent := parts[2] + parts[3]; exponent != "" {
		if n, err := strconv.Atoi(exponent); err != nil || n > maxExponent || n < -maxExponent {
			return nil, fmt.Errorf("the limit of an exponent is %d", maxExponent)
		}
	}
	value, ok := new(big.Rat).SetString(parts[1])
	if !ok {
		return nil, errors.New("this number cannot be read")
	}
	t := floatSuffixes[parts[4]]
	switch long := parts[4] == "l"; {
	case long && stepwise:
		return nil, errLongDouble
	case !long:
		if value, ok = roundTo(t, value); !ok {
			return nil, fmt.Errorf("this number is too large for its type, %s", t)
		}
	}
	return constantNode(t, value), nil
}

func integer(digits, suffix string) (*formula.Node, error) {
	n, err := strconv.ParseInt(digits, 0, 64)
	decimal := digits[0] != '0'
	switch {
	case errors.Is(err, strconv.ErrRange):
		return nil, errors.New("this integer does not fit in 64 bits: end it with .0")
	case err != nil:
		return nil, errors.New("a leading 0 makes this an octal number, which has no 8 or 9")
	case strings.Contains(suffix, "u"), suffix == "" && !decimal && n > math.MaxInt32 && n <= math.MaxUint32:
		return nil, errors.New("this number is unsigned in C, and a reference has no unsigned arithmetic")
	case suffix != "" || n > math.MaxInt32:
		return constantNode(number.I64, big.NewRat(n, 1)), nil
	}
	return constantNode(number.I32, big.NewRat(n, 1)), nil
}

package number

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

var (
	patternSyntax = regexp.MustCompile(`^0x[0-9a-f]+$`)
	decimalSyntax = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)f?$`)
	hexSyntax     = regexp.MustCompile(`^([+-]?0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)p[+-]?\d+)f?$`)
	specialSyntax = regexp.MustCompile(`^([+-]?)(inf|infinity|nan)$`)
)

// ErrRange marks a finite number that rounds to no finite value of the type.
var ErrRange = errors.New("out of range")

// Parse reads one value as a user writes it. With ErrRange it also returns the nearest finite value.
func Parse(t Type, text string) (uint64, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	switch {
	case patternSyntax.MatchString(text):
		return parsePattern(t, text)
	case t.IsFloat():
		return parseFloat(t, text)
	}
	n, err := strconv.ParseInt(text, 10, t.Bits())
	if errors.Is(err, strconv.ErrRange) {
		return t.FromRank(n), fmt.Errorf("%s is %w for %s", text, ErrRange, t)
	} else if err != nil {
		return 0, fmt.Errorf("%q is not an %s: write a whole number in decimal", text, t)
	}
	return t.FromRank(n), nil
}

// parsePattern lets leading zeros be left out, unless that makes the pattern as
// wide as another type's: 0x3f800000 is surely not meant as a subnormal f64.
func parsePattern(t Type, text string) (uint64, error) {
	digits, want := len(text)-len("0x"), t.Bits()/4
	if digits > want || digits < want && (digits == 4 || digits == 8) {
		return 0, fmt.Errorf("%s has %d hex digits, but the bit pattern of an %s has %d", text, digits, t, want)
	}
	return strconv.ParseUint(text[len("0x"):], 16, 64)
}

func parseFloat(t Type, text string) (uint64, error) {
	if m := specialSyntax.FindStringSubmatch(text); m != nil {
		bits := t.Inf()
		if m[2] == "nan" {
			bits = t.NaN()
		}
		if m[1] == "-" {
			bits |= t.Sign()
		}
		return bits, nil
	}
	numeral, ok := Numeral(text)
	if !ok {
		return 0, fmt.Errorf("%q is not an %s: write a bit pattern (%s), a hex float (0x1.8p-3), a decimal, inf or nan",
			text, t, t.Format(t.Round(1)))
	}
	bits := roundNumeral(t, numeral)
	if t.IsInf(bits) {
		return bits - 1, fmt.Errorf("%s is %w for %s", text, ErrRange, t)
	}
	return bits, nil
}

// Numeral returns a decimal or a hex float without C's suffix.
func Numeral(text string) (string, bool) {
	for _, syntax := range []*regexp.Regexp{decimalSyntax, hexSyntax} {
		if m := syntax.FindStringSubmatch(text); m != nil {
			return m[1], true
		}
	}
	return "", false
}

// roundNumeral rounds a well-formed numeral once.
func roundNumeral(t Type, numeral string) uint64 {
	f, _ := strconv.ParseFloat(numeral, 64) // the one error left is overflow, which gives an infinity
	if t == F64 || f == 0 || math.IsInf(f, 0) || math.Float64bits(f)&1 == 1 {
		return t.Round(f)
	}
	// Rounding to odd on the way keeps a near tie from becoming a tie.
	if value, ok := new(big.Rat).SetString(numeral); ok {
		if side := value.Cmp(new(big.Rat).SetFloat64(f)); side != 0 {
			f = math.Nextafter(f, math.Inf(side))
		}
	}
	return t.Round(f)
}

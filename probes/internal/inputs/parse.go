package inputs

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// The numbers of inputs behind the named sizes.
const (
	Quick    = 1 << 14
	Standard = 1 << 20

	mostExhaustive = 1 << 32 // the largest space that "exhaustive" enumerates
	tooManySample  = 1 << 24 // what it draws from a larger one
	mostAsked      = 1 << 40
)

// size is a parsed --inputs.
type size struct {
	count      uint64
	exhaustive bool
}

// CheckSize reports whether text is a value of --inputs.
func CheckSize(text string) error {
	_, err := parseSize(text)
	return err
}

func parseSize(text string) (size, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "quick":
		return size{count: Quick}, nil
	case "standard", "":
		return size{count: Standard}, nil
	case "exhaustive":
		return size{count: mostExhaustive, exhaustive: true}, nil
	}
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil || n == 0 || n > mostAsked {
		return size{}, fmt.Errorf("inputs %q: use quick, standard, exhaustive or a count from 1 to %d", text, uint64(mostAsked))
	}
	return size{count: n}, nil
}

// parsePoint reads one --at. Several probes may share it, so operands beyond
// the kernel's arity are not read.
func parsePoint(sig kernel.Signature, text string) (Point, error) {
	var p Point
	fields := strings.Split(text, ",")
	if len(fields) > len(p) {
		return p, fmt.Errorf("--at %s: %d operands, but no probe takes more than 3; repeat --at for more inputs", text, len(fields))
	}
	if len(fields) < sig.Arity {
		return p, fmt.Errorf("--at %s: the probe takes %d operands, as in --at %s", text, sig.Arity, "X,Y,Z"[:2*sig.Arity-1])
	}
	for i := range sig.Arity {
		var err error
		if p[i], err = parseValue(sig.Type, fields[i]); err != nil {
			return p, fmt.Errorf("--at %s: %w", text, err)
		}
	}
	return p, nil
}

var (
	patternSyntax = regexp.MustCompile(`^0x[0-9a-f]+$`)
	decimalSyntax = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)f?$`)
	hexSyntax     = regexp.MustCompile(`^([+-]?0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)p[+-]?\d+)f?$`)
	specialSyntax = regexp.MustCompile(`^([+-]?)(inf|infinity|nan)$`)
)

// errRange marks a finite number that rounds to no finite value of the type.
var errRange = errors.New("out of range")

// parseValue reads one operand. With errRange it also returns the nearest finite value.
func parseValue(t number.Type, text string) (uint64, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	switch {
	case patternSyntax.MatchString(text):
		return parsePattern(t, text)
	case t.IsFloat():
		return parseFloat(t, text)
	}
	n, err := strconv.ParseInt(text, 10, t.Bits())
	if errors.Is(err, strconv.ErrRange) {
		return t.FromRank(n), fmt.Errorf("%s is %w for %s", text, errRange, t)
	} else if err != nil {
		return 0, fmt.Errorf("%q is not an %s: write a whole number in decimal", text, t)
	}
	return t.FromRank(n), nil
}

// parsePattern lets leading zeros be left out, unless that makes the pattern as
// wide as another type's: 0x3f800000 is surely not meant as a subnormal f64.
func parsePattern(t number.Type, text string) (uint64, error) {
	digits, want := len(text)-len("0x"), t.Bits()/4
	if digits > want || digits < want && (digits == 4 || digits == 8) {
		return 0, fmt.Errorf("%s has %d hex digits, but the bit pattern of an %s has %d", text, digits, t, want)
	}
	return strconv.ParseUint(text[len("0x"):], 16, 64)
}

func parseFloat(t number.Type, text string) (uint64, error) {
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
	numeral, ok := numeralOf(text)
	if !ok {
		return 0, fmt.Errorf("%q is not an %s: write a bit pattern (%s), a hex float (0x1.8p-3), a decimal, inf or nan",
			text, t, t.Format(t.Round(1)))
	}
	bits := roundNumeral(t, numeral)
	if t.IsInf(bits) {
		return bits - 1, fmt.Errorf("%s is %w for %s", text, errRange, t)
	}
	return bits, nil
}

// numeralOf returns a decimal or a hex float without C's suffix.
func numeralOf(text string) (string, bool) {
	for _, syntax := range []*regexp.Regexp{decimalSyntax, hexSyntax} {
		if m := syntax.FindStringSubmatch(text); m != nil {
			return m[1], true
		}
	}
	return "", false
}

// roundNumeral rounds a well-formed numeral once.
func roundNumeral(t number.Type, numeral string) uint64 {
	f, _ := strconv.ParseFloat(numeral, 64) // the one error left is overflow, which gives an infinity
	if t == number.F64 || f == 0 || math.IsInf(f, 0) || math.Float64bits(f)&1 == 1 {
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

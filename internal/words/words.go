// Package words writes figures for people, the same way wherever a sentence is made.
package words

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// ULP writes an error rounded up, so that 0.500000002 never reads as 0.5.
func ULP(v float64) string {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		return "unbounded"
	}
	// Start from the shortest decimal: the binary value of 0.1 is a little more.
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(math.Abs(v), 'e', -1, 64), "e")
	exact, _ := new(big.Rat).SetString(mantissa + "e" + exponent)
	switch {
	case v < 10:
		return roundUp(exact, 3)
	case v < 1000:
		return roundUp(exact, 1)
	case v < 1e6:
		return roundUp(exact, 0)
	}
	exact.SetString(mantissa)
	power, _ := strconv.Atoi(exponent)
	if mantissa = roundUp(exact, 2); mantissa == "10" {
		mantissa, power = "1", power+1
	}
	return mantissa + "e" + strconv.Itoa(power)
}

func roundUp(v *big.Rat, decimals int) string {
	scale := big.NewInt(int64(math.Pow10(decimals)))
	units, rest := new(big.Int).QuoRem(new(big.Int).Mul(v.Num(), scale), v.Denom(), new(big.Int))
	if rest.Sign() > 0 {
		units.Add(units, big.NewInt(1))
	}
	s := new(big.Rat).SetFrac(units, scale).FloatString(decimals)
	if decimals > 0 {
		s = strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
	}
	return s
}

// Thousands writes 1048576 as 1,048,576.
func Thousands[T int | uint64](n T) string {
	s := strconv.FormatUint(uint64(max(n, 0)), 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Count writes "1 input" or "2 inputs".
func Count[T int | uint64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Thousands(n) + " " + noun
}

// Decimal gives the value of a bit pattern of type t. It returns
// anything else, such as an integer, as it is.
func Decimal(t number.Type, bits string) string {
	digits, isHex := strings.CutPrefix(bits, "0x")
	pattern, err := strconv.ParseUint(digits, 16, 64)
	if !isHex || err != nil || !t.IsFloat() || len(digits) != 2*t.Size() {
		return bits
	}
	v := t.Float64(pattern)
	switch {
	case math.IsInf(v, 1):
		return "inf"
	case math.IsInf(v, -1):
		return "-inf"
	case t == number.F32 || t == number.F64:
		return strconv.FormatFloat(v, 'g', -1, t.Bits())
	}
	// strconv has no shortest form for other types. This many digits tell any two values apart.
	return strconv.FormatFloat(v, 'g', 1+int(math.Ceil(float64(t.Precision())*math.Log10(2))), 64)
}

// Join writes "a, b and c", with the conjunction given.
func Join[S ~string](items []S, conjunction string) string {
	var text strings.Builder
	for i, item := range items {
		if i == len(items)-1 && i > 0 {
			text.WriteString(" " + conjunction + " ")
		} else if i > 0 {
			text.WriteString(", ")
		}
		text.WriteString(string(item))
	}
	return text.String()
}

// Place writes where a table has a row, counted from 1: "(line 17)", or for an array "(index 16)", as NumPy counts.
func Place(line uint64, array bool) string {
	if array {
		return "(index " + strconv.FormatUint(line-1, 10) + ")"
	}
	return "(line " + strconv.FormatUint(line, 10) + ")"
}

// Subject names a probe in a sentence. The one that --expr makes has no name worth giving, so its code stands for it.
func Subject(probe, code string) string {
	const mostLetters = 60
	t, unnamed := strings.CutPrefix(probe, "expr.")
	letters := []rune(strings.Join(strings.Fields(code), " "))
	switch {
	case !unnamed || len(letters) == 0 || strings.Contains(code, "`"):
		return probe
	case len(letters) > mostLetters:
		letters = append(letters[:mostLetters], []rune("...")...)
	}
	return "`" + string(letters) + "` in " + t
}

// Bytes writes a size on disk, as 62 MB or 1.3 GB.
func Bytes(n int64) string {
	if n >= 999.5e6 {
		return fmt.Sprintf("%.1f GB", float64(n)/1e9)
	}
	return fmt.Sprintf("%.0f MB", float64(n)/1e6)
}

// Limited ends a sentence with the clauses that limit it. They follow "but", unless it has had one.
func Limited(sentence string, limits ...string) string {
	if len(limits) == 0 {
		return sentence
	}
	link := "; but "
	if strings.Contains(sentence, " but ") {
		link = "; and note that "
	}
	return sentence + link + strings.Join(limits, "; and ")
}

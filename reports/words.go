package reports

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// ulp writes an error rounded up, so that 0.500000002 never reads as 0.5.
func ulp(v float64) string {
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

// thousands writes 1048576 as 1,048,576.
func thousands[T int | uint64](n T) string {
	s := strconv.FormatUint(uint64(max(n, 0)), 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// count writes "1 input" or "2 inputs".
func count[T int | uint64](n T, noun string) string {
	return thousands(n) + " " + agree(n, noun, noun+"s")
}

func agree[T int | uint64](n T, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// join writes "a, b and c".
func join(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

// joinSome is join, with a count in place of the items after the first few.
func joinSome(items []string, conjunction string, most int) string {
	return join(firstFew(items, most, func(rest int) string { return thousands(rest) + " more" }), conjunction)
}

// firstFew replaces the items after the first most by a count of them. A single
// item stays, since its count would take as much room.
func firstFew(items []string, most int, more func(rest int) string) []string {
	if len(items) <= most+1 {
		return items
	}
	return append(items[:most:most], more(len(items)-most))
}

func moreLines(rest int) string { return "(and " + count(rest, "more line") + ")" }

// joinPresent joins the parts that are not empty.
func joinPresent(separator string, parts ...string) string {
	var present []string
	for _, part := range parts {
		if part != "" {
			present = append(present, part)
		}
	}
	return strings.Join(present, separator)
}

// labelled is label followed by value, or nothing if there is no value.
func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + value
}

func asStrings[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}

// shorten cuts s to about most bytes, and marks the cut.
func shorten(s string, most int) string {
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "..."
}

// fullStop ends s as a sentence.
func fullStop(s string) string {
	s = strings.TrimSpace(s)
	if s == "" || strings.ContainsAny(s[len(s)-1:], ".?!") {
		return s
	}
	return s + "."
}

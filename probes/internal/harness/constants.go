package harness

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// initialised declares a kernel's operands as local variables with their values. A value is a literal,
// as a user would write it, unless some flag or standard would then change it or refuse it.
func initialised(l *language.Row, k kernelView) string {
	var unions, variables []string
	for i, o := range k.Operands {
		bits := k.Constants[i]
		value := literal(l, k.Type, bits)
		if value == "" {
			unions = append(unions, fmt.Sprintf("const union { %s pattern; T value; } fmh_%s = {%#xu}; ", unsigned(l, k.Type), o.Name, bits))
			value = "fmh_" + o.Name + ".value"
		}
		variables = append(variables, o.Name+" = "+value)
	}
	return strings.Join(unions, "") + "T " + strings.Join(variables, ", ") + ";"
}

var trailingZeros = regexp.MustCompile(`0+e`)

// literal is empty where there is no exact one. C89 and C++98 have no hex floats, so it has every decimal digit.
func literal(l *language.Row, t number.Type, bits uint64) string {
	switch {
	case l.OnDevice(): // -cl-single-precision-constant would round it
		return ""
	case !t.IsFloat():
		return cLiteral(t, bits)
	case t != number.F32 && t != number.F64, t.Abs(bits) >= t.Inf(), t.Abs(bits) < t.MinNormal() && bits != 0:
		return ""
	}
	const mostDigits = 767
	value := t.Float64(bits)
	text := trailingZeros.ReplaceAllString(strconv.FormatFloat(value, 'e', mostDigits, 64), "e")
	switch {
	case t == number.F32:
		return text + "f"
	case l.Harness == language.Host && (float64(float32(value)) != value || math.Abs(value) < 0x1p-126):
		return "(T)" + text + "L" // gcc's -fsingle-precision-constant would round a bare one
	}
	return text
}

func unsigned(l *language.Row, t number.Type) string {
	if l.OnDevice() {
		return map[int]string{16: "ushort", 32: "uint", 64: "ulong"}[t.Bits()]
	}
	return fmt.Sprintf("uint%d_t", t.Bits())
}

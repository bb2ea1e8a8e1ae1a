package edge

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/words"
)

// side is the signs that a condition speaks of.
type side uint8

const (
	bothSigns side = iota
	positive
	negative
)

var sides = []side{bothSigns, positive, negative}

func (s side) holds(t number.Type, value uint64) bool {
	return s == bothSigns || (s == negative) == (value&t.Sign() != 0)
}

// exactResult stands in place of an operand's number.
const (
	exactResult = -1
	resultName  = "exact result"
)

// condition says that an operand, or the exact result, has a magnitude from low to high, as
// patterns. Zero, infinity and the NaNs are each a range of their own.
type condition struct {
	subject   int
	side      side
	low, high uint64
}

func classCondition(t number.Type, operand int, c class, s side) condition {
	ends := [...][2]uint64{
		isZero: {0, 0}, isSubnormal: {1, t.MinNormal() - 1}, isNormal: {t.MinNormal(), t.Inf() - 1},
		isInfinite: {t.Inf(), t.Inf()}, isNaN: {t.Inf() + 1, t.Abs(t.Mask())},
	}[c]
	return condition{operand, s, ends[0], ends[1]}
}

func (c condition) value(r *Result) uint64 {
	if c.subject == exactResult {
		return r.Want
	}
	return r.In[c.subject]
}

func (c condition) holds(t number.Type, r *Result) bool {
	value := c.value(r)
	return c.side.holds(t, value) && c.low <= t.Abs(value) && t.Abs(value) <= c.high
}

func (c condition) count(t number.Type, results []Result) (n int) {
	for i := range results {
		if c.holds(t, &results[i]) {
			n++
		}
	}
	return n
}

func (c condition) without(t number.Type, results []Result) []Result {
	return slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return c.holds(t, &r) })
}

// implies reports whether a reader takes c to include d, as x > 1 does an infinite x.
func (c condition) implies(t number.Type, d condition) bool {
	if c.subject != d.subject || c.side != bothSigns && c.side != d.side || c.className(t) != "" {
		return false
	}
	return d.low == t.Inf() && c.high == t.Inf()-1 || d.high == 0 && c.low == 1 && c.side == bothSigns && c.high < t.Inf()-1
}

func (c condition) name() string {
	if c.subject == exactResult {
		return resultName
	}
	return formula.OperandName(c.subject)
}

// className is empty for a range that has no name.
func (c condition) className(t number.Type) string {
	switch {
	case c.high == 0:
		return [...]string{bothSigns: "zero", positive: "+0", negative: "-0"}[c.side]
	case c.low == t.Inf() && c.subject == exactResult:
		return "too large"
	case c.low == t.Inf():
		return [...]string{bothSigns: "infinite", positive: "+inf", negative: "-inf"}[c.side]
	case c.low > t.Inf():
		return "NaN"
	case c.side == bothSigns && c.low == 1 && c.high == t.MinNormal()-1:
		return "subnormal"
	case c.side == bothSigns && c.low == 1 && c.high == t.Inf()-1:
		return "finite and not zero"
	}
	return ""
}

// inequality words a range. Its ends are rounded inwards, so that a claim about it stays true.
func (c condition) inequality(t number.Type) string {
	name := c.name()
	if c.narrow(t) {
		return c.about(t)
	}
	near, nearHeld := bound(t, c.low, +1)
	far, farHeld := bound(t, c.high, -1)
	less := map[bool]string{false: " < ", true: " <= "}
	more := map[bool]string{false: " > ", true: " >= "}
	fromZero, toInfinity := c.low <= 1, c.high >= t.Inf()-1
	if fromZero {
		near, nearHeld = "0", false
	}
	switch c.side {
	case bothSigns:
		name = "|" + name + "|"
		if fromZero {
			return name + less[farHeld] + far
		}
	case negative:
		if !fromZero {
			near = "-" + near
		}
		if toInfinity {
			return name + less[nearHeld] + near
		}
		return "-" + far + less[farHeld] + name + less[nearHeld] + near
	case positive:
	}
	if toInfinity {
		return name + more[nearHeld] + near
	}
	return near + less[nearHeld] + name + less[farHeld] + far
}

// narrow reports whether a range is too thin to be given by its ends.
func (c condition) narrow(t number.Type) bool {
	return c.high < t.Inf()-1 && c.low > 1 && t.Float64(c.high) <= 1.01*t.Float64(c.low)
}

func (c condition) about(t number.Type) string {
	middle := t.Float64(c.low/2 + c.high/2)
	text := decimal(middle, 3, 64)
	if power := math.Exp2(math.Round(math.Log2(middle))); math.Abs(power-middle) < middle/100 {
		text = numeral(power)
	}
	return [...]string{bothSigns: "|" + c.name() + "| is near ", positive: c.name() + " is near ", negative: c.name() + " is near -"}[c.side] + text
}

// bound writes a range's end, from which the inside lies in the direction given. It reports whether the range holds what it wrote.
func bound(t number.Type, end uint64, inwards int) (text string, held bool) {
	value, outside := t.Float64(end), t.Float64(end-uint64(inwards))
	power := math.Exp2(math.Round(math.Log2(value)))
	switch {
	case value == power:
		return numeral(power), true
	case outside == power || (power-value)*float64(inwards) > 0 && math.Abs(power-value) < value/1024:
		return numeral(power), false
	}
	// Four digits, moved inwards unless they are exact.
	text = strconv.FormatFloat(value, 'e', 3, 64)
	rounded, _ := strconv.ParseFloat(text, 64) // the largest f64 reads as infinity, and is never written
	if (rounded-outside)*float64(inwards) < 0 {
		digits, power, _ := strings.Cut(strings.Replace(text, ".", "", 1), "e")
		n, _ := strconv.Atoi(digits)
		e, _ := strconv.Atoi(power)
		rounded, _ = strconv.ParseFloat(fmt.Sprintf("%de%d", n+inwards, e-3), 64)
	}
	return decimal(rounded, 4, 64), rounded == value
}

// numeral writes a large or small power of two as one.
func numeral(power float64) string {
	if e := math.Ilogb(power); e < -2 || e > 3 {
		return fmt.Sprintf("2^%d", e)
	}
	return decimal(power, -1, 64)
}

func decimal(f float64, digits, bits int) string {
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(f, 'g', digits, bits))
}

// operandWords writes a value so that it names just one of its type.
func operandWords(t number.Type, bits uint64) string {
	f := t.Float64(bits)
	switch fraction, _ := math.Frexp(f); {
	case t.IsNaN(bits):
		return "NaN"
	case t.IsInf(bits):
		return strings.ToLower(fmt.Sprint(f))
	case fraction == 0.5:
		return numeral(f)
	case fraction == -0.5:
		return "-" + numeral(-f)
	}
	return decimal(f, -1, max(t.Bits(), 32))
}

// anyOf words conditions, of which one must hold. The classes of one operand share a verb.
func anyOf(t number.Type, conditions []condition) string {
	conditions = slices.Clone(conditions)
	slices.SortStableFunc(conditions, func(a, b condition) int { return cmp.Or(a.subject-b.subject, cmp.Compare(a.low, b.low)) })
	var clauses []string
	classes := map[string][]string{}
	for _, c := range conditions {
		switch name := c.className(t); {
		case slices.ContainsFunc(conditions, func(wider condition) bool { return wider.implies(t, c) }):
		case name == "":
			clauses = append(clauses, c.inequality(t))
		default:
			classes[c.name()] = append(classes[c.name()], name)
		}
	}
	names := append(strings.Split(formula.OperandNames, ""), resultName)
	for _, name := range names {
		list := classes[name]
		alike := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !slices.Equal(classes[other], list) })
		if list != nil && alike[0] == name {
			clauses = append(clauses, strings.Replace(either(alike), resultName, "the "+resultName, 1)+" is "+either(list))
		}
	}
	if len(clauses) > 1 && strings.Contains(strings.Join(clauses, ""), " or ") {
		return strings.Join(clauses, ", or ")
	}
	return either(clauses)
}

func either(list []string) string { return words.Join(list, "or") }

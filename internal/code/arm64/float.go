package arm64

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// floatOp is an IEEE operation on an instruction's operands.
type floatOp struct {
	op formula.Op
	// args gives each argument as the position of an operand, the destination
	// being 0, after a minus sign if it is negated.
	args string
}

var floatOps = map[string]floatOp{
	"fadd": {formula.Add, "1 2"}, "fsub": {formula.Sub, "1 2"}, "fsubr": {formula.Sub, "2 1"},
	"fmul": {formula.Mul, "1 2"}, "fnmul": {formula.Mul, "-1 2"}, "fdiv": {formula.Div, "1 2"}, "fdivr": {formula.Div, "2 1"},
	"fsqrt": {formula.Sqrt, "1"}, "fneg": {formula.Neg, "1"}, "fabs": {formula.Abs, "1"}, "frintm": {formula.Floor, "1"},
	"fmadd": {formula.FMA, "1 2 3"}, "fmsub": {formula.FMA, "-1 2 3"}, "fnmadd": {formula.FMA, "-1 2 -3"}, "fnmsub": {formula.FMA, "1 2 -3"},
	"fmla": {formula.FMA, "1 2 0"}, "fmls": {formula.FMA, "-1 2 0"}, "fnmla": {formula.FMA, "-1 2 -0"}, "fnmls": {formula.FMA, "1 2 -0"},
	"fmad": {formula.FMA, "0 1 2"}, "fmsb": {formula.FMA, "-0 1 2"}, "fnmad": {formula.FMA, "-0 1 -2"}, "fnmsb": {formula.FMA, "0 1 -2"},
}

var comparisons = map[string]flow.Relations{
	"fcmeq": flow.Equal, "fcmge": flow.Equal | flow.Greater, "fcmgt": flow.Greater, "fcmle": flow.Less | flow.Equal, "fcmlt": flow.Less,
}

// estimateBits is the accuracy of frecpe and frsqrte.
const estimateBits = 8

// floats is an operand as a vector of a width. An immediate is a number, not a pattern.
func (s *step) floats(o operand, t number.Type, bits int) *flow.Value {
	if o.name != "" {
		return s.read(o, bits)
	}
	f, err := strconv.ParseFloat(o.text, 64)
	if err != nil {
		return s.Opaque(s.name, bits)
	}
	return s.Repeat(s.Float(t, f), bits/t.Bits())
}

// arithmetic follows operations on floats, and reports whether this is one.
func (s *step) arithmetic() bool {
	operands, governed := s.withoutPredicate(s.operands)
	to := operands[0]
	t := flow.Binary(to.lane) // bfloat16 has mnemonics of its own, which start with bf
	if !governed || to.kind != vector || t == 0 {
		return false
	}
	apply := func(count int, f func(a []*flow.Value) *flow.Value) bool {
		if len(operands) != count {
			return false
		}
		lanes := make([]*flow.Value, max(to.bits/to.lane, 1))
		for i := range lanes {
			args := make([]*flow.Value, count)
			for j, o := range operands {
				args[j] = s.Extract(s.floats(o, t, to.bits), i*to.lane, to.lane)
			}
			lanes[i] = f(args)
		}
		s.write(to, s.Concat(lanes...))
		return true
	}
	// Newton's steps differ from these operations only for zero times infinity.
	residual := func(from float64, a []*flow.Value) *flow.Value {
		return s.Auxiliary(s.name, to.lane, s.IEEE(formula.FMA, t, flow.Mode{}, s.Neg(a[1]), a[2], s.Float(t, from)))
	}
	switch name := s.name; {
	case floatOps[name].op != "":
		return apply(floatOps[name].operands(), func(a []*flow.Value) *flow.Value { return s.operation(floatOps[name], t, a) })
	case name == "fabd":
		return apply(3, func(a []*flow.Value) *flow.Value { return s.Abs(s.IEEE(formula.Sub, t, flow.Mode{}, a[1:]...)) })
	case name == "frecpe", name == "frsqrte":
		return apply(2, func(a []*flow.Value) *flow.Value { return s.Approximate(name, t, estimateBits, a[1]) })
	case name == "frecps":
		return apply(3, func(a []*flow.Value) *flow.Value { return residual(2, a) })
	case name == "frsqrts":
		return apply(3, func(a []*flow.Value) *flow.Value { return residual(3, a) })
	case name == "fmin", name == "fmax", name == "fminnm", name == "fmaxnm":
		return apply(3, func(a []*flow.Value) *flow.Value { return s.Auxiliary(name, to.lane, a[1:]...) })
	case comparisons[name] != 0:
		return apply(3, func(a []*flow.Value) *flow.Value { return s.Mask(s.Compare(comparisons[name], t, a[1], a[2]), to.lane) })
	case (name == "fmov" || name == "fdup") && len(operands) == 2 && operands[1].name == "":
		return apply(2, func(a []*flow.Value) *flow.Value { return a[1] })
	case name == "fcsel" && len(operands) == 4:
		s.write(to, s.Select(s.Condition(operands[3].text), s.value(1), s.value(2)))
		return true
	case (name == "fcmp" || name == "fcmpe") && len(operands) == 2:
		is := func(r flow.Relations) *flow.Value {
			return s.Compare(r, t, s.value(0), s.floats(operands[1], t, to.lane))
		}
		s.SetFlags(is(flow.Equal), is(flow.Equal|flow.Greater|flow.Unordered), is(flow.Less), is(flow.Unordered),
			is(flow.Greater|flow.Unordered), is(flow.Equal|flow.Greater), is(flow.Greater))
		return true
	}
	return false
}

// operands is how many the instruction has.
func (f floatOp) operands() int {
	count := 0
	for _, arg := range strings.Fields(f.args) {
		count = max(count, int(arg[len(arg)-1]-'0')+1)
	}
	return count
}

func (s *step) operation(f floatOp, t number.Type, operands []*flow.Value) *flow.Value {
	var args []*flow.Value
	for _, arg := range strings.Fields(f.args) {
		v := operands[arg[len(arg)-1]-'0']
		if arg[0] == '-' {
			v = s.Neg(v)
		}
		args = append(args, v)
	}
	return s.IEEE(f.op, t, flow.Mode{}, args...)
}

var (
	toInteger  = regexp.MustCompile(`^fcvt([znmpa])s$`)
	directions = map[string]flow.Rounding{"z": flow.TowardZero, "n": flow.Nearest, "m": flow.Down, "p": flow.Up, "a": flow.NearestAway}
	integers   = map[int]number.Type{32: number.I32, 64: number.I64}
)

// conversion follows conversions, but for those of SVE and of unsigned integers.
func (s *step) conversion() bool {
	if len(s.operands) != 2 || s.operands[0].scalable {
		return false
	}
	destination, source := s.operands[0], s.operands[1]
	to, from, mode := flow.Binary(destination.lane), flow.Binary(source.lane), flow.Mode{}
	name, upper := strings.CutSuffix(s.name, "2")
	switch match := toInteger.FindStringSubmatch(name); {
	case match != nil:
		to, mode.Rounding = integers[destination.lane], directions[match[1]]
	case name == "scvtf":
		from = integers[source.lane]
	case name == "bfcvt", name == "bfcvtn":
		to = number.BF16
	case name != "fcvt" && name != "fcvtl" && name != "fcvtn":
		return false
	}
	if to == 0 || from == 0 {
		return false
	}
	v := s.value(1)
	if upper && name == "fcvtl" {
		v = s.Extract(v, 64, 64)
	}
	lanes := s.Lanes(v, from.Bits())
	for i, lane := range lanes {
		if to == number.BF16 { // it flushes when binary32 arithmetic does
			lane = s.IEEE(formula.Mul, from, mode, lane, s.Float(from, 1))
		}
		lanes[i] = s.Convert(to, from, mode, lane)
	}
	if upper && strings.HasSuffix(name, "fcvtn") {
		lanes = append([]*flow.Value{s.Get(destination.name, 64)}, lanes...)
	}
	s.write(destination, s.Concat(lanes...))
	return true
}

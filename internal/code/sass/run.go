package sass

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

const f32, f64 = number.F32, number.F64

// Unit computes a MUFU instruction, such as MUFU.RCP, or reports that it cannot.
type Unit func(opcode string, operand uint32) (uint32, bool)

// maxSteps is far more than the expansion of one instruction takes.
const maxSteps = 1000

// Run executes the code that ptxas makes of a single PTX instruction: a kernel that loads
// its operands from the first eight bytes behind a pointer, and stores one result. It follows
// only what such code is made of. Any other instruction makes its result unknown, which is
// harmless for an address.
func (k *Kernel) Run(data uint64, unit Unit) (uint64, error) {
	t := &thread{data: data, unit: unit, values: map[string]uint32{}}
	caller := len(k.lines)
	for next, steps := 0, 0; next < len(k.lines) && steps < maxSteps; steps++ {
		l := k.lines[next]
		next++
		t.unknown = false
		mnemonic := l.mnemonic()
		if l.label != "" || l.guard != "" && !t.predicate(l.guard) && !t.unknown {
			continue
		}
		switch {
		case mnemonic == "BRA" && t.unknown && !t.loaded: // a prologue's, which the operands cannot steer
		case mnemonic == "STG" && len(l.operands) == 2:
			if result := t.integer(l.operands[1], l.words()); !t.unknown {
				return result, nil
			}
			next = len(k.lines)
		case mnemonic != "BRA" && mnemonic != "CALL" && mnemonic != "RET" && mnemonic != "EXIT":
			t.execute(l)
		case t.unknown || mnemonic == "EXIT" || mnemonic != "RET" && len(l.operands) != 1:
			next = len(k.lines)
		case mnemonic == "RET":
			next = caller
		case mnemonic == "CALL":
			next, caller = k.position(l.operands[0]), next
		default:
			next = k.position(l.operands[0])
		}
	}
	if slices.ContainsFunc(k.lines, func(l line) bool { return l.mnemonic() == "RRO" }) {
		return 0, errors.New("before sm_70 its argument is reduced by RRO, which is not modelled")
	}
	return 0, errors.New("its SASS has an instruction that flagmatrix does not follow")
}

// position is that of a branch's target, or the end if there is no such label.
func (k *Kernel) position(target string) int {
	name := strings.Trim(target, "`()")
	if i := slices.IndexFunc(k.lines, func(l line) bool { return l.label == name }); i >= 0 {
		return i
	}
	return len(k.lines)
}

type thread struct {
	data    uint64
	unit    Unit
	values  map[string]uint32 // of the registers and predicates that are known
	loaded  bool
	unknown bool // the current instruction's result is
}

func (t *thread) execute(l line) {
	if len(l.operands) == 0 {
		return
	}
	// Padding keeps a short instruction from being read beyond its end, and is unknown.
	result := t.compute(l, append(slices.Clone(l.operands[1:]), "?", "?", "?", "?"))
	for word := range l.words() {
		if name := registerAfter(l.operands[0], word); t.unknown {
			delete(t.values, name)
		} else {
			t.values[name] = uint32(result >> (32 * word))
		}
	}
}

func (t *thread) compute(l line, o []string) uint64 {
	opcode, flush := strings.CutSuffix(strings.Replace(l.opcode, "32I", "", 1), ".FTZ")
	word := func(i int) uint64 { return t.integer(o[i], 1) }
	switch opcode {
	case "LDG.E", "LDG.E.SYS", "LDG.E.64", "LDG.E.64.SYS", "LDG.E.U16", "LDG.E.U16.SYS":
		t.loaded = true
		if strings.HasSuffix(o[0], "+0x4]") {
			return t.data >> 32
		}
		return t.data
	case "MOV", "MOV.64", "CS2R":
		return t.integer(o[0], l.words())
	case "IMAD.MOV.U32":
		return word(2)
	case "HFMA2", "HFMA2.MMA": // with factors of zero, it loads a constant
		t.require(o[0] == "-RZ" && o[1] == "RZ")
		return t.float(number.F16, o[2], false)<<16 | t.float(number.F16, o[3], false)
	case "IADD3":
		o = slices.DeleteFunc(o, func(operand string) bool { return operand == "PT" })
		return word(0) + word(1) + word(2)
	case "LOP3.LUT":
		return lookUp(word(3), word(0), word(1), word(2))
	case "PRMT":
		// Unoptimised code fills the half that it does not need from a register that was never written.
		return permute(uint64(t.values[o[2]])<<32|word(0), word(1))
	case "FSEL":
		if t.predicate(o[2]) {
			return t.float(f32, o[0], false)
		}
		return t.float(f32, o[1], false)
	case "FADD", "FMUL", "FMUL.RZ":
		return t.arithmetic(f32, opcode[1:], flush, o)
	case "DADD", "DMUL", "DFMA":
		return t.arithmetic(f64, opcode[1:], false, o)
	}
	switch l.mnemonic() {
	case "FSETP", "DSETP", "ISETP":
		t.require(o[0] == "PT" && o[3] == "PT")
		return t.compare(strings.Split(opcode, "."), o[1], o[2])
	case "MUFU":
		result, ok := t.unit(l.opcode, t.special(opcode, o[0]))
		t.require(ok)
		return uint64(result)
	}
	t.unknown = true
	return 0
}

func (t *thread) require(ok bool) { t.unknown = t.unknown || !ok }

// special reads the operand of a MUFU.
func (t *thread) special(opcode, operand string) uint32 {
	name, upper := strings.CutSuffix(operand, ".H1")
	if upper {
		return uint32(t.integer(name, 1) >> 16)
	}
	t.require(strings.HasPrefix(operand, "R") || !strings.HasSuffix(opcode, "F16") && !strings.HasSuffix(opcode, "64H"))
	return uint32(t.float(f32, operand, false))
}

func (t *thread) arithmetic(typ number.Type, name string, flush bool, o []string) uint64 {
	mode := fpu.Nearest
	if name == "MUL.RZ" {
		mode = fpu.Zero
	}
	if flush {
		mode |= fpu.FlushTiny
	}
	a, b := t.float(typ, o[0], flush), t.float(typ, o[1], flush)
	switch name {
	case "ADD":
		return fpu.Add(typ, mode, a, b)
	case "FMA":
		return fpu.FMA(typ, mode, a, b, t.float(typ, o[2], flush))
	}
	return fpu.Mul(typ, mode, a, b)
}

// orders has, for each relation, the results of cmp.Compare under which it holds.
var orders = map[string][]int{"LT": {-1}, "LE": {-1, 0}, "EQ": {0}, "NE": {-1, 1}, "GE": {0, 1}, "GT": {1}}

// compare takes an opcode such as FSETP.GEU.FTZ.AND in parts.
func (t *thread) compare(opcode []string, first, second string) uint64 {
	var x, y float64
	if typ, isFloat := map[string]number.Type{"FSETP": f32, "DSETP": f64}[opcode[0]]; isFloat {
		flush := slices.Contains(opcode, "FTZ")
		x, y = typ.Float64(t.float(typ, first, flush)), typ.Float64(t.float(typ, second, flush))
	} else if x, y = float64(t.integer(first, 1)), float64(t.integer(second, 1)); !slices.Contains(opcode, "U32") {
		x, y = float64(int32(uint32(x))), float64(int32(uint32(y)))
	}
	relation, holds := strings.CutSuffix(opcode[min(1, len(opcode)-1)], "U")
	t.require(orders[relation] != nil && opcode[len(opcode)-1] == "AND")
	if !math.IsNaN(x) && !math.IsNaN(y) {
		holds = slices.Contains(orders[relation], cmp.Compare(x, y))
	}
	if holds {
		return 1
	}
	return 0
}

func (t *thread) predicate(operand string) bool {
	name, negated := strings.CutPrefix(operand, "!")
	return (name == "PT" || t.integer(name, 1) != 0) != negated
}

// integer reads a register, a pair of them, or a literal.
func (t *thread) integer(operand string, words int) (value uint64) {
	if operand == "RZ" || operand == "SRZ" {
		return 0
	}
	digits, negative := strings.CutPrefix(operand, "-")
	if literal, err := strconv.ParseUint(digits, 0, 64); err == nil {
		if negative {
			literal = -literal
		}
		return literal << (64 - 32*words) >> (64 - 32*words)
	}
	for word := range words {
		part, known := t.values[registerAfter(operand, word)]
		t.require(known)
		value |= uint64(part) << (32 * word)
	}
	return value
}

func (t *thread) float(typ number.Type, operand string, flush bool) (bits uint64) {
	name, negated := strings.CutPrefix(operand, "-")
	if literal, err := strconv.ParseFloat(name, 64); err == nil {
		bits = typ.Round(literal)
	} else if bits = t.integer(strings.Trim(name, "|"), max(typ.Size()/4, 1)); strings.HasPrefix(name, "|") {
		bits = typ.Abs(bits)
	}
	if flush {
		bits = typ.Flush(bits)
	}
	if negated {
		bits ^= typ.Sign()
	}
	return bits
}

// words is how many registers an instruction writes, or stores.
func (l line) words() int {
	switch {
	case strings.Contains(l.opcode, ".128"):
		return 4
	case slices.Contains([]string{"DADD", "DMUL", "DFMA", "CS2R"}, l.mnemonic()),
		strings.Contains(l.opcode, ".64") || strings.Contains(l.opcode, ".WIDE"):
		return 2
	}
	return 1
}

// registerAfter is R5 for R4 and 1.
func registerAfter(name string, n int) string {
	if index, err := strconv.Atoi(strings.TrimPrefix(name, "R")); err == nil {
		return "R" + strconv.Itoa(index+n)
	}
	return name
}

func lookUp(table, a, b, c uint64) (result uint64) {
	for bit := range 32 {
		result |= table >> (a>>bit&1<<2 | b>>bit&1<<1 | c>>bit&1) & 1 << bit
	}
	return result
}

func permute(bytes, selector uint64) (result uint64) {
	for i := range 4 {
		result |= bytes >> (selector >> (4 * i) & 7 * 8) & 0xff << (8 * i)
	}
	return result
}

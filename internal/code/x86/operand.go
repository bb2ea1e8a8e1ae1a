package x86

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/flow/asm"
)

type kind uint8

const (
	general kind = iota + 1
	vector
	predicate // k0 to k7
	floatStack
	immediate
	memory
)

// operand is a register, an immediate or a place in memory.
type operand struct {
	kind kind
	// name is the whole register, of which the operand is bits from low up. The
	// size of memory is 0 unless the text gives it.
	name      string
	low, bits int

	symbol      string
	offset      int64
	base, index *operand
	scale       int64
	table       bool // it is the symbol's entry in the global offset table
	foreign     bool // it is in another segment
	indirect    bool // a jump goes to its content
	broadcast   bool
	malformed   bool
}

// instruction is a line of either syntax, with its destination first.
type instruction struct {
	mnemonic string
	operands []operand
	// name is the mnemonic without AVX's v, and avx says whether it had one.
	name string
	avx  bool
	// mask is the AVX-512 predicate, if any.
	mask      string
	zeroing   bool
	rounding  flow.Rounding
	lanes     int // of a broadcast
	malformed bool
}

var registers = func() map[string]operand {
	all := map[string]operand{"st": {kind: floatStack}}
	add := func(names ...string) {
		for i, name := range names {
			all[name] = operand{kind: general, name: names[0], bits: 64 >> i}
		}
	}
	for _, r := range []string{"a", "b", "c", "d"} {
		add("r"+r+"x", "e"+r+"x", r+"x", r+"l")
		all[r+"h"] = operand{kind: general, name: "r" + r + "x", low: 8, bits: 8}
	}
	for _, r := range []string{"si", "di", "bp", "sp"} {
		add("r"+r, "e"+r, r, r+"l")
	}
	for i := range 32 {
		n := strconv.Itoa(i)
		if i >= 8 {
			add("r"+n, "r"+n+"d", "r"+n+"w", "r"+n+"b")
		} else {
			all["k"+n] = operand{kind: predicate, name: "k" + n, bits: 64}
			all["st("+n+")"] = operand{kind: floatStack}
		}
		for j, prefix := range []string{"xmm", "ymm", "zmm"} {
			all[prefix+n] = operand{kind: vector, name: "v" + n, bits: 128 << j}
		}
	}
	return all
}()

var (
	decoration = regexp.MustCompile(`\s*\{([^{}]*)\}`)
	roundings  = map[string]flow.Rounding{
		"sae": flow.Nearest, "rn-sae": flow.Nearest, "rd-sae": flow.Down, "ru-sae": flow.Up, "rz-sae": flow.TowardZero,
	}
)

func decode(line *asm.Instruction) *instruction {
	if strings.HasPrefix(line.Mnemonic, "{") && len(line.Operands) > 0 { // such as {vex}, which only chooses an encoding
		plain, words := *line, strings.Fields(line.Operands[0])
		plain.Mnemonic, plain.Operands = words[0], append([]string{strings.Join(words[1:], " ")}, line.Operands[1:]...)
		return decode(&plain)
	}
	in := &instruction{mnemonic: line.Mnemonic}
	if strings.HasPrefix(in.mnemonic, "rep") && len(line.Operands) == 1 && strings.HasPrefix(line.Operands[0], "ret") {
		return &instruction{mnemonic: "ret"}
	}
	in.name, in.avx = strings.CutPrefix(in.mnemonic, "v")
	if strings.HasPrefix(in.mnemonic, "nop") {
		return in
	}
	for _, text := range line.Operands {
		broadcast := false
		for _, match := range decoration.FindAllStringSubmatch(text, -1) {
			broadcast = in.decorate(strings.TrimPrefix(match[1], "%")) || broadcast
		}
		if text = decoration.ReplaceAllString(text, ""); text == "" {
			continue
		}
		parse := parseATT
		if line.Intel {
			parse = parseIntel
		}
		o := parse(text)
		o.broadcast = broadcast
		in.malformed = in.malformed || o.malformed
		in.operands = append(in.operands, o)
	}
	if !line.Intel {
		slices.Reverse(in.operands)
	}
	return in
}

// decorate notes what stands in braces, and reports whether it is a broadcast.
func (in *instruction) decorate(text string) bool {
	rounding, rounds := roundings[text]
	lanes, err := strconv.Atoi(strings.TrimPrefix(text, "1to"))
	switch {
	case text == "z":
		in.zeroing = true
	case registers[text].kind == predicate:
		in.mask = text
	case rounds:
		in.rounding = rounding
	case err == nil && lanes > 0 && lanes <= 32:
		in.lanes = lanes
		return true
	default:
		in.malformed = true
	}
	return false
}

func parseATT(text string) operand {
	text, indirect := strings.CutPrefix(text, "*")
	if r, ok := registers[strings.TrimPrefix(text, "%")]; ok && strings.HasPrefix(text, "%") {
		return r
	}
	if value, ok := strings.CutPrefix(text, "$"); ok {
		o := operand{kind: immediate}
		o.displace(value)
		return o
	}
	o := operand{kind: memory, indirect: indirect}
	if _, rest, ok := strings.Cut(text, ":"); ok {
		o.foreign, text = true, rest
	}
	open := strings.LastIndex(text, "(")
	if open < 0 || !strings.Contains(text[open:], "%") {
		o.displace(text)
		return o
	}
	o.displace(text[:open])
	parts := strings.Split(bareRegisters.Replace(text[open+1:])+",,", ",")
	o.addRegister(parts[0], "")
	o.addRegister(parts[1], parts[2])
	return o
}

var (
	sizePattern = regexp.MustCompile(`(?i)\b(\w+) ptr\s*`)
	sizes       = map[string]int{
		"byte": 8, "word": 16, "dword": 32, "qword": 64, "tbyte": 80, "xword": 80, "xmmword": 128, "ymmword": 256, "zmmword": 512,
	}
)

func parseIntel(text string) operand {
	if r, ok := registers[text]; ok {
		return r
	}
	o := operand{kind: memory, indirect: strings.Contains(text, "[")}
	if match := sizePattern.FindStringSubmatch(text); match != nil {
		o.bits, text = sizes[strings.ToLower(match[1])], strings.Replace(text, match[0], "", 1)
	} else if !o.indirect {
		o.kind, text = immediate, bareImmediate.Replace(text)
	}
	if _, rest, ok := strings.Cut(text, ":"); ok {
		o.foreign, text = true, rest
	}
	var displacement []string
	for _, term := range asm.Terms(bracketsAsSum.Replace(text)) {
		name, scale, _ := strings.Cut(term, "*")
		if registers[scale].kind != 0 {
			name, scale = scale, name
		}
		if registers[name].kind == 0 && name != "rip" {
			displacement = append(displacement, term)
		} else {
			o.addRegister(name, scale)
		}
	}
	o.displace(strings.Join(displacement, "+"))
	return o
}

func (o *operand) displace(text string) {
	symbol, offset, ok := asm.Sum(text)
	o.malformed = o.malformed || !ok
	symbol, relocation, _ := strings.Cut(symbol, "@")
	o.symbol, o.offset, o.table = symbol, offset, relocation == "GOTPCREL"
	o.foreign = o.foreign || relocation != "" && relocation != "PLT" && !o.table
}

func (o *operand) addRegister(name, scale string) {
	r, known := registers[name]
	factor, scaled := asm.Number(scale)
	switch {
	case name == "", name == "rip":
	case !known || o.index != nil && (scaled || o.base != nil):
		o.malformed = true
	case o.base == nil && !scaled:
		o.base = &r
	default:
		o.index, o.scale = &r, max(factor, 1)
	}
}

func (s *step) address(o operand) *flow.Value {
	if o.foreign || o.base != nil && o.base.kind != general || o.index != nil && o.index.kind != general {
		return s.Opaque(s.mnemonic, 64)
	}
	v := s.Const(64, 0)
	if o.symbol != "" {
		v = s.Symbol(o.symbol)
	}
	if o.base != nil {
		v = s.Int(flow.Add, s.read(*o.base, 64), v)
	}
	if o.index != nil {
		v = s.Int(flow.Add, v, s.Int(flow.Mul, s.read(*o.index, 64), s.Const(64, uint64(o.scale))))
	}
	return s.Offset(v, o.offset)
}

// read is an operand's value in a width.
func (s *step) read(o operand, bits int) *flow.Value {
	switch {
	case o.kind == immediate, o.table:
		return s.Resize(s.address(o), bits)
	case o.kind == memory && o.broadcast && bits%s.lanes == 0:
		return s.Repeat(s.Load(s.address(o), bits/s.lanes), s.lanes)
	case o.kind == memory:
		return s.Load(s.address(o), bits)
	case o.kind == floatStack:
		return s.Opaque(s.mnemonic, bits)
	}
	return s.Resize(s.Extract(s.whole(o), o.low, min(o.bits, bits)), bits)
}

func (s *step) whole(o operand) *flow.Value {
	if o.kind == vector {
		return s.Get(o.name, vectorBits)
	}
	return s.Get(o.name, 64)
}

// write stores v, or sets a register to v with zeros above it. Beyond the
// register that the instruction names, bits are kept or cleared as the processor does.
func (s *step) write(o operand, v *flow.Value) {
	switch {
	case o.kind == memory:
		s.Store(s.address(o), v)
	case o.kind == immediate, o.kind == floatStack:
		s.Fail("the operands of " + s.mnemonic + " were not understood")
	case o.kind == general && o.bits < 32, o.kind == vector && !s.avx:
		s.Set(o.name, s.Insert(s.whole(o), o.low, s.Resize(v, o.bits)))
	default:
		s.Set(o.name, s.Resize(s.Resize(v, min(v.Bits, o.bits)), s.whole(o).Bits))
	}
}

func (in *instruction) usesVectors() bool {
	return slices.ContainsFunc(in.operands, func(o operand) bool { return o.kind == vector || o.kind == predicate }) ||
		strings.HasPrefix(in.name, "cvt")
}

// A replacer costs more to make than to use on an operand.
var (
	bareRegisters = strings.NewReplacer("%", "", " ", "", ")", "")
	bareImmediate = strings.NewReplacer("OFFSET FLAT:", "", "offset ", "")
	bracketsAsSum = strings.NewReplacer("[", "+", "]", "")
)

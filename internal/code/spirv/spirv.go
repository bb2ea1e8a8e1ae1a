// Package spirv reads SPIR-V modules for OpenCL and SYCL, and writes a listing of
// each kernel. Its numbers are those of the SPIR-V specification, and of the
// extensions SPV_INTEL_fp_max_error and SPV_INTEL_fp_fast_math_mode.
package spirv

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/flow/ir"
)

const (
	magic       = 0x07230203
	headerWords = 5
)

// instruction is an opcode and the words after it.
type instruction struct {
	opcode uint32
	words  []uint32
}

// word is operand i, or 0, which is no id, if there is none.
func (in instruction) word(i int) uint32 {
	if i < len(in.words) {
		return in.words[i]
	}
	return 0
}

func (in instruction) from(i int) []uint32 { return in.words[min(i, len(in.words)):] }

// text is the string that starts at operand i.
func (in instruction) text(i int) string {
	var data []byte
	for _, w := range in.from(i) {
		data = binary.LittleEndian.AppendUint32(data, w)
	}
	text, _, _ := strings.Cut(string(data), "\x00")
	return text
}

func decode(data []byte) ([]instruction, error) {
	if len(data) < 4*headerWords || len(data)%4 != 0 {
		return nil, fmt.Errorf("%d bytes are not a header and whole words", len(data))
	}
	var order binary.ByteOrder = binary.LittleEndian
	if binary.BigEndian.Uint32(data) == magic {
		order = binary.BigEndian
	} else if order.Uint32(data) != magic {
		return nil, errors.New("the magic number is wrong")
	}
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = order.Uint32(data[4*i:])
	}
	var all []instruction
	for at := headerWords; at < len(words); {
		count := int(words[at] >> 16)
		if count == 0 || at+count > len(words) {
			return nil, fmt.Errorf("the instruction at word %d has a length of %d", at, count)
		}
		all = append(all, instruction{words[at] & 0xffff, words[at+1 : at+count]})
		at += count
	}
	return all, nil
}

// annotations are the decorations of one id.
type annotations struct {
	flags     ir.Flags
	maxError  float64
	rounding  flow.Rounding
	builtIn   bool
	packed    bool
	saturated bool
	unread    string
}

// reader holds what a module declares, by id.
type reader struct {
	module    *ir.Module
	names     map[uint32]string
	imports   map[uint32]string // instruction sets
	entries   map[uint32]string
	defaults  map[uint32]ir.Defaults // of entry points
	notes     map[uint32]annotations
	layouts   map[uint32]*layout
	typeOf    map[uint32]uint32
	constants map[uint32]ir.Operand // and variables outside functions
	functions map[uint32]bool
	defined   map[uint32]bool // functions with a body
}

// Parse reads a binary module, in either byte order.
func Parse(data []byte) (*ir.Module, error) {
	all, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("reading SPIR-V: %w", err)
	}
	r := &reader{
		module: &ir.Module{Format: "spirv", SPIR: true, Functions: map[string]*ir.Function{}, Indexes: map[string]bool{}},
		names:  map[uint32]string{}, imports: map[uint32]string{}, entries: map[uint32]string{},
		defaults: map[uint32]ir.Defaults{}, notes: map[uint32]annotations{}, layouts: map[uint32]*layout{},
		typeOf: map[uint32]uint32{}, constants: map[uint32]ir.Operand{}, functions: map[uint32]bool{}, defined: map[uint32]bool{},
	}
	var functions [][]instruction
	inside := false
	for _, in := range all {
		if in.opcode == opFunction {
			functions, inside = append(functions, nil), true
			r.functions[in.word(1)] = true
		}
		if !inside {
			r.declare(in)
			continue
		}
		last := len(functions) - 1
		functions[last], inside = append(functions[last], in), in.opcode != opFunctionEnd
		if in.opcode == opLabel {
			r.defined[functions[last][0].word(1)] = true
		} else if opcodes[in.opcode].result {
			r.typeOf[in.word(1)] = in.word(0)
		}
	}
	if inside {
		return nil, errors.New("reading SPIR-V: the module ends inside a function")
	}
	for _, body := range functions {
		if id := body[0].word(1); r.defined[id] {
			r.module.Functions[r.callee(id)] = r.function(body)
		}
	}
	for id, name := range r.entries {
		if f := r.module.Functions[r.callee(id)]; f != nil {
			r.module.Functions[name] = f
		}
	}
	return r.module, nil
}

// callee is a function's name in the lowered module. Names in SPIR-V need not be
// unique, so that of a function with a body ends in its id.
func (r *reader) callee(id uint32) string {
	if r.defined[id] || r.names[id] == "" {
		return fmt.Sprintf("%s %%%d", r.names[id], id)
	}
	return r.names[id]
}

func (r *reader) declare(in instruction) {
	id := in.word(0)
	switch in.opcode {
	case opName:
		r.names[id] = in.text(1)
	case opExtInstImport:
		r.imports[id] = in.text(1)
	case opEntryPoint:
		r.entries[in.word(1)] = in.text(2)
		r.defaults[in.word(1)] = ir.Defaults{Flags: ir.Contract}
	case opExecutionMode, opExecutionModeID:
		r.executionMode(in)
	case opDecorate:
		r.decorate(in)
	case opGroupDecorate:
		for _, target := range in.from(1) {
			r.notes[target] = r.notes[target].with(r.notes[id])
		}
	default:
		r.declareType(in)
		r.declareConstant(in)
	}
}

// The execution modes that bear on arithmetic.
const (
	contractionOff    = 31
	denormFlushToZero = 4460
	roundingModeRTZ   = 4463
	roundingModeRTP   = 5620
	roundingModeRTN   = 5621
	floatingPointALT  = 5622
	fastMathDefault   = 6028
)

func (r *reader) executionMode(in instruction) {
	d, t := r.defaults[in.word(0)], flow.Binary(int(in.word(2)))
	switch in.word(1) {
	case contractionOff:
		d.Flags &^= ir.Contract
	case denormFlushToZero:
		d.Flush[t] = true
	case roundingModeRTZ:
		d.Rounding[t] = flow.TowardZero
	case roundingModeRTP:
		d.Rounding[t] = flow.Up
	case roundingModeRTN:
		d.Rounding[t] = flow.Down
	case floatingPointALT:
		d.Unread = "the execution mode FloatingPointModeALTINTEL"
	case fastMathDefault:
		d.Unread = "the execution mode FPFastMathDefault"
	}
	r.defaults[in.word(0)] = d
}

// The decorations that bear on arithmetic or on addresses.
const (
	relaxedPrecision     = 0
	cPacked              = 10
	builtIn              = 11
	saturatedConversion  = 28
	roundingMode         = 39
	fastMathMode         = 40
	linkageAttributes    = 41
	functionRoundingMode = 5822
	functionDenormMode   = 5823
	functionFloatMode    = 6080
	maxError             = 6170
)

var (
	roundings     = [...]flow.Rounding{flow.Nearest, flow.TowardZero, flow.Up, flow.Down}
	fastMathFlags = map[uint32]ir.Flags{
		1: ir.NoNaN, 2: ir.NoInf, 4: ir.NoSignedZero, 8: ir.Reciprocal, 0x10: ir.Fast,
		0x10000: ir.Contract, 0x20000: ir.Reassociate, 0x40000: ir.Approximate,
	}
)

func (r *reader) decorate(in instruction) {
	id, value := in.word(0), in.word(2)
	a := r.notes[id]
	switch in.word(1) {
	case cPacked:
		a.packed = true
	case builtIn:
		a.builtIn = true
	case saturatedConversion:
		a.saturated = true
	case roundingMode:
		a.rounding = roundings[value%4]
	case fastMathMode:
		for bit, flags := range fastMathFlags {
			if value&bit != 0 {
				a.flags |= flags
			}
		}
	case linkageAttributes:
		r.names[id] = in.text(2)
	case maxError:
		a.maxError = float64(math.Float32frombits(value))
	case relaxedPrecision, functionRoundingMode, functionDenormMode, functionFloatMode:
		a.unread = fmt.Sprint("the decoration ", in.word(1))
	}
	r.notes[id] = a
}

// with adds the decorations of a group.
func (a annotations) with(group annotations) annotations {
	return annotations{
		flags: a.flags | group.flags, maxError: max(a.maxError, group.maxError), rounding: max(a.rounding, group.rounding),
		builtIn: a.builtIn || group.builtIn, packed: a.packed || group.packed, saturated: a.saturated || group.saturated,
		unread: max(a.unread, group.unread),
	}
}

package ptx

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

// maxRegisters keeps a machine below 128 MiB.
const maxRegisters = 1 << 16

// instructions holds a decoder for each name but those of jumps and calls.
var instructions = map[string]func(*instruction) operation{
	"mov": decodeMove, "ld": decodeLoad, "ldu": decodeLoad, "st": decodeStore, "cvta": decodeAddressCast, "cvt": decodeConvert,

	"add": byClass(decodeIntegerAdd, decodeArithmetic), "sub": byClass(decodeIntegerAdd, decodeArithmetic),
	"mul": byClass(decodeIntegerMul, decodeArithmetic), "mad": byClass(decodeIntegerMul, decodeArithmetic),
	"div": byClass(decodeIntegerDiv, decodeRoundedOrApproximate),
	"abs": byClass(decodeIntegerSign, decodeFloatSign), "neg": byClass(decodeIntegerSign, decodeFloatSign),
	"min": byClass(decodeIntegerExtreme, decodeFloatExtreme), "max": byClass(decodeIntegerExtreme, decodeFloatExtreme),

	"addc": decodeIntegerAdd, "subc": decodeIntegerAdd, "madc": decodeIntegerMul, "rem": decodeIntegerDiv,
	"mul24": decodeMul24, "mad24": decodeMul24, "sad": decodeAbsoluteDifference,

	"and": decodeLogic, "or": decodeLogic, "xor": decodeLogic, "not": decodeNot, "cnot": decodeNot, "lop3": decodeLookup,
	"shl": decodeShift, "shr": decodeShift, "shf": decodeFunnelShift, "prmt": decodePermute,
	"popc": decodeCount, "clz": decodeCount, "bfind": decodeCount, "brev": decodeReverse, "bfe": decodeExtract, "bfi": decodeInsert,

	"fma": decodeArithmetic, "copysign": decodeCopySign, "rcp": decodeRoundedOrApproximate, "sqrt": decodeRoundedOrApproximate,
	"rsqrt": decodeApproximate, "ex2": decodeApproximate, "lg2": decodeApproximate,
	"sin": decodeApproximate, "cos": decodeApproximate, "tanh": decodeApproximate,

	"setp": decodeSetPredicate, "set": decodeSet, "selp": decodeSelect, "slct": decodeSelectBySign, "testp": decodeTest,

	"trap": func(*instruction) operation { return refusal("the kernel reaches a trap") },
}

func byClass(integer, float func(*instruction) operation) func(*instruction) operation {
	return func(in *instruction) operation {
		if isFloat(lastType(in.Instruction)) {
			return float(in)
		}
		return integer(in)
	}
}

func lastType(in *syntax.Instruction) syntax.Type {
	for _, modifier := range slices.Backward(in.Modifiers()) {
		if t, ok := syntax.ParseType(modifier); ok {
			return t
		}
	}
	return syntax.Type{}
}

// decoder builds a program.
type decoder struct {
	module    *Module
	program   *program
	routines  map[*syntax.Function]*routine // nil while its function is being decoded
	registers map[*syntax.Variable]register
	addresses map[*syntax.Variable]uint64
	products  map[register]product
	sites     uint64 // instructions that may be fused
	carry     register
	discard   register // takes what is written to _
}

func newDecoder(m *Module) *decoder {
	p := &program{constants: map[uint64]register{}}
	d := &decoder{
		module: m, program: p,
		routines:  map[*syntax.Function]*routine{},
		registers: map[*syntax.Variable]register{},
		addresses: map[*syntax.Variable]uint64{},
		products:  map[register]product{},
	}
	p.laneNumber, d.carry, d.discard = d.newRegister(), d.newRegister(), d.newRegister()
	return d
}

func decode(m *Module, entry *syntax.Function) (*program, error) {
	d := newDecoder(m)
	p := d.program
	p.argument, _ = d.place(entry.Params[0])
	var err error
	if p.entry, err = d.routine(entry); err != nil {
		return nil, err
	}
	if p.registers > maxRegisters {
		return nil, emu.Refuse("the kernel has more than %d registers", maxRegisters)
	}
	return p, nil
}

func (d *decoder) newRegister() register {
	d.program.registers++
	return register(d.program.registers - 1)
}

func (d *decoder) register(v *syntax.Variable) register {
	r, ok := d.registers[v]
	if !ok {
		r = d.newRegister()
		d.registers[v] = r
	}
	return r
}

func (d *decoder) constant(value uint64) register {
	r, ok := d.program.constants[value]
	if !ok {
		r = d.newRegister()
		d.program.constants[value] = r
	}
	return r
}

func (d *decoder) routine(f *syntax.Function) (*routine, error) {
	if r, seen := d.routines[f]; seen {
		if r == nil {
			return nil, emu.Refuse("the function %s is recursive", f.Name)
		}
		return r, nil
	}
	d.routines[f] = nil
	if !d.module.NoFusing {
		d.trackProducts(f)
	}
	r := &routine{index: d.program.routines}
	d.program.routines++
	for i := range f.Body {
		s, err := d.step(f, &f.Body[i])
		if err != nil {
			return nil, err
		}
		r.steps = append(r.steps, s)
	}
	d.routines[f] = r
	return r, nil
}

func (d *decoder) step(f *syntax.Function, source *syntax.Instruction) (step, error) {
	in := &instruction{decoder: d, Instruction: source, modifiers: source.Modifiers()}
	var s step
	if in.Guard != nil {
		s.guarded = true
		s.guard, s.when = in.condition(*in.Guard)
	}
	switch name := in.Name(); {
	case name == "bra":
		in.take("uni")
		in.require(in.operand(0).Kind == syntax.Label)
		s.target = int(in.operand(0).Value)
	case name == "ret", name == "exit" && f.Entry:
		in.take("uni")
		s.target = len(f.Body)
	case name == "call":
		s.run = decodeCall(in)
	case instructions[name] != nil:
		s.run = in.withProducts(instructions[name](in))
	default:
		in.require(false)
	}
	// What no decoder has asked for would have been ignored.
	in.require(len(in.modifiers) == 0 && in.operandsUsed == len(in.Operands))
	return s, in.err
}

// callParts are the operands of a direct call.
type callParts struct {
	results, arguments []syntax.Operand
	callee             string
}

func splitCall(in *syntax.Instruction) (c callParts, ok bool) {
	rest := in.Operands
	if len(rest) > 0 && rest[0].Kind == syntax.List {
		c.results, rest = rest[0].Parts, rest[1:]
	}
	if len(rest) == 0 || rest[0].Kind != syntax.Name {
		return c, false
	}
	c.callee, rest = rest[0].Name, rest[1:]
	if len(rest) > 0 && rest[0].Kind == syntax.List {
		c.arguments, rest = rest[0].Parts, rest[1:]
	}
	return c, len(rest) == 0
}

func decodeCall(in *instruction) operation {
	in.take("uni")
	in.operandsUsed = len(in.Operands)
	c, ok := splitCall(in.Instruction)
	if !ok {
		in.fail(emu.Refuse("the kernel makes an indirect call"))
		return nil
	}
	f := in.module.code.Function(c.callee)
	if f == nil {
		return refusal("the kernel calls %s, whose code is not in the PTX", c.callee)
	}
	callee, err := in.routine(f)
	in.fail(err)
	if !in.require(len(c.arguments) == len(f.Params) && len(c.results) == len(f.Returns)) {
		return nil
	}
	var operations []operation
	for i, o := range c.arguments {
		operations = append(operations, in.copyParameter(f.Params[i], o.Variable))
	}
	operations = append(operations, func(m *machine, lanes []emu.Lane) { m.call(callee, lanes) })
	for i, o := range c.results {
		operations = append(operations, in.copyParameter(o.Variable, f.Returns[i]))
	}
	return sequence(operations...)
}

func (in *instruction) copyParameter(to, from *syntax.Variable) operation {
	if !in.require(to != nil && from != nil && to.Space == "param" && from.Space == "param" && to.Size == from.Size) {
		return nil
	}
	dst, source, size := in.address(to), in.address(from), uint64(to.Size)
	return func(m *machine, lanes []emu.Lane) {
		for offset := uint64(0); offset < size; offset += 8 {
			copyLanes(m.localWord(dst+offset), m.localWord(source+offset), lanes)
		}
	}
}

package ptx

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

var (
	predicateType = syntax.Type{Class: syntax.Predicate, Width: 1}
	u32Type       = syntax.Type{Class: syntax.Unsigned, Width: 32}
)

// instruction is one instruction while it is decoded. Its decoder takes the
// modifiers and operands that it understands, and any that remain make the
// instruction unknown. After a failure the methods return harmless values.
type instruction struct {
	*decoder
	*syntax.Instruction
	modifiers    []string
	operandsUsed int
	written      []register
	err          error
}

func (in *instruction) fail(err error) {
	if in.err == nil {
		in.err = err
	}
}

// require makes the instruction unknown unless ok, which it returns.
func (in *instruction) require(ok bool) bool {
	if !ok {
		in.fail(emu.Refuse("the emulator does not know the instruction %s (in %.100q)", in.Opcode, in.Text))
	}
	return ok
}

// take removes a modifier, and reports whether it was there.
func (in *instruction) take(modifier string) bool { return in.takeOne(modifier) != "" }

// takeOne removes and returns the first modifier that is among choices, if any.
func (in *instruction) takeOne(choices ...string) string {
	for i, modifier := range in.modifiers {
		if slices.Contains(choices, modifier) {
			in.modifiers = slices.Delete(in.modifiers, i, i+1)
			return modifier
		}
	}
	return ""
}

// takeType removes the first type, which must be of one of the classes, if any are given.
func (in *instruction) takeType(classes ...syntax.Class) syntax.Type {
	for _, modifier := range in.modifiers {
		if t, ok := syntax.ParseType(modifier); ok {
			in.take(modifier)
			in.require(len(classes) == 0 || slices.Contains(classes, t.Class))
			return t
		}
	}
	in.require(false)
	return u32Type
}

func (in *instruction) operand(i int) syntax.Operand {
	if !in.require(i < len(in.Operands)) {
		return syntax.Operand{}
	}
	in.operandsUsed = max(in.operandsUsed, i+1)
	return in.Operands[i]
}

// source is operand i, read as a t.
func (in *instruction) source(i int, t syntax.Type) register { return in.read(in.operand(i), t) }

// sources are operands 1 to n, each read as a t.
func (in *instruction) sources(n int, t syntax.Type) []register {
	registers := make([]register, n)
	for i := range registers {
		registers[i] = in.source(1+i, t)
	}
	return registers
}

// result is operand 0, written as a t.
func (in *instruction) result(t syntax.Type) register { return in.write(in.operand(0), t) }

func (in *instruction) read(o syntax.Operand, t syntax.Type) register {
	switch o.Kind {
	case syntax.Register:
		in.require(o.Variable.Type.Width == t.Width && !o.Negated)
		return in.register(o.Variable)
	case syntax.Memory:
		in.require(t.Width >= 32)
		return in.constant((in.address(o.Variable) + o.Value) & t.Mask())
	case syntax.Name:
		if o.Name == "%tid.x" {
			return in.program.laneNumber
		}
		value, ok := launchRegisters[o.Name]
		in.require(ok)
		return in.constant(value)
	}
	value, ok := o.Constant(t)
	in.require(ok)
	return in.constant(value)
}

// launchRegisters describe the launch that an emu.Batch stands for.
var launchRegisters = map[string]uint64{
	"%tid.y": 0, "%tid.z": 0,
	"%ntid.x": emu.Lanes, "%ntid.y": 1, "%ntid.z": 1,
	"%ctaid.x": 0, "%ctaid.y": 0, "%ctaid.z": 0,
	"%nctaid.x": 1, "%nctaid.y": 1, "%nctaid.z": 1,
}

func (in *instruction) write(o syntax.Operand, t syntax.Type) register {
	if o.IsSink() || !in.require(o.Kind == syntax.Register && o.Variable.Type.Width == t.Width && !o.Negated) {
		return in.discard
	}
	r := in.register(o.Variable)
	in.written = append(in.written, r)
	return r
}

// widened is t with the width of the register o, which ld, st and cvt allow to be greater.
func widened(o syntax.Operand, t syntax.Type) syntax.Type {
	if o.Kind == syntax.Register {
		t.Width = max(t.Width, o.Variable.Type.Width)
	}
	return t
}

// condition reads a predicate that may be negated, and gives its value when it holds.
func (in *instruction) condition(o syntax.Operand) (r register, when uint64) {
	when, o.Negated = bit(!o.Negated), false
	return in.read(o, predicateType), when
}

// compute is the common form: a result and n sources, all of type t.
func (in *instruction) compute(t syntax.Type, n int, f function) operation {
	return apply(f, in.result(t), in.sources(n, t)...)
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// extend widens the low bits of a, a value of type t, to 64 bits.
func extend(t syntax.Type, a uint64) uint64 {
	shift := uint(64-t.Width) & 63
	if t.Class == syntax.Signed {
		return uint64(int64(a<<shift) >> shift)
	}
	return a << shift >> shift
}

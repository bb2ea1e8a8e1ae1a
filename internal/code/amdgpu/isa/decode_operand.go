package isa

import (
	"math"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/amdgpu/asm"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

func constant(t Type, value uint64) Operand {
	return Operand{File: Constant, Type: t, Width: t.Bits(), Value: value & Ones(t.Bits())}
}

func scalarRegister(t Type, register int) Operand {
	return Operand{File: Scalars, Type: t, Width: t.Bits(), Register: register}
}

// maskType is the integer type that has a bit for each lane.
func (p *Program) maskType() Type {
	if p.WaveSize == 32 {
		return B32
	}
	return B64
}

// words is the number of registers that an operand of type t takes.
func (p *Program) words(t Type) int {
	if t == Mask {
		t = p.maskType()
	}
	return (int(t.Bits()) + 31) / 32
}

func (d *decoder) next() asm.Operand {
	if len(d.operands) == 0 {
		d.fail("so few operands")
		return asm.Operand{}
	}
	o := d.operands[0]
	d.operands = d.operands[1:]
	return o
}

// skip takes the next operand if it is this word.
func (d *decoder) skip(word string) bool {
	found := len(d.operands) > 0 && d.operands[0].Text == word
	if found {
		d.next()
	}
	return found
}

func (d *decoder) modifier(name string) (value string, ok bool) {
	value, ok = d.modifiers[name]
	delete(d.modifiers, name)
	return value, ok
}

// register converts a register operand that must be so many words wide.
func (d *decoder) register(o asm.Operand, t Type, words int) Operand {
	r := Operand{File: Scalars, Type: t, Register: o.Register, Width: t.Bits()}
	if o.Kind == asm.Vector {
		r.File = Vectors
		d.VectorCount = max(d.VectorCount, o.Register+o.Count)
	}
	if o.Half == asm.High {
		r.Shift = 16
	}
	if o.Kind != asm.Vector && o.Kind != asm.Scalar || o.Count != words || o.Half != asm.Whole && t.Bits() != 16 || t == Mask && r.File == Vectors {
		d.fail("the operand %s", o.Text)
	}
	return r
}

func (d *decoder) destination(t Type, file File) Operand {
	if file == Scalars && d.skip("null") {
		return Operand{Type: t}
	}
	return d.plain(d.next(), t, file, d.words(t))
}

// plain converts a register of one file, with no modifier.
func (d *decoder) plain(o asm.Operand, t Type, file File, words int) Operand {
	r := d.register(o, t, words)
	if r.File != file || o.Neg || o.Abs || o.Sext {
		d.fail("the operand %s", o.Text)
	}
	return r
}

// uniform takes a source of a scalar instruction.
func (d *decoder) uniform(t Type) Operand {
	o := d.source(t)
	if o.File == Vectors || o.Neg || o.Abs || o.Signed {
		d.fail("a vector operand")
	}
	return o
}

func (d *decoder) source(t Type) Operand { return d.convert(d.next(), t) }

// inlineFloats is the format in which a constant such as 0.5 reaches an operand of
// some width. The guide makes this the same for an integer operand.
var inlineFloats = map[uint8]number.Type{16: number.F16, 32: number.F32, 64: number.F64}

var apertures = map[string]uint64{"src_shared_base": SharedAperture, "src_private_base": PrivateAperture}

func (d *decoder) convert(o asm.Operand, t Type) Operand {
	var r Operand
	switch {
	case o.Kind == asm.Real && t != Mask:
		r = constant(t, inlineFloats[t.Bits()].Round(math.Float64frombits(o.Value)))
	case o.Kind == asm.Integer && t == Mask:
		r = Operand{File: Constant, Type: Mask, Value: o.Value}
	case o.Kind == asm.Integer && t == F64 && o.Value-1 < 64 && strings.Contains(o.Text, "0x"):
		// LLVM writes a literal so, but its assembler reads that back as the inline integer.
		d.fail("%s, which may be a double's upper half or its lower", o.Text)
	case o.Kind == asm.Integer && t == F64 && o.Value > 64 && o.Value <= math.MaxUint32:
		r = constant(t, o.Value<<32) // a literal is the upper half
	case o.Kind == asm.Integer:
		r = constant(t, o.Value)
	case o.Text == "null":
		r = constant(t, 0)
	case apertures[o.Text] != 0 && t == B64:
		r = constant(t, apertures[o.Text])
	default:
		r = d.register(o, t, d.words(t))
	}
	r.Neg, r.Abs, r.Signed = o.Neg, o.Abs, o.Sext
	return r
}

// narrow makes a source read only a field of its register or constant.
func (o *Operand) narrow(shift, width uint8) {
	o.Shift, o.Width = shift, min(width, o.Type.Bits())
	if o.File == Constant {
		o.Value, o.Shift = o.Value>>shift&Ones(o.Width), 0
	}
}

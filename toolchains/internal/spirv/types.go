package spirv

import (
	"fmt"
	"strconv"

	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/flow"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/flow/ir"
)

// functionStorage is the storage class of private variables.
const functionStorage = 7

// layout is a type. Its width is zero if it is not known, or too large to follow.
type layout struct {
	ir.Type
	name        string
	float       number.Type
	size, align int64
	element     *layout // of an array or a vector
	fields      []*layout
	offsets     []int64
	pointee     uint32 // the type that a pointer points to
	private     bool   // it points to a function's own memory
}

func scalar(name string, bits int) *layout {
	if bits <= 0 || bits > ir.MaxBits {
		return &layout{name: name}
	}
	size := int64(1)
	for size*8 < int64(bits) {
		size *= 2
	}
	return &layout{Type: ir.Type{Bits: bits, Lanes: 1}, name: name, size: size, align: size}
}

func (r *reader) layout(id uint32) *layout {
	if t := r.layouts[id]; t != nil {
		return t
	}
	return &layout{name: "?"}
}

func (r *reader) declareType(in instruction) {
	id, width := in.word(0), int(in.word(1))
	var t *layout
	switch in.opcode {
	case opTypeVoid:
		t = &layout{name: "void"}
	case opTypeBool:
		t = scalar("bool", 1)
	case opTypeInt:
		t = scalar(fmt.Sprint("i", width), width)
	case opTypeFloat:
		if len(in.words) > 2 {
			return // another encoding, such as bfloat16
		}
		t = scalar(fmt.Sprint("f", width), width)
		t.float = flow.FloatOf(width)
	case opTypePointer, opTypeForwardPointer:
		t = scalar("ptr", 64)
		t.pointee, t.private = in.word(2), in.word(1) == functionStorage
	case opTypeVector:
		element, count := r.layout(in.word(1)), int(in.word(2))
		if element.Lanes != 1 || element.element != nil || count > 16 {
			return
		}
		if t = scalar(fmt.Sprint(element.name, "x", count), count*element.Bits); t.Bits > 0 {
			t.Type, t.element, t.float = ir.Type{Bits: element.Bits, Lanes: count}, element, element.float
		}
	case opTypeArray:
		element := r.layout(in.word(1))
		t = aggregate(&layout{name: "array", size: int64(r.constants[in.word(2)].Value) * element.size, align: element.align, element: element})
	case opTypeStruct:
		t = r.structure(in.from(1), r.notes[id].packed)
	default:
		return
	}
	r.layouts[id] = t
}

func aggregate(t *layout) *layout {
	if t.size > 0 && t.size <= ir.MaxBits/8 {
		t.Type = ir.Type{Bits: int(t.size) * 8, Lanes: 1}
	}
	return t
}

func (r *reader) structure(fields []uint32, packed bool) *layout {
	t := &layout{name: "struct", align: 1}
	for _, id := range fields {
		f := r.layout(id)
		if !packed && f.align > 0 {
			t.size, t.align = (t.size+f.align-1)/f.align*f.align, max(t.align, f.align)
		}
		t.fields, t.offsets = append(t.fields, f), append(t.offsets, t.size)
		t.size += f.size
	}
	t.size = (t.size + t.align - 1) / t.align * t.align
	return aggregate(t)
}

// member is the type of part i of an aggregate, and its offset in bytes. It is nil if there is none.
func (t *layout) member(i int64) (*layout, int64) {
	switch {
	case t.element != nil:
		return t.element, i * t.element.size
	case i >= 0 && i < int64(len(t.fields)):
		return t.fields[i], t.offsets[i]
	}
	return nil, 0
}

func (r *reader) declareConstant(in instruction) {
	id, t := in.word(1), r.layout(in.word(0))
	o := ir.Operand{Source: ir.Constant, Type: t.Type}
	switch in.opcode {
	case opConstantFalse, opConstantNull:
	case opConstantTrue:
		o.Value = 1
	case opConstant:
		o.Value = uint64(in.word(2)) | uint64(in.word(3))<<32
	case opUndef:
		o.Source = ir.Undefined
	case opConstantComposite:
		o = r.composite(t, in.from(2))
	case opVariable:
		o.Source, o.Name = ir.Global, register(id)
		r.module.Indexes[o.Name] = r.notes[id].builtIn || ir.IsIndex(r.names[id])
	case opSpecConstantOp:
		// A cast of a variable's address is that address.
		if o = r.constants[in.word(3)]; o.Source != ir.Global || opcodes[in.word(2)].lowered.Op != ir.Copy {
			o = ir.Operand{Type: t.Type}
		}
	default:
		return
	}
	r.constants[id], r.typeOf[id] = o, in.word(0)
}

// composite is a vector made of scalars. Other composites are not read.
func (r *reader) composite(t *layout, ids []uint32) ir.Operand {
	o := ir.Operand{Source: ir.Composite, Type: t.Type, Parts: r.operands(ids)}
	for _, part := range o.Parts {
		if part.Source == ir.Composite || part.Type.Bits != t.Bits || len(ids) != t.Lanes {
			return ir.Operand{Type: t.Type}
		}
	}
	return o
}

func register(id uint32) string { return "%" + strconv.Itoa(int(id)) }

func (r *reader) operand(id uint32) ir.Operand {
	if o, ok := r.constants[id]; ok {
		return o
	}
	if t, ok := r.typeOf[id]; ok {
		return ir.Operand{Source: ir.Register, Name: register(id), Type: r.layout(t).Type}
	}
	return ir.Operand{}
}

func (r *reader) operands(ids []uint32) []ir.Operand {
	all := make([]ir.Operand, len(ids))
	for i, id := range ids {
		all[i] = r.operand(id)
	}
	return all
}

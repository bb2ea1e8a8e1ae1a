package spirv

import (
	"fmt"
	"strconv"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/flow/ir"
)

// functionStorage is the storage class of private variables.
const functionStorage = 7

type layout = ir.Layout[detail]

type detail struct {
	name    string
	pointee uint32 // the type that a pointer points to
	private bool   // it points to a function's own memory
}

func scalar(name string, bits int) *layout { return ir.Scalar(bits, detail{name: name}) }

func (r *reader) layout(id uint32) *layout {
	if t := r.layouts[id]; t != nil {
		return t
	}
	return &layout{Detail: detail{name: "?"}}
}

func (r *reader) declareType(in instruction) {
	id, width := in.word(0), int(in.word(1))
	var t *layout
	switch in.opcode {
	case opTypeVoid:
		t = &layout{Detail: detail{name: "void"}}
	case opTypeBool:
		t = scalar("bool", 1)
	case opTypeInt:
		t = scalar(fmt.Sprint("i", width), width)
	case opTypeFloat:
		if len(in.words) > 2 {
			return // another encoding, such as bfloat16
		}
		t = scalar(fmt.Sprint("f", width), width)
		t.Float = flow.Binary(width)
	case opTypePointer, opTypeForwardPointer:
		t = scalar("ptr", 64)
		t.Detail.pointee, t.Detail.private = in.word(2), in.word(1) == functionStorage
	case opTypeVector:
		element, count := r.layout(in.word(1)), int(in.word(2))
		if element.Lanes != 1 || element.Element != nil || count > 16 {
			return
		}
		t = ir.Vector(element, count, detail{name: fmt.Sprint(element.Detail.name, "x", count)})
	case opTypeArray:
		t = ir.Array(r.layout(in.word(1)), int64(r.constants[in.word(2)].Value))
		t.Detail.name = "array"
	case opTypeStruct:
		t = ir.Struct(in.from(1), r.layout, r.notes[id].packed)
		t.Detail.name = "struct"
	default:
		return
	}
	r.layouts[id] = t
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

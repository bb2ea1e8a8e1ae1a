package trace

import (
	"github.com/flagmatrix/flagmatrix/internal/code/amdgpu/isa"
	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/flow"
)

// address is the flat address of an access, if it is a constant.
func (w *walker) address(a *isa.Access) (address uint64, ok bool) {
	address, ok = a.Offset, true
	for _, term := range a.Terms {
		v := w.read(term)
		address, ok = address+v.Const, ok && v.Kind == flow.Constant
	}
	if a.Resource.File != isa.None {
		v := w.read(a.WaveOffset)
		address += v.Const / uint64(w.program.WaveSize)
		ok = ok && v.Kind == flow.Constant && w.read(a.Resource).Is(isa.ScratchResource)
	}
	return a.Space.Locate(address), ok
}

// place is an address as the graph knows it, or nil for read-only memory.
func (w *walker) place(address uint64) *flow.Value {
	if parameter, offset, ok := emu.Pointee(w.program.Binding, address); ok {
		return w.Offset(w.Argument(parameter, 64), offset)
	}
	switch offset := address & isa.Ones(32); address - offset {
	case isa.PrivateAperture:
		return w.Stack(int64(offset))
	case isa.SharedAperture:
		return w.Offset(w.Slot("shared"), int64(offset))
	}
	return nil
}

func (w *walker) access(in *isa.Instruction) {
	if in.Dst.File != isa.Scalars && w.active().Is(0) {
		return
	}
	address, known := w.address(in.Access)
	bits := min(8*in.Access.Bytes, 32)
	if _, _, inArray := emu.Pointee(w.program.Binding, address); known && inArray && in.Access.Bytes == 8 {
		bits = 64 // an element is moved whole
	}
	for word := 0; 4*word < in.Access.Bytes; word += (bits + 31) / 32 {
		at := address + 4*uint64(word)
		if in.Kind == isa.Store {
			if place := w.place(at); known && place != nil {
				w.store(place, in.Src[0], word, bits)
			} else {
				w.Fail(w.mnemonic + " stores to an address that was not followed")
			}
			continue
		}
		v := w.Opaque("a load from a computed address", bits)
		if known {
			v = w.load(at, bits)
		}
		if in.Access.Signed {
			v = w.SignExtend(v, 32)
		}
		to := in.Dst
		to.Register += word
		w.write(to, w.Resize(v, max(bits, 32)))
	}
}

func (w *walker) load(address uint64, bits int) *flow.Value {
	if place := w.place(address); place != nil {
		return w.whileActive(w.Load(place, bits))
	}
	if parameter, ok := w.program.UnusedAt(address); ok {
		return w.Argument(parameter, bits)
	}
	if value, ok := w.program.ReadOnly(address, bits/8); ok {
		return w.Const(bits, uint64(value))
	}
	return w.Opaque("a load from outside the kernel's memory", bits)
}

func (w *walker) store(place *flow.Value, from isa.Operand, word, bits int) {
	from.Register += word
	if bits == 64 {
		from.Type, from.Width = isa.B64, 64
	}
	v := w.Resize(w.read(from), bits)
	if place.Base == flow.StackBase {
		v = w.ifActive(v, w.Load(place, bits))
	}
	w.Store(place, v)
}

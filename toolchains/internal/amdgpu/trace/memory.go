package trace

import (
	"github.com/flagmatrix/flagmatrix/toolchains/internal/amdgpu/isa"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/emu"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/flow"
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
	switch offset := address & isa.Ones(32); address - offset {
	case emu.DataAddress:
		return w.Offset(w.Data(), int64(offset))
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
	bits := 8 * in.Access.Bytes
	if in.Kind == isa.Load {
		v := w.Opaque("a load from a computed address", bits)
		if known {
			v = w.load(address, bits)
		}
		if in.Access.Signed {
			v = w.SignExtend(v, 32)
		}
		w.write(in.Dst, w.Resize(v, max(bits, 32)))
		return
	}
	place := w.place(address)
	if !known || place == nil {
		w.giveUp(w.mnemonic + " stores to an address that was not followed")
		return
	}
	v := w.stored(in.Src[0], bits)
	if place.Base == flow.StackBase {
		v = w.ifActive(v, w.Load(place, bits))
	}
	w.Store(place, v)
}

func (w *walker) load(address uint64, bits int) *flow.Value {
	if place := w.place(address); place != nil {
		return w.whileActive(w.Load(place, bits))
	}
	var words []*flow.Value
	for at := 0; at < bits; at += 32 {
		word, ok := w.program.ReadOnly(address+uint64(at/8), min(bits, 32)/8)
		if !ok {
			return w.Opaque("a load from outside the kernel's memory", bits)
		}
		words = append(words, w.Const(min(bits, 32), uint64(word)))
	}
	return w.Concat(words...)
}

func (w *walker) stored(from isa.Operand, bits int) *flow.Value {
	switch {
	case bits <= 32:
		return w.Resize(w.read(from), bits)
	case bits == 64:
		return w.pair(from.File, from.Register)
	}
	words := make([]*flow.Value, bits/32)
	for i := range words {
		words[i] = w.word(from.File, from.Register+i)
	}
	return w.Concat(words...)
}

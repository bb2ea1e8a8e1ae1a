package wave

import (
	"encoding/binary"

	"github.com/flagmatrix/flagmatrix/internal/code/amdgpu/asm"
	"github.com/flagmatrix/flagmatrix/internal/code/amdgpu/isa"
	"github.com/flagmatrix/flagmatrix/internal/code/emu"
)

// The most memory that a lane, and the work-group, may use.
const (
	scratchBytes = 64 << 10
	sharedBytes  = 64 << 10
)

// access executes a load or a store. It reports false if an address is out of range.
func (m *machine) access(in *isa.Instruction) bool {
	a := in.Access
	if a.Resource.File != isa.None && m.uniform(&a.Resource) != isa.ScratchResource {
		return false
	}
	if in.Dst.File == isa.Scalars {
		return m.scalarLoad(in)
	}
	addresses, term := m.operands[0][:m.WaveSize], m.operands[1][:m.WaveSize]
	offset := a.Offset + m.uniform(&a.WaveOffset)/uint64(m.WaveSize)
	for i := range addresses {
		addresses[i] = offset
	}
	for t := range a.Terms {
		m.read(term, &a.Terms[t])
		for i := range addresses {
			addresses[i] += term[i]
		}
	}
	size := min(a.Bytes, 4)
	for lanes := m.mask(asm.Exec); lanes != 0; lanes &= lanes - 1 {
		lane := lowest(lanes)
		for word := range (a.Bytes + 3) / 4 {
			address := a.Space.Locate(addresses[lane]) + 4*uint64(word)
			if in.Kind == isa.Store {
				if !m.store(lane, address, size, m.vectors[in.Src[0].Register+word][lane]>>in.Src[0].Shift) {
					return false
				}
				continue
			}
			value, ok := m.load(lane, address, size)
			if !ok {
				return false
			}
			to := &m.vectors[in.Dst.Register+word][lane]
			*to = insert(&in.Dst, *to, uint64(a.Extend(value)))
		}
	}
	return true
}

func (m *machine) scalarLoad(in *isa.Instruction) bool {
	a := in.Access
	address := a.Offset
	for t := range a.Terms {
		address += m.uniform(&a.Terms[t])
	}
	for word := range (a.Bytes + 3) / 4 {
		value, ok := m.ReadOnly(address+4*uint64(word), min(a.Bytes, 4))
		if !ok {
			return false
		}
		m.scalars[in.Dst.Register+word] = a.Extend(value)
	}
	return true
}

func (m *machine) load(lane int, address uint64, size int) (uint32, bool) {
	switch offset := address & isa.Ones(32); address - offset {
	case isa.PrivateAperture:
		if word := m.private(lane, offset, size); word != nil {
			return *word >> (offset % 4 * 8) & uint32(isa.Ones(uint8(8*size))), true
		}
		return 0, false
	case isa.SharedAperture:
		var word [4]byte
		n := copy(word[:], m.local(offset, size))
		return binary.LittleEndian.Uint32(word[:]), n > 0
	}
	if address >= emu.DataAddress {
		value, ok := m.batch.Load(emu.Lane(m.first+lane), address, size)
		return uint32(value), ok
	}
	return m.ReadOnly(address, size)
}

func (m *machine) store(lane int, address uint64, size int, value uint32) bool {
	switch offset := address & isa.Ones(32); address - offset {
	case isa.PrivateAperture:
		word := m.private(lane, offset, size)
		if word != nil {
			*word = insert(&isa.Operand{Shift: uint8(offset % 4 * 8), Width: uint8(8 * size), Keep: true}, *word, uint64(value))
		}
		return word != nil
	case isa.SharedAperture:
		var word [4]byte
		binary.LittleEndian.PutUint32(word[:], value)
		return copy(m.local(offset, size), word[:]) > 0
	}
	return m.batch.Store(emu.Lane(m.first+lane), address, size, uint64(value))
}

// private is the word of a lane's scratch memory that holds some bytes, or nil.
func (m *machine) private(lane int, offset uint64, size int) *uint32 {
	if offset >= scratchBytes || int(offset%4)+size > 4 {
		return nil
	}
	for uint64(len(m.scratch)) <= offset/4 {
		m.scratch = append(m.scratch, register{})
	}
	return &m.scratch[offset/4][lane]
}

// local is some bytes of the work-group's memory, or nil.
func (m *machine) local(offset uint64, size int) []byte {
	end := int(offset) + size
	if end > sharedBytes {
		return nil
	}
	if end > len(m.shared) {
		m.shared = append(m.shared, make([]byte, end-len(m.shared))...)
	}
	return m.shared[offset:end]
}

package ptx

import (
	"encoding/binary"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
)

// The state spaces lie apart in one address space, so an address is also its own
// generic address. Parameters live in local memory. Global and constant
// variables are read-only tables. Both windows fit 32-bit pointers.
const (
	localBase, maxLocal   = 0x1000_0000, 1 << 16
	tablesBase, maxTables = 0x2000_0000, 1 << 24
)

// place gives a variable its address, when first asked.
func (d *decoder) place(v *syntax.Variable) (uint64, error) {
	if address, ok := d.addresses[v]; ok {
		return address, nil
	}
	p, size := d.program, uint64(v.Size)
	var address uint64
	switch {
	case v.Space == "local" || v.Space == "param":
		offset := align(p.localSize, size)
		if offset+size > maxLocal {
			return 0, emu.Refuse("the kernel has more than %d bytes of local memory", maxLocal)
		}
		address, p.localSize = localBase+offset, align(offset+size, 8)
	case v.Space != "global" && v.Space != "const":
		return 0, emu.Refuse("the kernel uses %s, which is in %s memory", v.Name, v.Space)
	case v.Opaque:
		return 0, emu.Refuse("the kernel uses %s, whose value is only known after linking", v.Name)
	default:
		offset := align(uint64(len(p.tables)), size)
		if offset+size > maxTables {
			return 0, emu.Refuse("the kernel has more than %d bytes of tables", maxTables)
		}
		p.tables = append(p.tables, make([]byte, align(offset+size, 8)-uint64(len(p.tables)))...)
		copy(p.tables[offset:], v.Data)
		address = tablesBase + offset
	}
	d.addresses[v] = address
	return address, nil
}

// align rounds offset up to the most that an object of this size can rely on.
func align(offset, size uint64) uint64 {
	unit := uint64(1) << min(bits.Len64(max(size, 8)-1), 8)
	return (offset + unit - 1) &^ (unit - 1)
}

func (in *instruction) address(v *syntax.Variable) uint64 {
	address, err := in.place(v)
	in.fail(err)
	return address
}

func (m *machine) localWord(address uint64) *emu.Register { return &m.local[(address-localBase)/8] }

// load returns at least the size bytes at an address. Being aligned, they lie in one word.
func (m *machine) load(lane emu.Lane, address, size uint64) (uint64, bool) {
	switch p := m.program; {
	case address&(size-1) != 0:
		return 0, false
	case address-localBase < p.localSize:
		return m.localWord(address)[lane] >> (address % 8 * 8), true
	case address-tablesBase < uint64(len(p.tables)):
		return binary.LittleEndian.Uint64(p.tables[(address-tablesBase)&^7:]) >> (address % 8 * 8), true
	}
	return m.batch.Load(lane, address, int(size))
}

func (m *machine) store(lane emu.Lane, address, size, value uint64) bool {
	switch {
	case address&(size-1) != 0:
		return false
	case address-localBase < m.program.localSize:
		word, shift := &m.localWord(address)[lane], address%8*8
		*word ^= (*word ^ value<<shift) & ((1<<(8*size) - 1) << shift)
		return true
	}
	return m.batch.Store(lane, address, int(size), value)
}

// access is a decoded ld or st.
type access struct {
	typ      syntax.Type
	base     register
	offset   uint64
	elements []syntax.Operand
}

func (in *instruction) access(address, data syntax.Operand) access {
	in.takeOne("global", "local", "const", "param", "param::entry", "param::func")
	// These only steer caches, and lanes share no memory.
	in.takeOne("volatile", "weak")
	in.takeOne("ca", "cg", "cs", "lu", "cv", "wb", "wt")
	in.take("nc")
	a := access{typ: in.takeType(syntax.Bits, syntax.Unsigned, syntax.Signed, syntax.Float), elements: []syntax.Operand{data}}
	if vector := in.takeOne("v2", "v4"); vector != "" {
		a.elements = data.Parts
		in.require(data.Kind == syntax.Vector && len(data.Parts) == int(vector[1]-'0'))
	}
	if in.require(address.Kind == syntax.Address) {
		base := address.Parts[0]
		a.base, a.offset = in.read(base, widened(base, u32Type)), address.Value
	}
	return a
}

func decodeLoad(in *instruction) operation {
	a, text := in.access(in.operand(1), in.operand(0)), in.Text
	size := uint64(a.typ.Width / 8)
	var operations []operation
	if len(a.elements) > 1 { // an element may overwrite the register of the address
		base := in.newRegister()
		operations, a.base = append(operations, move(base, a.base)), base
	}
	for i, o := range a.elements {
		held := widened(o, a.typ)
		dst, offset, mask := in.write(o, held), a.offset+uint64(i)*size, held.Mask()
		operations = append(operations, func(m *machine, lanes []emu.Lane) {
			d, base := &m.registers[dst], &m.registers[a.base]
			for _, lane := range lanes {
				value, ok := m.load(lane, base[lane]+offset, size)
				if !ok {
					m.err = emu.Refuse("%q reads outside the lane's memory", text)
					return
				}
				d[lane] = extend(a.typ, value) & mask
			}
		})
	}
	return sequence(operations...)
}

func decodeStore(in *instruction) operation {
	a, text := in.access(in.operand(0), in.operand(1)), in.Text
	size := uint64(a.typ.Width / 8)
	var operations []operation
	for i, o := range a.elements {
		source, offset := in.read(o, widened(o, a.typ)), a.offset+uint64(i)*size
		operations = append(operations, func(m *machine, lanes []emu.Lane) {
			value, base := &m.registers[source], &m.registers[a.base]
			for _, lane := range lanes {
				if !m.store(lane, base[lane]+offset, size, value[lane]) {
					m.err = emu.Refuse("%q writes outside the lane's memory", text)
					return
				}
			}
		})
	}
	return sequence(operations...)
}

func decodeAddressCast(in *instruction) operation {
	in.take("to")
	in.require(in.takeOne("global", "local", "const", "param") != "")
	t := in.takeType(syntax.Unsigned)
	return move(in.result(t), in.source(1, t))
}

// decodeMove handles a copy, and the packing and unpacking of a vector.
func decodeMove(in *instruction) operation {
	t := in.takeType()
	to, from := in.operand(0), in.operand(1)
	if to.Kind != syntax.Vector && from.Kind != syntax.Vector {
		return move(in.write(to, t), in.read(from, t))
	}
	count := len(to.Parts) + len(from.Parts)
	if !in.require(t.Class == syntax.Bits && (count == 2 || count == 4) && t.Width/count >= 8) {
		return nil
	}
	part := syntax.Type{Class: syntax.Bits, Width: t.Width / count}
	var operations []operation
	if to.Kind == syntax.Vector {
		source, mask := in.read(from, t), part.Mask()
		for i, o := range to.Parts {
			shift := uint(i * part.Width)
			operations = append(operations, apply(func(a, _, _ uint64) uint64 { return a >> shift & mask }, in.write(o, part), source))
		}
		return sequence(operations...)
	}
	dst, packed := in.write(to, t), in.read(from.Parts[0], part)
	for i, o := range from.Parts[1:] {
		shift := uint((i + 1) * part.Width)
		operations = append(operations, apply(func(a, b, _ uint64) uint64 { return a | b<<shift }, dst, packed, in.read(o, part)))
		packed = dst
	}
	return sequence(operations...)
}

package ir

// Layout is a type as it lies in memory. Its width is zero if it is not known, or
// too large to follow. Detail is what only one format knows of it.
type Layout[Detail any] struct {
	Type
	Detail      Detail
	Size, Align int64
	Element     *Layout[Detail] // of an array or a vector
	fields      []*Layout[Detail]
	offsets     []int64
}

// Scalar lays out a value of some bits, in a power of two of bytes.
func Scalar[Detail any](bits int, d Detail) *Layout[Detail] {
	if bits <= 0 || bits > MaxBits {
		return &Layout[Detail]{Detail: d}
	}
	size := int64(1)
	for size*8 < int64(bits) {
		size *= 2
	}
	return &Layout[Detail]{Type: Type{Bits: bits, Lanes: 1}, Detail: d, Size: size, Align: size}
}

// Vector lays out count scalars as one wide one.
func Vector[Detail any](element *Layout[Detail], count int, d Detail) *Layout[Detail] {
	t := Scalar(count*element.Bits, d)
	if t.Bits > 0 {
		t.Type, t.Element = Type{Bits: element.Bits, Lanes: count, Float: element.Float}, element
	}
	return t
}

// Array lays out count elements.
func Array[Detail any](element *Layout[Detail], count int64) *Layout[Detail] {
	return aggregate(&Layout[Detail]{Size: count * element.Size, Align: element.Align, Element: element})
}

// Struct lays out fields in order, each aligned unless they are packed.
func Struct[Field, Detail any](fields []Field, layoutOf func(Field) *Layout[Detail], packed bool) *Layout[Detail] {
	t := &Layout[Detail]{Align: 1}
	for _, field := range fields {
		f := layoutOf(field)
		if !packed && f.Align > 0 {
			t.Size, t.Align = (t.Size+f.Align-1)/f.Align*f.Align, max(t.Align, f.Align)
		}
		t.fields, t.offsets = append(t.fields, f), append(t.offsets, t.Size)
		t.Size += f.Size
	}
	t.Size = (t.Size + t.Align - 1) / t.Align * t.Align
	return aggregate(t)
}

func aggregate[Detail any](t *Layout[Detail]) *Layout[Detail] {
	if t.Size > 0 && t.Size <= MaxBits/8 {
		t.Type = Type{Bits: int(t.Size) * 8, Lanes: 1}
	}
	return t
}

// member is the type of part i of an aggregate, and its offset in bytes. It is nil if there is none.
func (t *Layout[Detail]) member(i int64) (*Layout[Detail], int64) {
	switch {
	case t.Element != nil:
		return t.Element, i * t.Element.Size
	case i >= 0 && i < int64(len(t.fields)):
		return t.fields[i], t.offsets[i]
	}
	return nil, 0
}

// Part is the type of part i of a value in a register, or nil, and its offset in bits.
func (t *Layout[Detail]) Part(i int64) (*Layout[Detail], int64) {
	inner, offset := t.member(i)
	if t.Lanes > 1 {
		return inner, i * int64(t.Bits)
	}
	return inner, offset * 8
}

// Index completes an Element whose Args are a pointer to t and some indexes. The
// constant indexes go into its Offset, and each other gets a stride.
func (t *Layout[Detail]) Index(in *Instruction) {
	indexes := in.Args[1:]
	in.Args = in.Args[:1:1]
	for _, index := range indexes {
		shift := 64 - min(max(index.Type.Bits, 1), 64)
		inner, offset := t.member(int64(index.Value<<shift) >> shift)
		switch {
		case inner == nil || inner.Size == 0 && t.Element != nil || index.Type.Lanes > 1:
			in.Op = Opaque
			return
		case index.Source == Constant:
			in.Offset += offset
		default:
			in.Args, in.Strides = append(in.Args, index), append(in.Strides, inner.Size)
		}
		t = inner
	}
}

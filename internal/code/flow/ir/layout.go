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

// Array lays out count elements.
func Array[Detail any](element *Layout[Detail], count int64) *Layout[Detail] {
	return aggregate(&Layout[Detail]{Size: count * element.Size, Align: element.Align, Element: element})
}

// Struct lays out fields in order, each aligned unless they are packed.
func Struct[Detail any](fields []*Layout[Detail], packed bool) *Layout[Detail] {
	t := &Layout[Detail]{Align: 1, fields: fields}
	for _, f := range fields {
		if !packed && f.Align > 0 {
			t.Size, t.Align = (t.Size+f.Align-1)/f.Align*f.Align, max(t.Align, f.Align)
		}
		t.offsets = append(t.offsets, t.Size)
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

// Member is the type of part i of an aggregate, and its offset in bytes. It is nil if there is none.
func (t *Layout[Detail]) Member(i int64) (*Layout[Detail], int64) {
	switch {
	case t.Element != nil:
		return t.Element, i * t.Element.Size
	case i >= 0 && i < int64(len(t.fields)):
		return t.fields[i], t.offsets[i]
	}
	return nil, 0
}

package flow

import (
	"cmp"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Relations is a set of the ways in which two numbers can stand.
type Relations uint8

// The relations. "Not equal" on floats is Less|Greater|Unordered.
const (
	Less Relations = 1 << iota
	Equal
	Greater
	Unordered

	Ordered = Less | Equal | Greater
)

// Compare is one bit: whether the floats a and b stand in one of the relations.
func (g *Graph) Compare(r Relations, t number.Type, a, b *Value) *Value {
	if !t.IsFloat() {
		return g.Opaque("a malformed comparison", 1, a, b)
	}
	return g.compute(Node{Kind: Compare, Bits: 1, Type: t, Const: uint64(r)}, g.Resize(a, t.Bits()), g.Resize(b, t.Bits()))
}

// CompareInt is Compare for integers of a's width. It is a constant if they are.
func (g *Graph) CompareInt(r Relations, isSigned bool, a, b *Value) *Value {
	b = g.Resize(b, a.Bits)
	if bit, yes, no, ok := g.choice(a); ok && b.Kind == Constant {
		holds := func(c uint64) *Value {
			order := cmp.Compare(c, b.Const)
			if isSigned {
				order = cmp.Compare(signed(c, a.Bits), signed(b.Const, a.Bits))
			}
			return g.Const(1, uint64(r)>>(order+1))
		}
		return g.Select(bit, holds(yes), holds(no))
	}
	name := "unsigned"
	if isSigned {
		name = "signed"
	}
	return g.compute(Node{Kind: Compare, Bits: 1, Name: name, Const: uint64(r & Ordered)}, a, b)
}

// Select is yes if the lowest bit of bit is set, and else no. A condition on
// floats is turned round, if need be, so that it is false for NaN.
func (g *Graph) Select(bit, yes, no *Value) *Value {
	bit, no = g.Resize(bit, 1), g.Resize(no, yes.Bits)
	switch {
	case bit.Is(1), yes == no:
		return yes
	case bit.Is(0):
		return no
	case yes.Bits == 1 && yes.Is(1) && no.Is(0):
		return bit
	case yes.Bits == 1 && yes.Is(0) && no.Is(1) && bit.Kind == Compare:
		return g.opposite(bit)
	case bit.Kind == Compare && Relations(bit.Const)&Unordered != 0:
		bit, yes, no = g.opposite(bit), no, yes
	case !bit.varying && (yes.Kind == Address || no.Kind == Address):
		return g.Merge(yes, no)
	}
	if v := g.piecewise([]*Value{yes, no}, func(p []*Value) *Value { return g.Select(bit, p[0], p[1]) }); v != nil {
		return v
	}
	return g.compute(Node{Kind: Select, Bits: yes.Bits}, bit, yes, no)
}

// Mask has all its bits set if bit is, and else none.
func (g *Graph) Mask(bit *Value, bits int) *Value {
	return g.Select(bit, g.Const(bits, ones(bits)), g.Const(bits, 0))
}

func (g *Graph) opposite(comparison *Value) *Value {
	n := comparison.Node
	n.Const ^= uint64(Ordered)
	if n.Type.IsFloat() {
		n.Const ^= uint64(Unordered)
	}
	v := g.intern(n, comparison.Args...)
	if len(v.lines) < len(comparison.lines) {
		v.lines, v.by = slices.Clone(comparison.lines), comparison.by
	}
	return v
}

// choice describes v as one of two constants, chosen by a bit. For a constant
// the bit is a constant too.
func (g *Graph) choice(v *Value) (bit *Value, yes, no uint64, ok bool) {
	switch {
	case v.Kind == Constant:
		return g.Const(1, 1), v.Const, v.Const, true
	case v.Kind == Compare:
		return v, 1, 0, true
	case v.Kind == Select && v.Args[1].Kind == Constant && v.Args[2].Kind == Constant:
		return v.Args[0], v.Args[1].Const, v.Args[2].Const, true
	case v.Kind == Concat && len(v.Args) == 2 && v.Bits <= 64 && v.Args[1].Is(0):
		return g.choice(v.Args[0])
	}
	return nil, 0, 0, false
}

const (
	// maxAlternatives bounds a Merge, so that every loop reaches a fixed point.
	maxAlternatives = 12
	notConverged    = "a value that a loop or many paths change"
)

// Merge is any one of some values of the first one's width. Addresses that lie
// close together become the first of them, with an index.
func (g *Graph) Merge(values ...*Value) *Value {
	bits := values[0].Bits
	var fitted []*Value
	for _, v := range values {
		if v = g.Resize(v, bits); v.Kind != Undefined && !slices.Contains(fitted, v) {
			fitted = append(fitted, v)
		}
	}
	switch len(fitted) {
	case 0:
		return g.Undefined(bits)
	case 1:
		return fitted[0]
	}
	if v := g.mergeAddresses(fitted); v != nil {
		return v
	}
	if v := g.piecewise(fitted, func(parts []*Value) *Value { return g.Merge(parts...) }); v != nil {
		return v
	}
	var all []*Value
	for _, v := range fitted {
		all = append(all, alternatives(v)...)
	}
	slices.SortFunc(all, byAge)
	all = slices.Compact(all)
	if len(all) > maxAlternatives || slices.ContainsFunc(all, func(v *Value) bool { return v.Name == notConverged }) {
		return g.intern(Node{Kind: Opaque, Bits: bits, Name: notConverged})
	}
	return g.intern(Node{Kind: Merge, Bits: bits}, all...)
}

func (g *Graph) mergeAddresses(values []*Value) *Value {
	if !slices.ContainsFunc(values, func(v *Value) bool { return v.Kind == Address }) {
		return nil
	}
	addresses := make([]*Value, len(values))
	for i, v := range values {
		p, ok := placeOf(v)
		if !ok {
			return nil
		}
		addresses[i] = g.address(p, v.Bits)
	}
	if p, ok := commonPlace(addresses); ok {
		return g.address(p, values[0].Bits)
	}
	return nil
}

func alternatives(v *Value) []*Value {
	if v.Kind == Merge {
		return v.Args
	}
	return []*Value{v}
}

package flow

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
)

// Extract is the given number of v's bits, from bit low up. Bits that v lacks
// are opaque.
func (g *Graph) Extract(v *Value, low, bits int) *Value {
	switch {
	case low == 0 && bits == v.Bits:
		return v
	case low < 0 || bits <= 0 || low+bits > v.Bits:
		return g.Opaque("a part that its register lacks", max(bits, 1))
	}
	switch v.Kind {
	case Undefined:
		return g.Undefined(bits)
	case Constant:
		return g.Const(bits, v.Const>>low)
	case Opaque:
		return g.resizeOpaque(v, bits)
	case Extract:
		return g.Extract(v.Args[0], int(v.Const)+low, bits)
	case Address:
		if part := g.addressPart(v, low, bits); part != nil {
			return part
		}
	case Concat:
		var parts []*Value
		at := 0
		for _, p := range v.Args {
			if from, to := max(low, at), min(low+bits, at+p.Bits); from < to {
				parts = append(parts, g.Extract(p, from-at, to-from))
			}
			at += p.Bits
		}
		return g.Concat(parts...)
	case Merge:
		parts := make([]*Value, len(v.Args))
		for i, a := range v.Args {
			parts[i] = g.Extract(a, low, bits)
		}
		return g.Merge(parts...)
	case Select:
		if v.Args[1].Kind == Constant && v.Args[2].Kind == Constant {
			return g.Select(v.Args[0], g.Extract(v.Args[1], low, bits), g.Extract(v.Args[2], low, bits))
		}
	case Operand, IEEE, Convert, Approximate, Allowance, Call, Sequence, Auxiliary, Integer, Compare:
	}
	return g.intern(Node{Kind: Extract, Bits: bits, Const: uint64(low)}, v)
}

func (g *Graph) resizeOpaque(v *Value, bits int) *Value {
	part := g.intern(Node{Kind: Opaque, Bits: bits, Name: v.Name}, v.Args...)
	if len(part.lines) < len(v.lines) {
		part.lines = slices.Clone(v.lines)
	}
	return part
}

// Concat puts one or more values side by side, the lowest bits first.
func (g *Graph) Concat(parts ...*Value) *Value {
	if len(parts) == 1 {
		return parts[0]
	}
	var joined []*Value
	bits := 0
	for _, part := range parts {
		for _, p := range pieces(part) {
			if last := len(joined) - 1; last >= 0 {
				if both := g.adjoin(joined[last], p, bits); both != nil {
					joined[last] = both
					bits += p.Bits
					continue
				}
			}
			joined = append(joined, p)
			bits += p.Bits
		}
	}
	if len(joined) == 1 {
		return joined[0]
	}
	if len(joined) == 2 && bits <= 64 {
		if wide := g.widenAddress(joined[0], joined[1]); wide != nil {
			return wide
		}
	}
	return g.intern(Node{Kind: Concat, Bits: bits}, joined...)
}

func pieces(v *Value) []*Value {
	if v.Kind == Concat {
		return v.Args
	}
	return []*Value{v}
}

// adjoin is the one value that lo and hi make where they meet at bit seam, or nil.
func (g *Graph) adjoin(lo, hi *Value, seam int) *Value {
	bits := lo.Bits + hi.Bits
	switch {
	case lo.Kind == Undefined && hi.Kind == Undefined:
		return g.Undefined(bits)
	case lo.Kind == Constant && hi.Kind == Constant && bits <= 64 && seam%64 != 0:
		return g.Const(bits, lo.Const|hi.Const<<lo.Bits)
	case lo.Kind == Extract && hi.Kind == Extract && lo.Args[0] == hi.Args[0] && lo.Const+uint64(lo.Bits) == hi.Const:
		return g.Extract(lo.Args[0], int(lo.Const), bits)
	case lo.Kind == Extract && bits == 64 && (hi.Op == formula.Neg || hi.Op == formula.Abs):
		// The sign of a double, changed in its upper register.
		if whole := g.adjoin(lo, hi.Args[0], seam); whole != nil {
			return g.signOp(hi.Op, whole)
		}
	case lo.Kind == Select && hi.Kind == Select && lo.Args[0] == hi.Args[0] && bits == 64 && seam%64 != 0:
		// A double, selected one register at a time.
		if lo.Args[1].Kind != Extract && lo.Args[2].Kind != Extract {
			break
		}
		if yes, no := g.adjoin(lo.Args[1], hi.Args[1], seam), g.adjoin(lo.Args[2], hi.Args[2], seam); yes != nil && no != nil {
			return g.Select(lo.Args[0], yes, no)
		}
	}
	return nil
}

// Insert is v with its bits from low up replaced by part.
func (g *Graph) Insert(v *Value, low int, part *Value) *Value {
	end := low + part.Bits
	if low < 0 || end > v.Bits {
		return g.Opaque("a part that its register lacks", v.Bits)
	}
	parts := make([]*Value, 0, 3)
	if low > 0 {
		parts = append(parts, g.Extract(v, 0, low))
	}
	parts = append(parts, part)
	if end < v.Bits {
		parts = append(parts, g.Extract(v, end, v.Bits-end))
	}
	return g.Concat(parts...)
}

// Resize cuts v to a width, or extends it with zeros.
func (g *Graph) Resize(v *Value, bits int) *Value {
	if bits <= v.Bits {
		return g.Extract(v, 0, bits)
	}
	return g.Concat(v, g.Const(bits-v.Bits, 0))
}

// SignExtend cuts v to a width of at most 64 bits, or extends it with its sign.
func (g *Graph) SignExtend(v *Value, bits int) *Value {
	if bits <= v.Bits {
		return g.Extract(v, 0, bits)
	}
	if bit, yes, no, ok := g.choice(v); ok && bits <= 64 {
		return g.Select(bit, g.Const(bits, uint64(signed(yes, v.Bits))), g.Const(bits, uint64(signed(no, v.Bits))))
	}
	if p, ok := placeOf(v); ok {
		return g.address(p, bits)
	}
	return g.Concat(v, g.Auxiliary("sign", bits-v.Bits, v))
}

// Extend is SignExtend if isSigned, and else Resize.
func (g *Graph) Extend(v *Value, bits int, isSigned bool) *Value {
	if isSigned {
		return g.SignExtend(v, bits)
	}
	return g.Resize(v, bits)
}

// Lanes cuts v into lanes of a width, the lowest first.
func (g *Graph) Lanes(v *Value, bits int) []*Value {
	lanes := make([]*Value, max(v.Bits/bits, 1))
	for i := range lanes {
		lanes[i] = g.Extract(v, i*bits, bits)
	}
	return lanes
}

// Repeat is n copies of v side by side, or one if n is less.
func (g *Graph) Repeat(v *Value, n int) *Value {
	return g.Concat(slices.Repeat([]*Value{v}, max(n, 1))...)
}

// Bytes is the constant that one or more bytes hold, the lowest first.
func (g *Graph) Bytes(data []byte) *Value {
	var words []*Value
	for chunk := range slices.Chunk(data, 8) {
		var word uint64
		for i, b := range chunk {
			word |= uint64(b) << (8 * i)
		}
		words = append(words, g.Const(8*len(chunk), word))
	}
	return g.Concat(words...)
}

// piecewise applies f to the parts of values of one width, cut wherever any of
// them has a seam. It is nil if none has.
func (g *Graph) piecewise(values []*Value, f func(parts []*Value) *Value) *Value {
	var seams []int
	for _, v := range values {
		at := 0
		for _, p := range pieces(v) {
			at += p.Bits
			seams = append(seams, at)
		}
	}
	slices.Sort(seams)
	if seams = slices.Compact(seams); len(seams) < 2 {
		return nil
	}
	results := make([]*Value, len(seams))
	low := 0
	for i, end := range seams {
		parts := make([]*Value, len(values))
		for j, v := range values {
			parts[j] = g.Extract(v, low, end-low)
		}
		results[i], low = f(parts), end
	}
	return g.Concat(results...)
}

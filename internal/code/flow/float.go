package flow

import (
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Rounding is a rounding direction.
type Rounding uint8

// The directions.
const (
	Nearest Rounding = iota // ties to even
	TowardZero
	Down
	Up
	NearestAway
)

// Mode is how an operation departs from IEEE 754's default. The Graph adds the
// flushing that its Context asks for.
type Mode struct {
	Rounding Rounding
	// Flush is set if subnormal operands or results become zeros. For a
	// conversion between floats it speaks of the narrower type.
	Flush bool
	// Fusable lets a later stage fuse this product or sum with another so marked.
	Fusable bool
	// Reorderable lets a later stage regroup it with another so marked.
	Reorderable bool
	// Assumes names the flag, if any, that lets a later stage ignore NaN,
	// infinities or the sign of zero.
	Assumes string
}

func (g *Graph) inContext(t number.Type, m Mode) Mode {
	m.Flush = m.Flush || t == number.F32 && g.context.FlushF32 || t == number.F64 && g.context.FlushF64
	return m
}

// Binary is IEEE 754's binary format of a width, or zero if there is none. It is
// for a reader whose instruction set says that a value has such a format: a width
// alone does not, since bfloat16 has 16 bits too.
func Binary(bits int) number.Type { return binaryFormats[bits] }

var binaryFormats = map[int]number.Type{16: number.F16, 32: number.F32, 64: number.F64}

// hasSignBit reports whether a value of some width may be a float. Every float
// format has its sign in the top bit, so negation needs no more than the width.
func hasSignBit(bits int) bool { return Binary(bits) != 0 }

// narrower reports whether the float format a has fewer bits than b.
func narrower(a, b number.Type) bool { return a.Bits() < b.Bits() }

// Narrowest is the one of two float formats that has fewer bits.
func Narrowest(a, b number.Type) number.Type {
	if narrower(b, a) {
		return b
	}
	return a
}

var arities = map[formula.Op]int{
	formula.Add: 2, formula.Sub: 2, formula.Mul: 2, formula.Div: 2, formula.FMA: 3,
	formula.Sqrt: 1, formula.Rsqrt: 1, formula.Floor: 1, formula.Neg: 1, formula.Abs: 1,
}

// IEEE is a correctly rounded Add, Sub, Mul, Div, FMA, Sqrt, Rsqrt or Floor, or a
// Neg or Abs. A reciprocal is a Div of the constant 1.
func (g *Graph) IEEE(op formula.Op, t number.Type, m Mode, args ...*Value) *Value {
	if !t.IsFloat() || len(args) != arities[op] || len(args) == 0 {
		return g.Opaque("a malformed "+string(op), max(t.Bits(), 1), args...)
	}
	fitted := make([]*Value, len(args))
	for i, a := range args {
		fitted[i] = g.Resize(a, t.Bits())
	}
	if op == formula.Neg || op == formula.Abs {
		return g.signOp(op, fitted[0])
	}
	return g.compute(Node{Kind: IEEE, Bits: t.Bits(), Op: op, Type: t, Mode: g.inContext(t, m)}, fitted...)
}

// Neg flips the sign bit of a value of 16, 32 or 64 bits. It never flushes: an
// instruction that does is a product with -1.
func (g *Graph) Neg(v *Value) *Value { return g.signOp(formula.Neg, v) }

// Abs clears the sign bit of a value of 16, 32 or 64 bits.
func (g *Graph) Abs(v *Value) *Value { return g.signOp(formula.Abs, v) }

// signOp is Neg or Abs. Its Value has no Type, since code may do either with a mask.
func (g *Graph) signOp(op formula.Op, v *Value) *Value {
	sign := uint64(1) << (v.Bits - 1)
	switch {
	case !hasSignBit(v.Bits):
		return g.Opaque("a malformed "+string(op), 1, v)
	case v.Kind == Constant && op == formula.Neg:
		return g.Const(v.Bits, v.Const^sign)
	case v.Kind == Constant:
		return g.Const(v.Bits, v.Const&^sign)
	case v.Op == formula.Neg && op == formula.Neg:
		return v.Args[0]
	case (v.Op == formula.Neg || v.Op == formula.Abs) && op == formula.Abs:
		v = v.Args[0]
	}
	return g.compute(Node{Kind: IEEE, Bits: v.Bits, Op: op}, v)
}

// Convert changes a float to another float type, or to or from a signed integer.
// An unsigned conversion is an Auxiliary step.
func (g *Graph) Convert(to, from number.Type, m Mode, v *Value) *Value {
	if to == 0 || from == 0 {
		return g.Opaque("a malformed conversion", max(to.Bits(), 1), v)
	}
	v = g.Resize(v, from.Bits())
	if to.IsFloat() && !from.IsFloat() {
		limit := int64(1) << min(to.Precision(), 11)
		exact := func(c uint64) bool { return from.Int(c) >= -limit && from.Int(c) <= limit }
		if bit, yes, no, ok := g.choice(v); ok && exact(yes) && exact(no) {
			return g.Select(bit, g.Float(to, from.Float64(yes)), g.Float(to, from.Float64(no)))
		}
	}
	if to.IsFloat() && from.IsFloat() {
		m = g.inContext(Narrowest(to, from), m)
	}
	return g.compute(Node{Kind: Convert, Bits: to.Bits(), Type: to, From: from, Mode: m}, v)
}

// Approximate is an instruction whose result the hardware may choose within a
// bound. Accuracy is about how many of its bits are good: 12 for rcpps. Zero
// stands for an error of an ULP or two.
func (g *Graph) Approximate(name string, t number.Type, accuracy int, args ...*Value) *Value {
	if accuracy <= 0 {
		accuracy = max(t.Precision()-1, 1)
	}
	return g.compute(Node{Kind: Approximate, Bits: max(t.Bits(), 1), Type: t, Name: name, Const: uint64(accuracy)}, args...)
}

// Allowance is an operation of IR that a later stage need not round correctly.
// What names it and the allowance, as a noun: "fdiv with !fpmath 2.5".
func (g *Graph) Allowance(what string, t number.Type, args ...*Value) *Value {
	accuracy := uint64(max(t.Precision()-1, 1))
	return g.compute(Node{Kind: Allowance, Bits: max(t.Bits(), 1), Type: t, Name: what, Const: accuracy}, args...)
}

// Sequence says that whole, the last value of a vendor's correctly rounded
// sequence, equals the value meaning, which is usually an IEEE operation on the
// sequence's inputs. Use the result in place of whole.
func (g *Graph) Sequence(name string, meaning, whole *Value) *Value {
	return g.compute(Node{Kind: Sequence, Bits: meaning.Bits, Name: name}, meaning, whole)
}

// misroundsTies is the Const of a TyingSequence.
const misroundsTies = 1

// TyingSequence is a Sequence that misrounds some ties between subnormals.
func (g *Graph) TyingSequence(name string, meaning, whole *Value) *Value {
	return g.compute(Node{Kind: Sequence, Bits: meaning.Bits, Name: name, Const: misroundsTies}, meaning, whole)
}

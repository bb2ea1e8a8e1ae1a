package kernel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Binding says how a kernel takes its data. Readers and emulators know nothing
// else of it. For k(float *out, const float *x, int n) it is
//
//	Binding{Parameters: []Parameter{ArrayOf(Result), ArrayOf(0), {Role: Length}}}
type Binding struct {
	Parameters []Parameter
	Launch     Launch
}

// Launch is how a GPU kernel is started: as one work-group, number 0, in which
// thread i computes element i.
type Launch struct {
	// Threads is the size of the work-group, and so the length of the arrays.
	// Zero stands for 256.
	Threads int
}

// Role is what a parameter is for.
type Role uint8

// The roles.
const (
	Unused   Role = iota // an emulator passes zero, and a reader assumes nothing
	Pointer              // to Arrays
	Length               // of the arrays, in elements
	Constant             // Bits
)

// Parameter is one of a kernel's.
type Parameter struct {
	Role   Role
	Arrays []Array
	// Type is that of a Constant. An Unused float needs it too, since a CPU passes
	// floats in registers of their own.
	Type number.Type
	Bits uint64
	// Optional lets a kernel lack this parameter, if it is the last.
	Optional bool
}

// Array is one operand, or the result, of every element.
type Array struct {
	Holds  int // an operand's number, from 0 for x, or Result
	Offset int // from the pointer, in elements
}

// Result is what the array holds that a kernel stores to.
const Result = -1

// A reader tells the arrays behind one pointer apart by their offsets alone. So
// these differ by at least Spacing, and lie below MaxOffset.
const (
	Spacing   = Plane
	MaxOffset = 1 << 21
)

// ArrayOf is a pointer to one array.
func ArrayOf(holds int) Parameter { return Parameter{Role: Pointer, Arrays: []Array{{Holds: holds}}} }

// planes is the binding of the kernels that flagmatrix writes: a pointer to a
// Block and, in C and C++, the length.
var planes = func() *Binding {
	arrays := []Array{{Result, Offset(ResultPlane)}}
	for operand := range ResultPlane {
		arrays = append(arrays, Array{operand, Offset(operand)})
	}
	return &Binding{[]Parameter{{Role: Pointer, Arrays: arrays}, {Role: Length, Optional: true}}, Launch{Threads: 256}}
}()

// BindingOf returns what Bind gave a kernel, or else the planes. It must not be
// changed. Neither function is a method, because Signature's methods are public.
func BindingOf(s Signature) *Binding { return cmp.Or(s.binding, planes) }

// Bind returns s with another binding, which must have one array for each operand
// and one for the result. A Runner of it still works on a Block's planes.
func Bind(s Signature, b Binding) (Signature, error) {
	b.Launch.Threads = cmp.Or(b.Launch.Threads, planes.Launch.Threads)
	if b.Launch.Threads < 0 {
		return s, fmt.Errorf("%s cannot be launched with %d threads", s.Symbol, b.Launch.Threads)
	}
	var held, wanted []int
	for i, p := range b.Parameters {
		if fault := p.fault(); fault != "" {
			return s, fmt.Errorf("parameter %d of %s %s", i+1, s.Symbol, fault)
		}
		for _, a := range p.Arrays {
			held = append(held, a.Holds)
		}
	}
	for holds := Result; holds < s.Arity; holds++ {
		wanted = append(wanted, holds)
	}
	slices.Sort(held)
	if !slices.Equal(held, wanted) {
		return s, fmt.Errorf("%s needs one array for the result and one for each operand, of which it has %d", s.Symbol, s.Arity)
	}
	s.binding = &b
	return s, nil
}

func (p Parameter) fault() string {
	switch {
	case (p.Role == Pointer) != (len(p.Arrays) > 0):
		return "must be a pointer with arrays, or have none"
	case p.Role == Constant && p.Type == 0:
		return "is a constant with no type"
	case (p.Role == Pointer || p.Role == Length) && p.Type.IsFloat():
		return "is a pointer or a length, so it cannot be a float"
	}
	for i, a := range p.Arrays {
		tooClose := func(other Array) bool { return max(a.Offset-other.Offset, other.Offset-a.Offset) < Spacing }
		if a.Offset < 0 || a.Offset >= MaxOffset || slices.ContainsFunc(p.Arrays[:i], tooClose) {
			return fmt.Sprintf("needs its arrays at least %d elements apart, at offsets from 0 to below %d", Spacing, MaxOffset)
		}
	}
	return ""
}

// Match checks the binding against the sizes, in bytes, of the parameters that a
// kernel declares. If it succeeds, the kernel's parameter i is Parameters[i].
func (b *Binding) Match(symbol string, sizes []int) error {
	n := len(b.Parameters)
	if len(sizes) != n && (len(sizes) != n-1 || !b.Parameters[n-1].Optional) {
		return fmt.Errorf("the kernel %s takes %d parameters, and its binding has %d", symbol, len(sizes), n)
	}
	for i, size := range sizes {
		var wanted string
		switch p := b.Parameters[i]; {
		case p.Role == Pointer && size != 8:
			wanted = "a 64-bit pointer"
		case p.Role == Length && size != 4 && size != 8:
			wanted = "a length"
		case p.Role == Constant && size != p.Type.Size():
			wanted = "a constant of type " + p.Type.String()
		default:
			continue
		}
		return fmt.Errorf("parameter %d of the kernel %s has %d bytes, so it is not %s", i+1, symbol, size, wanted)
	}
	return nil
}

// Package ir is the form that LLVM IR and SPIR-V are both lowered to, and its
// reader. It holds what the two share: static single assignment, fast-math flags,
// and the errors that OpenCL allows a run-time compiler.
package ir

import (
	"math"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Module is a program. It is safe for concurrent use.
type Module struct {
	Format string
	// SPIR is set if the code is for an OpenCL run time, whose own allowances apply.
	SPIR      bool
	Functions map[string]*Function
	// Indexes are the variables that hold a work-item's numbers and sizes.
	Indexes map[string]bool
}

// Function is a function with a body.
type Function struct {
	Parameters []Parameter
	Code       []Instruction
	Labels     map[string]int // into Code
	Lines      []string
	Defaults
}

// Defaults hold for each operation of a function and of its callees.
type Defaults struct {
	Flags Flags
	// Flush and Rounding are indexed by number.Type, and have room for any.
	Flush    [math.MaxUint8 + 1]bool
	Rounding [math.MaxUint8 + 1]flow.Rounding
	// Unread names a setting whose effect is not known, if there is one.
	Unread string
}

// Parameter is one of a function's.
type Parameter struct {
	Name    string
	Bits    int
	Pointer bool
	// ByValue marks a pointer to a private copy of a structure.
	ByValue bool
}

// MaxBits is the width of the largest value that is followed.
const MaxBits = 4096

// Type is a scalar, or a vector of Lanes scalars. An aggregate is one wide scalar.
type Type struct {
	Bits, Lanes int
	Float       number.Type // of a lane, or zero if that is declared as anything else
}

// Width is the number of bits in all.
func (t Type) Width() int { return t.Bits * t.Lanes }

// Source says where an operand comes from.
type Source uint8

// The sources.
const (
	Unread    Source = iota // a constant that was not understood
	Undefined               // undef or poison
	Register
	Global
	Constant
	Composite
)

// Operand is an argument of an instruction.
type Operand struct {
	Source Source
	Type   Type
	Name   string    // of a Register or a Global
	Value  uint64    // of a Constant, or a Global's offset
	Parts  []Operand // of a Composite, the lowest first
}

// Op is what an instruction does.
type Op uint8

// The operations. Each works on all lanes.
const (
	Unknown Op = iota // it may do anything
	Opaque            // it only gives a result, which is not modelled
	Nothing
	Float   // Arithmetic, or Neg
	Integer // IntOp
	IntegerOther
	CompareFloat // Relations
	CompareInt   // Relations, Signed
	Select
	Copy   // the same bits
	Resize // Signed
	FloatToFloat
	FloatToInt // of a signed integer
	IntToFloat // of a signed integer
	Extract    // the bits from Offset up
	Insert     // Args[1] into Args[0], at bit Offset
	Allocate
	Load
	Store   // Args[1] at Args[0]
	Element // Args[0] + Offset + each further argument times its stride
	Phi     // Args[i] on coming from Labels[i]
	Jump    // to any of Labels
	Branch  // to Labels[0] if Args[0] is set, else to Labels[1]
	Return
	Stop
	Call    // of Callee
	Builtin // OpenCL's function Callee
)

// Flags are LLVM's fast-math flags.
type Flags uint8

// The flags.
const (
	NoNaN Flags = 1 << iota
	NoInf
	NoSignedZero
	Reciprocal
	Contract
	Reassociate
	Approximate

	Fast = 1<<iota - 1
)

// FlagNames are in the order of the flags' bits.
var FlagNames = []string{"nnan", "ninf", "nsz", "arcp", "contract", "reassoc", "afn"}

// Instruction is one step. Which fields count depends on Op.
type Instruction struct {
	Op       Op
	Mnemonic string
	Line     int // in the function's Lines
	Floating bool
	Result   string
	Type     Type
	Args     []Operand

	Arithmetic formula.Op
	IntOp      flow.IntOp
	Relations  flow.Relations
	Signed     bool
	Offset     int64
	Strides    []int64
	Labels     []string
	Callee     string
	Pointers   bool // a call has a pointer among its arguments

	Flags    Flags
	Rounding flow.Rounding
	// MaxError is the error in ULP that the instruction itself allows, or 0, and
	// MaxErrorBy the annotation that says so.
	MaxError   float64
	MaxErrorBy string
}

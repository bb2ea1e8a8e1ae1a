package emu

import "github.com/flagmatrix/flagmatrix/internal/number"

// Instruction is what a Model is told of an approximate instruction.
type Instruction struct {
	// Name is the vendor's, without the type: div.full in PTX, rcp in AMDGPU.
	Name string
	// Type is that of the operands and the result. A packed instruction is modelled one element at a time.
	Type number.Type
	// Flush says that subnormal results become zeros, as with PTX's .ftz.
	Flush bool
	// Constant marks the operands that are literals, which an assembler may fold.
	Constant [2]bool
}

// Estimate gives the results that an instruction may have. It gets the operands
// as the instruction reads them, after any flushing, and 0 for an absent one.
// Several goroutines may call it at once.
type Estimate func(a, b uint64) Set

// Model says what the approximate instructions of one instruction set return. It
// gives nil for an instruction that it does not know.
//
// Each instruction set has an envelope, the Model of all that its guide allows.
// A Model of one chip gives Sets of a single result, which make real bits.
type Model func(Instruction) Estimate

// Or is m where it knows an instruction, and else fallback.
func (m Model) Or(fallback Model) Model {
	return func(in Instruction) Estimate {
		if estimate := m(in); estimate != nil {
			return estimate
		}
		return fallback(in)
	}
}

package emu

import "github.com/flagmatrix/flagmatrix/internal/code/flow"

// Bit is 1 for true and 0 for false.
func Bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Holds is 1 if r includes the outcome of a comparison, and else 0. Unordered values
// count as both less and greater. It has no branch, since outcomes are unpredictable.
func Holds(r flow.Relations, isLess, isGreater bool) uint64 {
	// From bit 0, r has Less, Equal, Greater and Unordered.
	return uint64(r) >> (Bit(isGreater)<<1 | Bit(isLess == isGreater)) & 1
}

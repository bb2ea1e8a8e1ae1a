// Package emu is what the emulators of GPU code share.
//
// An instruction set supplies a Machine, which executes a decoded kernel over one
// Batch of lanes. Where the vendor's guide leaves a result to the hardware, the
// Machine builds the Set of allowed results and lets the Batch pick one. NewRunner
// executes each input under several plans of picks. If they all agree, the input
// has real bits; if not, it is open. This tests the envelope of allowed results,
// and does not prove it.
//
// Scheduler orders lanes that have taken different branches.
package emu

import (
	"fmt"
	"math/bits"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

const (
	// Lanes is the most lanes that a Batch has.
	Lanes = 256
	// StepLimit is the most instructions that a Machine may issue for one Batch.
	StepLimit = 1 << 18
	// DataAddress is the value of the kernel's pointer argument.
	DataAddress uint64 = 0x7f40_0000_0000
)

// Lane is a lane's number. It indexes a Register with no bounds check.
type Lane = uint8

// Register holds one value for each lane.
type Register [Lanes]uint64

// Machine executes one kernel, for one goroutine.
type Machine interface {
	// Execute runs the kernel from its start to its end on every lane of b.
	Execute(b *Batch) error
}

// Batch is one launch of a kernel: a single work-group, number 0, in which lane
// i has local and global index i. Lanes from Len on must stay inactive.
type Batch struct {
	typ      number.Type
	len      int
	steps    int
	operands [kernel.ResultPlane]Register
	results  Register
	written  [Lanes]uint8 // a bit for each byte of the result
	plan     plan
	met      [Lanes]choices
}

// Len is the number of lanes.
func (b *Batch) Len() int { return b.len }

// Step counts n issued instructions, and fails beyond StepLimit.
func (b *Batch) Step(n int) error {
	b.steps += n
	if b.steps > StepLimit {
		return Refuse("the kernel exceeds the limit of %d steps", StepLimit)
	}
	return nil
}

// Load reads size bytes of the kernel's data. It reports false unless they lie
// in one of the lane's own operands, or in what it has stored of its result.
func (b *Batch) Load(lane Lane, address uint64, size int) (uint64, bool) {
	plane, offset, ok := b.locate(lane, address, size)
	switch {
	case !ok:
		return 0, false
	case plane == kernel.ResultPlane:
		return b.results[lane] >> (8 * offset) & byteMask(size), byteBits(offset, size)&^b.written[lane] == 0
	}
	return b.operands[plane][lane] >> (8 * offset) & byteMask(size), true
}

// Store writes the low size bytes of value. It reports false unless they lie in
// the lane's own result.
func (b *Batch) Store(lane Lane, address uint64, size int, value uint64) bool {
	plane, offset, ok := b.locate(lane, address, size)
	if !ok || plane != kernel.ResultPlane {
		return false
	}
	mask := byteMask(size) << (8 * offset)
	b.results[lane] = b.results[lane]&^mask | value<<(8*offset)&mask
	b.written[lane] |= byteBits(offset, size)
	return true
}

// locate finds the plane of an access, and its offset in the lane's element.
func (b *Batch) locate(lane Lane, address uint64, size int) (plane, offset uint64, ok bool) {
	width := uint64(b.typ.Size())
	relative := address - DataAddress - uint64(lane)*width
	shift := planeShifts[width]
	plane, offset = relative>>shift, relative&(1<<shift-1)
	return plane, offset, plane <= kernel.ResultPlane && offset+uint64(size) <= width
}

// planeShifts is the logarithm of a plane's size in bytes, by an element's size.
var planeShifts = [...]int{2: bits.Len(2*kernel.Plane - 1), 4: bits.Len(4*kernel.Plane - 1), 8: bits.Len(8*kernel.Plane - 1)}

func byteMask(size int) uint64 { return 1<<(8*size) - 1 }

func byteBits(offset uint64, size int) uint8 { return (1<<size - 1) << offset }

// Refuse returns a *kernel.NotEmulatedError.
func Refuse(format string, args ...any) error {
	return &kernel.NotEmulatedError{Reason: fmt.Sprintf(format, args...)}
}

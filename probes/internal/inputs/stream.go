package inputs

import (
	"math/bits"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/probes/internal/vector"
)

// Batch describes the inputs in one block.
type Batch struct {
	First uint64 // the place in the set of element 0
	Len   int
	// Runs cover the batch if the set is exhaustive, and are empty otherwise.
	Runs []Run
}

// Run is Len elements from Offset on. The first is Start, and in each of the
// others the last operand's pattern is one higher than before, with the same sign.
type Run struct {
	Offset, Len int
	Start       Point
}

// Stream hands out a set, a block at a time, to any number of goroutines. What
// a batch holds does not depend on who takes it or when.
type Stream struct {
	set *Set

	mu    sync.Mutex
	taken uint64
	// sample returns the next n inputs, or fewer if it has run out.
	sample func(n int) []Point
}

// Stream starts at the set's beginning.
func (s *Set) Stream() *Stream { return &Stream{set: s} }

// Left is the number of batches not yet taken.
func (st *Stream) Left() uint64 {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.set.Blocks() - st.taken
}

// Next writes the next batch's operands to block and describes it in batch. It
// returns false when none is left.
func (st *Stream) Next(block kernel.Block, batch *Batch) bool {
	if !st.take(block, batch) {
		return false
	}
	if st.set.Exhaustive {
		st.set.enumerate(block, batch)
	}
	return true
}

// take does the part of Next that must happen in order.
func (st *Stream) take(block kernel.Block, batch *Batch) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	s := st.set
	if st.taken == s.Blocks() {
		return false
	}
	index := st.taken
	st.taken++
	if s.Exhaustive {
		index = scatter(index, s.Blocks())
	}
	batch.First, batch.Runs = index*kernel.Plane, batch.Runs[:0]
	batch.Len = int(min(kernel.Plane, s.Len-batch.First))

	switch {
	case s.points != nil:
		s.Store(block, 0, s.points[batch.First:][:batch.Len])
	case s.stored != nil:
		s.stored.load(s, block, batch)
	case !s.Exhaustive:
		st.draw(block, batch)
	}
	return batch.Len > 0
}

// draw fills a batch of a sample. It ends the stream early if the set's regions have no more inputs.
func (st *Stream) draw(block kernel.Block, batch *Batch) {
	s := st.set
	if st.sample == nil && s.regions != nil {
		st.sample = newSeeker(s).next
	} else if st.sample == nil {
		st.sample = newSampler(s).next
	}
	for offset := 0; offset < batch.Len; offset += group {
		n := min(group, batch.Len-offset)
		points := st.sample(n)
		s.Store(block, offset, points)
		if len(points) < n {
			batch.Len, st.taken = offset+len(points), s.Blocks()
		}
	}
}

// scatter permutes the numbers below n, so that a sweep meets every part of its
// range early. It then soon knows a large error, and can dismiss smaller ones cheaply.
func scatter(i, n uint64) uint64 {
	const prime = 2654435761 // larger than any n, so coprime to it
	high, low := bits.Mul64(i+1, prime)
	return bits.Rem64(high, low, n)
}

// Store writes inputs to a block, from an element on.
func (s *Set) Store(block kernel.Block, offset int, points []Point) {
	for operand := range s.sig.Arity {
		switch s.sig.Type.Size() {
		case 2:
			storeOperand(kernel.View[uint16](block, operand)[offset:], points, operand)
		case 4:
			storeOperand(kernel.View[uint32](block, operand)[offset:], points, operand)
		default:
			storeOperand(kernel.View[uint64](block, operand)[offset:], points, operand)
		}
	}
}

func storeOperand[W kernel.Word](plane []W, points []Point, operand int) {
	for i := range points {
		plane[i] = W(points[i][operand])
	}
}

func (s *Set) enumerate(block kernel.Block, batch *Batch) {
	last := s.sig.Arity - 1
	for offset := 0; offset < batch.Len; {
		start, length := s.space.at(batch.First + uint64(offset))
		n := int(min(length, uint64(batch.Len-offset)))
		for operand := range last {
			vector.Ramp(block, s.sig.Type, operand, offset, n, start[operand], 0)
		}
		vector.Ramp(block, s.sig.Type, last, offset, n, start[last], 1)
		batch.Runs = append(batch.Runs, Run{Offset: offset, Len: n, Start: start})
		offset += n
	}
}

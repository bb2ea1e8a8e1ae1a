package inputs

import (
	"slices"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// mostStored bounds a Store, in bytes. It holds the standard samples of about ten probes.
const mostStored = 80 << 20

// Store keeps samples, since drawing an input costs about as much as judging it. It keeps
// the first that fit: every cell goes through the probes in turn, so to evict would be to
// drop each just before its use. The zero value is empty.
type Store struct {
	mu      sync.Mutex
	bytes   uint64
	samples map[string]*stored
}

// stored is a sample, as far as any stream has needed it.
type stored struct {
	mu     sync.Mutex
	source *Stream // nil once it has ended
	// planes has each block's operands.
	planes [][][]byte
}

// Share makes the set's streams draw once for all sets with this key, which must be equal.
func (st *Store) Share(key string, s *Set) {
	if s.points != nil || s.Exhaustive || s.regions != nil { // the first two cost nothing, and the last may end early
		return
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	if bytes := s.Len * uint64(s.sig.Arity*s.sig.Type.Size()); st.samples[key] == nil && st.bytes+bytes <= mostStored {
		if st.samples == nil {
			st.samples = map[string]*stored{}
		}
		st.samples[key], st.bytes = &stored{source: new(*s).Stream()}, st.bytes+bytes
	}
	s.stored = st.samples[key]
}

// load writes a batch of s to a block. Each stream asks for the batches in order.
func (r *stored) load(s *Set, block kernel.Block, batch *Batch) {
	size := s.sig.Type.Size()
	plane := func(operand int) []byte { return block[kernel.Offset(operand)*size:][:batch.Len*size] }
	r.mu.Lock()
	defer r.mu.Unlock()
	if index := int(batch.First / kernel.Plane); index < len(r.planes) {
		for operand, kept := range r.planes[index] {
			copy(plane(operand), kept)
		}
		return
	}
	r.source.Next(block, new(Batch))
	var planes [][]byte
	for operand := range s.sig.Arity {
		planes = append(planes, slices.Clone(plane(operand)))
	}
	r.planes = append(r.planes, planes)
	if r.source.Left() == 0 {
		r.source = nil
	}
}

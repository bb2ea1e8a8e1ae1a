package harness

import (
	"encoding/binary"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// A plane travels in the shorter of two codings, named by its first byte.
const (
	// codingRaw is the elements themselves.
	codingRaw = iota
	// codingDifferences is the change in the step from each element to the next,
	// as a signed varint. A zero is followed by the number of elements that keep
	// the step. A range of operands takes a few bytes, and the results of a
	// smooth function on it about a byte each.
	codingDifferences
)

func appendPlane(b []byte, block kernel.Block, t number.Type, plane, n int) []byte {
	start := len(b)
	limit := start + n*t.Size()
	b = append(b, codingDifferences)
	var value, step uint64
	for i := 0; i < n && len(b) <= limit; {
		change, first := block.Get(t, plane, i)-value-step, i
		b = binary.AppendVarint(b, int64(change))
		step += change
		value += step
		i++
		if change == 0 {
			for ; i < n && block.Get(t, plane, i) == value+step; i++ {
				value += step
			}
			b = binary.AppendUvarint(b, uint64(i-first))
		}
	}
	if len(b) <= limit {
		return b
	}
	b = append(b[:start], codingRaw)
	for i := range n {
		b = binary.LittleEndian.AppendUint64(b, block.Get(t, plane, i))[:len(b)+t.Size()]
	}
	return b
}

// readPlane fills n elements of a plane from coded, which must hold just that many.
func readPlane(coded []byte, block kernel.Block, t number.Type, plane, n int) error {
	switch {
	case len(coded) == 1+n*t.Size() && coded[0] == codingRaw:
		var word [8]byte
		for i := range n {
			copy(word[:t.Size()], coded[1+i*t.Size():])
			block.Set(t, plane, i, binary.LittleEndian.Uint64(word[:]))
		}
		return nil
	case len(coded) == 0 || coded[0] != codingDifferences:
		return errDamaged
	}
	coded = coded[1:]
	var value, step uint64
	for i := 0; i < n; {
		change, used := binary.Varint(coded)
		run := uint64(1)
		if used > 0 && change == 0 {
			coded = coded[used:]
			run, used = binary.Uvarint(coded)
		}
		if used <= 0 || run > uint64(n-i) {
			return errDamaged
		}
		coded = coded[used:]
		step += uint64(change)
		for end := i + int(run); i < end; i++ {
			value += step
			block.Set(t, plane, i, value)
		}
	}
	if len(coded) > 0 {
		return errDamaged
	}
	return nil
}

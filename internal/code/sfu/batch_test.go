package sfu

import "testing"

func TestEx2BatchIsEx2(t *testing.T) {
	// A recorded table may leave the binade at either end.
	shifted := Unit{EX2: append(Table{{1 << 24, 0, 0}, {1 << 26, 0, 0}}, Builtin().EX2[2:]...)}
	var operands []uint64
	for x := uint64(0); x < 1<<32; x += 1 << 16 {
		operands = append(operands, x, x+1, x+x>>16, x+0xffff)
	}
	results := make([]uint64, len(operands))
	for _, u := range []*Unit{Builtin(), &shifted} {
		u.Ex2Batch()(results, operands)
		for i, x := range operands {
			if want := u.Ex2(uint32(x)); results[i] != uint64(want) {
				t.Fatalf("%#x gives %#x, not %#x", x, results[i], want)
			}
		}
	}
}

package sfu

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"hash/fnv"
	"math"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/testing/testenv"
)

// checksum hashes results as little-endian words, in order.
func checksum(h hash.Hash, n uint32, result func(i uint32) uint32) string {
	var words []byte
	for i := range n {
		if words = binary.LittleEndian.AppendUint32(words, result(i)); len(words) == 1<<16 || i == n-1 {
			h.Write(words)
			words = words[:0]
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

func from(first uint32, f func(uint32) uint32) func(uint32) uint32 {
	return func(i uint32) uint32 { return f(first + i) }
}

// The SHA-256 were published for an sm_89 by compute-verification/verity, and the
// FNV-1a for a GB300 by meta-pytorch/ptxv.
func TestComputedTablesGiveThePublishedChecksums(t *testing.T) {
	u := Computed()
	sine := func(x uint32) uint32 { return u.Sin(turns(x)) }
	for i, c := range []struct {
		name   string
		n      uint32
		result func(uint32) uint32
		want   string
	}{
		{"rcp", 1 << 23, from(one, u.Rcp), "c408381446132e07fa5581e930dc33fb790bea7ec4276ef3621e322df2492a55"},
		{"rsqrt", 1 << 24, from(one, u.Rsq), "218fc04d271773269367dedf4cff9ff719081b1218c3d67d248d8d6126040246"},
		{
			"ex2", 1 << 23, func(i uint32) uint32 { return u.Ex2(math.Float32bits(float32(i) / (1 << 23))) },
			"b2a42c4a626469c986e33e43f16f41bde9d84de94347cd9ceaa1bd68d36bcdf0",
		},
		{"lg2 from 1/2", 1 << 24, from(0x3f000000, u.Lg2), "1c3257beca37c1e0"},
		{"sin from -2", 1 << 24, from(0xc0000000, sine), "0781e2ac3198f1a3"},
		{"lg2 from 2", 1 << 24, from(0x40000000, u.Lg2), "ba7c0005c30382e7"},
		{"sin from -1/2", 1 << 24, from(0xbf000000, sine), "412e5f972a297744"},
		{"sin from -128", 1 << 24, from(0xc3000000, sine), "a0beca3fc8904e8f"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if i > 4 { // each table has been met by then
				testenv.Slow(t)
			}
			h := sha256.New()
			if len(c.want) == 16 {
				h = fnv.New64a()
			}
			if got := checksum(h, c.n, c.result); got != c.want {
				t.Errorf("the checksum is %s, and a GPU's is %s", got, c.want)
			}
		})
	}
}

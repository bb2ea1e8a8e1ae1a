package number

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Every half survives the round trip, and every boundary between two halves
// rounds to the even one, while its binary64 neighbours round away from it.
func TestHalfRoundsOnce(t *testing.T) {
	for b := range F16.Inf() {
		low, high := F16.Float64(b), F16.Float64(b+1)
		if b+1 == F16.Inf() {
			high = 65536
		}
		mid := (low + high) / 2
		for f, want := range map[float64]uint64{
			low: b, mid: b + b&1, math.Nextafter(mid, 0): b, math.Nextafter(mid, high): b + 1,
		} {
			if got := F16.Round(f); got != want {
				t.Fatalf("Round(%x) = %#x, want %#x", f, got, want)
			}
			if got := F16.Round(-f); got != want|F16.Sign() {
				t.Fatalf("Round(%x) = %#x, want %#x", -f, got, want|F16.Sign())
			}
		}
	}
	if !math.IsNaN(F16.Float64(0x7c01)) || !math.IsInf(F16.Float64(0xfc00), -1) || F16.Float64(0x3c00) != 1 {
		t.Error("NaN, infinity or one is misread")
	}
}

func TestRankFollowsNumericOrder(t *testing.T) {
	for _, typ := range []Type{F16, F32, F64} {
		ordered := []uint64{typ.Sign() | typ.Inf(), typ.Sign() | 1, typ.Sign(), 0, 1, typ.MinNormal(), typ.Inf()}
		for i, b := range ordered {
			if typ.FromRank(typ.Rank(b)) != b {
				t.Errorf("%v: %#x does not survive Rank", typ, b)
			}
			if i > 0 && typ.Rank(ordered[i-1]) >= typ.Rank(b) {
				t.Errorf("%v: %#x does not rank below %#x", typ, ordered[i-1], b)
			}
		}
	}
}

func TestFormat(t *testing.T) {
	for want, got := range map[string]string{
		"0x0001": F16.Format(1), "0x00400000": F32.Format(0x400000), "-1": I32.Format(0xffffffff),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// The conversions that a row implies are checked on the one such format that Go has.
func TestNarrowConversionsAgreeWithHardware(t *testing.T) {
	single, random := newNarrow(F32.Precision(), F32.MaxExp()), rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		f := math.Ldexp(float64(random.Int64N(1<<27)-1<<26), random.IntN(300)-185)
		want := F32.Round(f)
		if got := single.round(f); got != want || math.Float64bits(single.value(want)) != math.Float64bits(F32.Float64(want)) {
			t.Fatalf("%x rounds to %#x, want %#x, which is read as %x", f, got, want, single.value(want))
		}
	}
}

func TestIntegersRoundAsIntegers(t *testing.T) {
	if a, b := I32.Round(-2.5), I64.Round(7); a != 0xfffffffe || b != 7 {
		t.Errorf("got %#x and %#x", a, b)
	}
}

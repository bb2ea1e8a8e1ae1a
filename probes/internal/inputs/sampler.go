package inputs

import (
	"math"
	"math/bits"
	"slices"

	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
)

const (
	// bitsPerInput sizes the filter, so that it turns away few fresh draws.
	bitsPerInput = 8
	// mostDistinct is how many inputs of a sample are kept distinct. It bounds
	// the filter at 16 MB.
	mostDistinct = tooManySample
)

// sampler makes a sample, in order. The directed inputs alternate with drawn
// ones until they are used up, so that even a small sample has both.
type sampler struct {
	source   *draw.Source
	space    space
	narrow   bool // the domain leaves something out
	directed []Point
	families []draw.Family
	turn     int // in families
	made     uint64

	// seen has a bit for each input made, so that none is counted twice. In a
	// large space inputs share bits, which only costs a draw now and then.
	seen  []uint64
	dense bool // the space is small enough for a bit each

	points  [group]Point
	bits    [group]uint64
	touched uint64 // keeps alive the reads that fetch the filter
}

// group is how many inputs are drawn together, so that their misses in the cache overlap.
const group = 128

func newSampler(s *Set) *sampler {
	m := &sampler{
		source:   draw.NewSource(s.sig.Type, s.seed),
		space:    s.space,
		narrow:   slices.ContainsFunc(s.space.ranges, func(v interval) bool { return v != everything(s.sig.Type) }),
		directed: directed(s.sig, s.space),
		families: families(s.sig),
	}
	// The floor makes every smaller sample a beginning of the standard one.
	filterBits := uint64(bitsPerInput) << bits.Len64(min(max(s.Len, Standard), mostDistinct)-1)
	m.seen, m.dense = make([]uint64, filterBits/64), s.space.size() <= filterBits
	for i := range m.directed {
		m.fresh(m.bitOf(&m.directed[i]))
	}
	return m
}

// next returns the next n inputs. n is group, or less at the sample's end.
func (m *sampler) next(n int) []Point {
	for i := range m.points {
		m.turn++
		if m.turn == len(m.families) {
			m.turn = 0
		}
		d, p := m.families[m.turn](m.source), &m.points[i]
		p[0], p[1], p[2], p[3] = d.X, d.Y, d.Z, d.W
		if m.narrow {
			m.confine(p)
		}
		m.bits[i] = m.bitOf(p)
	}
	var touched uint64
	for _, bit := range &m.bits {
		touched += m.seen[bit/64]
	}
	m.touched += touched

	for i := range n {
		p := &m.points[i]
		m.made++
		// A small space may hold little else but the directed inputs.
		if len(m.directed) > 0 && (i%2 == 0 || m.dense) {
			*p, m.directed = m.directed[0], m.directed[1:]
			continue
		}
		// A family may have few members. The space always has one more.
		for bit := m.bits[i]; m.made <= mostDistinct && !m.fresh(bit); bit = m.bitOf(p) {
			for operand, v := range m.space.ranges {
				p[operand] = v.random(m.source)
			}
		}
	}
	// With an even number of families, the directed inputs would always displace the same ones.
	m.turn = m.source.Between(0, len(m.families)-1)
	return m.points[:n]
}

// confine redraws the operands that are outside the domain, evenly by pattern or by value.
func (m *sampler) confine(p *Point) {
	t := m.space.t
	for i, v := range m.space.ranges {
		if m.space.allows(i, p[i]) {
			continue
		}
		if t.IsFloat() && m.source.Coin() {
			low, high := t.Float64(t.FromRank(v.low)), t.Float64(t.FromRank(v.high))
			if p[i] = m.source.Uniform(low, high); !math.IsInf(high-low, 0) && m.space.allows(i, p[i]) {
				continue
			}
		}
		p[i] = v.random(m.source)
	}
}

func (m *sampler) bitOf(p *Point) uint64 {
	if m.dense {
		return m.space.index(*p)
	}
	return draw.Mix(p[0]+draw.Mix(p[1])+draw.Mix(^p[2]+p[3]*0x9e3779b97f4a7c15)) & uint64(len(m.seen)*64-1)
}

func (m *sampler) has(bit uint64) bool { return m.seen[bit/64]>>(bit%64)&1 != 0 }

// fresh sets a bit of the filter, and reports whether it was clear.
func (m *sampler) fresh(bit uint64) bool {
	word, mask := &m.seen[bit/64], uint64(1)<<(bit%64)
	was := *word&mask != 0
	*word |= mask
	return !was
}

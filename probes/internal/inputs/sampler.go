package inputs

import (
	"math"
	"math/bits"
)

const (
	// bitsPerInput sizes the filter, so that it turns away few fresh draws.
	bitsPerInput = 16
	// mostDistinct is how many inputs of a sample are kept distinct. It bounds
	// the filter at 32 MB.
	mostDistinct = tooManySample
)

// sampler makes a sample, input by input. The directed inputs alternate with
// drawn ones until they are used up, so that even a small sample has both.
type sampler struct {
	draw     source
	space    space
	directed []Point
	families []family
	made     uint64
	turn     int

	// seen has a bit for each input made, so that none is counted twice. In a
	// large space inputs share bits, which only costs a draw now and then.
	seen  []uint64
	dense bool // the space is small enough for a bit each
}

func newSampler(s *Set) *sampler {
	m := &sampler{
		draw:     source{t: s.sig.Type, state: mix(s.seed)},
		space:    s.space,
		directed: directed(s.sig, s.space),
		families: families(s.sig),
	}
	// The floor makes every smaller sample a beginning of the standard one.
	filterBits := uint64(bitsPerInput) << bits.Len64(min(max(s.Len, Standard), mostDistinct)-1)
	m.seen, m.dense = make([]uint64, filterBits/64), s.space.size() <= filterBits
	for _, p := range m.directed {
		m.fresh(p)
	}
	return m
}

func (m *sampler) next() Point {
	m.made++
	if len(m.directed) > 0 && (m.made%2 == 1 || m.dense) {
		p := m.directed[0]
		m.directed = m.directed[1:]
		return p
	}
	if m.turn++; m.turn == len(m.families) {
		m.turn = 0
	}
	p := m.confine(m.families[m.turn](&m.draw))
	// A family may have few members. The space always has one more.
	for m.made <= mostDistinct && !m.fresh(p) {
		for i, v := range m.space.ranges {
			p[i] = m.draw.within(v)
		}
	}
	return p
}

// confine redraws the operands that are outside the domain, evenly by pattern or by value.
func (m *sampler) confine(p Point) Point {
	var q Point
	t := m.space.t
	for i, v := range m.space.ranges {
		q[i] = p[i]
		if m.space.allows(i, q[i]) {
			continue
		}
		if t.IsFloat() && m.draw.coin() {
			low, high := t.Float64(t.FromRank(v.low)), t.Float64(t.FromRank(v.high))
			if q[i] = m.draw.uniform(low, high); !math.IsInf(high-low, 0) && m.space.allows(i, q[i]) {
				continue
			}
		}
		q[i] = m.draw.within(v)
	}
	return q
}

// fresh marks p as made, and reports whether it surely was not before.
func (m *sampler) fresh(p Point) bool {
	var bit uint64
	if m.dense {
		bit = m.space.index(p)
	} else {
		bit = mix(p[0]+mix(p[1]+mix(p[2]))) & uint64(len(m.seen)*64-1)
	}
	word, mask := &m.seen[bit/64], uint64(1)<<(bit%64)
	was := *word&mask != 0
	*word |= mask
	return !was
}

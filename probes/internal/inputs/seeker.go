package inputs

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

const (
	// mostMisses in a row show that the regions have no more inputs to be found.
	mostMisses = 1 << 14
	// remembered is how many of the inputs found serve to find their neighbours.
	remembered = 1 << 10
)

// seeker makes a sample of some regions alone. The families come first, since they know the hard
// cases. Where they miss, it gives an operand a value of the region, and then tries a neighbour of
// an earlier find: only the result may put an input in a region, as with exp near -100.
type seeker struct {
	*sampler
	set       *Set
	reference *exact.Evaluator
	operands  [][]interval // for each operand, its values that are of the regions
	found     []Point
	misses    int // since the last find
}

func newSeeker(s *Set) *seeker {
	k := &seeker{sampler: newSampler(s), set: s, reference: exact.New(s.sig.Reference), operands: make([][]interval, s.sig.Arity)}
	k.directed = slices.DeleteFunc(k.directed, func(p Point) bool { return !k.inRegions(&p) })
	for i, v := range s.space.ranges {
		for _, r := range verdict.Regions {
			if slices.Contains(s.regions, r) {
				k.operands[i] = append(k.operands[i], v.operandsOf(s.sig.Type, r)...)
			}
		}
	}
	return k
}

func (k *seeker) inRegions(p *Point) bool {
	if k.set.unforeseen {
		// Few results leave the region of their operands, so most of the sample goes to those that need not.
		own := k.set.borders.Operands(p[:k.set.sig.Arity])
		return slices.Contains(k.set.regions, own.Name()) || k.set.mayReach(own) && k.source.Between(0, 7) == 0
	}
	v := k.reference.Eval(*p)
	return v.State != exact.Outside && slices.Contains(k.set.regions, k.set.regionOf(p, v))
}

// next returns the next n inputs, or fewer if there are no more.
func (k *seeker) next(n int) []Point {
	for i := range n {
		p := &k.points[i]
		k.made++
		drawn := (len(k.directed) == 0 || i%2 == 1) && k.seek(p)
		if !drawn {
			if len(k.directed) == 0 {
				return k.points[:i]
			}
			*p, k.directed = k.directed[0], k.directed[1:]
		}
		if len(k.found) < remembered {
			k.found = append(k.found, *p)
		} else {
			k.found[k.source.Between(0, remembered-1)] = *p
		}
	}
	return k.points[:n]
}

func (k *seeker) seek(p *Point) bool {
	for ; k.misses < mostMisses; k.misses++ {
		k.propose(p, k.misses)
		if k.made > mostDistinct {
			if k.inRegions(p) {
				k.misses = 0
				return true
			}
		} else if bit := k.bitOf(p); !k.has(bit) && k.inRegions(p) {
			k.misses = 0
			return k.fresh(bit)
		}
	}
	return false
}

// propose draws an input of the domain, in a way that depends on how many tries have missed.
func (k *seeker) propose(p *Point, misses int) {
	s := k.source
	operand := s.Between(0, len(k.operands)-1)
	if misses%4 == 3 && len(k.found) > 0 {
		*p = k.found[s.Between(0, len(k.found)-1)]
		p[operand] = s.Nudge(p[operand], min(s.Precision+2, 32))
	} else {
		d := k.families[s.Between(0, len(k.families)-1)](s)
		*p = Point{d.X, d.Y, d.Z, d.W}
		if values := k.operands[operand]; misses%4 == 2 && len(values) > 0 {
			p[operand] = values[s.Between(0, len(values)-1)].random(s)
		}
	}
	if k.narrow {
		k.confine(p)
	}
}

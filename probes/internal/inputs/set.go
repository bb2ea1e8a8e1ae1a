// Package inputs chooses the operands that a kernel is judged on: the given
// ones, all that there are, or a seeded sample that is derived from the
// kernel's formula.
package inputs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

// Point is the bit patterns of one input's operands. Those that a kernel lacks are zero.
type Point formula.Operands

// Compare orders inputs by bit pattern, the first operand first.
func (p Point) Compare(q Point) int {
	for i := range p {
		if p[i] != q[i] {
			return cmp.Compare(p[i], q[i])
		}
	}
	return 0
}

// Request is what the user asked for, in the words of the options.
type Request struct {
	Size    string
	Seed    uint64
	At      []string
	Domains []string // an input must be in all of them
	// Regions, if there are any, are the only ones to try.
	Regions      []verdict.Region
	Distribution string // of the typical sample
	// Unforeseen is set if the formula only suggests inputs, and does not give their results. A sample of
	// some regions then also holds inputs that their results may put there.
	Unforeseen bool
}

// Set is the inputs of one kernel. It depends only on the kernel's type, arity
// and formula, and on the Request.
type Set struct {
	// Len is the number of inputs. A sample of some regions may end sooner.
	Len uint64
	// Exhaustive is set if they are all that the domain holds.
	Exhaustive bool
	// Note says where the set is not what was asked for.
	Note string

	sig    kernel.Signature
	space  space
	seed   uint64
	points []Point // of --at
	stored *stored // or nil

	borders      *exact.Borders
	regions      []verdict.Region // nil for all
	unforeseen   bool
	distribution distribution
	typical      int // the size of that sample
}

// New checks a request. It is cheap: no input is made until a Stream is read.
func New(sig kernel.Signature, r Request) (*Set, error) {
	asked, err := parseSize(r.Size)
	if err != nil {
		return nil, err
	}
	s := &Set{sig: sig, seed: r.Seed, unforeseen: r.Unforeseen, Len: asked.count, borders: exact.BordersOf(sig.Type), typical: int(min(asked.count/4, mostTypical))}
	if s.distribution, err = parseDistribution(r.Distribution); err != nil {
		return nil, err
	}
	if s.space, err = parseSpace(sig, r.Domains); err != nil {
		return nil, err
	}
	switch {
	case len(r.At) > 0:
		if err := s.list(r.At); err != nil {
			return nil, err
		}
	case s.space.size() <= asked.count:
		s.Len, s.Exhaustive = s.space.size(), true
	case asked.exhaustive:
		s.Len = tooManySample
		s.Note = "there are more than 2^32 inputs, too many to try them all, so 2^24 were sampled"
	}
	if err := s.restrict(r.Regions); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Set) list(at []string) error {
	for _, text := range at {
		p, err := parsePoint(s.sig, text)
		if err != nil {
			return err
		}
		if s.space.contains(p) {
			s.points = append(s.points, p)
		}
	}
	if len(s.points) == 0 {
		return fmt.Errorf("--at %s: outside the domain", strings.Join(at, " --at "))
	}
	if left := len(at) - len(s.points); left > 0 {
		s.Note = fmt.Sprintf("left out as outside the domain: %d of the %d inputs of --at", left, len(at))
	}
	slices.SortFunc(s.points, Point.Compare)
	s.points = slices.Compact(s.points)
	s.Len = uint64(len(s.points))
	return nil
}

// Sample is the standard set within an exhaustive one, or s if that is no larger.
func (s *Set) Sample() *Set {
	if s.Len <= Standard {
		return s
	}
	return &Set{Len: Standard, sig: s.sig, space: s.space, seed: s.seed, borders: s.borders, regions: s.regions, unforeseen: s.unforeseen}
}

// Index is the place of an input in an exhaustive set, as Batch.First counts.
func (s *Set) Index(p Point) uint64 { return s.space.index(p) }

// Blocks is the number of batches that a Stream yields.
func (s *Set) Blocks() uint64 { return (s.Len + kernel.Plane - 1) / kernel.Plane }

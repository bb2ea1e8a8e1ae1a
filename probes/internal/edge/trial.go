package edge

import (
	"math"
	"math/rand/v2"

	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// A claim about one operand is tried with the others normal, since a special one has its own effect.

const (
	// partners is how many values the other operands take, to try one value.
	partners = 24
	// checks is how many inputs of a range are tried before it is claimed.
	checks = 256
)

// lab tries inputs on a kernel. Its choices are seeded, and nothing that it runs is counted.
type lab struct {
	Kernel
	random   *rand.Rand
	partners []inputs.Point
	profiles map[int][]trial
}

// trial is an input with its results.
type trial struct {
	Result  // the first of them
	results []Result
}

func newLab(k Kernel) *lab {
	l := &lab{Kernel: k, random: rand.New(rand.NewPCG(5, 6)), profiles: map[int][]trial{}}
	for range 1 + min(k.Arity-1, 1)*(partners-1) {
		l.partners = append(l.partners, l.normalPoint())
	}
	return l
}

func (l *lab) between(low, high uint64) uint64 { return low + l.random.Uint64N(high-low+1) }

func (l *lab) allows(operand int, value uint64) bool {
	low, high := l.Set.Bounds(operand)
	return low <= l.Type.Rank(value) && l.Type.Rank(value) <= high
}

// normalPoint has operands near 1 or of any size, as far as the domain has such.
func (l *lab) normalPoint() (in inputs.Point) {
	t := l.Type
	for i := range l.Arity {
		in[i] = l.between(t.MinNormal(), t.Inf()-1)
		if l.random.IntN(2) == 0 {
			in[i] = l.between(t.Round(1.0/16), t.Round(16))
		}
		in[i] |= l.random.Uint64() & t.Sign()
		if !l.allows(i, in[i]) {
			low, high := l.Set.Bounds(i)
			in[i] = t.FromRank(low + int64(l.between(0, uint64(high-low))))
		}
	}
	return in
}

// extent is the finite magnitudes, zero aside, that the domain allows an operand. It may be empty.
func (l *lab) extent(operand int, s side) condition {
	t := l.Type
	if s == bothSigns {
		p, n := l.extent(operand, positive), l.extent(operand, negative)
		if p.low > p.high || n.low > n.high {
			return condition{operand, s, 1, 0}
		}
		return condition{operand, s, 1, max(p.high, n.high)}
	}
	low, high := l.Set.Bounds(operand)
	if s == negative { // -0 has the rank -1
		low, high = -1-high, -1-low
	}
	return condition{operand, s, uint64(max(low, 1)), min(uint64(max(high, 0)), t.Inf()-1)}
}

// place gives an operand a magnitude, with each sign that the condition and the domain allow.
func (l *lab) place(points []inputs.Point, c condition, magnitude uint64, in inputs.Point) []inputs.Point {
	for _, value := range []uint64{magnitude, magnitude | l.Type.Sign()} {
		if c.side.holds(l.Type, value) && l.allows(c.subject, value) {
			in[c.subject] = value
			points = append(points, in)
		}
	}
	return points
}

func (l *lab) try(points []inputs.Point) (trials []trial) {
	for _, results := range l.Run(points) {
		if len(results) > 0 {
			trials = append(trials, trial{results[0], results})
		}
	}
	return trials
}

// profile takes one operand through all its magnitudes, and more closely through the subnormal and the moderate ones.
func (l *lab) profile(operand int) []trial {
	if trials, ok := l.profiles[operand]; ok {
		return trials
	}
	t := l.Type
	var points []inputs.Point
	for _, s := range sides[1:] {
		c := l.extent(operand, s)
		climb := func(low, high, rungs uint64) {
			low, high = max(low, c.low), min(high, c.high)
			if low > high {
				return
			}
			for step := (high-low)/rungs + 1; low <= high; low += step {
				points = l.place(points, c, l.between(low, min(low+step-1, high)), l.normalPoint())
			}
		}
		climb(c.low, c.high, 512)
		climb(t.Round(math.Ldexp(1, -min(t.MaxExp(), 40))), t.Round(math.Ldexp(1, min(t.MaxExp(), 40))), 320)
		for low := uint64(1); low < t.MinNormal(); low *= 2 {
			climb(low, 2*low-1, 1)
		}
	}
	l.profiles[operand] = l.try(points)
	return l.profiles[operand]
}

// score counts the hits and the misses of a fault among inputs.
func (l *lab) score(f fault, points []inputs.Point) (hits, misses int) {
	for _, tr := range l.try(points) {
		switch l.bearing(f, tr.results) {
		case hit:
			hits++
		case miss:
			misses++
		case neutral:
		}
	}
	return hits, misses
}

// at lists inputs whose operand has one magnitude.
func (l *lab) at(c condition, magnitude uint64) (points []inputs.Point) {
	for _, partner := range l.partners {
		points = l.place(points, c, magnitude, partner)
	}
	return points
}

// within lists inputs all over a range, its ends among them.
func (l *lab) within(c condition) []inputs.Point {
	points := append(l.at(c, c.low), l.at(c, c.high)...)
	for range checks {
		points = l.place(points, c, l.between(c.low, c.high), l.normalPoint())
	}
	return points
}

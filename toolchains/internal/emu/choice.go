package emu

import "slices"

// Key identifies a choice. Within one trial, a lane that meets the same Key twice
// gets the same pick, as hardware gives the same result for the same operands.
type Key uint64

// NewKey is the Key of an operation on operands. Any number that differs from
// operation to operation will do for kind. Pass 0 for an absent operand.
func NewKey(kind, a, b uint64) Key { return Key(mix(mix(mix(kind)^a) ^ b)) }

// mix is the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// cornerChoices is how many of a lane's choices have their extremes tried in
// every combination. Any later ones are mixed pseudo-randomly.
const cornerChoices = 4

// choices is what one lane has met in one trial.
type choices struct {
	keys      [cornerChoices]Key
	count     uint8 // of keys
	interior  bool  // a Set had members other than its Low, Near and High
	unbounded bool
}

// meet returns the position of key among the lane's distinct choices, or
// cornerChoices for a later one.
func (c *choices) meet(key Key) int {
	if i := slices.Index(c.keys[:c.count], key); i >= 0 {
		return i
	}
	if c.count == cornerChoices {
		return cornerChoices
	}
	c.keys[c.count] = key
	c.count++
	return int(c.count) - 1
}

type strategy uint8

const (
	nearest  strategy = iota // every pick is Near
	corner                   // bit i of the pattern says whether choice i is High or Low
	interior                 // the pattern seeds picks among all members
)

// plan is how one trial picks.
type plan struct {
	strategy strategy
	pattern  uint64
	// needs is the number of choices that a lane must have for a corner to be new.
	needs uint8
}

const interiorTrials = 12

// laterPlans are the trials that follow the nearest one.
var laterPlans = func() []plan {
	const all = 1<<cornerChoices - 1
	plans := []plan{{corner, 0, 1}, {corner, all, 1}}
	for needs := uint8(2); needs <= cornerChoices; needs++ {
		for _, p := range plans {
			plans = append(plans, plan{corner, p.pattern ^ 1<<(needs-1), needs})
		}
	}
	for seed := range uint64(interiorTrials) {
		plans = append(plans, plan{strategy: interior, pattern: seed})
	}
	return plans
}()

func (p plan) random(key Key) uint64 { return mix(uint64(key) ^ mix(p.pattern)) }

// high reports whether a corner takes the upper extreme of a choice.
func (p plan) high(position int, key Key) bool {
	switch {
	case position < cornerChoices:
		return p.pattern>>position&1 != 0
	case p.needs == 1:
		return p.pattern != 0
	}
	return p.random(key)&1 != 0
}

// Pick returns the member of s that this trial gives the lane.
func (b *Batch) Pick(lane Lane, key Key, s Set) uint64 {
	if s.Low == s.High {
		return s.Near
	}
	low, near, high := s.Type.Rank(s.Low), s.Type.Rank(s.Near), s.Type.Rank(s.High)
	met := &b.met[lane]
	met.unbounded = met.unbounded || s.Unbounded
	met.interior = met.interior || low+1 < near || near+1 < high
	if b.plan.strategy == interior {
		return s.Type.FromRank(low + int64(b.plan.random(key)%(uint64(high-low)+1)))
	}
	return b.PickOf(lane, key, s.Near, s.Low, s.High)
}

// PickOf is Pick for a choice among two or three results that need not be
// neighbours, such as a sum with and without fusing. The first trial takes usual.
func (b *Batch) PickOf(lane Lane, key Key, usual, second, third uint64) uint64 {
	if usual == second && usual == third {
		return usual
	}
	position := b.met[lane].meet(key)
	switch {
	case b.plan.strategy == nearest:
		return usual
	case b.plan.strategy == interior:
		return [...]uint64{usual, second, third}[b.plan.random(key)%3]
	case b.plan.high(position, key):
		return third
	}
	return second
}

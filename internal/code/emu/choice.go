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
	options   [cornerChoices]uint8 // for each key, how many members a sweep tries
	count     uint8                // of keys
	ends      [2]uint64            // the Low and High of the last Set
	interior  bool                 // a Set had members other than its Low, Near and High
	unbounded bool
	// Some choice was the assembler's, or the hardware's.
	fusing, estimate bool
}

// meet returns the position of key among the lane's distinct choices, or
// cornerChoices for a later one.
func (c *choices) meet(key Key, options uint64) int {
	if i := slices.Index(c.keys[:c.count], key); i >= 0 {
		return i
	}
	if c.count == cornerChoices {
		return cornerChoices
	}
	c.keys[c.count], c.options[c.count] = key, uint8(options)
	c.count++
	return int(c.count) - 1
}

// combinations is the number of ways in which a sweep can make the first n choices.
func (c *choices) combinations(n int) uint64 {
	product := uint64(1)
	for _, options := range c.options[:n] {
		product *= uint64(options)
	}
	return product
}

type strategy uint8

const (
	nearest strategy = iota // every pick is Near
	corner                  // bit i of the pattern says whether choice i is High or Low
	sample                  // the pattern seeds picks among all members
	sweep                   // the pattern numbers a combination of members
)

// plan is how one trial picks.
type plan struct {
	strategy strategy
	pattern  uint64
	// needs is the fewest choices that a lane must meet for this corner to differ from the earlier ones.
	needs uint8
	// without is a Rule that the trial drops, to see whether it matters.
	without Rule
}

const (
	sampleTrials = 12
	sweepTrials  = 64
	// sweepOptions is the most members of one Set that a sweep tries, evenly spaced.
	sweepOptions = 12
)

// laterPlans are the trials that follow the nearest one.
var laterPlans = func() []plan {
	const all = 1<<cornerChoices - 1
	plans := []plan{{strategy: corner, needs: 1}, {strategy: corner, pattern: all, needs: 1}}
	for needs := uint8(2); needs <= cornerChoices; needs++ {
		for _, p := range plans {
			plans = append(plans, plan{strategy: corner, pattern: p.pattern ^ 1<<(needs-1), needs: needs})
		}
	}
	for seed := range uint64(sampleTrials) {
		plans = append(plans, plan{strategy: sample, pattern: seed})
	}
	for combination := range uint64(sweepTrials) {
		plans = append(plans, plan{strategy: sweep, pattern: combination})
	}
	return plans
}()

func (p plan) random(key Key) uint64 { return mix(uint64(key) ^ mix(p.pattern)) }

// extreme is what the nearest trial or a corner takes.
func (p plan) extreme(position int, key Key, near, low, high uint64) uint64 {
	side := p.pattern >> (position % cornerChoices)
	if position == cornerChoices && p.needs > 1 {
		side = p.random(key)
	}
	switch {
	case p.strategy == nearest:
		return near
	case side&1 != 0:
		return high
	}
	return low
}

// option is which of a choice's n options a sample or a sweep takes.
func (p plan) option(met *choices, position int, key Key, n uint64) uint64 {
	if p.strategy == sample || position == cornerChoices {
		return p.random(key) % n
	}
	options := min(n, sweepOptions)
	return p.pattern / met.combinations(position) % options * ((n - 1) / (options - 1))
}

// choicesOf is for a lane that is meeting a choice.
func (b *Batch) choicesOf(lane Lane) *choices {
	b.chose = true
	return &b.met[lane]
}

// Pick returns the member of s that this trial gives the lane.
func (b *Batch) Pick(lane Lane, key Key, s Set) uint64 {
	if s.Sparse {
		return b.PickOf(lane, key, s.Near, s.Low, s.High)
	}
	if s.Low == s.High {
		return s.Near
	}
	low, near, high := s.Type.Rank(s.Low), s.Type.Rank(s.Near), s.Type.Rank(s.High)
	members, met := uint64(high-low)+1, b.choicesOf(lane)
	met.unbounded, met.estimate = met.unbounded || s.Unbounded, true
	met.interior, met.ends = met.interior || low+1 < near || near+1 < high, [2]uint64{s.Low, s.High}
	position := met.meet(key, min(members, sweepOptions))
	if b.plan.strategy == sample || b.plan.strategy == sweep {
		return s.Type.FromRank(low + int64(b.plan.option(met, position, key, members)))
	}
	return b.plan.extreme(position, key, s.Near, s.Low, s.High)
}

// PickOf is Pick for a choice among two or three results that need not be
// neighbours. The first trial takes usual.
func (b *Batch) PickOf(lane Lane, key Key, usual, second, third uint64) uint64 {
	return b.pickOf(lane, key, usual, second, third, &b.met[lane].estimate)
}

// PickFusing is PickOf for a choice that is the assembler's, such as a sum with and without fusing.
func (b *Batch) PickFusing(lane Lane, key Key, usual, second, third uint64) uint64 {
	return b.pickOf(lane, key, usual, second, third, &b.met[lane].fusing)
}

func (b *Batch) pickOf(lane Lane, key Key, usual, second, third uint64, cause *bool) uint64 {
	if usual == second && usual == third {
		return usual
	}
	*cause = true
	options, met := [...]uint64{usual, second, third}, b.choicesOf(lane)
	position := met.meet(key, uint64(len(options)))
	if b.plan.strategy == sample || b.plan.strategy == sweep {
		return options[b.plan.option(met, position, key, uint64(len(options)))]
	}
	return b.plan.extreme(position, key, usual, second, third)
}

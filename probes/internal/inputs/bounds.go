package inputs

// Given reports whether the inputs are the user's own, and no others were asked about.
func (s *Set) Given() bool { return s.points != nil }

// Points are those inputs, in order.
func (s *Set) Points() []Point { return s.points }

// Bounds are the least and the greatest value that the domain allows an operand, by number.Type.Rank.
func (s *Set) Bounds(operand int) (low, high int64) {
	return s.space.ranges[operand].low, s.space.ranges[operand].high
}

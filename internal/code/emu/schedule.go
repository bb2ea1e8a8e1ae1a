package emu

import (
	"math"
	"slices"
)

// Scheduler holds lanes that wait at different instructions. The group at the
// lowest position runs first, so that the others are caught up with where the
// paths meet again. The zero Scheduler is empty and ready.
type Scheduler struct {
	waiting []group // by falling position
	running []Lane
	spare   [][]Lane
}

type group struct {
	position int
	lanes    []Lane
}

// Park makes lanes wait at a position, with any that are there. It copies lanes.
func (s *Scheduler) Park(position int, lanes []Lane) {
	if len(lanes) == 0 {
		return
	}
	i := len(s.waiting)
	for i > 0 && s.waiting[i-1].position <= position {
		i--
	}
	if i == len(s.waiting) || s.waiting[i].position != position {
		var buffer []Lane
		if n := len(s.spare); n > 0 {
			buffer, s.spare = s.spare[n-1][:0], s.spare[:n-1]
		}
		s.waiting = slices.Insert(s.waiting, i, group{position, buffer})
	}
	s.waiting[i].lanes = append(s.waiting[i].lanes, lanes...)
}

// Next removes the group at the lowest position. Its lanes are the caller's
// until the next call. It reports false when none waits.
func (s *Scheduler) Next() (position int, lanes []Lane, ok bool) {
	if len(s.waiting) == 0 {
		return 0, nil, false
	}
	if s.running != nil {
		s.spare = append(s.spare, s.running)
	}
	g := s.waiting[len(s.waiting)-1]
	s.waiting, s.running = s.waiting[:len(s.waiting)-1], g.lanes
	return g.position, g.lanes, true
}

// Lowest is the position of the group that Next would return, or math.MaxInt.
// Running lanes that reach it should be parked, to join that group.
func (s *Scheduler) Lowest() int {
	if len(s.waiting) == 0 {
		return math.MaxInt
	}
	return s.waiting[len(s.waiting)-1].position
}

// Clear drops all waiting lanes.
func (s *Scheduler) Clear() { s.waiting = s.waiting[:0] }

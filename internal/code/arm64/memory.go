package arm64

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
)

var accessPattern = regexp.MustCompile(`^(ld|st)(u?r|n?p|1r?)(s?)([bhwd]?)$`)

// memory follows a load or a store, and reports whether its form is known.
func (s *step) memory() bool {
	match := accessPattern.FindStringSubmatch(s.name)
	at := slices.IndexFunc(s.operands, func(o operand) bool { return o.kind == memory })
	if match == nil || at < 1 {
		return false
	}
	registers, governed := s.withoutPredicate(s.operands[:at])
	if !governed || slices.ContainsFunc(registers, func(o operand) bool { return o.name == "" }) {
		return false
	}
	place := s.operands[at]
	if last := place.parts[len(place.parts)-1]; strings.Contains(strings.ToLower(last.text), "got") && relocation.MatchString(last.text) {
		s.write(registers[0], s.symbol(last.text))
		return true
	}
	address := s.address(place)
	after := address
	if at+1 < len(s.operands) {
		after = s.Int(flow.Add, address, s.read(s.operands[at+1], 64))
	}
	for _, r := range registers {
		size := cmp.Or(sizes[match[4]], r.lane)
		if match[1] == "ld" {
			address = s.load(r, address, size, match[3] == "s", match[2] == "1r")
			continue
		}
		for _, lane := range s.Lanes(s.read(r, r.bits), r.lane) {
			s.Store(address, s.Resize(lane, size))
			address = s.Offset(address, int64(size/8))
		}
	}
	if place.writeBack || at+1 < len(s.operands) {
		s.write(place.parts[0], after)
	}
	return true
}

// load fills each lane of r from size bits of memory, and returns the address after them.
func (s *step) load(r operand, address *flow.Value, size int, signed, repeated bool) *flow.Value {
	count := max(r.bits/r.lane, 1)
	total := count * size
	if repeated {
		total = size
	}
	lanes := s.Lanes(s.Repeat(s.Load(address, total), count*size/total), size)
	for i, v := range lanes {
		lanes[i] = s.Extend(v, r.lane, signed)
	}
	s.write(r, s.Concat(lanes...))
	return s.Offset(address, int64(total/8))
}

func (s *step) address(o operand) *flow.Value {
	base := s.read(o.parts[0], 64)
	switch {
	case slices.ContainsFunc(o.parts, func(part operand) bool { return part.kind == vector }):
		return s.Opaque(s.name, 64)
	case len(o.parts) == 1:
		return base
	case o.parts[1].kind == word:
		return s.symbol(o.parts[1].text)
	}
	return s.Int(flow.Add, base, s.modified(o.parts[1:], 64))
}

// withoutPredicate is the operands without SVE's governing predicate. It reports
// false if the predicate may depend on an operand. Any other predicate only masks
// off the lanes past the end of the array, so it can be ignored.
func (s *step) withoutPredicate(operands []operand) ([]operand, bool) {
	if len(operands) < 2 || operands[1].kind != predicate {
		return operands, true
	}
	return slices.Delete(slices.Clone(operands), 1, 2), !s.whole(operands[1]).Varying()
}

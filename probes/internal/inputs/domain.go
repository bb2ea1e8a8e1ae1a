package inputs

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/draw"
)

var operandNames = strings.Split(formula.OperandNames, "")

// interval is a closed range of values, by number.Type.Rank.
type interval struct{ low, high int64 }

// everything includes the NaNs, which rank beyond the infinities.
func everything(t number.Type) interval {
	return interval{low: -1 << (t.Bits() - 1), high: int64(t.Sign() - 1)}
}

// last is the number of values less one, which always fits.
func (v interval) last() uint64 { return uint64(v.high - v.low) }

// span is a range of consecutive bit patterns.
type span struct{ first, count uint64 }

// spans splits v by sign, in order of bit pattern. A span may be empty.
func (v interval) spans(t number.Type) [2]span {
	var positive, negative span
	if low := max(v.low, 0); v.high >= 0 {
		positive = span{uint64(low), uint64(v.high-low) + 1}
	}
	if high := min(v.high, -1); v.low < 0 {
		negative = span{min(t.FromRank(v.low), t.FromRank(high)), uint64(high-v.low) + 1}
	}
	return [2]span{positive, negative}
}

// space is all the inputs that a domain allows. They are numbered in order of
// bit pattern, the last operand varying fastest.
type space struct {
	t      number.Type
	ranges []interval // one for each operand
}

// parseSpace intersects domains, each written as --domain is.
func parseSpace(sig kernel.Signature, domains []string) (space, error) {
	s := space{t: sig.Type, ranges: slices.Repeat([]interval{everything(sig.Type)}, sig.Arity)}
	var given []string
	for _, text := range domains {
		if strings.TrimSpace(text) == "" {
			continue
		}
		if err := s.narrow(text); err != nil {
			return s, fmt.Errorf("domain %s: %w", text, err)
		}
		given = append(given, text)
	}
	for i, v := range s.ranges {
		if v.low > v.high {
			return s, fmt.Errorf("domain %s: no %s is left for %s", strings.Join(given, " within "), s.t, operandNames[i])
		}
	}
	return s, nil
}

// narrow applies one domain. Several probes may share it, so the range of an
// operand that the kernel lacks is not read.
func (s space) narrow(text string) error {
	var seen [len(formula.OperandNames)]bool
	for part := range strings.SplitSeq(text, ",") {
		name, ends, named := strings.Cut(part, "=")
		low, high, ranged := strings.Cut(ends, ":")
		if !named || !ranged {
			return fmt.Errorf("%q is not a range: write x=LO:HI", part)
		}
		name = strings.ToLower(strings.TrimSpace(name))
		i := slices.Index(operandNames, name)
		switch {
		case i < 0:
			return fmt.Errorf("unknown operand %q: use x, y, z or w", name)
		case seen[i]:
			return fmt.Errorf("%s has two ranges", name)
		}
		seen[i] = true
		if i >= len(s.ranges) {
			continue
		}
		v, err := parseInterval(s.t, low, high)
		if err != nil {
			return err
		}
		s.ranges[i] = s.ranges[i].intersect(v)
	}
	return nil
}

// end is one end of a range. A number that the type cannot come near lies on
// one side of the value at rank: above it (+1) or below it (-1).
type end struct {
	rank int64
	side int
}

func parseInterval(t number.Type, lowText, highText string) (interval, error) {
	low, err := parseEnd(t, lowText)
	if err != nil {
		return interval{}, err
	}
	high, err := parseEnd(t, highText)
	if err != nil {
		return interval{}, err
	}
	if low.rank > high.rank {
		return interval{}, fmt.Errorf("%s is above %s: write the lower end first", lowText, highText)
	}
	if low.rank == high.rank && (low.side > 0 || high.side < 0) {
		return interval{}, fmt.Errorf("no %s lies between %s and %s", t, lowText, highText)
	}
	return interval{low.rank + int64(max(low.side, 0)), high.rank + int64(min(high.side, 0))}, nil
}

// parseEnd rounds as --at does, but never lets a range reach a zero or an
// infinity that it does not name.
func parseEnd(t number.Type, text string) (end, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	outward := 1
	if strings.HasPrefix(text, "-") {
		outward = -1
	}
	b, err := number.Parse(t, text)
	switch {
	case errors.Is(err, number.ErrRange):
		return end{t.Rank(b), outward}, nil
	case err != nil && !t.IsFloat():
		return parseIntegerEnd(t, text)
	case err != nil:
		return end{}, err
	case t.IsFloat() && t.IsNaN(b):
		return end{}, errors.New("a range cannot end at a NaN")
	case t.IsFloat() && t.IsZero(b) && namesNonzero(text):
		return end{t.Rank(b), outward}, nil
	}
	return end{rank: t.Rank(b)}, nil
}

func namesNonzero(text string) bool {
	numeral, ok := number.Numeral(text)
	marker := "e"
	if strings.Contains(numeral, "x") {
		marker = "p"
	}
	significand, _, _ := strings.Cut(numeral, marker)
	return ok && strings.Trim(significand, "+-0.x") != ""
}

// parseIntegerEnd reads an end such as 1e6, 2.5 or inf, for an integer type.
func parseIntegerEnd(t number.Type, text string) (end, error) {
	f, err := strconv.ParseFloat(text, 64)
	all := everything(t)
	switch {
	case err != nil && !errors.Is(err, strconv.ErrRange), math.IsNaN(f):
		return end{}, fmt.Errorf("%q is not an %s: write a whole number in decimal", text, t)
	case f >= -float64(all.low):
		return end{all.high, 1}, nil
	case f < float64(all.low):
		return end{all.low, -1}, nil
	case f != math.Floor(f):
		return end{int64(math.Floor(f)), 1}, nil
	}
	return end{rank: int64(f)}, nil
}

// size is the number of inputs, or the largest uint64 if there are more.
func (s space) size() uint64 {
	n := uint64(1)
	for _, v := range s.ranges {
		over, product := bits.Mul64(n, v.last()+1)
		if over != 0 || product == 0 {
			return math.MaxUint64
		}
		n = product
	}
	return n
}

func (s space) allows(operand int, b uint64) bool {
	r := s.t.Rank(b)
	return s.ranges[operand].low <= r && r <= s.ranges[operand].high
}

func (s space) contains(p Point) bool {
	for i := range s.ranges {
		if !s.allows(i, p[i]) {
			return false
		}
	}
	return true
}

// index is the number of an input of a space whose size fits.
func (s space) index(p Point) uint64 {
	var n uint64
	for i, v := range s.ranges {
		spans := v.spans(s.t)
		place := p[i] - spans[0].first
		if p[i]&s.t.Sign() != 0 {
			place = spans[0].count + p[i] - spans[1].first
		}
		n = n*(v.last()+1) + place
	}
	return n
}

// at is the inverse of index. It also says how many inputs, from this one on,
// differ only in consecutive patterns of the last operand.
func (s space) at(index uint64) (p Point, run uint64) {
	for i, v := range slices.Backward(s.ranges) {
		place := index % (v.last() + 1)
		index /= v.last() + 1
		spans := v.spans(s.t)
		within := spans[0]
		if place >= within.count {
			place, within = place-within.count, spans[1]
		}
		p[i] = within.first + place
		if run == 0 {
			run = within.count - place
		}
	}
	return p, run
}

// random draws evenly by bit pattern.
func (v interval) random(s *draw.Source) uint64 {
	offset := s.Word()
	if v.last() != math.MaxUint64 {
		offset, _ = bits.Mul64(offset, v.last()+1)
	}
	return s.Type.FromRank(v.low + int64(offset))
}

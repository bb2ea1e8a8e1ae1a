package judge

import (
	"math"

	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

// standing is what is known of a result. Of equal errors, the greater standing is shown.
type standing uint8

const (
	right standing = iota
	open           // one end of an open input's range
	wrong
)

const standings = int(wrong) + 1

// specimen is one result, with what an example of it needs.
type specimen struct {
	finding
	standing  standing
	region    exact.Region
	low, high uint64 // the range of an open input
}

// record is the result with the largest of some figure. Of equals it keeps that of the
// lowest input, so the order in which they come does not matter. The zero record is empty.
type record struct {
	set    bool
	figure float64
	floor  float64 // most figures are below it, and so cannot even tie
	specimen
}

// offer takes s if it breaks the record. The figure is not negative.
func (r *record) offer(figure float64, s *specimen) {
	if figure >= r.floor {
		r.consider(figure, s)
	}
}

func (r *record) consider(figure float64, s *specimen) {
	// The last bits are dropped, unless they are all that there is or would round up to infinity.
	if figure >= 0x1p-1022 && figure < 0x1p1023 {
		figure = level(figure)
	}
	r.take(figure, s)
}

func (r *record) take(figure float64, s *specimen) {
	if figure > r.figure || figure == r.figure && r.losesTie(s.standing, &s.in) {
		r.set, r.figure, r.specimen = true, figure, *s
		r.floor = min(figure, math.MaxFloat64) * (1 - 0x1p-40)
	}
}

// dismisses reports whether a correct result surely leaves the record as it is.
func (r *record) dismisses(figure float64, in *inputs.Point) bool {
	return figure < r.floor || figure == 0 && r.set && in[0] > r.in[0]
}

func (r *record) losesTie(to standing, in *inputs.Point) bool {
	return !r.set || to > r.standing || to == r.standing && in[0] <= r.in[0] && in.Compare(r.in) < 0
}

func (r *record) merge(other *record) {
	if other.set {
		r.take(other.figure, &other.specimen)
	}
}

// limit is the largest figure that results of one standing can have, at inputs
// from start on, without breaking the record. It is negative if any would.
func (r *record) limit(s standing, start *inputs.Point) float64 {
	switch {
	case r.figure >= 0x1p1023:
		return math.Nextafter(r.figure, 0)
	case r.losesTie(s, start):
		return endOfLevelBelow(r.figure)
	}
	return endOfLevel(r.figure)
}

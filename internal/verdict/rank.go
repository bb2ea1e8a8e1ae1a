package verdict

import (
	"math"
	"slices"
)

// Standing is how one precision stands to another.
type Standing string

// The standings.
const (
	Same         Standing = "same" // no difference beyond noise
	Better       Standing = "better"
	Worse        Standing = "worse"
	Mixed        Standing = "mixed"        // better in one way, and worse in another
	Incomparable Standing = "incomparable" // the figures do not show which is better
)

// Aspect is one thing that is compared within a region.
type Aspect string

// The aspects.
const (
	NonFiniteCount Aspect = "non-finite" // wrong NaNs and infinities
	LargestError   Aspect = "error"      // MaxULP, or that it is Unbounded
	WrongCount     Aspect = "wrong"      // one side has wrong results, and the other none
	TypicalRate    Aspect = "rate"       // the share of wrong results in the typical sample
	FlushedCount   Aspect = "flushed"
)

// Difference is one way in which two precisions differ beyond noise.
type Difference struct {
	Region Region
	Aspect Aspect
	Worse  bool
}

// Ranking says how a precision stands to a base.
type Ranking struct {
	Standing Standing
	// Differences has the weightiest first: ordinary inputs, and then the edges.
	Differences []Difference
}

// Lead is the standing by the weightiest difference alone, so it is never Mixed.
func (r Ranking) Lead() Standing {
	switch {
	case r.Standing != Mixed:
		return r.Standing
	case r.Differences[0].Worse:
		return Worse
	}
	return Better
}

// Rank says how p stands to base, region by region. Either may be nil. A bound
// shows that real bits above it are worse, but not that those below it are better.
// Nor does a gain at an edge settle what a bound leaves in doubt on ordinary inputs.
func Rank(base, p *Precision) Ranking {
	if base == nil || p == nil {
		return Ranking{Standing: Incomparable}
	}
	var r ranker
	shared := false
	for _, region := range Regions {
		a, b := base.In(region), p.In(region)
		if a == nil || b == nil {
			continue
		}
		shared = true
		before := len(r.differences)
		r.region, r.a, r.b = region, a, b
		r.compareErrors(base, p)
		if region == Ordinary && len(r.differences) == before {
			r.compareRates(base.Typical, p.Typical)
		}
	}
	worse := slices.ContainsFunc(r.differences, func(d Difference) bool { return d.Worse })
	better := slices.ContainsFunc(r.differences, func(d Difference) bool { return !d.Worse })
	switch {
	case len(r.differences) > 0 && r.doubted != nil && r.doubted.Worse != r.differences[0].Worse:
		return Ranking{Standing: Incomparable, Differences: r.differences}
	case worse && better:
		return Ranking{Standing: Mixed, Differences: r.differences}
	case worse:
		return Ranking{Standing: Worse, Differences: r.differences}
	case better:
		return Ranking{Standing: Better, Differences: r.differences}
	case !shared, r.doubted != nil:
		return Ranking{Standing: Incomparable}
	}
	return Ranking{Standing: Same}
}

// ranker gathers the differences, as it is given each region's two sides.
type ranker struct {
	region      Region
	a, b        *Errors
	differences []Difference
	// doubted would have been the weightiest difference, but may be no more than that between a bound and real bits.
	doubted *Difference
}

// add records a difference, unless it is doubtful.
func (r *ranker) add(aspect Aspect, worse, doubtful bool) {
	d := Difference{r.region, aspect, worse}
	if !doubtful {
		r.differences = append(r.differences, d)
	} else if len(r.differences) == 0 && r.doubted == nil {
		r.doubted = &d
	}
}

// sides orders the two, given whether the second is the worse.
func (r *ranker) sides(worse bool) (good, bad *Errors) {
	if worse {
		return r.a, r.b
	}
	return r.b, r.a
}

func (r *ranker) compareErrors(base, p *Precision) {
	differs := r.compareCounts(NonFiniteCount, r.a.NonFinite, r.b.NonFinite)
	// A NaN in place of a large error takes that error out of the maxima, which is no gain.
	if !differs || (r.b.NonFinite > r.a.NonFinite) == (r.b.Largest() > r.a.Largest()) {
		differs = r.compareLargest(base, p) || differs
	}
	differs = r.compareCounts(FlushedCount, r.a.Flushed, r.b.Flushed) || differs
	if !differs && (r.a.Wrong == 0) != (r.b.Wrong == 0) {
		good, _ := r.sides(r.a.Wrong == 0)
		r.add(WrongCount, r.a.Wrong == 0, good.Open > 0)
	}
}

// compareCounts tells some from none, and on the same inputs many from few.
func (r *ranker) compareCounts(aspect Aspect, a, b uint64) bool {
	few, many := min(a, b), max(a, b)
	if many == 0 || few > 0 && (r.a.Inputs != r.b.Inputs || many < 2*few+16) {
		return false
	}
	good, bad := r.sides(b > a)
	doubtful := good.Open >= bad.Open+(many-few+1)/2 // its open inputs may hide as many
	r.add(aspect, b > a, doubtful)
	return !doubtful
}

func (r *ranker) compareLargest(base, p *Precision) bool {
	a, b := r.a.Largest(), r.b.Largest()
	worse := b > a
	good, bad := r.sides(worse)
	if !Exceeds(max(a, b), min(a, b)) || good.gross() && bad.gross() {
		return false
	}
	// An edge that is no worse than the build's ordinary inputs says nothing more than they do.
	if ordinary := map[bool]*Errors{false: base.Ordinary, true: p.Ordinary}[worse]; r.region != Ordinary && ordinary != nil &&
		max(a, b) <= 2*ordinary.Largest() && !Exceeds(max(a, b), 2*min(a, b)) {
		return false
	}
	doubtful := bad.LargestIsBound() && good.Open == 0
	r.add(LargestError, worse, doubtful)
	return !doubtful
}

// compareRates needs one rate to be twice the other, and a hundredth of the sample apart.
func (r *ranker) compareRates(a, b *Typical) {
	if a == nil || b == nil || a.Distribution != b.Distribution || a.Open+b.Open > 0 || min(a.Inputs, b.Inputs) < 1000 {
		return
	}
	from, to := float64(a.Wrong)/float64(a.Inputs), float64(b.Wrong)/float64(b.Inputs)
	if max(from, to) > 2*min(from, to)+0.01 {
		r.add(TypicalRate, to > from, false)
	}
}

// Exceeds reports whether an error in ULP is above another by more than the luck of a sample.
func Exceeds(ulp, other float64) bool { return ulp > 1.05*other+0.01 }

// Largest is the largest error in ULP, for ranking. It is infinite if there is no bound, and
// at least the half ULP of a right result, since below that it depends only on the inputs.
func (e *Errors) Largest() float64 {
	switch {
	case e.Unbounded:
		return math.Inf(1)
	case e.MaxULP == nil:
		return 0.5
	}
	return max(*e.MaxULP, 0.5)
}

// LargestIsBound reports whether Largest is only allowed, and was not seen.
func (e *Errors) LargestIsBound() bool { return e.Unbounded || e.IsBound(e.Worst) }

// IsBound reports whether the figure that one of e's examples gives is only allowed.
func (e *Errors) IsBound(worst *Example) bool { return e.Open > 0 && (worst == nil || worst.Low != "") }

// gross reports whether some result has no right digit. How far off it then is says nothing.
func (e *Errors) gross() bool {
	return e.Unbounded || e.MaxRel != nil && *e.MaxRel >= 0.5 && e.Largest() >= 64
}

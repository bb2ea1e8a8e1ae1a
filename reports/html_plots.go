package reports

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// pageBar is one bar of the histogram. Each input is in exactly one.
type pageBar struct {
	Label string  `json:"label"`
	Kind  barKind `json:"kind"`
	Count uint64  `json:"count"`
}

type barKind string

const (
	rightBar     barKind = "right"
	wrongBar     barKind = "wrong"
	openBar      barKind = "open"
	undecidedBar barKind = "undecided"
)

// pageMap is the plot of errors by the operands' magnitudes.
type pageMap struct {
	verdict.ErrorMap
	Title   string `json:"title"`
	Caption string `json:"caption"`
	Unit    string `json:"unit"`
	// Lost names the tiles that have no finite error.
	Lost string `json:"lost"`
	// Bound is set if errors are, for some inputs, only the far end of what is allowed.
	Bound bool `json:"bound,omitempty"`
	// NearWrong is set if an error of at most a half does not mean a right result.
	NearWrong bool `json:"near_wrong,omitempty"`
}

// histogram has the inputs with a finite error. A released report does not say which are
// wrong, but all above a half are, and the rest of its misrounded ones are ties.
func (r *Result) histogram() []verdict.Bar {
	if r.Precision != nil {
		return r.Precision.Histogram
	}
	var bars []verdict.Bar
	left := r.Misrounded
	for _, b := range slices.Backward(r.Histogram) {
		wrong := min(b.Count, left)
		left -= wrong
		bars = append(bars, verdict.Bar{UpTo: b.UpTo, Right: b.Count - wrong, Wrong: wrong})
	}
	slices.Reverse(bars)
	return bars
}

// coarsen joins bars, so that a few are left.
func coarsen(bars []verdict.Bar) (joined []verdict.Bar) {
	class := func(b verdict.Bar) int {
		n, _ := slices.BinarySearch([]float64{0.5, 1, 2, 4, 16, 1024}, b.UpTo)
		return n
	}
	for _, b := range bars {
		if last := len(joined) - 1; last >= 0 && class(joined[last]) == class(b) {
			b.Right, b.Wrong, b.Open = b.Right+joined[last].Right, b.Wrong+joined[last].Wrong, b.Open+joined[last].Open
			joined = joined[:last]
		}
		joined = append(joined, b)
	}
	return joined
}

func (r *Result) pageBars() (bars []pageBar) {
	all := r.precision().All
	wrong, open, right := all.Wrong, all.Open, all.Inputs-min(all.Inputs, all.Wrong+all.Open+all.Undecided)
	add := func(label string, kind barKind, n uint64, left *uint64) {
		if n = min(n, *left); n > 0 {
			bars, *left = append(bars, pageBar{r.says(label), kind, n}), *left-n
		}
	}
	add(r.rightWord(), rightBar, right, &right)
	if r.discrete() {
		add("wrong", wrongBar, wrong, &wrong)
		add("may be wrong", openBar, open, &open)
	}
	coarse := coarsen(r.histogram())
	for _, b := range coarse {
		add("wrong, up to "+r.errorFigure(b.UpTo, nil), wrongBar, b.Wrong, &wrong)
	}
	if r.Precision == nil {
		add("flushed", wrongBar, r.Flushed, &wrong)
		add("wrong NaN, infinity or zero", wrongBar, r.Special, &wrong)
	}
	add("wrong NaN or infinity", wrongBar, all.NonFinite, &wrong)
	add("wrong", wrongBar, wrong, &wrong)
	for _, b := range coarse {
		add("bound up to "+r.errorFigure(b.UpTo, nil), openBar, b.Open, &open)
	}
	switch {
	case r.Precision == nil && !all.Unbounded && r.BoundULP != nil:
		add("bound up to "+r.errorFigure(*r.BoundULP, nil), openBar, open, &open)
	case r.Precision != nil && all.Unbounded:
		add("unbounded", openBar, open, &open)
	default:
		add("open", openBar, open, &open)
	}
	add("undecided by the reference", undecidedBar, all.Undecided, &all.Undecided)
	return bars
}

func (r *Result) pageTotal() string {
	all := r.precision().All
	total := count(all.Inputs, "input") + ": " + thousands(all.Wrong) + r.says(" wrong")
	if all.Open > 0 {
		total += ", " + thousands(all.Open) + " open"
	}
	return total
}

// pageMap is nil if there is nothing to draw.
func (r *Result) pageMap() *pageMap {
	p := r.precision()
	m := &pageMap{Unit: r.unit(), Bound: p.All.Open > 0}
	if p.Map != nil {
		m.ErrorMap, m.Caption = *p.Map, "The bands are of unequal width. An operand that is zero, infinite or NaN is only in the bars below."
	} else if r.Precision == nil {
		m.ErrorMap, m.Caption = r.binadeMap(), "Flushed and special inputs are only in the bars below."
	}
	if len(m.X) < 2 || len(m.MaxULP) != (len(m.X)-1)*max(len(m.Y)-1, 1) || p.All.Inputs == 1 {
		return nil
	}
	m.Title = "Largest error"
	switch {
	case m.Bound && r.Precision == nil:
		m.Title, m.Caption = "Bound on the error", "Hatched: the largest bound of any input, which is no measurement. "+m.Caption
	case m.Bound:
		m.Title, m.Caption = "Bound on the error", "Hatched: an open input counts by the far end of what is allowed, which is no measurement. "+m.Caption
	case r.source() == "model":
		m.Title += " on the model of the GPU"
	}
	m.Title += ", by |x|"
	if len(m.Y) > 0 {
		m.Title += " and |y|"
	}
	var near uint64
	for _, b := range r.histogram() {
		if b.UpTo <= 0.5 {
			near += b.Wrong
		}
	}
	if m.NearWrong = near > 0; m.NearWrong {
		m.Caption += " Errors up to 0.5 include " + count(near, "wrong result") + ", such as ties."
	}
	m.Title, m.Caption, m.Lost = r.says(m.Title), r.says(m.Caption), r.says("wrong NaN or infinity")
	return m
}

// binadeMap is a released report's plot. That has no error for an open input, only one bound for them all.
func (r *Result) binadeMap() (m verdict.ErrorMap) {
	for _, b := range r.Binades {
		if len(m.X) == 0 {
			m.X = []int{b.Exponent}
		} else if m.X[len(m.X)-1] < b.Exponent {
			m.X, m.MaxULP = append(m.X, b.Exponent), append(m.MaxULP, -1)
		}
		m.X, m.MaxULP = append(m.X, b.Exponent+1), append(m.MaxULP, b.MaxULP)
	}
	if r.Open > 0 && len(m.X) > 0 {
		m.X, m.MaxULP = []int{m.X[0], m.X[len(m.X)-1]}, []float64{value(r.precision().All.MaxULP)}
		if r.Unbounded {
			m.NonFinite = []int{0}
		}
	}
	return m
}

package precise

// Maclaurin is a power series about zero, of the form x*(1 + c1*z + c2*z^2 + ...).
// It gives a function where a closed formula would cancel.
type Maclaurin struct {
	// Step is the power of x that z is: 1 or 2.
	Step int
	// Even leaves out the leading x.
	Even bool
	// Alternating makes z negative.
	Alternating bool
	// Ratio is coefficient k over the one before. It is from 0 to 1.
	Ratio func(k int64) (num, den int64)
}

// Sum is the series at a. ok is false unless |a| is below 1/16.
func (m Maclaurin) Sum(a Quantity, prec int) (sum Quantity, ok bool) {
	if !a.HasInterval() {
		return Quantity{}, false
	}
	x := a.Interval(prec)
	if x.Top() > -4 {
		return Quantity{}, false
	}
	return FromInterval(m.sum(x, prec)), true
}

// sum adds the leading term last, which keeps the result on the right side of it.
func (m Maclaurin) sum(x Interval, prec int) (Interval, bool) {
	lead, z := x, x
	if m.Even {
		lead = Int(1)
	}
	if m.Step == 2 {
		z = x.Mul(x, prec)
	}
	if m.Alternating {
		z = z.Neg()
	}
	s, ok := Series(z, prec, func(k int64) (int64, int64) { return m.Ratio(k + 1) })
	if !ok {
		return Interval{}, false
	}
	num, den := m.Ratio(1)
	rest := lead.Mul(z, prec).Mul(s, prec).Mul(Int(int(num)), prec).Div(Int(int(den)), prec)
	return lead.Add(rest, prec), true
}

// AtanSeries is the series of the arctangent.
var AtanSeries = Maclaurin{Step: 2, Alternating: true, Ratio: func(k int64) (int64, int64) { return 2*k - 1, 2*k + 1 }}

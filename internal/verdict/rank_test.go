package verdict

import "testing"

func TestRank(t *testing.T) {
	off := func(ulp float64) *Errors {
		return &Errors{Inputs: 1000, Wrong: 100, Maxima: Maxima{MaxULP: &ulp, MaxRel: new(min(ulp/(1<<23), 1)), Worst: &Example{}}}
	}
	with := func(e *Errors, change func(*Errors)) *Errors { change(e); return e }
	right := with(off(0.4), func(e *Errors) { e.Wrong = 0 })
	bound := func(ulp float64) *Errors {
		return with(off(ulp), func(e *Errors) { e.Wrong, e.Open, e.Worst.Low = 0, 900, "0x00000000" })
	}
	flushes := with(off(8e6), func(e *Errors) { e.Flushed = 100 })
	nan := func(ulp float64, n uint64) *Errors { return with(off(ulp), func(e *Errors) { e.NonFinite = n }) }
	of := func(ordinary, subnormal *Errors) *Precision {
		return &Precision{Ordinary: ordinary, Subnormal: subnormal}
	}
	rate := func(distribution string, wrong uint64) *Precision {
		return &Precision{Ordinary: off(1), Typical: &Typical{Distribution: distribution, Inputs: 10000, Wrong: wrong}}
	}
	opposite := map[Standing]Standing{Better: Worse, Worse: Better, Same: Same, Mixed: Mixed, Incomparable: Incomparable}

	for name, c := range map[string]struct {
		base, p    *Precision
		want, lead Standing
	}{
		"noise":                       {of(off(0.501), nil), of(off(0.502), nil), Same, Same},
		"a larger error":              {of(off(3.4), right), of(off(17), flushes), Worse, Worse},
		"the first wrong result":      {of(right, nil), of(off(0.501), nil), Worse, Worse},
		"only flushing":               {of(off(2), off(2)), of(off(2), flushes), Worse, Worse},
		"nearer, but it flushes":      {of(off(17), right), of(off(2), flushes), Mixed, Better},
		"an edge follows the rest":    {of(off(3), off(2)), of(off(2), off(2.5)), Better, Better},
		"no right digit in either":    {of(off(2), off(8e6)), of(off(2), off(3e40)), Same, Same},
		"a NaN hides a large error":   {of(off(900), nil), of(nan(1, 5), nil), Worse, Worse},
		"a few more NaNs":             {of(nan(1, 5), nil), of(nan(1, 7), nil), Same, Same},
		"many more NaNs":              {of(nan(1, 5), nil), of(nan(1, 90), nil), Worse, Worse},
		"two bounds":                  {of(bound(2), nil), of(bound(9), nil), Worse, Worse},
		"real bits within a bound":    {of(bound(2), nil), of(off(1), nil), Incomparable, Incomparable},
		"real bits beyond a bound":    {of(bound(2), nil), of(off(9), nil), Worse, Worse},
		"a wide bound, but no flush":  {of(off(0.6), flushes), of(bound(900), right), Incomparable, Incomparable},
		"a wide bound, and a flush":   {of(off(0.6), right), of(bound(900), flushes), Worse, Worse},
		"wrong more often":            {rate("uniform", 10), rate("uniform", 2700), Worse, Worse},
		"rates of two distributions":  {rate("uniform", 10), rate("log-uniform", 2700), Same, Same},
		"no region in common":         {of(off(1), nil), of(nil, off(9)), Incomparable, Incomparable},
		"one that was never measured": {nil, of(off(1), nil), Incomparable, Incomparable},
	} {
		got := Rank(c.base, c.p)
		if got.Standing != c.want || got.Lead() != c.lead {
			t.Errorf("%s: got %+v, want %s, led by %s", name, got, c.want, c.lead)
		}
		if back := Rank(c.p, c.base); back.Standing != opposite[c.want] || back.Lead() != opposite[c.lead] {
			t.Errorf("%s, the other way round: got %+v", name, back)
		}
	}
}

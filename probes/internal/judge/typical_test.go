package judge

import (
	"math"
	"testing"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
)

func withTypical(task Task) Task {
	task.Typical = true
	return task
}

// offBy is -x, with as many steps added as steps gives for the magnitude of x.
func offBy(t *testing.T, steps func(x float64) uint64) *goKernel {
	return faulty(parse(t, f32, "-x", false), func(in inputs.Point, right uint64) uint64 { return right + steps(math.Abs(f32.Float64(in[0]))) })
}

func TestTypicalFiguresAreRates(t *testing.T) {
	// Of ten binades, six are a step off and one is five.
	k := offBy(t, func(x float64) uint64 { return [...]uint64{0, 0, 0, 1, 1, 1, 1, 1, 1, 5, 0}[math.Ilogb(x)] })
	task := taskOf(t, k, inputs.Request{Size: "quick", Domains: []string{"x=1:1024"}})
	with := run(t, withTypical(task))
	got := *with.Precision.Typical
	if rate := float64(got.Wrong) / float64(got.Inputs); got.Inputs != 4096 || math.Abs(rate-0.7) > 0.03 || got.P50ULP != 1 || got.P99ULP != 5 {
		t.Errorf("got %+v", got)
	}
	with.Precision.Typical = nil
	if a, b := show(t, with), show(t, run(t, task)); a != b {
		t.Errorf("the typical sample changed other figures:\n%s\n%s", a, b)
	}
}

func TestTypicalCountsTheWorseModeAndTheFarEnd(t *testing.T) {
	request := inputs.Request{Size: "quick", Domains: []string{"x=1:1.5"}}
	k := offBy(t, func(float64) uint64 { return 0 })
	k.single = func(in inputs.Point) uint64 { return in[0] ^ f32.Sign() + 2 }
	if got := run(t, withTypical(taskOf(t, k, request))).Precision.Typical; got.Wrong != got.Inputs || got.P50ULP != 2 {
		t.Errorf("wrong one at a time: %+v", got)
	}
	k.single = nil
	k.open = func(in inputs.Point) (kernel.Outcome, bool) {
		right := in[0] ^ f32.Sign()
		return kernel.Outcome{Low: right + 3, High: right}, true
	}
	if got := run(t, withTypical(taskOf(t, k, request))).Precision.Typical; got.Wrong != 0 || got.Open != got.Inputs || got.P50ULP != 3 {
		t.Errorf("open: %+v", got)
	}
}

func TestTypicalNeverContradictsTheOtherFigures(t *testing.T) {
	// The main sample has no input this near the mean, and the typical one has no other.
	request := inputs.Request{Size: "quick", Distribution: "normal:1234.567:0.001"}
	isNear := func(x float64) bool { return math.Abs(x-1234.567) < 0.01 }
	faultyNear := func(near func(x float64) bool, there, elsewhere uint64) Task {
		return withTypical(taskOf(t, offBy(t, func(x float64) uint64 {
			switch {
			case near(x):
				return there
			case x > 1 && x < 1.5:
				return elsewhere
			}
			return 0
		}), request))
	}
	joined := func(t *testing.T, task Task, n uint64) *verdict.Tally {
		t.Helper()
		tally := run(t, task)
		if p := tally.Precision; tally.Inputs != inputs.Quick+n || p.All.Inputs != tally.Inputs || p.Typical.P99ULP > *p.Ordinary.MaxULP {
			t.Errorf("%d inputs should have joined: %s", n, show(t, p))
		}
		return tally
	}
	t.Run("nothing else is wrong", func(t *testing.T) {
		tally := joined(t, faultyNear(isNear, 1, 0), 1)
		if wantNote(t, tally, "typical sample"); tally.Misrounded != 1 || tally.Precision.Ordinary.Wrong != 1 {
			t.Errorf("%d are misrounded", tally.Misrounded)
		}
	})
	t.Run("nothing else is as wrong", func(t *testing.T) {
		if p := joined(t, faultyNear(isNear, 9, 2), 1).Precision; p.Typical.P99ULP != 9 {
			t.Errorf("got %+v", p.Typical)
		}
	})
	t.Run("nothing else misses the budget", func(t *testing.T) {
		task := faultyNear(func(x float64) bool { return isNear(x) && x > 1234.5697 }, 9, 2) // below one in a hundred
		joined(t, task, 0)
		task.Budgets = []verdict.Budget{{MaxULP: new(4.0)}}
		if outcome := joined(t, task, 1).Precision.Budgets[0]; outcome.Over != 1 {
			t.Errorf("got %+v", outcome)
		}
	})
	t.Run("nothing else is open", func(t *testing.T) {
		task := faultyNear(isNear, 0, 0)
		task.Runner.(*goKernel).open = func(in inputs.Point) (kernel.Outcome, bool) {
			right := in[0] ^ f32.Sign()
			return kernel.Outcome{Low: right + 1, High: right}, isNear(f32.Float64(in[0]))
		}
		if tally := joined(t, task, 1); tally.Open != 1 {
			t.Errorf("%d are open", tally.Open)
		}
	})
}

func TestHandingOverLosesOnlyThePrecision(t *testing.T) {
	for _, open := range []bool{false, true} {
		k := offBy(t, func(float64) uint64 { return 0 })
		k.open = func(in inputs.Point) (kernel.Outcome, bool) {
			return kernel.Outcome{Low: 1, High: 2}, open && in[0]%2 == 0
		}
		task := withTypical(taskOf(t, k, quick))
		whole, asked := run(t, task), 0
		task.HandOver = func() bool { asked++; return true }
		got := run(t, task)
		if open {
			whole.Precision, whole.Conduct = nil, got.Conduct
		}
		if show(t, got) != show(t, whole) || asked > 1 || (asked == 1) != open {
			t.Errorf("asked %d times, and got %s", asked, show(t, got))
		}
	}
}

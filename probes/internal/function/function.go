// Package function has one row for each function that a formula can hold. The
// catalogue, the expression reader, the reference, the sweeps and the inputs all
// read the rows, and none of them keeps a list of functions.
//
// A function is right first and fast later. With only an enclosure, each input
// takes microseconds. An Estimate makes that nanoseconds, and a Model lets an
// exhaustive sweep clear whole runs of inputs.
package function

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/ball"
	"github.com/flagmatrix/flagmatrix/probes/internal/precise"
	"github.com/flagmatrix/flagmatrix/probes/internal/taylor"
)

// Function is all that is particular to one function or operator.
type Function struct {
	Op    formula.Op
	Arity int
	// Types are those in which the catalogue has a probe of it, described as About.
	Types []number.Type
	About string

	// Spelling holds the exceptions to the rule by which sqrtf, hsqrt, sycl::sqrt
	// and the rest follow from Op.
	Spelling language.Function
	// Operator marks a function that is written as a symbol, and has no name in C.
	Operator bool
	// Predicate marks a test, which in C gives an int.
	Predicate bool
	// Holds says whether a comparison is true, given the difference of its
	// arguments: zero if they are equal, and NaN if they are unordered.
	Holds func(gap float64) bool
	// Aliases are further names that an expression may use, each with the type
	// that it works in, or zero if it is overloaded.
	Aliases map[string]number.Type

	// Special gives a function of one argument at a zero, an infinity or NaN, as
	// package math does. See AtSpecial for the results that count. Only an
	// Algebraic enclosure may go without it. Enclose and Estimate then get
	// arguments of every kind, as they do in a function of more arguments.
	Special func(x float64) float64
	// Domain limits the argument of a function with Special. Beyond it the value is NaN.
	Domain []Bound
	// IgnoresNaN marks a function that may give a number for a NaN, as pow(NaN, 0)
	// does. C does not say whether that holds for a signalling NaN.
	IgnoresNaN bool
	// EitherZero marks a function that may return either of two zeros of opposite
	// signs. Its enclosure is then Undefined. It must also have IgnoresNaN.
	EitherZero bool
	// Rounds marks a rounding to a whole number, which Special does exactly at every argument.
	Rounds bool
	// Odd says that f(-x) is -f(x). Enclose and Estimate then get no negative argument.
	Odd bool
	// NearZero, if not nil, takes the place of Enclose and Estimate at small
	// arguments, where their formulas would cancel.
	NearZero *ball.Series

	// Enclose gives the value as closely as the pass's precision allows, or the
	// zero Quantity if that is too low to say anything. No interval can round a tie
	// or a zero, so it should return a rational value as a rational.
	Enclose func(p *precise.Pass, args []precise.Quantity) precise.Quantity
	// Equals takes the place of Special, Enclose and Estimate for a function that
	// is a formula of others at every argument. log(1+x) is not log1p(x) at -0.
	Equals func(args []*formula.Node) *formula.Node
	// Algebraic marks an enclosure that sums no series, and so is cheap at a high precision.
	Algebraic bool

	// Estimate, if not nil, is a fast value with a bound on its error, or
	// ball.Failed. It serves functions of up to two arguments.
	Estimate func(a, b ball.Ball) ball.Ball
	// Model, if not nil, encloses the function over a run of inputs.
	Model func(c *taylor.Call) taylor.Model

	// Inputs are the function's hard cases. Changing them changes the seeded
	// samples of every formula that holds it. A function with Special and no
	// Families gets everyday and small arguments, and the ends of its Domain.
	Inputs, IntegerInputs Inputs
}

// Bound is one closed end of a domain.
type Bound struct {
	At float64
	// Outside is -1 if the domain lies above At, and 1 if below.
	Outside float64
}

// between is the domain from low to high, with both. An infinite end is no bound.
func between(low, high float64) []Bound {
	return slices.DeleteFunc([]Bound{{low, -1}, {high, 1}}, func(end Bound) bool { return math.IsInf(end.At, 0) })
}

// AtSpecial is the value at a zero, an infinity or NaN. ok is false unless that
// is whole, infinite or NaN: any other result of Special, such as atan(inf), has
// been rounded, so the argument goes to Enclose.
func (f *Function) AtSpecial(x float64) (value float64, ok bool) {
	value = f.Special(x)
	return value, value == math.Trunc(value) || math.IsNaN(value)
}

var (
	allFloats  = []number.Type{number.F16, number.F32, number.F64}
	wideFloats = []number.Type{number.F32, number.F64}
)

var (
	one      = precise.FromFloat(1)
	half     = precise.FromFloat(0.5)
	minusOne = ball.One.Neg()
)

var rows = map[formula.Op]*Function{}

// define adds a row. One that cannot give a right answer stops the program at its start.
func define(f Function) {
	if err := f.check(); err != nil {
		panic(fmt.Sprintf("function %s: %v", f.Op, err))
	}
	if !f.Operator {
		f.Spelling.Name = cmp.Or(f.Spelling.Name, string(f.Op))
	}
	if f.Special != nil && f.Inputs.Families == nil {
		f.Inputs = f.Inputs.withDefaults(f.Domain)
	}
	f.Enclose, f.Estimate = f.wholeEnclosure(), f.wholeEstimate()
	rows[f.Op] = &f
}

// wholeEnclosure joins NearZero and Odd to Enclose.
func (f *Function) wholeEnclosure() func(*precise.Pass, []precise.Quantity) precise.Quantity {
	enclose := f.Enclose
	if !f.Odd && f.NearZero == nil {
		return enclose
	}
	return func(p *precise.Pass, x []precise.Quantity) precise.Quantity {
		if f.NearZero != nil {
			if sum, ok := f.NearZero.Exact.Sum(x[0], p.Prec); ok {
				return sum
			}
		}
		switch sign, known := x[0].Representative(); {
		case f.Odd && !known:
			return precise.Quantity{}
		case f.Odd && sign < 0:
			return enclose(p, []precise.Quantity{x[0].Neg()}).Neg()
		}
		return enclose(p, x)
	}
}

// wholeEstimate joins NearZero and Odd to Estimate.
func (f *Function) wholeEstimate() func(a, b ball.Ball) ball.Ball {
	estimate := f.Estimate
	if estimate == nil || !f.Odd && f.NearZero == nil {
		return estimate
	}
	return func(a, b ball.Ball) ball.Ball {
		switch {
		case f.NearZero != nil && f.NearZero.Covers(a):
			return f.NearZero.Sum(a)
		case f.Odd:
			return estimate(a.Abs(), b).WithSign(a.Hi)
		}
		return estimate(a, b)
	}
}

func (f *Function) check() error {
	switch {
	case f.Op == "" || rows[f.Op] != nil:
		return errors.New("it needs a name of its own")
	case f.Arity < 1 || f.Arity > formula.MaxArgs:
		return fmt.Errorf("it needs an Arity from 1 to %d", formula.MaxArgs)
	case (f.Enclose == nil) == (f.Equals == nil):
		return errors.New("it needs an enclosure: one of Enclose and Equals")
	case f.Equals != nil && (f.Special != nil || f.Estimate != nil):
		return errors.New("its formula, Equals, would override Special and Estimate: give Enclose instead")
	case f.Estimate != nil && f.Arity > 2:
		return errors.New("an Estimate takes at most two arguments")
	case f.Special != nil && f.Arity > 1, f.Domain != nil && f.Special == nil:
		return errors.New("a Domain needs Special, which is for functions of one argument")
	case (f.Odd || f.NearZero != nil) && f.Special == nil:
		return errors.New("it needs Special beside Odd or NearZero")
	case slices.ContainsFunc(f.Domain, func(end Bound) bool { return math.Abs(end.Outside) != 1 }):
		return errors.New("each end of its Domain needs a side: use between")
	case f.EitherZero && !f.IgnoresNaN:
		return errors.New("EitherZero needs IgnoresNaN")
	case f.Types != nil && f.About == "":
		return errors.New("its probes need About")
	case f.Arity == 1 && f.Enclose != nil && !f.Algebraic && f.Special == nil:
		return errors.New("it needs Special, since an enclosure would lose the sign of a zero")
	}
	return nil
}

// Of returns the row of op. It panics if there is none, as for a leaf or a cast.
func Of(op formula.Op) *Function {
	f := rows[op]
	if f == nil {
		panic("no such function: " + op)
	}
	return f
}

// All returns the rows, sorted by Op.
func All() []*Function {
	return slices.SortedFunc(maps.Values(rows), func(a, b *Function) int { return cmp.Compare(a.Op, b.Op) })
}

// Named returns the row of a function by its name in C. It panics if there is none.
func Named(name string) *Function {
	for _, f := range rows {
		if f.Spelling.Name == name && !f.Operator {
			return f
		}
	}
	panic("no such function: " + name)
}

// Call is f of the first operands, in type t.
func (f *Function) Call(t number.Type) *formula.Node {
	var operands []*formula.Node
	for i := range f.Arity {
		operands = append(operands, formula.Var(t, i))
	}
	return formula.Apply(f.Op, operands...)
}

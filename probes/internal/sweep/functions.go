package sweep

import (
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
)

// functions applies the library's functions to models. Each is its Taylor series
// about the model's constant term, with Lagrange's remainder. The value there
// comes from the exact reference, so no bound rests on a math library.
type functions struct {
	references map[formula.Op]*exact.Evaluator
}

func newFunctions() *functions { return &functions{references: map[formula.Op]*exact.Evaluator{}} }

// at is op(x), or op(x, y), correctly rounded. If that is undecided it is
// infinite, which makes a model unknown.
func (f *functions) at(op formula.Op, x, y float64) float64 {
	reference := f.references[op]
	if reference == nil {
		args := []*formula.Node{formula.Var(number.F64, 0)}
		if op == formula.Pow {
			args = append(args, formula.Var(number.F64, 1))
		}
		reference = exact.New(formula.Reference{Root: formula.Apply(op, args...)})
		f.references[op] = reference
	}
	v := reference.Eval([3]uint64{math.Float64bits(x), math.Float64bits(y)})
	if v.State != exact.Decided {
		return math.Inf(1)
	}
	return math.Float64frombits(v.Bits)
}

// fit maps a model of x to a model of a formula.
type fit func(x model) model

// constantValue returns the rounded value of a formula without operands, and
// whether that is exact. The value is NaN for any other formula.
func constantValue(n *formula.Node) (value float64, isExact bool) {
	if hasOperand(n) {
		return math.NaN(), false
	}
	v := exact.New(formula.Reference{Root: formula.Cast(number.F64, n)}).Precise([3]uint64{})
	if v.State != exact.Decided {
		return math.NaN(), false
	}
	value = math.Float64frombits(v.Bits)
	return value, v.ULP(v.Bits) == 0 && 1/far < math.Abs(value) && math.Abs(value) < far
}

func hasOperand(n *formula.Node) bool {
	return n.Op == formula.Operand || slices.ContainsFunc(n.Args, hasOperand)
}

// compile returns nil for a formula with integer arithmetic or a jump in it.
func (f *functions) compile(n *formula.Node) fit {
	switch n = bare(n); {
	case !hasOperand(n):
		value, _ := constantValue(n)
		m := constantModel(value).add(tiny(0, 0))
		return func(model) model { return m }
	case !n.Type.IsFloat():
		return nil
	case n.Op == formula.Operand:
		return func(x model) model { return x }
	}
	var args [3]fit
	for i, arg := range n.Args {
		if args[i] = f.compile(arg); args[i] == nil {
			return nil
		}
	}
	a, b, c := args[0], args[1], args[2]
	switch n.Op {
	case formula.Neg:
		return func(x model) model { return a(x).neg() }
	case formula.Abs:
		return func(x model) model { return a(x).abs() }
	case formula.Add:
		return func(x model) model { return a(x).add(b(x)) }
	case formula.Sub:
		return func(x model) model { return a(x).add(b(x).neg()) }
	case formula.Mul:
		return func(x model) model { return a(x).mul(b(x)) }
	case formula.Div:
		return func(x model) model { return a(x).mul(reciprocal(b(x))) }
	case formula.FMA:
		return func(x model) model { return a(x).mul(b(x)).add(c(x)) }
	case formula.Sqrt, formula.Rsqrt, formula.Cbrt:
		exponent := map[formula.Op]float64{formula.Sqrt: 0.5, formula.Rsqrt: -0.5, formula.Cbrt: 1.0 / 3}[n.Op]
		return func(x model) model { return f.root(n.Op, a(x), exponent) }
	case formula.Pow:
		exponent, isConstant := constantValue(n.Args[1])
		return func(x model) model { return f.pow(a(x), b(x), exponent, isConstant) }
	case formula.Exp, formula.Exp2:
		return func(x model) model { return f.exponential(n.Op, a(x)) }
	case formula.Log, formula.Log2:
		return func(x model) model { return f.logarithm(n.Op, a(x)) }
	case formula.Sin, formula.Cos:
		return func(x model) model { return f.sine(n.Op, a(x)) }
	case formula.Tanh:
		return func(x model) model { return f.tanh(a(x)) }
	}
	return nil
}

// nanOrUnknown is the result of a function of a model that is not finite.
func nanOrUnknown(m model) model {
	if m.kind == notANumber {
		return m
	}
	return model{}
}

// ratio is m over its constant term, less one. It is unknown unless it is smaller than limit.
func ratio(m model, limit float64) model {
	if m.kind != finite || !(m.swing() < limit*math.Abs(m.c[0])) {
		return model{}
	}
	return m.offset().mul(constantModel(1 / m.c[0]))
}

// power is m^exponent by the binomial series, given value, that of the constant term.
func power(m model, exponent, value float64) model {
	if !(math.Abs(value) > 1/far) {
		return model{}
	}
	a, term := polynomial{}, value
	for k := range a {
		a[k] = term
		term *= (exponent - float64(k)) / float64(k+1)
	}
	// Within this limit the remainder's factor (1+u)^(exponent-5) is below 2.
	return series(ratio(m, 1/(4*(math.Abs(exponent)+5))), a, 2*math.Abs(term))
}

func reciprocal(m model) model {
	switch m.kind {
	case huge:
		return tiny(m.sign, (1+slack)/m.floor)
	case finite:
		return power(m, -1, 1/m.c[0])
	}
	return m
}

func (f *functions) root(op formula.Op, m model, exponent float64) model {
	switch {
	case m.sign < 0 && op != formula.Cbrt:
		return model{kind: notANumber}
	case m.kind != finite:
		return nanOrUnknown(m)
	}
	return power(m, exponent, f.at(op, m.c[0], 0))
}

// pow is unknown for a NaN, since pow(NaN, 0) and pow(1, NaN) are numbers.
func (f *functions) pow(base, m model, exponent float64, isConstant bool) model {
	switch {
	case base.kind != finite || m.kind != finite:
	case isConstant && base.sign < 0 && exponent != math.Floor(exponent):
		return model{kind: notANumber}
	case isConstant:
		return power(base, exponent, f.at(formula.Pow, base.c[0], exponent))
	case base.sign > 0:
		return f.exponential(formula.Exp, m.mul(f.logarithm(formula.Log, base)))
	}
	return model{}
}

func (f *functions) exponential(op formula.Op, m model) model {
	const beyond = 600 // e^600 is above 2^865
	rate := 1.0
	if op == formula.Exp2 {
		rate = math.Ln2
	}
	switch {
	case m.kind == unknown || m.kind == notANumber:
		return m
	case m.least()*rate > beyond && m.sign > 0:
		return hugeModel(1, 0x1p865)
	case m.least()*rate > beyond:
		return tiny(1, 0x1p-865)
	case m.kind == huge || m.swing() > 0.5:
		return model{}
	}
	a, term := polynomial{}, f.at(op, m.c[0], 0)
	for k := range a {
		a[k] = term
		term *= rate / float64(k+1)
	}
	return series(m.offset(), a, 2*term) // e^0.5 is below 2
}

func (f *functions) logarithm(op formula.Op, m model) model {
	switch {
	case m.sign < 0:
		return model{kind: notANumber}
	case m.kind != finite:
		return nanOrUnknown(m)
	}
	unit := 1.0
	if op == formula.Log2 {
		unit = math.Log2E
	}
	// The remainder's factor (1+u)^-5 is below 2 for |u| up to 1/8.
	a := polynomial{f.at(op, m.c[0], 0), unit, -unit / 2, unit / 3, -unit / 4}
	return series(ratio(m, 0.125), a, 2*unit/5)
}

func (f *functions) sine(op formula.Op, m model) model {
	if m.kind != finite || m.swing() > 1 {
		return nanOrUnknown(m)
	}
	value, slope := f.at(formula.Sin, m.c[0], 0), f.at(formula.Cos, m.c[0], 0)
	if op == formula.Cos {
		value, slope = slope, -value
	}
	return series(m.offset(), polynomial{value, slope, -value / 2, -slope / 6, value / 24}, 1.0/120)
}

func (f *functions) tanh(m model) model {
	switch {
	case m.kind == unknown || m.kind == notANumber:
		return m
	case m.least() > 20: // 1 - tanh(20) is below 2^-56
		return constantModel(m.sign)
	case m.kind == huge || m.swing() > 1:
		return model{}
	}
	t := f.at(formula.Tanh, m.c[0], 0)
	s := 1 - t*t
	a := polynomial{t, s, -t * s, s * (3*t*t - 1) / 3, t * s * (2 - 3*t*t) / 3}
	// The fifth derivative is at most 16. The coefficients after the first come
	// from differences, so their errors are absolute.
	return series(m.offset(), a, 16.0/120).add(tiny(0, 4*slack*m.swing()))
}

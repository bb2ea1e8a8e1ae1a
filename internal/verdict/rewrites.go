package verdict

import (
	"hash/crc32"
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/formula"
)

// Source and code are compared by what their steps compute, not by their shapes. Each step is
// evaluated at a few arbitrary operands, and two steps correspond if they agree there up to a sign
// and a power of two, which a compiler may move about freely. If x*y+z is compiled to fma(y, x, z),
// the instruction corresponds to the sum and its product to x*y: the build fuses.

// trace is the real value of a step at each set of operands. It is NaN where that is not known.
type trace [3]float64

func traceOf(at func(i int) float64) (t trace) {
	for i := range t {
		t[i] = at(i)
	}
	return t
}

func (t trace) times(u trace) trace { return traceOf(func(i int) float64 { return t[i] * u[i] }) }

func (t trace) constant() bool { return t[0] == t[1] && t[1] == t[2] }

var one = trace{1, 1, 1}

// tracer evaluates the steps of formulas.
type tracer struct {
	traces    map[*formula.Node]trace
	tolerance float64 // for constants that the compiler has folded and rounded
}

// steps lists the nodes of a formula, each once, and traces them.
func (tr *tracer) steps(root *formula.Node) []*formula.Node {
	var list []*formula.Node
	seen := map[*formula.Node]bool{}
	var visit func(n *formula.Node)
	visit = func(n *formula.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, arg := range n.Args {
			visit(arg)
		}
		tr.traces[n] = traceOf(func(i int) float64 { return tr.value(n, i) })
		list = append(list, n)
	}
	visit(root)
	return list
}

func (tr *tracer) value(n *formula.Node, i int) float64 {
	arg := func(k int) float64 { return tr.traces[n.Args[k]][i] }
	switch op := n.Op; {
	case op == Unread || !n.Type.IsFloat() && op != formula.Literal && op != formula.Neg:
		return math.NaN()
	case op == formula.Operand:
		return 2 + math.Sin(float64(1+3*i+10*n.Index))
	case op == formula.Literal:
		f, _ := n.Value.Float64()
		return f
	case op == formula.Convert:
		return arg(0)
	case op == formula.Neg:
		return -arg(0)
	case op == formula.Abs:
		return math.Abs(arg(0))
	case op == formula.Add:
		return sum(arg(0), arg(1))
	case op == formula.Sub:
		return sum(arg(0), -arg(1))
	case op == formula.Mul:
		return arg(0) * arg(1)
	case op == formula.Div:
		return arg(0) / arg(1)
	case op == formula.FMA:
		return sum(arg(0)*arg(1), arg(2))
	}
	// Any smooth function will do for the rest, if it is the same in source and code.
	angle := float64(crc32.ChecksumIEEE([]byte(n.Op)) % 1000)
	for k := range n.Args {
		angle += math.Atan(arg(k)) / float64(k+1)
	}
	return 2 + math.Sin(angle)
}

// sum is zero where the terms cancel but for their rounding.
func sum(a, b float64) float64 {
	if math.Abs(a+b) < 0x1p-44*math.Abs(a) {
		return 0
	}
	return a + b
}

// equal reports whether a is scale times b.
func (tr *tracer) equal(a, b trace, scale float64) bool {
	for i := range a {
		if !(math.Abs(a[i]-scale*b[i]) <= tr.tolerance*math.Abs(a[i])) {
			return false
		}
	}
	return true
}

func (tr *tracer) correspond(a, b trace) bool {
	ratio := a[0] / b[0]
	return ratio != 0 && tr.equal(a, b, math.Copysign(math.Exp2(math.Round(math.Log2(math.Abs(ratio)))), ratio))
}

// find returns a step that corresponds to t and is one of ops, or nil.
func (tr *tracer) find(steps []*formula.Node, t trace, ops ...formula.Op) *formula.Node {
	for _, n := range steps {
		if slices.Contains(ops, n.Op) && tr.correspond(tr.traces[n], t) {
			return n
		}
	}
	return nil
}

func multiplies(n *formula.Node) bool { return n.Op == formula.Mul || n.Op == formula.FMA }

// product is that of a step that multiplies.
func (tr *tracer) product(n *formula.Node) trace {
	return tr.traces[n.Args[0]].times(tr.traces[n.Args[1]])
}

var arithmetic = []formula.Op{formula.Add, formula.Sub, formula.Mul, formula.Div, formula.FMA}

// rewrites lists the liberties that turn the written formula into those that the code computes.
func rewrites(written *formula.Node, results []*formula.Node) (found []Liberty) {
	if !written.Type.IsFloat() {
		return nil
	}
	tr := &tracer{traces: map[*formula.Node]trace{}, tolerance: math.Ldexp(1, 3-min(written.Type.Precision(), 24))}
	source := tr.steps(written)
	for _, result := range results {
		code := tr.steps(result)
		for _, n := range code {
			if tr.fuses(source, n) {
				found = append(found, Fuses)
			}
			if tr.usesReciprocal(source, n) {
				found = append(found, UsesReciprocal)
			}
			if tr.widens(source, n) {
				found = append(found, Widens)
			}
		}
		lost := func(n *formula.Node) bool { return tr.lost(n, code) }
		if tr.equal(tr.traces[written], tr.traces[result], 1) && slices.ContainsFunc(source, lost) {
			found = append(found, Reassociates)
		}
	}
	return found
}

// fuses reports whether a step of the code does a product and a sum that the source has apart.
func (tr *tracer) fuses(source []*formula.Node, n *formula.Node) bool {
	return n.Op == formula.FMA && tr.find(source, tr.traces[n], formula.FMA) == nil &&
		tr.find(source, tr.traces[n], formula.Add, formula.Sub) != nil &&
		tr.find(source, tr.product(n), formula.Mul, formula.Div) != nil
}

// usesReciprocal reports whether a step of the code multiplies where the source divides.
func (tr *tracer) usesReciprocal(source []*formula.Node, n *formula.Node) bool {
	if !multiplies(n) || tr.find(source, tr.product(n), formula.Mul) != nil {
		return false
	}
	division := tr.find(source, tr.product(n), formula.Div)
	if division == nil {
		return false
	}
	dividend, divisor := tr.traces[division.Args[0]], tr.traces[division.Args[1]]
	return !tr.correspond(dividend, one) && !tr.correspond(divisor, one) &&
		slices.ContainsFunc(n.Args[:2], func(factor *formula.Node) bool { return tr.correspond(tr.traces[factor].times(divisor), one) })
}

// widens reports whether a step of the code takes a value that the source would have rounded to a narrower type.
func (tr *tracer) widens(source []*formula.Node, n *formula.Node) bool {
	step := tr.find(source, tr.traces[n], arithmetic...)
	if !slices.Contains(arithmetic, n.Op) || step == nil || step.Type.Precision() >= n.Type.Precision() {
		return false
	}
	return slices.ContainsFunc(n.Args, func(arg *formula.Node) bool {
		inner := tr.find(source, tr.traces[arg], arithmetic...)
		return slices.Contains(arithmetic, arg.Op) && inner != nil && inner != step && inner.Type.Precision() < arg.Type.Precision()
	})
}

// lost reports whether the code has nothing that corresponds to a step of the source.
func (tr *tracer) lost(step *formula.Node, code []*formula.Node) bool {
	t := tr.traces[step]
	if !slices.Contains(arithmetic, step.Op) || t.constant() {
		return false
	}
	return !slices.ContainsFunc(code, func(n *formula.Node) bool {
		return tr.correspond(tr.traces[n], t) || multiplies(n) && tr.correspond(tr.product(n), t)
	})
}

package probes

import (
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/expr"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
)

// operation is one row of the catalogue. It gives a probe in each of its types.
type operation struct {
	name  string
	about string
	types []number.Type
	// code is the kernel's expression. In it $name is the language's own function
	// or constant of that name. Without the dollars, it is read as the reference.
	code     string
	stepwise bool
	// exact is the reference as it is shown.
	exact string
	// function is not nil if the reference is one call of it.
	function *function.Function
	// through is the type of a round trip, which each language spells in its own way.
	through number.Type
}

var (
	allFloats  = []number.Type{number.F16, number.F32, number.F64}
	withBFloat = append(allFloats[:3:3], number.BF16)
	wideFloats = []number.Type{number.F32, number.F64}
	integers   = []number.Type{number.I32, number.I64}
)

// operations is the catalogue, in the order that reports keep. A function needs
// no line here: if its row has types, it comes after these.
var operations = withOtherFunctions([]operation{
	{name: "add", about: "addition", types: withBFloat, exact: "x+y", code: "x + y"},
	{name: "sub", about: "subtraction", types: withBFloat, exact: "x-y", code: "x - y"},
	{name: "mul", about: "multiplication", types: withBFloat, exact: "x*y", code: "x * y"},
	{name: "div", about: "division", types: withBFloat, exact: "x/y", code: "x / y"},
	{name: "recip", about: "reciprocal, written as a division", types: allFloats, exact: "1/x", code: "$1 / x"},
	callOf(formula.Sqrt), callOf(formula.Rsqrt), callOf(formula.FMA),
	{name: "std_sqrt", about: "square root, spelt std::sqrt", types: wideFloats, exact: "sqrt(x)", code: "${std::sqrt}(x)"},
	{name: "inv_sqrt", about: "a division by a square root", types: wideFloats, exact: "1/sqrt(x)", code: "$1 / $sqrt(x)"},
	{name: "div_const", about: "division by a constant", types: wideFloats, exact: "x/13", code: "x / ${13}"},
	callOf(formula.Exp), callOf(formula.Exp2), callOf(formula.Log), callOf(formula.Log2),
	callOf(formula.Sin), callOf(formula.Cos), callOf(formula.Tanh), callOf(formula.Cbrt), callOf(formula.Pow),
	{
		name: "mul_add", about: "does the compiler fuse a product and a sum?", types: wideFloats,
		exact: "x*y+z", code: "x * y + z", stepwise: true,
	},
	{
		name: "reassoc", about: "does the compiler reorder sums?", types: wideFloats,
		exact: "((x+y)-x)-y", code: "((x + y) - x) - y", stepwise: true,
	},
	callOf(formula.IsNaN),
	{
		name: "ipow", about: "integer power through double, truncated", types: integers,
		exact: "pow(x, y)", code: "(T)$pow((double)x, (double)y)",
	},
	{
		name: "floor_div", about: "floor of the quotient in double", types: integers,
		exact: "floor(x/y)", code: "(T)$floor((double)x / (double)y)",
	},
	roundTrip(number.F16, "half"), roundTrip(number.BF16, "bfloat16"),
})

// callOf is the operation that calls a function on the operands.
func callOf(op formula.Op) operation {
	f := function.Of(op)
	call := f.Spelling.Name + "(" + strings.Join(strings.Split(formula.OperandNames[:f.Arity], ""), ", ") + ")"
	o := operation{name: f.Spelling.Name, about: f.About, types: f.Types, exact: call, code: "$" + call, function: f}
	if f.Predicate {
		o.code, o.stepwise = o.code+" ? $1 : $0", true
	}
	return o
}

func roundTrip(through number.Type, name string) operation {
	code := "(float)(" + name + ")x"
	return operation{
		name: "via_" + through.String(), about: "conversion to " + through.String() + " and back", types: []number.Type{number.F32},
		exact: code, code: code, stepwise: true, through: through,
	}
}

func withOtherFunctions(listed []operation) []operation {
	for _, f := range function.All() {
		if f.Types != nil && !slices.ContainsFunc(listed, func(o operation) bool { return o.function == f }) {
			listed = append(listed, callOf(f.Op))
		}
	}
	return listed
}

func (o operation) reference(t number.Type) formula.Reference {
	if o.function != nil {
		return formula.Reference{Root: o.function.Call(t), Stepwise: o.stepwise}
	}
	text := os.Expand(o.code, func(name string) string { return name })
	reference, err := expr.Parse(text, expr.Options{Type: t, Stepwise: o.stepwise})
	if err != nil {
		panic(err) // the text is part of the program
	}
	return reference
}

func (o operation) probe(t number.Type) Probe {
	return Probe{
		Name:  o.name + "." + t.String(),
		Exact: o.exact,
		Signature: kernel.Signature{
			Symbol:    "fm_" + o.name + "_" + t.String(),
			Type:      t,
			Arity:     expr.Arity(o.exact),
			Reference: o.reference(t),
		},
	}
}

// LatestCatalogue is the number of the catalogue that holds every built-in probe.
const LatestCatalogue = 2

// firstCatalogue never changes, so that a matrix keeps selecting the same probes.
var firstCatalogue = map[number.Type]string{
	number.F16: firstBasic, number.F32: firstBasic + firstWide, number.F64: firstBasic + firstWide,
	number.I32: firstInteger, number.I64: firstInteger,
}

const (
	firstBasic   = " add sub mul div recip sqrt rsqrt fma "
	firstWide    = " std_sqrt inv_sqrt div_const exp exp2 log log2 sin cos tanh cbrt pow mul_add reassoc isnan "
	firstInteger = " ipow floor_div "
)

// Since is the number of the first catalogue that holds p. It is 1 for a user's expression.
func (p Probe) Since() int {
	name, _ := splitProbeName(p.Name)
	if p.Code != "" || strings.Contains(firstCatalogue[p.Type], " "+name+" ") {
		return 1
	}
	return LatestCatalogue
}

// Catalogue returns the probes of catalogue 1, by operation and then by type.
func Catalogue() []Probe { return inFirstCatalogue(catalogue()) }

// All returns every built-in probe, in the same order.
func All() []Probe { return slices.Clone(catalogue()) }

func inFirstCatalogue(list []Probe) []Probe {
	return slices.DeleteFunc(slices.Clone(list), func(p Probe) bool { return p.Since() > 1 })
}

var catalogue = sync.OnceValue(func() []Probe {
	var all []Probe
	for _, o := range operations {
		for _, t := range o.types {
			all = append(all, o.probe(t))
		}
	}
	return all
})

// operation finds the row that p came from. A user's expression has none.
func (p Probe) operation() (operation, bool) {
	name, _ := splitProbeName(p.Name)
	i := slices.IndexFunc(operations, func(o operation) bool { return o.name == name })
	if p.Code != "" || i < 0 {
		return operation{}, false
	}
	return operations[i], true
}

// Description says in a few words what p is.
func (p Probe) Description() string {
	if o, ok := p.operation(); ok {
		return o.about
	}
	return "your own expression"
}

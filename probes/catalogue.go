package probes

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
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
}

var (
	allFloats  = []number.Type{number.F16, number.F32, number.F64}
	wideFloats = []number.Type{number.F32, number.F64}
	integers   = []number.Type{number.I32, number.I64}
)

// operations is the catalogue, in the order that reports keep. A function needs
// no line here: if its row has types, it comes after these.
var operations = withOtherFunctions([]operation{
	{name: "add", about: "addition", types: allFloats, exact: "x+y", code: "x + y"},
	{name: "sub", about: "subtraction", types: allFloats, exact: "x-y", code: "x - y"},
	{name: "mul", about: "multiplication", types: allFloats, exact: "x*y", code: "x * y"},
	{name: "div", about: "division", types: allFloats, exact: "x/y", code: "x / y"},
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

func visitNodes(n *formula.Node, visit func(*formula.Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, arg := range n.Args {
		visitNodes(arg, visit)
	}
}

// Catalogue returns the built-in probes, by operation and then by type.
func Catalogue() []Probe { return slices.Clone(catalogue()) }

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

// Select returns the probes that patterns name, among the catalogue's and own,
// in the patterns' order and each once. A pattern is NAME.TYPE, where either
// part may be a glob, or a bare NAME for all its types.
func Select(patterns []string, own []Probe) ([]Probe, error) {
	known := append(Catalogue(), own...)
	byName := map[string][]Probe{}
	for _, p := range known {
		name, _ := splitProbeName(strings.ToLower(p.Name))
		byName[name] = append(byName[name], p)
	}
	var chosen []Probe
	seen := map[string]bool{}
	for _, pattern := range patterns {
		pattern = strings.TrimSpace(pattern)
		// Only a glob or a mistake needs a look at every probe.
		name, _ := splitProbeName(strings.ToLower(pattern))
		candidates, ok := byName[name]
		if !ok {
			candidates = known
		}
		matches, err := matchProbes(pattern, candidates)
		if err != nil {
			return nil, err
		}
		for _, p := range matches {
			if !seen[p.Name] {
				seen[p.Name] = true
				chosen = append(chosen, p)
			}
		}
	}
	return chosen, nil
}

func matchProbes(pattern string, known []Probe) ([]Probe, error) {
	if pattern == "" {
		return nil, fmt.Errorf("a probe's name is empty: use NAME.TYPE, such as sqrt.f32")
	}
	nameGlob, typeGlob := splitProbeName(pattern)
	if t, err := number.ParseType(typeGlob); err == nil {
		typeGlob = t.String()
	}
	for _, glob := range []string{nameGlob, typeGlob} {
		if _, err := path.Match(glob, ""); err != nil {
			return nil, fmt.Errorf("probe %q is not a valid glob: check its brackets and backslashes", pattern)
		}
	}
	named := slices.DeleteFunc(slices.Clone(known), func(p Probe) bool {
		name, _ := splitProbeName(p.Name)
		return !globMatches(nameGlob, name)
	})
	// Case matters only where it tells two of the user's expressions apart.
	if exact := slices.DeleteFunc(slices.Clone(named), func(p Probe) bool {
		return !strings.HasPrefix(p.Name, nameGlob+".")
	}); len(exact) > 0 {
		named = exact
	}
	var matches []Probe
	var otherTypes []string
	for _, p := range named {
		if globMatches(typeGlob, p.Type.String()) {
			matches = append(matches, p)
		} else if !slices.Contains(otherTypes, p.Type.String()) {
			otherTypes = append(otherTypes, p.Type.String())
		}
	}
	switch {
	case len(matches) > 0:
		return matches, nil
	case len(named) > 0:
		return nil, fmt.Errorf("unknown probe %q: %s has the types %s%s",
			pattern, nameGlob, strings.Join(otherTypes, ", "), nearestProbe(nameGlob, typeGlob, named))
	}
	return nil, fmt.Errorf("unknown probe %q%s", pattern, nearestProbe(nameGlob, typeGlob, known))
}

// nearestProbe suggests a name in the form that was typed, with a type or without.
func nearestProbe(name, typeName string, known []Probe) string {
	var bare, full []string
	for _, p := range known {
		own, _ := splitProbeName(p.Name)
		bare, full = append(bare, own), append(full, p.Name)
	}
	switch {
	case typeName == "*":
		return suggest.Hint(name, append(bare, full...)) // sqrt_f32 is nearest to a full name
	case suggest.Hint(name, bare) == "":
		return "" // a shared type alone does not make two names alike
	}
	return suggest.Hint(name+"."+typeName, full)
}

// splitProbeName splits NAME.TYPE. A bare NAME has the type *.
func splitProbeName(full string) (name, typeName string) {
	if i := strings.LastIndexByte(full, '.'); i >= 0 {
		return full[:i], full[i+1:]
	}
	return full, "*"
}

func globMatches(glob, name string) bool {
	ok, _ := path.Match(strings.ToLower(glob), strings.ToLower(name)) // the glob has been checked
	return ok
}

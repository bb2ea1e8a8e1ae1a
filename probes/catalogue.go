package probes

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
)

// operation is one row of the catalogue. It gives a probe in each of its types.
type operation struct {
	name  string
	about string
	types []number.Type
	// exact is the reference as text, and build the same as a tree.
	exact    string
	build    func(x, y, z *formula.Node) *formula.Node
	stepwise bool
	// code is the kernel's expression. In it $name is the language's own
	// function or constant of that name: see dialect.
	code string
}

var (
	allFloats  = []number.Type{number.F16, number.F32, number.F64}
	wideFloats = []number.Type{number.F32, number.F64}
	integers   = []number.Type{number.I32, number.I64}
)

var operations = []operation{
	{name: "add", about: "addition", types: allFloats, exact: "x+y", code: "x + y", build: binaryOp(formula.Add)},
	{name: "sub", about: "subtraction", types: allFloats, exact: "x-y", code: "x - y", build: binaryOp(formula.Sub)},
	{name: "mul", about: "multiplication", types: allFloats, exact: "x*y", code: "x * y", build: binaryOp(formula.Mul)},
	{name: "div", about: "division", types: allFloats, exact: "x/y", code: "x / y", build: binaryOp(formula.Div)},
	{
		name: "recip", about: "reciprocal, written as a division", types: allFloats, exact: "1/x", code: "$1 / x",
		build: func(x, _, _ *formula.Node) *formula.Node {
			return formula.Apply(formula.Div, formula.Int(x.Type, 1), x)
		},
	},
	mathFunction(formula.Sqrt, "square root", allFloats),
	mathFunction(formula.Rsqrt, "reciprocal square root, as one function", allFloats),
	{
		name: "fma", about: "fused multiply-add", types: allFloats, exact: "fma(x, y, z)", code: "$fma(x, y, z)",
		build: func(x, y, z *formula.Node) *formula.Node { return formula.Apply(formula.FMA, x, y, z) },
	},
	{
		name: "std_sqrt", about: "square root, spelt std::sqrt", types: wideFloats, exact: "sqrt(x)",
		code: "${std::sqrt}(x)", build: unaryOp(formula.Sqrt),
	},
	{
		name: "inv_sqrt", about: "a division by a square root", types: wideFloats, exact: "1/sqrt(x)", code: "$1 / $sqrt(x)",
		build: func(x, _, _ *formula.Node) *formula.Node {
			return formula.Apply(formula.Div, formula.Int(x.Type, 1), formula.Apply(formula.Sqrt, x))
		},
	},
	{
		name: "div_const", about: "division by a constant", types: wideFloats, exact: "x/13", code: "x / ${13}",
		build: func(x, _, _ *formula.Node) *formula.Node {
			return formula.Apply(formula.Div, x, formula.Int(x.Type, 13))
		},
	},
	mathFunction(formula.Exp, "exponential", wideFloats),
	mathFunction(formula.Exp2, "base-2 exponential", wideFloats),
	mathFunction(formula.Log, "natural logarithm", wideFloats),
	mathFunction(formula.Log2, "base-2 logarithm", wideFloats),
	mathFunction(formula.Sin, "sine", wideFloats),
	mathFunction(formula.Cos, "cosine", wideFloats),
	mathFunction(formula.Tanh, "hyperbolic tangent", wideFloats),
	mathFunction(formula.Cbrt, "cube root", wideFloats),
	{name: "pow", about: "power", types: wideFloats, exact: "pow(x, y)", code: "$pow(x, y)", build: binaryOp(formula.Pow)},
	{
		name: "mul_add", about: "does the compiler fuse a product and a sum?", types: wideFloats,
		exact: "x*y+z", code: "x * y + z", stepwise: true,
		build: func(x, y, z *formula.Node) *formula.Node {
			return formula.Apply(formula.Add, formula.Apply(formula.Mul, x, y), z)
		},
	},
	{
		name: "reassoc", about: "does the compiler reorder sums?", types: wideFloats,
		exact: "((x+y)-x)-y", code: "((x + y) - x) - y", stepwise: true,
		build: func(x, y, _ *formula.Node) *formula.Node {
			return formula.Apply(formula.Sub, formula.Apply(formula.Sub, formula.Apply(formula.Add, x, y), x), y)
		},
	},
	{
		name: "isnan", about: "does the compiler assume that there is no NaN?", types: wideFloats,
		exact: "isnan(x)", code: "$isnan(x) ? $1 : $0", stepwise: true, build: unaryOp(formula.IsNaN),
	},
	{
		name: "ipow", about: "integer power through double, truncated", types: integers,
		exact: "pow(x, y)", code: "(T)$pow((double)x, (double)y)",
		build: func(x, y, _ *formula.Node) *formula.Node {
			return formula.Cast(x.Type, inDouble(formula.Pow, x, y))
		},
	},
	{
		name: "floor_div", about: "floor of the quotient in double", types: integers,
		exact: "floor(x/y)", code: "(T)$floor((double)x / (double)y)",
		build: func(x, y, _ *formula.Node) *formula.Node {
			return formula.Cast(x.Type, formula.Apply(formula.Floor, inDouble(formula.Div, x, y)))
		},
	},
}

// mathFunction is the row of a library function of one operand.
func mathFunction(op formula.Op, about string, types []number.Type) operation {
	name := string(op)
	return operation{name: name, about: about, types: types, exact: name + "(x)", code: "$" + name + "(x)", build: unaryOp(op)}
}

func unaryOp(op formula.Op) func(x, y, z *formula.Node) *formula.Node {
	return func(x, _, _ *formula.Node) *formula.Node { return formula.Apply(op, x) }
}

func binaryOp(op formula.Op) func(x, y, z *formula.Node) *formula.Node {
	return func(x, y, _ *formula.Node) *formula.Node { return formula.Apply(op, x, y) }
}

func inDouble(op formula.Op, x, y *formula.Node) *formula.Node {
	return formula.Apply(op, formula.Cast(number.F64, x), formula.Cast(number.F64, y))
}

func (o operation) probe(t number.Type) Probe {
	root := o.build(formula.Var(t, 0), formula.Var(t, 1), formula.Var(t, 2))
	arity := 0
	visitNodes(root, func(n *formula.Node) {
		if n.Op == formula.Operand {
			arity = max(arity, n.Index+1)
		}
	})
	return Probe{
		Name:  o.name + "." + t.String(),
		Exact: o.exact,
		Signature: kernel.Signature{
			Symbol:    "fm_" + o.name + "_" + t.String(),
			Type:      t,
			Arity:     arity,
			Reference: formula.Reference{Root: root, Stepwise: o.stepwise},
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
func Catalogue() []Probe {
	var all []Probe
	for _, o := range operations {
		for _, t := range o.types {
			all = append(all, o.probe(t))
		}
	}
	return all
}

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
	var chosen []Probe
	seen := map[string]bool{}
	for _, pattern := range patterns {
		matches, err := matchProbes(strings.TrimSpace(pattern), known)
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

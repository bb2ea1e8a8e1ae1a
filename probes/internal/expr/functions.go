package expr

import (
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/function"
)

// recip is 1/x as a function. No formula holds it.
const recip formula.Op = "recip"

// spelling is one name of a function, of recip or of a cast.
type spelling struct {
	op    formula.Op
	arity int
	// typ is that of its parameters and its result, or zero if it is overloaded.
	typ number.Type
	// plain marks an overloaded name that takes doubles in C.
	plain bool
	// integral marks an overloaded name that keeps integers as they are.
	integral  bool
	long      bool // it takes a long double
	predicate bool // it gives an int
}

// functionNames are the names of the C library, from which the others derive.
func functionNames() (names []string) {
	for _, f := range function.All() {
		if !f.Operator {
			names = append(names, f.Spelling.Name)
		}
	}
	return slices.Sorted(slices.Values(names))
}

var spellings = func() map[string]spelling {
	const f16, f32, f64 = number.F16, number.F32, number.F64
	all := map[string]spelling{"abs": {op: formula.Abs, arity: 1, integral: true}}
	add := func(s spelling, names map[string]number.Type) {
		for name, t := range names {
			s.typ = t
			all[name] = s
		}
	}
	add(spelling{op: recip, arity: 1}, map[string]number.Type{"recip": 0, "hrcp": f16, "__frcp_rn": f32, "__drcp_rn": f64})
	add(spelling{op: formula.Convert, arity: 1}, map[string]number.Type{
		"__float2half": f16, "__float2half_rn": f16, "__double2half": f16, "__half2float": f32,
		"__float2bfloat16": number.BF16, "__float2bfloat16_rn": number.BF16, "__double2bfloat16": number.BF16, "__bfloat162float": f32,
	})
	for _, f := range function.All() {
		s, name := spelling{op: f.Op, arity: f.Arity, predicate: f.Predicate}, f.Spelling.Name
		add(s, f.Aliases)
		if f.Spelling.Half != "" {
			add(s, map[string]number.Type{f.Spelling.Half: f16})
		}
		if f.Operator {
			continue
		}
		add(s, map[string]number.Type{
			name + "f16": f16, "h" + name: f16, name + "f": f32, name + "f32": f32, "__" + name + "f": f32, name + "f64": f64,
		})
		plain, long := s, s
		plain.plain, long.long, long.typ = true, true, f64
		all[name], all[name+"l"] = plain, long
	}
	return all
}()

var namespaces = []string{"::", "cl::", "cuda::", "std::", "sycl::", "ext::oneapi::", "experimental::", "native::", "half_precision::"}

func unqualified(name string) string {
	for _, namespace := range namespaces {
		name = strings.TrimPrefix(name, namespace)
	}
	return name
}

func findFunction(name string) (spelling, bool) {
	if bare, ok := strings.CutPrefix(name, "__builtin_"); ok {
		f, found := spellings[bare]
		if f.plain && !f.predicate {
			f.typ = number.F64 // builtins are not overloaded
		}
		return f, found
	}
	bare := strings.TrimPrefix(strings.TrimPrefix(unqualified(name), "native_"), "half_")
	f, found := spellings[bare]
	f.plain = f.plain && bare == name
	return f, found
}

// parameterType follows C++: an integer among the arguments counts as a double.
func (p *parser) parameterType(f spelling, args []*formula.Node) number.Type {
	switch {
	case f.typ == number.F16 && args[0].Type == number.BF16 && f.op != formula.Convert:
		return number.BF16 // CUDA overloads its functions of __half
	case f.typ != 0:
		return f.typ
	case f.integral:
		return args[0].Type
	case f.plain && p.PlainC:
		return number.F64
	}
	t := args[0].Type
	for _, arg := range args {
		if !arg.Type.IsFloat() {
			return number.F64
		}
		t = common(t, arg.Type)
	}
	return t
}

func (p *parser) apply(f spelling, args []*formula.Node) *formula.Node {
	t := p.parameterType(f, args)
	if f.op == formula.Convert {
		return p.explicit(t, args[0])
	}
	for i, arg := range args {
		args[i] = p.convert(t, arg)
	}
	switch {
	case f.op == recip:
		return formula.Apply(formula.Div, formula.Int(t, 1), args[0])
	case f.predicate:
		return truth(formula.Apply(f.op, args...))
	}
	return formula.Apply(f.op, args...)
}

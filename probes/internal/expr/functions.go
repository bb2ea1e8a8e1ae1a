package expr

import (
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// recip is 1/x as a function. No formula holds it.
const recip formula.Op = "recip"

// function is one spelling of an operation.
type function struct {
	op formula.Op
	// typ is that of its parameters and its result, or zero if it is overloaded.
	typ number.Type
	// plain marks an overloaded name that takes doubles in C.
	plain bool
	// integral marks an overloaded name that keeps integers as they are.
	integral bool
	long     bool // it takes a long double
}

func (f function) arity() int {
	switch f.op {
	case formula.FMA:
		return 3
	case formula.Pow, formula.Add, formula.Sub, formula.Mul, formula.Div:
		return 2
	}
	return 1
}

// functionNames are the names of the C library, from which the others derive.
var functionNames = strings.Fields("sqrt rsqrt cbrt exp exp2 log log2 sin cos tanh pow fma fabs floor isnan")

var functions = spellings()

func spellings() map[string]function {
	f16, f32, f64 := number.F16, number.F32, number.F64
	all := map[string]function{
		"abs": {op: formula.Abs, integral: true}, "labs": {op: formula.Abs, typ: number.I64}, "llabs": {op: formula.Abs, typ: number.I64},
		// OpenCL and SYCL.
		"divide": {op: formula.Div}, "recip": {op: recip},
		// CUDA and HIP.
		"fdividef": {op: formula.Div, typ: f32}, "__fdividef": {op: formula.Div, typ: f32},
		"hrcp": {op: recip, typ: f16}, "__frsqrt_rn": {op: formula.Rsqrt, typ: f32},
		"__fmaf_rn": {op: formula.FMA, typ: f32}, "__fma_rn": {op: formula.FMA, typ: f64},
		"__hfma": {op: formula.FMA, typ: f16}, "__habs": {op: formula.Abs, typ: f16},
		"__hneg": {op: formula.Neg, typ: f16}, "__hisnan": {op: formula.IsNaN, typ: f16},
		"__float2half": {op: formula.Convert, typ: f16}, "__float2half_rn": {op: formula.Convert, typ: f16},
		"__double2half": {op: formula.Convert, typ: f16}, "__half2float": {op: formula.Convert, typ: f32},
	}
	for _, name := range functionNames {
		op := formula.Op(name)
		if name == "fabs" {
			op = formula.Abs
		}
		all[name] = function{op: op, plain: true}
		all[name+"l"] = function{op: op, typ: f64, long: true}
		for spelling, t := range map[string]number.Type{
			name + "f16": f16, "h" + name: f16, name + "f": f32, name + "f32": f32, "__" + name + "f": f32, name + "f64": f64,
		} {
			all[spelling] = function{op: op, typ: t}
		}
	}
	for name, op := range map[string]formula.Op{
		"add": formula.Add, "sub": formula.Sub, "mul": formula.Mul, "div": formula.Div, "sqrt": formula.Sqrt, "rcp": recip,
	} {
		all["__f"+name+"_rn"] = function{op: op, typ: f32}
		all["__d"+name+"_rn"] = function{op: op, typ: f64}
		if f := (function{op: op, typ: f16}); f.arity() == 2 {
			all["__h"+name], all["__h"+name+"_rn"] = f, f
		}
	}
	return all
}

var namespaces = []string{"::", "cl::", "cuda::", "std::", "sycl::", "native::", "half_precision::"}

func unqualified(name string) string {
	for _, namespace := range namespaces {
		name = strings.TrimPrefix(name, namespace)
	}
	return name
}

func findFunction(name string) (function, bool) {
	if bare, ok := strings.CutPrefix(name, "__builtin_"); ok {
		f, found := functions[bare]
		if f.plain && f.op != formula.IsNaN {
			f.typ = number.F64 // builtins are not overloaded
		}
		return f, found
	}
	bare := strings.TrimPrefix(strings.TrimPrefix(unqualified(name), "native_"), "half_")
	f, found := functions[bare]
	f.plain = f.plain && bare == name
	return f, found
}

// parameterType follows C++: an integer among the arguments counts as a double.
func (p *parser) parameterType(f function, args []*formula.Node) number.Type {
	switch {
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

func (p *parser) apply(f function, args []*formula.Node) *formula.Node {
	t := p.parameterType(f, args)
	if f.op == formula.Convert {
		return cast(t, args[0])
	}
	for i, arg := range args {
		args[i] = p.convert(t, arg)
	}
	switch f.op {
	case recip:
		return formula.Apply(formula.Div, formula.Int(t, 1), args[0])
	case formula.IsNaN:
		return formula.Cast(number.I32, formula.Apply(f.op, args...))
	}
	return formula.Apply(f.op, args...)
}

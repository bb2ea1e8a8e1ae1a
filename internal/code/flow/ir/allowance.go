package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// String names the flags that are set.
func (f Flags) String() string {
	var names []string
	for i, name := range FlagNames {
		if f>>i&1 != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

// permit names what gives an instruction one of some flags, or is empty if nothing does.
func (w *walk) permit(in *Instruction, wanted Flags) string {
	if name := ((in.Flags | w.defaults.Flags) & wanted).String(); name != "" {
		return name
	}
	return w.context.Relaxed
}

func (w *walk) mode(in *Instruction, t number.Type) flow.Mode {
	return flow.Mode{
		Rounding:    max(in.Rounding, w.defaults.Rounding[t]),
		Flush:       w.defaults.Flush[t],
		Fusable:     w.permit(in, Contract|Reassociate) != "",
		Reorderable: w.permit(in, Reassociate) != "",
		Assumes:     w.permit(in, NoNaN|NoInf|NoSignedZero),
	}
}

// looseningFlags let a compiler put something less accurate in the place of one operation.
var looseningFlags = map[formula.Op]Flags{
	formula.Div:  Reciprocal | Approximate,
	formula.Sqrt: Approximate,
	formula.FMA:  Reassociate, // it may be split
}

// arithmetic is an IEEE operation, unless something allows it a larger error.
func (w *walk) arithmetic(in *Instruction, op formula.Op, args []*flow.Value) *flow.Value {
	t := in.Type.Float
	if t == 0 {
		return nil
	}
	if allowance := w.allowance(in, op, t); allowance != "" {
		return w.Allowance(in.Mnemonic+" "+allowance, t, args...)
	}
	return w.IEEE(op, t, w.mode(in, t), args...)
}

func (w *walk) allowance(in *Instruction, op formula.Op, t number.Type) string {
	if in.MaxError > 0.5 {
		return fmt.Sprintf("with %s %g", in.MaxErrorBy, in.MaxError)
	}
	if flags := looseningFlags[op]; flags != 0 && w.permit(in, flags) != "" {
		return "under " + w.permit(in, flags)
	}
	precise := op == formula.Div && w.context.PreciseDivide || op == formula.Sqrt && w.context.PreciseSqrt
	loose := t == number.F16 || t == number.F32 && !precise
	if w.module.SPIR && in.MaxError == 0 && loose && (op == formula.Div || op == formula.Sqrt) {
		return "under OpenCL's allowance for " + t.String()
	}
	return ""
}

func (w *walk) compare(in *Instruction, r flow.Relations, a, b *flow.Value) *flow.Value {
	if flag := w.permit(in, NoNaN|NoInf); flag != "" {
		return w.Opaque(in.Mnemonic+" under "+flag, 1, a, b)
	}
	return w.Compare(r, in.Args[0].Type.Float, a, b)
}

var (
	// exactBuiltins round correctly, but where allowance says otherwise.
	exactBuiltins = map[string]formula.Op{
		"sqrt": formula.Sqrt, "fma": formula.FMA, "floor": formula.Floor,
		"fadd": formula.Add, "fsub": formula.Sub, "fmul": formula.Mul, "fdiv": formula.Div,
	}
	// looseBuiltins have an error bound above half an ULP in OpenCL, in every type.
	looseBuiltins = strings.Fields(`acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt cos cosh cospi
		erfc erf exp exp2 exp10 expm1 hypot lgamma log log2 log10 log1p pow pown powr rootn rsqrt sin sinh sinpi tan tanh
		tanpi tgamma mad degrees radians`)
	// auxiliaryBuiltins are exact, but are not among the operations of a reference.
	auxiliaryBuiltins = strings.Fields("ceil copysign fdim fmax fmin fmod ldexp remainder rint round trunc minnum maxnum minimum maximum")
)

func isBuiltin(name string) bool {
	return exactBuiltins[name] != "" || name == "fabs" || name == "isnan" || isLoose(name) || slices.Contains(auxiliaryBuiltins, name)
}

func isLoose(name string) bool {
	return strings.HasPrefix(name, "native_") || strings.HasPrefix(name, "half_") || slices.Contains(looseBuiltins, name)
}

// builtin is one lane of OpenCL's function of a name, or nil if that is not modelled.
func (w *walk) builtin(in *Instruction, name string, args []*flow.Value) *flow.Value {
	t := in.Type.Float
	switch {
	case len(args) == 0:
	case name == "isnan" && in.Type.Lanes == 1:
		return w.Resize(w.compare(in, flow.Unordered, args[0], args[0]), in.Type.Bits)
	case t == 0:
	case name == "fabs":
		return w.Abs(args[0])
	case exactBuiltins[name] != "":
		return w.arithmetic(in, exactBuiltins[name], args)
	case slices.Contains(auxiliaryBuiltins, name):
		return w.Auxiliary(name, t.Bits(), args...)
	case in.MaxError > 0.5:
		return w.Allowance(fmt.Sprintf("%s with %s %g", name, in.MaxErrorBy, in.MaxError), t, args...)
	case isLoose(name) && in.MaxError == 0:
		return w.Allowance(name+" under OpenCL's allowance", t, args...)
	}
	return nil
}

package flow

import (
	"regexp"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Function is a function of the C maths library, or a vector form of one. It
// takes and returns only floats, and changes nothing but errno.
type Function struct {
	Name   string // as it is called
	Stem   string // such as exp
	Type   number.Type
	Arity  int
	Vector bool
}

var libraryArities = func() map[string]int {
	arities := map[string]int{"fma": 3}
	for _, stem := range strings.Fields(`sqrt cbrt invsqrt rsqrt exp exp2 exp10 expm1 log log2 log10 log1p logb
		sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc tgamma
		fabs floor ceil trunc round roundeven rint nearbyint`) {
		arities[stem] = 1
	}
	for _, stem := range strings.Fields("pow atan2 hypot fmod remainder fmin fmax fdim copysign nextafter") {
		arities[stem] = 2
	}
	return arities
}()

var (
	vectorABIName = regexp.MustCompile(`^_ZGV[a-z]N(?:\d+|x)v+_(\w+)$`)
	svmlName      = regexp.MustCompile(`^__svml_([a-z0-9]+?)(?:1|2|4|8|16|32)(?:_[a-z0-9_]+)?$`)
	finiteName    = regexp.MustCompile(`^__(\w+)_finite$`)
)

// LibraryFunction recognises a maths function by its symbol.
func LibraryFunction(name string) (Function, bool) {
	f := Function{Name: name, Stem: name}
	for _, form := range []*regexp.Regexp{vectorABIName, svmlName, finiteName} {
		if match := form.FindStringSubmatch(f.Stem); match != nil {
			f.Stem, f.Vector = match[1], f.Vector || form != finiteName
		}
	}
	for _, form := range []struct {
		suffix string
		t      number.Type
	}{{"", number.F64}, {"f", number.F32}, {"f16", number.F16}} {
		if stem, ok := strings.CutSuffix(f.Stem, form.suffix); ok && libraryArities[stem] > 0 {
			f.Stem, f.Type, f.Arity = stem, form.t, libraryArities[stem]
			return f, true
		}
	}
	return Function{}, false
}

// exactFunctions are those that C's Annex F binds to IEEE operations.
var exactFunctions = map[string]formula.Op{"sqrt": formula.Sqrt, "fma": formula.FMA, "floor": formula.Floor, "fabs": formula.Abs}

// Library is one lane of the result of a maths function whose code is not at hand.
func (g *Graph) Library(f Function, args ...*Value) *Value {
	if op, ok := exactFunctions[f.Stem]; ok && !f.Vector {
		return g.Trusted(f.Name, g.IEEE(op, f.Type, Mode{}, args...))
	}
	return g.External(f.Name, f.Type.Bits(), args...)
}

// Trusted is the result of a function whose code is not at hand, but which is
// specified to compute meaning. A Reading that rests on it is Provisional.
func (g *Graph) Trusted(name string, meaning *Value) *Value {
	if meaning.by == g.mnemonic {
		meaning.by = name // it says more than the call instruction does
	}
	return g.compute(Node{Kind: Call, Bits: meaning.Bits, Name: name, Const: 1}, meaning)
}

// External is the result of any other function whose code is not at hand. If the
// function may write memory or change the rounding mode, Fail as well.
func (g *Graph) External(name string, bits int, args ...*Value) *Value {
	return g.compute(Node{Kind: Call, Bits: bits, Name: name}, args...)
}

// equivalent is the operation that a Sequence or an exact library call equals, or nil.
func (v *Value) equivalent() *Value {
	if v.Kind == Sequence || v.Kind == Call && v.Const == 1 {
		return v.Args[0]
	}
	return nil
}

package asm

import (
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// conversions are the run-time library's, for processors without binary16 or bfloat16.
var conversions = map[string]struct{ to, from number.Type }{
	"__extendhfsf2": {number.F32, number.F16},
	"__extendhfdf2": {number.F64, number.F16},
	"__truncsfhf2":  {number.F16, number.F32},
	"__truncdfhf2":  {number.F16, number.F64},
	"__extendbfsf2": {number.F32, number.BF16},
	"__truncsfbf2":  {number.BF16, number.F32},
	"__truncdfbf2":  {number.BF16, number.F64},
}

var nanTests = map[string]number.Type{"__isnan": number.F64, "isnan": number.F64, "__isnanf": number.F32, "isnanf": number.F32}

var (
	fills  = []string{"memset", "_intel_fast_memset"}
	copies = []string{"memcpy", "memmove", "_intel_fast_memcpy"}
	aborts = []string{"__stack_chk_fail", "abort"}
)

// pure reports whether a function outside C's own returns floats and changes nothing else.
func pure(name string) bool {
	return strings.HasPrefix(name, "__svml_") || name == "__powidf2" || name == "__powisf2"
}

// library follows a call of a function whose code is not at hand. Registers that
// it may clobber keep their values, since the caller will not read them.
func (w *Walk) library(name string) {
	t := w.file.target
	integer := func(i int) *flow.Value { return w.Get(t.Integers[i], 64) }
	switch {
	case slices.Contains(aborts, name):
		w.Stop()
	case slices.Contains(fills, name):
		w.Fill(integer(0), integer(1), integer(2))
		w.Set(t.Result, integer(0))
	case slices.Contains(copies, name):
		w.Copy(integer(0), integer(1), integer(2))
		w.Set(t.Result, integer(0))
	case w.maths(name):
		w.code.Instructions = append(w.code.Instructions, name)
	default:
		w.Fail("the code calls " + name + ", whose code was not read")
	}
}

// maths follows a function that only computes a result from its arguments, and
// reports whether this is one.
func (w *Walk) maths(name string) bool {
	t := w.file.target
	floats := func(n, bits int) []*flow.Value {
		args := make([]*flow.Value, n)
		for i := range args {
			args[i] = w.Get(t.Floats[i], bits)
		}
		return args
	}
	scalar := func(v *flow.Value) { w.Set(t.Floats[0], w.Insert(w.Opaque(name, t.VectorBits), 0, v)) }
	f, standard := flow.LibraryFunction(name)
	conversion, converts := conversions[name]
	switch tested := nanTests[name]; {
	case standard && !f.Vector:
		scalar(w.Library(f, floats(f.Arity, f.Type.Bits())...))
	case standard:
		w.Set(t.Floats[0], w.External(name, t.VectorBits, floats(f.Arity, t.VectorBits)...))
	case converts:
		scalar(w.Trusted(name, w.Convert(conversion.to, conversion.from, flow.Mode{}, w.Get(t.Floats[0], 64))))
	case tested != 0:
		w.Set(t.Result, w.External(name, 64, floats(1, tested.Bits())...))
	case pure(name):
		// Some of these return two vectors.
		w.Set(t.Floats[0], w.External(name, t.VectorBits))
		w.Set(t.Floats[1], w.External(name, t.VectorBits))
	default:
		return false
	}
	return true
}

package ir

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
)

var (
	mangled   = regexp.MustCompile(`^_Z(\d{1,3})(.+)$`)
	indexName = regexp.MustCompile(`^(__spirv_(BuiltIn)?(Global|Local|Workgroup|NumWorkgroups)\w*|` +
		`get_(global|local|group|num|enqueued)_\w+|_(local|group|global|num)_\w+_[xyz])$`)
	harmless    = regexp.MustCompile(`^(llvm\.(lifetime|dbg|assume|experimental\.noalias|invariant|donothing|sideeffect|var\.annotation)|__itt_offload_w)`)
	passthrough = regexp.MustCompile(`^llvm\.(expect|ptr\.annotation|ssa\.copy|launder\.invariant)`)
	environment = regexp.MustCompile(`^(fe(set|update|hold)|llvm\.(re)?set\.|llvm\.x86\.sse\.ldmxcsr|llvm\.aarch64\.set\.fpcr)`)
)

// Plain is a function's name without C++'s mangling of its parameters.
func Plain(name string) string {
	if match := mangled.FindStringSubmatch(name); match != nil {
		if n, _ := strconv.Atoi(match[1]); n <= len(match[2]) {
			return match[2][:n]
		}
	}
	return name
}

// IsIndex reports whether a variable or a function gives one of a work-item's numbers or sizes.
func IsIndex(name string) bool { return indexName.MatchString(Plain(name)) }

// call follows a call, and returns its result, or nil if that is opaque.
func (w *walk) call(in *Instruction, args []*flow.Value) *flow.Value {
	name, bits := Plain(in.Callee), max(in.Type.Width(), 1)
	switch callee := w.module.Functions[in.Callee]; {
	case IsIndex(name):
		return w.Index(bits)
	case harmless.MatchString(name):
		return nil
	case callee != nil:
		return w.inline(callee, args)
	case passthrough.MatchString(name) && len(args) > 0:
		return args[0]
	case (strings.HasPrefix(name, "llvm.memcpy") || strings.HasPrefix(name, "llvm.memmove")) && len(args) >= 3:
		w.Copy(args[0], args[1], args[2])
		return nil
	case strings.HasPrefix(name, "llvm.memset") && len(args) >= 3:
		w.Fill(args[0], args[1], args[2])
		return nil
	case name == "llvm.trap":
		w.Stop()
		return nil
	case environment.MatchString(name):
		w.Fail(name + " changes the floating-point environment")
	case in.Pointers || in.Result == "":
		w.Fail("the code calls " + name + ", whose code was not read")
	}
	if v := w.lanewise(in, args, func(a []*flow.Value) *flow.Value { return w.function(in, name, a) }); v != nil {
		return v
	}
	return w.External(name, bits, args...)
}

func (w *walk) inline(callee *Function, args []*flow.Value) *flow.Value {
	own := flow.Registers{}
	for i, p := range callee.Parameters[:min(len(args), len(callee.Parameters))] {
		own[p.Name] = args[i]
	}
	callers := w.defaults
	w.inherit(callee)
	w.frames++
	own = w.CallWith(w.link(callee), own)
	w.frames--
	w.defaults = callers
	return own[returned]
}

// isNaNClass is llvm.is.fpclass's test for quiet and signalling NaN.
const isNaNClass = 3

// function is one lane of a function without a body, or nil if it is not known.
func (w *walk) function(in *Instruction, name string, args []*flow.Value) *flow.Value {
	t := in.Type.Float
	if intrinsic, ok := strings.CutPrefix(name, "llvm."); ok {
		intrinsic, annotated := strings.CutPrefix(intrinsic, "fpbuiltin.")
		switch stem, _, _ := strings.Cut(intrinsic, "."); {
		case stem == "fmuladd" && t != 0:
			return w.Allowance("llvm.fmuladd, which may or may not fuse,", t, args...)
		case strings.HasPrefix(intrinsic, "is.fpclass") && len(args) == 2 && args[1].Is(isNaNClass):
			return w.builtin(in, "isnan", args[:1])
		case stem == "umin", stem == "umax", stem == "smin", stem == "smax":
			return w.IntOther(name, in.Type.Bits, args...)
		case !isLoose(stem) || w.module.SPIR || annotated && in.MaxError != 0:
			return w.builtin(in, stem, args)
		}
		return nil
	}
	// OpenCL's functions are overloaded, so their names are mangled.
	stem := strings.ToLower(strings.NewReplacer("__spirv_ocl_", "", "__spirv_", "", "_cl_", "").Replace(name))
	if name != in.Callee && isBuiltin(stem) {
		return w.builtin(in, stem, args)
	}
	f, ok := flow.LibraryFunction(name)
	switch {
	case !ok || f.Vector || f.Type != t || len(args) != f.Arity:
		return nil
	case w.module.SPIR || exactBuiltins[f.Stem] != "":
		// SYCL's C library is made of OpenCL's functions.
		return w.builtin(in, f.Stem, args)
	}
	return w.Library(f, args...)
}

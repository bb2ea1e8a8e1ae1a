package probes

import (
	"os"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/probes/internal/harness"
)

// Source returns the program that holds the kernels of probes and the harness
// that runs them. It leaves out the probes that have no Spelling in language.
// A diagnostic about a kernel has the kernel's Symbol for its file name.
func Source(language kernel.Language, probes []Probe) kernel.Source {
	var kernels []harness.Kernel
	for _, p := range probes {
		if k, ok := p.kernel(language); ok {
			kernels = append(kernels, k)
		}
	}
	return harness.Source(language, kernels)
}

func (p Probe) kernel(language kernel.Language) (harness.Kernel, bool) {
	code, ok := p.Spelling(language)
	return harness.Kernel{Signature: p.Signature, Code: code, Own: p.Code != "", Double: p.needsDouble()}, ok
}

// needsDouble reports whether the kernel cannot do without f64.
func (p Probe) needsDouble() bool {
	if p.Code != "" {
		return p.Type == number.F64 // the reference need not have the types of the code
	}
	double := false
	visitNodes(p.Reference.Root, func(n *formula.Node) { double = double || n.Type == number.F64 })
	return double
}

// Spelling returns the expression that p's kernel computes, as a user of the
// language writes it, on operands x, y and z of type T. ok is false if the
// language has no such function.
func (p Probe) Spelling(language kernel.Language) (code string, ok bool) {
	o, ok := p.operation()
	if !ok {
		return p.Code, p.Code != ""
	}
	d := dialect{language: language, float: p.Type}
	if !p.Type.IsFloat() {
		d.float = number.F64
	}
	code = os.Expand(o.code, func(name string) string {
		word := d.word(name)
		ok = ok && word != ""
		return word
	})
	if !ok {
		return "", false
	}
	return d.operators(code), true
}

// dialect is how one language spells arithmetic in one floating type.
type dialect struct {
	language kernel.Language
	float    number.Type
}

// word spells a function or a whole number, or is empty if there is no such function.
func (d dialect) word(name string) string {
	host := d.language == kernel.C || d.language == kernel.CXX
	switch {
	case name[0] >= '0' && name[0] <= '9':
		return d.constant(name)
	case strings.HasPrefix(name, "std::"):
		if d.language == kernel.C || d.language == kernel.OpenCL {
			return ""
		}
		return name
	case d.language == kernel.SYCL:
		return "sycl::" + name
	case d.language == kernel.OpenCL:
		return name
	case host && (name == "rsqrt" || d.float == number.F16):
		return "" // C23 names these, but the C libraries in use lack them
	case name == "isnan" && d.language == kernel.CXX:
		return "std::isnan"
	case name == "isnan" || d.float == number.F64:
		return name
	case d.float == number.F32:
		return name + "f"
	case name == "fma":
		return "__hfma"
	}
	return "h" + name
}

func (d dialect) constant(digits string) string {
	switch {
	case d.float == number.F64:
		return digits + ".0"
	case d.float == number.F32:
		return digits + ".0f"
	case d.halfIntrinsics():
		return "__float2half(" + digits + ".0f)"
	}
	return "(T)" + digits
}

func (d dialect) halfIntrinsics() bool {
	return d.float == number.F16 && (d.language == kernel.CUDA || d.language == kernel.HIP)
}

// operators rewrites an operator on __half as the intrinsic that defines it,
// since many builds, PyTorch's among them, switch those operators off.
func (d dialect) operators(code string) string {
	if !d.halfIntrinsics() {
		return code
	}
	for _, op := range [][2]string{{" + ", "__hadd"}, {" - ", "__hsub"}, {" * ", "__hmul"}, {" / ", "__hdiv"}} {
		if left, right, ok := strings.Cut(code, op[0]); ok {
			return op[1] + "(" + left + ", " + right + ")"
		}
	}
	return code
}

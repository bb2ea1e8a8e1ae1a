// Package harness writes the program that holds a cell's kernels, and talks to
// it once it is built. The program's own part only moves bytes.
package harness

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

//go:embed c
var assets embed.FS

var templates = template.Must(template.ParseFS(assets, "c/*.tmpl"))

// Kernel is one kernel to write.
type Kernel struct {
	kernel.Signature
	// Code is an expression of x, y and z, which have the type T.
	Code string
	// Own marks Code as the user's, which may hold comments and leave operands unused.
	Own bool
	// Double says that the kernel cannot do without f64.
	Double bool
}

// backend is the code that runs one kind of kernel.
type backend struct {
	name  string   // of its file, and of its templates
	needs []string // the files that go before it
}

var (
	cpuBackend = backend{"cpu", []string{"find", "clock"}}
	gpuBackend = backend{"gpu", []string{"find", "clock"}}

	backends = map[kernel.Language]backend{
		kernel.C: cpuBackend, kernel.CXX: cpuBackend, kernel.CUDA: gpuBackend, kernel.HIP: gpuBackend,
		kernel.SYCL: {"sycl", []string{"find"}}, kernel.OpenCL: {"opencl", nil},
	}
)

// Source returns the program for kernels.
func Source(language kernel.Language, kernels []Kernel) kernel.Source {
	u := newUnit(language, kernels)
	var source kernel.Source
	var main strings.Builder
	if language == kernel.OpenCL {
		source.Device = u.render("headers") + u.markedKernels()
		main.WriteString(u.render("features"))
	} else {
		main.WriteString(u.render("features") + u.render("headers") + u.render("attributes") + u.markedKernels() + u.render("table"))
	}
	b := backends[language]
	for _, name := range slices.Concat([]string{"wire"}, b.needs, []string{b.name, "serve"}) {
		text, err := assets.ReadFile("c/" + name + ".h")
		if err != nil {
			panic(fmt.Sprintf("no harness for the language %q", language))
		}
		fmt.Fprintf(&main, "\n#line 1 \"harness-%s\"\n%s", name, text)
	}
	source.Main = main.String()
	return source
}

// unit is what the templates see of a translation unit.
type unit struct {
	Language kernel.Language
	Kernels  []kernelView
	Half     bool
}

// kernelView is what the templates see of a kernel.
type kernelView struct {
	Kernel
	T        string // the type's name in the language
	Operands []operand
	Result   int // the offset of the result plane
	Half     bool
	Alone    bool // in a reproducer, without the harness's macros
}

type operand struct {
	Name   string
	Offset int
}

func newUnit(language kernel.Language, kernels []Kernel) unit {
	u := unit{Language: language}
	for _, k := range kernels {
		view := kernelView{Kernel: k, T: typeName(language, k.Type), Result: kernel.ResultPlane * kernel.Plane, Half: k.Type == number.F16}
		for i, name := range []string{"x", "y", "z"}[:k.Arity] {
			view.Operands = append(view.Operands, operand{name, i * kernel.Plane})
		}
		u.Kernels = append(u.Kernels, view)
	}
	u.Half = slices.ContainsFunc(u.Kernels, func(k kernelView) bool {
		// An expression in another type may still pass through half.
		return k.Half || k.Own && !u.Host() && strings.Contains(k.Code, "half")
	})
	return u
}

// Host reports whether the kernels are plain C or C++ functions.
func (u unit) Host() bool { return u.Language == kernel.C || u.Language == kernel.CXX }

// Is reports whether the language is one of names.
func (u unit) Is(names ...string) bool { return slices.Contains(names, string(u.Language)) }

// Stem is the symbol less its prefix. Helpers are named after it, so that the
// symbol itself names nothing but the kernel.
func (k kernelView) Stem() string { return strings.TrimPrefix(k.Symbol, "fm_") }

var classifier = regexp.MustCompile(`isnan|isinf|isfinite|isnormal|fpclassify`)

// Classifies reports whether the code asks for a value's class, and so goes in a
// function of its own. Recent clang assumes that a parameter is finite, but not
// a value that it has just loaded, so a test in the loop would hide the assumption.
func (k kernelView) Classifies() bool { return classifier.MatchString(k.Code) }

func (u unit) render(name string) string { return execute(name, u) }

// markedKernels gives each kernel its symbol for a file name, so that a
// diagnostic shows which probe broke the build.
func (u unit) markedKernels() string {
	var text strings.Builder
	for _, k := range u.Kernels {
		fmt.Fprintf(&text, "\n#line 1 %q\n%s#line 1 \"harness\"\n", k.Symbol, u.kernelText(k))
	}
	return text.String()
}

func (u unit) kernelText(k kernelView) string {
	return execute("kernel-"+backends[u.Language].name, k)
}

func execute(name string, data any) string {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, name, data); err != nil {
		panic(err) // the templates are embedded, and their data is ours
	}
	return text.String()
}

func typeName(language kernel.Language, t number.Type) string {
	switch {
	case t == number.F32:
		return "float"
	case t == number.F64:
		return "double"
	case language == kernel.OpenCL:
		return map[number.Type]string{number.F16: "half", number.I32: "int", number.I64: "long"}[t]
	case t != number.F16:
		return fmt.Sprintf("int%d_t", t.Bits())
	case language == kernel.SYCL:
		return "sycl::half"
	case language == kernel.CUDA || language == kernel.HIP:
		return "__half"
	}
	return "fmh_half"
}

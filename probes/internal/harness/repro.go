package harness

import (
	"fmt"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// Case is some inputs of a kernel, and where it ran.
type Case struct {
	Kernel Kernel
	// Title says what is computed, such as "div.f32, x/y".
	Title  string
	Inputs []Input

	Target, Platform string
	BuildOptions     []string
}

// Input is the operands of one call, with the result that was seen and the right one.
type Input struct {
	Operands  []uint64
	Got, Want uint64
	// Open is set if Got was not seen, and is only allowed.
	Open bool
}

// reproView is what the templates see of a Case. Its strings are C text.
type reproView struct {
	unit
	K                   kernelView
	Title               string
	Bits, Format        string // the integer type that holds a value, and its printf conversion
	Arity               int
	Inputs              []inputView
	Magnitude, Infinity string // a mask and a pattern; empty for integers
	Text                string // the kernel; for OpenCL the program, as a string literal
	Plane               int
	OnCPU               bool
	Platform, Options   string
}

// Fourth reports whether the kernel has w, whose plane follows the result's.
func (v reproView) Fourth() bool { return kernel.Offset(v.Arity-1) > v.K.Result }

// Planes is how many the kernel's data spans.
func (v reproView) Planes() int { return max(kernel.Offset(v.Arity-1), v.K.Result)/kernel.Plane + 1 }

type inputView struct{ Operands, Seen, Want string }

func (in Input) view(t number.Type, literal func(uint64) string) inputView {
	var operands []string
	for _, bits := range in.Operands {
		operands = append(operands, literal(bits))
	}
	seen := t.Format(in.Got) + " was the result"
	if in.Open {
		seen = t.Format(in.Got) + " is allowed"
	}
	return inputView{strings.Join(operands, ", "), seen, literal(in.Want)}
}

var withoutCComments = strings.NewReplacer("*/", "* /", "/*", "/ *")

// Reproducer returns a stand-alone program that runs the harness's own kernel on
// each input, prints the bits, and exits 1 if they are not the wanted ones.
func Reproducer(l *language.Row, c Case) string { return writers[l.Syntax].reproducer(l, c) }

func cReproducer(l *language.Row, c Case) string {
	t := c.Kernel.Type
	u := newUnit(l, []Kernel{c.Kernel})
	k := u.Kernels[0]
	k.Alone = true
	if u.Host() && k.Half {
		k.T = "_Float16"
	}
	view := reproView{
		unit: u, K: k, Text: u.execute("kernel", k), Plane: kernel.Plane, OnCPU: c.Target == "cpu",
		Title: withoutCComments.Replace(oneLine(c.Title)),
		Bits:  fmt.Sprintf("int%d_t", t.Bits()), Format: fmt.Sprintf(`%%" PRId%d "`, t.Bits()), Arity: len(c.Inputs[0].Operands),
		Platform: language.CString(strings.ToLower(c.Platform)), Options: language.CString(joinOptions(c.BuildOptions)),
	}
	for _, input := range c.Inputs {
		view.Inputs = append(view.Inputs, input.view(t, func(bits uint64) string { return cLiteral(t, bits) }))
	}
	if t.IsFloat() {
		view.Bits, view.Format = "u"+view.Bits, fmt.Sprintf(`0x%%0%d" PRIx%d "`, t.Bits()/4, t.Bits())
		view.Magnitude, view.Infinity = cLiteral(t, t.Sign()-1), cLiteral(t, t.Inf())
	}
	if l.OnDevice() {
		var lines []string
		for line := range strings.Lines(u.render("headers") + u.Includes() + view.Text) {
			lines = append(lines, "    "+language.CString(line))
		}
		view.Text = strings.Join(lines, "\n")
	}
	return u.execute("repro-"+string(l.Harness), view)
}

func cLiteral(t number.Type, bits uint64) string {
	if !t.IsFloat() && bits == t.Sign() {
		return fmt.Sprintf("INT%d_MIN", t.Bits()) // its digits alone would overflow
	}
	return t.Format(bits)
}

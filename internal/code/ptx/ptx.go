// Package ptx reads and emulates NVIDIA's PTX.
//
// Emulate decodes a kernel and its callees once, into closures that each apply
// one instruction to a list of lanes. Read follows the same code symbolically.
package ptx

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// Module is one PTX file. Its methods may be called from several goroutines.
type Module struct {
	// NoFusing says that ptxas is given --fmad=false. Otherwise it is free to
	// fuse a mul with an add or sub, where neither has a rounding modifier.
	NoFusing bool

	code *syntax.Module
}

// Parse reads the text of a module.
func Parse(text string) (*Module, error) {
	code, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	return &Module{code: code}, nil
}

// Entry returns the name that a kernel has in the module. Of the variants that a
// SYCL compiler emits, it is the one without range rounding or a global offset.
func (m *Module) Entry(sig kernel.Signature) (string, error) {
	for _, name := range []string{sig.Symbol, "_ZTS" + strconv.Itoa(len(sig.Symbol)) + sig.Symbol} {
		if f := m.code.Function(name); f != nil && f.Entry {
			return name, nil
		}
	}
	return "", fmt.Errorf("the PTX has no kernel %s", sig.Symbol)
}

// entry finds a kernel, and checks that it takes the one pointer.
func (m *Module) entry(sig kernel.Signature) (*syntax.Function, error) {
	name, err := m.Entry(sig)
	if err != nil {
		return nil, err
	}
	f := m.code.Function(name)
	if len(f.Params) != 1 || f.Params[0].Space != "param" || f.Params[0].Size != 8 {
		return nil, fmt.Errorf("the kernel %s does not take one 64-bit pointer", name)
	}
	return f, nil
}

// Emulate returns a Runner that executes a kernel. Its error, like those of the
// Runner's workers, is a *kernel.NotEmulatedError.
func (m *Module) Emulate(sig kernel.Signature) (kernel.Runner, error) {
	f, err := m.entry(sig)
	if err != nil {
		return nil, emu.Refuse("%v", err)
	}
	p, err := decode(m, f)
	if err != nil {
		return nil, err
	}
	return emu.NewRunner(sig, func() emu.Machine { return newMachine(p) }), nil
}

// callee is the function that in calls, or nil if it is no call or the code is not at hand.
func (m *Module) callee(in *syntax.Instruction) *syntax.Function {
	if c, ok := splitCall(in); ok && in.Name() == "call" {
		return m.code.Function(c.callee)
	}
	return nil
}

// withCallees lists entry and all that it may call.
func (m *Module) withCallees(entry *syntax.Function) []*syntax.Function {
	functions := []*syntax.Function{entry}
	for i := 0; i < len(functions); i++ {
		for _, in := range functions[i].Body {
			if f := m.callee(&in); f != nil && !slices.Contains(functions, f) {
				functions = append(functions, f)
			}
		}
	}
	return functions
}

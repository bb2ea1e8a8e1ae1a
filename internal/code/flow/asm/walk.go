package asm

import (
	"fmt"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Target is what a walk needs to know of an instruction set and its calling convention.
type Target struct {
	Format string
	// Integers and Floats are the registers that arguments are passed in. A float
	// comes back in Floats[0], and an integer in Result.
	Integers, Floats []string
	Result, Stack    string
	// StackOffset is the stack pointer at a function's entry, modulo 16.
	StackOffset int64
	VectorBits  int
	// Floating reports whether a mnemonic is floating-point arithmetic.
	Floating func(mnemonic string) bool
}

// Walk is the reading of one kernel.
type Walk struct {
	*flow.Machine
	file   *File
	target Target
	entry  int
	code   flow.Code
	listed map[*function]int // where each function starts in the listing
}

// start prepares to read a kernel, with its arguments in their registers.
func (f *File) start(t Target, s kernel.Signature, c flow.Context) (*Walk, error) {
	symbol := s.Symbol
	if f.machO {
		symbol = "_" + symbol
	}
	entry, ok := f.Label(symbol)
	if !ok {
		entry, ok = f.Label(symbol + ".lto_priv.0")
	}
	if !ok {
		return nil, fmt.Errorf("the %s code has no function %s", t.Format, s.Symbol)
	}
	w := &Walk{
		Machine: flow.NewMachine(flow.NewGraph(s, c)), file: f, target: t, entry: entry,
		code: flow.Code{Format: t.Format}, listed: map[*function]int{},
	}
	w.Static = f.static
	w.passArguments(kernel.BindingOf(s))
	w.Set(t.Stack, w.Stack(t.StackOffset))
	return w, nil
}

func (w *Walk) passArguments(b *kernel.Binding) {
	integers, floats := w.target.Integers, w.target.Floats
	for i, p := range b.Parameters {
		free := &integers
		if p.Type.IsFloat() {
			free = &floats
		}
		if len(*free) == 0 {
			w.Fail(fmt.Sprintf("parameter %d is passed on the stack, where it is not followed", i+1))
			return
		}
		w.Set((*free)[0], w.Argument(i, 64))
		*free = (*free)[1:]
	}
}

// Read follows a kernel. It decodes each instruction that it reaches once, and
// calls step for its meaning on each path.
func Read[D any](f *File, t Target, s kernel.Signature, c flow.Context,
	decode func(*Instruction) *D, step func(*Walk, *D),
) (verdict.Reading, error) {
	w, err := f.start(t, s, c)
	if err != nil {
		return verdict.Reading{}, err
	}
	decoded := map[*Instruction]*D{}
	w.Walk(w.entry, func(pc int) {
		in := &w.file.Code[pc]
		if in.Mnemonic == "" {
			w.GiveUp("the code runs past the end of a function")
			return
		}
		w.At(w.list(in.function)+in.line, in.Mnemonic)
		if decoded[in] == nil {
			decoded[in] = decode(in)
		}
		step(w, decoded[in])
	})
	return w.Reading(w.code), nil
}

// Unknown is the result of an integer instruction that is not modelled. If it is
// made only of indexes and constants, it is known at least to be free of the operands.
func (w *Walk) Unknown(mnemonic string, bits int, args ...*flow.Value) *flow.Value {
	if slices.ContainsFunc(args, (*flow.Value).Varying) {
		return w.Opaque(mnemonic, bits, args...)
	}
	return w.Auxiliary(mnemonic, bits, args...)
}

// list adds a function to the listing, once, and says where it starts there.
func (w *Walk) list(fn *function) int {
	start, ok := w.listed[fn]
	if ok {
		return start
	}
	start = len(w.code.Lines)
	w.listed[fn] = start
	w.code.Lines = append(w.code.Lines, fn.lines...)
	w.code.Count += fn.end - fn.start
	for _, in := range w.file.Code[fn.start:fn.end] {
		if w.target.Floating(in.Mnemonic) {
			w.code.Instructions = append(w.code.Instructions, in.Mnemonic)
		}
	}
	return start
}

// destination is the code at an address, or else the name of the library function there.
func (w *Walk) destination(address *flow.Value) (pc int, library string, ok bool) {
	if address.Base != flow.SymbolBase || address.Indexed {
		w.GiveUp("a jump or a call goes to an address that was not followed")
		return 0, "", false
	}
	name := address.Name
	if address.Offset != 0 {
		w.GiveUp("a jump or a call goes into the middle of " + name)
		return 0, "", false
	}
	if pc, ok := w.file.Label(name); ok {
		return pc, "", true
	}
	return 0, w.file.Plain(name), true
}

// CallTo follows a call. If the callee's code is at hand, enter runs first, to
// do what the call instruction itself does.
func (w *Walk) CallTo(address *flow.Value, enter func()) {
	switch pc, library, ok := w.destination(address); {
	case !ok:
	case library != "":
		w.library(library)
	default:
		enter()
		w.Call(pc)
	}
}

// BranchTo goes to an address if bit is set. A jump to a library is a tail
// call, after which leave does what a return instruction does.
func (w *Walk) BranchTo(bit, address *flow.Value, leave func()) {
	if bit.Is(0) {
		return
	}
	w.Aside(func() {
		switch pc, library, ok := w.destination(address); {
		case !ok:
		case library != "":
			w.library(library)
			leave()
		default:
			w.Jump(pc)
		}
	})
	if bit.Is(1) {
		w.Stop()
	}
}

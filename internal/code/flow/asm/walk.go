package asm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// Walk is the reading of one kernel.
type Walk struct {
	*flow.Machine
	file   *File
	code   flow.Code
	listed map[*function]int // where each function starts in the listing
}

// Read follows a kernel's data to its stored result. It decodes each instruction
// that it reaches once, however many paths pass it.
func (f *File) Read(s kernel.Signature, c flow.Context) (verdict.Reading, error) {
	t, symbol := f.target, s.Symbol
	if f.machO {
		symbol = "_" + symbol
	}
	entry, ok := f.find(symbol)
	if !ok {
		entry, ok = f.find(symbol + ".lto_priv.0")
	}
	if !ok {
		return verdict.Reading{}, fmt.Errorf("the %s code has no function %s", t.Format, s.Symbol)
	}
	w := &Walk{Machine: flow.NewMachine(flow.NewGraph(s, c)), file: f, code: flow.Code{Format: t.Format}, listed: map[*function]int{}}
	w.Static = f.static
	w.passArguments(kernel.BindingOf(s))
	w.Set(t.Stack, w.Stack(t.StackOffset))
	decoded := map[int]func(*Walk){}
	w.Walk(entry, func(pc int) {
		in := &f.code[pc]
		if in.Mnemonic == "" {
			w.GiveUp("the code runs past the end of a function")
			return
		}
		w.At(w.list(in.function)+in.line, in.Mnemonic)
		if decoded[pc] == nil {
			decoded[pc] = t.Decode(in)
		}
		decoded[pc](w)
	})
	return w.Reading(w.code), nil
}

func (w *Walk) passArguments(b *kernel.Binding) {
	integers, floats := w.file.target.Integers, w.file.target.Floats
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

// Condition is one bit: whether a condition code holds.
func (w *Walk) Condition(code string) *flow.Value {
	names, negated := strings.CutPrefix(w.file.target.Conditions[code], "!")
	if names == "" {
		return w.Opaque(w.Mnemonic(), 1)
	}
	bit := w.Const(1, 0)
	for name := range strings.FieldsSeq(names) {
		bit = w.Int(flow.Or, w.Get("flag "+name, 1), bit)
	}
	if negated {
		return w.Not(bit)
	}
	return bit
}

// SetFlags sets the first of the target's Flags, in order.
func (w *Walk) SetFlags(bits ...*flow.Value) {
	for i, bit := range bits {
		w.Set("flag "+w.file.target.Flags[i], bit)
	}
}

// ClobberFlags makes every flag opaque.
func (w *Walk) ClobberFlags() {
	w.SetFlags(slices.Repeat([]*flow.Value{w.Opaque(w.Mnemonic(), 1)}, len(w.file.target.Flags))...)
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
	for _, in := range w.file.code[fn.start:fn.end] {
		if w.file.target.Floating(in.Mnemonic) {
			w.code.Instructions = append(w.code.Instructions, in.Mnemonic)
		}
	}
	return start
}

// transfer calls follow if the code at an address is at hand. If a library function
// is there, it does what that does, and then calls back.
func (w *Walk) transfer(address *flow.Value, follow func(pc int), back func()) {
	switch pc, atHand := w.file.find(address.Name); {
	case address.Base != flow.SymbolBase || address.Indexed:
		w.GiveUp("a jump or a call goes to an address that was not followed")
	case address.Offset != 0:
		w.GiveUp("a jump or a call goes into the middle of " + address.Name)
	case atHand:
		follow(pc)
	default:
		w.library(w.file.plain(address.Name))
		back()
	}
}

// CallTo follows a call. If the callee's code is at hand, enter runs first, to
// do what the call instruction itself does.
func (w *Walk) CallTo(address *flow.Value, enter func()) {
	call := func(pc int) {
		enter()
		w.Call(pc)
	}
	w.transfer(address, call, func() {})
}

// BranchTo goes to an address if bit is set. A jump to a library is a tail
// call, after which leave does what a return instruction does.
func (w *Walk) BranchTo(bit, address *flow.Value, leave func()) {
	if bit.Is(0) {
		return
	}
	w.Aside(func() { w.transfer(address, w.Jump, leave) })
	if bit.Is(1) {
		w.Stop()
	}
}

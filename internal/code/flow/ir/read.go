package ir

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// walk is the reading of one kernel.
type walk struct {
	*flow.Machine
	module   *Module
	context  flow.Context
	code     flow.Code
	entries  map[*Function]int
	program  []located // the functions met so far, end to end
	defaults Defaults  // of the function in hand and its callers
	frames   int       // calls in progress
}

// located is an instruction, or the end of a function.
type located struct {
	*Instruction
	function *Function
	line     int    // in the listing
	block    string // its label
}

const returned = "the returned value"

// Read follows a kernel's data to its stored result. The Reading is Provisional,
// since a run time has yet to compile the code.
func (m *Module) Read(s kernel.Signature, c flow.Context) (verdict.Reading, error) {
	entry := cmp.Or(m.Functions["_ZTS"+strconv.Itoa(len(s.Symbol))+s.Symbol], m.Functions[s.Symbol])
	if entry == nil {
		return verdict.Reading{}, fmt.Errorf("the %s code has no kernel %s", m.Format, s.Symbol)
	}
	w := &walk{
		Machine: flow.NewMachine(flow.NewGraph(s, c)), module: m, context: c,
		code: flow.Code{Format: m.Format, Provisional: true}, entries: map[*Function]int{},
	}
	w.passArguments(s, entry)
	w.inherit(entry)
	w.Walk(w.link(entry), w.step)
	return w.Reading(w.code), nil
}

// passArguments sets a kernel's parameters. SYCL may wrap a pointer in a structure,
// which is passed as the address of a copy.
func (w *walk) passArguments(s kernel.Signature, entry *Function) {
	sizes := make([]int, len(entry.Parameters))
	for i, p := range entry.Parameters {
		sizes[i] = p.Bits / 8
		if p.Pointer || p.ByValue {
			sizes[i] = 8 // the graph's addresses have 64 bits on every target
		}
	}
	if err := kernel.BindingOf(s).Match(s.Symbol, sizes); err != nil {
		w.Fail(err.Error())
		return
	}
	for i, p := range entry.Parameters {
		v := w.Argument(i, max(8*sizes[i], 8))
		if p.ByValue {
			structure := w.Slot("argument " + p.Name)
			w.Store(structure, v)
			v = structure
		}
		w.Set(p.Name, v)
	}
}

func (w *walk) inherit(f *Function) {
	if f.Unread != "" {
		w.Fail("the effect of " + f.Unread + " is not known")
	}
	w.defaults.Flags |= f.Flags
	for t := range f.Flush {
		w.defaults.Flush[t] = w.defaults.Flush[t] || f.Flush[t]
		w.defaults.Rounding[t] = max(w.defaults.Rounding[t], f.Rounding[t])
	}
}

// link adds a function to the program and the listing, once, and returns its entry.
func (w *walk) link(f *Function) int {
	if entry, ok := w.entries[f]; ok {
		return entry
	}
	w.entries[f] = len(w.program)
	starts := map[int]string{}
	for label, pc := range f.Labels {
		starts[pc] = max(starts[pc], label)
	}
	block := ""
	for pc := range f.Code {
		in := &f.Code[pc]
		if label, ok := starts[pc]; ok {
			block = label
		}
		w.program = append(w.program, located{in, f, len(w.code.Lines) + in.Line, block})
		if in.Floating {
			w.code.Instructions = append(w.code.Instructions, in.Mnemonic)
		}
	}
	w.program = append(w.program, located{})
	w.code.Lines = append(w.code.Lines, f.Lines...)
	w.code.Count += len(f.Code)
	return w.entries[f]
}

// operands is how many each Op needs.
var operands = map[Op]int{
	Float: 1, Integer: 2, CompareFloat: 2, CompareInt: 2, Select: 3, Copy: 1, Resize: 1, FloatToFloat: 1, FloatToInt: 1,
	IntToFloat: 1, Extract: 1, Insert: 2, Load: 1, Store: 2, Element: 1, Branch: 1,
}

func (w *walk) step(pc int) {
	at := w.program[pc]
	if at.Instruction == nil {
		w.GiveUp("the code runs past the end of a function")
		return
	}
	in := at.Instruction
	w.At(at.line, in.Mnemonic)
	args := make([]*flow.Value, len(in.Args))
	for i, o := range in.Args {
		args[i] = w.operand(o)
	}
	var result *flow.Value
	switch op := in.Op; {
	case op == Unknown || len(args) < operands[op]:
		w.Fail("the instruction " + in.Mnemonic + " is not known in this form")
	case op == Nothing, op == Phi:
		return
	case op == Jump, op == Branch:
		w.branch(at, args)
	case op == Return:
		if len(args) > 0 {
			w.Set(returned, args[0])
		}
		w.Return()
	case op == Stop:
		w.Stop()
	case op == Store:
		w.Store(args[0], w.Resize(args[1], wholeBytes(args[1].Bits)))
	case op == Allocate:
		result = w.Slot(fmt.Sprint(w.frames, " ", pc))
	case op == Call:
		result = w.call(in, args)
	case in.Type.Width() > 0:
		result = w.compute(in, args)
	}
	if in.Result != "" {
		bits := max(in.Type.Width(), 1)
		if result == nil {
			result = w.Opaque(in.Mnemonic, bits, args...)
		}
		w.Set(in.Result, w.Resize(result, bits))
	}
}

func wholeBytes(bits int) int { return (bits + 7) / 8 * 8 }

func (w *walk) operand(o Operand) *flow.Value {
	bits := max(o.Type.Width(), 1)
	switch {
	case o.Source == Undefined:
		return w.Undefined(bits)
	case o.Source == Register:
		return w.Get(o.Name, bits)
	case o.Source == Global:
		return w.Offset(w.Symbol(o.Name), int64(o.Value))
	case o.Source == Constant:
		return w.Const(bits, o.Value)
	case o.Source == Composite && len(o.Parts) > 0:
		parts := make([]*flow.Value, len(o.Parts))
		for i, part := range o.Parts {
			parts[i] = w.operand(part)
		}
		return w.Resize(w.Concat(parts...), bits)
	}
	return w.Opaque("a constant that was not read", bits)
}

func (w *walk) branch(from located, args []*flow.Value) {
	for i, label := range from.Labels {
		if from.Op == Branch && args[0].Is(uint64(i)) {
			continue // a constant condition rules this way out
		}
		start, ok := from.function.Labels[label]
		if !ok {
			w.Fail("a branch goes to " + label + ", which is no label")
			continue
		}
		w.Aside(func() {
			w.enterBlock(from.function.Code[start:], from.block)
			w.Jump(w.entries[from.function] + start)
		})
	}
	w.Stop()
}

// enterBlock sets the results of a block's phi instructions, all at once.
func (w *walk) enterBlock(code []Instruction, from string) {
	results := flow.Registers{}
	for _, in := range code {
		if in.Op != Phi && in.Op != Nothing {
			break
		}
		if in.Op == Nothing {
			continue
		}
		results[in.Result] = w.Opaque("a phi with no value for its path", max(in.Type.Width(), 1))
		for i, label := range in.Labels {
			if label == from && i < len(in.Args) {
				results[in.Result] = w.operand(in.Args[i])
			}
		}
	}
	for name, v := range results {
		w.Set(name, v)
	}
}

// compute is the result of an instruction that has no other effect, or nil if it is not modelled.
func (w *walk) compute(in *Instruction, args []*flow.Value) *flow.Value {
	bits := in.Type.Width()
	switch in.Op {
	case Copy:
		return args[0]
	case Extract:
		return w.Extract(args[0], int(in.Offset), bits)
	case Insert:
		return w.Insert(args[0], int(in.Offset), args[1])
	case Load:
		if args[0].Base == flow.SymbolBase && w.module.Indexes[args[0].Name] {
			return w.Repeat(w.Index(in.Type.Bits), in.Type.Lanes)
		}
		return w.Load(args[0], wholeBytes(bits))
	case Element:
		if in.Type.Lanes != 1 || len(in.Strides) != len(args)-1 {
			return nil
		}
		address := w.Offset(args[0], in.Offset)
		for i, stride := range in.Strides {
			address = w.Int(flow.Add, address, w.Int(flow.Mul, w.SignExtend(args[i+1], 64), w.Const(64, uint64(stride))))
		}
		return address
	case Float, Builtin, Integer, IntegerOther, CompareFloat, CompareInt, Select, Resize, FloatToFloat, FloatToInt, IntToFloat:
		return w.lanewise(in, args, func(a []*flow.Value) *flow.Value { return w.lane(in, a) })
	case Opaque, Unknown, Nothing, Allocate, Store, Phi, Jump, Branch, Return, Stop, Call:
	}
	return nil
}

// lanewise applies f to each lane. A scalar argument serves for all lanes.
func (w *walk) lanewise(in *Instruction, args []*flow.Value, f func([]*flow.Value) *flow.Value) *flow.Value {
	if in.Type.Width() == 0 {
		return nil
	}
	lanes := make([]*flow.Value, in.Type.Lanes)
	for i := range lanes {
		parts := make([]*flow.Value, len(args))
		for j, v := range args {
			parts[j] = v
			if in.Args[j].Type.Lanes > 1 {
				parts[j] = w.Extract(v, i*in.Args[j].Type.Bits, in.Args[j].Type.Bits)
			}
		}
		if lanes[i] = f(parts); lanes[i] == nil {
			return nil
		}
	}
	return w.Concat(lanes...)
}

var integers = map[int]number.Type{32: number.I32, 64: number.I64}

func (w *walk) lane(in *Instruction, a []*flow.Value) *flow.Value {
	bits := in.Type.Bits
	switch in.Op {
	case Float:
		if in.Arithmetic == formula.Neg {
			return w.Neg(a[0])
		}
		return w.arithmetic(in, in.Arithmetic, a)
	case Builtin:
		return w.builtin(in, in.Callee, a)
	case Integer:
		return w.Int(in.IntOp, a[0], a[1])
	case IntegerOther:
		return w.IntOther(in.Mnemonic, bits, a...)
	case CompareFloat:
		return w.compare(in, in.Relations, a[0], a[1])
	case CompareInt:
		return w.CompareInt(in.Relations, in.Signed, a[0], a[1])
	case Select:
		return w.Select(a[0], a[1], a[2])
	case Resize:
		return w.Extend(a[0], bits, in.Signed)
	case FloatToFloat:
		to, from := in.Type.Float, in.Args[0].Type.Float
		return w.Convert(to, from, w.mode(in, flow.Narrowest(to, from)), a[0])
	case FloatToInt:
		return w.Convert(integers[bits], in.Args[0].Type.Float, flow.Mode{Rounding: flow.TowardZero}, a[0])
	case IntToFloat:
		return w.Convert(in.Type.Float, number.I64, flow.Mode{Rounding: in.Rounding}, w.SignExtend(a[0], 64))
	case Opaque, Unknown, Nothing, Copy, Extract, Insert, Allocate, Load, Store, Element, Phi, Jump, Branch, Return, Stop, Call:
		// These do not work lane by lane.
	}
	return nil
}

package spirv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow/ir"
)

func (r *reader) function(body []instruction) *ir.Function {
	id := body[0].word(1)
	f := &ir.Function{Labels: map[string]int{}, Defaults: r.defaults[id]}
	f.Unread = max(f.Unread, r.notes[id].unread)
	f.Lines = []string{fmt.Sprintf("%s = OpFunction %s%s", register(id), max(r.entries[id], r.names[id]), describe(f.Defaults))}
	for _, in := range body[1:] {
		switch t := r.layout(in.word(0)); in.opcode {
		case opLabel:
			f.Labels[register(in.word(0))] = len(f.Code)
			f.Lines = append(f.Lines, register(in.word(0))+" = OpLabel")
		case opFunctionParameter:
			f.Parameters = append(f.Parameters, ir.Parameter{Name: register(in.word(1)), Bits: t.Width(), Pointer: t.Detail.pointee != 0, ByValue: t.Detail.private})
			f.Lines = append(f.Lines, fmt.Sprintf("    %s = OpFunctionParameter %s", register(in.word(1)), t.Detail.name))
		default:
			lowered := r.lower(in)
			if lowered.Op != ir.Nothing {
				lowered.Line = len(f.Lines)
				f.Code, f.Lines = append(f.Code, lowered), append(f.Lines, "    "+r.show(in, lowered))
			}
		}
	}
	return f
}

var floating = map[ir.Op]bool{
	ir.Float: true, ir.CompareFloat: true, ir.FloatToFloat: true, ir.FloatToInt: true, ir.IntToFloat: true, ir.Builtin: true,
}

func (r *reader) lower(in instruction) ir.Instruction {
	code, known := opcodes[in.opcode]
	if !known {
		return ir.Instruction{Mnemonic: fmt.Sprint("opcode ", in.opcode)}
	}
	out, ids := code.lowered, in.words
	out.Mnemonic = "Op" + code.name
	var notes annotations
	if code.result {
		notes, ids = r.notes[in.word(1)], in.from(2)
		out.Result, out.Type = register(in.word(1)), r.layout(in.word(0)).Type
		out.Flags, out.Rounding = notes.flags, notes.rounding
		out.MaxError, out.MaxErrorBy = notes.maxError, "FPMaxError"
		out.Signed = out.Signed || code.name == "SConvert"
	}
	out.Args = r.operands(ids)
	if len(ids) > 0 || in.opcode == opUndef {
		r.adapt(&out, in, ids)
	}
	out.Floating = out.Floating || floating[out.Op]
	if notes.unread != "" || notes.saturated {
		out.Op = ir.Unknown
	}
	return out
}

// adapt mends the instructions whose operands are not just the arguments of their Op.
func (r *reader) adapt(out *ir.Instruction, in instruction, ids []uint32) {
	args := out.Args
	labels := func(ids ...uint32) {
		for _, id := range ids {
			out.Labels = append(out.Labels, register(id))
		}
	}
	switch in.opcode {
	case opUndef:
		out.Args = []ir.Operand{{Source: ir.Undefined, Type: out.Type}}
	case opLoad:
		out.Args = args[:1]
	case opStore:
		out.Args = args[:min(len(args), 2)]
		if out.Args[len(out.Args)-1].Type.Width() == 0 {
			out.Op = ir.Unknown
		}
	case opVariable:
		out.Args = nil
		if len(ids) > 1 {
			out.Op = ir.Unknown // it has an initialiser
		}
	case opCopyMemory:
		size := ir.Operand{Source: ir.Constant, Type: ir.Type{Bits: 64, Lanes: 1}, Value: uint64(r.pointee(ids[0]).Size)}
		out.Callee, out.Args = "llvm.memcpy", append(args[:min(len(args), 2)], size)
	case opCopyMemorySized:
		out.Callee, out.Args = "llvm.memcpy", args[:min(len(args), 3)]
	case opFunctionCall:
		out.Callee, out.Args, out.Pointers = r.callee(ids[0]), args[1:], r.hasPointer(ids[1:])
		if !r.defined[ids[0]] {
			out.Mnemonic, out.Floating = ir.Plain(out.Callee), r.layout(in.word(0)).Float != 0
		}
		if out.Type.Width() == 0 {
			out.Result = ""
		}
	case opExtInst:
		r.extended(out, in)
	case opCompositeConstruct:
		out.Args = []ir.Operand{r.composite(r.layout(in.word(0)), ids)}
	case opCompositeExtract:
		out.Args = args[:1]
		r.selectPart(out, ids[0], ids[1:])
	case opCompositeInsert:
		out.Args = r.operands([]uint32{in.word(3), ids[0]})
		r.selectPart(out, in.word(3), in.from(4))
	case opSNegate:
		out.Args = []ir.Operand{{Source: ir.Constant, Type: out.Type}, args[0]}
	case opNot, opLogicalNot:
		out.Args = append(args[:1], ir.Operand{Source: ir.Constant, Type: ir.Type{Bits: out.Type.Bits, Lanes: 1}, Value: ^uint64(0)})
	case opIsNan:
		out.Args = append(args[:1], args[0])
	case opPhi:
		out.Args = nil
		for i := 0; i+1 < len(ids); i += 2 {
			out.Args = append(out.Args, args[i])
			labels(ids[i+1])
		}
	case opBranch:
		out.Args = nil
		labels(ids[0])
	case opBranchConditional:
		out.Args = args[:1]
		labels(in.word(1), in.word(2))
	case opSwitch:
		out.Args = args[:1]
		for i, step := 1, 1+max((args[0].Type.Bits+31)/32, 1); i < len(ids); i += step {
			labels(ids[i])
		}
	case opAccessChain, opInBoundsAccessChain:
		r.pointee(ids[0]).Index(out)
	case opPtrAccessChain, opInBoundsPtrAccessChain:
		// The first index counts whole elements.
		(&layout{Element: r.pointee(ids[0])}).Index(out)
	}
}

func (r *reader) pointee(id uint32) *layout { return r.layout(r.layout(r.typeOf[id]).Detail.pointee) }

func (r *reader) hasPointer(ids []uint32) bool {
	return slices.ContainsFunc(ids, func(id uint32) bool { return r.layout(r.typeOf[id]).Detail.pointee != 0 })
}

func (r *reader) extended(out *ir.Instruction, in instruction) {
	set, n := r.imports[in.word(2)], int(in.word(3))
	out.Args = r.operands(in.from(4))
	switch {
	case strings.Contains(set, "Debug") || strings.Contains(set, "debug") || strings.HasPrefix(set, "NonSemantic."):
		out.Op = ir.Nothing
	case set == "OpenCL.std" && n < len(openCLStd):
		out.Mnemonic, out.Callee = openCLStd[n], openCLStd[n]
	default:
		out.Op, out.Mnemonic = ir.Opaque, fmt.Sprint(set, " ", n)
	}
	if out.Op != ir.Nothing && r.hasPointer(in.from(4)) {
		out.Op = ir.Unknown
	}
}

func (r *reader) selectPart(out *ir.Instruction, whole uint32, indexes []uint32) {
	t := r.layout(r.typeOf[whole])
	for _, i := range indexes {
		inner, offset := t.Part(int64(i))
		if inner == nil {
			out.Op = ir.Opaque
			return
		}
		t, out.Offset = inner, out.Offset+offset
	}
}

// show writes an instruction much as spirv-dis does, but with its constants in
// place and its decorations beside it.
func (r *reader) show(in instruction, lowered ir.Instruction) string {
	code, known := opcodes[in.opcode]
	if !known {
		return fmt.Sprint(lowered.Mnemonic, " ", in.words)
	}
	words, ids := []string{"Op" + code.name}, in.words
	if code.result {
		words, ids = []string{register(in.word(1)), "=", words[0], r.layout(in.word(0)).Detail.name}, in.from(2)
	}
	literals := len(ids) // where the plain numbers start
	switch in.opcode {
	case opExtInst:
		words, ids = append(words, lowered.Mnemonic), in.from(4)
	case opVariable:
		words, ids = append(words, r.pointee(in.word(1)).Detail.name), nil
	case opLoad, opStore, opCopyMemorySized:
		ids = ids[:min(len(lowered.Args), len(ids))]
	case opCompositeExtract, opCompositeInsert:
		literals = len(lowered.Args)
	}
	for i, id := range ids {
		if i < literals {
			words = append(words, r.showID(id))
		} else {
			words = append(words, strconv.Itoa(int(id)))
		}
	}
	if lowered.Flags != 0 {
		words = append(words, "; FPFastMathMode", lowered.Flags.String())
	}
	if lowered.MaxError != 0 {
		words = append(words, "; FPMaxError", fmt.Sprint(lowered.MaxError))
	}
	if lowered.Rounding != 0 {
		words = append(words, "; FPRoundingMode", roundingNames[lowered.Rounding])
	}
	return strings.Join(words, " ")
}

var roundingNames = [...]string{"RTE", "RTZ", "RTN", "RTP"} // by flow.Rounding

func (r *reader) showID(id uint32) string {
	o, t := r.constants[id], r.layout(r.typeOf[id])
	switch {
	case o.Source == ir.Constant && t.Float != 0:
		return strconv.FormatFloat(t.Float.Float64(o.Value), 'g', -1, max(t.Float.Bits(), 32))
	case o.Source == ir.Constant:
		return strconv.FormatInt(int64(o.Value), 10)
	case r.names[id] != "" && (o.Source == ir.Global || r.functions[id]):
		return "%" + r.names[id]
	}
	return register(id)
}

// describe says what an entry point's execution modes allow.
func describe(d ir.Defaults) string {
	text := ""
	if d.Flags&ir.Contract != 0 {
		text += " ; no ContractionOff"
	}
	if slices.Contains(d.Flush[:], true) {
		text += " ; DenormFlushToZero"
	}
	return text
}

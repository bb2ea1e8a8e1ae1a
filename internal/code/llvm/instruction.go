package llvm

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow"
	"github.com/flagmatrix/flagmatrix/internal/code/flow/ir"
	"github.com/flagmatrix/flagmatrix/internal/formula"
)

// uniform are the instructions whose operands share one type, written once.
var uniform = map[string]ir.Instruction{
	"fadd": {Op: ir.Float, Arithmetic: formula.Add}, "fsub": {Op: ir.Float, Arithmetic: formula.Sub},
	"fmul": {Op: ir.Float, Arithmetic: formula.Mul}, "fdiv": {Op: ir.Float, Arithmetic: formula.Div},
	"fneg": {Op: ir.Float, Arithmetic: formula.Neg}, "frem": {Op: ir.Opaque},
	"add": {Op: ir.Integer, IntOp: flow.Add}, "sub": {Op: ir.Integer, IntOp: flow.Sub}, "mul": {Op: ir.Integer, IntOp: flow.Mul},
	"and": {Op: ir.Integer, IntOp: flow.And}, "or": {Op: ir.Integer, IntOp: flow.Or}, "xor": {Op: ir.Integer, IntOp: flow.Xor},
	"shl": {Op: ir.Integer, IntOp: flow.Shl}, "lshr": {Op: ir.Integer, IntOp: flow.Shr}, "ashr": {Op: ir.Integer, IntOp: flow.Sar},
	"udiv": {Op: ir.IntegerOther}, "sdiv": {Op: ir.IntegerOther}, "urem": {Op: ir.IntegerOther}, "srem": {Op: ir.IntegerOther},
	"fcmp": {Op: ir.CompareFloat}, "icmp": {Op: ir.CompareInt}, "freeze": {Op: ir.Copy},
}

var casts = map[string]ir.Op{
	"trunc": ir.Resize, "zext": ir.Resize, "sext": ir.Resize, "ptrtoint": ir.Resize, "inttoptr": ir.Resize,
	"bitcast": ir.Copy, "addrspacecast": ir.Copy, "fpext": ir.FloatToFloat, "fptrunc": ir.FloatToFloat,
	"fptosi": ir.FloatToInt, "sitofp": ir.IntToFloat, "fptoui": ir.Opaque, "uitofp": ir.Opaque,
}

var relations = map[string]flow.Relations{
	"eq": flow.Equal, "ne": flow.Less | flow.Greater, "lt": flow.Less, "le": flow.Less | flow.Equal,
	"gt": flow.Greater, "ge": flow.Greater | flow.Equal,
}

var (
	qualifiers    = strings.Fields("nuw nsw nusw exact disjoint nneg inbounds samesign volatile")
	fpmathPattern = regexp.MustCompile(`^!\{float ([^}]+)\}`)
	errorPattern  = regexp.MustCompile(`"fpbuiltin-max-error"="([^"]+)"`)
)

func (p *parser) instruction() ir.Instruction {
	result := ""
	if len(p.tokens) > 2 && p.tokens[1] == "=" {
		result = p.next()
		p.next()
	}
	if p.peek() == "tail" || p.peek() == "musttail" || p.peek() == "notail" {
		p.next()
	}
	name := p.next()
	flags := p.flags()
	parts := p.parts()
	maxError := 0.0
	for len(parts) > 0 && strings.HasPrefix(parts[len(parts)-1].peek(), "!") {
		if attachment := parts[len(parts)-1]; attachment.next() == "!fpmath" {
			maxError = p.fpmath(attachment.next())
		}
		parts = parts[:len(parts)-1]
	}
	in := lower(name, parts)
	in.Result, in.Flags = result, in.Flags|flags
	in.Mnemonic = cmp.Or(in.Mnemonic, name)
	if maxError > 0 && in.MaxError == 0 {
		in.MaxError, in.MaxErrorBy = maxError, "!fpmath"
	}
	return in
}

func (p *parser) flags() ir.Flags {
	var flags ir.Flags
	for {
		switch i := slices.Index(ir.FlagNames, p.peek()); {
		case i >= 0:
			flags |= 1 << i
		case p.peek() == "fast":
			flags = ir.Fast
		case !slices.Contains(qualifiers, p.peek()):
			return flags
		}
		p.next()
	}
}

// fpmath is the error that a node allows. One that cannot be read allows the most that OpenCL does.
func (p *parser) fpmath(node string) float64 {
	if match := fpmathPattern.FindStringSubmatch(p.text[node]); match != nil {
		if o, t := p.parser("float " + match[1]).typed(); o.Source == ir.Constant {
			return t.Float.Float64(o.Value)
		}
	}
	return 8192
}

func lower(name string, parts []*parser) ir.Instruction {
	if name == "unreachable" {
		return ir.Instruction{Op: ir.Stop}
	}
	if len(parts) == 0 {
		return ir.Instruction{}
	}
	if in, ok := uniform[name]; ok {
		return operation(in, parts)
	}
	if op, ok := casts[name]; ok {
		o, from := parts[0].typed()
		parts[0].accept("to")
		to := parts[0].layout()
		floating := op != ir.Copy && (from.Float != 0 || to.Float != 0)
		if op == ir.FloatToFloat && (from.Float == 0 || to.Float == 0) {
			op = ir.Opaque
		}
		return ir.Instruction{Op: op, Type: to.Type, Args: []ir.Operand{o}, Signed: name == "sext", Floating: floating}
	}
	switch name {
	case "call":
		return parts[0].call()
	case "getelementptr":
		return element(parts)
	case "alloca":
		return ir.Instruction{Op: ir.Allocate, Type: pointer.Type}
	case "phi":
		return phi(parts)
	case "br", "switch":
		return branch(name, parts)
	case "load":
		return ir.Instruction{Op: ir.Load, Type: parts[0].layout().Type, Args: operandsOf(parts[1:min(len(parts), 2)])}
	case "store":
		args := operandsOf(parts[:min(len(parts), 2)])
		slices.Reverse(args)
		if args[len(args)-1].Type.Width() == 0 {
			return ir.Instruction{}
		}
		return ir.Instruction{Op: ir.Store, Args: args}
	case "ret":
		return ir.Instruction{Op: ir.Return, Args: operandsOf(parts)}
	case "select":
		args := operandsOf(parts)
		return ir.Instruction{Op: ir.Select, Type: args[len(args)-1].Type, Args: args}
	case "extractelement", "insertelement", "extractvalue", "insertvalue":
		return part(name, parts)
	case "shufflevector":
		return shuffle(operandsOf(parts))
	}
	return ir.Instruction{}
}

func operandsOf(parts []*parser) []ir.Operand {
	args := make([]ir.Operand, len(parts))
	for i, part := range parts {
		args[i], _ = part.typed()
	}
	return args
}

func operation(in ir.Instruction, parts []*parser) ir.Instruction {
	compares := in.Op == ir.CompareFloat || in.Op == ir.CompareInt
	if compares {
		predicate := parts[0].next()
		in.Relations, in.Signed = relations[predicate[max(len(predicate)-2, 0):]], strings.HasPrefix(predicate, "s")
		if predicate == "ord" || predicate == "true" {
			in.Relations = flow.Ordered
		}
		if in.Op == ir.CompareFloat && (strings.HasPrefix(predicate, "u") || predicate == "true") {
			in.Relations |= flow.Unordered
		}
	}
	t := parts[0].layout()
	in.Type, in.Floating = t.Type, t.Float != 0 && in.Op != ir.Copy
	for _, part := range parts {
		in.Args = append(in.Args, part.value(t))
	}
	if compares {
		in.Type = ir.Type{Bits: 1, Lanes: t.Lanes}
	}
	return in
}

func (p *parser) call() ir.Instruction {
	for !p.done() && !startsType(p.peek()) {
		p.next()
		p.list("(")
	}
	t := p.layout()
	callee := p.next()
	if !strings.HasPrefix(callee, "@") {
		return ir.Instruction{Type: t.Type}
	}
	in := ir.Instruction{Op: ir.Call, Type: t.Type, Callee: symbol(callee), Floating: t.Float != 0}
	in.Mnemonic = ir.Plain(in.Callee)
	for _, part := range p.list("(") {
		o, t := part.typed()
		in.Args, in.Pointers = append(in.Args, o), in.Pointers || t.Detail.pointer
		in.Floating = in.Floating || t.Float != 0
	}
	in.Floating = in.Floating && !strings.HasPrefix(in.Mnemonic, "_Z")
	if match := errorPattern.FindStringSubmatch(p.attributes()); match != nil {
		in.MaxError, _ = strconv.ParseFloat(strings.TrimSuffix(match[1], "f"), 64)
		in.MaxErrorBy = "fpbuiltin-max-error"
	}
	return in
}

func element(parts []*parser) ir.Instruction {
	if len(parts) < 2 {
		return ir.Instruction{}
	}
	t := &layout{Element: parts[0].layout()}
	args := operandsOf(parts[1:])
	in := ir.Instruction{Op: ir.Element, Type: args[0].Type, Args: args}
	t.Index(&in)
	return in
}

func phi(parts []*parser) ir.Instruction {
	t := parts[0].layout()
	in := ir.Instruction{Op: ir.Phi, Type: t.Type}
	for _, part := range parts {
		if pair := part.list("["); len(pair) == 2 {
			in.Args, in.Labels = append(in.Args, pair[0].value(t)), append(in.Labels, pair[1].next())
		}
	}
	return in
}

func branch(name string, parts []*parser) ir.Instruction {
	in := ir.Instruction{Op: ir.Jump}
	if name == "br" && len(parts) == 3 {
		in.Op, in.Args = ir.Branch, operandsOf(parts[:1])
	}
	for _, part := range parts {
		for !part.done() {
			if part.next() == "label" {
				in.Labels = append(in.Labels, part.next())
			}
		}
	}
	if len(in.Labels) == 0 {
		return ir.Instruction{}
	}
	return in
}

// part lowers the instructions that read or replace one part of a vector or an aggregate.
func part(name string, parts []*parser) ir.Instruction {
	whole, t := parts[0].typed()
	in := ir.Instruction{Op: ir.Extract, Args: []ir.Operand{whole}}
	indexes := parts[1:]
	if strings.HasPrefix(name, "insert") && len(indexes) > 0 {
		in.Op, in.Args, indexes = ir.Insert, append(in.Args, operandsOf(indexes[:1])...), indexes[1:]
	}
	for _, index := range indexes {
		i, err := strconv.ParseUint(index.last(), 10, 16)
		inner, offset := t.Part(int64(i))
		if inner == nil {
			return ir.Instruction{}
		}
		t, in.Offset = inner, in.Offset+offset
		if err != nil {
			in.Op = ir.Opaque
		}
	}
	in.Type = t.Type
	if strings.HasPrefix(name, "insert") {
		in.Type = whole.Type
	}
	return in
}

// shuffle follows the one shuffle that scalar kernels need: a lane copied to all.
func shuffle(args []ir.Operand) ir.Instruction {
	if len(args) != 3 || args[0].Type.Bits*args[2].Type.Lanes > ir.MaxBits {
		return ir.Instruction{}
	}
	in := ir.Instruction{Op: ir.Opaque, Type: ir.Type{Bits: args[0].Type.Bits, Lanes: args[2].Type.Lanes}, Args: args[:2]}
	if args[2].Source == ir.Constant && args[0].Source == ir.Register {
		first := args[0]
		first.Type.Lanes = 1
		in.Op, in.Args = ir.Copy, []ir.Operand{{Source: ir.Composite, Type: in.Type, Parts: slices.Repeat([]ir.Operand{first}, in.Type.Lanes)}}
	}
	return in
}

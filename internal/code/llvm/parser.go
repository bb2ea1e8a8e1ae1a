package llvm

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/code/flow/ir"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// maxNesting bounds the depth of types and constants.
const maxNesting = 32

// parser reads the tokens of one line, or of a part of it.
type parser struct {
	*declarations
	tokens []string
	depth  int
}

const punctuation = "()[]{}<>,=*:"

func (d *declarations) parser(line string) *parser {
	p := &parser{declarations: d}
	for i := 0; i < len(line) && line[i] != ';'; {
		start := i
		for quoted := false; i < len(line) && (quoted || !strings.ContainsRune(punctuation+" \t;", rune(line[i]))); i++ {
			quoted = quoted != (line[i] == '"')
		}
		if i == start {
			i++
		}
		if token := line[start:i]; token != " " && token != "\t" {
			p.tokens = append(p.tokens, token)
		}
	}
	return p
}

func (p *parser) done() bool { return len(p.tokens) == 0 }

func (p *parser) peek() string {
	if p.done() {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) last() string {
	if p.done() {
		return ""
	}
	return p.tokens[len(p.tokens)-1]
}

func (p *parser) next() string {
	token := p.peek()
	p.tokens = p.tokens[min(len(p.tokens), 1):]
	return token
}

func (p *parser) accept(token string) bool {
	found := p.peek() == token
	if found {
		p.next()
	}
	return found
}

// list reads a bracket that opens so, if one is next, and returns its parts.
func (p *parser) list(open string) []*parser {
	if !p.accept(open) {
		return nil
	}
	return p.parts()
}

// parts reads up to the end, or through a bracket that closes, cut at its commas.
func (p *parser) parts() []*parser {
	var parts []*parser
	start, level, i := 0, 0, 0
	cut := func() {
		if i > start && p.depth < maxNesting {
			parts = append(parts, &parser{p.declarations, p.tokens[start:i], p.depth + 1})
		}
		start = i + 1
	}
	for ; i < len(p.tokens); i++ {
		switch p.tokens[i] {
		case "(", "[", "{", "<":
			level++
		case ")", "]", "}", ">":
			level--
		case ",":
			if level == 0 {
				cut()
			}
		}
		if level < 0 {
			break
		}
	}
	cut()
	p.tokens = p.tokens[min(i+1, len(p.tokens)):]
	return parts
}

// attributes is the rest of the line, with its attribute groups written out.
func (p *parser) attributes() string {
	var text strings.Builder
	for _, token := range p.tokens {
		if strings.HasPrefix(token, "#") {
			token = p.text[token]
		}
		text.WriteString(token)
	}
	return text.String()
}

type layout = ir.Layout[detail]

type detail struct{ pointer bool }

func scalar(bits int) *layout {
	t := ir.Scalar(bits, detail{})
	t.Align = min(t.Align, 8)
	return t
}

var pointer = ir.Scalar(64, detail{pointer: true})

var floatTypes = map[string]number.Type{"half": number.F16, "bfloat": number.BF16, "float": number.F32, "double": number.F64}

func integerBits(token string) int {
	if n, err := strconv.Atoi(strings.TrimPrefix(token, "i")); err == nil && token[0] == 'i' && n > 0 && n <= ir.MaxBits {
		return n
	}
	return 0
}

func startsType(token string) bool {
	return floatTypes[token] != 0 || integerBits(token) != 0 || strings.HasPrefix(token, "%") ||
		slices.Contains([]string{"void", "ptr", "<", "[", "{", "x86_fp80", "fp128", "target"}, token)
}

func (p *parser) layout() *layout {
	t := &layout{}
	switch token := p.next(); {
	case floatTypes[token] != 0:
		t = scalar(floatTypes[token].Bits())
		t.Float = floatTypes[token]
	case integerBits(token) != 0:
		t = scalar(integerBits(token))
	case token == "ptr":
		t = pointer
	case strings.HasPrefix(token, "%"):
		t = p.named(token)
	case token == "{":
		t = ir.Struct(p.parts(), (*parser).layout, false)
	case token == "<" && p.accept("{"):
		t = ir.Struct(p.parts(), (*parser).layout, true)
		p.accept(">")
	case token == "<", token == "[":
		if parts := p.parts(); len(parts) == 1 {
			t = parts[0].sequence(token == "<")
		}
	}
	for {
		switch {
		case p.accept("addrspace"), p.peek() == "(":
			p.list("(")
		case p.accept("*"):
			t = pointer
		default:
			return t
		}
	}
}

func (p *parser) named(name string) *layout {
	if p.types[name] == nil {
		p.types[name] = &layout{} // for a type that points to itself
		if inner := p.parser(p.text[name]); inner.accept("type") && p.depth < maxNesting {
			inner.depth = p.depth + 1
			p.types[name] = inner.layout()
		}
	}
	return p.types[name]
}

// sequence reads the inside of an array or a vector type.
func (p *parser) sequence(vector bool) *layout {
	count, err := strconv.ParseUint(p.next(), 10, 24)
	if err != nil || !p.accept("x") {
		return &layout{}
	}
	element := p.layout()
	if !vector {
		return ir.Array(element, int64(count))
	}
	if element.Lanes != 1 {
		return &layout{}
	}
	return ir.Vector(element, int(count), element.Detail)
}

// typed reads a type and a value, past any attributes between them.
func (p *parser) typed() (ir.Operand, *layout) {
	t := p.layout()
	return p.value(t), t
}

func (p *parser) value(t *layout) ir.Operand {
	o := ir.Operand{Type: t.Type}
	for !p.done() {
		switch token := p.next(); {
		case token == "align":
			p.next()
		case token == "undef", token == "poison":
			o.Source = ir.Undefined
			return o
		case token == "null", token == "false", token == "zeroinitializer":
			o.Source = ir.Constant
			return o
		case token == "true":
			o.Source, o.Value = ir.Constant, 1
			return o
		case token[0] == '%':
			o.Source, o.Name = ir.Register, token
			return o
		case token[0] == '@':
			o.Source, o.Name = ir.Global, symbol(token)
			return o
		case token[0] == '-', token[0] >= '0' && token[0] <= '9':
			return literal(token, t)
		case token == "<", token == "splat" && p.accept("("):
			for _, part := range p.parts() {
				lane, _ := part.typed()
				o.Source, o.Parts = ir.Composite, append(o.Parts, lane)
			}
			if token == "splat" && len(o.Parts) == 1 {
				o.Parts = slices.Repeat(o.Parts, t.Lanes)
			}
			return o
		case token == "getelementptr", token == "addrspacecast", token == "bitcast":
			return p.expression(token, o)
		case token == "[", token == "{":
			p.parts()
			return o
		default:
			p.list("(") // an attribute's argument, or an expression that is not followed
		}
	}
	return o
}

// expression reads a constant expression on a variable's address.
func (p *parser) expression(op string, unread ir.Operand) ir.Operand {
	for !p.done() && p.peek() != "(" {
		p.next()
	}
	parts := p.list("(")
	switch {
	case op != "getelementptr" && len(parts) == 1:
		if o, t := parts[0].typed(); t.Detail.pointer {
			return o
		}
	case op == "getelementptr":
		if in := element(parts); in.Op == ir.Element && len(in.Args) == 1 && in.Args[0].Source == ir.Global {
			in.Args[0].Value += uint64(in.Offset)
			return in.Args[0]
		}
	}
	return unread
}

func literal(token string, t *layout) ir.Operand {
	o := ir.Operand{Source: ir.Constant, Type: t.Type}
	var err error
	switch {
	case t.Float == 0:
		var n int64
		n, err = strconv.ParseInt(token, 10, 64)
		o.Value = uint64(n)
		if n < 0 && t.Bits > 64 {
			o.Source = ir.Unread
		}
	case strings.HasPrefix(token, "0xH"):
		o.Value, err = strconv.ParseUint(token[3:], 16, 16)
	case strings.HasPrefix(token, "0x"):
		// A float of any width is written as the double of the same value.
		o.Value, err = strconv.ParseUint(token[2:], 16, 64)
		o.Value = t.Float.Round(math.Float64frombits(o.Value))
	default:
		var f float64
		f, err = strconv.ParseFloat(token, 64)
		o.Value = t.Float.Round(f)
	}
	if err != nil {
		o.Source = ir.Unread
	}
	return o
}

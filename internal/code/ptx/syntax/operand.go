package syntax

import (
	"math"
	"strconv"
	"strings"
)

// Constant returns the pattern of a literal operand as a value of type t.
func (o Operand) Constant(t Type) (uint64, bool) {
	switch {
	case o.Kind == Integer && t.Class == Predicate:
		return min(o.Value, 1), true
	case o.Kind == Integer:
		return o.Value & t.Mask(), t.Class != Float && t.Class != HalfPair
	case o.Kind == Single && t.Width == 32, o.Kind == Double && t.Width == 64:
		return o.Value, true
	case o.Kind == Double && t == types["f32"]:
		return uint64(math.Float32bits(float32(math.Float64frombits(o.Value)))), true
	}
	return 0, false
}

func (p *parser) operand() Operand {
	switch {
	case p.accept("{"):
		return p.group(Vector, "}")
	case p.accept("("):
		return p.group(List, ")")
	case p.accept("["):
		address := Operand{Kind: Address, Parts: []Operand{p.simpleOperand()}}
		if !p.offset(&address) || !p.accept("]") {
			return Operand{}
		}
		return address
	}
	o := p.simpleOperand()
	if p.accept("|") {
		return Operand{Kind: Pair, Parts: []Operand{o, p.simpleOperand()}}
	}
	if o.Kind == Memory && !p.offset(&o) {
		return Operand{}
	}
	return o
}

func (p *parser) group(kind Kind, closer string) Operand {
	o := Operand{Kind: kind}
	for more := p.token.text != closer; more; more = p.accept(",") {
		o.Parts = append(o.Parts, p.simpleOperand())
	}
	if !p.accept(closer) {
		return Operand{}
	}
	return o
}

// offset reads an optional +N or -N into o.Value.
func (p *parser) offset(o *Operand) bool {
	if !p.accept("+") && p.token.text != "-" {
		return true
	}
	n := p.simpleOperand()
	o.Value = n.Value
	return n.Kind == Integer
}

// simpleOperand reads a name or a number.
func (p *parser) simpleOperand() Operand {
	negated, minus := p.accept("!"), p.accept("-")
	if !p.token.isWord() {
		return Operand{}
	}
	word := p.advance()
	if word.isNumber() && !negated {
		return parseNumber(word.text, minus)
	}
	switch v := p.scope.variable(word.text); {
	case minus:
		return Operand{}
	case v != nil && v.Space == "reg":
		return Operand{Kind: Register, Variable: v, Negated: negated}
	case negated:
		return Operand{}
	case v != nil:
		return Operand{Kind: Memory, Variable: v}
	}
	return Operand{Kind: Name, Name: word.text}
}

func parseNumber(text string, minus bool) Operand {
	var o Operand
	var err error
	switch prefix := strings.ToLower(text[:min(2, len(text))]); {
	case prefix == "0f" && len(text) == 2+8:
		o.Kind = Single
		o.Value, err = strconv.ParseUint(text[2:], 16, 32)
	case prefix == "0d" && len(text) == 2+16:
		o.Kind = Double
		o.Value, err = strconv.ParseUint(text[2:], 16, 64)
	case strings.Contains(text, "."):
		var f float64
		f, err = strconv.ParseFloat(text, 64)
		o.Kind, o.Value = Double, math.Float64bits(f)
	default:
		o.Kind = Integer
		o.Value, err = strconv.ParseUint(strings.TrimSuffix(text, "U"), 0, 64)
	}
	switch {
	case err != nil:
		return Operand{}
	case minus && o.Kind == Single:
		o.Value ^= 1 << 31
	case minus && o.Kind == Double:
		o.Value ^= 1 << 63
	case minus:
		o.Value = -o.Value
	}
	return o
}

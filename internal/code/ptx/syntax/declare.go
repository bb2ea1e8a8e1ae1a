package syntax

import (
	"encoding/binary"
	"strconv"
)

// maxSize is where sizes and counts stop growing, so that they cannot overflow.
const maxSize = 1 << 30

func (p *parser) declaration(external bool) {
	model := p.specifiers()
	model.Opaque = model.Opaque || external
	for more := true; more; more = p.accept(",") {
		if v := p.declarator(model); p.accept("=") {
			p.initializer(v)
		}
	}
	p.expect(";")
}

// specifiers reads what stands before a variable's name.
func (p *parser) specifiers() Variable {
	if !p.token.isDirective() {
		p.unexpected("a state space")
		return Variable{}
	}
	v, elements := Variable{Space: p.advance().text[1:]}, 1
	for p.skipAttribute(); p.token.isDirective(); p.skipAttribute() {
		word := p.advance().text[1:]
		if t, ok := ParseType(word); ok {
			v.Type = t
		}
		switch word {
		case "align":
			p.count()
		case "v2", "v4", "v8":
			elements = int(word[1] - '0')
		}
	}
	v.Size = elements * v.Type.Width / 8
	if v.Space == "reg" && elements > 1 {
		v.Type = Type{} // no instruction accepts it
	}
	v.Opaque = v.Type == Type{}
	return v
}

func (p *parser) declarator(v Variable) *Variable {
	v.Name = p.name()
	if p.accept("<") {
		p.scope.series[v.Name] = series{v, p.count()}
		p.expect(">")
		return &v
	}
	for p.accept("[") {
		if p.token.text != "]" {
			v.Size = min(v.Size*p.count(), maxSize)
		}
		p.expect("]")
	}
	p.scope.variables[v.Name] = &v
	return &v
}

func (p *parser) count() int {
	n, err := strconv.ParseUint(p.token.text, 0, 64)
	if err != nil {
		p.unexpected("a count")
	}
	p.advance()
	return int(min(n, maxSize))
}

// initializer reads a constant or a flat list of them. Anything else makes v opaque.
func (p *parser) initializer(v *Variable) {
	list := p.accept("{")
	for more := true; more; more = list && p.accept(",") {
		bits, ok := p.simpleOperand().Constant(v.Type)
		v.Opaque = v.Opaque || !ok
		v.Data = append(v.Data, binary.LittleEndian.AppendUint64(nil, bits)[:v.Type.Width/8]...)
	}
	if list && !p.accept("}") || p.token.text != ";" && p.token.text != "," {
		v.Opaque = true
		p.skipTo(";")
	}
	v.Size = max(v.Size, len(v.Data))
}

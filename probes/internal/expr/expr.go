// Package expr reads the arithmetic of an expression in C, C++ or another kernel language as a formula.
package expr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
)

const (
	// maxLength and maxDepth limit what Parse reads, in bytes and in levels of
	// parentheses, calls, casts and signs.
	maxLength = 2048
	maxDepth  = 64
	// maxCodeLength limits what only a compiler reads.
	maxCodeLength = 1 << 16
)

var errEmpty = errors.New("it is empty")

// Options say how to read a text.
type Options struct {
	// Type is T: that of the operands and of the result.
	Type     number.Type
	Stepwise bool
	Syntax   language.Syntax
	// Kinds are those of the build that reads a text in Fortran.
	Kinds language.Kinds
	// PlainC makes sqrt and its like functions of doubles, as in C. Otherwise they
	// take the type of their arguments, as in C++ and OpenCL.
	PlainC bool
	// Mathematical is for a text that no compiler reads. It refuses 1/3 and 0 < x < 1,
	// which in C are hardly what was meant.
	Mathematical bool
}

// Parse reads text as the reference of a kernel that stores its value in a T.
func Parse(text string, o Options) (formula.Reference, error) { return parse(text, o, cast) }

func parse(text string, o Options, explicit func(number.Type, *formula.Node) *formula.Node) (formula.Reference, error) {
	if err := check(text, maxLength); err != nil {
		return formula.Reference{}, err
	}
	g := grammarOf(o.Syntax)
	p := parser{Options: o, text: text, tokens: g.scan(text), explicit: explicit}
	root, err := g.read(&p)
	if err != nil {
		return formula.Reference{}, err
	}
	if p.peek().kind != end {
		return formula.Reference{}, p.unexpected("an operator")
	}
	return formula.Reference{Root: p.convert(o.Type, root), Stepwise: o.Stepwise}, nil
}

// Pitfall tells of the first constant in a float's code that is hardly what it looks like, as in x**(1/3). It may be empty.
func Pitfall(text string, o Options) string {
	g := grammarOf(o.Syntax)
	p := parser{Options: o, text: text, tokens: g.scan(text), explicit: cast}
	_, _ = g.read(&p) // Parse reports errors
	return p.pitfall
}

type parser struct {
	Options
	text   string
	tokens []token // those left, which always include the end
	depth  int
	// explicit makes each conversion that the text asks for.
	explicit func(number.Type, *formula.Node) *formula.Node
	pitfall  string
}

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != end {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(text string) bool {
	if p.peek().text != text {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(text string) error {
	if !p.accept(text) {
		return p.unexpected(fmt.Sprintf("%q", text))
	}
	return nil
}

func (p *parser) fail(at token, format string, args ...any) error {
	return &Error{p.text, at.offset, fmt.Sprintf(format, args...)}
}

func (p *parser) unexpected(wanted string) error {
	t := p.peek()
	switch {
	case t.text == "^" || t.text == "**":
		return p.fail(t, "%s is not a power in C: write pow(a, b)", t.text)
	case strings.HasPrefix(t.text, "/*"):
		return p.fail(t, "this comment has no end")
	case slices.Contains(strings.Fields("= & | ~ % << >> ++ --"), t.text):
		return p.fail(t, "the only operators of a reference are + - * /, comparisons, ! && || ?: and casts")
	}
	return p.fail(t, "expected %s", wanted)
}

func (p *parser) sum() (*formula.Node, error) {
	return p.chain([]string{"+", "-"}, p.product, p.arithmetic)
}

func (p *parser) product() (*formula.Node, error) {
	return p.chain([]string{"*", "/"}, p.unary, p.arithmetic)
}

// chain reads operands between operators of one precedence, and joins them from the left.
func (p *parser) chain(
	operators []string, operand func() (*formula.Node, error), join func(at token, a, b *formula.Node) (*formula.Node, error),
) (*formula.Node, error) {
	left, err := operand()
	for err == nil && slices.Contains(operators, p.peek().text) {
		at := p.next()
		var right *formula.Node
		if right, err = operand(); err == nil {
			left, err = join(at, left, right)
		}
	}
	return left, err
}

var arithmetic = map[string]formula.Op{"+": formula.Add, "-": formula.Sub, "*": formula.Mul, "/": formula.Div}

func (p *parser) arithmetic(at token, a, b *formula.Node) (*formula.Node, error) {
	op := arithmetic[at.text]
	if op == formula.Div && p.Type.IsFloat() && truncates(a, b) {
		if p.Mathematical {
			return nil, p.fail(at, "this division of integers truncates, as in C: for a fraction, write it like 1.0/3")
		}
		x, _ := constant(a)
		y, _ := constant(b)
		p.pitfall = cmp.Or(p.pitfall, fmt.Sprintf("%s/%s divides integers and is %s, in the code and in its reference: for a fraction, write it like 1.0/3",
			x.Num(), y.Num(), new(big.Int).Quo(x.Num(), y.Num())))
	}
	t := common(a.Type, b.Type)
	return formula.Apply(op, p.convert(t, a), p.convert(t, b)), nil
}

func (p *parser) unary() (*formula.Node, error) {
	p.depth++
	if p.depth > maxDepth+1 {
		return nil, p.fail(p.peek(), "the limit is %d levels of nesting", maxDepth)
	}
	defer func() { p.depth-- }()
	start := p.tokens
	switch t := p.next(); {
	case t.text == "+":
		return p.unary()
	case t.text == "-" || t.text == "!":
		n, err := p.unary()
		if err != nil {
			return nil, err
		}
		if t.text == "!" {
			return negation(n), nil
		}
		return formula.Apply(formula.Neg, n), nil
	case t.kind == numeral:
		n, err := literal(t.text, p.Stepwise)
		if err != nil {
			return nil, p.fail(t, "%v", err)
		}
		return n, nil
	case t.text == "(":
		if name := p.name(); p.isType(name) && p.accept(")") {
			return p.cast(t, name, p.unary)
		}
		p.tokens = start
		return p.enclosed("(", ")")
	case t.kind == word || t.text == "::":
		p.tokens = start
		return p.named()
	}
	p.tokens = start
	return nil, p.unexpected("an operand, a number or a function")
}

func (p *parser) enclosed(open, closing string) (*formula.Node, error) {
	if err := p.expect(open); err != nil {
		return nil, err
	}
	n, err := p.conditional()
	if err != nil {
		return nil, err
	}
	return n, p.expect(closing)
}

// name reads a qualified name, or a type of several words such as long long.
func (p *parser) name() string {
	name := ""
	for {
		t := p.peek()
		switch {
		case t.text == "::" || t.kind == word && (name == "" || strings.HasSuffix(name, "::")):
			name += p.next().text
		case t.kind == word && slices.Contains(typeKeywords, t.text) && p.isType(name):
			name += " " + p.next().text
		default:
			return name
		}
	}
}

var nonFinite = map[string]float64{"INFINITY": math.Inf(1), "NAN": math.NaN()}

func (p *parser) named() (*formula.Node, error) {
	at, name := p.peek(), p.name()
	parenthesised := func() (*formula.Node, error) { return p.enclosed("(", ")") }
	if index, ok := operandIndex(name); ok {
		return formula.Var(p.Type, index), nil
	}
	if text, ok := constants[name]; ok {
		return literal(text, p.Stepwise)
	}
	if f, ok := nonFinite[name]; ok {
		return floatNode(number.F32, f), nil
	}
	switch {
	case name == "static_cast":
		if err := p.expect("<"); err != nil {
			return nil, err
		}
		at, name = p.peek(), p.name()
		if err := p.expect(">"); err != nil {
			return nil, err
		}
		return p.cast(at, name, parenthesised)
	case p.isType(name) && p.peek().text == "{":
		return p.cast(at, name, func() (*formula.Node, error) { return p.enclosed("{", "}") })
	case p.isType(name):
		return p.cast(at, name, parenthesised)
	}
	if f, ok := findFunction(name); ok {
		return p.call(at, name, f)
	}
	if p.peek().text == "(" {
		return nil, p.fail(at, "a reference has no function %.40s, only %s%s",
			name, strings.Join(functionNames(), " "), nearFunction(name))
	}
	return nil, p.fail(at, "%.40s is not known: the operands are x, y, z and w", name)
}

// nearFunction suggests a name only for a slip of the keys. Most names that are
// near one of ours, such as logb and modf, are other functions.
func nearFunction(name string) string {
	letters := func(s string) string { return string(slices.Sorted(slices.Values([]byte(strings.ToLower(s))))) }
	return suggest.Hint(name, slices.DeleteFunc(functionNames(), func(known string) bool {
		return letters(known) != letters(name) && letters(known+"f") != letters(name)
	}))
}

func (p *parser) cast(at token, name string, operand func() (*formula.Node, error)) (*formula.Node, error) {
	t, err := p.typeOf(name)
	if err != nil {
		return nil, p.fail(at, "%v", err)
	}
	n, err := operand()
	if err != nil {
		return nil, err
	}
	if name == longDouble {
		return p.convert(t, n), nil
	}
	return p.explicit(t, n), nil
}

// arguments reads a call's list, after its opening parenthesis.
func (p *parser) arguments(argument func() (*formula.Node, error)) (args []*formula.Node, _ error) {
	for more := p.peek().text != ")"; more; more = p.accept(",") {
		arg, err := argument()
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	return args, p.expect(")")
}

func (p *parser) call(at token, name string, f spelling) (*formula.Node, error) {
	if err := p.expect("("); err != nil {
		return nil, err
	}
	args, err := p.arguments(p.conditional)
	switch {
	case err != nil:
		return nil, err
	case len(args) != f.arity:
		return nil, p.fail(at, "%s takes %s, not %d", name, [...]string{1: "one argument", "two arguments", "three arguments"}[f.arity], len(args))
	case f.long && p.Stepwise:
		return nil, p.fail(at, "%v", errLongDouble)
	}
	return p.apply(f, args), nil
}

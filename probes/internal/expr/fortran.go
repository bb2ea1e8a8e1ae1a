package expr

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
)

// In 1.eq.x the first dot starts the operator, so a number takes in only a dot that no such word follows.
// A comment follows a blank and & ends a line, so that C's x != y and x & -y are not read as less than they say.
var fortranTokens = regexp.MustCompile(`(?is)^(?:(\s+!(?:[^=\n][^\n]*)?|&(?:[ \t\r]*(?:![^\n]*)?\n)+[ \t]*&?|\s+)|([a-z]\w*)|\.[a-z]+\.|` +
	`((?:\d+\.\d*|\.\d+|\d+)(?:[ed][+-]?\d+)?(?:_\w+)?)|\*\*|[<>=/]=|.)`)

var (
	beforeDottedOperator = regexp.MustCompile(`(?i)^\d+\.[a-z]+\.`)
	fortranOperators     = map[string]string{".lt.": "<", ".le.": "<=", ".gt.": ">", ".ge.": ">=", ".eq.": "==", ".ne.": "!=", "/=": "!="}
)

// scanFortran gives tokens in lower case, with C's spelling of each comparison.
func scanFortran(text string) []token {
	var tokens []token
	for start := 0; ; {
		rest := scanWith(fortranTokens, text[start:])
		base, cut := start, false
		for _, t := range rest {
			t.offset += base
			if cut = t.kind == numeral && beforeDottedOperator.MatchString(text[t.offset:]); cut {
				t.text, _, _ = strings.Cut(t.text, ".")
				start = t.offset + len(t.text)
			}
			t.text = strings.ToLower(t.text)
			t.text = cmp.Or(fortranOperators[t.text], t.text)
			if tokens = append(tokens, t); cut {
				break
			}
		}
		if !cut {
			return tokens
		}
	}
}

// fortranParser reads what C's does, where Fortran writes it in the same way. The operators
// bind in this order, the loosest first: .or., .and., .not., comparisons, sums, products, signs and **.
type fortranParser struct{ *parser }

func readFortran(p *parser) (*formula.Node, error) {
	n, err := fortranParser{p}.expression()
	if err == nil && p.peek().kind != end {
		return nil, p.fail(p.peek(), "expected one of Fortran's operators")
	}
	return n, err
}

func (p fortranParser) expression() (*formula.Node, error) {
	return p.chain([]string{".or."}, func() (*formula.Node, error) { return p.chain([]string{".and."}, p.negated, both) }, either)
}

func (p fortranParser) negated() (*formula.Node, error) {
	not := p.accept(".not.")
	n, err := p.comparisons([]string{"<", "<=", ">", ">=", "==", "!="}, func() (*formula.Node, error) {
		return p.chain([]string{"+", "-"}, func() (*formula.Node, error) {
			return p.chain([]string{"*", "/"}, p.signed, p.arithmetic)
		}, p.arithmetic)
	})
	if err == nil && not {
		return negation(n), nil
	}
	return n, err
}

func (p fortranParser) signed() (*formula.Node, error) {
	if p.depth++; p.depth > maxDepth+1 {
		return nil, p.fail(p.peek(), "the limit is %d levels of nesting", maxDepth)
	}
	defer func() { p.depth-- }()
	if minus := p.accept("-"); minus || p.accept("+") {
		n, err := p.signed()
		if err == nil && minus {
			n = formula.Apply(formula.Neg, n)
		}
		return n, err
	}
	base, err := p.primary()
	at := p.peek()
	if err != nil || !p.accept("**") {
		return base, err
	}
	exponent, err := p.signed()
	if err != nil {
		return nil, err
	}
	t := common(base.Type, exponent.Type)
	if !t.IsFloat() && p.Mathematical && p.Type.IsFloat() { // 2**-3 is an eighth, and 2**40 does not overflow
		if t = number.F64; p.Stepwise {
			t = p.Type
		}
	}
	switch {
	case t.IsFloat():
		return formula.Apply(formula.Pow, p.convert(t, base), p.convert(t, exponent)), nil
	case t == number.I64 && p.Stepwise:
		return nil, p.fail(at, "a stepwise reference has no power of 64-bit integers")
	}
	return cast(t, formula.Apply(formula.Pow, p.convert(number.F64, base), p.convert(number.F64, exponent))), nil
}

func (p fortranParser) primary() (*formula.Node, error) {
	t := p.next()
	index, isOperand := operandIndex(t.text)
	switch {
	case isOperand:
		return formula.Var(p.Type, index), nil
	case t.kind == numeral:
		return p.number(t)
	case t.text == "(":
		n, err := p.expression()
		if err != nil {
			return nil, err
		}
		return n, p.expect(")")
	case t.kind == word && p.accept("("):
		return p.intrinsic(t)
	case t.kind == word:
		return nil, p.fail(t, "%.40s is not known: the operands are x, y, z and w", t.text)
	}
	return nil, p.fail(t, "expected an operand, a number or a function")
}

// conversions gives the type of each conversion without a kind, and the function that it applies first.
var conversions = map[string]struct {
	to    number.Type
	first string
}{
	"real": {number.F32, ""}, "sngl": {number.F32, ""}, "float": {number.F32, ""}, "dble": {number.F64, ""},
	"int": {number.I32, ""}, "nint": {number.I32, "round"}, "floor": {number.I32, "floor"}, "ceiling": {number.I32, "ceil"},
}

func (p fortranParser) conversion(at token) (*formula.Node, error) {
	c := conversions[at.text]
	n, err := p.expression()
	if err != nil {
		return nil, err
	}
	if at.text == "floor" && p.Mathematical && p.accept(")") { // it is C's, as it would be in a text with no **
		return p.apply(spellings["floor"], []*formula.Node{n}), nil
	}
	if c.to, err = p.resultKind(at, c.to); err != nil {
		return nil, err
	}
	if c.first != "" {
		n = p.apply(spellings[c.first], []*formula.Node{n})
	}
	return p.explicit(c.to, n), p.expect(")")
}

// intrinsic reads a call, after its opening parenthesis.
func (p fortranParser) intrinsic(at token) (*formula.Node, error) {
	if conversions[at.text].to != 0 {
		return p.conversion(at)
	}
	name := cName(at.text)
	f, known := spellings[name]
	if !known && !slices.Contains([]string{"merge", "huge", "tiny", "epsilon"}, name) {
		return nil, p.fail(at, "a reference has no function %.40s", at.text)
	}
	args, err := p.arguments(p.expression)
	if err != nil {
		return nil, err
	} else if len(args) == 0 {
		return nil, p.fail(at, "%.40s needs an argument", at.text)
	}
	t := args[0].Type
	switch {
	case name == "merge" && len(args) == 3:
		return formula.Choose(test(args[2]), args[0], p.convert(t, args[1])), nil
	case !known && name != "merge" && len(args) == 1 && t.IsFloat():
		bits := map[string]uint64{"huge": t.Inf() - 1, "tiny": t.MinNormal(), "epsilon": t.Round(1 / float64(uint64(1)<<(t.Precision()-1)))}
		return constantNode(t, new(big.Rat).SetFloat64(t.Float64(bits[name]))), nil
	case name == "atan" && len(args) == 2:
		return p.apply(spellings["atan2"], args), nil
	case name == "fmod" && len(args) == 2 && !t.IsFloat():
		x, y := p.convert(common(t, args[1].Type), args[0]), p.convert(common(t, args[1].Type), args[1])
		return formula.Apply(formula.Sub, x, formula.Apply(formula.Mul, formula.Apply(formula.Div, x, y), y)), nil
	case (name == "fmax" || name == "fmin") && len(args) > 1:
		n := args[0]
		for _, arg := range args[1:] {
			if n = p.apply(f, []*formula.Node{n, arg}); !t.IsFloat() {
				if p.Stepwise {
					return nil, p.fail(at, "a stepwise reference has no %s of integers", at.text)
				}
				n = cast(common(t, arg.Type), n)
			}
		}
		return n, nil
	case !known || len(args) != f.arity:
		return nil, p.fail(at, "a reference has no %s of these arguments", at.text)
	}
	return p.apply(f, args), nil
}

// cName is C's name for an intrinsic. C's own are kept, since a module of the user's may define them.
func cName(name string) string {
	for c, fortran := range language.FortranNames {
		if name == fortran {
			return c
		}
	}
	if generic, ok := strings.CutPrefix(name, "d"); ok && spellings[generic].op != "" {
		return generic // as dsqrt
	}
	return cmp.Or(map[string]string{"max": "fmax", "min": "fmin", "ieee_is_nan": "isnan", "alog": "log", "alog10": "log10"}[name], name)
}

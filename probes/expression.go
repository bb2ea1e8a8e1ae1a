package probes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/header"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/number"
	"github.com/flagmatrix/flagmatrix/internal/suggest"
	"github.com/flagmatrix/flagmatrix/probes/internal/expr"
)

// Definition is a user's own expression, in the words of the matrix file.
type Definition struct {
	Name      string // empty means expr
	Type      string
	Code      string // in the kernel's language, on operands x, y, z and w of type T
	Exact     string // empty means Code, read as arithmetic
	Reference string // exact, stepwise or build; empty means exact
	Domain    string // x=LO:HI,y=LO:HI
	Include   string // the paths of the user's headers, one to a line
}

var (
	expressionName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]{0,63}$`)
	// A symbol must have no dash, and C++ reserves double underscores.
	symbolicName = regexp.MustCompile(`^[A-Za-z0-9]+(_[A-Za-z0-9]+)*$`)
)

// Expression returns the probe NAME.TYPE that d defines.
func Expression(d Definition) (Probe, error) {
	p, err := d.named()
	if err != nil {
		return Probe{}, err
	}
	if p.Include, err = header.Load(strings.FieldsFunc(d.Include, func(r rune) bool { return r == '\n' })); err != nil {
		return Probe{}, fmt.Errorf("%s: %w", p.Name, err)
	}
	if err := d.read(&p); err != nil {
		return Probe{}, fmt.Errorf("%s: %w", p.Name, err)
	}
	set, err := Inputs{}.set(p)
	if err != nil {
		return Probe{}, err
	}
	p.Caveat = p.castCaveat(set)
	return p, nil
}

// named returns a probe with its name, type and symbol.
func (d Definition) named() (Probe, error) {
	name := cmp.Or(d.Name, "expr")
	if !expressionName.MatchString(name) {
		return Probe{}, fmt.Errorf("%.80q cannot name an expression: use up to 64 letters, digits, _ and -, with no - first", name)
	}
	if d.Type == "" {
		return Probe{}, fmt.Errorf("%s: an expression needs a type: %s", name, number.Choices())
	}
	t, err := number.ParseType(d.Type)
	if err != nil {
		return Probe{}, fmt.Errorf("%s: %w", name, err)
	}
	p := Probe{Name: name + "." + t.String(), Domain: d.Domain}
	for _, known := range catalogue() {
		if strings.EqualFold(known.Name, p.Name) && known.Since() == 1 { // a later one is hidden
			return Probe{}, fmt.Errorf("%s is a probe of the catalogue: give the expression another name", known.Name)
		}
	}
	p.Type, p.Symbol = t, fmt.Sprintf("fm_own_%s_%s", name, t)
	if !symbolicName.MatchString(name) {
		p.Symbol = fmt.Sprintf("fm_hex_%x_%s", name, t)
	}
	return p, nil
}

// read gives p its code, reference and arity.
func (d Definition) read(p *Probe) (err error) {
	references := []string{"exact", "stepwise", "build"}
	options := expr.Options{Type: p.Type, Stepwise: strings.EqualFold(d.Reference, "stepwise")}
	if d.Reference != "" && !slices.Contains(references, strings.ToLower(d.Reference)) {
		return fmt.Errorf("unknown reference %q: use exact, stepwise or build%s", d.Reference, suggest.Hint(d.Reference, references))
	}
	if err := expr.Check(d.Code); err != nil {
		return fmt.Errorf("cannot use the code: %w", err)
	}
	p.Code, p.Exact = strings.TrimSpace(d.Code), strings.TrimSpace(cmp.Or(d.Exact, d.Code))
	p.Arity = max(1, expr.Arity(p.Code), expr.Arity(p.Exact))
	if p.AgainstBuild = strings.EqualFold(d.Reference, "build"); p.AgainstBuild {
		if err := expr.Check(p.Exact); err != nil {
			return fmt.Errorf("cannot use exact: %w", err)
		}
		return nil
	}
	p.stated, options.Mathematical = d.Exact != "", p.Exact != p.Code
	p.Reference, p.exactSyntax, err = expr.ParseAny(cmp.Or(d.Exact, d.Code), options)
	p.Arity = max(p.Arity, expr.ArityIn(p.exactSyntax, p.Exact))
	switch {
	case err != nil && d.Exact != "":
		return &suggest.Advised{
			Err:    fmt.Errorf("cannot read exact: %w", err),
			Advice: "If it is code in the kernel's language, --reference build takes its result for the reference",
		}
	case err != nil:
		return fmt.Errorf("cannot read the code as arithmetic: %w\n"+
			"If the code is right, say what it should compute with --exact, or with exact in a matrix file.\n"+
			"Or compare it with the same code under other flags: --reference build needs no formula", err)
	}
	return nil
}

// ReadAs returns p with its code read as a build reads it: in C sqrt(x) works in double for any x,
// and in Fortran X is x, and 0.1 is a float unless kinds say otherwise.
// The error says why the code is no arithmetic in that language, where it is its own reference.
func (p Probe) ReadAs(name kernel.Language, kinds language.Kinds) (Probe, error) {
	if p.Code == "" {
		return p, nil
	}
	p.syntax, p.kinds = language.Of(name).Syntax, kinds
	p.Arity = max(p.Arity, expr.ArityIn(p.syntax, p.Code), expr.ArityIn(p.syntax, p.Exact))
	if p.AgainstBuild || p.Code != p.Exact {
		return p, nil
	}
	options := expr.Options{Type: p.Type, Stepwise: p.Reference.Stepwise, Syntax: p.syntax, Kinds: kinds}
	// tgmath.h gives C the overloads of C++.
	p.plainC = options.Stepwise && language.Of(name).DoubleMaths && !strings.Contains(p.Include.Code(), "tgmath.h")
	options.PlainC = p.plainC
	if !p.isOwnReference() {
		reference, syntax, err := expr.ParseAny(p.Exact, expr.Options{Type: p.Type, Mathematical: true})
		if err != nil {
			return p, fmt.Errorf("cannot read exact: %w", err)
		}
		p.Reference, p.exactSyntax = reference, syntax
		return p, nil
	}
	reference, err := expr.Parse(p.Code, options)
	if err != nil {
		return p, fmt.Errorf("cannot read the code as arithmetic in %s: %w. If the code is right, give --exact or --reference build", name, err)
	}
	p.Reference, p.exactSyntax = reference, p.syntax
	p.Caveat = cmp.Or(p.Caveat, expr.Pitfall(p.Code, options))
	return p, nil
}

// isOwnReference reports whether the reference is the code, as its language reads it. Outside C, an exact
// that repeats the code is still mathematics: log2 is then not the user's function, nor 0.1 a float.
func (p Probe) isOwnReference() bool {
	return p.Code == p.Exact && !p.AgainstBuild && (!p.stated || p.syntax == language.CSyntax || p.Reference.Stepwise)
}

// In is ReadAs with the default kinds. It returns p as it is if the language cannot read it.
func (p Probe) In(name kernel.Language) Probe {
	if language.Of(name) != nil {
		if read, err := p.ReadAs(name, language.Kinds{}); err == nil {
			return read
		}
	}
	return p
}

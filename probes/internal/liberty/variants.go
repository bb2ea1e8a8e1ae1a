package liberty

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

// variant is a formula as a compiler may have rewritten it.
type variant struct {
	root  *formula.Node
	takes []verdict.Liberty
}

// mostVariants bounds the search. The emitted code shows what lies beyond it.
const mostVariants = 96

// rule gives the other forms of one node.
type rule struct {
	liberty verdict.Liberty
	apply   func(*formula.Node) []*formula.Node
}

var rules = []rule{{verdict.UsesReciprocal, byReciprocal}, {verdict.Fuses, fused}, {verdict.Reassociates, regrouped}}

// variants lists the formula itself, then its rewritten forms, the likeliest first.
func variants(written *formula.Node) []variant {
	list, seen := []variant{{root: written}}, map[string]bool{spell(written): true}
	add := func(from variant, r rule, root *formula.Node) {
		if key := spell(root); !seen[key] && len(list) < mostVariants {
			takes := from.takes
			if !slices.Contains(takes, r.liberty) {
				takes = append(slices.Clip(takes), r.liberty)
			}
			seen[key], list = true, append(list, variant{root, takes})
		}
	}
	// A compiler that takes a liberty mostly takes it wherever it can.
	for _, r := range rules[:2] {
		for _, v := range list {
			add(v, r, everywhere(v.root, r))
		}
	}
	for i := 0; i < len(list) && len(list) < mostVariants; i++ {
		for _, r := range rules {
			for _, root := range somewhere(list[i].root, r) {
				add(list[i], r, root)
			}
		}
	}
	return list
}

// spell is the same text for equal formulas, whatever the order of operands that commute.
func spell(n *formula.Node) string {
	args := make([]string, len(n.Args))
	for i, arg := range n.Args {
		args[i] = spell(arg)
	}
	if n.Op == formula.Add || n.Op == formula.Mul || n.Op == formula.FMA {
		slices.Sort(args[:2])
	}
	return fmt.Sprint(n.Op, n.Type, n.Index, n.Value, "(", strings.Join(args, ","), ")")
}

func withArg(n *formula.Node, i int, arg *formula.Node) *formula.Node {
	changed := *n
	changed.Args = slices.Clone(n.Args)
	changed.Args[i] = arg
	return &changed
}

func (r rule) at(n *formula.Node) []*formula.Node {
	if !n.Type.IsFloat() {
		return nil
	}
	return r.apply(n)
}

func everywhere(n *formula.Node, r rule) *formula.Node {
	for i, arg := range n.Args {
		n = withArg(n, i, everywhere(arg, r))
	}
	return append(r.at(n), n)[0]
}

// somewhere lists the forms in which a rule is applied once.
func somewhere(n *formula.Node, r rule) []*formula.Node {
	forms := r.at(n)
	for i, arg := range n.Args {
		for _, changed := range somewhere(arg, r) {
			forms = append(forms, withArg(n, i, changed))
		}
	}
	return forms[:min(len(forms), mostVariants)]
}

func byReciprocal(n *formula.Node) []*formula.Node {
	one := formula.Int(n.Type, 1)
	if n.Op != formula.Div || spell(n.Args[0]) == spell(one) {
		return nil
	}
	return []*formula.Node{formula.Apply(formula.Mul, n.Args[0], formula.Apply(formula.Div, one, n.Args[1]))}
}

func fused(n *formula.Node) (forms []*formula.Node) {
	pair := terms(n)
	for i, term := range pair {
		sign := func(n *formula.Node) *formula.Node { return n }
		if term.Op == formula.Neg {
			term, sign = term.Args[0], negated
		}
		if term.Op == formula.Mul {
			forms = append(forms, formula.Apply(formula.FMA, sign(term.Args[0]), term.Args[1], pair[1-i]))
		}
	}
	return forms
}

func negated(n *formula.Node) *formula.Node {
	if n.Op == formula.Neg {
		return n.Args[0]
	}
	return formula.Apply(formula.Neg, n)
}

// terms are the two that a sum or a difference adds, which may be negated. Any other node has none.
func terms(n *formula.Node) []*formula.Node {
	if n.Op == formula.Add {
		return n.Args
	}
	if n.Op == formula.Sub {
		return []*formula.Node{n.Args[0], negated(n.Args[1])}
	}
	return nil
}

// regrouped does first another two of three terms, or of three factors, and drops two that cancel.
func regrouped(n *formula.Node) (forms []*formula.Node) {
	apply := formula.Apply
	outer := terms(n)
	if outer != nil && spell(outer[0]) == spell(negated(outer[1])) {
		forms = append(forms, formula.Int(n.Type, 0))
	}
	for i, term := range outer {
		inner := terms(term)
		if term.Op == formula.Neg && terms(term.Args[0]) != nil {
			inner = []*formula.Node{negated(terms(term.Args[0])[0]), negated(terms(term.Args[0])[1])}
		}
		for k := range inner {
			forms = append(forms, apply(formula.Add, apply(formula.Add, inner[k], outer[1-i]), inner[1-k]))
			if spell(inner[k]) == spell(negated(outer[1-i])) {
				forms = append(forms, inner[1-k])
			}
		}
	}
	scales := func(n *formula.Node) bool { return n.Op == formula.Mul || n.Op == formula.Div }
	for i, inner := range n.Args {
		if !scales(n) || !scales(inner) {
			continue
		}
		below := n.Op == formula.Div && i == 1
		other := factor{n.Args[1-i], n.Op == formula.Div && i == 0}
		pair := [2]factor{{inner.Args[0], below}, {inner.Args[1], below != (inner.Op == formula.Div)}}
		for k := range pair {
			forms = append(forms, pair[k].times(other).times(pair[1-k]).node)
			if pair[k].divides != other.divides && spell(pair[k].node) == spell(other.node) {
				forms = append(forms, pair[1-k].alone())
			}
		}
	}
	return forms
}

// factor is a part of a product, or of its divisor.
type factor struct {
	node    *formula.Node
	divides bool
}

func (f factor) alone() *formula.Node {
	if f.divides {
		return formula.Apply(formula.Div, formula.Int(f.node.Type, 1), f.node)
	}
	return f.node
}

func (f factor) times(g factor) factor {
	switch {
	case f.divides == g.divides:
		return factor{formula.Apply(formula.Mul, f.node, g.node), f.divides}
	case f.divides:
		f, g = g, f
	}
	return factor{node: formula.Apply(formula.Div, f.node, g.node)}
}

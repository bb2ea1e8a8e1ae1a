package ptx

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/emu"
	"github.com/flagmatrix/flagmatrix/toolchains/internal/ptx/syntax"
)

// ptxas may fuse a mul into any add or sub that uses its result, if neither has
// a rounding modifier. So the factors travel beside such a result, through
// copies and changes of sign, and the sum becomes a choice.

// product is the registers that hold the factors of another register's value.
type product struct {
	a, b  register
	valid register // 0 in lanes where the value came from elsewhere
}

// mayFuse reports whether in is a floating-point mul, add or sub that ptxas is free to fuse.
func mayFuse(in *syntax.Instruction) bool {
	name, modifiers := in.Name(), in.Modifiers()
	rounded := slices.ContainsFunc(modifiers, func(m string) bool { _, ok := roundings[m]; return ok })
	return isFloat(lastType(in)) && !rounded && len(in.Operands) == 3 &&
		(name == "add" || name == "sub" || name == "mul" && !slices.Contains(modifiers, "sat"))
}

// passesProduct reports whether in copies one register to another, but for the sign.
func passesProduct(in *syntax.Instruction) bool {
	name := in.Name()
	return len(in.Operands) == 2 && in.Operands[0].Kind == syntax.Register && in.Operands[1].Kind == syntax.Register &&
		(name == "mov" || (name == "neg" || name == "abs") && isFloat(lastType(in)))
}

// fusibleRegisters lists those on a path from a fusible mul to a fusible sum.
func fusibleRegisters(f *syntax.Function) []*syntax.Variable {
	var products, terms []*syntax.Variable
	copiedTo, copiedFrom := map[*syntax.Variable][]*syntax.Variable{}, map[*syntax.Variable][]*syntax.Variable{}
	for i := range f.Body {
		switch in := &f.Body[i]; {
		case passesProduct(in):
			to, from := in.Operands[0].Variable, in.Operands[1].Variable
			copiedTo[from], copiedFrom[to] = append(copiedTo[from], to), append(copiedFrom[to], from)
		case mayFuse(in) && in.Name() == "mul":
			products = append(products, in.Operands[0].Variable)
		case mayFuse(in):
			terms = append(terms, in.Operands[1].Variable, in.Operands[2].Variable)
		}
	}
	summed := reach(terms, copiedFrom)
	var both []*syntax.Variable
	for v := range reach(products, copiedTo) {
		if v != nil && summed[v] {
			both = append(both, v)
		}
	}
	return both
}

func reach(pending []*syntax.Variable, edges map[*syntax.Variable][]*syntax.Variable) map[*syntax.Variable]bool {
	seen := map[*syntax.Variable]bool{}
	for i := 0; i < len(pending); i++ {
		if v := pending[i]; !seen[v] {
			seen[v] = true
			pending = append(pending, edges[v]...)
		}
	}
	return seen
}

func (d *decoder) trackProducts(f *syntax.Function) {
	for _, v := range fusibleRegisters(f) {
		d.products[d.register(v)] = product{d.newRegister(), d.newRegister(), d.newRegister()}
	}
}

func (d *decoder) mayHoldProduct(r register) bool {
	_, ok := d.products[r]
	return ok
}

// productIn is the factors of r, which are never valid if it is not tracked.
func (d *decoder) productIn(r register) product {
	if p, ok := d.products[r]; ok {
		return p
	}
	zero := d.constant(0)
	return product{zero, zero, zero}
}

// withProducts adds to run the upkeep of the factors of the registers that it writes.
func (in *instruction) withProducts(run operation) operation {
	for _, r := range in.written {
		p, tracked := in.products[r]
		if !tracked || in.err != nil {
			continue
		}
		t := lastType(in.Instruction)
		switch {
		case mayFuse(in.Instruction) && in.Name() == "mul":
			run = sequence(move(p.a, in.source(1, t)), move(p.b, in.source(2, t)), move(p.valid, in.constant(1)), run)
		case passesProduct(in.Instruction):
			run = sequence(p.inherit(in.productIn(in.source(1, t)), in.Name(), newFormat(t, false).sign()), run)
		default:
			run = sequence(run, move(p.valid, in.constant(0)))
		}
	}
	return run
}

// inherit gives p the factors of a value that has passed through mov, neg or abs.
func (p product) inherit(from product, name string, sign uint64) operation {
	var cleared, flipped uint64
	switch name {
	case "abs":
		cleared = sign
	case "neg":
		flipped = sign
	}
	return sequence(
		apply(func(a, _, _ uint64) uint64 { return a&^cleared ^ flipped }, p.a, from.a),
		apply(func(b, _, _ uint64) uint64 { return b &^ cleared }, p.b, from.b),
		move(p.valid, from.valid))
}

// fusibleSum is an add or sub that may be fused with the product in either source.
func (in *instruction) fusibleSum(f *format, sum function, dst register, sources []register) operation {
	fma, _ := f.arithmetic("fma")
	left, right := in.productIn(sources[0]), in.productIn(sources[1])
	var flip uint64
	if in.Name() == "sub" {
		flip = f.sign()
	}
	// ptxas decides once for each instruction, whatever its operands.
	key := emu.NewKey(kindOf("fusing"), in.newSite(), 0)
	return func(m *machine, lanes []emu.Lane) {
		r := m.registers
		for _, lane := range lanes {
			a, b := r[sources[0]][lane], r[sources[1]][lane]
			plain := sum(a, b, 0)
			leftFused, rightFused := plain, plain
			if r[left.valid][lane] != 0 {
				leftFused = fma(r[left.a][lane], r[left.b][lane], b^flip)
			}
			if r[right.valid][lane] != 0 {
				rightFused = fma(r[right.a][lane]^flip, r[right.b][lane], a)
			}
			r[dst][lane] = m.batch.PickOf(lane, key, plain, leftFused, rightFused)
		}
	}
}

func (d *decoder) newSite() uint64 {
	d.sites++
	return d.sites
}

// MayFuse reports whether a kernel or a callee has a product and a sum that ptxas is free to fuse.
func (m *Module) MayFuse(sig kernel.Signature) bool {
	entry, err := m.entry(sig)
	return err == nil && !m.NoFusing &&
		slices.ContainsFunc(m.withCallees(entry), func(f *syntax.Function) bool { return len(fusibleRegisters(f)) > 0 })
}

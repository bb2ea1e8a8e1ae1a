package ptx

import (
	"math"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
	"github.com/flagmatrix/flagmatrix/internal/code/fpu"
	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// ptxas may fuse a mul into any add or sub that uses its result, if neither has
// a rounding modifier. So the factors travel beside such a result, through
// copies and changes of sign, and the sum becomes a choice. ptxas does the same
// with the product that ends an approximate division, and it folds a scaling by
// a small power of two into the binary32 product before it.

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

// isQuotient reports whether in is a div that ptxas expands to a product with a reciprocal.
func isQuotient(in *syntax.Instruction) bool {
	return in.Name() == "div" && isApproximate(in) && len(in.Operands) == 3
}

// foldedScale returns n if in is a fusible binary32 mul by a literal 2^n that
// ptxas can fold, and else 0. The other factor is operand number source.
func foldedScale(in *syntax.Instruction) (n, source int) {
	if t := lastType(in); mayFuse(in) && in.Name() == "mul" && scalarOf(t) == f32 {
		for source := 1; source <= 2; source++ {
			bits, literal := in.Operands[3-source].Constant(t)
			if fraction, exponent := math.Frexp(f32.Float64(bits)); literal && fraction == 0.5 && exponent >= -2 && exponent <= 4 {
				return exponent - 1, source
			}
		}
	}
	return 0, 0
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
		case mayFuse(in) && in.Name() == "mul", isQuotient(in):
			products = append(products, in.Operands[0].Variable)
			if n, source := foldedScale(in); n != 0 {
				terms = append(terms, in.Operands[source].Variable)
			}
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
			run = p.record(in, run, in.source(1, t), in.source(2, t))
		case isQuotient(in.Instruction):
			run = sequence(p.quotient(in.source(1, t), in.source(2, t)), run)
		case passesProduct(in.Instruction):
			run = sequence(p.inherit(in.productIn(in.source(1, t)), in.Name(), newFormat(t, false).sign()), run)
		default:
			run = sequence(run, move(p.valid, in.constant(0)))
		}
	}
	return run
}

// record runs a mul and keeps its factors, which it may overwrite, as they were.
// Until it has run it may need p's old content.
func (p product) record(in *instruction, mul operation, first, second register) operation {
	a, b := in.newRegister(), in.newRegister()
	return sequence(move(a, first), move(b, second), mul, move(p.a, a), move(p.b, b), move(p.valid, in.constant(1)))
}

// quotient gives p the factors of an approximate division, where the reciprocal needs no scaling.
func (p product) quotient(dividend, divisor register) operation {
	reciprocal := func(y, _, _ uint64) uint64 { return fpu.Div(f32, fpu.FlushTiny, fpu.One(f32), y) }
	usable := func(r, _, _ uint64) uint64 { return bit(!f32.IsZero(r) && f32.Abs(r) < f32.Inf()) }
	return sequence(move(p.a, dividend), apply(reciprocal, p.b, divisor), apply(usable, p.valid, p.b))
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
	key := in.newSite()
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

// fusibleScaling is a mul by 2^n that may be folded into the product in source.
func (in *instruction) fusibleScaling(f *format, n int, dst, source register) operation {
	p, key := in.productIn(source), in.newSite()
	plain := f.lift(func(a, _, _ uint64) uint64 { return fpu.Ldexp(f32, f.mode, a, n) })
	folded := f.lift(func(a, b, _ uint64) uint64 { return fpu.ScaledFMA(f32, f.mode, a, b, f.signBit, n) })
	return func(m *machine, lanes []emu.Lane) {
		r := m.registers
		for _, lane := range lanes {
			result := plain(r[source][lane], 0, 0)
			if r[p.valid][lane] != 0 {
				result = m.batch.PickOf(lane, key, result, folded(r[p.a][lane], r[p.b][lane], 0), result)
			}
			r[dst][lane] = result
		}
	}
}

// newSite is the key of a choice that ptxas makes once for an instruction, whatever its operands.
func (d *decoder) newSite() emu.Key {
	d.sites++
	return emu.NewKey(kindOf("fusing"), d.sites, 0)
}

// MayFuse reports whether a kernel or a callee has a product and a sum that ptxas is free to fuse.
func (m *Module) MayFuse(sig kernel.Signature) bool {
	entry, err := m.entry(sig)
	return err == nil && !m.NoFusing &&
		slices.ContainsFunc(m.withCallees(entry), func(f *syntax.Function) bool { return len(fusibleRegisters(f)) > 0 })
}

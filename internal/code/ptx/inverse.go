package ptx

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/emu"
)

// With .ftz, ptxas may take a reciprocal from the instruction before: that of
// ex2(x) is ex2(-x), and that of rcp(x) is x. Neither has the unit's bits, so
// the other reciprocal is kept beside such a result, and its use is a choice.

// inverted returns the ex2 or rcp whose reciprocal in takes, or nil.
func (f *facts) inverted(in *instruction) *instruction {
	is := func(in *instruction, names ...string) bool {
		return in != nil && in.kind == approximateKind && in.variant == "approx" && in.flush && in.typ.Number == f32 && slices.Contains(names, in.Name)
	}
	if !is(in, "rcp", "div") || f.isConstant(in.argument()) {
		return nil
	}
	if origin := f.origin(in.argument(), false); is(origin, "ex2", "rcp") {
		return origin
	}
	return nil
}

func (t *translator) trackInverses(body []instruction) {
	for i := range body {
		if origin := t.facts.inverted(&body[i]); origin != nil && t.module.fates[&body[i]] != asWritten {
			registerFor(t, t.inverses, origin)
		}
	}
}

// withInverses adds to run the keeping of in's other reciprocal, and the use of its operand's.
func (t *translator) withInverses(in *instruction, run operation) operation {
	if origin := t.facts.inverted(in); origin != nil && t.module.fates[in] != asWritten {
		run = t.orInverse(in, t.inverses[origin], run)
	}
	inverse, kept := t.inverses[in]
	if !kept {
		return run
	}
	x := t.register(in.argument())
	if in.Name == "rcp" {
		return sequence(move(inverse, x), run)
	}
	negate := apply(func(a, _, _ uint64) uint64 { return a ^ f32.Sign() }, inverse, x)
	return sequence(negate, t.approximate(in, inverse, []register{inverse}), run)
}

// orInverse is run, or else a product with the reciprocal that is at hand.
func (t *translator) orInverse(in *instruction, inverse register, run operation) operation {
	dst, dividend := t.register(in.results[0]), t.register(in.sources[0])
	other := move(dst, inverse)
	if in.Name == "div" {
		mul, _ := in.format(in.typ).arithmetic("mul")
		other = apply(mul, dst, dividend, inverse)
		if p, tracked := t.products[dst]; tracked {
			other = p.record(t, other, dividend, inverse)
		}
	}
	if t.module.fates[in] == rewritten {
		return other
	}
	key := t.newSite()
	return func(m *machine, lanes []emu.Lane) {
		for i, lane := range lanes {
			if m.batch.PickFusing(lane, key, 0, 1, 1) == 0 {
				run(m, lanes[i:i+1])
			} else {
				other(m, lanes[i:i+1])
			}
		}
	}
}

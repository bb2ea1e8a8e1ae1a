package ptx

import (
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/code/ptx/syntax"
	"github.com/flagmatrix/flagmatrix/internal/code/sass"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
)

// fate is what ptxas has done with an instruction that it was free to change.
type fate uint8

const (
	unsettled fate = iota
	asWritten
	fusedFirst  // a sum has taken the factors of its first source
	fusedSecond // or of its second
	rewritten   // an approximate instruction needs no work of the unit: it is folded, or uses an inverse
)

// liberty is an instruction that ptxas is free to change.
type liberty struct {
	*instruction
	facts *facts
	// products marks the sources that may hold one.
	products [2]bool
}

// fuses reports whether l is a sum or a scaling that may take the factors of a product.
func (l liberty) fuses() bool { return l.products != [2]bool{} }

// liberties lists those of a kernel and its callees.
func (m *Module) liberties(entry *syntax.Function) (list []liberty) {
	for _, f := range m.withCallees(entry) {
		body := m.body(f)
		facts := factsOf(body)
		fusible := facts.fusibleRegisters(body)
		for i := range body {
			l := liberty{instruction: &body[i], facts: facts}
			if n, factor := facts.foldedScale(l.instruction); !m.NoFusing && (n != 0 || l.isSum()) {
				for side, o := range l.sources {
					l.products[side] = (n == 0 || side == factor) && slices.Contains(fusible, o.Variable)
				}
			}
			if l.fuses() || facts.mayFold(l.instruction) || facts.inverted(l.instruction) != nil {
				list = append(list, l)
			}
		}
	}
	return list
}

// Assembler gives a kernel's machine code: as it was built, or from the same
// PTX and options with one more option of ptxas.
type Assembler func(extra ...string) (*sass.Kernel, error)

// Settled is m with what a kernel's SASS shows of the choices that ptxas had. A choice
// that it does not show beyond doubt stays one, as do all if there is no SASS.
func (m *Module) Settled(sig kernel.Signature, assemble Assembler) *Module {
	entry, err := m.entry(sig)
	if err != nil {
		return m
	}
	settled, pending := *m, m.liberties(entry)
	if len(pending) == 0 {
		return m
	}
	built, err := assemble()
	if err != nil {
		return m
	}
	settled.fates = map[*instruction]fate{}
	unfused := built
	if m.MayFuse(sig) {
		if unfused, err = assemble("--fmad=false"); err != nil {
			return m
		}
	}
	// Code that is the same without fusing has none.
	for _, l := range pending {
		if l.fuses() && built.Same(unfused) {
			settled.fates[l.instruction] = asWritten
		}
	}
	if len(settled.fates) == len(pending) {
		return &settled
	}
	// Line numbers tell the rest, provided that asking for them has changed nothing.
	if traced, err := assemble("-lineinfo"); err == nil && traced.Same(built) && len(traced.Origins()) > 1 {
		e := &evidence{origins: traced.Origins(), written: m.arithmeticByLine(entry), liberties: pending, scales: traced.Scales()}
		e.accounted = e.explains(unfused)
		for _, l := range pending {
			if settled.fates[l.instruction] == unsettled {
				settled.fates[l.instruction] = e.fateOf(l)
			}
		}
	}
	return &settled
}

// arithmeticByLine lists the instructions that may become a sum, a product or a MUFU.
func (m *Module) arithmeticByLine(entry *syntax.Function) map[int][]*instruction {
	lines := map[int][]*instruction{}
	for _, f := range m.withCallees(entry) {
		body := m.body(f)
		for i := range body {
			if in := &body[i]; in.kind == floatKind || in.kind == approximateKind || in.kind == divisionKind {
				lines[in.Line] = append(lines[in.Line], in)
			}
		}
	}
	return lines
}

// evidence is a kernel's SASS, by the line of PTX that each part was made from.
type evidence struct {
	origins   map[int]sass.Origin
	written   map[int][]*instruction
	liberties []liberty
	scales    bool
	accounted bool
}

// explains reports whether the multiply-adds on the lines of fusible sums are
// exactly those that --fmad=false does without. If so, none has strayed to another line.
func (e *evidence) explains(unfused *sass.Kernel) bool {
	var surplus int
	for line, o := range e.origins {
		if !slices.ContainsFunc(e.liberties, func(l liberty) bool { return l.isSum() && l.Line == line }) {
			surplus += o.Fused
		}
	}
	for _, o := range unfused.Origins() {
		surplus -= o.Fused
	}
	return surplus == 0
}

func (e *evidence) fateOf(l liberty) fate {
	o := e.origins[l.Line]
	switch {
	case len(e.written[l.Line]) != 1:
	case !l.fuses():
		return e.specialFate(l)
	case !e.accounted:
	case !l.isSum() && !e.scales && o.Fused == 0, l.isSum() && o.Sums > 0 && o.Fused == 0:
		return asWritten
	case l.isSum() && o.Sums == 0 && o.Fused > 0:
		return e.fusedSide(l, o.Addends)
	}
	return unsettled
}

// fusedSide tells which product a sum has fused with. Of two, it is the one that is not the addend.
func (e *evidence) fusedSide(l liberty, addends []int) fate {
	adds := func(side int) bool {
		origin := l.facts.origin(l.sources[side], true)
		return origin != nil && len(e.written[origin.Line]) == 1 && !slices.ContainsFunc(addends, func(line int) bool { return line != origin.Line })
	}
	switch {
	case !l.products[1], l.products[0] && adds(1) && !adds(0):
		return fusedFirst
	case !l.products[0], adds(0) && !adds(1):
		return fusedSecond
	}
	return unsettled
}

// specialFate tells whether an approximate instruction still uses the unit.
func (e *evidence) specialFate(l liberty) fate {
	inverse := l.facts.inverted(l.instruction)
	uses := func(line int) bool {
		if inverse != nil {
			return slices.Contains(e.origins[line].Special, "MUFU.RCP")
		}
		return len(e.origins[line].Special) > 0
	}
	if inverse != nil && l.facts.mayFold(l.instruction) {
		return unsettled
	}
	if uses(l.Line) && inverse != nil {
		return asWritten
	}
	// It may share the MUFU of an instruction that has the same operand, or have lost it to another line.
	for line := range e.origins {
		shares := func(in *instruction) bool {
			return slices.ContainsFunc(e.liberties, func(other liberty) bool { return other.instruction == in }) ||
				in.kind == approximateKind && inverse != nil && l.facts.origin(in.argument(), true) == inverse
		}
		if line != 0 && uses(line) && (len(e.written[line]) == 0 || slices.ContainsFunc(e.written[line], shares)) {
			return unsettled
		}
	}
	return rewritten
}

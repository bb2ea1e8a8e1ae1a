package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/exact"
	"github.com/flagmatrix/flagmatrix/probes/internal/inputs"
	"github.com/flagmatrix/flagmatrix/probes/internal/liberty"
)

// mostFusings limits the ways of fusing a formula that are tried.
const mostFusings = 16

// explainer holds other readings of a formula, which may account for a wrong result.
type explainer struct {
	asWritten *exact.Evaluator // nil if that is the reference itself
	fused     []*exact.Evaluator
}

// newExplainer returns nil if there is no other reading.
func newExplainer(task *Task) *explainer {
	if task.Written == nil {
		return nil
	}
	var e explainer
	if !task.Reference.Stepwise && liberty.Roundings(task.Written) > 1 {
		e.asWritten = exact.New(formula.Reference{Root: task.Written, Stepwise: true})
	}
	for _, root := range fusings(task.Written)[1:] {
		e.fused = append(e.fused, exact.New(formula.Reference{Root: root, Stepwise: true}))
	}
	if e.asWritten == nil && e.fused == nil {
		return nil
	}
	return &e
}

// formulaULP is nil unless the worst error is of the size that the formula's own cancellation gives.
func formulaULP(task *Task, worst *record) *float64 {
	const least, factor = 100, 4
	e := newExplainer(task)
	if e == nil || e.asWritten == nil || task.Baseline != nil || worst.figure < least {
		return nil
	}
	want, written := exact.New(task.Reference).Eval(worst.in), e.asWritten.Eval(worst.in)
	if want.State != exact.Decided || written.State != exact.Decided {
		return nil
	}
	if own := want.ULP(written.Bits); own < factor*worst.figure && worst.figure < factor*own {
		return &own
	}
	return nil
}

// fusings lists n itself, then its forms with products fused into the sums that use them.
func fusings(n *formula.Node) []*formula.Node {
	forms := []*formula.Node{n}
	for i, arg := range n.Args {
		before := forms
		for _, fused := range fusings(arg)[1:] {
			for _, form := range before {
				changed := *form
				changed.Args = slices.Clone(form.Args)
				changed.Args[i] = fused
				forms = append(forms, &changed)
			}
		}
		forms = forms[:min(len(forms), mostFusings)]
	}
	if n.Op != formula.Add && n.Op != formula.Sub || !n.Type.IsFloat() {
		return forms
	}
	// The forms with the most fusing come first: a compiler that fuses, fuses all it can.
	var fmas []*formula.Node
	for _, form := range slices.Backward(forms) {
		terms := [2]*formula.Node{form.Args[0], form.Args[1]}
		if n.Op == formula.Sub {
			terms[1] = formula.Apply(formula.Neg, terms[1])
		}
		for i, term := range terms {
			if a, b, ok := factors(term); ok {
				fmas = append(fmas, formula.Apply(formula.FMA, a, b, terms[1-i]))
			}
		}
	}
	forms = slices.Insert(forms, 1, fmas...)
	return forms[:min(len(forms), mostFusings)]
}

// factors splits a product, which may be negated.
func factors(n *formula.Node) (a, b *formula.Node, ok bool) {
	if n.Op == formula.Mul {
		return n.Args[0], n.Args[1], true
	}
	if n.Op == formula.Neg {
		if a, b, ok = factors(n.Args[0]); ok {
			return formula.Apply(formula.Neg, a), b, true
		}
	}
	return nil, nil, false
}

// remarks counts what the notes speak of.
type remarks struct {
	wrong, asWritten, fused uint64 // among misrounded and special results

	compared, differing uint64 // inputs that ran in both modes
	loopWorse           uint64
	singleWorse         uint64
	example             difference // the differing input of the lowest pattern
	loop, single        verdict.ModeErrors
}

// difference is an input whose result depends on how the kernel is called.
type difference struct {
	in           inputs.Point
	loop, single uint64
}

func (r *remarks) explain(e *explainer, in inputs.Point, got uint64) {
	gives := func(reading *exact.Evaluator) bool {
		v := reading.Eval(in)
		return v.State == exact.Decided && v.Matches(got)
	}
	r.wrong++
	switch {
	case e.asWritten != nil && gives(e.asWritten):
		r.asWritten++
	case slices.ContainsFunc(e.fused, gives):
		r.fused++
	}
}

func (r *remarks) merge(other *remarks) {
	if other.differing > 0 && (r.differing == 0 || other.example.in.Compare(r.example.in) < 0) {
		r.example = other.example
	}
	r.wrong += other.wrong
	r.asWritten += other.asWritten
	r.fused += other.fused
	r.compared += other.compared
	r.differing += other.differing
	r.loopWorse += other.loopWorse
	r.singleWorse += other.singleWorse
	mergeMode(&r.loop, &other.loop)
	mergeMode(&r.single, &other.single)
}

// notes puts the remarks in words. sampled says that they rest on a part of the inputs.
func (r *remarks) notes(sig kernel.Signature, sampled bool) []string {
	var notes []string
	share := func(n uint64) string {
		text := fmt.Sprintf("%d of the %d results that differ from the reference", n, r.wrong)
		switch {
		case r.wrong == 1:
			text = "the result that differs from the reference"
		case n == r.wrong:
			text = fmt.Sprintf("all %d results that differ from the reference", n)
		}
		if sampled {
			text += " in a sample of the inputs"
		}
		return text
	}
	// Another reading agrees with some results by chance, so a few prove nothing.
	if r.asWritten > 0 && r.asWritten >= r.wrong-r.wrong/10 {
		notes = append(notes, verdict.NoteAsWritten+share(r.asWritten))
	}
	if r.fused > 0 && r.fused+r.asWritten >= r.wrong-r.wrong/10 {
		notes = append(notes, verdict.NoteFused+share(r.fused))
	}
	if r.differing > 0 {
		notes = append(notes, r.modesNote(sig))
	}
	return notes
}

func (r *remarks) modesNote(sig kernel.Signature) string {
	which := ""
	switch {
	case r.loopWorse > 0 && r.singleWorse == 0:
		which = ", and the loop is worse"
	case r.singleWorse > 0 && r.loopWorse == 0:
		which = ", and one at a time is worse"
	}
	return fmt.Sprintf(verdict.NoteModesDiffer+" on %d of %d inputs run both ways%s: %s gives %s in the loop and %s alone",
		r.differing, r.compared, which, strings.Join(formatOperands(sig, r.example.in), ", "),
		sig.Type.Format(r.example.loop), sig.Type.Format(r.example.single))
}

package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
)

const notPromised = "correct here, not promised"

// Sentence is Report.Sentence for a result whose report is not at hand. It cannot name
// the budget, the domain or the region.
func Sentence(r Result) string { return new(Report).Sentence(r) }

// Sentence answers for one of the report's results: is it correctly rounded or, if there
// is a budget, within that? It starts with Yes, No or Unknown, gives the precision, and
// says what that rests on and what limits it. The answer to --observed, if there is one,
// comes on a line before it.
func (r *Report) Sentence(result Result) string {
	return answer{Result: &result, asked: r}.sentence()
}

// answer is a result, with the report that says what was asked.
type answer struct {
	*Result
	asked *Report
	// terse leaves out how many inputs a right result was tried on, for a list that says so once.
	terse bool
}

func (a answer) sentence() string {
	if a.Status != verdict.OK {
		first, _, _ := strings.Cut(strings.TrimSpace(a.Message), "\n")
		return fullStop(fmt.Sprintf("Unknown: %s has no verdict, as %s%s", a.Probe, a.statusClause(), labelled(": ", shorten(first, 300))))
	}
	grounds := labelled(", ", a.basisClause()) + labelled(": ", a.reason())
	limits := labelled("; but ", strings.Join(slices.Concat(a.constantLimits(), a.modelLimits(), a.Caveats), "; and "))
	budget := a.says(cmp.Or(a.asked.Budget.String(), "within the budget"))
	var text string
	switch b := a.Budget; {
	case b == nil:
		if a.Observation == nil { // beside the answer to --observed, a Yes or No would seem to deny it
			text = a.yesOrNo()
		}
		text += a.subject() + a.predicate() + grounds + limits
	case b.Met:
		text = "Yes: " + a.subject() + " is " + budget + labelled(",", a.on()) + labelled(", and its worst has ", a.asked.BudgetFigure(*a.Result)) + limits
		a.terse = true
		text += ". It" + a.predicate() + grounds
	case b.Unsettled:
		text = fullStop("Unknown: the evidence does not show whether "+a.subject()+" is "+budget+labelled(": ", a.budgetReason())+limits) +
			" It" + a.predicate() + grounds
	default:
		text = fullStop("No: "+a.subject()+" is not "+budget+labelled(": ", a.budgetReason())+limits) + " It" + a.predicate() + grounds
	}
	return joinPresent("\n", a.observedSentence(), joinPresent(" ", fullStop(text), a.edgeSentence(), a.runTimeSentence(), a.sweepAdvice()))
}

// budgetReason leaves out the spec's name if that is all the budget, which the sentence has named.
func (a answer) budgetReason() string {
	if b := a.asked.Budget; b != nil && cmp.Or(b.MaxULP, b.MaxAbs, b.MaxRel) == nil {
		return strings.TrimPrefix(a.Budget.Reason, "by the spec "+b.Spec+", ")
	}
	return a.Budget.Reason
}

// sweepAdvice follows a yes that rests on a sample alone, if there are few enough inputs to try them all.
func (a answer) sweepAdvice() string {
	const mostBits = 32
	yes := a.Verdict == verdict.Correct
	if a.Budget != nil {
		yes = a.Budget.Met
	}
	_, t := splitProbe(a.Probe)
	m, worst := a.figures(), a.precision().All.Worst
	if !yes || !a.ran() || m.Exhaustive || len(a.asked.At) > 0 || a.Promise == verdict.Correct && a.Verdict == verdict.Correct ||
		t == 0 || worst == nil || len(worst.Inputs)*t.Bits() > mostBits {
		return ""
	}
	return "A sample can miss a rare input: `--inputs exhaustive` tries them all."
}

func (r *Result) edgeSentence() string {
	_, _, edges := r.PrecisionWords()
	if r.figures().Inputs == 1 { // the sentence before has its result
		edges = slices.DeleteFunc(edges, func(s string) bool { return s != flushesSubnormals })
	}
	return fullStop(labelled("Edge cases: ", someEdges(edges)))
}

func (a answer) yesOrNo() string {
	if a.MayMatchBaseline() {
		return "Unknown: "
	}
	switch a.Verdict {
	case verdict.Correct:
		return "Yes: "
	case verdict.Misrounds, verdict.Approximate, verdict.Flushes:
		return "No: "
	case verdict.Unknown:
	}
	return "Unknown: "
}

// subject is the probe, with the limits that were put on its inputs.
func (a answer) subject() string {
	var asides []string
	if a.forConstants() {
		asides = append(asides, "with "+visibleOperands)
	}
	if a.Baseline != nil && a.Budget != nil {
		asides = append(asides, "compared with "+a.Baseline.Name())
	}
	if only := a.asked.only(); only != "" && a.ran() {
		asides = append(asides, "tried only on "+only)
	}
	if asides == nil {
		return a.Probe
	}
	return a.Probe + ", " + join(asides, "and") + ","
}

// only writes "ordinary inputs with x=0:1", or nothing if any input could be tried.
func (r *Report) only() string {
	domain := r.Domain
	if len(r.At) > 0 { // only a region leaves out operands that were given
		domain = ""
	}
	if len(r.Region) == 0 && domain == "" {
		return ""
	}
	return joinPresent(" ", join(r.Region, "and"), "inputs", labelled("with ", domain))
}

func (a answer) predicate() string {
	if a.Baseline != nil {
		return a.comparison()
	}
	switch a.Verdict {
	case verdict.Correct:
		if a.unpromised() {
			return " is " + notPromised + ": it is " + a.rightWord() + a.on()
		}
		return " is " + a.rightWord() + a.on()
	case verdict.Misrounds, verdict.Approximate:
		return a.errorClause() + a.modeClause()
	case verdict.Flushes:
		return a.flushesClause()
	case verdict.Unknown:
	}
	return " is not shown to be " + a.rightWord() + ", nor to be wrong"
}

func (r *Result) statusClause() string {
	switch r.Status {
	case verdict.Rejected:
		return "the compiler rejected the flags"
	case verdict.Unsupported:
		return "it is unsupported"
	case verdict.Missing:
		return "something that the build needs is missing"
	case verdict.Failed:
		return "the build or run failed"
	case verdict.OK:
	}
	return "its status is " + strconv.Quote(string(r.Status))
}

// figures is never nil: where nothing ran, all its counts are zero.
func (r *Result) figures() *Measured {
	if r.Measured == nil {
		return &Measured{}
	}
	return r.Measured
}

// ran reports whether the verdict rests on a run.
func (r *Result) ran() bool {
	return r.Basis != verdict.Code && r.Basis != verdict.Driver && r.figures().Inputs > 0
}

func (r *Result) unpromised() bool {
	return r.Status == verdict.OK && r.Verdict == verdict.Correct && r.Promise == verdict.Approximate
}

// discrete reports whether a probe's answers are just right or wrong, so that an
// error in ULP says nothing.
func (r *Result) discrete() bool {
	operation, t := splitProbe(r.Probe)
	return t != 0 && !t.IsFloat() || operation == "isnan"
}

func (r *Result) unit() string {
	if r.discrete() {
		return ""
	}
	return " ULP"
}

func (r *Result) rightWord() string {
	if r.discrete() && r.Baseline == nil {
		return "exact"
	}
	if r.asWritten() {
		return "computed as written"
	}
	return r.says("correctly rounded")
}

// tried says how many inputs there were, and whether they were given, sampled or all.
func (a answer) tried() string {
	switch m := a.figures(); {
	case len(a.asked.At) > 0:
		return "the " + count(m.Inputs, "input") + " given"
	case m.Exhaustive && (m.Inputs == 1<<16 || m.Inputs == 1<<32):
		return "all " + count(m.Inputs, "input")
	case m.Exhaustive && m.Inputs > 1:
		return "all " + count(m.Inputs, "input") + " of the domain given"
	case m.Inputs > 1 && (a.asked.Inputs != "" || a.precision().Typical != nil):
		return count(m.Inputs, "sampled input")
	default:
		return "the " + count(m.Inputs, "input") + " tried"
	}
}

func (a answer) on() string {
	if !a.ran() || a.terse {
		return ""
	}
	return " on " + a.tried()
}

// share says on how many of the inputs something happened.
func (a answer) share(n uint64) string {
	if n == a.figures().Inputs {
		return a.tried()
	}
	return thousands(n) + " of " + a.tried()
}

// errorClause gives the size of the error, and then how often it occurs.
func (a answer) errorClause() string {
	if !a.ran() {
		return " is approximate"
	}
	e, ordinary := a.lead()
	inputs := a.tried()
	if ordinary {
		inputs = "ordinary inputs"
	}
	wrong := "is not " + a.rightWord()
	if a.asWritten() {
		wrong = "differs from " + a.Reference + ","
	}
	var parts []string
	switch {
	case a.leftToFusing():
		parts = append(parts, "depends on "+a.figures().doubt())
	case a.Verdict == verdict.Approximate:
		parts = append(parts, "is approximate")
	case a.rewrites() != "":
		parts = append(parts, a.rewrites())
	}
	size := a.size(e, inputs)
	if measured, ok := strings.CutPrefix(size, "is "); ok && slices.Contains(parts, "is approximate") {
		parts = append(parts, measured)
	} else if size != "" {
		parts = append(parts, size)
	}
	switch {
	case e.Wrong == e.Flushed && e.Open > 0 && len(parts) > 0: // flushing is told as an edge
	case e.Wrong > 0 && ordinary && size != "":
		parts = append(parts, wrong+" "+a.often("them"))
	case e.Wrong > 0 && ordinary:
		parts = append(parts, wrong+" "+a.often(inputs))
	case e.Wrong > 0 && size != "" && e.Inputs == 1:
		parts[len(parts)-1] += ", so it " + strings.TrimSuffix(wrong, ",")
	case e.Wrong == e.Inputs && size != "" && !a.stepwise():
		parts = append(parts, wrong+" on any of them")
	case e.Wrong > 0 && size != "":
		parts = append(parts, wrong+" on "+thousands(e.Wrong)+" of them")
	case e.Wrong > 0:
		parts = append(parts, wrong+" on "+a.share(e.Wrong))
	case len(parts) == 0:
		return " " + wrong + " on some inputs, though on no ordinary one"
	default:
		if all := a.precision().All; all.Wrong+all.Open+all.Undecided == 0 {
			inputs = a.tried()
		}
		return " " + parts[0] + ", though it is " + a.rightWord() + " on " + inputs
	}
	last := len(parts) - 1
	clause := " " + joinPresent(", and ", strings.Join(parts[:last], ", "), parts[last])
	if e.Wrong > e.Flushed && (!ordinary || a.discrete()) {
		clause += a.instance()
	}
	return clause
}

// size says how far off the results are, or by a bound may be.
func (a answer) size(e Errors, inputs string) string {
	const allows = " (a bound, not a measurement)"
	switch {
	case a.rewrites() != "":
		return ""
	case e.Unbounded:
		return "may be off by any amount on " + inputs + " (no bound is known)"
	case !a.hasFigure(e) && e.Open > 0 && !a.leftToFusing():
		return "may be wrong on " + inputs
	case !a.hasFigure(e):
		return ""
	case e.Open > 0:
		return "may be up to " + ulp(*e.MaxULP) + " ULP off on " + inputs + allows
	case e.Inputs == 1:
		return "is " + ulp(*e.MaxULP) + " ULP off on " + inputs
	}
	size := "is up to " + ulp(*e.MaxULP) + " ULP off on " + inputs
	if e.NonFinite > 0 {
		size += " where it is finite"
	}
	return size + a.mostWithin(e)
}

// mostWithin is for where a few inputs, as near a zero of the function, are far worse than the rest.
func (a answer) mostWithin(e Errors) string {
	if t := a.precision().Typical; t != nil && t.Open == 0 && *e.MaxULP > 100*max(t.P99ULP, 1) {
		return " (99% are within " + ulp(t.P99ULP) + " ULP)"
	}
	return ""
}

// often gives the typical sample's rate.
func (a answer) often(inputs string) string {
	t := a.typical()
	drawn := ""
	if t.Distribution != logUniform {
		drawn = " (drawn as " + t.Distribution + ")"
	}
	switch {
	case t.Wrong == 0 && t.Open > 0:
		return "on some of " + strings.Replace(inputs, "ordinary", "the ordinary", 1)
	case t.Wrong == 0:
		return "on a rare few of " + strings.Replace(inputs, "ordinary", "the ordinary", 1) + " (none of " + thousands(t.Inputs) + " typical ones)"
	case t.Open > 0:
		return "on at least " + percent(t.Wrong, t.Inputs) + " of " + inputs + drawn
	}
	return "on " + percent(t.Wrong, t.Inputs) + " of " + inputs + drawn
}

const logUniform = "log-uniform"

// instance shows one wrong result, where the figures alone do not tell what happens.
func (r *Result) instance() string {
	worst := r.worst()
	if worst == nil || r.looksRight(worst) || worst.Low != "" {
		return ""
	}
	return " (" + r.gives(worst) + ")"
}

// looksRight holds for the worst of no wrong results. One NaN is as good as another, whatever its bits.
func (r *Result) looksRight(e *Example) bool { return r.decimal(e.Got) == r.decimal(e.Want) }

// gives writes "at x = 2, y = 1 it gives 1.9999999, not 2".
func (r *Result) gives(e *Example) string {
	verb := "gives"
	if e.Low != "" && (e.Low != e.High || e.WantLow == "") {
		verb = "may give"
	}
	return fmt.Sprintf("at %s it %s %s, not %s", r.operands(e), verb, joinPresent(" ", r.decimal(e.Got), e.Only.Words()), r.wanted(e))
}

func (r *Result) operands(e *Example) string {
	var operands []string
	for i, operand := range e.Inputs[:min(len(formula.OperandNames), len(e.Inputs))] {
		operands = append(operands, formula.OperandName(i)+" = "+r.decimal(operand))
	}
	return strings.Join(operands, ", ")
}

func (a answer) flushesClause() string {
	const clause = " flushes subnormals to zero"
	switch m := a.figures(); {
	case !a.ran() || m.Flushed == 0 || m.Open+m.Undecided > 0:
		return clause
	case m.Flushed == m.Inputs:
		return clause + a.on()
	}
	return clause + ", and is otherwise " + a.rightWord() + a.on()
}

func (r *Result) basisClause() string {
	switch r.Basis {
	case verdict.Device:
		return "as run on the device"
	case verdict.Emulated:
		if e, _ := r.lead(); r.source() == "model" && e.Open < e.Inputs {
			return "with the emitted code emulated on a model of the GPU" + labelled(" with tables recorded on ", cmp.Or(r.Model, &Model{}).Profile.name())
		}
		return "with the emitted code emulated in software"
	case verdict.Code:
		return "as read from the emitted code"
	case verdict.Driver:
		return "going only by the driver's output"
	}
	return ""
}

// reason says what in the driver's output or in the code explains the verdict.
// It is empty if they point to another verdict: the evidence shows that apart.
func (r *Result) reason() string {
	l := cmp.Or(r.Layers, &Layers{})
	explains := func(v Verdict) bool {
		return v == r.Verdict || v == verdict.Approximate && (r.Verdict == verdict.Misrounds || r.unpromised())
	}
	switch {
	case r.Verdict == verdict.Unknown && (r.ran() || l.CodeReason == ""):
		if m := r.figures(); m.Undecided > 0 {
			return "the reference could not decide " + count(m.Undecided, "input")
		}
		return strings.Join(r.Notes[:min(1, len(r.Notes))], "")
	case r.leftToFusing() && r.SASS == nil:
		return "the PTX leaves fusing to ptxas, and no SASS settles it, which takes machine code and nvdisasm (cuda-nvdisasm in conda)"
	case r.leftToFusing() && r.Baseline != nil:
		return "the PTX leaves fusing to ptxas, and no SASS settles it"
	case r.leftToFusing():
		return "the PTX leaves that to ptxas, and no SASS settles it"
	case r.unpromised() && l.Code != verdict.Approximate:
		if l.Driver == verdict.Approximate {
			return labelled("the driver passes ", l.DriverReason)
		}
	case r.Basis == verdict.Driver:
		return labelled("it passes ", l.DriverReason)
	case explains(l.Code), l.Code == "" && !r.ran():
		return plainReason.Replace(l.CodeReason)
	}
	return ""
}

// plainReason rewords a code reader's reason for someone who has not met the reference.
var plainReason = strings.NewReplacer(
	"the reference itself is computed, by ", "the code computes just that, with ",
	"the data flow is the reference itself", "the code computes just that")

// word is the verdict, or the status where there is none.
func (r *Result) word() string {
	if r.Status != verdict.OK {
		return string(r.Status)
	}
	return string(r.Verdict)
}

// brief is verdict, error and basis in a few words.
func (r *Result) brief() string {
	figure, rate, _ := r.PrecisionWords()
	if r.Status != verdict.OK {
		return figure
	}
	return joinPresent(", ", append(slices.Compact([]string{r.headline(), figure}), rate, r.budgetWords(), r.observedWords(), r.mark(), r.source())...)
}

func (r *Result) headline() string {
	if r.Baseline != nil && r.Status == verdict.OK {
		return r.baselineWord()
	}
	if r.unpromised() {
		return notPromised
	}
	if r.Status == verdict.OK && r.Verdict == verdict.Correct && r.asWritten() {
		return "as written"
	}
	return r.word()
}

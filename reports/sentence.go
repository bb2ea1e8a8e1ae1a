package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/kernel"
	"github.com/flagmatrix/flagmatrix/internal/language"
	"github.com/flagmatrix/flagmatrix/internal/target"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
)

// Sentence is Report.Sentence for a result whose report is not at hand. It cannot name
// the budget, the domain or the region.
func Sentence(r Result) string { return new(Report).Sentence(r) }

// Sentence answers for one of the report's results: is it correctly rounded or, if there
// is a budget, within that? It starts with Yes, No or Unknown, gives the precision, and
// says what that rests on and what limits it. The answer to --observed, if there is one,
// comes on a line before it, and takes the place of that first word.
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
		if _, why, undefined := strings.Cut(first, verdict.NoDefinedResult); undefined {
			return fullStop("Unknown: " + a.called() + " has no verdict, as " + verdict.NoDefinedResult + why)
		}
		return fullStop(fmt.Sprintf("Unknown: %s has no verdict, as %s%s", a.called(), a.statusClause(), labelled(": ", shorten(first, 300))))
	}
	grounds := labelled(", ", a.basisClause()) + labelled(": ", a.reason())
	limits := slices.Concat(a.constantLimits(), a.rewritingLimits(), a.modelLimits(), a.Caveats)
	other := verdict.Noted(a.Caveats, verdict.NoteOtherFunction)
	budget := a.says(cmp.Or(a.asked.Budget.String(), "within the budget"))
	var text string
	switch b := a.Budget; {
	case other != "" && a.Observation == nil && (b == nil || !b.Met):
		limits = slices.DeleteFunc(limits, func(limit string) bool { return limit == other })
		return a.otherFunction(limits)
	case b == nil:
		if a.Observation == nil { // beside the answer to --observed, a Yes or No would seem to deny it
			text = a.yesOrNo()
		}
		text = words.Limited(text+a.subject()+a.predicate()+grounds, limits...)
	case b.Met:
		text = words.Limited("Yes: "+a.subject()+" is "+budget+labelled(",", a.on())+labelled(", and its worst has ", a.budgetFigure()), limits...)
		a.terse = true
		text += ". It" + a.predicate() + grounds
	case b.Unsettled:
		text = fullStop(words.Limited("Unknown: the evidence does not show whether "+a.subject()+" is "+budget+labelled(": ", a.budgetReason()), limits...)) +
			" It" + a.predicate() + grounds
	default:
		text = fullStop(words.Limited("No: "+a.subject()+" is not "+budget+labelled(": ", a.budgetReason()), limits...)) +
			" It" + a.predicate() + grounds
	}
	return joinPresent("\n", a.observedSentence(), joinPresent(" ", fullStop(text), a.edgeSentence(), a.runTimeSentence(), a.sweepAdvice()))
}

// otherFunction takes the place of the figures, where most results are too far off for a matter of precision.
func (a answer) otherFunction(limits []string) string {
	_, t := splitProbe(a.Probe)
	asked := strings.TrimSuffix(a.Reference, verdict.StepwiseSuffix) + " in " + t.String()
	text, options := verdict.NoteOtherFunction+asked, "--as, --kernel and --args"
	if a.Table != nil {
		text = a.Table.File + " seems to hold another function than " + asked + ", or its columns in another order: most ordinary rows are far off"
		options = "--as and --args"
	} else if a.File != nil {
		text = a.File.Kernel + " in " + a.File.Path + strings.TrimPrefix(text, "it")
	}
	return words.Limited("No: "+text+a.instance(), limits...) + ". Check " + options + "."
}

// rewritingLimits keep a good result against exact arithmetic from passing for one against the user's own steps.
func (a answer) rewritingLimits() []string {
	lead, _ := a.lead()
	yes := lead.Wrong == lead.Flushed && lead.Open == 0 || a.Budget != nil && a.Budget.Met
	verbs := a.liberties(verdict.Approximates, verdict.FlushesToZero, verdict.AssumesFinite)
	if !yes || len(verbs) == 0 || !a.Own || a.Expression != a.Reference {
		return nil
	}
	return []string{"the build " + join(verbs, "and") + ", so it may differ from the steps as written, which `--reference stepwise` judges"}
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
	if !yes || !a.ran() || a.Table != nil || m.Exhaustive || len(a.asked.At) > 0 || a.Promise == verdict.Correct && a.Verdict == verdict.Correct ||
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
	if a.mayMatchBaseline() {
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

func (r *Result) isPython() bool {
	row := language.Of(kernel.Language(r.Language))
	return row != nil && row.Syntax == language.PythonSyntax
}

// subject is the probe, with the limits that were put on its inputs.
func (a answer) subject() string {
	var asides []string
	// These languages have several names for one operation, which differ in precision.
	if a.isPython() && !a.Own && a.Expression != "" {
		asides = append(asides, "written "+a.spelling())
	}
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
		return a.called()
	}
	return a.called() + ", " + join(asides, "and") + ","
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
		if r.failsToBuild() {
			return "it " + doesNotBuild
		}
		return "it is unsupported"
	case verdict.Missing:
		return "something that the build needs is missing"
	case verdict.Failed:
		return "the build or run failed"
	case verdict.OK:
	}
	return "its status is " + strconv.Quote(string(r.Status))
}

// tried says how many inputs there were, and whether they were given, sampled or all.
func (a answer) tried() string {
	switch m := a.figures(); {
	case a.Table != nil:
		return a.Table.judged(m.Inputs)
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

// hardware does not call a CPU a device, which a reader would take for a GPU.
func (r *Result) hardware() string {
	if r.Target == string(target.CPU) {
		return "the CPU"
	}
	return "the device"
}

func (r *Result) basisClause() string {
	switch r.Basis {
	case verdict.Device:
		return "as run on " + r.hardware()
	case verdict.Emulated:
		if e, _ := r.lead(); r.source() == "model" && e.Open < e.Inputs {
			return "with the emitted code emulated on a model of the GPU" + labelled(" with tables recorded on ", cmp.Or(r.Model, &Model{}).Profile.name())
		}
		return "with the emitted code emulated in software"
	case verdict.Table:
		return "going only by the results given there"
	case verdict.Code:
		return "as read from the emitted code"
	case verdict.Driver:
		if r.File == nil && !r.isPython() { // neither has a driver
			return "going only by the driver's output"
		}
	}
	return ""
}

// reason says what in the driver's output or in the code explains the verdict.
// It is empty if they point to another verdict: the evidence shows that apart.
func (r *Result) reason() string {
	l := cmp.Or(r.Layers, &Layers{})
	lead, ordinary := r.lead()
	own := r.precision().FormulaULP
	explains := func(v Verdict) bool {
		return v == r.Verdict || v == verdict.Approximate && (r.Verdict == verdict.Misrounds || r.unpromised())
	}
	switch {
	case r.Verdict == verdict.Unknown && slices.ContainsFunc(r.Caveats, verdict.IsVacuous): // the caveat follows
	case r.Verdict == verdict.Unknown && (r.ran() || l.CodeReason == ""):
		if m := r.figures(); m.Undecided > 0 {
			return "the reference could not decide " + count(m.Undecided, "input")
		}
		return strings.Join(r.Notes[:min(1, len(r.Notes))], "")
	case r.Verdict == verdict.Misrounds && r.Baseline == nil && verdict.IsFormulasOwn(r.Precision, r.Notes):
		return "the error is the formula's own, and comes of rounding each step as it is written"
	case own != nil && r.hasFigure(lead) && (ordinary || lead.Inputs == 1):
		return "the worst of that is the formula's own, which is " + ulp(*own) + " ULP off there even with each step correctly rounded"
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

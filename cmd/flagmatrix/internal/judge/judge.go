// Package judge answers for a kernel that someone else built. Nothing in a file says what it should
// compute, or which array is which operand. So a few plain inputs first show the orders of the
// operands in which it is near the probe at all, and no answer of No rests on a guess at that.
package judge

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/formula"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/matrix"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

// Question is a matrix of one toolchain, which is a file, and of one probe.
type Question struct {
	Matrix  *matrix.Matrix
	Options matrix.Options
	Probe   probes.Probe
	// IsNo reports whether a report answers No.
	IsNo func(*reports.Report) bool
}

// Answer judges the file. What the user must change to get an answer is an error.
func (q Question) Answer(ctx context.Context) (*reports.Report, error) {
	given := q.Matrix.Toolchains[0].File.Args
	first, err := q.screen(ctx, given)
	if err != nil {
		return nil, err
	}
	var near [][]string
	if first.far() || first.File != nil && first.File.Assumed {
		if near, err = q.nearOrders(ctx, first); err != nil {
			return nil, err
		}
	}
	if first.File != nil && first.File.Assumed && len(near) > 0 {
		return q.inBestOrder(ctx, first.File.Args, near)
	}
	report, err := q.run(ctx, given)
	if err != nil {
		return summarised(report, err)
	}
	result := &report.Results[0]
	switch {
	case !q.IsNo(report):
	case first.broke(): // a function that is called wrongly may crash only now and then
		*result, report.Findings = first.Result, nil
		result.Budget = nil
	case first.far():
		addCaveat(report, verdict.NoteOtherFunction+q.Probe.Exact)
		if len(q.Options.At) == 0 {
			report.Summary = q.otherFunction(first, near)
			return report, nil
		}
	case result.File.Assumed:
		addCaveat(report, "its operands are assumed to be in the order of its parameters, which --args changes")
	}
	if result.Status == verdict.Failed && result.Device != "" && len(given) == 0 {
		result.Notes = append(result.Notes, "it was called with values: if it takes arrays, give --args")
	}
	return summarised(report, nil)
}

func (q Question) run(ctx context.Context, args []string) (*reports.Report, error) {
	m := *q.Matrix
	m.Toolchains = slices.Clone(m.Toolchains)
	file := *m.Toolchains[0].File
	file.Args, m.Toolchains[0].File = args, &file
	report, err := matrix.Run(ctx, &m, q.Options)
	if err == nil && report.Results[0].Status == verdict.Rejected {
		return nil, refusal(report.Results[0].Message)
	}
	return report, err
}

// refusal is why a file cannot be judged as it was asked.
type refusal string

func (r refusal) Error() string { return string(r) }

func summarised(report *reports.Report, err error) (*reports.Report, error) {
	if report != nil && len(report.Results) > 0 {
		report.Summary, report.Observed = report.Sentence(report.Results[0]), report.Results[0].Observed
	}
	return report, err
}

func addCaveat(report *reports.Report, caveat string) {
	r := &report.Results[0]
	r.Notes, r.Caveats = append(r.Notes, caveat), append(r.Caveats, caveat)
}

// inBestOrder answers for the first of the near orders, unless that is a No and another does better.
// They may differ in their last bits, as those of a sum's terms do, or on inputs that are not plain.
func (q Question) inBestOrder(ctx context.Context, declared []string, near [][]string) (*reports.Report, error) {
	quick := q
	quick.Matrix = new(*q.Matrix)
	quick.Matrix.Inputs, quick.Options.Progress = "quick", nil
	report, err := q.run(ctx, near[0])
	for _, args := range near[1:] {
		// A quick sample spares most orders the whole question.
		other := report
		for _, try := range []Question{quick, q} {
			if err != nil || !q.IsNo(report) || other != report && !q.isBetter(other, report) {
				break
			}
			other, err = try.run(ctx, args)
		}
		if err == nil && other != report && q.isBetter(other, report) {
			report = other
		}
	}
	if err != nil {
		return summarised(report, err)
	}
	if file := report.Results[0].File; file != nil {
		if file.Assumed = true; !slices.Equal(file.Args, declared) {
			addCaveat(report, "that is with `--args "+strings.Join(file.Args, ",")+"`, and not with the operands in the order of its parameters")
		}
	}
	return summarised(report, nil)
}

// isBetter reports whether an answer is not a No, or has none of the gross errors of one that is.
func (q Question) isBetter(report, no *reports.Report) bool {
	return report.Results[0].Status == verdict.OK && (!q.IsNo(report) || isGross(no) && !isGross(report))
}

// isGross reports whether the worst hundredth of typical results is past what rounding explains.
func isGross(report *reports.Report) bool {
	const grossULP = 64
	p := report.Results[0].Precision
	return p == nil || p.Typical == nil || p.Typical.P99ULP > grossULP
}

// nearOrders lists the orders of the operands in which the kernel is not far from the probe.
func (q Question) nearOrders(ctx context.Context, first screening) (near [][]string, _ error) {
	if first.outcome() == nil {
		return nil, nil
	}
	for i, args := range orders(first.File.Args, formula.FirstOperands(q.Probe.Arity)) {
		s := first
		if i > 0 {
			var err error
			if s, err = q.screen(ctx, args); err != nil {
				return nil, err
			}
		}
		if s.outcome() != nil && !s.far() {
			near = append(near, args)
		}
	}
	return near, nil
}

// orders lists args with the operands in each order, starting with their own.
func orders(args, operands []string) [][]string {
	if len(operands) < 2 {
		return [][]string{args}
	}
	var all [][]string
	for _, other := range operands {
		swapped := slices.Clone(args)
		for i, word := range swapped {
			swapped[i] = cmp.Or(map[string]string{operands[0]: other, other: operands[0]}[word], word)
		}
		all = append(all, orders(swapped, operands[1:])...)
	}
	return all
}

var wholeNumber = regexp.MustCompile(`^[-+]?\d+$`)

// otherFunction takes the place of a sentence about rounding.
func (q Question) otherFunction(s screening, near [][]string) string {
	o, t, file := s.outcome(), q.Probe.Type, s.File
	var operands []string
	for i, bits := range o.Worst.Inputs {
		operands = append(operands, formula.OperandName(i)+" = "+words.Decimal(t, bits))
	}
	asked := q.Probe.Exact + " in " + t.String()
	switch {
	case file.Assumed:
		asked += ", in any order of its operands"
	case len(near) > 0:
		asked += " with `--args " + strings.Join(file.Args, ",") + "`"
	}
	advice, doubt := "Check --as, --kernel and --args", ""
	if len(near) == 0 && s.Basis == verdict.Device {
		doubt = "; but it may have been called wrongly, since a library does not show a function's types, or whether it takes arrays"
	}
	switch {
	case len(near) > 0:
		advice = "It is near with `--args " + strings.Join(near[0], ",") + "`"
	case s.Basis == verdict.Device && t.IsFloat() && slices.ContainsFunc(file.Args, wholeNumber.MatchString):
		advice += ": a whole number is passed as an integer, so write a float with a point"
	}
	if len(near) == 0 && q.Options.Domain == "" {
		advice += ". If it is meant for a narrow range, give --domain"
	}
	return fmt.Sprintf("No: %s in %s computes something other than %s: it is far off on %d of %d plain inputs, and at %s it gives %s, not %s%s. %s.",
		file.Kernel, file.Path, asked, o.Over, o.Inputs, strings.Join(operands, ", "), words.Decimal(t, o.Worst.Got), words.Decimal(t, o.Worst.Want), doubt, advice)
}

package reports

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"regexp"
	"strconv"
	"strings"

	"github.com/flagmatrix/flagmatrix/internal/shellwords"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/reports/internal/plain"
)

// csvFields gives a result's columns, by name. A figure that was not measured is empty.
func csvFields(r *Result, partial bool) [][2]string {
	m, cost := r.figures(), cmp.Or(r.Cost, &Cost{})
	worst := cmp.Or(m.Worst, &Example{})
	when := func(present bool, s string) string {
		if !present {
			return ""
		}
		return s
	}
	whole := func(n uint64) string { return when(r.Measured != nil, strconv.FormatUint(n, 10)) }
	truth := func(b bool) string { return when(r.Measured != nil, strconv.FormatBool(b)) }
	real := func(v *float64) string {
		if v == nil {
			return ""
		}
		return strconv.FormatFloat(*v, 'g', -1, 64)
	}
	p := cmp.Or(r.Precision, &Precision{})
	figure := func(e *Errors, pick func(*Errors) string) string {
		if r.Precision == nil || e == nil {
			return ""
		}
		return pick(e)
	}
	maxULP := func(e *Errors) string { return real(e.MaxULP) }
	typical := cmp.Or(p.Typical, &verdict.Typical{})
	budget := cmp.Or(r.Budget, &BudgetAnswer{})
	var edges []string
	for _, edge := range p.Edges {
		edges = append(edges, edge.Text)
	}
	return [][2]string{
		{"toolchain", r.Toolchain}, {"version", r.Version}, {"target", r.Target}, {"flags", shellwords.Quote(r.Flags)},
		{"probe", r.Probe}, {"status", string(r.Status)}, {"verdict", string(r.Verdict)},
		{"basis", string(r.Basis)}, {"promise", string(r.Promise)},
		{"inputs", whole(m.Inputs)}, {"exhaustive", truth(m.Exhaustive)},
		{"misrounded", whole(m.Misrounded)}, {"flushed", whole(m.Flushed)}, {"special", whole(m.Special)},
		{"open", whole(m.Open)}, {"undecided", whole(m.Undecided)},
		{"max_ulp", real(m.MaxULP)}, {"bound_ulp", real(m.BoundULP)}, {"unbounded", truth(m.Unbounded)},
		{"worst_inputs", strings.Join(worst.Inputs, " ")}, {"worst_got", worst.Got}, {"worst_want", worst.Want},
		{"instructions", strings.Join(r.Instructions, " ")}, {"driver", strings.Join(r.Driver, " ")},
		{"language", r.Language}, {"compile_flags", shellwords.Quote(r.CompileFlags)}, {"link_flags", shellwords.Quote(r.LinkFlags)},
		{"env", r.envLine()}, {"platform", r.Platform}, {"device", r.Device},
		{"cost_ns_per_element", when(cost.Nanoseconds > 0, real(&cost.Nanoseconds))},
		{"cost_instructions", when(cost.Instructions > 0, strconv.Itoa(cost.Instructions))},
		{"cost_counted_in", cost.CountedIn},
		{"files", shellwords.Quote(r.Files)}, {"message", r.Message}, {"notes", strings.Join(r.Notes, " ")},
		{"partial", strconv.FormatBool(partial)}, {"caveats", strings.Join(r.Caveats, "; ")},
		{"modelled", truth(r.modelled())}, {"observed", string(r.Observed)},
		{"precision_source", string(p.Source)},
		{"ordinary_max_ulp", figure(p.Ordinary, maxULP)}, {"extreme_max_ulp", figure(p.Extreme, maxULP)},
		{"subnormal_max_ulp", figure(p.Subnormal, maxULP)}, {"special_max_ulp", figure(p.Special, maxULP)},
		{"ordinary_max_abs", figure(p.Ordinary, func(e *Errors) string { return real(e.MaxAbs) })},
		{"ordinary_max_rel", figure(p.Ordinary, func(e *Errors) string { return real(e.MaxRel) })},
		{"all_max_ulp", figure(&p.All, maxULP)},
		{"all_wrong", figure(&p.All, func(e *Errors) string { return strconv.FormatUint(e.Wrong, 10) })},
		{"all_non_finite", figure(&p.All, func(e *Errors) string { return strconv.FormatUint(e.NonFinite, 10) })},
		{"all_open", figure(&p.All, func(e *Errors) string { return strconv.FormatUint(e.Open, 10) })},
		{"all_unbounded", figure(&p.All, func(e *Errors) string { return strconv.FormatBool(e.Unbounded) })},
		{"typical_distribution", typical.Distribution},
		{"typical_inputs", when(p.Typical != nil, strconv.FormatUint(typical.Inputs, 10))},
		{"typical_wrong", when(p.Typical != nil, strconv.FormatUint(typical.Wrong, 10))},
		{"typical_p50_ulp", when(p.Typical != nil, real(&typical.P50ULP))}, {"typical_p99_ulp", when(p.Typical != nil, real(&typical.P99ULP))},
		{"liberties", strings.Join(asStrings(p.Liberties), " ")}, {"edges", strings.Join(edges, "; ")},
		{"budget_met", when(r.Budget != nil, strconv.FormatBool(budget.Met))}, {"budget_reason", budget.Reason},
	}
}

func writeCSV(w *bufio.Writer, r *Report, _ Style) error {
	out := csv.NewWriter(w)
	write := func(result *Result, side int) error {
		var record []string
		for _, field := range csvFields(result, r.Partial) {
			record = append(record, asText(field[side]))
		}
		return out.Write(record)
	}
	err := write(&Result{}, 0)
	for i := 0; i < len(r.Results) && err == nil; i++ {
		err = write(&r.Results[i], 1)
	}
	out.Flush()
	return cmp.Or(err, out.Error())
}

var (
	// A formula may also start after a semicolon, which separates fields in some locales.
	formulaStart = regexp.MustCompile(`^\s*[-+=@－＋＝＠]|;\s*"*[+=@]|;"*-`)
	wholeNumber  = regexp.MustCompile(`^-[0-9]+$`)
)

// asText puts an apostrophe before what a spreadsheet would take for a formula,
// which includes every flag. It also keeps a record on one line, and a field
// within a spreadsheet's 32,767 characters.
func asText(s string) string {
	s = shorten(plain.OneLine(s), 32000)
	if !strings.ContainsAny(s, "-+=@－＋＝＠") || wholeNumber.MatchString(s) {
		return s
	}
	return formulaStart.ReplaceAllStringFunc(s, func(start string) string {
		if rest, ok := strings.CutPrefix(start, ";"); ok {
			return ";'" + rest
		}
		return "'" + start
	})
}

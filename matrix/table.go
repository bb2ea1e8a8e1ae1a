package matrix

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/flagmatrix/flagmatrix/internal/table"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/internal/words"
	"github.com/flagmatrix/flagmatrix/probes"
	"github.com/flagmatrix/flagmatrix/reports"
)

// Table is a file of operands and results. docs/judge.md describes it.
type Table struct {
	Path string
	// Columns has a word for each column: x, y, z, w, out, or _ for one that is not read. It is nil to go by the header or the order.
	Columns []string
	// Nearest takes each decimal for the nearest value of the type, even if it is too short to identify one.
	Nearest bool
}

// JudgeTable judges results that were computed elsewhere, as the one probe that m and o select.
// Of o, only the probes, the domain, the regions and the budget apply.
func JudgeTable(ctx context.Context, m *Matrix, o Options, t Table) (*reports.Report, error) {
	var err error
	if o.Regions, err = verdict.ParseRegions(o.Regions); err != nil {
		return nil, err
	}
	w := &work{
		Options: Options{Domain: o.Domain, Regions: o.Regions, Budget: o.Budget},
		inputs:  probes.Inputs{Domain: o.Domain, Regions: o.Regions}, counted: countedBudgets(o.Budget, m.Expectations),
	}
	selected, err := m.selectProbes(o.Probes, w.inputs)
	if err != nil {
		return nil, err
	}
	if len(selected) > 1 {
		return nil, fmt.Errorf("a table holds the results of one probe, and %s are selected: name one with its type, as in %s",
			words.Thousands(len(selected)), selected[len(selected)/2].Name)
	}
	if err := checkBudget(w.Options, selected); err != nil {
		return nil, err
	}
	result, err := w.judgeTable(ctx, selected[0], t)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", t.Path, err))
	}
	w.cells = []*cell{{}}
	return w.report(m, [][]*reports.Result{{result}}), nil
}

func (w *work) judgeTable(ctx context.Context, p probes.Probe, t Table) (*reports.Result, error) {
	rows, err := table.Open(t.Path, table.Options{Type: p.Type, Arity: p.Arity, Columns: t.Columns, Nearest: t.Nearest})
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // it was only read
	near := verdict.Budget{MaxRel: new(verdict.FarRelative), Regions: []verdict.Region{verdict.Ordinary}}
	tally, err := probes.JudgeTable(ctx, p, w.inputs, rows.Each, append(slices.Clip(w.budgets()), near))
	if err != nil {
		return nil, err
	}
	caveats, err := rows.Confirm(tally.Misrounded+tally.Special+tally.Flushed > 0, *cmp.Or(tally.MaxULP, new(0.0)))
	if err != nil {
		return nil, err
	}
	const fewest = 3
	last := len(tally.Precision.Budgets) - 1
	if far := tally.Precision.Budgets[last]; !p.Reference.Stepwise && p.Type.IsFloat() && far.Over >= fewest && 2*far.Over > far.Inputs {
		caveats = append(caveats, verdict.NoteOtherFunction+p.Exact)
	}
	tally.Precision.Budgets = tally.Precision.Budgets[:last]
	if p.Caveat != "" {
		caveats = append(caveats, p.Caveat)
	}

	result := resultOf(p, reports.Result{
		Toolchain: "file", Flags: []string{}, Notes: append(rows.Notes(), caveats...), Caveats: caveats,
		Table: &reports.Table{File: filepath.Base(t.Path), Rows: rows.Rows(), Array: rows.IsArray(), Operands: rows.Digest()},
	})
	record(result, verdict.Evidence{Run: tally, RanOn: verdict.Table})
	return result, nil
}

package probes

import (
	"context"
	"fmt"

	"github.com/flagmatrix/flagmatrix/internal/table"
	"github.com/flagmatrix/flagmatrix/internal/verdict"
	"github.com/flagmatrix/flagmatrix/probes/internal/judge"
)

// JudgeTable compares the results in a table with p's reference. Of in, only the domain and the regions apply.
// each visits the rows until there is an error, and may be called more than once.
func JudgeTable(ctx context.Context, p Probe, in Inputs, each func(visit func(*table.Row) error) error, budgets []verdict.Budget) (*verdict.Tally, error) {
	if p.AgainstBuild {
		return nil, fmt.Errorf("%s is compared with a second build, and a table has none", p.Name)
	}
	set, err := in.set(p)
	if err != nil {
		return nil, err
	}
	return judge.Rows(ctx, judge.Task{
		Signature: p.Signature, Written: p.written(), Set: set.Filter(), Regions: set.Regions(), Budgets: budgets,
	}, each)
}

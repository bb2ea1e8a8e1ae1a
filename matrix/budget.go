package matrix

import "github.com/flagmatrix/flagmatrix/internal/verdict"

// budgets are those that the judge must count input by input.
func (w *work) budgets() []verdict.Budget {
	if w.Budget == nil {
		return nil
	}
	return []verdict.Budget{w.Budget.Budget}
}

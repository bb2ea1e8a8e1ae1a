package reports

import "github.com/flagmatrix/flagmatrix/internal/verdict"

// Budget is the error that a question allows, in place of correct rounding.
type Budget struct {
	verdict.Budget
	// Spec names a standard whose limits apply too.
	Spec string `json:"spec,omitempty"`
}

// BudgetAnswer says whether one result is within the report's Budget.
type BudgetAnswer struct {
	Met bool `json:"met"`
	// Unsettled is set where it is not shown to be met, nor to be missed.
	Unsettled bool `json:"unsettled,omitempty"`
	// Reason is a clause that says why it is not met.
	Reason string `json:"reason,omitempty"`
}
